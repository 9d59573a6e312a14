"""Personalised PageRank by push (Andersen, Chung and Lang, 2006), and a sweep over the nodes that it reaches.

Nothing here is as large as the graph. A query numbers the nodes as it meets them, and translates a node's row
to those numbers when it first pushes from it. Later pushes and the sweep then run in a few small arrays,
without hashing. A node is pushed while it holds `tol` for each of its edges, so a query reads at most
1 / (tol * (1 - damping)) arcs, whatever the weights.
"""

cimport cython
from libc.math cimport INFINITY
from libc.stdint cimport int64_t, uint32_t
from libc.stdlib cimport free, malloc
from libc.string cimport memcpy, memset

from moiety.core._pool cimport Pool
from moiety.core._rows cimport Csr, Rows, scaled_weight
from moiety.core._shims cimport fetch_add, prefetch
from moiety.core._team cimport Team
from moiety.core._types cimport edge_t, node_t
from moiety.cuts._ranked cimport Ranked, sort_ranked
from moiety.cuts._room cimport resize

import numpy as np

# Beyond this share of the volume, a set scores as the complement of something else.
cdef double MOST_SHARE = 2.0 / 3

cdef enum:
    FIRST_CAPACITY = 2048
    SLOTS_PER_VISIT = 4
    LOOKAHEAD = 4
    POLLED_WORK = 1 << 18


cdef struct Visit:
    double residual
    double threshold


cdef struct Record:
    node_t node
    node_t place  # in the sweep, counted from 1; 0 until the sweep takes it
    edge_t row_start
    edge_t first_arc  # of its translated row; -1 until it is pushed
    edge_t degree
    double row_sum
    double pushed


cdef struct Slot:
    node_t node  # -1 if free
    node_t visit


# One thread's scratch.
cdef struct Lane:
    Py_ssize_t query
    Py_ssize_t n_visits
    Py_ssize_t capacity  # of this query's table, in visits
    Py_ssize_t room  # of the arrays, which never shrink
    int shift
    Slot* slots
    Visit* visits
    Record* records
    node_t* current  # the nodes to push in this round, and in the next
    node_t* following
    Py_ssize_t n_following
    node_t* arcs
    edge_t n_arcs
    edge_t arc_room
    Ranked* ranked
    double* conductances
    char[128] padding


cdef struct Answer:
    node_t* nodes
    double* conductances
    Py_ssize_t size
    double cut


cdef struct Search:
    Csr csr
    double total_volume
    double damping
    double rise
    Py_ssize_t most_size
    bint whole
    const node_t* seeds
    const edge_t* seed_starts
    const double* tolerances
    Py_ssize_t n_queries
    int64_t n_answered
    Lane* lanes
    Answer* answers
    void* team


cdef inline Slot* _slot(const Lane* lane, node_t node) noexcept nogil:
    cdef size_t place = (<uint32_t>node * 0x9E3779B97F4A7C15ULL) >> lane.shift
    while lane.slots[place].node != node and lane.slots[place].node >= 0:
        place = (place + 1) & (SLOTS_PER_VISIT * lane.capacity - 1)
    return lane.slots + place


cdef int _make_table(Lane* lane, Py_ssize_t n_visits) noexcept nogil:
    """Make room for this many visits, and enter those so far in an empty table."""
    cdef Py_ssize_t i, n = FIRST_CAPACITY
    while n <= n_visits:
        n *= 2
    if n > lane.room:
        if (resize(&lane.slots, SLOTS_PER_VISIT * n, sizeof(Slot)) or resize(&lane.visits, n, sizeof(Visit))
                or resize(&lane.records, n, sizeof(Record)) or resize(&lane.current, n, sizeof(node_t))
                or resize(&lane.following, n, sizeof(node_t)) or resize(&lane.ranked, 2 * n, sizeof(Ranked))
                or resize(&lane.conductances, n, sizeof(double))):
            return -1
        lane.room = n
    lane.capacity, lane.shift = n, 64
    while <Py_ssize_t>1 << (64 - lane.shift) < SLOTS_PER_VISIT * n:
        lane.shift -= 1
    memset(lane.slots, 255, SLOTS_PER_VISIT * n * sizeof(Slot))
    for i in range(lane.n_visits):
        _slot(lane, lane.records[i].node)[0] = Slot(lane.records[i].node, <node_t>i)
    return 0


cdef inline int _meet(const Search* job, Lane* lane, const node_t* nodes, edge_t n) noexcept nogil:
    """Append these nodes' numbers to the lane's arcs, numbering those that are new."""
    cdef Py_ssize_t i, n_known = lane.n_visits, n_visits = n_known
    cdef const edge_t* indptr = job.csr.indptr
    cdef Slot* slot
    cdef Record* record
    cdef edge_t start
    cdef bint is_new
    if n_known + n >= lane.capacity and _make_table(lane, n_known + n) < 0:
        return -1
    if lane.n_arcs + n > lane.arc_room:
        if resize(&lane.arcs, 2 * (lane.n_arcs + n), sizeof(node_t)) < 0:
            return -1
        lane.arc_room = 2 * (lane.n_arcs + n)
    for i in range(n):
        prefetch(indptr + nodes[i])
        slot = _slot(lane, nodes[i])
        is_new = slot.node < 0
        slot[0] = Slot(nodes[i], <node_t>n_visits if is_new else slot.visit)
        lane.records[n_visits].node = nodes[i]
        lane.arcs[lane.n_arcs + i] = slot.visit
        n_visits += is_new
    for i in range(n_known, n_visits):
        record = lane.records + i
        start = indptr[record.node]
        record[0] = Record(record.node, 0, start, -1, indptr[record.node + 1] - start, 0, 0)
        lane.visits[i] = Visit(0, job.tolerances[lane.query] * record.degree)
    lane.n_visits = n_visits
    lane.n_arcs += n
    return 0


cdef inline int _open_row(const Search* job, Lane* lane, node_t visit) noexcept nogil:
    cdef Record* record = lane.records + visit
    cdef edge_t e, first = record.row_start
    cdef double total = 0
    if job.csr.weights != NULL:
        for e in range(first, first + record.degree):
            total += scaled_weight(&job.csr, e)
    record.first_arc, record.row_sum = lane.n_arcs, record.degree if job.csr.weights == NULL else total
    return _meet(job, lane, job.csr.indices + first, record.degree)


cdef int _begin(const Search* job, Lane* lane) noexcept nogil:
    cdef edge_t first = job.seed_starts[lane.query], n_listed = job.seed_starts[lane.query + 1] - first
    cdef Py_ssize_t i
    lane.n_visits = lane.n_arcs = 0
    if _make_table(lane, n_listed) < 0 or _meet(job, lane, job.seeds + first, n_listed) < 0:
        return -1
    lane.n_following = lane.n_visits
    for i in range(lane.n_following):
        # The seeds are queued whatever they hold, so they must not cross their thresholds again.
        lane.visits[i].residual = 1.0 / lane.n_following
        lane.visits[i].threshold = min(lane.visits[i].threshold, lane.visits[i].residual)
        lane.following[i] = <node_t>i
        lane.records[i].place = -1
    return 0


cdef inline void _push(const Search* job, Lane* lane, node_t visit) noexcept nogil:
    cdef Record* record = lane.records + visit
    cdef const node_t* arcs = lane.arcs + record.first_arc
    cdef edge_t i, first = record.row_start
    cdef Py_ssize_t n_following = lane.n_following
    cdef double before, after, amount = job.damping * lane.visits[visit].residual
    cdef double each = amount / record.row_sum
    cdef Visit* target
    record.pushed += lane.visits[visit].residual
    lane.visits[visit].residual = 0
    # With nothing but weights of 0, or too near it to divide by, a walk ends here.
    if not each < INFINITY:
        return
    for i in range(record.degree):
        target = lane.visits + arcs[i]
        before = target.residual
        target.residual = after = before + each * scaled_weight(&job.csr, first + i)
        lane.following[n_following] = arcs[i]
        n_following += (before < target.threshold) & (after >= target.threshold)
    lane.n_following = n_following


cdef inline void _weigh(const Search* job, const Lane* lane, const Record* record, double* inside,
                        double* loop) noexcept nogil:
    """Add up a node's weight to those that the sweep has taken, and its loop."""
    cdef edge_t i, first = record.row_start
    cdef const Record* other
    cdef double to_taken = 0, to_itself = 0
    for i in range(record.degree):
        other = lane.records + lane.arcs[record.first_arc + i]
        to_taken += scaled_weight(&job.csr, first + i) * (other.place > 0)
        to_itself += scaled_weight(&job.csr, first + i) * (other == record)
    inside[0], loop[0] = to_taken, to_itself


cdef int _sweep(const Search* job, Lane* lane) noexcept nogil:
    """Take the seeds, then the pushed nodes by falling PageRank over strength, and keep the best prefix."""
    cdef Answer* answer = job.answers + lane.query
    cdef Py_ssize_t i, n = 0, n_seeds = 0, size = 0
    cdef Record* record
    cdef double inside, loop, smaller, conductance, cut = 0, volume = 0, best = INFINITY
    for i in range(lane.n_visits):
        record = lane.records + i
        if record.first_arc >= 0:
            n_seeds += record.place < 0
            lane.ranked[n] = Ranked(-(record.pushed + lane.visits[i].residual) / record.row_sum, i)
            n += 1
    sort_ranked(lane.ranked + n_seeds, n - n_seeds, lane.ranked + n)
    while size < min(n, job.most_size):
        record = lane.records + lane.ranked[size].item
        _weigh(job, lane, record, &inside, &loop)
        volume += record.row_sum + loop
        if size >= n_seeds and volume > MOST_SHARE * job.total_volume:
            break
        cut = max(cut + (record.row_sum - loop) - 2 * inside, 0.0)
        smaller = min(volume, job.total_volume - volume)
        lane.conductances[size] = conductance = cut / smaller if smaller > 0 else 1
        size += 1
        record.place = <node_t>size
        if job.whole or (size >= n_seeds and conductance < best):
            best, answer.size = conductance, size
        elif conductance > job.rise * best:
            break
    return _write_answer(job, lane, answer)


cdef int _write_answer(const Search* job, const Lane* lane, Answer* answer) noexcept nogil:
    cdef Py_ssize_t i
    cdef edge_t e
    cdef const Record* record
    cdef node_t place
    answer.nodes = <node_t*>malloc(answer.size * sizeof(node_t))
    answer.conductances = <double*>malloc(answer.size * sizeof(double))
    if answer.nodes == NULL or answer.conductances == NULL:
        return -1
    for i in range(answer.size):
        record = lane.records + lane.ranked[i].item
        answer.nodes[i] = record.node
        # The sweep's running cut has subtractions in it, which would hide a light one.
        for e in range(0 if job.whole else record.degree):
            place = lane.records[lane.arcs[record.first_arc + e]].place
            answer.cut += scaled_weight(&job.csr, record.row_start + e) * (not 0 < place <= answer.size)
    memcpy(answer.conductances, lane.conductances, answer.size * sizeof(double))
    return 0


cdef int _answer(void* context, Py_ssize_t query, int thread) noexcept nogil:
    cdef Search* job = <Search*>context
    cdef Lane* lane = job.lanes + thread
    cdef Py_ssize_t i, n_current
    cdef edge_t work = 0
    cdef node_t visit
    lane.query = query
    if _begin(job, lane) < 0:
        return -1
    while lane.n_following:
        lane.current, lane.following = lane.following, lane.current
        n_current, lane.n_following = lane.n_following, 0
        for i in range(n_current):
            visit = lane.current[i]
            if i + LOOKAHEAD < n_current:
                prefetch(job.csr.indices + lane.records[lane.current[i + LOOKAHEAD]].row_start)
            if lane.records[visit].first_arc < 0 and _open_row(job, lane, visit) < 0:
                return -1
            _push(job, lane, visit)
            work += lane.records[visit].degree + 4
            if work > POLLED_WORK:
                work = 0
                if (<Team>job.team).is_stopped(thread):
                    return -1
    if thread == 0 and not job.whole:
        (<Team>job.team).fraction = <double>fetch_add(&job.n_answered, 0) / job.n_queries
    fetch_add(&job.n_answered, 1)
    return _sweep(job, lane)


@cython.final
@cython.no_gc_clear
cdef class _Storage:
    """Frees what the lanes and the answers have allocated."""

    cdef Search job
    cdef Py_ssize_t n_lanes
    cdef Pool pool

    def __dealloc__(self):
        cdef Py_ssize_t i
        cdef Lane* lane
        for i in range(self.n_lanes):
            lane = self.job.lanes + i
            free(lane.slots)
            free(lane.visits)
            free(lane.records)
            free(lane.current)
            free(lane.following)
            free(lane.arcs)
            free(lane.ranked)
            free(lane.conductances)
        for i in range(self.job.n_queries):
            free(self.job.answers[i].nodes)
            free(self.job.answers[i].conductances)


def push_and_sweep(Rows rows, double total_volume, const node_t[::1] seeds, const edge_t[::1] seed_starts,
                   const double[::1] tolerances, double damping, Py_ssize_t most_size, double rise,
                   bint whole, Team team):
    """Answer one or more queries, each with at least one seed and at most `most_size` different ones.

    A sweep ends once conductance is `rise` times the best so far; with `whole`, all of it is kept.
    Returns where each answer starts, the nodes in sweep order, the conductance up to each, and the scaled
    cuts (0 with `whole`).
    """
    cdef _Storage storage = _Storage()
    cdef Py_ssize_t i, n_queries = tolerances.shape[0]
    cdef Search* job = &storage.job
    cdef double work = 0
    storage.pool = Pool()
    job[0] = Search(rows.csr, total_volume, damping, rise, most_size, whole, &seeds[0], &seed_starts[0],
                    &tolerances[0], n_queries, 0, <Lane*>storage.pool.zeros(team.n_threads, sizeof(Lane)),
                    <Answer*>storage.pool.zeros(n_queries, sizeof(Answer)), <void*>team)
    storage.n_lanes = team.n_threads
    with nogil:
        for i in range(n_queries):
            work += 1 / (tolerances[i] * (1 - damping))
        team.run(_answer, job, n_queries, <int64_t>min(work, 1e18))
    return _collect(job)


cdef tuple _collect(const Search* job):
    cdef Py_ssize_t i
    starts, cuts = np.zeros(job.n_queries + 1, np.int64), np.empty(job.n_queries)
    cdef edge_t[::1] start_view = starts
    cdef double[::1] cut_view = cuts
    for i in range(job.n_queries):
        start_view[i + 1], cut_view[i] = start_view[i] + job.answers[i].size, job.answers[i].cut
    nodes, conductances = np.empty(start_view[job.n_queries], np.int32), np.empty(start_view[job.n_queries])
    cdef node_t[::1] node_view = nodes
    cdef double[::1] conductance_view = conductances
    for i in range(job.n_queries):
        memcpy(&node_view[start_view[i]], job.answers[i].nodes, job.answers[i].size * sizeof(node_t))
        memcpy(&conductance_view[start_view[i]], job.answers[i].conductances,
               job.answers[i].size * sizeof(double))
    return starts, nodes, conductances, cuts
