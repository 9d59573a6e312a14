"""Agglomerative clustering on sparse similarities, where an absent pair counts 0.

Single linkage is a maximum spanning forest, by Prim's method. Average and complete linkage follow chains of
nearest neighbours until two clusters choose each other (Murtagh, 1983). A merge never touches a third
cluster's row: rows keep old names, and are brought up to date when they are read.
"""

cimport cython
from libc.math cimport INFINITY
from libc.stdint cimport int64_t, uint8_t
from libc.stdlib cimport free, realloc
from libc.string cimport memcpy

from moiety.core._heap cimport Heap, lower_key, make_heap, pop_least, set_key
from moiety.core._pool cimport Pool
from moiety.core._sets cimport find_root, singletons
from moiety.core._tally cimport Tally
from moiety.core._team cimport Team
from moiety.core._types cimport edge_t, node_t
from moiety.structure._similarity cimport Similarities

import numpy as np

cdef enum:
    LOPSIDED = 4


cdef struct Entry:
    node_t cluster
    node_t n_covered  # its size when the entry was made
    double value  # the sum over pairs of members or, for complete linkage, the least


cdef struct Cluster:
    Entry* row  # NULL until a single node is first read
    node_t row_length
    node_t size
    double last_merge
    int64_t wasted  # entries that were read again only because something small had joined
    bint in_chain


cdef struct Merges:
    node_t n
    node_t* pairs
    double* values


cdef inline void _record(Merges* merges, node_t u, node_t v, double value, node_t n_nodes,
                         Team team) noexcept nogil:
    merges.pairs[2 * <edge_t>merges.n], merges.pairs[2 * <edge_t>merges.n + 1] = u, v
    merges.values[merges.n] = value
    merges.n += 1
    team.fraction = <double>merges.n / n_nodes


cdef int _span(Similarities similarities, Merges* merges, Pool pool, Team team) except -1 nogil:
    cdef node_t root, u, v, n = similarities.csr.n_nodes
    cdef node_t* nearest = <node_t*>pool.take(n, sizeof(node_t))
    cdef uint8_t* is_spanned = <uint8_t*>pool.zeros(n, sizeof(uint8_t))
    cdef const Tally* row
    cdef edge_t i, work = 0
    cdef Heap heap
    make_heap(&heap, n, pool)
    for root in range(n):
        if not is_spanned[root]:
            lower_key(&heap, root, 0)
        while heap.n:
            if heap.items[0] != root:
                _record(merges, nearest[heap.items[0]], heap.items[0], -heap.keys[0], n, team)
            u = pop_least(&heap)
            is_spanned[u] = True
            row = similarities.of_node(u, &work)
            for i in range(row.n):
                v = row.keys[i]
                if not is_spanned[v] and (heap.places[v] < 0 or -row.sums[i] < heap.keys[heap.places[v]]):
                    nearest[v] = u
                    lower_key(&heap, v, -row.sums[i])
            team.poll(work + 1)
    return 0


@cython.final
@cython.no_gc_clear
cdef class _Chains:
    cdef Similarities similarities
    cdef Pool pool
    cdef Team team
    cdef bint is_complete
    cdef node_t n_nodes
    cdef node_t* parents
    cdef Cluster* clusters
    # The row being gathered, and each cluster's place in it, from 1.
    cdef Entry* gathered
    cdef node_t n_gathered
    cdef node_t* places
    # A cluster that swallows small ones one by one would be read again each time. So one such host keeps its
    # row here instead, by cluster and in a heap, where a change costs only its own size.
    cdef node_t host
    cdef double* host_sums
    cdef Heap host_heap

    def __cinit__(self, Similarities similarities, bint is_complete, Team team):
        cdef node_t u, n = similarities.csr.n_nodes
        self.similarities, self.is_complete, self.pool, self.team = similarities, is_complete, Pool(), team
        self.parents = singletons(n, self.pool)
        self.clusters = <Cluster*>self.pool.take(n, sizeof(Cluster))
        for u in range(n):
            self.clusters[u] = Cluster(NULL, 0, 1, INFINITY, 0, False)
        self.n_nodes, self.host = n, -1
        self.gathered = <Entry*>self.pool.take(<Py_ssize_t>n + 1, sizeof(Entry))
        self.places = <node_t*>self.pool.zeros(n, sizeof(node_t))
        self.host_sums = <double*>self.pool.zeros(n, sizeof(double))
        make_heap(&self.host_heap, n, self.pool)

    def __dealloc__(self):
        cdef node_t u
        for u in range(self.n_nodes):
            free(self.clusters[u].row)

    cdef inline void _gather(self, node_t old_name, node_t n_covered, double value) noexcept nogil:
        cdef node_t k = find_root(self.parents, old_name)
        cdef Entry* entry = &self.gathered[self.places[k]]
        if self.places[k] == 0:
            self.n_gathered += 1
            self.places[k], self.gathered[self.n_gathered] = self.n_gathered, Entry(k, n_covered, value)
        elif self.is_complete:
            entry.n_covered, entry.value = entry.n_covered + n_covered, min(entry.value, value)
        else:
            entry.value += value

    cdef int _gather_row(self, node_t c) except -1 nogil:
        cdef const Entry* row = self.clusters[c].row
        cdef const Tally* fresh
        cdef edge_t i, work = self.clusters[c].row_length
        if row == NULL:
            fresh = self.similarities.of_node(c, &work)
            for i in range(fresh.n):
                self._gather(fresh.keys[i], 1, fresh.sums[i])
        for i in range(self.clusters[c].row_length):
            self._gather(row[i].cluster, row[i].n_covered, row[i].value)
        return self.team.poll(work + 1)

    cdef int _store_row(self, node_t c, int n_rows) except -1 nogil:
        """Make what was gathered from so many rows into the cluster's own."""
        cdef node_t i, size, n_kept = 0
        cdef Entry entry
        cdef bint is_whole
        for i in range(1, self.n_gathered + 1):
            entry = self.gathered[i]
            self.places[entry.cluster], size = 0, self.clusters[entry.cluster].size
            self.gathered[n_kept] = Entry(entry.cluster, size, entry.value)
            # Under complete linkage, one absent pair makes the whole similarity 0.
            is_whole = (not self.is_complete) | (entry.n_covered == <edge_t>n_rows * size)
            n_kept += (entry.cluster != c) & is_whole
        cdef void* row = realloc(self.clusters[c].row, n_kept * sizeof(Entry) + 1)
        if row == NULL:
            with gil:
                raise MemoryError()
        self.clusters[c].row = <Entry*>memcpy(row, self.gathered, n_kept * sizeof(Entry))
        self.clusters[c].row_length, self.n_gathered = n_kept, 0
        return 0

    cdef node_t _nearest(self, node_t c, bint is_current, double* similarity) except -2 nogil:
        """Return the most similar cluster, or -1 if there is none."""
        cdef Heap* heap = &self.host_heap
        if c == self.host:
            while heap.n and (heap.items[0] == c or self.parents[heap.items[0]] != heap.items[0]):
                self.host_sums[pop_least(heap)] = 0
            similarity[0] = -heap.keys[0] / self.clusters[c].size
            return heap.items[0] if heap.n else -1
        if not is_current:
            self._gather_row(c)
            self._store_row(c, 1)
        cdef const Entry* row = self.clusters[c].row
        cdef node_t i, nearest = -1
        cdef double value, best = -1
        for i in range(self.clusters[c].row_length):
            value = row[i].value if self.is_complete else row[i].value / row[i].n_covered
            if value > best:
                best, nearest = value, row[i].cluster
        similarity[0] = best if self.is_complete else best / self.clusters[c].size
        return nearest

    cdef void _add_to_host(self, node_t c) noexcept nogil:
        cdef node_t i, k
        for i in range(self.clusters[c].row_length):
            k = find_root(self.parents, self.clusters[c].row[i].cluster)
            self.host_sums[k] += self.clusters[c].row[i].value
            lower_key(&self.host_heap, k, -self.host_sums[k] / self.clusters[k].size)

    cdef int _become_host(self, node_t c) except -1 nogil:
        cdef node_t k
        while self.host_heap.n:
            k = pop_least(&self.host_heap)
            if self.parents[k] == k:
                self._gather(k, 0, self.host_sums[k])
            self.host_sums[k] = 0
        if self.host >= 0:
            self._store_row(self.host, 1)
        self.host, self.clusters[c].wasted = c, 0
        self._add_to_host(c)
        return 0

    cdef node_t _merge(self, node_t c, node_t other) except -1 nogil:
        """Return the name of the union."""
        if other == self.host or (
            c != self.host and self.clusters[other].row_length > self.clusters[c].row_length
        ):
            c, other = other, c
        cdef Cluster* keeper = &self.clusters[c]
        self.parents[other] = c
        keeper.size += self.clusters[other].size
        if c == self.host:
            self._add_to_host(other)
        else:
            if self.host_heap.places[c] >= 0 or self.host_heap.places[other] >= 0:
                self.host_sums[c] += self.host_sums[other]
                set_key(&self.host_heap, c, -self.host_sums[c] / keeper.size)
            if keeper.row_length // LOPSIDED > self.clusters[other].row_length and not self.is_complete:
                keeper.wasted += keeper.row_length
            self._gather_row(c)
            self._gather_row(other)
            self._store_row(c, 2)
            if keeper.wasted > 8 * (keeper.row_length + self.host_heap.n):
                self._become_host(c)
        free(self.clusters[other].row)
        self.clusters[other].row = NULL
        return c

    cdef int run(self, Merges* merges) except -1 nogil:
        cdef node_t* chain = <node_t*>self.pool.take(self.n_nodes, sizeof(node_t))
        cdef double* links = <double*>self.pool.take(self.n_nodes, sizeof(double))
        cdef node_t start, c, nearest, depth, newest
        cdef double similarity = 0
        for start in range(self.n_nodes):
            if self.parents[start] != start:
                continue
            chain[0], depth, newest = start, 0, -1
            while True:
                c = chain[depth]
                self.clusters[c].in_chain = True
                nearest = self._nearest(c, c == newest, &similarity)
                # Two rows can disagree in the last bit, so a chain that would loop ends here too.
                if nearest >= 0 and not self.clusters[nearest].in_chain and (
                    depth == 0 or similarity > links[depth]
                ):
                    depth += 1
                    chain[depth], links[depth] = nearest, similarity
                    continue
                self.clusters[c].in_chain = False
                if depth == 0:
                    break
                nearest = chain[depth - 1]
                self.clusters[nearest].in_chain = False
                similarity = min(links[depth], self.clusters[c].last_merge, self.clusters[nearest].last_merge)
                _record(merges, c, nearest, similarity, self.n_nodes, self.team)
                newest = self._merge(c, nearest)
                self.clusters[newest].last_merge = similarity
                if depth == 1:
                    chain[0] = newest
                depth = max(depth - 2, 0)
        return 0


def link_similar(Similarities similarities, str linkage, Team team):
    """Return a node of each of the two clusters of every merge, and their similarity, in no set order."""
    pairs, values = np.empty((similarities.csr.n_nodes, 2), np.int32), np.empty(similarities.csr.n_nodes)
    cdef node_t[:, ::1] pair_view = pairs
    cdef double[::1] value_view = values
    cdef Merges merges = Merges(0, &pair_view[0, 0], &value_view[0])
    cdef Pool pool = Pool()
    cdef _Chains chains
    if linkage == "single":
        with nogil:
            _span(similarities, &merges, pool, team)
    else:
        chains = _Chains(similarities, linkage == "complete", team)
        with nogil:
            chains.run(&merges)
    return pairs[:merges.n], values[:merges.n]
