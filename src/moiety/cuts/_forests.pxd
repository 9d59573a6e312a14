from libc.stdint cimport int32_t, int64_t

from moiety.core._types cimport node_t
from moiety.cuts._residual cimport Residual, arc_t


cdef struct Link:
    node_t parent
    arc_t up
    int32_t checked_at  # when `depth` was last known to be right
    int32_t depth


cdef struct Grower:
    Residual network
    node_t start
    node_t size
    Link* links
    unsigned char* kinds
    unsigned char* pending
    node_t* queue
    node_t first
    node_t n_queued
    node_t* orphans
    node_t n_orphans
    int32_t clock
    int64_t work


cdef size_t forest_bytes(node_t n_nodes) noexcept nogil
cdef void choose_range(Grower* grower, const Residual* network, node_t start, node_t end, int32_t clock,
                       void* scratch) noexcept nogil
cdef void plant(Grower* grower, const unsigned char* is_terminal) noexcept nogil
cdef void resume(Grower* grower) noexcept nogil
cdef bint grow(Grower* grower, const unsigned char* is_terminal, int64_t work) noexcept nogil
