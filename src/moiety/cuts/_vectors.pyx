"""Products of a few long vectors, which are the rows of a matrix.

BLAS would do, but its sums change with its thread count. Here the length alone fixes their order.
"""

from libc.string cimport memcpy

from moiety.core._pool cimport Pool
from moiety.core._shims cimport dispatched_int, inlined_void
from moiety.core._team cimport Team, n_pieces

import numpy as np

cdef enum:
    LANES = 16
    STRIP = 256  # columns that stay in the cache while every row visits them
    TASK_STRIPS = 16
    MOST_TASKS = 256
    STEPS_PER_ARC = 8

cdef double[STRIP] ZEROS


cdef struct Product:
    const double* left
    const double* right
    double* out
    Py_ssize_t n_left
    Py_ssize_t n_right
    Py_ssize_t n_columns
    Py_ssize_t task_columns
    bint symmetric
    bint add
    double* scratch


cdef Py_ssize_t _n_tasks(Product* job) noexcept nogil:
    job.task_columns = STRIP * max(<Py_ssize_t>TASK_STRIPS, n_pieces(job.n_columns, STRIP * MOST_TASKS))
    return n_pieces(job.n_columns, job.task_columns)


cdef inline inlined_void _add_dot(const double* a, const double* b, Py_ssize_t n, double* out) noexcept nogil:
    cdef double[LANES] sums
    cdef double total = 0
    cdef Py_ssize_t i, lane
    for lane in range(LANES):
        sums[lane] = 0
    for i in range(n // LANES):
        for lane in range(LANES):
            sums[lane] += a[i * LANES + lane] * b[i * LANES + lane]
    for i in range(n - n % LANES, n):
        total += a[i] * b[i]
    for lane in range(4):
        total += (sums[lane] + sums[lane + 4]) + (sums[lane + 8] + sums[lane + 12])
    out[0] += total


cdef dispatched_int _dot_strips(void* context, Py_ssize_t task, int thread) noexcept nogil:
    cdef Product job = (<Product*>context)[0]
    cdef double* sums = job.scratch + task * job.n_left * job.n_right
    cdef Py_ssize_t i, j, n = job.n_columns, start = task * job.task_columns
    cdef Py_ssize_t end = min(start + job.task_columns, n)
    while start < end:
        for j in range(job.n_right):
            for i in range(j % job.n_left + 1 if job.symmetric else job.n_left):
                _add_dot(job.left + i * n + start, job.right + j * n + start,
                         min(<Py_ssize_t>STRIP, end - start), &sums[i * job.n_right + j])
        start += STRIP
    return 0


def dot_rows(const double[:, ::1] left, const double[:, ::1] right, Team team, bint symmetric=False):
    """Return left @ right.T. `symmetric` promises that it is a row of symmetric blocks."""
    cdef Product job
    job.left, job.right, job.symmetric = &left[0, 0], &right[0, 0], symmetric
    job.n_left, job.n_right, job.n_columns = left.shape[0], right.shape[0], left.shape[1]
    cdef Py_ssize_t i, j, task, n_tasks = _n_tasks(&job), size = job.n_left * job.n_right
    cdef Pool pool = Pool()
    products = np.zeros((job.n_left, job.n_right))
    cdef double[:, ::1] view = products
    job.out, job.scratch = &view[0, 0], <double*>pool.zeros(n_tasks * size, sizeof(double))
    with nogil:
        team.run(_dot_strips, &job, n_tasks, size * job.n_columns // STEPS_PER_ARC)
        for task in range(n_tasks):
            for i in range(size):
                job.out[i] += job.scratch[task * size + i]
        for j in range(job.n_right if symmetric else 0):
            for i in range(j % job.n_left + 1, job.n_left):
                view[i, j] = view[j % job.n_left, j - j % job.n_left + i]
    return products


cdef inline inlined_void _combine_strip(const double* factors, Py_ssize_t n_rows, const double* rows,
                                        Py_ssize_t stride, Py_ssize_t width, const double* base,
                                        double* sums) noexcept nogil:
    """Add the rows to `base` three at a time, which spares loads and stores, and skip factors of 0."""
    cdef double[3] f
    cdef const double* terms[3]
    cdef Py_ssize_t i, j = 0, n_terms
    while True:
        n_terms = 0
        for i in range(3):
            f[i], terms[i] = 0, ZEROS
        while j < n_rows and (n_terms < 3 or factors[j] == 0):
            if factors[j] != 0:
                f[n_terms], terms[n_terms] = factors[j], rows + j * stride
                n_terms += 1
            j += 1
        for i in range(width):
            sums[i] = base[i] + (f[0] * terms[0][i] + f[1] * terms[1][i] + f[2] * terms[2][i])
        if j == n_rows:
            return
        base = sums


cdef dispatched_int _combine_strips(void* context, Py_ssize_t task, int thread) noexcept nogil:
    cdef Product job = (<Product*>context)[0]
    cdef double* sums = job.scratch + thread * job.n_left * STRIP
    cdef Py_ssize_t i, width, n = job.n_columns, start = task * job.task_columns
    cdef Py_ssize_t end = min(start + job.task_columns, n)
    while start < end:
        width = min(<Py_ssize_t>STRIP, end - start)
        for i in range(job.n_left):
            _combine_strip(job.left + i * job.n_right, job.n_right, job.right + start, n, width,
                           job.out + i * n + start if job.add else <double*>ZEROS, sums + i * STRIP)
        for i in range(job.n_left):
            memcpy(job.out + i * n + start, sums + i * STRIP, width * sizeof(double))
        start += STRIP
    return 0


def combine_rows(const double[:, ::1] factors, const double[:, ::1] rows, double[:, ::1] out, Team team,
                 bint add=False):
    """Set `out` to factors @ rows, or add that to it. `out` may be some of the rows."""
    cdef Product job
    job.left, job.right, job.out, job.add = &factors[0, 0], &rows[0, 0], &out[0, 0], add
    job.n_left, job.n_right, job.n_columns = factors.shape[0], rows.shape[0], rows.shape[1]
    cdef Pool pool = Pool()
    job.scratch = <double*>pool.take(team.n_threads * job.n_left * STRIP, sizeof(double))
    with nogil:
        team.run(_combine_strips, &job, _n_tasks(&job),
                 job.n_left * job.n_right * job.n_columns // STEPS_PER_ARC)
