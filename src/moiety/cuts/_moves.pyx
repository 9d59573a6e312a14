"""Moving single nodes across a cut (Fiduccia and Mattheyses, 1982).

A pass moves the best node again and again, each at most once and even at a loss, then goes back to the best
state that it saw. Only nodes on the boundary are queued.
"""

cimport cython
from libc.math cimport INFINITY
from libc.stdint cimport int64_t, uint8_t

from moiety.core._heap cimport Heap, make_heap, pop_least, set_key
from moiety.core._pool cimport Pool
from moiety.core._rows cimport Csr, Rows, first_row, n_row_tasks, row_work, scaled_weight
from moiety.core._team cimport Team
from moiety.core._types cimport edge_t, node_t

import numpy as np

# A smaller relative gain may be rounding.
cdef double LEAST_GAIN = 1e-9
cdef double ROUNDING = 1e-15
# Ties go to the node touched last, so that a run of even moves can carry a step along a boundary.
cdef double TIE_BREAK = 1e-13

cdef enum:
    MOST_PASSES = 12
    LEAST_PATIENCE = 25
    MOST_PATIENCE = 1000
    MOVE_WORK = 8


cdef struct Start:
    const Csr* csr
    const uint8_t* sides
    double* costs
    double* across


cdef int _weigh_rows(void* context, Py_ssize_t task, int thread) noexcept nogil:
    cdef Start job = (<Start*>context)[0]
    cdef Csr csr = job.csr[0]
    cdef node_t u, v
    cdef edge_t e
    cdef double across, total
    for u in range(first_row(&csr, task), first_row(&csr, task + 1)):
        across = total = 0
        for e in range(csr.indptr[u], csr.indptr[u + 1]):
            v = csr.indices[e]
            across += scaled_weight(&csr, e) * (job.sides[v] != job.sides[u])
            total += scaled_weight(&csr, e) * (v != u)
        job.costs[u], job.across[u] = total - 2 * across, across
    return 0


@cython.final
cdef class Sides:
    """Two sides, which it changes in place. Each node stands for `counts` nodes, or for one.

    With `by_conductance` it lowers the conductance, and otherwise the cut.
    """

    cdef Csr csr
    cdef uint8_t* sides
    cdef const double* volumes
    cdef const int64_t* counts
    cdef bint by_conductance
    cdef double cut
    cdef double doubt  # a bound on the rounding in the running sums
    cdef double to_beat
    cdef double recency
    cdef int64_t size  # of side 1
    cdef double[2] side_volumes
    cdef double[2] prices  # of volume that leaves each side, which make conductance linear near the start
    cdef double* costs  # what moving each node adds to the cut
    cdef Heap[2] queues
    cdef uint8_t* locked
    cdef node_t* moved
    cdef Py_ssize_t n_moved
    cdef Pool pool
    cdef Team team
    cdef object arrays

    def __cinit__(self, Rows rows, const double[::1] volumes, const int64_t[::1] counts, uint8_t[::1] sides,
                  bint by_conductance, Team team):
        cdef node_t u, n = rows.csr.n_nodes
        cdef Pool pool = Pool()
        self.arrays = rows, volumes.base, sides.base, None if counts is None else counts.base
        self.csr, self.sides, self.volumes = rows.csr, &sides[0], &volumes[0]
        self.by_conductance, self.pool, self.team = by_conductance, pool, team
        if counts is not None:
            self.counts = &counts[0]
        self.costs = <double*>pool.take(n, sizeof(double))
        self.locked = <uint8_t*>pool.zeros(n, 1)
        self.moved = <node_t*>pool.take(n, sizeof(node_t))
        cdef Start job = Start(&self.csr, self.sides, self.costs, <double*>pool.take(n, sizeof(double)))
        with nogil:
            team.run(_weigh_rows, &job, n_row_tasks(&self.csr), row_work(&self.csr))
            make_heap(&self.queues[0], n, pool)
            make_heap(&self.queues[1], n, pool)
            self._add_up(job.across)
            for u in range(n):
                if job.across[u] > 0:
                    self._queue(u)
                    team.poll(MOVE_WORK)

    cdef void _add_up(self, const double* across) noexcept nogil:
        cdef double cut = 0, inside = 0, outside = 0
        cdef int64_t size = 0
        cdef node_t u
        for u in range(self.csr.n_nodes):
            cut += across[u]
            inside += self.volumes[u] * self.sides[u]
            outside += self.volumes[u] * (1 - self.sides[u])
            size += self._count(u) * self.sides[u]
        self.cut, self.size, self.side_volumes[0], self.side_volumes[1] = cut / 2, size, outside, inside
        if self.by_conductance and min(inside, outside) > 0:
            self.prices[1] = self._score() if inside <= outside else -self._score()
            self.prices[0] = -self.prices[1]

    cdef inline int64_t _count(self, node_t u) noexcept nogil:
        return 1 if self.counts == NULL else self.counts[u]

    cdef inline double _score(self) noexcept nogil:
        cdef double volume = min(self.side_volumes[0], self.side_volumes[1]) - self.doubt
        if not self.by_conductance:
            return self.cut + self.doubt
        return (self.cut + self.doubt) / volume if volume > 0 else INFINITY

    cdef inline void _queue(self, node_t u) noexcept nogil:
        cdef double cost = self.costs[u] + self.prices[self.sides[u]] * self.volumes[u]
        set_key(&self.queues[self.sides[u]], u, cost - self.recency)

    cdef int _flip(self, node_t u) except -1 nogil:
        cdef uint8_t old = self.sides[u]
        cdef edge_t e
        cdef node_t v
        self.sides[u] = 1 - old
        self.recency += TIE_BREAK
        self.doubt += ROUNDING * self.volumes[u]
        self.cut += self.costs[u]
        self.costs[u] = -self.costs[u]
        self.size += -self._count(u) if old else self._count(u)
        self.side_volumes[old] -= self.volumes[u]
        self.side_volumes[1 - old] += self.volumes[u]
        for e in range(self.csr.indptr[u], self.csr.indptr[u + 1]):
            v = self.csr.indices[e]
            if v != u:
                self.costs[v] += scaled_weight(&self.csr, e) * (-2 if self.sides[v] == old else 2)
                if not self.locked[v]:
                    self._queue(v)
        return self.team.poll(MOVE_WORK * (self.csr.indptr[u + 1] - self.csr.indptr[u] + 1))

    cdef int _move_from(self, int side) except -1 nogil:
        cdef node_t u = pop_least(&self.queues[side])
        self.moved[self.n_moved], self.locked[u] = u, True
        self.n_moved += 1
        return self._flip(u)

    cdef int _keep(self, Py_ssize_t n_kept) except -1 nogil:
        """Undo all but the first moves, and let every node move again."""
        cdef Py_ssize_t i
        for i in range(self.n_moved - 1, n_kept - 1, -1):
            self._flip(self.moved[i])
        for i in range(self.n_moved):
            self.locked[self.moved[i]] = False
            self._queue(self.moved[i])
        self.n_moved = 0
        return 0

    cdef bint _run_pass(self, int64_t least, int64_t most, double ceiling) except -1 nogil:
        cdef Py_ssize_t n_kept = 0, patience = LEAST_PATIENCE + min(self.queues[0].n, self.queues[1].n)
        cdef int side
        while self.n_moved - n_kept < min(patience, <Py_ssize_t>MOST_PATIENCE):
            # A move may break the bounds, or none could be made between equal halves. The next one returns.
            if least <= self.size <= most:
                side = self.queues[1].keys[0] < self.queues[0].keys[0]
            else:
                side = self.size > most
            if self.queues[side].n == 0:
                break
            self._move_from(side)
            if least <= self.size <= most and self.cut < ceiling and self._score() < self.to_beat:
                self.to_beat, n_kept = self._score() * (1 - LEAST_GAIN), self.n_moved
        self._keep(n_kept)
        return n_kept > 0

    def is_better(self, double cut, double score):
        """Return whether the cut is lighter than this one, and its score lower."""
        return self.cut < cut * (1 - LEAST_GAIN) and self._score() < score * (1 - LEAST_GAIN)

    def refine(self, int64_t least, int64_t most, bint lighter_only):
        """Improve the cut, with `least` to `most` nodes on side 1. `lighter_only` asks that it weigh less."""
        cdef double ceiling = self.cut * (1 - LEAST_GAIN) if lighter_only else INFINITY
        cdef int _pass
        self.to_beat = self._score() * (1 - LEAST_GAIN)
        with nogil:
            for _pass in range(MOST_PASSES):
                if not self._run_pass(least, most, ceiling):
                    break

    def drain(self, int side, Py_ssize_t most):
        """Return the nodes that would leave one side, if the cheapest always went next. None is moved."""
        with nogil:
            while self.n_moved < most and self.queues[side].n:
                self._move_from(side)
        order = np.empty(self.n_moved, np.int32)
        cdef node_t[::1] view = order
        cdef Py_ssize_t i
        with nogil:
            for i in range(self.n_moved):
                view[i] = self.moved[i]
            self._keep(0)
        return order
