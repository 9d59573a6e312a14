"""The walk's visits on an undirected graph, by conjugate gradients.

With y = Dz, where D holds the strengths, y = v + damping * T'y becomes (D - damping * A)z = v, which is
symmetric and positive definite. D is the preconditioner. The residual is that of y itself, so its L1 norm
bounds the error. Sums are added in block order, so the thread count cannot change them.
"""

from libc.math cimport fabs, fmax

from moiety.core._pool cimport Pool
from moiety.core._rows cimport Rows, row_work
from moiety.core._shims cimport dispatched_int
from moiety.core._team cimport Task, Team
from moiety.core._types cimport node_t
from moiety.ranking._progress cimport share_done
from moiety.ranking._tiles cimport Tiles, build_tiles, multiply_block

import numpy as np

# The updated residual drifts from the true one by rounding. Below this, that could matter.
cdef double DRIFT = 1e-12

cdef enum:
    N_SUMS = 3
    MOST_RESTARTS = 4


cdef struct Descent:
    Tiles tiles
    double damping
    const double* sources
    const double* strengths  # 1 for an isolated node, whose equation is then z = v
    double* solution
    double* residual  # divided by the strengths, as is `image`
    double* direction
    double* image  # the matrix times the direction
    double level
    double step
    double momentum
    double* block_sums
    double[N_SUMS] sums


cdef inline void _report(const Descent* job, Py_ssize_t block, double a, double b, double c) noexcept nogil:
    cdef double* sums = job.block_sums + block * N_SUMS
    sums[0], sums[1], sums[2] = a, b, c


cdef dispatched_int _restart(void* context, Py_ssize_t block, int thread) noexcept nogil:
    """Compute the residual of the solution, or of the constant `level` if that is not negative."""
    cdef Descent job = (<Descent*>context)[0]
    cdef node_t u
    cdef double residual, linked, energy = 0, error = 0, excess = 0
    if job.level < 0:
        multiply_block(&job.tiles, block, job.solution, job.image)
    for u in range(job.tiles.first_rows[block], job.tiles.first_rows[block + 1]):
        if job.level >= 0:
            linked = job.tiles.csr.indptr[u + 1] > job.tiles.csr.indptr[u]
            job.solution[u] = job.level if linked else job.sources[u]
            job.image[u] = linked * job.level * job.strengths[u]
        residual = job.sources[u] + job.damping * job.image[u] - job.strengths[u] * job.solution[u]
        job.residual[u] = job.direction[u] = residual / job.strengths[u]
        energy += residual * job.residual[u]
        error += fabs(residual)
        excess += residual
    _report(&job, block, energy, error, excess)
    return 0


cdef dispatched_int _multiply(void* context, Py_ssize_t block, int thread) noexcept nogil:
    cdef Descent job = (<Descent*>context)[0]
    cdef node_t u
    cdef double image, divided, curvature = 0, overlap = 0, energy = 0
    multiply_block(&job.tiles, block, job.direction, job.image)
    for u in range(job.tiles.first_rows[block], job.tiles.first_rows[block + 1]):
        image = job.strengths[u] * job.direction[u] - job.damping * job.image[u]
        job.image[u] = divided = image / job.strengths[u]
        curvature += image * job.direction[u]
        overlap += image * job.residual[u]
        energy += image * divided
    _report(&job, block, curvature, overlap, energy)
    return 0


cdef dispatched_int _advance(void* context, Py_ssize_t block, int thread) noexcept nogil:
    cdef Descent job = (<Descent*>context)[0]
    cdef node_t u
    cdef double direction, residual, energy = 0, error = 0, excess = 0
    for u in range(job.tiles.first_rows[block], job.tiles.first_rows[block + 1]):
        direction = job.direction[u]
        residual = job.residual[u] - job.step * job.image[u]
        job.solution[u] += job.step * direction
        job.residual[u] = residual
        job.direction[u] = residual + job.momentum * direction
        energy += job.strengths[u] * residual * residual
        error += fabs(job.strengths[u] * residual)
        excess += job.strengths[u] * residual
    _report(&job, block, energy, error, excess)
    return 0


cdef dispatched_int _finish(void* context, Py_ssize_t block, int thread) noexcept nogil:
    cdef Descent job = (<Descent*>context)[0]
    cdef node_t u
    for u in range(job.tiles.first_rows[block], job.tiles.first_rows[block + 1]):
        # The true visits are not negative, so this can only shrink the error.
        job.solution[u] = job.solution[u] * job.strengths[u] if job.solution[u] > 0 else 0
    return 0


cdef int _run(Descent* job, Task task, Team team) except -1 nogil:
    cdef Py_ssize_t block, i
    team.run(task, job, job.tiles.n_blocks, row_work(job.tiles.csr))
    for i in range(N_SUMS):
        job.sums[i] = 0
        for block in range(job.tiles.n_blocks):
            job.sums[i] += job.block_sums[block * N_SUMS + i]
    return 0


cdef inline double _error(const Descent* job) noexcept nogil:
    # Normalising adds only as much error as the total is off by, and that is often nothing.
    return (job.sums[1] + fabs(job.sums[2])) / 2


cdef int _descend(Descent* job, double allowed, Py_ssize_t most_rounds, Team team) except -1 nogil:
    """Iterate from a fresh residual until its error is within `allowed`. Return whether it is."""
    cdef double energy, next_energy, first_error = _error(job)
    cdef Py_ssize_t _round
    for _round in range(most_rounds):
        if _error(job) <= allowed:
            return True
        team.fraction = fmax(team.fraction, share_done(first_error, _error(job), allowed))
        energy = job.sums[0]
        _run(job, _multiply, team)
        job.step = energy / job.sums[0]
        # Knowing the next residual's norm ahead lets one pass update all three vectors.
        next_energy = energy - 2 * job.step * job.sums[1] + job.step * job.step * job.sums[2]
        job.momentum = fmax(next_energy, 0) / energy
        _run(job, _advance, team)
    return False


def solve_symmetric(Rows rows, const double[::1] strengths, const double[::1] sources, double damping,
                    double level, double total, double tolerance, Py_ssize_t most_rounds, Team team):
    """Return y with a residual within `tolerance * total` in L1, or None. Start from z = `level`."""
    cdef Pool pool = Pool()
    cdef node_t n = rows.csr.n_nodes
    cdef Descent job
    cdef bint converged = False
    cdef int _attempt
    visits = np.empty(n)
    cdef double[::1] view = visits
    job.damping, job.level = damping, level
    job.sources, job.strengths, job.solution = &sources[0], &strengths[0], &view[0]
    with nogil:
        build_tiles(&job.tiles, &rows.csr, pool, team)
        job.residual = <double*>pool.take(n, sizeof(double))
        job.direction = <double*>pool.take(n, sizeof(double))
        job.image = <double*>pool.take(n, sizeof(double))
        job.block_sums = <double*>pool.take(job.tiles.n_blocks * N_SUMS, sizeof(double))
        for _attempt in range(MOST_RESTARTS):
            _run(&job, _restart, team)
            converged = _error(&job) <= tolerance * total
            if converged or not _descend(&job, tolerance * total, most_rounds, team):
                break
            converged = tolerance >= DRIFT
            if converged:
                break
            job.level = -1
        _run(&job, _finish, team)
    return visits if converged else None
