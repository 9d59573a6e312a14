from moiety.core._tally cimport Tally
from moiety.core._types cimport node_t


cdef enum:
    STAY = -1
    ALONE = -2  # a move to an empty community


cdef struct Move:
    node_t unit
    node_t target
    double home_link  # weight between the unit and the rest of its community
    double target_link


cdef class Objective:
    cdef int width
    cdef double* records
    cdef double scale

    cdef bint may_move(self, const double* unit, const double* home, double home_link,
                       double other_links) noexcept nogil
    cdef void choose(self, const double* unit, const double* home, const double* communities,
                     const Tally* links, Move* move) noexcept nogil
    cdef double commit(self, const double* unit, double* home, double* target,
                       const Move* move) noexcept nogil
    cdef double score(self, const double* communities, node_t n, double cut) noexcept nogil
