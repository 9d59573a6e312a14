from libc.math cimport log
from libc.stdint cimport int32_t

from moiety.core._pool cimport Pool
from moiety.core._tally cimport Tally
from moiety.core._types cimport edge_t, node_t


# The flow that one physical node has in one module, or in one unit.
cdef struct Share:
    node_t owner  # -1 in a free slot
    int32_t n_units
    double flow


cdef class SharedCodes:
    cdef const node_t[::1] physical
    cdef const double[::1] flows
    cdef node_t n_physical
    cdef node_t n_units
    cdef Pool pool
    cdef edge_t* unit_starts
    cdef Share* of_unit  # owned by physical nodes
    cdef edge_t* table_starts
    cdef Share* tables  # for each physical node, a hash table owned by modules

    cdef int enter_level(self, const node_t* unit_of_node, node_t n_units) except -1 nogil
    cdef void adopt(self, const node_t* labels) noexcept nogil
    cdef double saving(self, node_t unit, node_t module, bint is_inside) noexcept nogil
    cdef int tally_savings(self, node_t unit, node_t home, const Tally* links, Tally* out) noexcept nogil
    cdef node_t _likeliest_module(self, node_t unit, node_t home) noexcept nogil
    cdef void move(self, node_t unit, node_t home, node_t target) noexcept nogil
    cdef double total(self) noexcept nogil


cdef inline double plogp(double x) noexcept nogil:
    return x * log(x) if x > 0 else 0
