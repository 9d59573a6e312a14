from moiety.core._pool cimport Pool
from moiety.core._team cimport Team
from moiety.core._types cimport edge_t, node_t
from moiety.ranking._search cimport Pairs
from moiety.structure._blocks cimport Blocks


cdef class Component:
    cdef node_t n_nodes
    cdef node_t n_edges
    cdef node_t* edges
    cdef node_t n_removed
    cdef node_t n_nodes_when_scored

    cdef Pool pool
    cdef Blocks blocks  # None if the graph is directed
    cdef Pairs whole
    cdef edge_t* edge_of_arc
    cdef double* sizes  # by copy: how many nodes it stands for

    cdef int build(self, const node_t* ends, node_t* places, Team team) except -1 nogil
    cdef node_t n_pieces(self) noexcept nogil
    cdef Pairs piece(self, node_t number) noexcept nogil
