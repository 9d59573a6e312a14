"""One round of k-means (Lloyd, 1982)."""

from libc.math cimport INFINITY

from moiety.core._pool cimport Pool
from moiety.core._shims cimport dispatched_int
from moiety.core._team cimport Team, n_pieces
from moiety.core._types cimport node_t

import numpy as np

cdef enum:
    TASK_POINTS = 2048
    MOST_SUMS = 1 << 22


cdef struct Round:
    Py_ssize_t n
    Py_ssize_t k
    Py_ssize_t n_tasks
    const double* points
    const double* centers  # by axis, then centre
    const double* offsets
    node_t* labels
    double* sums  # by task, then centre; a last row holds the task's distances


cdef dispatched_int _assign(void* context, Py_ssize_t task, int thread) noexcept nogil:
    cdef Round job = (<Round*>context)[0]
    cdef Py_ssize_t u, axis, c, nearest, k = job.k
    cdef double* sums = job.sums + task * k * (k + 1)
    cdef double* distances = sums + k * k
    cdef const double* point
    cdef double least, factor
    for u in range(job.n * task // job.n_tasks, job.n * (task + 1) // job.n_tasks):
        point, nearest, least = job.points + u * k, 0, INFINITY
        for c in range(k):
            distances[c] = job.offsets[c]
        for axis in range(k):
            factor = point[axis]
            for c in range(k):
                distances[c] -= factor * job.centers[axis * k + c]
        for c in range(k):
            nearest = c if distances[c] < least else nearest
            least = min(least, distances[c])
        job.labels[u] = <node_t>nearest
        for axis in range(k):
            sums[nearest * k + axis] += point[axis]
    return 0


def assign_points(const double[:, ::1] points, centers, Team team):
    """Return the nearest of k centres to each point in k dimensions, and the sum of each centre's points."""
    cdef Pool pool = Pool()
    cdef Py_ssize_t task, i, n = points.shape[0], k = points.shape[1]
    labels, sums = np.empty(n, np.int32), np.zeros((k, k))
    cdef node_t[::1] label_view = labels
    cdef double[:, ::1] sum_view = sums, by_axis = np.ascontiguousarray(centers.T)
    cdef double[::1] offsets = (centers * centers).sum(1) / 2
    cdef double* totals = &sum_view[0, 0]
    cdef Round job = Round(n, k, 0, &points[0, 0], &by_axis[0, 0], &offsets[0], &label_view[0], NULL)
    job.n_tasks = min(n_pieces(n, TASK_POINTS), n_pieces(MOST_SUMS, k * k))
    job.sums = <double*>pool.zeros(job.n_tasks * k * (k + 1), sizeof(double))
    with nogil:
        team.run(_assign, &job, job.n_tasks, n * k * k // 4)
        for task in range(job.n_tasks):
            for i in range(k * k):
                totals[i] += job.sums[task * k * (k + 1) + i]
    return labels, sums
