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
        """Fill `local`, whose `rows` the caller must free in the end.

        Returns 1, or 0 if an earlier neighbour shows that no clique here is maximal, or -1 without memory.
        """
        cdef const edge_t* starts = self.later_starts
        cdef const node_t* later = self.later
        cdef Py_ssize_t i, j, n_later = starts[centre + 1] - starts[centre]
        cdef Py_ssize_t n_words = max((n_later + 63) // 64, 1)
        cdef edge_t e
        cdef Py_ssize_t degree = self.full.indptr[centre + 1] - self.full.indptr[centre]
        cdef Py_ssize_t most = degree if with_earlier else n_later
        cdef size_t n_bytes = ((most + 3 * (n_later + 2)) * n_words + n_later) * sizeof(uint64_t)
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
        local.n_nodes = n_later
        cdef bint is_open = not (with_earlier and n_later) or self._add_earlier(local, places)
        for i in range(n_later if is_open else 0):
            for e in range(starts[local.nodes[i]], starts[local.nodes[i] + 1]):
                j = <Py_ssize_t>places[later[e]] - 1
                if j >= 0:
                    local.rows[i * n_words + (j >> 6)] |= 1ULL << (j & 63)
                    local.rows[j * n_words + (i >> 6)] |= 1ULL << (i & 63)
        for i in range(n_later):
            places[local.nodes[i]] = 0
        return is_open

    cdef bint _add_earlier(self, Local* local, const uint16_t* places) noexcept nogil:
        """Return False if one of them is linked to all the later ones."""
        cdef const edge_t* starts = self.later_starts
        cdef const node_t* indices = self.full.indices
        cdef uint64_t* row
        cdef edge_t e, arc
        cdef Py_ssize_t j, n_links
        for arc in range(self.full.indptr[local.centre], self.full.indptr[local.centre + 1]):
            # The next centres' neighbours follow in the same array.
            prefetch(&starts[indices[min(arc + 48, self.full.n_arcs - 1)]])
            prefetch(self.later + starts[indices[min(arc + 24, self.full.n_arcs - 1)]])
            if places[indices[arc]]:
                continue
            row, n_links = local.rows + local.n_nodes * local.n_words, 0
            for e in range(starts[indices[arc]], starts[indices[arc] + 1]):
                j = places[self.later[e]]
                n_links += j != 0
                row[(j - (j != 0)) >> 6] |= <uint64_t>(j != 0) << ((j - 1) & 63)
            if n_links == local.n_later:
                return False
            local.n_nodes += n_links != 0
        return True
