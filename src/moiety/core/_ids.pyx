"""Scans of integer ids: their range, which of them occur, and their order of first appearance."""

from libc.stdint cimport INT64_MAX, INT64_MIN, int64_t, uint8_t, uint64_t

from moiety.core._column cimport Column, column_of, item
from moiety.core._pool cimport Pool
from moiety.core._random cimport draw
from moiety.core._shims cimport prefetch
from moiety.core._team cimport Team, n_pieces
from moiety.core._types cimport node_t

import numpy as np

cdef enum:
    CHUNK = 65536
    LOOKAHEAD = 16


cdef struct Extent:
    int64_t low
    int64_t high
    uint64_t balance


cdef struct Scan:
    Column sources
    Column targets
    Py_ssize_t n
    Extent* extents
    int64_t low
    uint8_t* seen


cdef struct Slot:
    int64_t id
    int64_t number  # counted from 1; 0 marks a free slot


cdef int _measure(void* context, Py_ssize_t chunk, int thread) noexcept nogil:
    cdef Scan scan = (<Scan*>context)[0]
    cdef Extent extent = Extent(INT64_MAX, INT64_MIN, 0)
    cdef Py_ssize_t e
    cdef int64_t u, v
    for e in range(chunk * CHUNK, min((chunk + 1) * CHUNK, scan.n)):
        u, v = item(&scan.sources, e), item(&scan.targets, e)
        extent.low = min(extent.low, min(u, v))
        extent.high = max(extent.high, max(u, v))
        extent.balance += <uint64_t>u - <uint64_t>v
    scan.extents[chunk] = extent
    return 0


cdef int _mark(void* context, Py_ssize_t chunk, int thread) noexcept nogil:
    cdef Scan scan = (<Scan*>context)[0]
    cdef Py_ssize_t e
    cdef int64_t u, v
    for e in range(chunk * CHUNK, min((chunk + 1) * CHUNK, scan.n)):
        u, v = item(&scan.sources, e) - scan.low, item(&scan.targets, e) - scan.low
        # Writing only when needed lets the threads share these cache lines.
        if not scan.seen[u] & scan.seen[v]:
            scan.seen[u] = scan.seen[v] = 1
    return 0


cdef Scan _scan_of(sources, targets) except *:
    cdef Scan scan
    scan.sources, scan.targets, scan.n = column_of(sources), column_of(targets), len(sources)
    return scan


def measure(sources, targets, Team team):
    """Return the least id, the greatest, and whether sources and targets have equal sums."""
    cdef Pool pool = Pool()
    cdef Scan scan = _scan_of(sources, targets)
    cdef Py_ssize_t chunk, n_chunks = n_pieces(scan.n, CHUNK)
    cdef Extent total = Extent(INT64_MAX, INT64_MIN, 0)
    scan.extents = <Extent*>pool.take(n_chunks, sizeof(Extent))
    with nogil:
        team.run(_measure, &scan, n_chunks, scan.n)
    for chunk in range(n_chunks):
        total.low = min(total.low, scan.extents[chunk].low)
        total.high = max(total.high, scan.extents[chunk].high)
        total.balance += scan.extents[chunk].balance
    return total.low, total.high, total.balance == 0


def mark_seen(sources, targets, int64_t low, uint8_t[::1] seen, Team team):
    """Set `seen[id - low]` for every id."""
    cdef Scan scan = _scan_of(sources, targets)
    scan.low, scan.seen = low, &seen[0]
    with nogil:
        team.run(_mark, &scan, n_pieces(scan.n, CHUNK), scan.n)


cdef inline Slot* _find(Slot* table, uint64_t mask, int64_t id) noexcept nogil:
    cdef uint64_t slot = draw(0, id) & mask
    while table[slot].number and table[slot].id != id:
        slot = (slot + 1) & mask
    return &table[slot]


def number_ids(const int64_t[::1] ids, Team team):
    """Return the distinct ids in order of first appearance, and each id's position among them."""
    positions = np.empty(ids.shape[0], np.int32)
    cdef node_t[::1] out = positions
    cdef Py_ssize_t j, i = 0, n = ids.shape[0], n_distinct = 0
    cdef uint64_t mask = 15
    cdef int64_t[::1] known = np.empty(0, np.int64)
    cdef Pool pool
    cdef Slot* table
    cdef Slot* slot
    while i < n:
        mask = 4 * mask + 3
        known = np.resize(known, mask // 2)
        pool = Pool()
        table = <Slot*>pool.zeros(mask + 1, sizeof(Slot))
        with nogil:
            for j in range(n_distinct):
                _find(table, mask, known[j])[0] = Slot(known[j], j + 1)
            while i < n and n_distinct < known.shape[0]:
                prefetch(&table[draw(0, ids[min(i + LOOKAHEAD, n - 1)]) & mask])
                slot = _find(table, mask, ids[i])
                if slot.number == 0:
                    known[n_distinct] = ids[i]
                    n_distinct += 1
                    slot[0] = Slot(ids[i], n_distinct)
                out[i] = <node_t>(slot.number - 1)
                i += 1
                if i % CHUNK == 0:
                    team.poll(CHUNK)
    return np.array(known[:n_distinct]), positions
