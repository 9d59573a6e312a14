"""The two-level map equation (Rosvall and Bergstrom, 2008), as an objective for the engine.

With h(x) = x ln x, a module with flow P, exit x and entry e costs h(x + P) - h(x) - h(e), and the index costs
h(E), where E adds up the entries. Many parent modules can be split at once: no link joins two of them, and
each has its own E, which starts from its exit.

Logarithms dominate, so a record keeps its cost and its three logarithms. As h is convex, these bound the
change from joining it, and most candidates need no new logarithm.
"""

cimport cython
from libc.math cimport M_LN2, fabs, log
from libc.stdlib cimport labs

from moiety.communities._objective cimport (
    ALONE, NO_MEMORY, REFINING, STAY, Grid, Move, Objective, grid_for, on_grid
)
from moiety.communities._shared_codes cimport SharedCodes, plogp
from moiety.core._pool cimport Pool
from moiety.core._tally cimport Tallies, Tally
from moiety.core._types cimport node_t

# A gain must beat the rounding of the narrowed link weights.
cdef double NOISE = 1e-7


# One cache line.
cdef struct Module:
    double flow
    double boundary  # link flow out plus link flow in
    double surplus  # link flow out less link flow in
    double teleported
    double landing
    double cost
    node_t parent
    float log_use
    float log_exit
    float log_entry


cdef struct Rates:
    double use  # of the module's codebook: exit plus flow
    double exit
    double entry


cdef struct Index:
    double entries
    double log_entries


cdef inline Module _combined(const Module* module, const Module* unit, double link,
                             double sign) noexcept nogil:
    cdef Module result = unit[0]
    result.flow = module.flow + sign * unit.flow
    result.boundary = module.boundary + sign * (unit.boundary - 2 * link)
    result.surplus = module.surplus + sign * unit.surplus
    result.teleported = module.teleported + sign * unit.teleported
    result.landing = module.landing + sign * unit.landing
    return result


cdef inline double _cost(Rates rates) noexcept nogil:
    if rates.exit == rates.entry:
        return plogp(rates.use) - 2 * plogp(rates.exit)
    return plogp(rates.use) - plogp(rates.exit) - plogp(rates.entry)


cdef inline double _index_change(const Index* index, double change) noexcept nogil:
    if fabs(change) < 1e-3 * index.entries:
        return change * (index.log_entries + 1 + change / (2 * index.entries))
    return plogp(index.entries + change) - index.entries * index.log_entries


cdef inline double _log(double x) noexcept nogil:
    return log(x) if x > 0 else 0


@cython.final
cdef class MapEquation(Objective):
    cdef Pool pool
    cdef const double[::1] parent_exits
    cdef Index* indexes
    cdef double total_teleported
    cdef SharedCodes codes
    cdef bint has_memory
    cdef Tallies savings
    cdef Py_ssize_t n_modules, n_preferred
    cdef double module_penalty

    def __init__(self, const double[:, :] flows, const node_t[::1] parents, const double[::1] parent_exits,
                 double total_teleported, double total_flow, SharedCodes codes, Py_ssize_t n_preferred,
                 int n_threads):
        """`flows` has a row for each entry that adds. Each module away from `n_preferred` costs a bit."""
        cdef Py_ssize_t u, n = flows.shape[1]
        cdef double total = 0
        cdef Grid grid
        self.width, self.n_added, self.boundary = sizeof(Module) // sizeof(double), 5, 1
        self.pool, self.parent_exits, self.total_teleported = Pool(), parent_exits, total_teleported
        self.codes, self.savings = codes, Tallies(n_threads)
        self.has_memory = self.needs_members = codes is not None
        self.n_preferred, self.module_penalty = n_preferred, M_LN2 * total_flow if n_preferred else 0
        self.indexes = <Index*>self.pool.take(parent_exits.shape[0], sizeof(Index))
        cdef Module* nodes = <Module*>self.pool.take(n, sizeof(Module))
        with nogil:
            for u in range(n):
                total += flows[0, u]
            grid = grid_for(total)
            for u in range(n):
                nodes[u].flow = max(on_grid(grid, flows[0, u]), grid.step)
                nodes[u].boundary, nodes[u].surplus = flows[1, u], flows[2, u]
                nodes[u].teleported, nodes[u].landing, nodes[u].parent = flows[3, u], flows[4, u], parents[u]
                self._complete(&nodes[u])
        self.records, self.scale = <double*>nodes, total
        self.most_repeated_work = 8192  # a visit costs several times what it does for modularity

    cdef inline Rates _rates(self, const Module* module) noexcept nogil:
        cdef double exit = (module.boundary + module.surplus) / 2 + module.teleported * (1 - module.landing)
        cdef double entry = (module.boundary - module.surplus) / 2
        entry += (self.total_teleported - module.teleported) * module.landing
        exit, entry = max(exit, 0.0), max(entry, 0.0)
        return Rates(exit + module.flow, exit, entry)

    cdef inline void _complete(self, Module* module) noexcept nogil:
        if module.flow == 0:
            module[0] = Module(0, 0, 0, 0, 0, 0, 0, 0, 0, 0)
            return
        cdef Rates rates = self._rates(module)
        cdef double log_use = log(rates.use), log_exit = _log(rates.exit)
        cdef double log_entry = log_exit if rates.entry == rates.exit else _log(rates.entry)
        module.cost = rates.use * log_use - rates.exit * log_exit - rates.entry * log_entry
        module.log_use, module.log_exit, module.log_entry = <float>log_use, <float>log_exit, <float>log_entry

    cdef void complete(self, double* records, Py_ssize_t n) noexcept nogil:
        cdef Py_ssize_t i
        for i in range(n):
            self._complete(<Module*>records + i)

    cdef int enter_level(self, const node_t* unit_of_node, node_t n_units) except -1 nogil:
        return self.codes.enter_level(unit_of_node, n_units)

    cdef void adopt(self, const double* communities, const node_t* labels, node_t n) noexcept nogil:
        cdef const Module* modules = <const Module*>communities
        cdef Py_ssize_t i
        self.n_modules = 0
        for i in range(self.parent_exits.shape[0]):
            self.indexes[i].entries = self.parent_exits[i]
        for i in range(n):
            if modules[i].flow:
                self.indexes[modules[i].parent].entries += self._rates(&modules[i]).entry
                self.n_modules += 1
        for i in range(self.parent_exits.shape[0]):
            self.indexes[i].log_entries = _log(self.indexes[i].entries)
        if self.has_memory:
            self.codes.adopt(labels)

    cdef inline double _count_penalty(self, Py_ssize_t change) noexcept nogil:
        cdef Py_ssize_t excess = self.n_modules - self.n_preferred
        return self.module_penalty * (labs(excess + change) - labs(excess))

    cdef inline double _cost_of_joining(self, const Module* unit, const Module* module, double link,
                                        double entries_change, double to_beat) noexcept nogil:
        """Return the change in the module's cost and the index's, or at least `to_beat` if it is no less."""
        cdef const Index* index = &self.indexes[unit.parent]
        cdef Module joined = _combined(module, unit, link, 1)
        cdef Rates old = self._rates(module), new = self._rates(&joined)
        cdef double exit = new.exit - old.exit, entry = new.entry - old.entry
        cdef double bound = (new.use - old.use) * (module.log_use + 1)
        bound += (entries_change + entry) * (index.log_entries + 1)
        bound -= exit * (module.log_exit + 1 + exit / old.exit)
        bound -= entry * (module.log_entry + 1 + entry / old.entry)
        if bound >= to_beat and index.entries > 0:
            return to_beat
        return _cost(new) - module.cost + _index_change(index, entries_change + entry)

    cdef void choose(self, const double* record, const double* home_record, const double* communities,
                     const Tally* links, Move* move, int thread) noexcept nogil:
        cdef const Module* unit = <const Module*>record
        cdef const Module* home = <const Module*>home_record
        cdef const Module* modules = <const Module*>communities
        cdef const Tally* candidates = links
        cdef bint is_alone = home.flow == unit.flow, shares = self.has_memory and move.unit != REFINING
        cdef double cost, link, saving, leaving = -home.cost, entries_change = -self._rates(home).entry
        cdef Py_ssize_t turn, i, strongest = 0
        cdef Module rest
        cdef Rates rates
        if not is_alone:
            rest = _combined(home, unit, move.home_link, -1)
            rates = self._rates(&rest)
            leaving += _cost(rates)
            entries_change += rates.entry
        elif move.unit != REFINING:
            leaving += self._count_penalty(-1)
        if shares:
            if self.codes.tally_savings(move.unit, move.home, links, &self.savings.of_thread[thread]) < 0:
                move.target = NO_MEMORY
                return
            candidates = &self.savings.of_thread[thread]
            leaving += self.codes.saving(move.unit, move.home, True)
        cdef double best = -leaving - NOISE * (unit.flow + unit.boundary)
        move.target, move.target_link = STAY, 0
        if not is_alone:
            cost = _index_change(&self.indexes[unit.parent], entries_change + self._rates(unit).entry)
            cost += unit.cost + self._count_penalty(1)
            if cost < best:
                best, move.target = cost, ALONE
        for i in range(links.n):
            strongest = i if links.sums[i] > links.sums[strongest] else strongest
        # The strongest link goes first, since it is the likeliest to rule out the others.
        for turn in range(candidates.n):
            i = strongest if turn == 0 else turn - (turn <= strongest)
            link, saving = links.sums[i] if i < links.n else 0, candidates.sums[i] if shares else 0
            cost = self._cost_of_joining(
                unit, &modules[candidates.keys[i]], link, entries_change, best + saving
            )
            if cost < best + saving:
                best, move.target, move.target_link = cost - saving, candidates.keys[i], link

    cdef double commit(self, const double* record, double* home_record, double* target_record,
                       const Move* move) noexcept nogil:
        cdef const Module* unit = <const Module*>record
        cdef Module* home = <Module*>home_record
        cdef Module* target = <Module*>target_record
        cdef Index* index = &self.indexes[unit.parent]
        # A module that was emptied may since have been reused under another parent.
        if target.flow and target.parent != unit.parent:
            return 0
        cdef Module rest = _combined(home, unit, move.home_link, -1)
        cdef Module joined = _combined(target, unit, move.target_link, 1)
        cdef Py_ssize_t count_change = (target.flow == 0) - (rest.flow == 0)
        self._complete(&rest)
        self._complete(&joined)
        cdef double entries_change = self._rates(&rest).entry + self._rates(&joined).entry
        entries_change -= self._rates(home).entry + self._rates(target).entry
        cdef double gain = home.cost + target.cost - rest.cost - joined.cost
        gain -= _index_change(index, entries_change) + self._count_penalty(count_change)
        if self.has_memory:
            gain += self.codes.saving(move.unit, move.target, False)
            gain -= self.codes.saving(move.unit, move.home, True)
        if not gain > NOISE * (unit.flow + unit.boundary):
            return 0
        home[0], target[0] = rest, joined
        index.entries = max(index.entries + entries_change, 0.0)
        index.log_entries = _log(index.entries)
        self.n_modules += count_change
        if self.has_memory:
            self.codes.move(move.unit, move.home, move.target)
        return gain

    cdef void join(self, const double* unit, double* home, double* piece, const Move* move) noexcept nogil:
        (<Module*>piece)[0] = _combined(<Module*>piece, <const Module*>unit, move.target_link, 1)
        self._complete(<Module*>piece)

    cdef double score(self, const double* communities, node_t n, double cut) noexcept nogil:
        cdef double length = self.module_penalty * labs(self.n_modules - self.n_preferred)
        cdef Py_ssize_t i
        for i in range(n):
            length += (<const Module*>communities)[i].cost
        for i in range(self.parent_exits.shape[0]):
            length += self.indexes[i].entries * self.indexes[i].log_entries
        return (self.codes.total() if self.has_memory else 0) - length
