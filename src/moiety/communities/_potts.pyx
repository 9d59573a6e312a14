"""Modularity and the constant Potts model: the weight inside communities, less a penalty for each pair.

The penalty for two units is `pair_cost` times the product of their masses: strengths for modularity, and
sizes for CPM. Directed modularity needs out*in + in*out, which is half of (out + in)(out + in) less
(out - in)(out - in), so its records hold that sum and that difference.
"""

cimport cython
from libc.math cimport fabs

from moiety.communities._objective cimport ALONE, STAY, Grid, Move, Objective, grid_for, on_grid
from moiety.core._pool cimport Pool
from moiety.core._tally cimport Tally
from moiety.core._types cimport node_t

# A gain must beat the rounding of its terms, or ties would be swapped for ever.
cdef double NOISE = 1e-12


@cython.final
cdef class Potts(Objective):
    cdef double pair_cost
    cdef Pool pool

    @staticmethod
    def modularity(const double[::1] outgoing, const double[::1] incoming, bint directed, double resolution):
        cdef Py_ssize_t u, n = outgoing.shape[0]
        cdef Potts self = Potts._with_records(n, 1 + directed)
        cdef double mass, total = 0
        cdef Grid grid
        with nogil:
            for u in range(n):
                total += outgoing[u] + directed * incoming[u]
            grid = grid_for(total)
            for u in range(n):
                mass = on_grid(grid, outgoing[u] + directed * incoming[u])
                self.records[u * self.width] = max(mass, grid.step)
                if directed:
                    self.records[2 * u + 1] = on_grid(grid, outgoing[u] - incoming[u])
        self.pair_cost = resolution / total
        self.scale = total / 2
        return self

    @staticmethod
    def cpm(Py_ssize_t n, double pair_cost, double total_weight):
        cdef Potts self = Potts._with_records(n, 1)
        cdef Py_ssize_t u
        for u in range(n):
            self.records[u] = 1
        self.pair_cost = pair_cost
        self.scale = total_weight
        return self

    @staticmethod
    cdef Potts _with_records(Py_ssize_t n, int width):
        cdef Potts self = Potts()
        self.pool = Pool()
        self.width = self.n_added = width
        self.records = <double*>self.pool.take(n * width, sizeof(double))
        return self

    cdef inline double _penalty(self, const double* unit, const double* community) noexcept nogil:
        if self.width == 1:
            return self.pair_cost * (unit[0] * community[0])
        return self.pair_cost * (unit[0] * community[0] - unit[1] * community[1])

    cdef inline double _worth_of_home(self, const double* unit, const double* home,
                                      double home_link) noexcept nogil:
        cdef double[2] others
        others[0] = home[0] - unit[0]
        others[1] = home[self.width - 1] - unit[self.width - 1]
        return home_link - self._penalty(unit, others)

    cdef bint may_move(self, const double* unit, const double* home, double home_link,
                       double other_links) noexcept nogil:
        return self._worth_of_home(unit, home, home_link) < other_links

    cdef void choose(self, const double* unit, const double* home, const double* communities,
                     const Tally* links, Move* move, int thread) noexcept nogil:
        cdef double worth, best_worth = 0
        cdef Py_ssize_t i, best = -1
        for i in range(links.n):
            worth = links.sums[i] - self._penalty(unit, communities + <Py_ssize_t>links.keys[i] * self.width)
            best = i if worth > best_worth else best
            best_worth = worth if worth > best_worth else best_worth
        move.target = ALONE if best < 0 else links.keys[best]
        move.target_link = 0 if best < 0 else links.sums[best]
        if not best_worth - self._worth_of_home(unit, home, move.home_link) > _noise(move):
            move.target = STAY

    cdef double commit(self, const double* unit, double* home, double* target,
                       const Move* move) noexcept nogil:
        cdef double gain = move.target_link - self._penalty(unit, target)
        cdef int i
        gain -= self._worth_of_home(unit, home, move.home_link)
        if not gain > _noise(move):
            return 0
        for i in range(self.width):
            home[i] -= unit[i]
            target[i] += unit[i]
        return gain

    cdef double score(self, const double* communities, node_t n, double cut) noexcept nogil:
        cdef double penalty = 0
        cdef Py_ssize_t c
        for c in range(n):
            penalty += self._penalty(communities + c * self.width, communities + c * self.width)
        return -cut - penalty / 2


cdef inline double _noise(const Move* move) noexcept nogil:
    return NOISE * (fabs(move.home_link) + move.target_link)
