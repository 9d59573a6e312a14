"""What the multilevel engine asks of an objective.

A unit or a community is described by a record of `width` doubles, and a community's record is the sum of
its members'. The first entry must be positive for a unit and add without rounding, since 0 marks an empty
community. `records` holds those of the graph's nodes. Link weights reach the objective multiplied by the
graph's scale, and gains are in the same unit; `scale` is their natural size, for tolerances.
"""


cdef class Objective:
    cdef bint may_move(self, const double* unit, const double* home, double home_link,
                       double other_links) noexcept nogil:
        """Return False if a cheap bound shows that no move gains."""
        return True

    cdef void choose(self, const double* unit, const double* home, const double* communities,
                     const Tally* links, Move* move) noexcept nogil:
        """Set the best target, and its link, given `move.home_link`. Runs in many threads at once."""
        move.target = STAY

    cdef double commit(self, const double* unit, double* home, double* target,
                       const Move* move) noexcept nogil:
        """If the move still gains, update both records and return the gain; otherwise return 0."""
        return 0

    cdef double score(self, const double* communities, node_t n, double cut) noexcept nogil:
        """Return the objective, up to a constant, given the weight of the links between communities."""
        return 0
