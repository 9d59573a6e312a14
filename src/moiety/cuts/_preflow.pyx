"""A maximum flow that involves the whole network.

The terminals' arcs become excesses and deficits of their neighbours. Where the two are interleaved, as in
segmentation, most paths are short, and forests settle them: first within blocks of nodes, in parallel and in
the cache, then in ever larger ones. Pseudoflow does all other networks, and whatever the forests find slow.
"""

cimport cython
from libc.stdint cimport INT32_MAX, int32_t, int64_t

from moiety.core._pool cimport Pool
from moiety.core._rows cimport Csr, first_row, n_row_tasks, row_work
from moiety.core._shims cimport fetch_add
from moiety.core._team cimport Team, n_pieces
from moiety.core._types cimport edge_t, node_t
from moiety.cuts._forests cimport Grower, choose_range, forest_bytes, grow, plant, resume
from moiety.cuts._network cimport OUT, Network, Units, in_units, units_for
from moiety.cuts._pseudoflow cimport Solver, advance, begin, scratch_bytes
from moiety.cuts._residual cimport Residual, arc_t, list_source_side

import numpy as np

cdef enum:
    INNER = 0
    SOURCE = 1
    TARGET = 2
    FIRST_BLOCK = 1 << 14
    BLOCKS_JOINED = 8
    FOREST_SWEEPS = 8
    SLICE_WORK = 1 << 16
    BLOCK_WORK = 1 << 24  # a block that needs more leaves the rest to the whole, so Ctrl-C need not wait


cdef struct Problem:
    const Csr* csr
    const double* capacities[2]
    Units units
    const unsigned char* roles
    Residual residual
    int64_t supply
    void* scratch
    int64_t block_size
    int32_t clock
    int64_t* supplies
    int64_t* flows


cdef void _load_rows(Problem* problem, node_t start, node_t end) noexcept nogil:
    cdef Residual residual = problem.residual
    cdef Units units = problem.units
    cdef const unsigned char* roles = problem.roles
    cdef const double* forward = problem.capacities[OUT]
    cdef node_t u
    cdef edge_t e
    cdef int64_t given, taken, room, supply = 0
    cdef unsigned char role
    for u in range(start, end):
        given = taken = 0
        if roles[u] == INNER:
            for e in range(residual.indptr[u], residual.indptr[u + 1]):
                role = roles[residual.heads[e]]
                room = in_units(&units, problem.capacities[role == SOURCE], e)
                given += room if role == SOURCE else 0
                taken += room if role == TARGET else 0
                residual.room[e] = room if role == INNER else 0
        else:
            for e in range(residual.indptr[u], residual.indptr[u + 1]):
                residual.room[e] = 0
                if roles[u] == SOURCE and roles[residual.heads[e]] == TARGET:
                    supply += in_units(&units, forward, e)
        residual.excess[u] = given - taken
        supply += given
    fetch_add(&problem.supply, supply)


cdef int _load_task(void* context, Py_ssize_t task, int thread) noexcept nogil:
    cdef Problem* problem = <Problem*>context
    _load_rows(problem, first_row(problem.csr, task), first_row(problem.csr, task + 1))
    return 0


cdef int _grow_block(void* context, Py_ssize_t task, int thread) noexcept nogil:
    cdef Problem* problem = <Problem*>context
    cdef Grower grower
    cdef node_t start = task * problem.block_size, end = min(start + problem.block_size, problem.csr.n_nodes)
    choose_range(&grower, &problem.residual, start, end, problem.clock, problem.scratch)
    if problem.clock == 0:
        _load_rows(problem, start, end)
        plant(&grower, problem.roles)
    resume(&grower)
    grow(&grower, problem.roles, BLOCK_WORK)
    return 0


cdef bint _load_and_grow(Problem* problem, Team team) except -1 nogil:
    """Return whether the forests have finished the job."""
    cdef Grower grower
    cdef node_t n = problem.csr.n_nodes
    problem.block_size, problem.clock = FIRST_BLOCK, 0
    while problem.clock == 0 or problem.block_size < n:
        team.run(_grow_block, problem, n_pieces(n, problem.block_size), 4 * row_work(problem.csr))
        problem.block_size *= BLOCKS_JOINED
        problem.clock += 2 * BLOCK_WORK
    choose_range(&grower, &problem.residual, 0, n, problem.clock, problem.scratch)
    resume(&grower)
    while grow(&grower, problem.roles, SLICE_WORK):
        if grower.work > FOREST_SWEEPS * row_work(problem.csr) or grower.clock > INT32_MAX // 2:
            return False
        team.poll(SLICE_WORK)
    return True


cdef int _settle(Problem* problem, Pool pool, Team team) except -1 nogil:
    cdef Solver solver
    begin(&solver, &problem.residual, pool.take(scratch_bytes(problem.csr.n_nodes), 1))
    while advance(&solver, SLICE_WORK):
        team.poll(SLICE_WORK)
    return 0


cdef void _measure_supplies(const Problem* problem) noexcept nogil:
    cdef int64_t* supplies = problem.supplies
    cdef node_t u
    cdef edge_t e
    for u in range(problem.csr.n_nodes):
        if problem.roles[u] == SOURCE:
            for e in range(problem.csr.indptr[u], problem.csr.indptr[u + 1]):
                if problem.roles[problem.csr.indices[e]] == INNER:
                    supplies[problem.csr.indices[e]] += in_units(&problem.units, problem.capacities[OUT], e)


cdef void _write_row(const Problem* problem, node_t u) noexcept nogil:
    """Turn rooms into flows. What a node did not pass on or take in comes off its arcs with the terminals."""
    cdef const Residual* residual = &problem.residual
    cdef int64_t unused, amount, balance = residual.excess[u] + problem.supplies[u]
    cdef int64_t* flows = problem.flows
    cdef unsigned char role
    cdef edge_t e
    for e in range(residual.indptr[u], residual.indptr[u + 1]):
        role = problem.roles[residual.heads[e]]
        amount = in_units(&problem.units, problem.capacities[role == SOURCE], e)
        if problem.roles[u] != INNER:
            if problem.roles[u] == SOURCE and role == TARGET:
                flows[e], flows[residual.reverse[e]] = amount, -amount
        elif role == INNER:
            flows[e] = amount - residual.room[e]
        else:
            unused = min(max(balance if role == SOURCE else -balance, 0), amount)
            balance += -unused if role == SOURCE else unused
            flows[e] = unused - amount if role == SOURCE else amount - unused
            flows[residual.reverse[e]] = -flows[e]


cdef int _write_rows(void* context, Py_ssize_t task, int thread) noexcept nogil:
    cdef Problem* problem = <Problem*>context
    cdef node_t u
    for u in range(first_row(problem.csr, task), first_row(problem.csr, task + 1)):
        _write_row(problem, u)
    return 0


@cython.final
cdef class Preflow:
    """Solves on creation. The network has arcs, and the terminals' capacities add up within 62 bits."""

    cdef Problem problem
    cdef object arrays
    cdef readonly int64_t value

    def __cinit__(self, Network network, const arc_t[::1] reverse, sources, targets, int shift, int bound,
                  bint interleaved, Team team):
        cdef Problem* problem = &self.problem
        cdef const Csr* csr = &network.csr
        roles = np.zeros(csr.n_nodes, np.uint8)
        roles[sources], roles[targets] = SOURCE, TARGET
        cdef unsigned char[::1] role_view = roles
        cdef int64_t[::1] room = np.empty(csr.n_arcs, np.int64), excess = np.empty(csr.n_nodes, np.int64)
        self.arrays = room, excess, roles, reverse, network
        problem.csr, problem.units, problem.roles = csr, units_for(shift, bound), &role_view[0]
        problem.capacities = network.capacities
        problem.residual = Residual(csr.n_nodes, csr.indptr, csr.indices, &reverse[0], &room[0], &excess[0])
        cdef Pool pool = Pool()
        cdef int64_t stranded = 0
        cdef node_t u
        with nogil:
            if interleaved:
                problem.scratch = pool.take(forest_bytes(csr.n_nodes), 1)
            else:
                team.run(_load_task, problem, n_row_tasks(csr), row_work(csr))
            if not (interleaved and _load_and_grow(problem, team)):
                pool.release(0)
                _settle(problem, pool, team)
            for u in range(csr.n_nodes):
                stranded += max(excess[u], 0)
        self.value = problem.supply - stranded

    def side(self, Team team):
        side = np.empty(self.problem.csr.n_nodes, np.uint8)
        cdef unsigned char[::1] view = side
        cdef node_t[::1] members = np.empty(len(side), np.int32)
        with nogil:
            list_source_side(&self.problem.residual, &view[0], &members[0])
        return side.view(bool) | (self.arrays[2] == SOURCE)

    def flows(self, Team team):
        """Return the net flow on each arc, once the stranded excess has gone back to the sources."""
        cdef Problem problem = self.problem
        flows = np.zeros(problem.csr.n_arcs, np.int64)
        cdef int64_t[::1] room = np.array(self.arrays[0]), excess = np.array(self.arrays[1]), view = flows
        cdef int64_t[::1] supplies = np.zeros(problem.csr.n_nodes, np.int64)
        cdef Pool pool = Pool()
        cdef node_t u
        cdef bint is_stranded = False
        problem.supplies, problem.flows = &supplies[0], &view[0]
        problem.residual.room, problem.residual.excess = &room[0], &excess[0]
        with nogil:
            _measure_supplies(&problem)
            # A node can hand back what it was given, so that much counts as a deficit.
            for u in range(problem.csr.n_nodes):
                excess[u] -= supplies[u]
                is_stranded |= excess[u] > 0
            if is_stranded:
                _settle(&problem, pool, team)
            team.run(_write_rows, &problem, n_row_tasks(problem.csr), row_work(problem.csr))
        return flows
