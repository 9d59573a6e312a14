"""Brandes' search from one source: by lengths, or by hops where sources would share too few visits.

The search lists the arcs that lie on shortest paths, in the order of their tails. Counting paths and sharing
them out are then flat loops over that list, forwards and backwards.

By lengths, nodes wait in a ring of buckets (Dial, 1969). If no arc is shorter than a bucket is wide, a
bucket's nodes can be settled in any order. Otherwise they pass through a heap, which stays small.
"""

from libc.float cimport DBL_EPSILON
from libc.math cimport INFINITY, frexp, ldexp
from libc.stdint cimport int64_t
from libc.string cimport memset

from moiety.core._heap cimport lower_key, make_heap, pop_least
from moiety.core._rows cimport Csr
from moiety.core._shims cimport lowest_bit

cdef enum:
    N_BUCKETS = 2048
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
    scratch.buckets.next_entries = <edge_t*>pool.take(n_arcs, sizeof(edge_t))
    scratch.buckets.firsts = <edge_t*>pool.take(N_BUCKETS, sizeof(edge_t))
    scratch.buckets.filled = <uint64_t*>pool.zeros(N_BUCKETS // 64, sizeof(uint64_t))
    memset(scratch.buckets.firsts, 255, N_BUCKETS * sizeof(edge_t))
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


cdef void _fit_buckets(const Csr* rows, Buckets* buckets) noexcept nogil:
    cdef double longest = 0
    cdef edge_t e
    buckets.fitted_to, buckets.shortest = rows.indptr, INFINITY
    for e in range(rows.indptr[0], rows.indptr[rows.n_nodes]):
        buckets.shortest, longest = min(buckets.shortest, rows.weights[e]), max(longest, rows.weights[e])
    buckets.per_length = min(1.001 / buckets.shortest, (N_BUCKETS - 2) / longest)


cdef inline node_t _next_nearest(Buckets* buckets, SingleScratch* scratch, bint needs_heap) noexcept nogil:
    """Return a node whose distance is final, or -1 if none is left."""
    cdef uint64_t slot, filled
    cdef node_t u
    while True:
        while buckets.entry >= 0:
            u, buckets.entry = scratch.steps[buckets.entry].head, buckets.next_entries[buckets.entry]
            buckets.n_entries -= 1
            if scratch.bounds[u] >= 0:
                if not needs_heap:
                    return u
                lower_key(&scratch.heap, u, scratch.bounds[u])
        if scratch.heap.n:
            return pop_least(&scratch.heap)
        if buckets.n_entries == 0:
            return -1
        while True:
            slot = buckets.current % N_BUCKETS
            filled = buckets.filled[slot // 64] >> slot % 64
            if filled:
                break
            buckets.current += 64 - slot % 64
        buckets.current += lowest_bit(filled)
        slot = buckets.current % N_BUCKETS
        buckets.filled[slot // 64] ^= 1ULL << slot % 64
        buckets.entry, buckets.firsts[slot] = buckets.firsts[slot], -1


cdef edge_t _steps_by_length(Csr rows, node_t source, SingleScratch scratch, node_t* n_reached, Team team,
                             int thread) noexcept nogil:
    cdef Buckets buckets = scratch.buckets
    cdef bint needs_heap = buckets.shortest * buckets.per_length < 1.0005
    cdef edge_t e, i, first, n_tight = 0, n_steps = 0
    cdef node_t v, u = source, n = 0
    cdef double here, there, best
    cdef uint64_t slot
    cdef Step step
    scratch.bounds[source], buckets.current, buckets.entry, buckets.n_entries = 0, 0, -1, 0
    while u >= 0:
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
            slot = <int64_t>(there * buckets.per_length)
            if needs_heap and slot <= buckets.current:
                lower_key(&scratch.heap, v, there)
                continue
            slot %= N_BUCKETS
            buckets.next_entries[i], buckets.firsts[slot] = buckets.firsts[slot], i
            buckets.filled[slot // 64] |= 1ULL << slot % 64
            buckets.n_entries += 1
        n += 1
        if n % POLL_NODES == 0 and team.is_stopped(thread):
            return -1
        u = _next_nearest(&buckets, &scratch, needs_heap)
    # A step stands only if no shorter route to its head turned up later.
    for i in range(n_steps):
        step = scratch.steps[n_tight] = scratch.steps[i]
        here, best = scratch.distances[step.tail], scratch.distances[step.head]
        there = _beyond(here, rows.weights[step.arc])
        # The tolerance must not hide a whole arc.
        n_tight += (there <= best * TIE) & (there - best < buckets.shortest / 2)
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
        if scratch.buckets.fitted_to != pairs.forward.indptr:
            _fit_buckets(&pairs.forward, &scratch.buckets)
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
