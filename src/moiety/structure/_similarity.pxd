from moiety.core._rows cimport Csr, Rows
from moiety.core._tally cimport Tallies, Tally
from moiety.core._types cimport edge_t, node_t


cdef enum Measure:
    EDGE_WEIGHT
    COMMON
    JACCARD
    COSINE
    ADAMIC_ADAR
    RESOURCE_ALLOCATION


cdef class Similarities:
    cdef Csr csr
    cdef Measure measure
    cdef const double* norms
    cdef Tallies tallies
    cdef tuple owners

    cdef const Tally* of_node(self, node_t u, edge_t* work) except NULL nogil
    cdef edge_t fill_row(self, node_t u, Tally* tally) noexcept nogil
    cdef double of_pair(self, node_t u, node_t v) noexcept nogil
    cdef double _normalised(self, node_t u, node_t v, double shared) noexcept nogil
