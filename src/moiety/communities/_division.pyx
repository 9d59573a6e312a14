"""Girvan and Newman's removal of edges, recomputing only what each removal changes.

An edge u-v lies on shortest paths only between a node that is nearer to u and one that is nearer to v, and
only its own block sees those paths change. So searches from the smaller of the two sides, with the edge and
without it, give the change in every score. If the edge was a bridge, one search from each end does.
"""

cimport cython
from libc.math cimport INFINITY
from libc.stdint cimport INT32_MAX, uint8_t, uint64_t
from libc.string cimport memcpy, memset

from moiety.communities._pieces cimport Component
from moiety.core._pool cimport Pool
from moiety.core._random cimport draw, uniform
from moiety.core._rows cimport Csr
from moiety.core._sets cimport find_root
from moiety.core._team cimport Team, n_pieces
from moiety.core._types cimport edge_t, node_t
from moiety.ranking._brandes cimport Brandes
from moiety.ranking._search cimport Pairs

import numpy as np

cdef enum:
    LEAF_EDGES = 64

cdef double TIE = 1 - 1e-9
# A sample may miss even the pair that an edge joins, and 0 times the factor of a weightless edge is NaN.
cdef double LEAST_SCORE = 1e-18


cdef void _hops_from(node_t start, const Csr* rows, const Csr* more_rows, node_t* hops,
                     node_t* queue) noexcept nogil:
    cdef node_t u, v, n_done = 0, n_queued = 1
    cdef const Csr* side
    cdef edge_t e
    for u in range(rows.n_nodes):
        hops[u] = INT32_MAX
    queue[0], hops[start] = start, 0
    while n_done < n_queued < rows.n_nodes:
        u, side = queue[n_done], rows
        n_done += 1
        while side != NULL:
            for e in range(side.indptr[u], side.indptr[u + 1]):
                v = side.indices[e]
                if hops[v] == INT32_MAX:
                    queue[n_queued], hops[v] = v, hops[u] + 1
                    n_queued += 1
            side = more_rows if side == rows else NULL


cdef void _make_loop(const Csr* rows, node_t u, node_t v) noexcept nogil:
    cdef edge_t e = rows.indptr[u]
    while rows.indices[e] != v:
        e += 1
    (<node_t*>rows.indices)[e] = u


@cython.final
cdef class _Ranking:
    """The edges by score times factor, as a tree of maxima over runs of edges."""

    cdef node_t n_edges
    cdef double* scores  # minus infinity for an edge that is gone
    cdef const double* factors
    cdef Py_ssize_t n_leaves
    cdef double* highest
    cdef uint8_t* is_stale

    cdef int start(self, node_t n_edges, const double* factors, Pool pool) except -1:
        self.n_edges, self.factors, self.n_leaves = n_edges, factors, 1
        while self.n_leaves < n_pieces(n_edges, LEAF_EDGES):
            self.n_leaves *= 2
        self.scores = <double*>pool.zeros(n_edges, sizeof(double))
        self.highest = <double*>pool.take(2 * self.n_leaves, sizeof(double))
        self.is_stale = <uint8_t*>memset(pool.take(2 * self.n_leaves, 1), 1, 2 * self.n_leaves)
        return 0

    cdef inline void set_score(self, edge_t edge, double score) noexcept nogil:
        cdef Py_ssize_t i = self.n_leaves + edge // LEAF_EDGES
        self.scores[edge] = score
        while i and not self.is_stale[i]:
            self.is_stale[i], i = True, i >> 1

    cdef double top(self, Py_ssize_t i) noexcept nogil:
        cdef double highest = -INFINITY
        cdef edge_t e, first = (i - self.n_leaves) * LEAF_EDGES
        if self.is_stale[i]:
            if i < self.n_leaves:
                highest = max(self.top(2 * i), self.top(2 * i + 1))
            else:
                for e in range(first, min(first + LEAF_EDGES, self.n_edges)):
                    highest = max(highest, self.scores[e] * self.factors[e])
            self.highest[i], self.is_stale[i] = highest, False
        return self.highest[i]

    cdef node_t list_from(self, Py_ssize_t i, double least, node_t* edges, node_t most) noexcept nogil:
        """List the first edges that reach `least`, and return their number."""
        cdef edge_t e, first = (i - self.n_leaves) * LEAF_EDGES
        cdef node_t n = 0
        if most == 0 or self.highest[i] < least:
            return 0
        if i < self.n_leaves:
            n = self.list_from(2 * i, least, edges, most)
            return n + self.list_from(2 * i + 1, least, edges + n, most - n)
        for e in range(first, min(first + LEAF_EDGES, self.n_edges)):
            if n < most and self.scores[e] * self.factors[e] >= least:
                edges[n] = <node_t>e
                n += 1
        return n


@cython.final
cdef class _Divider:
    cdef Team team
    cdef Pool pool
    cdef Brandes brandes
    cdef _Ranking ranking
    cdef bint directed
    cdef node_t n_samples
    cdef uint64_t key
    cdef const node_t* ends
    cdef node_t n_parts
    cdef dict components  # by the root of their nodes
    cdef node_t* roots  # by node, as disjoint sets
    cdef node_t* places  # by node: its number in its component
    cdef node_t* piece_of_edge
    cdef edge_t n_arcs
    # Scratch. The first three hold two arrays each.
    cdef double* changes  # by arc
    cdef double* weights  # by copy
    cdef node_t* hops
    cdef node_t* queue
    cdef node_t* old_indices

    cdef int start(self, node_t n_nodes, node_t n_edges, const double* factors) except -1:
        cdef Pool pool = self.pool
        cdef node_t e, n_linked = 0
        self.n_arcs = <edge_t>n_edges * (2 - self.directed)
        self.brandes = Brandes(n_nodes, self.n_arcs, True, self.team)
        self.ranking, self.components = _Ranking(), {}
        self.ranking.start(n_edges, factors, pool)
        self.roots = <node_t*>pool.take(n_nodes, sizeof(node_t))
        self.places = <node_t*>pool.take(n_nodes, sizeof(node_t))
        self.piece_of_edge = <node_t*>pool.take(n_edges, sizeof(node_t))
        self.changes = <double*>pool.zeros(2 * self.n_arcs, sizeof(double))
        self.weights = <double*>pool.take(2 * <edge_t>n_nodes, sizeof(double))
        self.hops = <node_t*>pool.take(2 * <edge_t>n_nodes, sizeof(node_t))
        self.queue = <node_t*>pool.take(n_nodes, sizeof(node_t))
        self.old_indices = <node_t*>pool.take(self.n_arcs, sizeof(node_t))
        cdef node_t* edges = <node_t*>pool.take(n_edges, sizeof(node_t))
        for e in range(n_edges):
            edges[n_linked] = e
            if self.ends[2 * <edge_t>e] == self.ends[2 * <edge_t>e + 1]:
                self.ranking.set_score(e, -INFINITY)
            else:
                n_linked += 1
        self.n_parts = n_nodes
        for component in self._components_of(edges, n_linked):
            self.n_parts -= (<Component>component).n_nodes - 1
            self._score_afresh(component)
        return 0

    cdef list _components_of(self, const node_t* edges, node_t n_edges):
        """Build and file the components of those of these edges that are left."""
        cdef const double* scores = self.ranking.scores
        cdef node_t* roots = self.roots
        cdef node_t* edge_counts = self.queue
        cdef const node_t* pair
        cdef node_t i, u, v, root, last_root = -1
        cdef int end
        cdef Component component = None
        cdef list made = []
        for i in range(n_edges):
            for end in range(2):
                u = self.ends[2 * <edge_t>edges[i] + end]
                roots[u], self.places[u], edge_counts[u] = u, -1, 0
        for i in range(n_edges):
            if scores[edges[i]] > -INFINITY:
                pair = self.ends + 2 * <edge_t>edges[i]
                u, v = find_root(roots, pair[0]), find_root(roots, pair[1])
                edge_counts[min(u, v)] += 1
                if u != v:
                    roots[max(u, v)] = min(u, v)
                    edge_counts[min(u, v)] += edge_counts[max(u, v)]
        for i in range(n_edges):
            if scores[edges[i]] == -INFINITY:
                continue
            pair = self.ends + 2 * <edge_t>edges[i]
            root = find_root(roots, pair[0])
            if edge_counts[root]:
                self.components[root] = component = Component(self.directed)
                component.edges = <node_t*>component.pool.take(edge_counts[root], sizeof(node_t))
                edge_counts[root] = 0
                made.append(component)
            elif root != last_root:
                component = self.components[root]
            last_root, component.edges[component.n_edges] = root, edges[i]
            component.n_edges += 1
            for end in range(2):
                if self.places[pair[end]] < 0:
                    self.places[pair[end]] = component.n_nodes
                    component.n_nodes += 1
        for component in made:
            with nogil:
                component.build(self.ends, self.places, self.team)
                self._file_pieces(component)
        return made

    cdef void _file_pieces(self, Component component) noexcept nogil:
        cdef node_t number
        cdef Csr rows
        cdef edge_t e
        for number in range(component.n_pieces()):
            rows = component.piece(number).forward
            for e in range(rows.indptr[0], rows.indptr[rows.n_nodes]):
                self.piece_of_edge[component.edge_of_arc[e]] = number

    cdef int _apply_changes(self, Component component, edge_t first, edge_t end, bint afresh) except -1 nogil:
        cdef const double* scores = self.ranking.scores
        cdef edge_t e, edge
        self.brandes.finish()
        for e in range(first, end if afresh else first):
            edge = component.edge_of_arc[e]
            self.ranking.set_score(edge, -INFINITY if scores[edge] == -INFINITY else LEAST_SCORE)
        for e in range(first, end):
            edge = component.edge_of_arc[e]
            self.ranking.set_score(edge, scores[edge] + self.changes[e])
            self.changes[e] = 0
        return 0

    cdef int _queue_all(self, Pairs pairs) except -1 nogil:
        """Queue the scores of a piece; if it is too large, the lesser of two estimates.

        A source's own edges carry all its paths, so one estimate alone would overrate them.
        """
        cdef double* changes = self.changes + pairs.forward.indptr[0]
        cdef node_t u, n = pairs.forward.n_nodes
        if n <= self.n_samples:
            return self.brandes.queue(pairs, changes)
        cdef const double* sizes = pairs.sources
        cdef double* drawn
        cdef double gap, ahead, total = 0
        cdef edge_t e
        cdef int half
        for u in range(n):
            total += sizes[u]
        pairs.factor = gap = total / (self.n_samples // 2)
        for half in range(2):
            # Evenly spaced draws over the nodes that the copies stand for.
            self.key = draw(self.key, 0)
            pairs.sources = drawn = self.weights + half * <edge_t>n
            ahead = gap * (1 - uniform(self.key))
            for u in range(n):
                drawn[u], ahead = 0, ahead - sizes[u]
                while ahead < 0:
                    drawn[u], ahead = drawn[u] + 1, ahead + gap
            self.brandes.queue(pairs, changes + half * self.n_arcs)
        self.brandes.finish()
        for e in range(pairs.forward.n_arcs):
            changes[e], changes[self.n_arcs + e] = min(changes[e], changes[self.n_arcs + e]), 0
        return 0

    cdef int _score_afresh(self, Component component) except -1:
        cdef node_t number
        component.n_nodes_when_scored = component.n_nodes
        with nogil:
            for number in range(component.n_pieces()):
                self._queue_all(component.piece(number))
            return self._apply_changes(component, 0, <edge_t>component.n_edges * (2 - self.directed), True)

    cdef int _forget_far_side(self, Component component, node_t end, node_t n_lost) except -1 nogil:
        """Take out the paths that left by a bridge at `end`, to so many nodes, and those that came back."""
        cdef node_t number
        cdef Pairs pairs
        memset(self.weights, 0, component.n_nodes * sizeof(double))
        self.weights[self.places[end]] = 1
        component.blocks.spread(self.weights, self.weights, self.pool)
        for number in range(component.n_pieces()):
            pairs = component.piece(number)
            pairs.sources, pairs.factor = self.weights + component.blocks.starts[number], -2.0 * n_lost
            self.brandes.queue(pairs, self.changes + pairs.forward.indptr[0])
        return self._apply_changes(component, 0, 2 * <edge_t>component.n_edges, False)

    cdef int _cut_inside(self, Component component, node_t edge) except -1 nogil:
        """Remove an edge from its piece. Return 0 if that splits it; else bring its scores up to date."""
        cdef Pairs after = component.piece(self.piece_of_edge[edge]), before = after
        cdef edge_t first = after.forward.indptr[0], n_arcs = after.forward.n_arcs, arc = first
        cdef node_t s, u = 0, n = after.forward.n_nodes, n_sources = 0
        cdef node_t* to_u = self.hops
        cdef node_t* to_v = self.hops + n
        while component.edge_of_arc[arc] != edge:
            arc += 1
        while after.forward.indptr[u + 1] <= arc:
            u += 1
        cdef node_t v = after.forward.indices[arc]
        memcpy(self.old_indices + first, after.forward.indices + first, n_arcs * sizeof(node_t))
        _make_loop(&after.forward, u, v)
        _make_loop(&after.backward, v, u)
        _hops_from(u, &after.backward, &after.forward if self.directed else NULL, to_u, self.queue)
        if to_u[v] == INT32_MAX:
            return 0
        if self.directed:
            _hops_from(u, &after.backward, NULL, to_u, self.queue)
        _hops_from(v, &after.backward, NULL, to_v, self.queue)
        for s in range(n):
            self.weights[s] = after.sources[s] * (to_u[s] < to_v[s])
            self.weights[n + s] = after.targets[s] * (self.directed or to_v[s] < to_u[s])
            n_sources += to_u[s] < to_v[s]
        cdef bint afresh = n > self.n_samples or (self.directed and n_sources > n // 2)
        if afresh:
            self._queue_all(after)
        else:
            after.sources, after.targets, after.factor = self.weights, self.weights + n, 2 - self.directed
            before = after
            before.factor, before.forward.indices = -after.factor, self.old_indices
            if not self.directed:
                before.backward = before.forward
            self.brandes.queue(before, self.changes + first)
            self.brandes.queue(after, self.changes + first)
        self._apply_changes(component, first, first + n_arcs, afresh)
        return 1

    cdef int remove(self, node_t edge) except -1:
        cdef const node_t* pair = self.ends + 2 * <edge_t>edge
        cdef node_t end, root = find_root(self.roots, pair[0])
        cdef Component part, component = self.components[root]
        cdef bint is_whole
        self.ranking.set_score(edge, -INFINITY)
        with nogil:
            is_whole = self._cut_inside(component, edge)
        component.n_removed += 1
        self.n_parts += not is_whole
        if is_whole and 16 * <edge_t>component.n_removed < component.n_edges + 64:
            return 0
        del self.components[root]
        for part in self._components_of(component.edges, component.n_edges):
            part.n_nodes_when_scored = component.n_nodes_when_scored
            if is_whole:
                continue
            # Starting over as a part shrinks keeps the rounding of its larger past far below a tie.
            if self.directed or component.n_nodes > self.n_samples or (
                2 * <edge_t>part.n_nodes <= part.n_nodes_when_scored
            ):
                self._score_afresh(part)
                continue
            end = pair[0] if self.components.get(find_root(self.roots, pair[0])) is part else pair[1]
            with nogil:
                self._forget_far_side(part, end, component.n_nodes - part.n_nodes)
        return 0


def remove_edges(node_t n_nodes, const node_t[:, ::1] ends, const double[::1] factors, bint directed,
                 node_t n_parts, bint all_ties, node_t n_samples, uint64_t seed, Team team):
    """Remove edges by betweenness times factor until there are so many weak components.

    Returns the edges, the round of each from 0, and the number of components that are left.
    """
    cdef node_t i, n_tied, n_removed = 0, n_rounds = 0, n_edges = ends.shape[0]
    removed, rounds = np.empty(n_edges, np.int32), np.empty(n_edges, np.int32)
    if n_edges == 0:
        return removed, rounds, n_nodes
    cdef node_t[::1] edges = removed, round_of = rounds
    cdef _Divider divider = _Divider()
    divider.team, divider.pool, divider.ends, divider.directed = team, Pool(), &ends[0, 0], directed
    divider.n_samples, divider.key = n_samples, seed
    divider.start(n_nodes, n_edges, &factors[0])
    while divider.n_parts < n_parts:
        n_tied = divider.ranking.list_from(
            1, divider.ranking.top(1) * TIE, &edges[n_removed], n_edges if all_ties else 1
        )
        for i in range(n_removed, n_removed + n_tied):
            divider.remove(edges[i])
            round_of[i] = n_rounds
            team.advance(max(<double>i / n_edges, <double>(divider.n_parts - 1) / n_parts))
        n_removed, n_rounds = n_removed + n_tied, n_rounds + 1
    return removed[:n_removed], rounds[:n_removed], divider.n_parts
