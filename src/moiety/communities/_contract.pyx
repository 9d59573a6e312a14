"""Contraction: each group of units becomes one unit of the next level.

Rows are tallied in parallel and written once, wherever there is room. Their places depend on the schedule,
but their contents do not, and nothing else reads the places.
"""

from libc.stdint cimport int64_t
from libc.string cimport memcpy

from moiety.communities._level cimport (
    Links, all_except, finish_links, level_work, prefetch_ahead, row_length, sift_row
)
from moiety.communities._objective cimport add_record
from moiety.core._groups cimport first_group
from moiety.core._shims cimport dispatched_int, fetch_add
from moiety.core._tally cimport Tally, open_tally
from moiety.core._team cimport n_pieces
from moiety.core._types cimport edge_t

cdef enum:
    TASK_WORK = 16384
    STAGED_ARCS = 2048


cdef struct Contraction:
    Level fine
    const node_t* group_of
    node_t n_groups
    const node_t* group_starts
    const node_t* members
    Py_ssize_t task_units
    void* objective
    Py_ssize_t width
    Tally* tallies
    edge_t* starts
    edge_t* ends
    node_t* indices
    float* weights
    double* records
    int64_t* n_arcs


# Short rows wait here, so that threads claim room for many at once.
cdef struct Stage:
    node_t first_row
    edge_t n
    node_t[STAGED_ARCS] indices
    float[STAGED_ARCS] weights


cdef inline void _unstage(const Contraction* job, Stage* stage, node_t next_row) noexcept nogil:
    cdef edge_t place = fetch_add(job.n_arcs, stage.n)
    cdef node_t row
    memcpy(job.indices + place, stage.indices, stage.n * sizeof(node_t))
    memcpy(job.weights + place, stage.weights, stage.n * sizeof(float))
    for row in range(stage.first_row, next_row):
        job.starts[row] += place
        job.ends[row] += place
    stage.first_row, stage.n = next_row, 0


cdef inline void _write_row(const Contraction* job, Stage* stage, node_t row,
                            const Tally* tally) noexcept nogil:
    cdef node_t* indices = stage.indices
    cdef float* weights = stage.weights
    cdef edge_t i, place, n = tally.n
    if stage.n + n > STAGED_ARCS:
        _unstage(job, stage, row)
    if n > STAGED_ARCS:
        indices, weights, place = job.indices, job.weights, fetch_add(job.n_arcs, n)
        stage.first_row = row + 1
    else:
        place = stage.n
        stage.n += n
    job.starts[row], job.ends[row] = place, place + n
    for i in range(n):
        indices[place + i] = tally.keys[i]
        weights[place + i] = <float>tally.sums[i]


cdef dispatched_int _contract_task(void* context, Py_ssize_t task, int thread) noexcept nogil:
    cdef Contraction job = (<Contraction*>context)[0]
    cdef Tally* tally = &job.tallies[thread]
    cdef node_t group, unit
    cdef node_t first = first_group(job.group_starts, job.n_groups, task * job.task_units)
    cdef node_t last = first_group(job.group_starts, job.n_groups, (task + 1) * job.task_units)
    cdef Py_ssize_t i, k, end = job.group_starts[last]
    cdef edge_t n_links
    cdef double* record
    cdef Links links
    cdef Stage stage
    links.n, stage.first_row, stage.n = 0, first, 0
    for group in range(first, last):
        record = job.records + group * job.width
        for k in range(job.width):
            record[k] = 0
        n_links = 0
        for i in range(job.group_starts[group], job.group_starts[group + 1]):
            n_links += row_length(&job.fine, job.members[i])
        if open_tally(tally, n_links, job.n_groups) < 0:
            return -1
        for i in range(job.group_starts[group], job.group_starts[group + 1]):
            prefetch_ahead(&job.fine, job.members, i, end, job.group_of, job.width)
            unit = job.members[i]
            sift_row(&job.fine, unit, job.group_of, all_except(group), &links, tally)
            add_record(<Objective>job.objective, record, job.fine.records + unit * job.width,
                       links.other_weight)
        finish_links(&job.fine, &links, tally)
        _write_row(&job, &stage, group, tally)
    _unstage(&job, &stage, last)
    (<Objective>job.objective).complete(job.records + first * job.width, last - first)
    return 0


cdef int contract(const Level* fine, const node_t* group_of, Groups groups, Objective objective,
                  node_t* indices, float* weights, Level* coarse, Pool pool, Tallies tallies,
                  Team team) except -1 nogil:
    """Fill `coarse`. Its arcs go to `indices` and `weights`, which have room for as many as `fine` has."""
    cdef Py_ssize_t n = groups.n_groups, work = level_work(fine)
    cdef int64_t n_arcs = 0
    cdef Py_ssize_t width = objective.width
    cdef Contraction job
    job.fine, job.group_of, job.width, job.tallies = fine[0], group_of, width, tallies.of_thread
    job.objective = <void*>objective
    job.n_groups, job.group_starts, job.members = groups.n_groups, groups.starts, groups.members
    job.task_units = n_pieces(fine.n_units, n_pieces(work, TASK_WORK))
    job.indices, job.weights, job.n_arcs = indices, weights, &n_arcs
    job.starts = <edge_t*>pool.take(n, sizeof(edge_t))
    job.ends = <edge_t*>pool.take(n, sizeof(edge_t))
    job.records = <double*>pool.take(n * width, sizeof(double))
    team.run(_contract_task, &job, n_pieces(fine.n_units, job.task_units), work)
    coarse[0] = Level(job.n_groups, n_arcs, job.starts, job.ends, indices, weights, job.records)
    return 0
