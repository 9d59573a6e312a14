"""What the multilevel engine asks of an objective.

A unit or a community is described by a record of `width` doubles. A group's record is the sum of its members'
first `n_added` entries, with the rest copied from any member and then passed to `complete`. The first entry
must be positive for a unit and add without rounding, since 0 marks an empty community. If `boundary` is not
-1, that entry is the weight of the links that leave, so the engine takes a group's inner links off it.

`records` holds those of the graph's nodes. Gains are in the unit of the link weights, and `scale` is their
natural size, for tolerances. A level with more work than `most_repeated_work` is never climbed from twice.
"""


cdef class Objective:
    def __cinit__(self):
        self.boundary, self.most_repeated_work = -1, 1 << 18

    cdef bint may_move(self, const double* unit, const double* home, double home_link,
                       double other_links) noexcept nogil:
        """Return False if a cheap bound shows that no move gains."""
        return True

    cdef void choose(self, const double* unit, const double* home, const double* communities,
                     const Tally* links, Move* move, int thread) noexcept nogil:
        """Set the best target, and its link, given `move.home_link`. Runs in many threads at once."""
        move.target = STAY

    cdef double commit(self, const double* unit, double* home, double* target,
                       const Move* move) noexcept nogil:
        """If the move still gains, update both records and return the gain; otherwise return 0."""
        return 0

    cdef void join(self, const double* unit, double* home, double* piece, const Move* move) noexcept nogil:
        """Add a unit to a piece. Runs in many threads at once, so it must touch only these records."""
        self.commit(unit, home, piece, move)

    cdef double score(self, const double* communities, node_t n, double cut) noexcept nogil:
        """Return the objective, up to a constant, given the weight of the links between communities."""
        return 0

    cdef void complete(self, double* records, Py_ssize_t n) noexcept nogil:
        """Work out the entries that do not add. Runs in many threads at once."""

    cdef int enter_level(self, const node_t* unit_of_node, node_t n_units) except -1 nogil:
        """Learn which unit holds each of the graph's nodes. Called only if `needs_members`."""
        return 0

    cdef void adopt(self, const double* communities, const node_t* labels, node_t n) noexcept nogil:
        """Rebuild whatever `commit` keeps up to date beside the records."""
