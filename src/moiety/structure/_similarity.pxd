from moiety.core._rows cimport Csr, Rows
from moiety.core._tally cimport Tallies, Tally
from moiety.core._types cimport edge_t, node_t


cdef enum Measure:
    EDGE_WEIGHT
    COMMON
    JACCARD
    COSINE


cdef class Similarities:
    cdef Csr csr
    cdef Measure measure
    cdef const double* norms
    cdef Tallies tallies
    cdef tuple owners

    cdef const Tally* of_node(self, node_t u, edge_t* work) except NULL nogil
