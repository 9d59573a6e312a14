"""The walk's visits on any graph, one strong component at a time.

In topological order, a component's inflow is final before it is solved. A single node needs no iteration,
so an acyclic graph takes one pass. A larger component is copied out in depth-first order, in which most of
a node's in-links come from nodes before it. Dangling nodes feed no other, and are done last, in parallel.
"""

from libc.stdint cimport uint32_t

from moiety.core._pool cimport Pool
from moiety.core._rows cimport Csr, Rows, first_row, n_row_tasks, row_product, row_work, scaled_weight
from moiety.core._shims cimport dispatched_int, inlined_void, prefetch
from moiety.core._team cimport Team
from moiety.core._types cimport edge_t, node_t
from moiety.ranking._cyclic cimport LANES, System, cut_blocks, iterate
from moiety.structure._connectivity cimport find_strong

import numpy as np


cdef struct Walk:
    Csr in_links
    const edge_t* out_indptr
    double damping
    const double* strengths
    const double* sources
    node_t n_ordered
    node_t* order
    node_t* places  # each node's place in `order`
    double* visits
    double* outflows  # visits * rate, for each unit of weight; 0 until the node is solved
    node_t first  # the component being solved
    System system


cdef inline double _rate(const Walk* walk, node_t u) noexcept nogil:
    # A node whose arcs all weigh 0 passes nothing on, so any rate serves.
    return walk.damping / (walk.strengths[u] if walk.strengths[u] else 1.0)


cdef inline double _inflow(const Walk* walk, node_t u, double rate, double* gain) noexcept nogil:
    """Return what reaches a node from those solved, and set the factor by which its loop raises that."""
    cdef edge_t loop = -1
    cdef double inflow = walk.sources[u] + row_product(&walk.in_links, u, walk.outflows, &loop)
    gain[0] = 1 if loop < 0 else 1 / (1 - rate * scaled_weight(&walk.in_links, loop))
    return inflow


cdef inline inlined_void _prefetch_row(const Walk* walk, Py_ssize_t place) noexcept nogil:
    cdef node_t u = walk.order[min(place + 12, walk.n_ordered - 1)]
    prefetch(&walk.in_links.indptr[u])
    prefetch(&walk.sources[u])
    prefetch(&walk.strengths[u])
    prefetch(walk.in_links.indices + walk.in_links.indptr[walk.order[min(place + 6, walk.n_ordered - 1)]])


cdef dispatched_int _copy_block(void* context, Py_ssize_t block, int thread) noexcept nogil:
    """Fill a block of the component's equations: links from inside are listed, those from outside added."""
    cdef Walk walk = (<Walk*>context)[0]
    cdef System* system = &walk.system
    cdef const Csr* csr = &walk.in_links
    cdef uint32_t row, column, n = system.n, block_start = system.first_rows[block]
    cdef uint32_t stage_start = system.first_rows[block - block % system.stage_blocks]
    cdef edge_t e, row_start, slot = system.first_slots[block]
    cdef node_t u
    cdef bint fresh
    cdef double rate, gain
    for row in range(block_start, <uint32_t>system.first_rows[block + 1]):
        _prefetch_row(&walk, walk.first + row)
        u, row_start = walk.order[walk.first + row], slot
        for e in range(csr.indptr[u], csr.indptr[u + 1]):
            column = walk.places[csr.indices[e]] - walk.first
            fresh = (column < stage_start) | (column - block_start < row - block_start)
            system.columns[slot] = column + n * fresh
            if csr.weights != NULL:
                system.weights[slot] = csr.weights[e]
            slot += (column < n) & (column != row)
        while (slot - row_start) % LANES:
            system.columns[slot] = 2 * n
            if csr.weights != NULL:
                system.weights[slot] = 0
            slot += 1
        rate = _rate(&walk, u)
        system.ends[row] = slot
        system.sources[row] = _inflow(&walk, u, rate, &gain)
        system.inverse_rates[row] = 1 / rate
        system.gains[row] = rate * gain
    return 0


cdef int _store_block(void* context, Py_ssize_t block, int thread) noexcept nogil:
    cdef const Walk* walk = <Walk*>context
    cdef const System* system = &walk.system
    cdef Py_ssize_t row
    cdef node_t u
    for row in range(system.first_rows[block], system.first_rows[block + 1]):
        u = walk.order[walk.first + row]
        # The true visits are not negative, so this can only shrink the error.
        walk.outflows[u] = max(system.x[system.n + row], 0.0)
        walk.visits[u] = walk.outflows[u] * system.inverse_rates[row]
    return 0


cdef int _solve_component(Walk* walk, node_t n, double tolerance, Py_ssize_t most_rounds, Pool pool,
                          Team team) except -1 nogil:
    """Solve the `n` nodes from order[walk.first] on, and return whether that converged."""
    cdef System* system = &walk.system
    cdef const edge_t* indptr = walk.in_links.indptr
    cdef Py_ssize_t row, n_kept = pool.n_blocks
    cdef edge_t n_slots = 0
    cdef node_t u
    system.n = n
    system.ends = <edge_t*>pool.take(n, sizeof(edge_t))
    system.sources = <double*>pool.take(5 * <Py_ssize_t>n + 1, sizeof(double))
    system.inverse_rates = system.sources + n
    system.gains = system.inverse_rates + n
    system.x = system.gains + n
    for row in range(n):
        u = walk.order[walk.first + row]
        system.ends[row] = n_slots
        n_slots += (indptr[u + 1] - indptr[u] + LANES - 1) // LANES * LANES
    system.columns = <uint32_t*>pool.take(n_slots, sizeof(uint32_t))
    system.weights = NULL if walk.in_links.weights == NULL else <double*>pool.take(n_slots, sizeof(double))
    cut_blocks(system, n_slots, pool)
    team.run(_copy_block, walk, system.n_blocks, system.work)
    if not iterate(system, tolerance, most_rounds, <double>n / walk.n_ordered, pool, team):
        return False
    team.run(_store_block, walk, system.n_blocks, n)
    pool.release(n_kept)
    return True


cdef int _begin(void* context, Py_ssize_t task, int thread) noexcept nogil:
    cdef Walk walk = (<Walk*>context)[0]
    cdef node_t u
    for u in range(first_row(&walk.in_links, task), first_row(&walk.in_links, task + 1)):
        walk.outflows[u] = 0
        walk.places[u] = walk.in_links.n_nodes * (walk.out_indptr[u] == walk.out_indptr[u + 1])
    return 0


cdef int _solve_dangling(void* context, Py_ssize_t task, int thread) noexcept nogil:
    cdef Walk walk = (<Walk*>context)[0]
    cdef node_t u
    cdef double gain
    for u in range(first_row(&walk.in_links, task), first_row(&walk.in_links, task + 1)):
        if walk.out_indptr[u] == walk.out_indptr[u + 1]:
            walk.visits[u] = _inflow(&walk, u, 0, &gain)
    return 0


cdef dispatched_int _solve_single(const Walk* walk) noexcept nogil:
    cdef node_t u = walk.order[walk.first]
    cdef double gain, rate = _rate(walk, u)
    _prefetch_row(walk, walk.first)
    cdef double inflow = _inflow(walk, u, rate, &gain)
    walk.visits[u] = inflow * gain
    walk.outflows[u] = walk.visits[u] * rate
    return 0


cdef int _solve_in_order(Walk* walk, double tolerance, Py_ssize_t most_rounds, Pool pool,
                         Team team) except -1 nogil:
    cdef node_t label, last = 0
    while last < walk.n_ordered:
        # `places` holds a node's component until its turn comes.
        walk.first, label = last, walk.places[walk.order[last]]
        while last < walk.n_ordered and walk.places[walk.order[last]] == label:
            walk.places[walk.order[last]] = last
            last += 1
        if last - walk.first == 1:
            _solve_single(walk)
        elif not _solve_component(walk, last - walk.first, tolerance, most_rounds, pool, team):
            return False
        if (walk.first ^ last) >> 8:
            team.fraction = <double>last / walk.n_ordered
            team.poll(1 << 14)
    return True


def solve_directed(Rows out_links, Rows in_links, const double[::1] strengths,
                   const double[::1] sources, double damping, double tolerance, Py_ssize_t most_rounds,
                   Team team):
    """Return y = sources + damping * T'y with a residual within `tolerance` of its sum in L1, or None."""
    cdef Pool pool = Pool(), scratch = Pool()
    cdef node_t n = in_links.csr.n_nodes
    cdef bint converged
    cdef Walk walk
    visits = np.empty(n)
    cdef double[::1] view = visits
    walk.in_links, walk.out_indptr = in_links.csr, out_links.csr.indptr
    walk.in_links.scale = 1
    walk.damping, walk.strengths, walk.sources, walk.visits = damping, &strengths[0], &sources[0], &view[0]
    with nogil:
        walk.order = <node_t*>pool.take(n, sizeof(node_t))
        walk.places = <node_t*>pool.take(n, sizeof(node_t))
        walk.outflows = <double*>pool.take(n, sizeof(double))
        team.run(_begin, &walk, n_row_tasks(&walk.in_links), n)
        walk.n_ordered = find_strong(&walk.in_links, walk.places, walk.order, scratch, team)
        scratch.release(0)
        converged = _solve_in_order(&walk, tolerance, most_rounds, scratch, team)
        team.run(_solve_dangling, &walk, n_row_tasks(&walk.in_links), row_work(&walk.in_links))
    return visits if converged else None
