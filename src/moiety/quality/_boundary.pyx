"""Each node's weight, split into what stays inside its community and what leaves."""

from moiety.core._rows cimport Csr, Rows, first_row, n_row_tasks, row_work
from moiety.core._team cimport Team
from moiety.core._types cimport edge_t, node_t

import numpy as np


cdef struct Split:
    const Csr* csr
    const node_t* labels
    double scale
    double loop_factor
    double* inside
    double* outside


cdef int _split_rows(void* context, Py_ssize_t task, int thread) noexcept nogil:
    cdef Split job = (<Split*>context)[0]
    cdef Csr csr = job.csr[0]
    cdef node_t u, v, label
    cdef edge_t e
    cdef double weight, inside, outside
    for u in range(first_row(&csr, task), first_row(&csr, task + 1)):
        label, inside, outside = job.labels[u], 0, 0
        for e in range(csr.indptr[u], csr.indptr[u + 1]):
            v = csr.indices[e]
            weight = 1.0 if csr.weights == NULL else csr.weights[e] * job.scale
            inside += weight * (job.loop_factor if v == u else <double>(job.labels[v] == label))
            outside += weight * (job.labels[v] != label)
        job.inside[u], job.outside[u] = inside, outside
    return 0


def split_strengths(Rows rows, const node_t[::1] labels, double scale, int loop_count, Team team):
    """Return both parts, times `scale`. A loop counts `loop_count` times."""
    parts = np.empty((2, rows.csr.n_nodes))
    if rows.csr.n_nodes == 0:
        return parts
    cdef double[:, ::1] view = parts
    cdef Split job = Split(&rows.csr, &labels[0], scale, loop_count, &view[0, 0], &view[1, 0])
    with nogil:
        team.run(_split_rows, &job, n_row_tasks(&rows.csr), row_work(&rows.csr))
    return parts
