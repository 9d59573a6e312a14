from libc.stdint cimport uint16_t, uint64_t

from moiety.core._pool cimport Pool
from moiety.core._rows cimport Csr
from moiety.core._shims cimport popcount
from moiety.core._team cimport Team
from moiety.core._types cimport edge_t, node_t


cdef struct Local:
    # One node's later neighbours, and perhaps after them the earlier ones that are linked to any of those.
    node_t centre
    Py_ssize_t n_later
    Py_ssize_t n_nodes
    Py_ssize_t n_words
    node_t* nodes  # the later ones
    uint64_t* rows  # for each node, its neighbours among the later ones, as bits
    uint64_t* spare  # three sets for each depth of a search
    size_t capacity


cdef class Oriented:
    cdef Csr full
    cdef const node_t* ranks
    cdef edge_t* later_starts
    cdef node_t* later
    cdef readonly node_t most_later
    cdef Team team
    cdef Pool pool
    cdef uint16_t** places  # by thread, then node: its place among the later neighbours, from 1
    cdef tuple owners

    cdef int gather(self, node_t centre, bint with_earlier, Local* local, int thread) noexcept nogil
    cdef bint _add_earlier(self, Local* local, const uint16_t* places) noexcept nogil


cdef inline Py_ssize_t count_common(const uint64_t* a, const uint64_t* b, Py_ssize_t n_words) noexcept nogil:
    cdef Py_ssize_t i, count = 0
    for i in range(n_words):
        count += popcount(a[i] & b[i])
    return count


cdef inline void fill_set(uint64_t* bits, Py_ssize_t n_bits, Py_ssize_t n_words) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(n_words):
        bits[i] = ~0ULL if n_bits >= 64 * (i + 1) else (1ULL << (n_bits - 64 * i)) - 1


cdef inline void copy_sorted(const node_t* nodes, Py_ssize_t n, node_t* out) noexcept nogil:
    """By insertion, since cliques are short."""
    cdef Py_ssize_t i, j
    for i in range(n):
        j = i
        while j and out[j - 1] > nodes[i]:
            out[j], j = out[j - 1], j - 1
        out[j] = nodes[i]
