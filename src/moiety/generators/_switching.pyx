"""Edge switching: a-b and c-d become a-d and c-b, unless that makes a loop or a repeat.

Each attempt reads two random edges and four random slots of a hash set, so attempts are drawn in batches
and their memory is fetched ahead.
"""

from libc.stdint cimport uint32_t, uint64_t

from moiety.core._pool cimport Pool
from moiety.core._random cimport below, draw
from moiety.core._shims cimport prefetch
from moiety.core._team cimport Team
from moiety.core._types cimport edge_t, node_t

cdef enum:
    BATCH = 32
    ATTEMPT_WORK = 32


cdef struct Edge:
    node_t source
    node_t target


cdef struct EdgeSet:
    uint64_t* slots  # 0 if free, which only a loop's key could be
    uint64_t mask
    int shift
    bint directed


cdef struct Attempt:
    Edge* first
    Edge* second
    bint turned


cdef inline uint64_t _key(const EdgeSet* edges, node_t u, node_t v) noexcept nogil:
    if not edges.directed:
        u, v = min(u, v), max(u, v)
    return <uint64_t>u << 32 | <uint32_t>v


cdef inline uint64_t _home(const EdgeSet* edges, uint64_t key) noexcept nogil:
    return ((key ^ (key >> 29)) * 0x9E3779B97F4A7C15ULL) >> edges.shift


cdef inline uint64_t _slot(const EdgeSet* edges, uint64_t key) noexcept nogil:
    """Return where the key is, or else the free slot that it would take."""
    cdef uint64_t slot = _home(edges, key)
    while edges.slots[slot] != 0 and edges.slots[slot] != key:
        slot = (slot + 1) & edges.mask
    return slot


cdef inline void _remove(const EdgeSet* edges, uint64_t key) noexcept nogil:
    cdef uint64_t hole = _slot(edges, key), slot = (hole + 1) & edges.mask
    while edges.slots[slot] != 0:
        if (slot - _home(edges, edges.slots[slot])) & edges.mask >= (slot - hole) & edges.mask:
            edges.slots[hole], hole = edges.slots[slot], slot
        slot = (slot + 1) & edges.mask
    edges.slots[hole] = 0


cdef inline Edge _keys(const EdgeSet* edges, Attempt attempt, uint64_t* keys) noexcept nogil:
    """Fill in the two keys that would go and the two that would come. Return the second edge as turned."""
    cdef Edge first = attempt.first[0], second = attempt.second[0]
    if attempt.turned:
        second = Edge(second.target, second.source)
    keys[0], keys[1] = _key(edges, first.source, first.target), _key(edges, second.source, second.target)
    keys[2], keys[3] = _key(edges, first.source, second.target), _key(edges, second.source, first.target)
    return second


cdef inline bint _switch(const EdgeSet* edges, Attempt attempt) noexcept nogil:
    cdef uint64_t[4] keys
    cdef Edge first = attempt.first[0], second = _keys(edges, attempt, keys)
    cdef int i
    if first.source == second.target or second.source == first.target or attempt.first == attempt.second:
        return False
    if edges.slots[_slot(edges, keys[2])] or edges.slots[_slot(edges, keys[3])]:
        return False
    for i in range(2):
        _remove(edges, keys[i])
        edges.slots[_slot(edges, keys[2 + i])] = keys[2 + i]
    attempt.first.target = second.target
    attempt.second[0] = Edge(second.source, first.target)
    return True


def switch_edges(node_t[:, ::1] ends, bint directed, edge_t n_attempts, uint64_t seed, Team team):
    """Switch among at least one edge, none of them a loop or a repeat. Return the number of switches."""
    cdef Pool pool = Pool()
    cdef Edge* listed = <Edge*>&ends[0, 0]
    cdef edge_t i, done = 0, n_switches = 0, m = ends.shape[0]
    cdef EdgeSet edges = EdgeSet(NULL, 1, 63, directed)
    cdef Attempt[BATCH] batch
    cdef uint64_t[4] keys
    cdef uint64_t bits
    cdef int k, n_drawn
    seed = draw(seed, 0)
    with nogil:
        while edges.mask < <uint64_t>(3 * m):
            edges.mask, edges.shift = 2 * edges.mask + 1, edges.shift - 1
        edges.slots = <uint64_t*>pool.zeros(edges.mask + 1, sizeof(uint64_t))
        for i in range(m):
            bits = _key(&edges, listed[i].source, listed[i].target)
            edges.slots[_slot(&edges, bits)] = bits
            team.poll(ATTEMPT_WORK)
        while done < n_attempts:
            n_drawn = <int>min(n_attempts - done, <edge_t>BATCH)
            for i in range(n_drawn):
                bits = draw(seed, done + i)
                batch[i].first = listed + below(bits, m)
                batch[i].second = listed + below(draw(bits, 0), m)
                batch[i].turned = not directed and draw(bits, 1) & 1
                prefetch(batch[i].first)
                prefetch(batch[i].second)
            for i in range(n_drawn):
                _keys(&edges, batch[i], keys)
                for k in range(4):
                    prefetch(edges.slots + _home(&edges, keys[k]))
            for i in range(n_drawn):
                n_switches += _switch(&edges, batch[i])
            done += n_drawn
            team.fraction = <double>done / n_attempts
            team.poll(BATCH * ATTEMPT_WORK)
    return n_switches
