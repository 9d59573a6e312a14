"""The symmetric graph that the engine starts from, and the smaller ones that a hierarchy is built on."""

cimport cython

from moiety.communities._contract cimport contract
from moiety.communities._level cimport level_work
from moiety.communities._objective cimport Objective
from moiety.core._groups cimport Groups
from moiety.core._rows cimport TASK_WORK, Rows
from moiety.core._shims cimport dispatched_int
from moiety.core._tally cimport Tallies
from moiety.core._team cimport Task, n_pieces
from moiety.core._types cimport edge_t

import numpy as np


cdef struct Pass:
    Level level
    const node_t* labels
    const node_t* units  # those to visit, or NULL for all
    Py_ssize_t n_units
    Py_ssize_t task_units
    const node_t* places
    const double* wide_weights
    double scale
    double* sums
    edge_t* starts
    node_t* indices
    float* weights


cdef int _run(Task task, Pass* job, Team team) except -1 nogil:
    job.task_units = max(1, n_pieces(job.level.n_units, n_pieces(level_work(&job.level) + 1, TASK_WORK)))
    return team.run(task, job, n_pieces(job.n_units, job.task_units), level_work(&job.level))


cdef int _narrow(void* context, Py_ssize_t task, int thread) noexcept nogil:
    cdef Pass job = (<Pass*>context)[0]
    cdef Py_ssize_t u
    cdef edge_t e
    for u in range(task * job.task_units, min((task + 1) * job.task_units, job.n_units)):
        for e in range(job.level.starts[u], job.level.ends[u]):
            job.weights[e] = <float>(job.wide_weights[e] * job.scale) if job.level.indices[e] != u else 0
    return 0


cdef dispatched_int _sum_inner(void* context, Py_ssize_t task, int thread) noexcept nogil:
    cdef Pass job = (<Pass*>context)[0]
    cdef Py_ssize_t u, n_inner
    cdef edge_t e
    cdef node_t v, label
    cdef double total
    for u in range(task * job.task_units, min((task + 1) * job.task_units, job.n_units)):
        label, n_inner, total = job.labels[u], 0, 0
        for e in range(job.level.starts[u], job.level.ends[u]):
            v = job.level.indices[e]
            if job.level.weights == NULL:
                n_inner += (job.labels[v] == label) & (v != u)
            else:
                total += <double>job.level.weights[e] * (job.labels[v] == label)
        job.sums[u] = total + n_inner
    return 0


cdef int _copy_inner(void* context, Py_ssize_t task, int thread) noexcept nogil:
    """Count each row's links inside its community or, once `indices` has room, copy them."""
    cdef Pass job = (<Pass*>context)[0]
    cdef Py_ssize_t row
    cdef edge_t e, place
    cdef node_t u, v
    for row in range(task * job.task_units, min((task + 1) * job.task_units, job.n_units)):
        u, place = job.units[row], 0 if job.indices == NULL else job.starts[row]
        for e in range(job.level.starts[u], job.level.ends[u]):
            v = job.level.indices[e]
            if job.indices != NULL and place < job.starts[row + 1]:
                job.indices[place] = job.places[v]
                if job.weights != NULL:
                    job.weights[place] = job.level.weights[e]
            place += (job.labels[v] == job.labels[u]) & (v != u)
        if job.indices == NULL:
            job.starts[row + 1] = place
    return 0


cdef int sum_inner_weights(const Level* level, const node_t* labels, double* out, Team team) except -1 nogil:
    cdef Pass job
    job.level, job.labels, job.n_units, job.sums = level[0], labels, level.n_units, out
    return _run(_sum_inner, &job, team)


@cython.final
cdef class LinkGraph:
    """Has at least one node. Labels are below the number of nodes."""

    def __cinit__(self):
        self.pool = Pool()

    @staticmethod
    def of_rows(Rows rows, double scale, Team team):
        """Borrow a symmetric graph's arrays. Any weights are scaled, and narrowed to save memory."""
        cdef LinkGraph self = LinkGraph()
        cdef const edge_t* indptr = rows.csr.indptr
        cdef Pass job
        self.borrowed = rows.arrays[:2]
        self.level = Level(
            rows.csr.n_nodes, rows.csr.n_arcs, indptr, indptr + 1, rows.csr.indices, NULL, NULL
        )
        if rows.csr.weights != NULL:
            job.level, job.n_units = self.level, self.level.n_units
            job.wide_weights, job.scale = rows.csr.weights, scale
            job.weights = <float*>self.pool.take(rows.csr.n_arcs, sizeof(float))
            with nogil:
                _run(_narrow, &job, team)
            self.level.weights = job.weights
        return self

    def inner_weights(self, const node_t[::1] labels, Team team):
        """Return the weight of each node's links inside its community."""
        sums = np.empty(self.level.n_units)
        cdef double[::1] view = sums
        cdef double* out = &view[0]
        cdef const node_t* first_label = &labels[0]
        with nogil:
            sum_inner_weights(&self.level, first_label, out, team)
        return sums

    def contracted(self, labels, Team team):
        """Return the graph of communities, whose labels have no gaps."""
        cdef node_t[::1] view = np.array(labels)
        cdef node_t* group_of = &view[0]
        cdef LinkGraph coarse = LinkGraph()
        cdef Groups groups = Groups(self.level.n_units, team)
        cdef Tallies tallies = Tallies(team.n_threads)
        cdef Objective no_records = Objective()
        cdef node_t* indices = <node_t*>coarse.pool.take(self.level.n_arcs, sizeof(node_t))
        cdef float* weights = <float*>coarse.pool.take(self.level.n_arcs, sizeof(float))
        with nogil:
            groups.build(group_of, self.level.n_units, self.level.n_units)
            contract(&self.level, group_of, groups, no_records, indices, weights, &coarse.level, coarse.pool,
                     tallies, team)
        return coarse

    def inside(self, const node_t[::1] labels, const node_t[::1] kept, Team team):
        """Return the links inside communities, among `kept` nodes, which make up whole communities."""
        cdef LinkGraph part = LinkGraph()
        cdef Pool scratch = Pool()
        cdef Py_ssize_t row, n = kept.shape[0]
        cdef node_t* places = <node_t*>scratch.zeros(self.level.n_units, sizeof(node_t))
        cdef Pass job
        job.level, job.labels, job.units, job.n_units = self.level, &labels[0], &kept[0], n
        job.places, job.indices, job.weights = places, NULL, NULL
        with nogil:
            job.starts = <edge_t*>part.pool.zeros(n + 1, sizeof(edge_t))
            _run(_copy_inner, &job, team)
            for row in range(n):
                places[job.units[row]] = <node_t>row
                job.starts[row + 1] += job.starts[row]
            job.indices = <node_t*>part.pool.take(job.starts[n], sizeof(node_t))
            if self.level.weights != NULL:
                job.weights = <float*>part.pool.take(job.starts[n], sizeof(float))
            _run(_copy_inner, &job, team)
        part.level = Level(
            <node_t>n, job.starts[n], job.starts, job.starts + 1, job.indices, job.weights, NULL
        )
        return part
