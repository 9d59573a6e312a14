"""Edge list to CSR, by a stable counting sort in two stages.

Arcs are first dealt into buckets of consecutive rows, each at its final place in the output. A bucket then
fits the cache, where it is radix-sorted and its repeats are merged. Stability makes the result independent
of the thread count, and adds the repeats of an undirected edge in the same order in both of its rows.
"""

cimport cython
from libc.stdint cimport int64_t, uint16_t, uint32_t, uint64_t
from libc.stdlib cimport free, malloc
from libc.string cimport memmove, memset

from moiety.core._column cimport Column, column_of, item
from moiety.core._pool cimport Pool
from moiety.core._team cimport Team, n_pieces
from moiety.core._types cimport edge_t, node_t

import numpy as np

cdef enum:
    BUCKET_ARCS = 16384
    MOST_BUCKETS = 1024  # unless a bucket's rows would outgrow 16 bits
    CHUNK_EDGES = 262144
    MOST_CHUNKS = 2048
    DIGIT_BITS = 11


cdef struct Build:
    Column sources
    Column targets
    const double* weights
    bint mirror
    bint add_repeats
    node_t n_nodes
    edge_t n_edges
    edge_t chunk_edges
    int shift  # a row's bucket is row >> shift
    Py_ssize_t n_buckets
    edge_t* cursors  # by chunk, then bucket
    edge_t* bucket_starts
    edge_t* bucket_kept
    edge_t* bucket_loops
    uint16_t* rows  # each arc's row within its bucket
    edge_t* indptr
    node_t* indices
    double* values


cdef struct Arcs:
    uint64_t* keys  # row << 32 | column
    double* values


cdef int _count(void* context, Py_ssize_t chunk, int thread) noexcept nogil:
    cdef Build build = (<Build*>context)[0]
    cdef edge_t* counts = build.cursors + chunk * build.n_buckets
    cdef edge_t e
    cdef int64_t u, v
    for e in range(chunk * build.chunk_edges, min((chunk + 1) * build.chunk_edges, build.n_edges)):
        u = item(&build.sources, e)
        counts[u >> build.shift] += 1
        if build.mirror:
            v = item(&build.targets, e)
            counts[v >> build.shift] += u != v
    return 0


cdef inline void _deal_arc(const Build* build, edge_t* cursors, edge_t e, int64_t u,
                           int64_t v) noexcept nogil:
    cdef edge_t place = cursors[u >> build.shift]
    cursors[u >> build.shift] = place + 1
    build.rows[place] = <uint16_t>(u & ((1 << build.shift) - 1))
    build.indices[place] = <node_t>v
    if build.weights != NULL:
        build.values[place] = build.weights[e]


cdef int _deal(void* context, Py_ssize_t chunk, int thread) noexcept nogil:
    cdef Build build = (<Build*>context)[0]
    cdef edge_t* cursors = build.cursors + chunk * build.n_buckets
    cdef edge_t e
    cdef int64_t u, v
    for e in range(chunk * build.chunk_edges, min((chunk + 1) * build.chunk_edges, build.n_edges)):
        u = item(&build.sources, e)
        v = item(&build.targets, e)
        _deal_arc(&build, cursors, e, u, v)
        if build.mirror and u != v:
            _deal_arc(&build, cursors, e, v, u)
    return 0


cdef void _sort_digit(Arcs* arcs, Arcs* spare, edge_t n, int shift, int bits, edge_t* counts) noexcept nogil:
    cdef Arcs source = arcs[0], target = spare[0]
    cdef uint64_t digit, mask = (<uint64_t>1 << bits) - 1
    cdef edge_t i, place = 0
    memset(counts, 0, (mask + 1) * sizeof(edge_t))
    for i in range(n):
        counts[(source.keys[i] >> shift) & mask] += 1
    for digit in range(mask + 1):
        counts[digit], place = place, place + counts[digit]
    for i in range(n):
        digit = (source.keys[i] >> shift) & mask
        place = counts[digit]
        counts[digit] = place + 1
        target.keys[place] = source.keys[i]
        if source.values != NULL:
            target.values[place] = source.values[i]
    arcs[0], spare[0] = target, source


cdef void _sort_arcs(const Build* build, Arcs* arcs, Arcs* spare, edge_t n, edge_t* counts) noexcept nogil:
    cdef edge_t i
    cdef uint64_t row, column
    cdef int digit, n_digits, digit_bits, column_bits = 1
    # Files are often in order, and then each row's columns already ascend.
    memset(counts, 0, sizeof(edge_t) << build.shift)
    for i in range(n):
        row, column = arcs.keys[i] >> 32, <uint32_t>arcs.keys[i]
        if <edge_t>column < counts[row]:
            while (build.n_nodes - 1) >> column_bits:
                column_bits += 1
            n_digits = n_pieces(column_bits, DIGIT_BITS)
            digit_bits = n_pieces(column_bits, n_digits)
            for digit in range(n_digits):
                _sort_digit(arcs, spare, n, digit * digit_bits, digit_bits, counts)
            break
        counts[row] = column
    _sort_digit(arcs, spare, n, 32, build.shift, counts)


cdef void _merge_repeats(Build* build, Py_ssize_t bucket, Arcs arcs, edge_t n) noexcept nogil:
    """Write a sorted bucket back, and leave in indptr each row's end within the bucket."""
    cdef edge_t i, n_kept = 0, n_loops = 0, first = build.bucket_starts[bucket]
    cdef int64_t row, first_row = bucket << build.shift
    cdef int64_t n_rows = min(<int64_t>1 << build.shift, build.n_nodes - first_row)
    cdef edge_t* ends = build.indptr + first_row + 1
    cdef node_t* indices = build.indices + first
    cdef uint64_t key, previous = <uint64_t>-1
    memset(ends, 0, n_rows * sizeof(edge_t))
    for i in range(n):
        key = arcs.keys[i]
        if key == previous:
            if build.add_repeats:
                build.values[first + n_kept - 1] += arcs.values[i]
            continue
        previous = key
        indices[n_kept] = <node_t><uint32_t>key
        if arcs.values != NULL:
            build.values[first + n_kept] = arcs.values[i]
        n_kept += 1
        ends[key >> 32] = n_kept
        n_loops += first_row + <int64_t>(key >> 32) == <uint32_t>key
    for row in range(1, n_rows):
        ends[row] = max(ends[row], ends[row - 1])
    build.bucket_kept[bucket] = n_kept
    build.bucket_loops[bucket] = n_loops


cdef int _sort_bucket(void* context, Py_ssize_t bucket, int thread) noexcept nogil:
    cdef Build* build = <Build*>context
    cdef edge_t i, first = build.bucket_starts[bucket], n = build.bucket_starts[bucket + 1] - first
    cdef edge_t n_counts = 1 << max(build.shift, <int>DIGIT_BITS)
    cdef uint64_t* scratch = <uint64_t*>malloc((n_counts + (2 if build.weights == NULL else 4) * n) * 8)
    if scratch == NULL:
        return -1
    cdef Arcs arcs = Arcs(scratch + n_counts, NULL), spare = Arcs(scratch + n_counts + n, NULL)
    for i in range(n):
        arcs.keys[i] = <uint64_t>build.rows[first + i] << 32 | <uint32_t>build.indices[first + i]
    if build.weights != NULL:
        arcs.values, spare.values = <double*>(spare.keys + n), <double*>(spare.keys + 2 * n)
        memmove(arcs.values, build.values + first, n * sizeof(double))
    _sort_arcs(build, &arcs, &spare, n, <edge_t*>scratch)
    _merge_repeats(build, bucket, arcs, n)
    free(scratch)
    return 0


cdef edge_t _place_chunks(Build* build, Py_ssize_t n_chunks) noexcept nogil:
    """Turn counts into the places where each chunk writes in each bucket, and return their total."""
    cdef edge_t place = 0
    cdef edge_t* cursor
    cdef Py_ssize_t bucket, chunk
    for bucket in range(build.n_buckets):
        build.bucket_starts[bucket] = place
        for chunk in range(n_chunks):
            cursor = &build.cursors[chunk * build.n_buckets + bucket]
            cursor[0], place = place, place + cursor[0]
    build.bucket_starts[build.n_buckets] = place
    return place


cdef edge_t _close_gaps(Build* build, Team team) except -1 nogil:
    """Join the buckets, which merging may have shortened, and return the number of loops."""
    cdef edge_t first, n, place = 0, n_loops = 0
    cdef int64_t row
    cdef Py_ssize_t bucket
    for bucket in range(build.n_buckets):
        first, n = build.bucket_starts[bucket], build.bucket_kept[bucket]
        if first != place:
            memmove(build.indices + place, build.indices + first, n * sizeof(node_t))
            if build.weights != NULL:
                memmove(build.values + place, build.values + first, n * sizeof(double))
        for row in range(bucket << build.shift, min((bucket + 1) << build.shift, build.n_nodes)):
            build.indptr[row + 1] += place
        place += n
        n_loops += build.bucket_loops[bucket]
        team.poll(n)
    return n_loops


@cython.boundscheck(False)  # takes the addresses of arrays that may be empty
def sort_edges(sources, targets, const double[::1] weights, node_t n_nodes, bint mirror, bint add_repeats,
               Team team):
    """Return (indptr, indices, weights, n_loops). With `mirror`, an edge goes in both of its rows.

    Trusts that the ends are below `n_nodes`. Of repeated edges, the weights add or the first stays.
    """
    cdef Pool pool = Pool()
    cdef Build build
    build.sources, build.targets = column_of(sources), column_of(targets)
    build.weights = NULL
    if weights is not None:
        build.weights = &weights[0]
    build.mirror, build.add_repeats = mirror, add_repeats and weights is not None
    build.n_nodes, build.n_edges = n_nodes, len(sources)
    build.chunk_edges = max(<edge_t>CHUNK_EDGES, n_pieces(build.n_edges, MOST_CHUNKS))
    cdef edge_t n_loops, work = 2 * build.n_edges * (1 + mirror)
    cdef Py_ssize_t n_chunks = n_pieces(build.n_edges, build.chunk_edges)
    build.shift = 0
    while build.shift < 16 and n_nodes >> build.shift > min(work // (2 * BUCKET_ARCS), <edge_t>MOST_BUCKETS):
        build.shift += 1
    build.n_buckets = n_pieces(n_nodes, 1 << build.shift)
    build.cursors = <edge_t*>pool.zeros(n_chunks * build.n_buckets, sizeof(edge_t))
    build.bucket_starts = <edge_t*>pool.take(build.n_buckets + 1, sizeof(edge_t))
    build.bucket_kept = <edge_t*>pool.take(build.n_buckets, sizeof(edge_t))
    build.bucket_loops = <edge_t*>pool.take(build.n_buckets, sizeof(edge_t))
    with nogil:
        team.run(_count, &build, n_chunks, work)
    cdef edge_t n_arcs = _place_chunks(&build, n_chunks)

    indptr = np.empty(<edge_t>n_nodes + 1, np.int64)
    indices = np.empty(n_arcs, np.int32)
    values = None if weights is None else np.empty(n_arcs)
    cdef edge_t[::1] indptr_view = indptr
    cdef node_t[::1] indices_view = indices
    cdef double[::1] values_view = values
    build.indptr, build.indices = &indptr_view[0], &indices_view[0]
    build.values = NULL if values is None else &values_view[0]
    build.indptr[0] = 0
    build.rows = <uint16_t*>pool.take(n_arcs, sizeof(uint16_t))
    with nogil:
        team.run(_deal, &build, n_chunks, work)
        team.run(_sort_bucket, &build, build.n_buckets, work)
        n_loops = _close_gaps(&build, team)
    if build.indptr[n_nodes] < n_arcs:
        indices_view, values_view = None, None
        indices.resize(build.indptr[n_nodes], refcheck=False)
        if values is not None:
            values.resize(build.indptr[n_nodes], refcheck=False)
    return indptr, indices, values, n_loops
