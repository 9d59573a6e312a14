"""Brandes' search from one source: by lengths, or by hops where sources would share too few visits.

The search lists the arcs that lie on shortest paths, in the order of their tails. Counting paths and sharing
them out are then flat loops over that list, forwards and backwards.
"""

from libc.float cimport DBL_EPSILON
from libc.math cimport INFINITY, frexp, ldexp

from moiety.core._heap cimport lower_key, make_heap, pop_least
from moiety.core._rows cimport Csr

cdef enum:
    POLL_NODES = 1 << 14

# Two routes tie if neither is longer than the other by this factor. Rounding stays well inside it.
cdef double TIE = 1 + 1e-12
cdef double MOST_PATHS = 1e280


cdef int make_single_scratch(SingleScratch* scratch, node_t n_nodes, edge_t n_arcs,
                             Pool pool) except -1 nogil:
    cdef node_t u
    scratch.distances = <double*>pool.take(n_nodes, sizeof(double))
    scratch.bounds = <double*>pool.take(n_nodes, sizeof(double))
    scratch.tallies = <Tallied*>pool.zeros(n_nodes, sizeof(Tallied))
    scratch.exponents = <int32_t*>pool.take(n_nodes, sizeof(int32_t))
    scratch.reached = <node_t*>pool.take(<Py_ssize_t>n_nodes + 1, sizeof(node_t))
    scratch.steps = <Step*>pool.take(n_arcs + 1, sizeof(Step))
    for u in range(n_nodes):
        scratch.bounds[u] = INFINITY
    return make_heap(&scratch.heap, n_nodes, pool)


cdef edge_t _steps_by_hops(Csr rows, node_t source, SingleScratch scratch, node_t* n_reached, Team team,
                           int thread) noexcept nogil:
    cdef edge_t e, n_steps = 0
    cdef node_t u, v, done = 0, n = 1
    cdef double further, known
    scratch.reached[0], scratch.bounds[source] = source, 0
    while done < n:
        u = scratch.reached[done]
        further = scratch.bounds[u] + 1
        for e in range(rows.indptr[u], rows.indptr[u + 1]):
            v = rows.indices[e]
            known = scratch.bounds[v]
            scratch.reached[n] = v
            n += known > further
            scratch.bounds[v] = min(known, further)
            scratch.steps[n_steps] = Step(u, v, e)
            n_steps += known >= further
        done += 1
        if done % POLL_NODES == 0 and team.is_stopped(thread):
            return -1
    n_reached[0] = n
    return n_steps


cdef inline double _beyond(double distance, double length) noexcept nogil:
    """Even a length that rounding would lose leads further."""
    return max(distance + length, distance * (1 + DBL_EPSILON))


cdef edge_t _steps_by_length(Csr rows, node_t source, SingleScratch scratch, node_t* n_reached, Team team,
                             int thread) noexcept nogil:
    cdef edge_t e, i, first, n_tight = 0, n_steps = 0
    cdef node_t u, v, n = 0
    cdef double here, there, best, shortest = INFINITY
    cdef Step step
    scratch.bounds[source] = 0
    lower_key(&scratch.heap, source, 0)
    while scratch.heap.n:
        u = pop_least(&scratch.heap)
        here = scratch.distances[u] = scratch.bounds[u]
        scratch.bounds[u], scratch.reached[n] = -1, u
        first = n_steps
        for e in range(rows.indptr[u], rows.indptr[u + 1]):
            v = rows.indices[e]
            scratch.steps[n_steps] = Step(u, v, e)
            n_steps += here + rows.weights[e] <= scratch.bounds[v] * TIE
        for i in range(first, n_steps):
            v, there = scratch.steps[i].head, _beyond(here, rows.weights[scratch.steps[i].arc])
            scratch.bounds[v] = min(scratch.bounds[v], there)
            shortest = min(shortest, rows.weights[scratch.steps[i].arc])
            lower_key(&scratch.heap, v, there)
        n += 1
        if n % POLL_NODES == 0 and team.is_stopped(thread):
            return -1
    # A step stands only if no shorter route to its head turned up later.
    for i in range(n_steps):
        step = scratch.steps[n_tight] = scratch.steps[i]
        here, best = scratch.distances[step.tail], scratch.distances[step.head]
        there = _beyond(here, rows.weights[step.arc])
        # The tolerance must not hide a whole arc.
        n_tight += (there <= best * TIE) & (there - best < shortest / 2)
    n_reached[0] = n
    return n_tight


cdef void _count_with_exponents(SingleScratch scratch, node_t n_reached, edge_t n_steps) noexcept nogil:
    """Counts pass 1e308 on lattices, and nodes of one level can differ by more. So each gets an exponent."""
    cdef Tallied* tallies = scratch.tallies
    cdef int32_t* exponents = scratch.exponents
    cdef node_t u, v
    cdef edge_t i
    cdef int larger, carry
    for i in range(n_reached):
        tallies[scratch.reached[i]].paths, exponents[scratch.reached[i]] = i == 0, 0
    for i in range(n_steps):
        u, v = scratch.steps[i].tail, scratch.steps[i].head
        larger = max(exponents[u], exponents[v])
        tallies[v].paths = frexp(
            ldexp(tallies[u].paths, exponents[u] - larger) + ldexp(tallies[v].paths, exponents[v] - larger),
            &carry,
        )
        exponents[v] = larger + carry


cdef int search_single(const Pairs* pairs, node_t source, SingleScratch* scratch, double* scores, Team team,
                       int thread) noexcept nogil:
    """Add the source's paths to `scores`. Returns 0, or -1 if stopped."""
    cdef Tallied* tallies = scratch.tallies
    cdef const Step* steps = scratch.steps
    cdef edge_t i, n_steps, first_arc = pairs.forward.indptr[0]
    cdef node_t u, v, n_reached = 0
    cdef double flow, most = 0, weight = pairs.factor * pairs.sources[source]
    if pairs.forward.weights == NULL:
        n_steps = _steps_by_hops(pairs.forward, source, scratch[0], &n_reached, team, thread)
    else:
        n_steps = _steps_by_length(pairs.forward, source, scratch[0], &n_reached, team, thread)
    if n_steps < 0:
        return -1

    tallies[source].paths = 1
    for i in range(n_steps):
        tallies[steps[i].head].paths += tallies[steps[i].tail].paths
        most = max(most, tallies[steps[i].head].paths)
    if most > MOST_PATHS:
        _count_with_exponents(scratch[0], n_reached, n_steps)

    for i in range(n_steps - 1, -1, -1):
        u, v = steps[i].tail, steps[i].head
        flow = tallies[u].paths / tallies[v].paths * (pairs.targets[v] + tallies[v].load)
        if most > MOST_PATHS:
            flow = ldexp(flow, scratch.exponents[u] - scratch.exponents[v])
        tallies[u].load += flow
        if pairs.by_arc:
            scores[steps[i].arc - first_arc] += weight * flow

    tallies[source].load = 0
    for i in range(n_reached):
        u = scratch.reached[i]
        if not pairs.by_arc:
            scores[u] += weight * tallies[u].load
        tallies[u], scratch.bounds[u] = Tallied(0, 0), INFINITY
    return 0
