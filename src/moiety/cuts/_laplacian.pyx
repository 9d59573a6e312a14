"""Polynomials in the normalised Laplacian, L = D^-1/2 (D - A) D^-1/2, and random vectors to start from."""

cimport cython
from libc.math cimport ldexp
from libc.stdint cimport int64_t, uint64_t

from moiety.core._pool cimport Pool
from moiety.core._random cimport draw
from moiety.core._rows cimport Rows, row_work
from moiety.core._shims cimport dispatched_int
from moiety.core._team cimport Team
from moiety.core._types cimport node_t
from moiety.ranking._tiles cimport Tiles, build_tiles, multiply_block


# Horner's rule. Partial sums are kept divided by the roots of D, as the next product needs them.
cdef struct Step:
    Tiles tiles
    const double* inverse_roots
    const double* loop_shares
    const double* vector
    double offset
    double slope
    double coefficient
    double* partial
    double* spare
    double* image  # NULL until the last step


cdef dispatched_int _begin(void* context, Py_ssize_t block, int thread) noexcept nogil:
    cdef Step job = (<Step*>context)[0]
    cdef Py_ssize_t u
    for u in range(job.tiles.first_rows[block], job.tiles.first_rows[block + 1]):
        job.partial[u] = job.coefficient * job.vector[u] * job.inverse_roots[u]
    return 0


cdef dispatched_int _advance(void* context, Py_ssize_t block, int thread) noexcept nogil:
    cdef Step job = (<Step*>context)[0]
    cdef Py_ssize_t u, first = job.tiles.first_rows[block], last = job.tiles.first_rows[block + 1]
    cdef double inverse, own = job.offset + job.slope
    multiply_block(&job.tiles, block, job.partial, job.spare)
    for u in range(first, last):
        inverse = job.inverse_roots[u]
        job.spare[u] = own * job.partial[u] + inverse * (
            job.coefficient * job.vector[u] - job.slope * inverse * job.spare[u]
        )
    if job.loop_shares != NULL:
        for u in range(first, last):
            job.spare[u] -= job.slope * job.loop_shares[u] * job.partial[u]
    if job.image != NULL:
        for u in range(first, last):
            job.image[u] = job.spare[u] / job.inverse_roots[u]
    return 0


@cython.final
cdef class Laplacian:
    """`inverse_roots` is D^-1/2. `loop_shares` is None, or each loop's weight over its node's strength."""

    cdef Step job
    cdef Pool pool
    cdef Team team
    cdef object arrays

    def __cinit__(self, Rows rows, const double[::1] inverse_roots, const double[::1] loop_shares, Team team):
        self.arrays = rows, inverse_roots.base, None if loop_shares is None else loop_shares.base
        self.pool, self.team, self.job.inverse_roots = Pool(), team, &inverse_roots[0]
        if loop_shares is not None:
            self.job.loop_shares = &loop_shares[0]
        with nogil:
            self.job.partial = <double*>self.pool.take(rows.csr.n_nodes, sizeof(double))
            self.job.spare = <double*>self.pool.take(rows.csr.n_nodes, sizeof(double))
            build_tiles(&self.job.tiles, &rows.csr, self.pool, team)

    def apply(self, const double[::1] polynomial, const double[:, ::1] vectors, double[:, ::1] images,
              double offset=0, double slope=1):
        """Multiply each row by a polynomial, highest power first, in offset + slope * L. Works in place."""
        cdef Step* job = &self.job
        cdef Py_ssize_t i, power, degree = polynomial.shape[0] - 1
        job.offset, job.slope = offset, slope
        with nogil:
            for i in range(vectors.shape[0]):
                job.vector, job.coefficient = &vectors[i, 0], polynomial[0]
                self.team.run(_begin, job, job.tiles.n_blocks, job.tiles.csr.n_nodes)
                for power in range(1, degree + 1):
                    job.coefficient, job.image = polynomial[power], &images[i, 0] if power == degree else NULL
                    self.team.run(_advance, job, job.tiles.n_blocks, row_work(job.tiles.csr))
                    job.partial, job.spare = job.spare, job.partial


def fill_random(double[:, ::1] vectors, uint64_t seed, Py_ssize_t first_stream):
    """Fill each row from a stream of its own, uniformly between -1 and 1."""
    cdef double unit = ldexp(1, -63)
    cdef Py_ssize_t i
    cdef node_t u
    cdef uint64_t key
    with nogil:
        for i in range(vectors.shape[0]):
            key = draw(seed, first_stream + i)
            for u in range(vectors.shape[1]):
                vectors[i, u] = <int64_t>draw(key, u) * unit
