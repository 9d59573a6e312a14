from libc.stdint cimport int64_t

from moiety.core._rows cimport Csr
from moiety.core._types cimport edge_t

cdef enum:
    OUT = 0
    IN = 1


cdef struct Units:
    # A capacity times both factors is in units. One factor alone could overflow.
    double first
    double second
    double most


cdef class Network:
    cdef Csr csr
    cdef const double* capacities[2]  # of each arc, and of its reverse; NULL if all are 1
    cdef object arrays


cdef Units units_for(int shift, int bound) noexcept nogil


cdef inline int64_t in_units(const Units* units, const double* capacities, edge_t arc) noexcept nogil:
    """Round up, so that no arc closes."""
    cdef double capacity = 1.0 if capacities == NULL else capacities[arc]
    cdef double scaled = min(capacity * units.first * units.second, units.most)
    cdef int64_t whole = <int64_t>scaled
    return max(whole + (whole < scaled), <int64_t>(capacity > 0))
