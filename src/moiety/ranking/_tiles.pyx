"""A copy of the matrix laid out for repeated products with a vector.

Row by row, a product waits on a cache miss for each arc and a mispredicted branch for each row. Here the
arcs of a block of rows are sorted by column instead. The block's sums stay in the cache, the vector is read
in order, and one flat loop serves all the rows. Hubs are left out, to be added up with less rounding.
"""

from libc.stdlib cimport calloc, free
from libc.string cimport memset

from moiety.core._rows cimport RUN_ARCS, row_at_work, row_product, row_work, scaled_weight
from moiety.core._shims cimport dispatched_int, prefetch
from moiety.core._team cimport n_pieces

cdef enum:
    BLOCK_WORK = 1 << 16
    ROW_WORK = 8  # so a block has at most 2**13 rows
    STRIP_BITS = 16
    STRIP_MASK = (1 << STRIP_BITS) - 1
    MOST_BUCKETS = 2048  # of columns; their cursors fit the first-level cache
    CACHED_STRIPS = 8
    LOOKAHEAD = 64


cdef dispatched_int _sort_block(void* context, Py_ssize_t block, int thread) noexcept nogil:
    cdef Tiles tiles = (<Tiles*>context)[0]
    cdef Csr csr = tiles.csr[0]
    cdef node_t u, v, first = tiles.first_rows[block], last = tiles.first_rows[block + 1]
    cdef edge_t e, base = csr.indptr[first]
    cdef int shift = 9
    while shift < STRIP_BITS and csr.n_nodes >> shift > MOST_BUCKETS:
        shift += 1
    cdef Py_ssize_t bucket, n_buckets = n_pieces(csr.n_nodes, 1 << shift)
    cdef uint32_t place = 0
    cdef uint32_t* cursors = <uint32_t*>calloc(n_buckets, sizeof(uint32_t))
    if cursors == NULL:
        return -1
    for e in range(base, csr.indptr[last]):
        cursors[csr.indices[e] >> shift] += 1
    tiles.has_hub[block] = False
    for u in range(first, last):
        if csr.indptr[u + 1] - csr.indptr[u] > RUN_ARCS:
            tiles.has_hub[block] = True
            for e in range(csr.indptr[u], csr.indptr[u + 1]):
                cursors[csr.indices[e] >> shift] -= 1
    for bucket in range(n_buckets):
        cursors[bucket], place = place, place + cursors[bucket]
        tiles.strip_ends[block * tiles.n_strips + (bucket >> (STRIP_BITS - shift))] = place
    for u in range(first, last):
        if csr.indptr[u + 1] - csr.indptr[u] > RUN_ARCS:
            continue
        for e in range(csr.indptr[u], csr.indptr[u + 1]):
            v = csr.indices[e]
            place = cursors[v >> shift]
            cursors[v >> shift] = place + 1
            tiles.arcs[base + place] = <uint32_t>(u - first) << STRIP_BITS | (v & STRIP_MASK)
            if csr.weights != NULL:
                tiles.weights[base + place] = scaled_weight(&csr, e)
    free(cursors)
    return 0


cdef int build_tiles(Tiles* tiles, const Csr* csr, Pool pool, Team team) except -1 nogil:
    cdef Py_ssize_t block
    tiles.csr = csr
    tiles.n_blocks = n_pieces(csr.n_arcs + <edge_t>ROW_WORK * csr.n_nodes, BLOCK_WORK)
    tiles.n_strips = n_pieces(csr.n_nodes, 1 << STRIP_BITS)
    tiles.first_rows = <node_t*>pool.take(tiles.n_blocks + 1, sizeof(node_t))
    tiles.strip_ends = <uint32_t*>pool.take(tiles.n_blocks * tiles.n_strips, sizeof(uint32_t))
    tiles.has_hub = <unsigned char*>pool.take(tiles.n_blocks, 1)
    tiles.arcs = <uint32_t*>pool.take(csr.n_arcs + LOOKAHEAD, sizeof(uint32_t))
    tiles.weights = NULL if csr.weights == NULL else <double*>pool.take(csr.n_arcs, sizeof(double))
    for block in range(tiles.n_blocks + 1):
        tiles.first_rows[block] = row_at_work(csr, block * BLOCK_WORK, ROW_WORK)
    return team.run(_sort_block, tiles, tiles.n_blocks, row_work(csr))


cdef int multiply_block(const Tiles* tiles, Py_ssize_t block, const double* x, double* out) noexcept nogil:
    """Set the block's rows of `out` to those of the scaled matrix times `x`."""
    cdef const Csr* csr = tiles.csr
    cdef node_t u, first = tiles.first_rows[block], last = tiles.first_rows[block + 1]
    cdef const uint32_t* arcs = tiles.arcs + csr.indptr[first]
    cdef const double* weights
    cdef const double* strip_x
    cdef double* sums = out + first
    cdef edge_t loop = -1
    cdef bint fetch = tiles.n_strips > CACHED_STRIPS
    cdef Py_ssize_t strip, e, start = 0, end
    memset(sums, 0, (last - first) * sizeof(double))
    for strip in range(tiles.n_strips):
        strip_x, end = x + (strip << STRIP_BITS), tiles.strip_ends[block * tiles.n_strips + strip]
        if tiles.weights == NULL:
            for e in range(start, end):
                if fetch:
                    prefetch(strip_x + (arcs[e + LOOKAHEAD] & STRIP_MASK))
                sums[arcs[e] >> STRIP_BITS] += strip_x[arcs[e] & STRIP_MASK]
        else:
            weights = tiles.weights + csr.indptr[first]
            for e in range(start, end):
                if fetch:
                    prefetch(strip_x + (arcs[e + LOOKAHEAD] & STRIP_MASK))
                sums[arcs[e] >> STRIP_BITS] += weights[e] * strip_x[arcs[e] & STRIP_MASK]
        start = end
    if tiles.has_hub[block]:
        for u in range(first, last):
            if csr.indptr[u + 1] - csr.indptr[u] > RUN_ARCS:
                out[u] = row_product(csr, u, x, &loop)
    return 0
