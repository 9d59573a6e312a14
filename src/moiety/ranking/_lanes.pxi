# Brandes' search by hops from sixteen sources at once, one in each SIMD lane.
#
# A node is visited once for each distinct distance that it has from the sources, and one walk over its row
# serves every lane at that distance (Then et al., 2014). The walk uses bit masks alone, and lists the steps:
# the arcs that lie on a shortest path in some lane. Counting paths and sharing them out are then flat loops
# over that list, with no branch to mispredict.
from libc.stdint cimport int32_t, uint16_t, uint32_t
from libc.string cimport memset

from moiety.core._rows cimport Csr
from moiety.core._shims cimport inlined_void, prefetch
from moiety.core._team cimport n_pieces
from moiety.core._types cimport edge_t, node_t
from moiety.ranking._search cimport LANES, Lanes, LaneStep, Level, Tallies, Visit


cdef extern from "lanes.h" nogil:
    ctypedef int lanes_int "MO_LANE_TARGET int"

    void clear "mo_lanes_clear"(Lanes* out)
    void add "mo_lanes_add"(Lanes* out, const Lanes* x)
    void add_some "mo_lanes_add_some"(Lanes* out, const Lanes* x, uint32_t mask)
    void scale "mo_lanes_scale"(Lanes* out, const Lanes* x, double factor)
    void divide "mo_lanes_divide"(Lanes* out, const Lanes* x)
    void blend "mo_lanes_blend"(Lanes* out, const Lanes* x, uint32_t mask)
    void add_tallies "mo_tallies_add_some"(Tallies* out, const Tallies* x, uint16_t mask, Tallies* bits)
    void widen "mo_lanes_widen"(Lanes* out, const Tallies* x)
    double dot "mo_lanes_dot"(const Lanes* x, const Lanes* y)


cdef enum:
    ALL_LANES = (1 << LANES) - 1
    CACHED_NODES = 1 << 16  # on smaller graphs, prefetching only costs time
    AHEAD = 24
    RUN_STEPS = 1024
    POLL_STEPS = 1 << 16

cdef double MOST_PATHS = 1e140


cdef inline inlined_void _fetch_lanes(const Lanes* lanes) noexcept nogil:
    prefetch(lanes)
    prefetch(<const char*>lanes + 64)


cdef lanes_int _push(const Csr* rows, LaneScratch scratch, Level* level) noexcept nogil:
    """List the steps out of a level, from its own rows, and the nodes that they arrive at."""
    cdef const edge_t* indptr = rows.indptr
    cdef const node_t* indices = rows.indices + indptr[0]
    cdef edge_t e, i, first_arc = indptr[0], n_steps = level.first_step, n_visits = level[1].first_visit
    cdef uint32_t lanes, hit
    cdef node_t u
    for i in range(level.first_visit, n_visits):
        u, lanes = scratch.visits[i].node, scratch.visits[i].lanes
        for e in range(indptr[u] - first_arc, indptr[u + 1] - first_arc):
            hit = lanes & ~scratch.seen[indices[e]]
            scratch.steps[n_steps] = LaneStep(u, indices[e], <int32_t>e, hit)
            n_steps += hit != 0
    for i in range(level.first_step, n_steps):
        u = scratch.visits[n_visits].node = scratch.steps[i].head
        n_visits += scratch.arrived[u] == 0
        scratch.arrived[u] |= scratch.steps[i].lanes
    level[1].first_step, level[2].first_visit = n_steps, n_visits
    return 0


cdef lanes_int _pull(const Csr* rows, LaneScratch scratch, Level* level, uint32_t used) noexcept nogil:
    """List the same from the rows of the nodes that some lane has yet to reach."""
    cdef const edge_t* indptr = rows.indptr
    cdef const node_t* indices = rows.indices + indptr[0]
    cdef edge_t e, i, first_arc = indptr[0], n_steps = level.first_step, n_visits = level[1].first_visit
    cdef edge_t end_open = n_visits
    cdef uint32_t lanes, hit, arrived
    cdef node_t v
    for v in range(rows.n_nodes):
        scratch.visits[end_open].node = v
        end_open += scratch.seen[v] != used
    for i in range(n_visits, end_open):
        v = scratch.visits[n_visits].node = scratch.visits[i].node
        lanes, arrived = ~scratch.seen[v], 0
        for e in range(indptr[v] - first_arc, indptr[v + 1] - first_arc):
            hit = lanes & scratch.seen[indices[e]]
            scratch.steps[n_steps] = LaneStep(indices[e], v, <int32_t>e, hit)
            n_steps += hit != 0
            arrived |= hit
        scratch.arrived[v] = <uint16_t>arrived
        n_visits += arrived != 0
    level[1].first_step, level[2].first_visit = n_steps, n_visits
    return 0


cdef lanes_int _list_levels(const Pairs* pairs, LaneScratch scratch, uint32_t used, Team team,
                            int thread) noexcept nogil:
    """Return the number of levels, 0 if the steps outgrow their list, or -1 if stopped."""
    cdef const edge_t* indptr = pairs.forward.indptr
    cdef Level* level = scratch.levels
    cdef edge_t i, degree, level_arcs = 0, open_arcs = pairs.forward.n_arcs
    # A step that was pulled knows only its place in the reversed rows.
    cdef bint can_pull = not pairs.by_arc or pairs.forward.indices == pairs.backward.indices
    cdef Py_ssize_t v
    while level[0].first_visit < level[1].first_visit:
        if level.first_step + pairs.forward.n_arcs > scratch.most_steps:
            return 0
        if can_pull and 5 * level_arcs > 4 * open_arcs + 2 * <edge_t>pairs.forward.n_nodes:
            _pull(&pairs.backward, scratch, level, used)
        else:
            _push(&pairs.forward, scratch, level)
        if level[0].first_step // POLL_STEPS != level[1].first_step // POLL_STEPS and team.is_stopped(thread):
            return -1
        level, level_arcs = level + 1, 0
        for i in range(level[0].first_visit, level[1].first_visit):
            v = scratch.visits[i].node
            scratch.visits[i].lanes = scratch.arrived[v]
            scratch.seen[v] |= scratch.arrived[v]
            scratch.arrived[v], degree = 0, indptr[v + 1] - indptr[v]
            level_arcs += degree
            open_arcs -= degree * (scratch.seen[v] == used)
    return <int>(level - scratch.levels)


cdef lanes_int _count_few_paths(Tallies* tallies, const LaneStep* steps, edge_t n_steps,
                                bint is_large) noexcept nogil:
    """Return whether 16 bits held the counts. In a small world they mostly do, and fit a nearer cache."""
    cdef Tallies bits
    cdef edge_t i, run
    cdef uint16_t all_bits = 0
    memset(&bits, 0, sizeof(Tallies))
    for run in range(n_pieces(n_steps, RUN_STEPS)):
        for i in range(run * RUN_STEPS, min((run + 1) * RUN_STEPS, n_steps)):
            if is_large:
                prefetch(&tallies[steps[min(i + AHEAD, n_steps - 1)].head])
                prefetch(&tallies[steps[min(i + AHEAD, n_steps - 1)].tail])
            add_tallies(&tallies[steps[i].head], &tallies[steps[i].tail], <uint16_t>steps[i].lanes, &bits)
        for i in range(LANES):
            all_bits |= (<uint16_t*>&bits)[i]
        # No sum can wrap around before one has set its top bit.
        if all_bits >> 15:
            return False
    return True


cdef lanes_int _count_many_paths(Lanes* counts, const LaneStep* steps, edge_t n_steps) noexcept nogil:
    """Return whether the counts are small enough to divide by."""
    cdef Lanes total
    cdef edge_t i
    clear(&total)
    for i in range(n_steps):
        add(&total, &counts[steps[i].tail])
        add_some(&counts[steps[i].head], &counts[steps[i].tail], steps[i].lanes)
    return dot(&total, &total) < MOST_PATHS * MOST_PATHS


cdef lanes_int _own_shares(const Pairs* pairs, LaneScratch scratch, const Lanes* weights, const Visit* visit,
                           const Visit* end, bint are_few, double* scores) noexcept nogil:
    """Set each share to that of the pairs that end at the node. Or, given `scores`, add in the rest of it."""
    cdef Lanes counts, own, onward
    cdef double factor = pairs.factor
    cdef Py_ssize_t u
    while visit < end:
        u = visit.node
        if are_few:
            widen(&counts, &scratch.tallies[u])
        else:
            counts = scratch.counts[u]
        scale(&own, weights, pairs.targets[u] if scores == NULL else -pairs.targets[u])
        divide(&own, &counts)
        if scores == NULL:
            blend(&scratch.shares[u], &own, visit.lanes)
        else:
            add(&own, &scratch.shares[u])
            clear(&onward)
            blend(&onward, &own, visit.lanes)
            scores[u] += factor * dot(&counts, &onward)
        visit += 1
    return 0


cdef lanes_int _share_paths(const Pairs* pairs, LaneScratch scratch, edge_t n_steps, bint are_few,
                            double* scores, Team team, int thread) noexcept nogil:
    """A node's share is the weight of the pairs whose paths end at it or beyond, for each path to it."""
    cdef const LaneStep* steps = scratch.steps
    cdef double factor = pairs.factor
    cdef bint by_arc = pairs.by_arc
    cdef Lanes every, counts
    cdef edge_t i
    cdef bint is_large = pairs.forward.n_nodes > CACHED_NODES
    cdef const LaneStep* ahead
    for i in range(n_steps - 1, -1, -1):
        if is_large:
            ahead = &steps[max(i - AHEAD, 0)]
            _fetch_lanes(&scratch.shares[ahead.tail])
            _fetch_lanes(&scratch.shares[ahead.head])
            if by_arc:
                prefetch(&scratch.tallies[ahead.tail])
        add_some(&scratch.shares[steps[i].tail], &scratch.shares[steps[i].head], steps[i].lanes)
        if by_arc:
            if are_few:
                widen(&every, &scratch.tallies[steps[i].tail])
            else:
                every = scratch.counts[steps[i].tail]
            clear(&counts)
            blend(&counts, &every, steps[i].lanes)
            scores[steps[i].arc] += factor * dot(&counts, &scratch.shares[steps[i].head])
        if i % POLL_STEPS == POLL_STEPS - 1 and team.is_stopped(thread):
            return -1
    return 0


cdef inline void _reset(LaneScratch* scratch, node_t first, size_t count, bint are_few) noexcept nogil:
    memset(scratch.seen + first, 0, count * sizeof(uint16_t))
    memset(scratch.tallies + first, 0, count * sizeof(Tallies))
    if not are_few:
        memset(scratch.counts + first, 0, count * sizeof(Lanes))


cdef int search_lanes(const Pairs* pairs, const Batch* batch, LaneScratch* scratch, double* scores, Team team,
                      int thread) noexcept nogil:
    """Add the batch's paths to `scores`. Returns 1, or 0 if the paths are too many, or -1 if stopped."""
    cdef Lanes weights
    cdef node_t u, n_nodes = pairs.forward.n_nodes
    cdef edge_t i
    memset(&weights, 0, sizeof(Lanes))
    for i in range(batch.size):
        u = batch.sources[i]
        (<double*>&weights)[i], (<uint16_t*>&scratch.tallies[u])[i] = pairs.sources[u], 1
        scratch.seen[u], scratch.visits[i] = 1 << i, Visit(u, 1 << i)
    scratch.levels[0], scratch.levels[1] = Level(0, 0), Level(batch.size, 0)
    cdef node_t n_levels = _list_levels(pairs, scratch[0], ALL_LANES >> (LANES - batch.size), team, thread)
    if n_levels <= 0:
        _reset(scratch, 0, n_nodes, True)
        return n_levels

    cdef Level last = scratch.levels[n_levels]
    cdef bint is_large = n_nodes > CACHED_NODES
    cdef bint are_few = _count_few_paths(scratch.tallies, scratch.steps, last.first_step, is_large)
    if not are_few:
        if scratch.n_clear_counts < n_nodes:
            memset(scratch.counts, 0, n_nodes * sizeof(Lanes))
            scratch.n_clear_counts = n_nodes
        for i in range(batch.size):
            (<double*>&scratch.counts[batch.sources[i]])[i] = 1
    cdef bint are_counted = are_few or _count_many_paths(scratch.counts, scratch.steps, last.first_step)
    cdef Visit* others = scratch.visits + batch.size
    cdef Visit* end = scratch.visits + last.first_visit
    # A search that reached little keeps to its visits. Otherwise one visit to each node is less.
    cdef bint is_wide = last.first_visit > n_nodes
    if is_wide:
        others, end = scratch.visits, scratch.visits + n_nodes
        for u in range(n_nodes):
            others[u] = Visit(u, scratch.seen[u])
        for i in range(batch.size):
            others[batch.sources[i]].lanes ^= 1 << i
    if are_counted:
        _own_shares(pairs, scratch[0], &weights, others, end, are_few, NULL)
        if _share_paths(pairs, scratch[0], last.first_step, are_few, scores, team, thread) < 0:
            return -1
        if not pairs.by_arc:
            _own_shares(pairs, scratch[0], &weights, others, end, are_few, scores)
    if is_wide:
        _reset(scratch, 0, n_nodes, are_few)
    for i in range(0 if is_wide else last.first_visit):
        _reset(scratch, scratch.visits[i].node, 1, are_few)
    return are_counted
