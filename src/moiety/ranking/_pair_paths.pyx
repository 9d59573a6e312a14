"""Draws a random shortest path between each of many random pairs of nodes.

The search grows from both ends, always on the side that has fewer arcs to scan (Borassi and Natale, 2016).
Around hubs the two sides meet after a tiny part of the graph.
"""

from libc.stdint cimport int64_t, uint64_t

from moiety.core._pool cimport Pool
from moiety.core._random cimport below, draw, uniform
from moiety.core._rows cimport Csr, Rows, find_arc
from moiety.core._shims cimport fetch_add, prefetch
from moiety.core._team cimport Team, n_pieces
from moiety.core._types cimport edge_t, node_t
from moiety.ranking._betweenness cimport number_edges

cdef enum:
    TASK_SAMPLES = 8
    POLL_NODES = 1 << 14

cdef double MOST_PATHS = 1e150


cdef struct Reached:
    double paths
    node_t parent  # drawn in proportion to the paths through it
    node_t level  # from 1 on the source's side, and from -1 on the target's; 0 if unreached


cdef struct Side:
    const Csr* rows
    node_t* queue  # the two sides fill one array from its two ends
    Py_ssize_t sign
    Py_ssize_t n_done
    Py_ssize_t n_queued
    edge_t front_arcs


cdef struct Meeting:
    double paths
    node_t here
    node_t there
    uint64_t key
    uint64_t n_draws


cdef struct Sampler:
    const Csr* forward
    const Csr* backward
    const edge_t* edge_of_arc  # NULL to count nodes
    Reached** reached  # by thread
    node_t** queues
    int64_t* counts
    uint64_t seed
    int64_t first
    int64_t n_samples
    int64_t work
    int64_t n_overflows
    void* team


cdef inline bint _replaces(Meeting* meeting, double paths, double all_paths) noexcept nogil:
    meeting.n_draws += 1
    return uniform(draw(meeting.key, meeting.n_draws)) * all_paths <= paths


cdef int _expand(Sampler* sampler, Side* side, Reached* reached, Meeting* meeting, int thread) noexcept nogil:
    """Scan one level. Returns -1 if stopped."""
    cdef const Csr* rows = side.rows
    cdef Py_ssize_t i, first = side.n_done, end = side.n_queued
    cdef node_t u, v, level
    cdef edge_t e
    cdef double paths
    for i in range(first, end):
        u = side.queue[side.sign * i]
        paths, level = reached[u].paths, reached[u].level + <node_t>side.sign
        if paths > MOST_PATHS:
            fetch_add(&sampler.n_overflows, 1)
        for e in range(rows.indptr[u], rows.indptr[u + 1]):
            prefetch(&reached[rows.indices[min(e + 16, rows.indptr[u + 1] - 1)]])
            v = rows.indices[e]
            if reached[v].level * side.sign < 0:
                meeting.paths += paths * reached[v].paths
                if _replaces(meeting, paths * reached[v].paths, meeting.paths):
                    meeting.here, meeting.there = u, v
            elif meeting.paths:
                continue
            elif reached[v].level == 0:
                reached[v] = Reached(paths, u, level)
                side.queue[side.sign * side.n_queued] = v
                side.n_queued += 1
            elif reached[v].level == level:
                reached[v].paths += paths
                if _replaces(meeting, paths, reached[v].paths):
                    reached[v].parent = u
        if i % POLL_NODES == POLL_NODES - 1 and (<Team>sampler.team).is_stopped(thread):
            return -1
    side.n_done, side.front_arcs = end, 0
    for i in range(end, end if meeting.paths else side.n_queued):
        u = side.queue[side.sign * i]
        side.front_arcs += rows.indptr[u + 1] - rows.indptr[u]
    return 0


cdef void _count_arc(Sampler* sampler, const Reached* reached, node_t tail, node_t head) noexcept nogil:
    """The search went from `tail` to `head`, which on the target's side is against the arc."""
    if reached[tail].level < 0:
        tail, head = head, tail
    fetch_add(&sampler.counts[sampler.edge_of_arc[find_arc(sampler.forward, tail, head)]], 1)


cdef void _count_back(Sampler* sampler, const Reached* reached, node_t u) noexcept nogil:
    while reached[u].parent >= 0:
        if sampler.edge_of_arc == NULL:
            fetch_add(&sampler.counts[u], 1)
        else:
            _count_arc(sampler, reached, reached[u].parent, u)
        u = reached[u].parent


cdef int _sample(void* context, Py_ssize_t task, int thread) noexcept nogil:
    cdef Sampler* sampler = <Sampler*>context
    cdef Reached* reached = sampler.reached[thread]
    cdef node_t end, n = sampler.forward.n_nodes
    cdef node_t[2] ends
    cdef Side[2] sides
    cdef Side* side
    cdef Meeting meeting
    cdef int64_t sample, i, work = 0
    for sample in range(task * TASK_SAMPLES, min((task + 1) * TASK_SAMPLES, sampler.n_samples)):
        meeting = Meeting(0, 0, 0, draw(sampler.seed, sampler.first + sample), 1)
        ends[0] = <node_t>below(draw(meeting.key, 0), n)
        ends[1] = <node_t>((ends[0] + 1 + below(draw(meeting.key, 1), n - 1)) % n)
        sides[0] = Side(sampler.forward, sampler.queues[thread], 1, 0, 1, 0)
        sides[1] = Side(sampler.backward, sampler.queues[thread] + n - 1, -1, 0, 1, 0)
        for end in range(2):
            sides[end].queue[0], reached[ends[end]] = ends[end], Reached(1, -1, <node_t>sides[end].sign)
            sides[end].front_arcs = sides[end].rows.indptr[ends[end] + 1] - sides[end].rows.indptr[ends[end]]
        while not meeting.paths and sides[0].front_arcs and sides[1].front_arcs:
            side = &sides[<int>(sides[1].front_arcs < sides[0].front_arcs)]
            work += side.front_arcs
            if _expand(sampler, side, reached, &meeting, thread) < 0:
                return -1
        if meeting.paths > MOST_PATHS * MOST_PATHS:
            fetch_add(&sampler.n_overflows, 1)
        elif meeting.paths:
            _count_back(sampler, reached, meeting.here)
            _count_back(sampler, reached, meeting.there)
            if sampler.edge_of_arc != NULL:
                _count_arc(sampler, reached, meeting.here, meeting.there)
        for end in range(2):
            for i in range(sides[end].n_queued):
                reached[sides[end].queue[sides[end].sign * i]].level = 0
    fetch_add(&sampler.work, work)
    return 0


cdef class PathSampler:
    """Needs two nodes and an edge. `backward` is `forward` if the graph is undirected."""

    cdef Sampler sampler
    cdef Pool pool
    cdef Team team
    cdef tuple rows

    def __cinit__(self, Rows forward, Rows backward, bint by_edge, uint64_t seed, Team team):
        cdef int thread
        self.pool, self.team, self.rows = Pool(), team, (forward, backward)
        self.sampler.forward, self.sampler.backward = &forward.csr, &backward.csr
        self.sampler.seed, self.sampler.team = seed, <void*>team
        if by_edge:
            self.sampler.edge_of_arc = number_edges(&forward.csr, backward is not forward, self.pool)
        self.sampler.reached = <Reached**>self.pool.take(team.n_threads, sizeof(void*))
        self.sampler.queues = <node_t**>self.pool.take(team.n_threads, sizeof(void*))
        for thread in range(team.n_threads):
            self.sampler.reached[thread] = <Reached*>self.pool.zeros(forward.csr.n_nodes, sizeof(Reached))
            self.sampler.queues[thread] = <node_t*>self.pool.take(forward.csr.n_nodes, sizeof(node_t))

    def add_paths(self, int64_t n_samples, int64_t[::1] counts):
        """Count new paths' inner nodes, or edges. Returns the arcs scanned, or -1 if a count overflowed."""
        cdef Sampler* sampler = &self.sampler
        cdef int64_t work = n_samples * (64 + sampler.work // max(sampler.n_samples, 1))
        sampler.counts, sampler.n_samples, sampler.work = &counts[0], n_samples, 0
        with nogil:
            self.team.run(_sample, sampler, n_pieces(n_samples, TASK_SAMPLES), work)
        sampler.first += n_samples
        return -1 if sampler.n_overflows else sampler.work
