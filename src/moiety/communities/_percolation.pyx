"""Joins cliques that share k - 1 nodes, without a matrix of their overlaps.

Where maximal cliques are few, each is compared with the earlier ones at its nodes. Those are kept in groups
that are known to be joined, so one success settles a whole group. Where k-cliques are fewer, each joins its
faces of k - 1 nodes, which are found in a hash table (Kumpula, Kivelä, Kaski and Saramäki, 2008).
"""

cimport cython
from libc.stdint cimport int64_t, uint64_t
from libc.stdlib cimport free
from libc.string cimport memcmp, memcpy, memset

from moiety.core._pool cimport Pool
from moiety.core._random cimport draw
from moiety.core._sets cimport find_root, singletons
from moiety.core._shims cimport lowest_bit
from moiety.core._team cimport Team
from moiety.core._types cimport node_t
from moiety.structure._locality cimport Local, Oriented, copy_sorted, count_common, fill_set

import numpy as np


cdef struct Membership:
    node_t clique
    node_t next  # in its group
    node_t last  # these two hold in a group's first membership
    node_t next_group


cdef struct Node:
    node_t first_group
    node_t n_cliques
    node_t marked_by  # the clique that is being added, if it holds this node
    node_t skipped_by


@cython.final
cdef class _Overlaps:
    cdef const node_t* members
    cdef node_t* starts
    cdef node_t* parents
    cdef node_t* tested_by
    cdef Membership* memberships
    cdef Node* nodes
    cdef Py_ssize_t k
    cdef int64_t work

    cdef bint _reaches(self, node_t clique, node_t membership) noexcept nogil:
        cdef node_t i, other, n_shared
        while membership >= 0:
            other, membership = self.memberships[membership].clique, self.memberships[membership].next
            self.work += 4
            if self.tested_by[other] != clique:
                self.tested_by[other], n_shared = clique, 0
                for i in range(self.starts[other], self.starts[other + 1]):
                    n_shared += self.nodes[self.members[i]].marked_by == clique
                if n_shared >= self.k - 1:
                    return True
        return False

    cdef void _file(self, node_t clique, node_t own, bint probes) noexcept nogil:
        """Start a group at one of the clique's nodes, and move into it those that the clique is joined to."""
        cdef Node* node = &self.nodes[self.members[own]]
        cdef Membership* first = &self.memberships[own]
        cdef node_t* link = &first.next_group
        cdef node_t group, root
        first[0] = Membership(clique, -1, own, node.first_group)
        node.first_group, node.n_cliques = own, node.n_cliques + 1
        while link[0] >= 0:
            group = link[0]
            root = find_root(self.parents, self.memberships[group].clique)
            if root != find_root(self.parents, clique) and probes and self._reaches(clique, group):
                self.parents[find_root(self.parents, clique)] = root
            if root == find_root(self.parents, clique):
                self.memberships[first.last].next, first.last = group, self.memberships[group].last
                link[0] = self.memberships[group].next_group
            elif probes:
                link = &self.memberships[group].next_group
            else:
                break

    cdef void add(self, node_t clique) noexcept nogil:
        cdef node_t i, first = self.starts[clique], end = self.starts[clique + 1]
        cdef Node* node
        cdef Node* busiest
        for i in range(first, end):
            self.nodes[self.members[i]].marked_by = clique
        # An overlap of k - 1 nodes cannot lie within the k - 2 busiest, so those need no probing.
        for _ in range(self.k - 2):
            busiest = NULL
            for i in range(first, end):
                node = &self.nodes[self.members[i]]
                if node.skipped_by != clique and (busiest == NULL or node.n_cliques > busiest.n_cliques):
                    busiest = node
            busiest.skipped_by = clique
        for i in range(first, end):
            if self.nodes[self.members[i]].skipped_by != clique:
                self._file(clique, i, True)
        for i in range(first, end):
            if self.nodes[self.members[i]].skipped_by == clique:
                self._file(clique, i, False)
        self.work += self.k * (end - first)


def join_cliques(const node_t[::1] sizes, const node_t[::1] members, node_t n_nodes, Py_ssize_t k, Team team):
    """Return a label for each clique. There is one at least, and each has at least k nodes."""
    cdef node_t clique, n = <node_t>sizes.shape[0]
    labels = np.empty(n, np.int32)
    cdef node_t[::1] view = labels
    cdef Pool pool = Pool()
    cdef _Overlaps overlaps = _Overlaps()
    overlaps.members, overlaps.k, overlaps.parents = &members[0], k, singletons(n, pool)
    overlaps.starts = <node_t*>pool.zeros(n + 1, sizeof(node_t))
    overlaps.tested_by = <node_t*>memset(pool.take(n, sizeof(node_t)), 255, n * sizeof(node_t))
    overlaps.memberships = <Membership*>pool.take(members.shape[0], sizeof(Membership))
    overlaps.nodes = <Node*>memset(pool.take(n_nodes, sizeof(Node)), 255, n_nodes * sizeof(Node))
    with nogil:
        for clique in range(n):
            overlaps.starts[clique + 1], overlaps.work = overlaps.starts[clique] + sizes[clique], 0
            overlaps.add(clique)
            team.poll(overlaps.work)
        for clique in range(n):
            view[clique] = find_root(overlaps.parents, clique)
    return labels


@cython.final
@cython.no_gc_clear
cdef class Faces:
    """Walks the k-cliques, to count them or to join their faces."""

    cdef Oriented graph
    cdef Local local
    cdef Py_ssize_t k
    cdef Py_ssize_t most_faces
    cdef int64_t budget  # while counting; else -1
    cdef Pool pool
    cdef node_t* chosen
    cdef node_t* clique  # the same, sorted
    cdef Pool table_pool
    cdef Py_ssize_t n_faces
    cdef Py_ssize_t capacity
    cdef node_t* faces
    cdef node_t* parents
    cdef node_t* slots  # twice the capacity; -1 if free

    def __cinit__(self, Oriented graph, Py_ssize_t k, Py_ssize_t most_faces):
        self.graph, self.k, self.most_faces, self.pool = graph, k, most_faces, Pool()
        self.chosen = <node_t*>self.pool.take(k, sizeof(node_t))
        self.clique = <node_t*>self.pool.take(k, sizeof(node_t))

    def __dealloc__(self):
        free(self.local.rows)

    def are_fewer_than(self, int64_t limit):
        """Return whether the k-cliques and the smaller ones on the way to them are fewer."""
        self.budget = limit
        return self._walk()

    def join(self):
        """Return a label for each face, and the faces' nodes. Raises OverflowError if they are too many."""
        self.budget = -1
        self._grow()
        self._walk()
        labels, nodes = np.empty(self.n_faces, np.int32), np.empty(self.n_faces * (self.k - 1), np.int32)
        cdef node_t[::1] label_view = labels, node_view = nodes
        cdef Py_ssize_t i
        for i in range(self.n_faces):
            label_view[i] = find_root(self.parents, <node_t>i)
        for i in range(node_view.shape[0]):
            node_view[i] = self.faces[i]
        return labels, nodes

    cdef int _walk(self) except -1:
        cdef node_t centre, n = self.graph.full.n_nodes
        with nogil:
            for centre in range(n):
                if self.graph.later_starts[centre + 1] - self.graph.later_starts[centre] < self.k - 1:
                    continue
                if self.graph.gather(centre, False, &self.local, 0) < 0:
                    with gil:
                        raise MemoryError()
                fill_set(self.local.spare, self.local.n_later, self.local.n_words)
                self.chosen[0], self.graph.team.fraction = centre, <double>centre / n
                self._extend(1)
                if self.budget == 0:
                    return False
        return True

    cdef int _extend(self, Py_ssize_t size) except -1 nogil:
        cdef Py_ssize_t i, word, place, n_words = self.local.n_words
        cdef uint64_t* candidates = self.local.spare + (size - 1) * n_words
        cdef Py_ssize_t n_left = count_common(candidates, candidates, n_words)
        self.graph.team.poll(8 * n_left + 1)
        if self.budget >= 0:
            self.budget = max(self.budget - n_left, 0)
            if self.budget == 0 or size == self.k - 1:
                return 0
        for word in range(n_words):
            while candidates[word] and size + n_left >= self.k:
                place = 64 * word + lowest_bit(candidates[word])
                candidates[word] &= candidates[word] - 1
                self.chosen[size], n_left = self.local.nodes[place], n_left - 1
                if size == self.k - 1:
                    self._join_faces()
                    continue
                for i in range(n_words):
                    candidates[n_words + i] = candidates[i] & self.local.rows[place * n_words + i]
                self._extend(size + 1)
        return 0

    cdef int _join_faces(self) except -1 nogil:
        cdef Py_ssize_t i, j, width = self.k - 1
        cdef node_t root, first_root = -1
        cdef node_t* face
        if self.n_faces + self.k >= self.capacity:
            with gil:
                self._grow()
        copy_sorted(self.chosen, self.k, self.clique)
        for i in range(self.k):
            face = self.faces + self.n_faces * width
            for j in range(width):
                face[j] = self.clique[j + (j >= i)]
            self.parents[self.n_faces] = <node_t>self.n_faces
            root = self._find_or_add(<node_t>self.n_faces)
            self.n_faces += root == self.n_faces
            root = find_root(self.parents, root)
            first_root = root if i == 0 else first_root
            self.parents[max(root, first_root)] = min(root, first_root)
            first_root = min(root, first_root)
        return 0

    cdef inline node_t _find_or_add(self, node_t number) noexcept nogil:
        cdef Py_ssize_t j, width = self.k - 1
        cdef const node_t* face = self.faces + number * width
        cdef uint64_t slot = 0, mask = 2 * self.capacity - 1
        for j in range(width):
            slot = slot * 0x100000001B3ULL + face[j]
        slot = draw(slot, 0) & mask
        while self.slots[slot] >= 0:
            if memcmp(self.faces + self.slots[slot] * width, face, width * sizeof(node_t)) == 0:
                return self.slots[slot]
            slot = (slot + 1) & mask
        self.slots[slot] = number
        return number

    cdef int _grow(self) except -1:
        if self.n_faces > self.most_faces:
            raise OverflowError()
        cdef Pool pool = Pool()
        cdef Py_ssize_t i, width = self.k - 1
        self.capacity = max(2 * self.capacity, 1 << 16)
        cdef node_t* faces = <node_t*>pool.take(self.capacity * width, sizeof(node_t))
        cdef node_t* parents = <node_t*>pool.take(self.capacity, sizeof(node_t))
        self.slots = <node_t*>pool.take(2 * self.capacity, sizeof(node_t))
        memset(self.slots, 255, 2 * self.capacity * sizeof(node_t))
        if self.n_faces:
            memcpy(faces, self.faces, self.n_faces * width * sizeof(node_t))
            memcpy(parents, self.parents, self.n_faces * sizeof(node_t))
        self.faces, self.parents, self.table_pool = faces, parents, pool
        for i in range(self.n_faces):
            self._find_or_add(<node_t>i)
            self.graph.team.poll(8)
        return 0
