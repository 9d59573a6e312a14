"""Runs Brandes' searches (2001) in parallel, with the same sums at any thread count.

Sources that lie close together form a batch, and a few batches form a job. Each job adds into scores of its
own, and those are added up in the order of the jobs, which depends on the input alone.
"""

cimport cython
from libc.stdint cimport uint8_t
from libc.string cimport memset

from moiety.core._rows cimport row_work
from moiety.core._shims cimport fetch_add
from moiety.core._team cimport n_pieces
from moiety.ranking._batches cimport make_batches
from moiety.ranking._lanes cimport search_lanes
from moiety.ranking._search cimport has_wide_lanes, make_lane_scratch
from moiety.ranking._single cimport make_single_scratch, search_single
from moiety.ranking._wide_lanes cimport search_lanes as search_wide_lanes

cdef enum:
    MOST_QUEUED_JOBS = 4096
    JOB_BATCHES = 8
    FEW_JOBS = 64
    MANY_JOBS = 1024  # of one piece. Each costs a pass over its scores, however little it reaches
    ROOMY_BUFFER = 1 << 23
    WORKER_WORK = 1 << 15

# Fewer threads search if their scratch would take more bytes than this.
cdef double MOST_SCRATCH = 8e9


cdef node_t _count_nonzero(const double* weights, node_t n) noexcept nogil:
    cdef node_t u, count = 0
    for u in range(n):
        count += weights[u] != 0
    return count


cdef node_t _choose_sources(Pairs* pairs) noexcept nogil:
    """Return the number of searches. Without direction, they may as well start from the smaller side."""
    cdef node_t n_sources = _count_nonzero(pairs.sources, pairs.forward.n_nodes)
    cdef node_t n_targets = _count_nonzero(pairs.targets, pairs.forward.n_nodes)
    if n_targets == 0 or (pairs.forward.n_nodes <= 2 and not pairs.by_arc):
        return 0
    if n_targets < n_sources and pairs.forward.indices == pairs.backward.indices:
        pairs.sources, pairs.targets = pairs.targets, pairs.sources
        return n_targets
    return n_sources


cdef int64_t search_work(Pairs* pairs) noexcept nogil:
    return _choose_sources(pairs) * row_work(&pairs.forward)


cdef int _search(void* context, Py_ssize_t worker, int thread) noexcept nogil:
    cdef Worker* scratch = &(<Brandes>context).workers[worker]
    cdef const Job* job
    cdef const Batch* batch
    cdef int64_t turn, work, done
    cdef Py_ssize_t b
    cdef int i, outcome
    while True:
        turn = fetch_add(&(<Brandes>context).next_job, 1)
        if turn >= (<Brandes>context).n_jobs:
            return 0
        job = &(<Brandes>context).jobs[turn]
        memset(job.own_scores, 0, job.n_scores * sizeof(double))
        for b in range(job.n_batches):
            batch, outcome = &job.batches[b], 0
            if batch.in_lanes:
                outcome = (search_wide_lanes if has_wide_lanes() else search_lanes)(
                    &job.pairs, batch, &scratch.lanes, job.own_scores, (<Brandes>context).team, thread
                )
            for i in range(batch.size if outcome == 0 else 0):
                outcome |= search_single(
                    &job.pairs, batch.sources[i], &scratch.single, job.own_scores, (<Brandes>context).team,
                    thread
                )
            if outcome < 0:
                return -1
            work = batch.size * row_work(&job.pairs.forward)
            done = fetch_add(&(<Brandes>context).done_work, work) + work
            if thread == 0 and (<Brandes>context).all_work:
                (<Brandes>context).team.fraction = <double>done / (<Brandes>context).all_work
            if work > WORKER_WORK and (<Brandes>context).team.is_stopped(thread):
                return -1


cdef int _add_up(void* context, Py_ssize_t part, int thread) noexcept nogil:
    cdef const Job* job
    cdef Py_ssize_t j, i, n_parts = (<Brandes>context).team.n_threads
    for j in range((<Brandes>context).n_jobs):
        job = &(<Brandes>context).jobs[j]
        for i in range(job.n_scores * part // n_parts, job.n_scores * (part + 1) // n_parts):
            job.scores[i] += job.own_scores[i]
    return 0


@cython.final
cdef class Brandes:
    """Takes pieces of at most these sizes. Their arrays must last until `finish`."""

    def __cinit__(self, node_t most_nodes, edge_t most_arcs, bint by_arc, Team team):
        cdef Py_ssize_t n = most_nodes, n_scores = most_arcs if by_arc else n
        cdef double worker_bytes = 320.0 * n + 8.0 * n_scores + 32.0 * most_arcs + 1
        self.team, self.pool = team, Pool()
        self.most_nodes, self.most_arcs = most_nodes, most_arcs
        self.most_workers = <int>max(1, min(team.n_threads, MOST_SCRATCH / worker_bytes))
        self.buffer_size = n_scores * self.most_workers * max(1, min(16, ROOMY_BUFFER // (8 * n_scores + 1)))
        self.buffer = <double*>self.pool.take(self.buffer_size, sizeof(double))
        self.workers = <Worker*>self.pool.zeros(self.most_workers, sizeof(Worker))
        self.jobs = <Job*>self.pool.take(min(2 * n, MOST_QUEUED_JOBS), sizeof(Job))
        self.batches = <Batch*>self.pool.take(2 * n, sizeof(Batch))
        self.sources = <node_t*>self.pool.take(2 * n, sizeof(node_t))
        self.ball.marks = <uint8_t*>self.pool.take(n, sizeof(uint8_t))
        self.ball.nodes = <node_t*>self.pool.take(n, sizeof(node_t))

    cdef int queue(self, Pairs pairs, double* scores) except -1 nogil:
        """Add to each score the pairs whose shortest paths pass there, by the time that `finish` returns."""
        cdef node_t n_sources = _choose_sources(&pairs)
        if n_sources == 0:
            return 0
        if self.n_sources + n_sources > 2 * <Py_ssize_t>self.most_nodes:
            self.finish()
        cdef Py_ssize_t i, count, first = self.n_batches
        cdef Py_ssize_t n_batches = make_batches(
            &pairs, n_sources, self.ball, self.sources + self.n_sources, self.batches + first, self.team
        )
        self.n_batches += n_batches
        self.n_sources += n_sources
        cdef Py_ssize_t step = max(min(n_batches // FEW_JOBS, JOB_BATCHES), n_pieces(n_batches, MANY_JOBS))
        cdef Py_ssize_t n_scores = pairs.forward.n_arcs if pairs.by_arc else pairs.forward.n_nodes
        while first < self.n_batches:
            if self.n_jobs == MOST_QUEUED_JOBS or self.n_buffered + n_scores > self.buffer_size:
                self._run_jobs()
            count = min(step, self.n_batches - first)
            self.jobs[self.n_jobs] = Job(
                pairs, self.batches + first, count, n_scores, self.buffer + self.n_buffered, scores
            )
            for i in range(first, first + count):
                self.queued_work += self.batches[i].size * row_work(&pairs.forward)
                self.needs_lanes |= self.batches[i].in_lanes
            self.n_jobs += 1
            self.n_buffered += n_scores
            first += count
        return 0

    cdef int finish(self) except -1 nogil:
        self._run_jobs()
        self.n_batches = self.n_sources = 0
        return 0

    cdef int _run_jobs(self) except -1 nogil:
        cdef Py_ssize_t i
        cdef Py_ssize_t n_workers = min(self.n_jobs, self.most_workers, 1 + self.queued_work // WORKER_WORK)
        for i in range(n_workers):
            if self.workers[i].single.steps == NULL:
                make_single_scratch(&self.workers[i].single, self.most_nodes, self.most_arcs, self.pool)
            if self.needs_lanes and self.workers[i].lanes.counts == NULL:
                make_lane_scratch(&self.workers[i].lanes, self.most_nodes, self.most_arcs, self.pool)
        self.next_job = 0
        self.team.run(_search, <void*>self, n_workers, self.queued_work)
        self.team.run(_add_up, <void*>self, self.team.n_threads, self.n_buffered // 8)
        self.n_jobs = self.n_buffered = self.queued_work = 0
        return 0
