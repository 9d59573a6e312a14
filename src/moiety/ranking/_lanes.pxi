# Brandes' search by hops from sixteen sources at once, one in each SIMD lane.
#
# A node is visited once for each distinct distance that it has from the sources, and one walk over its row
# serves every lane at that distance (Then et al., 2014). The walk uses bit masks alone, and lists the steps:
# the arcs that lie on a shortest path in some lane. Counting paths and sharing them out are then flat loops
# over that list, with no branch to mispredict.
from libc.stdint cimport int32_t, uint16_t, uint32_t
from libc.string cimport memset

from moiety.core._rows cimport Csr
from moiety.core._types cimport edge_t, node_t
from moiety.ranking._search cimport LANES, Lanes, LaneStep, Level, Visit


cdef extern from "lanes.h" nogil:
    ctypedef int lanes_int "MO_LANE_TARGET int"

    void clear "mo_lanes_clear"(Lanes* out)
    void add "mo_lanes_add"(Lanes* out, const Lanes* x)
    void add_some "mo_lanes_add_some"(Lanes* out, const Lanes* x, uint32_t mask)
    void scale "mo_lanes_scale"(Lanes* out, const Lanes* x, double factor)
    void divide "mo_lanes_divide"(Lanes* out, const Lanes* x)
    void blend "mo_lanes_blend"(Lanes* out, const Lanes* x, uint32_t mask)
    double dot "mo_lanes_dot"(const Lanes* x, const Lanes* y)


cdef enum:
    ALL_LANES = (1 << LANES) - 1
    POLL_STEPS = 1 << 16

cdef double MOST_PATHS = 1e140


cdef lanes_int _push(const Csr* rows, const Visit* visit, const Visit* end, const uint16_t* seen,
                     LaneStep* steps) noexcept nogil:
    """List the steps out of a level, from its own rows."""
    cdef const edge_t* indptr = rows.indptr
    cdef const node_t* indices = rows.indices + indptr[0]
    cdef edge_t e, first_arc = indptr[0], n = 0
    cdef uint32_t lanes, hit
    cdef node_t u
    while visit < end:
        u, lanes = visit.node, visit.lanes
        for e in range(indptr[u] - first_arc, indptr[u + 1] - first_arc):
            hit = lanes & ~seen[indices[e]]
            steps[n] = LaneStep(u, indices[e], <int32_t>e, hit)
            n += hit != 0
        visit += 1
    return <int>n


cdef lanes_int _pull(const Csr* rows, uint32_t used, const uint16_t* seen, Visit* spare,
                     LaneStep* steps) noexcept nogil:
    """List the same steps from the rows of the nodes that some lane has yet to reach."""
    cdef const edge_t* indptr = rows.indptr
    cdef const node_t* indices = rows.indices + indptr[0]
    cdef edge_t e, i, first_arc = indptr[0], n = 0, n_open = 0
    cdef uint32_t lanes, hit
    cdef node_t v
    for v in range(rows.n_nodes):
        spare[n_open].node = v
        n_open += seen[v] != used
    for i in range(n_open):
        v = spare[i].node
        lanes = ~seen[v]
        for e in range(indptr[v] - first_arc, indptr[v + 1] - first_arc):
            hit = lanes & seen[indices[e]]
            steps[n] = LaneStep(indices[e], v, <int32_t>e, hit)
            n += hit != 0
    return <int>n


cdef lanes_int _count_paths(const Pairs* pairs, LaneScratch scratch, uint32_t used, Team team,
                            int thread) noexcept nogil:
    """Return the number of levels, 0 if the steps or the paths are too many, or -1 if stopped."""
    cdef const edge_t* indptr = pairs.forward.indptr
    cdef const LaneStep* steps = scratch.steps
    cdef Visit* visits = scratch.visits
    cdef Level* level = scratch.levels
    cdef edge_t i, degree, n_visits, n_steps, level_arcs = 0, open_arcs = pairs.forward.n_arcs
    cdef bint can_pull = not pairs.by_arc or pairs.forward.indices == pairs.backward.indices
    cdef Py_ssize_t v
    cdef Lanes all_counts
    clear(&all_counts)
    while level[0].first_visit < level[1].first_visit:
        n_visits, n_steps = level[1].first_visit, level[0].first_step
        if n_steps + pairs.forward.n_arcs > scratch.most_steps:
            return 0
        if can_pull and level_arcs > open_arcs + pairs.forward.n_nodes // 2:
            n_steps += _pull(&pairs.backward, used, scratch.seen, visits + n_visits, scratch.steps + n_steps)
        else:
            n_steps += _push(
                &pairs.forward, visits + level.first_visit, visits + n_visits, scratch.seen,
                scratch.steps + n_steps
            )
        for i in range(level.first_step, n_steps):
            v = steps[i].head
            add(&all_counts, &scratch.counts[steps[i].tail])
            add_some(&scratch.counts[v], &scratch.counts[steps[i].tail], steps[i].lanes)
            visits[n_visits].node = <node_t>v
            n_visits += scratch.arrived[v] == 0
            scratch.arrived[v] |= steps[i].lanes
            if i % POLL_STEPS == POLL_STEPS - 1 and team.is_stopped(thread):
                return -1
        level += 1
        level[0].first_step, level[1].first_visit, level_arcs = n_steps, n_visits, 0
        for i in range(level.first_visit, n_visits):
            v = visits[i].node
            visits[i].lanes = scratch.arrived[v]
            scratch.seen[v] |= scratch.arrived[v]
            scratch.arrived[v], degree = 0, indptr[v + 1] - indptr[v]
            level_arcs += degree
            open_arcs -= degree * (scratch.seen[v] == used)
    return <int>(level - scratch.levels) if dot(&all_counts, &all_counts) < MOST_PATHS * MOST_PATHS else 0


cdef lanes_int _share_paths(const Pairs* pairs, LaneScratch scratch, const Lanes* weights, node_t n_levels,
                            double* scores, Team team, int thread) noexcept nogil:
    """A node's share is the weight of the pairs whose paths end at it or beyond, for each path to it."""
    cdef const LaneStep* steps = scratch.steps
    cdef const Level* level = scratch.levels + n_levels
    cdef double factor = pairs.factor
    cdef Lanes counts, share
    cdef Py_ssize_t u
    cdef edge_t i
    while level > scratch.levels:
        level -= 1
        for i in range(level[0].first_step, level[1].first_step):
            add_some(&scratch.shares[steps[i].tail], &scratch.shares[steps[i].head], steps[i].lanes)
            if pairs.by_arc:
                clear(&counts)
                blend(&counts, &scratch.counts[steps[i].tail], steps[i].lanes)
                scores[steps[i].arc] += factor * dot(&counts, &scratch.shares[steps[i].head])
            if i % POLL_STEPS == POLL_STEPS - 1 and team.is_stopped(thread):
                return -1
        if level == scratch.levels:
            break
        for i in range(level[0].first_visit, level[1].first_visit):
            u = scratch.visits[i].node
            clear(&counts)
            blend(&counts, &scratch.counts[u], scratch.visits[i].lanes)
            if not pairs.by_arc:
                scores[u] += factor * dot(&counts, &scratch.shares[u])
            scale(&share, weights, pairs.targets[u])
            divide(&share, &scratch.counts[u])
            add_some(&scratch.shares[u], &share, scratch.visits[i].lanes)
    return 0


cdef inline void _reset(LaneScratch* scratch, node_t first, size_t count) noexcept nogil:
    memset(scratch.counts + first, 0, count * sizeof(Lanes))
    memset(scratch.shares + first, 0, count * sizeof(Lanes))
    memset(scratch.seen + first, 0, count * sizeof(uint16_t))


cdef int search_lanes(const Pairs* pairs, const Batch* batch, LaneScratch* scratch, double* scores, Team team,
                      int thread) noexcept nogil:
    """Add the batch's paths to `scores`. Returns 1, or 0 if the paths are too many, or -1 if stopped."""
    cdef Lanes weights
    cdef node_t u, n_nodes = pairs.forward.n_nodes
    cdef edge_t i
    memset(&weights, 0, sizeof(Lanes))
    for i in range(batch.size):
        u = batch.sources[i]
        (<double*>&weights)[i] = pairs.sources[u]
        (<double*>&scratch.counts[u])[i] = 1
        scratch.seen[u] = 1 << i
        scratch.visits[i] = Visit(u, 1 << i)
    scratch.levels[0], scratch.levels[1] = Level(0, 0), Level(batch.size, 0)
    cdef node_t n_levels = _count_paths(pairs, scratch[0], ALL_LANES >> (LANES - batch.size), team, thread)
    if n_levels < 0 or _share_paths(pairs, scratch[0], &weights, n_levels, scores, team, thread) < 0:
        return -1
    # A search that reached little must also clear little.
    if n_levels and scratch.levels[n_levels].first_visit < n_nodes // 2:
        for i in range(scratch.levels[n_levels].first_visit):
            _reset(scratch, scratch.visits[i].node, 1)
    else:
        _reset(scratch, 0, n_nodes)
    return n_levels > 0
