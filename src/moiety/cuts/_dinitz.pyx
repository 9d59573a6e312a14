"""Dinitz's algorithm with a search from both ends (Bläsius, Friedrich and Weyand, 2021).

In a small world the two searches meet after seeing a sliver of the graph, so nothing here costs O(n) for a
query: labels expire instead of being cleared, and a row gets room for flows only when it first carries one.
Paths are traced outwards from the arcs where the searches meet, which avoids nearly all dead ends.
"""

cimport cython
from libc.stdint cimport INT32_MAX, int32_t, int64_t
from libc.string cimport memset

from moiety.core._pool cimport Pool
from moiety.core._rows cimport Csr, row_work
from moiety.core._shims cimport prefetch
from moiety.core._team cimport Team
from moiety.core._types cimport edge_t, node_t
from moiety.cuts._network cimport IN, OUT, Network, Units, in_units, units_for

import numpy as np

cdef enum:
    CHUNK_FLOWS = 1 << 14
    AHEAD = 8
    SHALLOW = 8  # layers; each further such depth makes the search count as that much dearer
    SWEEP_SHARE = 32


cdef struct Node:
    int32_t label  # twice (the phase's base plus the depth), plus OUT from the sources or IN from the targets
    int32_t cursor  # the arcs before this one do not lead back to a terminal
    int64_t* flows  # the net flow out along each arc of the row, or NULL


cdef struct Wave:
    # The two waves fill one array of nodes, from its two ends.
    node_t* found
    Py_ssize_t step
    Py_ssize_t first
    Py_ssize_t end
    int64_t volume  # of the frontier, which runs from `first` to `end`
    node_t* path


@cython.final
cdef class Search:
    """Scratch for one query at a time on one network. After an error it must not be used again."""

    cdef Network network
    cdef const Csr* csr
    cdef Pool pool
    cdef Py_ssize_t n_lasting
    cdef Node* nodes
    cdef Wave waves[2]
    cdef int32_t base
    cdef int32_t top
    cdef Units units
    cdef node_t* carriers
    cdef node_t n_carriers
    cdef int64_t* spare
    cdef int64_t n_spare
    cdef int64_t value
    cdef int64_t work

    def __cinit__(self, Network network):
        cdef node_t n = network.csr.n_nodes
        self.network, self.csr, self.pool = network, &network.csr, Pool()
        self.nodes = <Node*>self.pool.zeros(n, sizeof(Node))
        self.carriers = <node_t*>self.pool.take(n, sizeof(node_t))
        self.waves[OUT].found = <node_t*>self.pool.take(n, sizeof(node_t))
        self.waves[OUT].path = <node_t*>self.pool.take(n, sizeof(node_t))
        self.waves[IN].found = self.waves[OUT].found + n - 1
        self.waves[IN].path = self.waves[OUT].path + n - 1
        self.waves[OUT].step, self.waves[IN].step = 1, -1
        self.n_lasting = self.pool.n_blocks

    def solve(self, const node_t[::1] sources, const node_t[::1] targets, int shift, int bound, double sweeps,
              Team team):
        """Return a `SparseFlow`, or None once the work has passed this many sweeps over the network."""
        cdef int status = 1
        cdef node_t i
        self.units = units_for(shift, bound)
        self.value = self.work = self.n_spare = self.n_carriers = 0
        with nogil:
            while status == 1:
                self._start_phase()
                self._start_wave(OUT, &sources[0], sources.shape[0])
                self._start_wave(IN, &targets[0], targets.shape[0])
                status = self._phase(sweeps * row_work(self.csr), team)
        flow = self._result(sources) if status == 0 else None
        for i in range(self.n_carriers):
            self.nodes[self.carriers[i]].flows = NULL
        self.pool.release(self.n_lasting)
        return flow

    cdef void _start_phase(self) noexcept nogil:
        cdef node_t u
        if self.top > INT32_MAX // 2:
            for u in range(self.csr.n_nodes):
                self.nodes[u].label = 0
            self.top = 0
        self.base = self.top = (self.top | 1) + 1

    cdef void _start_wave(self, int way, const node_t* terminals, Py_ssize_t n_terminals) noexcept nogil:
        cdef Wave* wave = &self.waves[way]
        cdef Py_ssize_t i
        wave.first = wave.end = 0
        for i in range(n_terminals):
            self._discover(wave, terminals[i], self.base + way)
        self._measure(wave)

    cdef inline void _discover(self, Wave* wave, node_t u, int32_t label) noexcept nogil:
        self.nodes[u].label, self.nodes[u].cursor = label, 0
        wave.found[wave.end * wave.step] = u
        wave.end += 1

    cdef void _measure(self, Wave* wave) noexcept nogil:
        cdef Py_ssize_t i
        cdef node_t u
        wave.volume = 0
        for i in range(wave.first, wave.end):
            u = wave.found[i * wave.step]
            wave.volume += self.csr.indptr[u + 1] - self.csr.indptr[u]

    cdef int _phase(self, double budget, Team team) except -2 nogil:
        """Fill all shortest paths. Returns 1 if there were any, 0 if not, and -1 on passing the budget."""
        cdef int64_t before = self.value, depth = 0
        cdef int way
        while self.value == before:
            way = IN if self.waves[IN].volume < self.waves[OUT].volume else OUT
            if self.waves[way].volume == 0:
                return 0
            depth += 1
            if (self.work + self.waves[way].volume) * (1 + depth // SHALLOW) > budget:
                return -1
            self._expand(way, team)
        return 1

    cdef int _expand(self, int way, Team team) except -1 nogil:
        """Grow a wave by one layer, or if it meets the other, send flow across every arc between them."""
        cdef Wave* wave = &self.waves[way]
        cdef const edge_t* indptr = self.csr.indptr
        cdef const node_t* heads = self.csr.indices
        cdef Py_ssize_t i, end = wave.end
        cdef int32_t other, label = self.nodes[wave.found[wave.first * wave.step]].label + 2
        cdef int64_t polled, before = self.value
        cdef node_t u
        cdef edge_t e, row_end
        self.top = max(self.top, label)
        for i in range(wave.first, end):
            u, polled = wave.found[i * wave.step], self.work
            prefetch(&heads[indptr[wave.found[min(i + 2, end - 1) * wave.step]]])
            if self.value != before and self._trace(way, u) < 0:
                continue
            e, row_end = indptr[u], indptr[u + 1]
            for e in range(indptr[u], row_end):
                prefetch(&self.nodes[heads[min(e + AHEAD, row_end - 1)]])
                other = self.nodes[heads[e]].label
                if other < self.base:
                    if self.value == before and self._room(way, u, e):
                        self._discover(wave, heads[e], label)
                elif other & 1 != way and not self._cross(way, u, e, team):
                    break
            self.work += e + 1 - indptr[u]
            team.poll(self.work - polled)
        if self.value == before:
            wave.first = end
            self._measure(wave)
        return 0

    cdef inline int64_t _room(self, int way, node_t u, edge_t arc) noexcept nogil:
        """Return how much more can go out of `u`, or into it, by one of its arcs."""
        cdef const int64_t* flows = self.nodes[u].flows
        cdef int64_t flow = 0 if flows == NULL else flows[arc - self.csr.indptr[u]]
        return in_units(&self.units, self.network.capacities[way], arc) + (flow if way == IN else -flow)

    cdef Py_ssize_t _trace(self, int way, node_t u) noexcept nogil:
        """Fill a wave's path from `u` back to a terminal, along cursors. Returns its length, or -1."""
        cdef Wave* wave = &self.waves[way]
        cdef Py_ssize_t length = 0
        cdef Node* node
        cdef node_t v = 0
        cdef edge_t e, first, end
        while self.nodes[u].label >= self.base + 2:
            node, first, end = &self.nodes[u], self.csr.indptr[u], self.csr.indptr[u + 1]
            e = first + node.cursor
            while e < end:
                v = self.csr.indices[e]
                if self.nodes[v].label == node.label - 2 and self._room(1 - way, u, e):
                    break
                e += 1
            self.work += e - first - node.cursor + 1
            node.cursor = <int32_t>(e - first)
            if e < end:
                wave.path[length * wave.step] = u
                length += 1
                u = v
            elif length:
                length -= 1
                u = wave.path[length * wave.step]
                self.nodes[u].cursor += 1
            else:
                return -1
        return length

    cdef int _cross(self, int way, node_t u, edge_t arc, Team team) except -1 nogil:
        """Send all that can go by an arc between the waves. Returns whether `u` may serve another."""
        cdef Py_ssize_t lengths[2]
        cdef int64_t amount = self._room(way, u, arc)
        cdef Py_ssize_t i
        cdef node_t v
        cdef int half
        while amount:
            lengths[1 - way] = self._trace(1 - way, self.csr.indices[arc])
            if lengths[1 - way] < 0:
                return True
            lengths[way] = self._trace(way, u)
            if lengths[way] < 0:
                return False
            for half in range(2):
                for i in range(lengths[half]):
                    v = self.waves[half].path[i * self.waves[half].step]
                    amount = min(amount, self._room(1 - half, v, self.csr.indptr[v] + self.nodes[v].cursor))
            for half in range(2):
                for i in range(lengths[half]):
                    v = self.waves[half].path[i * self.waves[half].step]
                    self._send(1 - half, v, self.csr.indptr[v] + self.nodes[v].cursor, amount)
            self._send(way, u, arc, amount)
            self.value += amount
            team.poll(lengths[OUT] + lengths[IN])
            amount = self._room(way, u, arc)
        return True

    cdef int _send(self, int way, node_t u, edge_t arc, int64_t amount) except -1 nogil:
        cdef node_t v = self.csr.indices[arc]
        cdef const node_t* row = self.csr.indices + self.csr.indptr[v]
        cdef edge_t half, back = 0, length = self.csr.indptr[v + 1] - self.csr.indptr[v]
        while length > 1:
            half = length // 2
            back += half if row[back + half] <= u else 0
            length -= half
        self._flows_of(u)[arc - self.csr.indptr[u]] += -amount if way == IN else amount
        self._flows_of(v)[back] += amount if way == IN else -amount
        self.work += 4
        return 0

    cdef inline int64_t* _flows_of(self, node_t u) except NULL nogil:
        cdef edge_t degree = self.csr.indptr[u + 1] - self.csr.indptr[u]
        if self.nodes[u].flows == NULL:
            if degree > self.n_spare:
                self.n_spare = max(degree, min(CHUNK_FLOWS, self.csr.n_arcs))
                self.spare = <int64_t*>self.pool.take(self.n_spare, sizeof(int64_t))
            self.n_spare -= degree
            self.nodes[u].flows = <int64_t*>memset(self.spare + self.n_spare, 0, degree * sizeof(int64_t))
            self.carriers[self.n_carriers] = u
            self.n_carriers += 1
        return self.nodes[u].flows

    cdef SparseFlow _result(self, const node_t[::1] sources):
        cdef SparseFlow flow = SparseFlow.__new__(SparseFlow)
        cdef Py_ssize_t i, n_used = 0
        cdef const int64_t* flows
        cdef edge_t e, first
        cdef int filling
        flow.network, flow.units, flow.value, flow.sources = self.network, self.units, self.value, sources
        flow.pool = Pool()
        with nogil:
            for filling in range(2):
                if filling:
                    flow.used = <Use*>flow.pool.take(n_used, sizeof(Use))
                    flow.n_used, n_used = n_used, 0
                for i in range(self.n_carriers):
                    flows, first = self.nodes[self.carriers[i]].flows, self.csr.indptr[self.carriers[i]]
                    for e in range(self.csr.indptr[self.carriers[i] + 1] - first):
                        if filling and flows[e]:
                            flow.used[n_used] = Use(first + e, flows[e])
                        n_used += flows[e] != 0
        return flow


cdef struct Use:
    edge_t arc
    int64_t flow


cdef inline bint _is_open(const double* capacities, const unsigned char* flips, int way,
                          edge_t arc) noexcept nogil:
    return (capacities == NULL or capacities[arc] > 0) != (flips[arc] >> way & 1)


@cython.final
cdef class SparseFlow:
    """A maximum flow, as the arcs that carry some."""

    cdef Network network
    cdef Units units
    cdef const node_t[::1] sources
    cdef Pool pool
    cdef Use* used
    cdef Py_ssize_t n_used
    cdef readonly int64_t value

    def flows(self, Team team):
        flows = np.zeros(self.network.csr.n_arcs, np.int64)
        cdef int64_t[::1] view = flows
        cdef Py_ssize_t i
        for i in range(self.n_used):
            view[self.used[i].arc] = self.used[i].flow
        return flows

    def side(self, Team team):
        """Return what the sources still reach. For a wide frontier, the rest look for a way in instead."""
        cdef const Csr* csr = &self.network.csr
        cdef const double** capacities = self.network.capacities
        found = np.zeros(csr.n_nodes, np.uint8)
        cdef unsigned char[::1] side = found
        # For each way, whether the flow has opened a closed arc or closed an open one.
        cdef unsigned char[::1] flips = np.zeros(csr.n_arcs + 1, np.uint8)
        cdef node_t[::1] queue = np.empty(csr.n_nodes, np.int32)
        cdef Py_ssize_t i, first = 0, end = self.sources.shape[0]
        cdef int64_t capacity
        cdef node_t u
        cdef edge_t e
        cdef int way
        with nogil:
            for i in range(self.n_used):
                for way in range(2):
                    capacity = in_units(&self.units, capacities[way], self.used[i].arc)
                    if capacity == 0 or capacity == (-self.used[i].flow if way == IN else self.used[i].flow):
                        flips[self.used[i].arc] |= 1 << way
            for i in range(end):
                queue[i] = self.sources[i]
                side[queue[i]] = True
            while first < end:
                if end - first > csr.n_nodes // SWEEP_SHARE:
                    first = end
                    for u in range(csr.n_nodes):
                        if not side[u]:
                            for e in range(csr.indptr[u], csr.indptr[u + 1]):
                                if side[csr.indices[e]] and _is_open(capacities[IN], &flips[0], IN, e):
                                    side[u], queue[end] = True, u
                                    end += 1
                                    break
                    team.poll(csr.n_nodes)
                    continue
                u = queue[first]
                first += 1
                for e in range(csr.indptr[u], csr.indptr[u + 1]):
                    if not side[csr.indices[e]] and _is_open(capacities[OUT], &flips[0], OUT, e):
                        side[csr.indices[e]], queue[end] = True, csr.indices[e]
                        end += 1
                team.poll(csr.indptr[u + 1] - csr.indptr[u])
        return found.view(bool)
