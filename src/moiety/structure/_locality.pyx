"""Breaks a search for cliques into a small dense problem for each node (Eppstein, Löffler and Strash, 2010).

In the order in which cores are peeled, no node has more later neighbours than its core number. Every clique
is sought from its first node, among that node's later neighbours, whose links fit a few words of bits.
"""

cimport cython
from libc.stdlib cimport calloc, free, malloc
from libc.string cimport memset

from moiety.core._rows cimport Rows, first_row, n_row_tasks, row_work
from moiety.core._shims cimport prefetch


cdef int _orient(void* context, Py_ssize_t task, int thread) noexcept nogil:
    """Count each row's later neighbours or, once there is room for them, copy them."""
    cdef const Csr* full = &(<Oriented>context).full
    cdef const node_t* ranks = (<Oriented>context).ranks
    cdef edge_t* starts = (<Oriented>context).later_starts
    cdef node_t* later = (<Oriented>context).later
    cdef edge_t e, place
    cdef node_t u
    for u in range(first_row(full, task), first_row(full, task + 1)):
        if later == NULL:
            place = 0
            for e in range(full.indptr[u], full.indptr[u + 1]):
                place += ranks[full.indices[e]] > ranks[u]
            starts[u + 1] = place
            continue
        e, place = full.indptr[u], starts[u]
        while place < starts[u + 1]:
            later[place] = full.indices[e]
            place += ranks[full.indices[e]] > ranks[u]
            e += 1
    return 0


@cython.final
@cython.no_gc_clear
cdef class Oriented:
    """For an undirected graph with a node and no loops, whose core numbers are below 65,535."""

    def __cinit__(self, Rows rows, const node_t[::1] ranks, Team team):
        cdef node_t u, n = rows.csr.n_nodes
        self.full, self.ranks, self.owners = rows.csr, &ranks[0], (rows, ranks.base)
        self.team, self.pool = team, Pool()
        self.places = <uint16_t**>self.pool.zeros(team.n_threads, sizeof(void*))
        with nogil:
            self.later_starts = <edge_t*>self.pool.zeros(<Py_ssize_t>n + 1, sizeof(edge_t))
            team.run(_orient, <void*>self, n_row_tasks(&self.full), row_work(&self.full))
            for u in range(n):
                self.most_later = max(self.most_later, <node_t>self.later_starts[u + 1])
                self.later_starts[u + 1] += self.later_starts[u]
            self.later = <node_t*>self.pool.take(self.later_starts[n], sizeof(node_t))
            team.run(_orient, <void*>self, n_row_tasks(&self.full), row_work(&self.full))

    def __dealloc__(self):
        cdef int thread
        for thread in range(self.team.n_threads if self.places != NULL else 0):
            free(self.places[thread])

    cdef int gather(self, node_t centre, bint with_earlier, Local* local, int thread) noexcept nogil:
        """Fill `local`, whose `rows` the caller must free in the end. Returns -1 if memory runs out."""
        cdef const edge_t* starts = self.later_starts
        cdef const node_t* later = self.later
        cdef Py_ssize_t i, j, n_later = starts[centre + 1] - starts[centre], n = n_later
        cdef Py_ssize_t n_words = max((n_later + 63) // 64, 1)
        cdef edge_t e, first = self.full.indptr[centre], end = self.full.indptr[centre + 1]
        cdef Py_ssize_t most = end - first + 1 if with_earlier else n_later
        cdef size_t n_bytes = (most + 3 * (n_later + 2)) * n_words * sizeof(uint64_t) + most * sizeof(node_t)
        if self.places[thread] == NULL:
            self.places[thread] = <uint16_t*>calloc(self.full.n_nodes, sizeof(uint16_t))
        if n_bytes > local.capacity:
            free(local.rows)
            local.rows, local.capacity = <uint64_t*>malloc(2 * n_bytes), 2 * n_bytes
        cdef uint16_t* places = self.places[thread]
        if places == NULL or local.rows == NULL:
            local.capacity = 0
            return -1
        local.centre, local.n_later, local.n_words = centre, n_later, n_words
        local.spare = local.rows + most * n_words
        local.nodes = <node_t*>(local.spare + 3 * (n_later + 2) * n_words)
        memset(local.rows, 0, most * n_words * sizeof(uint64_t))
        for i in range(n_later):
            local.nodes[i] = later[starts[centre] + i]
            places[local.nodes[i]] = <uint16_t>(i + 1)
        if with_earlier and n_later:
            # The next centres' neighbours follow in the same array.
            for e in range(first, end):
                prefetch(&starts[self.full.indices[min(e + 48, self.full.n_arcs - 1)]])
                prefetch(later + starts[self.full.indices[min(e + 24, self.full.n_arcs - 1)]])
                local.nodes[n] = self.full.indices[e]
                n += places[self.full.indices[e]] == 0
        local.n_nodes = n_later
        cdef uint64_t* row
        cdef uint64_t any_link
        for i in range(n):
            row, any_link = local.rows + min(i, local.n_nodes) * n_words, 0
            for e in range(starts[local.nodes[i]], starts[local.nodes[i] + 1]):
                j = <Py_ssize_t>places[later[e]] - 1
                if j >= 0:
                    row[j >> 6] |= 1ULL << (j & 63)
                    any_link = 1
                    if i < n_later:
                        local.rows[j * n_words + (i >> 6)] |= 1ULL << (i & 63)
            if i >= n_later:
                local.nodes[local.n_nodes] = local.nodes[i]
                local.n_nodes += any_link
        for i in range(n_later):
            places[local.nodes[i]] = 0
        return 0
