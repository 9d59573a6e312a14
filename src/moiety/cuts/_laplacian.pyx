"""Products with the normalised Laplacian, D^-1/2 (D - A) D^-1/2, and random vectors to start from."""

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


cdef struct Product:
    Tiles tiles
    const double* inverse_roots
    const double* diagonal
    const double* vector
    double* divided
    double* image


cdef dispatched_int _divide(void* context, Py_ssize_t block, int thread) noexcept nogil:
    cdef Product job = (<Product*>context)[0]
    cdef Py_ssize_t u
    for u in range(job.tiles.first_rows[block], job.tiles.first_rows[block + 1]):
        job.divided[u] = job.vector[u] * job.inverse_roots[u]
    return 0


cdef dispatched_int _multiply(void* context, Py_ssize_t block, int thread) noexcept nogil:
    cdef Product job = (<Product*>context)[0]
    cdef Py_ssize_t u
    multiply_block(&job.tiles, block, job.divided, job.image)
    for u in range(job.tiles.first_rows[block], job.tiles.first_rows[block + 1]):
        job.image[u] = (job.diagonal[u] * job.divided[u] - job.image[u]) * job.inverse_roots[u]
    return 0


@cython.final
cdef class Laplacian:
    """`inverse_roots` is D^-1/2, and `diagonal` holds the rows' sums, in which a loop counts once."""

    cdef Product job
    cdef Pool pool
    cdef Team team
    cdef object arrays

    def __cinit__(self, Rows rows, const double[::1] inverse_roots, const double[::1] diagonal, Team team):
        self.arrays, self.pool, self.team = (rows, inverse_roots.base, diagonal.base), Pool(), team
        self.job.inverse_roots, self.job.diagonal = &inverse_roots[0], &diagonal[0]
        with nogil:
            self.job.divided = <double*>self.pool.take(rows.csr.n_nodes, sizeof(double))
            build_tiles(&self.job.tiles, &rows.csr, self.pool, team)

    def multiply(self, const double[:, ::1] vectors, double[:, ::1] images):
        cdef const Tiles* tiles = &self.job.tiles
        cdef Py_ssize_t i
        with nogil:
            for i in range(vectors.shape[0]):
                self.job.vector, self.job.image = &vectors[i, 0], &images[i, 0]
                self.team.run(_divide, &self.job, tiles.n_blocks, tiles.csr.n_nodes)
                self.team.run(_multiply, &self.job, tiles.n_blocks, row_work(tiles.csr))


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
