from libc.math cimport frexp, ldexp

from moiety.core._tally cimport Tally
from moiety.core._types cimport node_t


cdef enum:
    STAY = -1
    ALONE = -2  # a move to an empty community
    NO_MEMORY = -3
    REFINING = -1  # in place of a unit, when its targets are pieces


cdef struct Move:
    node_t unit
    node_t home
    node_t target
    double home_link  # weight between the unit and the rest of its community
    double target_link


cdef class Objective:
    cdef int width
    cdef int n_added
    cdef int boundary
    cdef bint needs_members
    cdef double* records
    cdef double scale
    cdef Py_ssize_t most_repeated_work

    cdef bint may_move(self, const double* unit, const double* home, double home_link,
                       double other_links) noexcept nogil
    cdef void choose(self, const double* unit, const double* home, const double* communities,
                     const Tally* links, Move* move, int thread) noexcept nogil
    cdef double commit(self, const double* unit, double* home, double* target,
                       const Move* move) noexcept nogil
    cdef void join(self, const double* unit, double* home, double* piece, const Move* move) noexcept nogil
    cdef double score(self, const double* communities, node_t n, double cut) noexcept nogil
    cdef void complete(self, double* records, Py_ssize_t n) noexcept nogil
    cdef int enter_level(self, const node_t* unit_of_node, node_t n_units) except -1 nogil
    cdef void adopt(self, const double* communities, const node_t* labels, node_t n) noexcept nogil


cdef inline void add_record(Objective objective, double* group, const double* member,
                            double inner_weight) noexcept nogil:
    cdef int i
    for i in range(objective.n_added):
        group[i] += member[i]
    for i in range(objective.n_added, objective.width):
        group[i] = member[i]
    if objective.boundary >= 0:
        group[objective.boundary] -= inner_weight


# Numbers on one binary grid add without rounding, so an emptied community's first entry is exactly 0.
cdef struct Grid:
    double step
    double rounder


cdef inline Grid grid_for(double total) noexcept nogil:
    cdef int exponent
    frexp(total, &exponent)
    return Grid(ldexp(1.0, exponent - 51), ldexp(1.5, exponent + 1))


cdef inline double on_grid(Grid grid, double value) noexcept nogil:
    return (value + grid.rounder) - grid.rounder
