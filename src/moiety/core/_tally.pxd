# A sparse accumulator: adds up weights by key and lists the keys in order of first appearance.
#
# The table is sized for each use, so it stays in the nearest cache and a thread's scratch follows the
# longest row that it meets rather than the number of nodes. Adding has no data-dependent branch, bar a
# collision. Use: open_tally, add_to_tally for each item, close_tally, then read `keys` and `sums`.
from libc.stdint cimport INT32_MAX, INT32_MIN, int32_t, uint32_t

from moiety.core._shims cimport inlined_void
from moiety.core._types cimport edge_t, node_t


cdef enum:
    SMALL_TABLE_BITS = 10


cdef struct Tally:
    Py_ssize_t n
    node_t* keys  # holds slots until the tally is closed
    double* sums
    int32_t* slot_keys  # 0 if free, else the key with its sign bit set
    double* slot_sums
    uint32_t multiplier
    uint32_t mask
    int shift
    int capacity_bits
    char padding[128]  # keeps threads off each other's cache lines


cdef class Tallies:
    cdef Tally* of_thread
    cdef int n_threads


cdef int grow_tally(Tally* tally, int bits) noexcept nogil


cdef inline int open_tally(Tally* tally, edge_t n_items, node_t n_keys) noexcept nogil:
    """Make room for `n_items` keys below `n_keys`. Returns -1 if memory runs out."""
    cdef int bits = SMALL_TABLE_BITS
    cdef edge_t wanted = min(8 * n_items, <edge_t>n_keys)
    while (<edge_t>1 << bits) < wanted:
        bits += 1
    if bits > tally.capacity_bits and grow_tally(tally, bits) < 0:
        return -1
    tally.n = 0
    tally.mask = (<uint32_t>1 << bits) - 1
    if <uint32_t>(n_keys - 1) <= tally.mask:
        tally.multiplier, tally.shift = 1, 0
    else:
        tally.multiplier, tally.shift = 0x9E3779B1U, 32 - bits
    return 0


cdef inline inlined_void add_to_tally(Tally* tally, node_t key, double weight) noexcept nogil:
    cdef uint32_t slot = (<uint32_t>key * tally.multiplier) >> tally.shift
    cdef int32_t tagged = key | INT32_MIN
    cdef int32_t found = tally.slot_keys[slot]
    # Zero for this key and negative for a free slot: one predictable test covers both.
    while (found ^ tagged) > 0:
        slot = (slot + 1) & tally.mask
        found = tally.slot_keys[slot]
    tally.keys[tally.n] = <node_t>slot
    tally.n += found == 0
    tally.slot_keys[slot] = tagged
    tally.slot_sums[slot] += weight


cdef inline bint is_in_tally(const Tally* tally, node_t key) noexcept nogil:
    """The tally must be open."""
    cdef uint32_t slot = (<uint32_t>key * tally.multiplier) >> tally.shift
    while (tally.slot_keys[slot] ^ (key | INT32_MIN)) > 0:
        slot = (slot + 1) & tally.mask
    return tally.slot_keys[slot] != 0


cdef inline inlined_void close_tally(Tally* tally) noexcept nogil:
    cdef Py_ssize_t i
    cdef node_t slot
    for i in range(tally.n):
        slot = tally.keys[i]
        tally.keys[i] = tally.slot_keys[slot] & INT32_MAX
        tally.sums[i] = tally.slot_sums[slot]
        tally.slot_keys[slot] = 0
        tally.slot_sums[slot] = 0
