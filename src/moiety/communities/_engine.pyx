"""The multilevel engine: move, refine, contract, and the way back down.

One iteration climbs from the graph to ever coarser levels. On each, units move between communities, and
the pieces of those communities (Leiden) or the communities themselves (Louvain) become the next level's
units. It then descends, and lets units move again on every level (Rotta and Noack, 2011).

Which large communities form is a matter of chance that further iterations rarely undo. So Leiden's first
iteration repeats the cheap, upper part of its climb from fresh starts, and keeps the best.

The coarse levels share one arena, about as large as the graph. When the next level might not fit, it is
contracted from the graph itself and replaces the others. Graphs with weak communities shrink slowly, and
would otherwise be held several times over.
"""

cimport cython
from libc.math cimport fabs
from libc.stdint cimport uint64_t
from libc.string cimport memcpy

from moiety.communities._contract cimport contract
from moiety.communities._level cimport Level, level_work
from moiety.communities._link_graph cimport LinkGraph
from moiety.communities._move cimport Mover
from moiety.communities._objective cimport Objective
from moiety.communities._refine cimport refine
from moiety.core._groups cimport Groups
from moiety.core._pool cimport Pool
from moiety.core._random cimport draw
from moiety.core._rows cimport TASK_WORK
from moiety.core._tally cimport Tallies
from moiety.core._team cimport Team, n_pieces
from moiety.core._types cimport edge_t, node_t

import numpy as np

# Shares of the objective's scale. A level is left once a sweep gains less; later levels mend the rest.
cdef double FIRST_TOLERANCE = 3e-3
cdef double CLIMB_TOLERANCE = 1e-3
cdef double DESCENT_TOLERANCE = 1e-4
cdef double SAME_SCORE = 1e-7  # the precision of coarse weights
# A large graph is done when its descent gains less than this share of the weight between communities.
cdef double SETTLED = 3e-4

cdef enum:
    LARGE_WORK = 1 << 20
    # A level is cheap enough to climb from several times if it has this work, or a third of the graph's.
    ALWAYS_CHEAP = 8192
    MOST_CLIMBS = 3
    MOST_LEVELS = 32
    SMALL_ARENA = 1 << 22


# The level from which a climb began, and the storage that was in use then.
cdef struct Floor:
    int depth
    edge_t arena_used
    Py_ssize_t n_blocks


cdef struct Lookup:
    const node_t* table
    const node_t* keys
    node_t* out
    Py_ssize_t n


cdef int _look_up_task(void* context, Py_ssize_t task, int thread) noexcept nogil:
    cdef Lookup job = (<Lookup*>context)[0]
    cdef Py_ssize_t i
    for i in range(task * TASK_WORK, min((task + 1) * TASK_WORK, job.n)):
        job.out[i] = job.table[job.keys[i]]
    return 0


@cython.final
cdef class Engine:
    """Optimises `objective` over `links`."""

    cdef LinkGraph links
    cdef Objective objective
    cdef bint refines
    cdef Team team
    cdef Pool pool
    cdef Tallies tallies
    cdef Mover mover
    cdef Groups groups
    cdef uint64_t key
    cdef int depth
    cdef Level[MOST_LEVELS] levels
    cdef node_t* parents[MOST_LEVELS]  # each unit's unit on the next level
    cdef node_t* arena_indices
    cdef float* arena_weights
    cdef edge_t arena_size, arena_used
    cdef node_t* labels  # the communities of the current level's units
    cdef node_t* spare
    cdef node_t* unit_of_node
    cdef bint settled
    cdef double progress_end

    def __cinit__(self, LinkGraph links, Objective objective, bint refines, Team team):
        cdef node_t n = links.level.n_units
        cdef edge_t n_arcs = links.level.n_arcs
        cdef Pool pool = Pool()
        self.links, self.objective, self.refines, self.team, self.pool = links, objective, refines, team, pool
        self.tallies = Tallies(team.n_threads)
        self.mover = Mover(n, objective, self.tallies, team)
        self.groups = Groups(n, team)
        self.arena_size = max(n_arcs, min(4 * n_arcs, <edge_t>SMALL_ARENA))
        self.arena_indices = <node_t*>pool.take(self.arena_size, sizeof(node_t))
        self.arena_weights = <float*>pool.take(self.arena_size, sizeof(float))
        self.labels = <node_t*>pool.take(n, sizeof(node_t))
        self.spare = <node_t*>pool.take(n, sizeof(node_t))
        if objective.needs_members:
            self.unit_of_node = <node_t*>pool.take(n, sizeof(node_t))
        self.levels[0] = links.level
        self.levels[0].records = objective.records

    def search(self, const node_t[::1] initial, int iterations, uint64_t seed, uint64_t trial,
               double progress_end):
        """Return the labels of the communities. `iterations` of -1 means two, or one if it settles."""
        cdef node_t n = self.levels[0].n_units
        labels = np.empty(n, np.int32)
        cdef node_t[::1] view = labels
        cdef const node_t* start = NULL
        if initial is not None:
            start = &initial[0]
        self.key, self.progress_end = draw(seed, trial), progress_end
        with nogil:
            self._search(start, iterations)
            memcpy(&view[0], self.labels, n * sizeof(node_t))
        return labels

    cdef int _search(self, const node_t* initial, int iterations) except -1 nogil:
        cdef bint may_stop = iterations < 0 and level_work(self.levels) >= LARGE_WORK
        cdef int iteration, n_iterations = 2 if iterations < 0 else iterations
        cdef double end = self.progress_end
        self._start(initial)
        self.mover.gained = 0
        for iteration in range(n_iterations):
            self.progress_end = end - (end - self.team.fraction) * (1 - 1.0 / (n_iterations - iteration))
            if iteration == 0:
                self._move(FIRST_TOLERANCE, self.objective.scale)
            self._iterate(iteration % 2 == 0, iteration == 0 and self.refines)
            if may_stop and self.settled:
                break
        return 0

    cdef int _start(self, const node_t* labels) except -1 nogil:
        """Give the current level's units these labels or, for NULL, a community each."""
        cdef node_t u
        for u in range(self.levels[self.depth].n_units):
            self.labels[u] = u if labels == NULL else labels[u]
        return self._load()

    cdef int _load(self) except -1 nogil:
        cdef node_t u, n = self.levels[0].n_units
        cdef int depth
        if self.unit_of_node != NULL:
            for u in range(n):
                self.unit_of_node[u] = u
            for depth in range(self.depth):
                for u in range(n):
                    self.unit_of_node[u] = self.parents[depth][self.unit_of_node[u]]
            self.objective.enter_level(self.unit_of_node, self.levels[self.depth].n_units)
        return self.mover.load(&self.levels[self.depth], self.labels)

    cdef int _iterate(self, bint light_first, bint explore) except -1 nogil:
        """Climb from the current level to the top, and descend to it again."""
        self.parents[self.depth] = <node_t*>self.pool.take(self.levels[self.depth].n_units, sizeof(node_t))
        cdef Floor floor = Floor(self.depth, self.arena_used, self.pool.n_blocks)
        cdef double cut = 0, descent_gain = 0
        while True:
            if explore and self._is_cheap():
                self._explore()
                break
            if not self._coarsen(light_first, floor):
                break
            self._load()
            self._move(CLIMB_TOLERANCE, self.objective.scale)
        self._load()
        if self.depth > floor.depth:
            cut = self._cut()
        while self.depth > floor.depth:
            self.depth -= 1
            self._look_up(self.labels, self.parents[self.depth], self.spare)
            self.labels, self.spare = self.spare, self.labels
            if self.objective.boundary >= 0:
                self._load()
            descent_gain += self._move(DESCENT_TOLERANCE, min(self.objective.scale, 5 * cut))
        self._drop_levels(floor)
        self.pool.release(floor.n_blocks - 1)
        self.settled = descent_gain <= SETTLED * cut
        return 0

    cdef bint _is_cheap(self) noexcept nogil:
        cdef edge_t budget = max(level_work(self.levels) // 3, <edge_t>ALWAYS_CHEAP)
        budget = min(budget, self.objective.most_repeated_work)
        cdef bint can_be_floor = self._has_room() and 2 * self.depth < MOST_LEVELS
        return can_be_floor and level_work(&self.levels[self.depth]) <= budget

    cdef bint _has_room(self) noexcept nogil:
        return self.arena_used + self.levels[self.depth].n_arcs <= self.arena_size

    cdef int _explore(self) except -1 nogil:
        """Finish the climb several times, first as it stands and then afresh, and keep the best."""
        cdef node_t n = self.levels[self.depth].n_units
        cdef node_t* best = <node_t*>self.pool.take(n, sizeof(node_t))
        cdef double score, best_score = 0
        cdef int attempt
        for attempt in range(MOST_CLIMBS):
            if attempt:
                self._start(NULL)
                self._move(CLIMB_TOLERANCE, self.objective.scale)
            self._iterate(attempt % 2 == 0, False)
            if self.objective.boundary >= 0:
                self._load()
            score = self.objective.score(self.mover.sweep.communities, n, self._cut())
            if attempt and fabs(score - best_score) <= SAME_SCORE * self.objective.scale:
                break
            if attempt == 0 or score > best_score:
                best_score = score
                memcpy(best, self.labels, n * sizeof(node_t))
        self._start(best)
        return 0

    cdef double _cut(self) noexcept nogil:
        """Return the weight of the current level's links between communities."""
        cdef const Level* level = &self.levels[self.depth]
        cdef double total = 0
        cdef node_t u
        cdef edge_t e
        for u in range(level.n_units):
            for e in range(level.starts[u], level.ends[u]):
                total += (1 if level.weights == NULL else level.weights[e]) * (
                    self.labels[level.indices[e]] != self.labels[u]
                )
        return total / 2

    cdef double _move(self, double tolerance, double scale) except -1 nogil:
        cdef const Level* level = &self.levels[self.depth]
        # The number of levels is not known ahead, so each closes a share of what remains.
        cdef double share = 0.25 * level_work(level) / level_work(self.levels)
        self.team.fraction += (self.progress_end - self.team.fraction) * share
        return self.mover.improve(level, self.labels, self._next_key(), tolerance, scale)

    cdef int _coarsen(self, bint light_first, Floor floor) except -1 nogil:
        """Add a level and carry the communities up to it. Return False if nothing merges."""
        cdef node_t u, n = self.levels[self.depth].n_units
        self.groups.build(self.labels, n, n)
        if self.groups.n_groups == n:
            return False
        if self.depth > floor.depth:
            self.parents[self.depth] = <node_t*>self.pool.take(n, sizeof(node_t))
        cdef node_t* parent = self.parents[self.depth]
        if self.refines:
            refine(&self.levels[self.depth], self.groups, self.objective, self._next_key(), light_first,
                   parent, self.spare, self.mover.sweep.communities, self.tallies, self.team)
            self.groups.build(parent, n, n)
        # If no two members gain by joining, the communities themselves become the units.
        if not self.refines or self.groups.n_groups == n:
            memcpy(parent, self.labels, n * sizeof(node_t))
            if self.refines:
                self.groups.build(parent, n, n)
        for u in range(self.groups.n_groups):
            self.spare[u] = self.labels[self.groups.members[self.groups.starts[u]]]
        self.labels, self.spare = self.spare, self.labels
        if not self._has_room() or self.depth + 1 == MOST_LEVELS:
            self._regroup(floor)
        contract(&self.levels[self.depth], self.parents[self.depth], self.groups, self.objective,
                 self.arena_indices + self.arena_used, self.arena_weights + self.arena_used,
                 &self.levels[self.depth + 1], self.pool, self.tallies, self.team)
        self.depth += 1
        self.arena_used += self.levels[self.depth].n_arcs
        return True

    cdef int _regroup(self, Floor floor) except -1 nogil:
        """Restate the groups of the current level's units as groups of the floor's, and go back there."""
        while self.depth > floor.depth:
            self.depth -= 1
            self._look_up(self.parents[self.depth + 1], self.parents[self.depth], self.parents[self.depth])
        self._drop_levels(floor)
        cdef node_t n = self.levels[self.depth].n_units
        return self.groups.build(self.parents[self.depth], n, self.groups.n_groups)

    cdef void _drop_levels(self, Floor floor) noexcept nogil:
        self.pool.release(floor.n_blocks)
        self.arena_used = floor.arena_used

    cdef int _look_up(self, const node_t* table, const node_t* keys, node_t* out) except -1 nogil:
        cdef Lookup job = Lookup(table, keys, out, self.levels[self.depth].n_units)
        return self.team.run(_look_up_task, &job, n_pieces(job.n, TASK_WORK), job.n)

    cdef uint64_t _next_key(self) noexcept nogil:
        self.key = draw(self.key, 0)
        return self.key
