"""The exact greedy merging of Clauset, Newman and Moore (2004), without its quadratic cost around hubs.

Merging communities i and j gains weight(i, j) - rate * strength(i) * strength(j). The heavier of the two owns
the pair, as a line in its own strength, so its growth costs nothing until a different line comes out on top.
When the lighter one grows, the line goes stale, but it only overstates the gain: it is put right if it ever
wins. A merge walks the shorter of the two rows, and finds the other's pairs in a hash table.
"""

cimport cython
from libc.math cimport INFINITY
from libc.stdint cimport int32_t, uint32_t, uint64_t
from libc.stdlib cimport free, realloc
from libc.string cimport memset

from moiety.communities._tournament cimport (
    HEAT_LINES,
    Line,
    Tournament,
    expire_all,
    highest_line,
    set_line,
    tournament_bytes,
)
from moiety.core._heap cimport Heap, lower_key, make_heap, pop_least, set_key
from moiety.core._pool cimport Pool
from moiety.core._rows cimport Csr, Rows, scaled_weight
from moiety.core._shims cimport prefetch
from moiety.core._team cimport Team
from moiety.core._types cimport edge_t, node_t

import numpy as np


cdef struct Pair:
    double weight
    node_t owner  # -1 once the pair is gone
    node_t other
    int32_t slot  # of its line. Any other line of this pair is out of date


cdef struct Community:
    double strength
    Tournament owned
    int32_t n_pairs
    node_t last_member


cdef struct Member:
    # A community's row is its members' rows, in a chain. Gone pairs drop out when it is next walked.
    int32_t* pairs
    int32_t n_pairs
    node_t next


cdef struct Entry:
    uint32_t tag  # 0 if free
    int32_t pair


cdef inline uint64_t _hash(node_t a, node_t b) noexcept nogil:
    cdef uint64_t mixed = (<uint64_t>min(a, b) << 32 | <uint64_t>max(a, b)) * 0x9E3779B97F4A7C15ULL
    return (mixed ^ mixed >> 32) * 0xBF58476D1CE4E5B9ULL


@cython.final
@cython.no_gc_clear
cdef class _Merger:
    cdef Pool pool
    cdef Team team
    cdef double rate
    cdef node_t n_nodes
    cdef int32_t n_pairs
    cdef Pair* pairs
    cdef Community* communities
    cdef Member* members
    cdef int32_t* row
    cdef Heap heap  # of communities, by a bound on the best gain that they own, negated
    cdef Entry* table
    cdef int table_bits
    cdef edge_t table_room

    def __dealloc__(self):
        cdef node_t u
        for u in range(self.n_nodes):
            free(self.communities[u].owned.lines)

    cdef int start(self, const Csr* csr, const double* strengths) except -1 nogil:
        cdef int32_t* rows = <int32_t*>self.pool.take(csr.n_arcs, sizeof(int32_t))
        cdef node_t u, v, n = csr.n_nodes
        cdef int32_t p
        cdef edge_t e
        self.communities = <Community*>self.pool.zeros(n, sizeof(Community))
        self.n_nodes = n
        self.members = <Member*>self.pool.take(n, sizeof(Member))
        self.pairs = <Pair*>self.pool.take(csr.n_arcs // 2, sizeof(Pair))
        self.row = <int32_t*>self.pool.take(n, sizeof(int32_t))
        make_heap(&self.heap, n, self.pool)
        for u in range(n):
            self.members[u] = Member(rows + csr.indptr[u], 0, -1)
            self.communities[u].strength, self.communities[u].last_member = strengths[u], u
        for u in range(n):
            for e in range(csr.indptr[u], csr.indptr[u + 1]):
                v = csr.indices[e]
                if v > u:
                    self.pairs[self.n_pairs] = Pair(scaled_weight(csr, e), u, v, -1)
                    self._list_pair(u)
                    self._list_pair(v)
                    self.n_pairs += 1
            self.team.poll(csr.indptr[u + 1] - csr.indptr[u])
        for p in range(self.n_pairs):
            self._enter(p)
            self.team.poll(8)
        self.table_bits = 4
        while <edge_t>1 << self.table_bits < 2 * <edge_t>self.n_pairs:
            self.table_bits += 1
        self.table = <Entry*>self.pool.take(<edge_t>1 << self.table_bits, sizeof(Entry))
        return 0

    cdef inline void _list_pair(self, node_t u) noexcept nogil:
        self.members[u].pairs[self.members[u].n_pairs] = self.n_pairs
        self.members[u].n_pairs += 1
        self.communities[u].n_pairs += 1

    cdef int _refill_table(self) except -1 nogil:
        """A merged community's entries are never looked up again, so they are left until room runs out."""
        cdef int32_t p
        cdef const Pair* ahead
        memset(self.table, 0, sizeof(Entry) << self.table_bits)
        self.table_room = <edge_t>3 << (self.table_bits - 2)
        for p in range(self.n_pairs):
            ahead = &self.pairs[min(p + 16, self.n_pairs - 1)]
            if ahead.owner >= 0:
                prefetch(&self.table[_hash(ahead.owner, ahead.other) >> (64 - self.table_bits)])
            if self.pairs[p].owner >= 0:
                self._find_or_add(self.pairs[p].owner, self.pairs[p].other, p)
            if p % 4096 == 0:
                self.team.poll(4096)
        return 0

    cdef inline int32_t _find_or_add(self, node_t a, node_t b, int32_t pair) noexcept nogil:
        cdef uint64_t code = _hash(a, b), place = code >> (64 - self.table_bits)
        cdef uint32_t tag = <uint32_t>code | 1
        cdef const Pair* found
        while self.table[place].tag:
            if self.table[place].tag == tag:
                found = &self.pairs[self.table[place].pair]
                if (found.owner == a and found.other == b) or (found.owner == b and found.other == a):
                    return self.table[place].pair
            place = (place + 1) & ((<uint64_t>1 << self.table_bits) - 1)
        self.table[place] = Entry(tag, pair)
        self.table_room -= 1
        return pair

    cdef int _make_room(self, node_t owner) except -1 nogil:
        cdef Tournament* owned = &self.communities[owner].owned
        cdef int32_t slot, n_heats = 1, n_kept = 0
        cdef Pair* pair
        for slot in range(owned.n_lines):
            pair = &self.pairs[owned.lines[slot].item]
            if pair.owner == owner and pair.slot == slot:
                owned.lines[n_kept], pair.slot = owned.lines[slot], n_kept
                n_kept += 1
        while <edge_t>n_heats * HEAT_LINES <= <edge_t>n_kept + n_kept // 2:
            n_heats *= 2
        cdef Line* lines = <Line*>realloc(owned.lines, tournament_bytes(n_heats))
        if lines == NULL:
            with gil:
                raise MemoryError()
        owned[0] = Tournament(lines, n_kept, n_heats)
        expire_all(owned)
        return 0

    cdef inline int _enter(self, int32_t p) except -1 nogil:
        """Give a pair a true line, with its heavier end."""
        cdef Pair* pair = &self.pairs[p]
        if self.communities[pair.other].strength > self.communities[pair.owner].strength:
            pair.owner, pair.other, pair.slot = pair.other, pair.owner, -1
        cdef Community* owner = &self.communities[pair.owner]
        if pair.slot < 0:
            if owner.owned.n_lines == owner.owned.n_heats * HEAT_LINES:
                self._make_room(pair.owner)
            pair.slot = owner.owned.n_lines
            owner.owned.n_lines += 1
        cdef double slope = self.rate * self.communities[pair.other].strength
        set_line(&owner.owned, pair.slot, Line(pair.weight, slope, p))
        lower_key(&self.heap, pair.owner, slope * owner.strength - pair.weight)
        return 0

    cdef int32_t _best_pair(self, node_t owner) except -2 nogil:
        """Return the best pair that a community owns, or -1, and make its key in the heap exact."""
        cdef Community* community = &self.communities[owner]
        cdef const Pair* pair
        cdef int32_t slot
        cdef Line line
        while True:
            slot = highest_line(&community.owned, community.strength)
            if slot < 0:
                return -1
            line = community.owned.lines[slot]
            pair = &self.pairs[line.item]
            if pair.owner != owner or pair.slot != slot:
                set_line(&community.owned, slot, Line(-INFINITY, 0, line.item))
            elif line.slope != self.rate * self.communities[pair.other].strength:
                self._enter(line.item)
            else:
                set_key(&self.heap, owner, line.slope * community.strength - line.weight)
                return line.item
            self.team.poll(16)

    cdef int32_t _read_row(self, node_t small, node_t large) noexcept nogil:
        """Copy the smaller community's pairs to `row`, and hand its members to the larger."""
        cdef node_t u = small
        cdef int32_t i, p, n_kept, n = 0
        cdef Member* member
        cdef Community* keeper = &self.communities[large]
        while u >= 0:
            member, n_kept = &self.members[u], 0
            for i in range(member.n_pairs):
                p = member.pairs[n_kept] = self.row[n + n_kept] = member.pairs[i]
                n_kept += self.pairs[p].owner >= 0
            member.n_pairs, n = n_kept, n + n_kept
            if n_kept:
                self.members[keeper.last_member].next, keeper.last_member = u, u
            u = member.next
        self.members[keeper.last_member].next = -1
        return n

    cdef int _merge(self, node_t large, node_t small) except -1 nogil:
        cdef Community* keeper = &self.communities[large]
        cdef int32_t i, p, twin, n = self._read_row(small, large)
        cdef Pair* pair
        cdef node_t k
        keeper.strength += self.communities[small].strength
        keeper.n_pairs -= 1
        free(self.communities[small].owned.lines)
        self.communities[small].owned = Tournament(NULL, 0, 0)
        for i in range(n):
            k = self.pairs[self.row[i]].owner ^ self.pairs[self.row[i]].other ^ small
            prefetch(&self.table[_hash(large, k) >> (64 - self.table_bits)])
            prefetch(&self.communities[k])
        for i in range(n):
            if self.table_room <= 0:
                self._refill_table()
            p = self.row[i]
            pair = &self.pairs[p]
            k = pair.owner ^ pair.other ^ small
            twin = self._find_or_add(large, k, p)
            if twin != p:
                self.pairs[twin].weight += pair.weight
                pair.owner = -1
                self.communities[k].n_pairs -= 1
                self._enter(twin)
                continue
            keeper.n_pairs += 1
            if pair.owner == k:
                pair.other = large
            else:
                pair.owner, pair.slot = large, -1
                self._enter(p)
        return self.team.poll(64 * <edge_t>n + 64)

    cdef node_t run(self, node_t* merges) except -1 nogil:
        cdef node_t owner, other, n_merges = 0
        cdef int32_t p
        while self.heap.n:
            owner = self.heap.items[0]
            p = self._best_pair(owner)
            if p < 0:
                set_key(&self.heap, owner, -INFINITY)
                pop_least(&self.heap)
            elif self.heap.keys[self.heap.places[owner]] == self.heap.keys[0]:
                other, self.pairs[p].owner = self.pairs[p].other, -1
                merges[2 * <edge_t>n_merges], merges[2 * <edge_t>n_merges + 1] = owner, other
                n_merges += 1
                self.team.fraction = <double>n_merges / self.n_nodes
                if self.communities[owner].n_pairs >= self.communities[other].n_pairs:
                    self._merge(owner, other)
                else:
                    self._merge(other, owner)
        return n_merges


def merge_greedily(Rows rows, const double[::1] strengths, double rate, Team team):
    """Return a node of each of the two communities of every merge, until no edge joins two. Needs a node."""
    merges = np.empty((rows.csr.n_nodes, 2), np.int32)
    cdef node_t[:, ::1] view = merges
    cdef _Merger merger = _Merger()
    cdef node_t n_merges
    merger.pool, merger.team, merger.rate = Pool(), team, rate
    with nogil:
        merger.start(&rows.csr, &strengths[0])
        n_merges = merger.run(&view[0, 0])
    return merges[:n_merges]
