"""Simple graphs with given degrees, and the other loops of the LFR benchmark.

The stubs of a group of nodes are shuffled and paired. A pair that cannot be an edge waits: it takes over one
end of a random edge, whose other end then waits in its place. This random walk along alternating paths mends
dense groups, where no single switch would. Groups are independent, so each is a task.
"""

cimport cython
from libc.math cimport sqrt
from libc.stdint cimport int64_t, uint32_t, uint64_t
from libc.stdlib cimport free
from libc.string cimport memmove, memset

from moiety.core._heap cimport Heap, make_heap, pop_least, set_key
from moiety.core._pool cimport Pool
from moiety.core._random cimport below, draw
from moiety.core._shims cimport allocate, prefetch
from moiety.core._team cimport Team
from moiety.core._types cimport edge_t, node_t

import numpy as np

cdef enum:
    OUTSIDE = -1
    LOOKAHEAD = 16
    EDGE_WORK = 64
    POLL_MASK = 65535
    # The walk ends after this many steps for each edge without a success, or in all.
    PATIENCE = 8
    MOST_STEPS = 64
    EXTRA_EDGES = 64  # tiny groups get the steps of this many more
    SEAT_TRIES = 16
    SWAP_TRIES = 4096


cdef struct Pair:
    node_t source
    node_t target


cdef struct Memberships:
    const edge_t* firsts  # node u has labels[firsts[u]:firsts[u + 1]]; NULL if each has one
    const node_t* labels  # NULL if any two nodes may link


cdef struct Wiring:
    const node_t* nodes
    const edge_t* starts  # of each group's nodes
    const node_t* out_degrees
    const node_t* in_degrees  # NULL if undirected
    Memberships memberships
    bint outside
    uint64_t seed
    Pair* pairs
    const edge_t* first_pairs
    edge_t* n_placed
    edge_t* n_clashes
    node_t* odd_nodes  # whose stub had no partner, or -1
    void* team


cdef struct Group:
    Pair* pairs  # the edges, and then the pairs that wait
    edge_t n_pairs
    edge_t n_placed
    uint64_t* slots  # 0 if free; else a key, plus 1 while its edge exists
    uint64_t mask
    uint64_t n_used
    int shift
    bint directed
    Memberships memberships
    node_t label


cdef inline node_t _first_shared(const Memberships* of, Pair pair) noexcept nogil:
    cdef edge_t i, j
    cdef node_t found = OUTSIDE
    if of.firsts == NULL:
        return of.labels[pair.source] if of.labels[pair.source] == of.labels[pair.target] else OUTSIDE
    for i in range(of.firsts[pair.source], of.firsts[pair.source + 1]):
        for j in range(of.firsts[pair.target], of.firsts[pair.target + 1]):
            if of.labels[i] == of.labels[j] and (found == OUTSIDE or of.labels[i] < found):
                found = of.labels[i]
    return found


cdef inline uint64_t _key(const Group* group, Pair pair) noexcept nogil:
    if not group.directed:
        pair = Pair(min(pair.source, pair.target), max(pair.source, pair.target))
    return (<uint64_t>pair.source << 32 | <uint32_t>pair.target) << 1


cdef inline uint64_t* _find(const Group* group, uint64_t key) noexcept nogil:
    cdef uint64_t slot = draw(key, 0) >> group.shift
    while group.slots[slot] != 0 and group.slots[slot] >> 1 != key >> 1:
        slot = (slot + 1) & group.mask
    return group.slots + slot


cdef inline bint _claim(Group* group, Pair pair) noexcept nogil:
    """Record the pair as an edge, if it can be one. Only their first common community may link two nodes."""
    if pair.source == pair.target:
        return False
    if group.memberships.labels != NULL and _first_shared(&group.memberships, pair) != group.label:
        return False
    cdef uint64_t key = _key(group, pair)
    cdef uint64_t* slot = _find(group, key)
    if slot[0] & 1:
        return False
    group.n_used += slot[0] == 0
    slot[0] = key | 1
    return True


cdef inline bint _place(Group* group, edge_t waiting) noexcept nogil:
    cdef Pair pair = group.pairs[waiting]
    if not _claim(group, pair):
        return False
    group.pairs[waiting] = group.pairs[group.n_placed]
    group.pairs[group.n_placed] = pair
    group.n_placed += 1
    return True


cdef int _place_all(Group* group, edge_t n, Team team, int thread) noexcept nogil:
    """Start from an empty set, and place those of the first `n` pairs that can be."""
    cdef edge_t i
    memset(group.slots, 0, (group.mask + 1) * sizeof(uint64_t))
    group.n_used = group.n_placed = 0
    for i in range(n):
        if n > POLL_MASK and i + LOOKAHEAD < n:
            prefetch(group.slots + (draw(_key(group, group.pairs[i + LOOKAHEAD]), 0) >> group.shift))
            if i & POLL_MASK == 0 and team.is_stopped(thread):
                return -1
        _place(group, i)
    return 0


cdef inline bint _step(Group* group, uint64_t bits) noexcept nogil:
    """Let a waiting pair trade an end with an edge or with another that waits. Return if one was placed."""
    cdef edge_t n_waiting = group.n_pairs - group.n_placed
    cdef edge_t waiting = group.n_placed + below(bits, n_waiting)
    bits = draw(bits, 0)
    cdef edge_t other = below(bits, group.n_pairs) if bits & 12 else group.n_placed + below(bits, n_waiting)
    cdef Pair first = group.pairs[waiting], second = group.pairs[other]
    if other == waiting:
        return _place(group, waiting)
    if bits & 1 and not group.directed:
        second = Pair(second.target, second.source)
    cdef Pair new = Pair(first.source, second.target), left = Pair(second.source, first.target)
    if bits & 2:
        new, left = left, new
    if other < group.n_placed:
        if not _claim(group, new):
            return False
        _find(group, _key(group, second))[0] ^= 1
    group.pairs[other], group.pairs[waiting] = new, left
    return _place(group, waiting)


cdef int _mend(Group* group, uint64_t key, Team team, int thread) noexcept nogil:
    cdef int64_t step = 0, last_success = 0, size = group.n_pairs + EXTRA_EDGES
    while group.n_placed < group.n_pairs and step < min(last_success + PATIENCE * size, MOST_STEPS * size):
        step += 1
        if _step(group, draw(key, step)):
            last_success = step
        # Edges that are gone keep their slots until the set is built again.
        if 4 * group.n_used > 3 * group.mask and _place_all(group, group.n_placed, team, thread) < 0:
            return -1
        if step & POLL_MASK == 0 and team.is_stopped(thread):
            return -1
    return 0


cdef int _deal(const Wiring* wiring, Py_ssize_t index, const node_t* degrees, node_t* stubs, edge_t n_stubs,
               int stride, uint64_t key, int thread) noexcept nogil:
    """Write a group's stubs in a random order. One too many is left out."""
    cdef edge_t member, place, i = 0
    cdef node_t _
    for member in range(wiring.starts[index], wiring.starts[index + 1]):
        for _ in range(degrees[member]):
            place = below(draw(key, i), i + 1)
            if i == n_stubs:
                wiring.odd_nodes[index] = wiring.nodes[member] if place == i else stubs[place * stride]
            else:
                stubs[i * stride] = stubs[place * stride]
            if place < n_stubs:
                stubs[place * stride] = wiring.nodes[member]
            i += 1
            if i & POLL_MASK == 0 and (<Team>wiring.team).is_stopped(thread):
                return -1
    return 0


cdef int _wire(void* context, Py_ssize_t index, int thread) noexcept nogil:
    cdef Wiring* wiring = <Wiring*>context
    cdef edge_t first = wiring.first_pairs[index], n = wiring.first_pairs[index + 1] - first
    cdef Group group = Group(wiring.pairs + first, n, 0, NULL, 15, 0, 60, wiring.in_degrees != NULL,
                             wiring.memberships, OUTSIDE if wiring.outside else <node_t>index)
    cdef node_t* stubs = <node_t*>group.pairs
    cdef uint64_t key = draw(wiring.seed, index)
    cdef int status
    if group.directed:
        status = _deal(wiring, index, wiring.out_degrees, stubs, n, 2, draw(key, 0), thread)
        status = status or _deal(wiring, index, wiring.in_degrees, stubs + 1, n, 2, draw(key, 1), thread)
    else:
        status = _deal(wiring, index, wiring.out_degrees, stubs, 2 * n, 1, draw(key, 0), thread)
    # Sparser sets are quicker while they fit the cache.
    while group.mask < <uint64_t>((2 if n > POLL_MASK else 4) * n):
        group.mask, group.shift = 2 * group.mask + 1, group.shift - 1
    group.slots = <uint64_t*>allocate((group.mask + 1) * sizeof(uint64_t))
    if group.slots == NULL:
        return -1
    status = status or _place_all(&group, n, <Team>wiring.team, thread)
    wiring.n_clashes[index] = n - group.n_placed
    status = status or _mend(&group, draw(key, 2), <Team>wiring.team, thread)
    wiring.n_placed[index] = group.n_placed
    free(group.slots)
    return status


@cython.boundscheck(False)  # takes the addresses of arrays that may be empty
def match_stubs(const node_t[::1] nodes, const edge_t[::1] starts, const node_t[::1] out_degrees,
                const node_t[::1] in_degrees, const edge_t[::1] firsts, const node_t[::1] labels,
                bint outside, node_t n_nodes, uint64_t seed, Team team):
    """Wire each group `nodes[starts[g]:starts[g + 1]]`, whose in- and out-degrees have equal sums.

    With `labels`, a group links only nodes whose first common community it is, or if it is `outside`, nodes
    that have none. Return the edges, how many stubs (or in-stubs) each node has left, and how many pairs
    had to wait.
    """
    cdef Py_ssize_t g, n_groups = starts.shape[0] - 1
    cdef edge_t i, n_stubs, n_edges = 0, n_clashes = 0
    cdef bint directed = in_degrees is not None
    cdef Pool pool = Pool()
    cdef edge_t* first_pairs = <edge_t*>pool.zeros(n_groups + 1, sizeof(edge_t))
    cdef Wiring wiring
    wiring.nodes, wiring.starts, wiring.out_degrees = &nodes[0], &starts[0], &out_degrees[0]
    wiring.in_degrees, wiring.memberships = NULL, Memberships(NULL, NULL)
    if directed:
        wiring.in_degrees = &in_degrees[0]
    if firsts is not None:
        wiring.memberships.firsts = &firsts[0]
    if labels is not None:
        wiring.memberships.labels = &labels[0]
    wiring.outside, wiring.seed, wiring.team, wiring.first_pairs = outside, seed, <void*>team, first_pairs
    wiring.n_placed = <edge_t*>pool.take(n_groups, sizeof(edge_t))
    wiring.n_clashes = <edge_t*>pool.take(n_groups, sizeof(edge_t))
    wiring.odd_nodes = <node_t*>pool.take(n_groups, sizeof(node_t))
    with nogil:
        for g in range(n_groups):
            n_stubs, wiring.odd_nodes[g] = 0, -1
            for i in range(starts[g], starts[g + 1]):
                n_stubs += out_degrees[i]
            first_pairs[g + 1] = first_pairs[g] + (n_stubs if directed else n_stubs // 2)
    ends, unplaced = np.empty((first_pairs[n_groups], 2), np.int32), np.zeros(n_nodes, np.int32)
    cdef node_t[:, ::1] ends_view = ends
    cdef node_t[::1] left = unplaced
    wiring.pairs = <Pair*>&ends_view[0, 0]
    with nogil:
        team.run(_wire, &wiring, n_groups, EDGE_WORK * first_pairs[n_groups])
        for g in range(n_groups):
            for i in range(first_pairs[g] + wiring.n_placed[g], first_pairs[g + 1]):
                left[wiring.pairs[i].source] += not directed
                left[wiring.pairs[i].target] += 1
            if wiring.odd_nodes[g] >= 0:
                left[wiring.odd_nodes[g]] += 1
            if n_edges < first_pairs[g]:
                memmove(wiring.pairs + n_edges, wiring.pairs + first_pairs[g],
                        wiring.n_placed[g] * sizeof(Pair))
            n_edges += wiring.n_placed[g]
            n_clashes += wiring.n_clashes[g]
    return ends[:n_edges], unplaced, n_clashes


def link_greedily(node_t[::1] offered, node_t[::1] wanted, node_t[:, ::1] ends, Team team):
    """Fill `ends` with a simple graph of these out- and in-degrees, which must have one, and use them up.

    Each node links to those that want the most, and then offer the most (Havel and Hakimi; Kleitman and
    Wang). For an undirected graph, pass one array twice.
    """
    cdef Pool pool = Pool()
    cdef Heap heap
    cdef node_t u, v, n = <node_t>offered.shape[0]
    cdef edge_t e, first, end = 0
    cdef double scale = 1.0 + np.max(offered)
    with nogil:
        make_heap(&heap, n, pool)
        for u in range(n):
            set_key(&heap, u, -scale * wanted[u] - offered[u])
        for u in range(n):
            first, end, offered[u] = end, end + offered[u], 0
            set_key(&heap, u, 1)
            for e in range(first, end):
                ends[e, 0], ends[e, 1] = u, pop_least(&heap)
            for e in range(first, end):
                v = ends[e, 1]
                wanted[v] -= 1
                set_key(&heap, v, -scale * wanted[v] - offered[v])
            set_key(&heap, u, -scale * wanted[u])
            team.poll(EDGE_WORK * (1 + end - first))


cdef inline bint _belongs(const Memberships* of, node_t node, node_t label) noexcept nogil:
    cdef edge_t i
    for i in range(of.firsts[node], of.firsts[node + 1]):
        if of.labels[i] == label:
            return True
    return False


def take_seats(node_t[::1] seats, const edge_t[::1] sizes, const node_t[::1] needs, const node_t[::1] nodes,
               const edge_t[::1] firsts, const edge_t[::1] rows, uint64_t seed, Team team):
    """Give each membership a random seat in a community of more than `needs` nodes, or return None.

    `seats` holds each community's label once for each member, and is reordered to match `needs`. Sizes and
    needs fall, and the i-th seat meets the i-th need. Return the labels again, each at its place in `rows`.
    `firsts` is None unless some `nodes` repeat.
    """
    labels = np.full(seats.shape[0], OUTSIDE, np.int32)
    cdef node_t[::1] held = labels
    cdef Memberships memberships = Memberships(NULL, &held[0])
    if firsts is not None:
        memberships.firsts = &firsts[0]
    cdef edge_t i, seat, other, n_open = 0
    cdef Py_ssize_t n_large = 0
    cdef uint64_t key
    cdef int attempt = 0
    cdef bint seated = True
    with nogil:
        for i in range(seats.shape[0]):
            while n_large < sizes.shape[0] and sizes[n_large] > needs[i]:
                n_open += sizes[n_large]
                n_large += 1
            key = draw(seed, i)
            for attempt in range(SEAT_TRIES + SWAP_TRIES):
                seat = i + below(draw(key, 2 * attempt), n_open - i)
                seated = memberships.firsts == NULL or not _belongs(&memberships, nodes[i], seats[seat])
                if not seated and attempt >= SEAT_TRIES:
                    # The free seats are in the node's own communities, so an earlier node moves to one.
                    other = below(draw(key, 2 * attempt + 1), i)
                    seated = (sizes[seats[seat]] > needs[other]
                              and not _belongs(&memberships, nodes[other], seats[seat])
                              and not _belongs(&memberships, nodes[i], seats[other]))
                    if seated:
                        seats[seat], seats[other] = seats[other], seats[seat]
                        held[rows[other]] = seats[other]
                if seated:
                    break
            if not seated:
                break
            seats[i], seats[seat] = seats[seat], seats[i]
            held[rows[i]] = seats[i]
            team.poll(8 * (attempt + 1))
    return labels if seated else None


def fit_weights(const node_t[:, ::1] ends, const double[::1] strengths, Py_ssize_t offset, int n_rounds,
                Team team):
    """Return weights x[source] * x[offset + target] that add up to nearly `strengths`, by rescaling x."""
    cdef Py_ssize_t u, v, n = strengths.shape[0]
    cdef edge_t e
    cdef int _
    weights = np.empty(ends.shape[0])
    cdef double[::1] out = weights
    cdef double[:, ::1] state = np.tile([1.0, 0.0], (n, 1))  # x, and the sum of x over neighbours
    with nogil:
        for _ in range(n_rounds):
            for e in range(ends.shape[0]):
                u, v = ends[e, 0], offset + ends[e, 1]
                state[u, 1] += state[v, 0]
                state[v, 1] += state[u, 0]
                if e & POLL_MASK == POLL_MASK:
                    team.poll(POLL_MASK)
            for u in range(n):
                if state[u, 1] > 0:
                    # A full step would swing for ever.
                    state[u, 0], state[u, 1] = sqrt(state[u, 0] * strengths[u] / state[u, 1]), 0
        for e in range(ends.shape[0]):
            out[e] = state[ends[e, 0], 0] * state[offset + ends[e, 1], 0]
    return weights
