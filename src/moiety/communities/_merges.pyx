"""Turns a sequence of pairs of nodes into a dendrogram's arrays, and finds the modularity at every level."""

from libc.stdint cimport INT32_MAX, int64_t

from moiety.core._heap cimport Heap, lower_key, make_heap, pop_least
from moiety.core._pool cimport Pool
from moiety.core._rows cimport Csr, Rows, scaled_weight
from moiety.core._team cimport Team
from moiety.core._types cimport edge_t, node_t

import numpy as np


cdef struct Link:
    # The smaller tree goes under the larger, and paths are never shortened: they record when nodes met.
    node_t parent
    node_t merge


cdef struct Cluster:
    double outgoing
    double incoming
    double number  # as SciPy counts clusters
    node_t size
    node_t first
    node_t last


cdef struct Forest:
    node_t n_nodes
    node_t n_merges
    Link* links
    Cluster* clusters
    node_t* next_leaf
    double* linkage
    double* expected
    node_t* seams


cdef inline node_t _root(const Link* links, node_t u) noexcept nogil:
    while links[u].merge != INT32_MAX:
        u = links[u].parent
    return u


cdef void _join(Forest* forest, node_t u, node_t v) noexcept nogil:
    if forest.clusters[u].number > forest.clusters[v].number:
        u, v = v, u
    cdef Cluster left = forest.clusters[u], right = forest.clusters[v]
    cdef Py_ssize_t merge = forest.n_merges
    cdef double* row = forest.linkage + 4 * merge
    row[0], row[1], row[3] = left.number, right.number, left.size + right.size
    forest.expected[merge] = left.outgoing * right.incoming + left.incoming * right.outgoing
    forest.next_leaf[left.last], forest.seams[merge] = right.first, left.last
    if left.size < right.size:
        u, v = v, u
    forest.links[v] = Link(u, forest.n_merges)
    forest.clusters[u] = Cluster(
        left.outgoing + right.outgoing, left.incoming + right.incoming, forest.n_nodes + merge,
        left.size + right.size, left.first, right.last
    )
    forest.n_merges += 1


cdef int _join_the_rest(Forest* forest, const double* outgoing, const double* incoming,
                        Pool pool) except -1 nogil:
    """Join the two lightest parts, which costs the least modularity, until one is left. Return its root."""
    cdef Heap heap
    cdef double weight
    cdef node_t u, v, n = forest.n_nodes
    # Parts go by their first nodes, and are weighed anew, so that it does not matter how they were formed.
    cdef node_t* first_of_root = <node_t*>pool.take(n, sizeof(node_t))
    cdef double* weights = <double*>pool.zeros(n, sizeof(double))
    for u in range(n - 1, -1, -1):
        v = _root(forest.links, u)
        first_of_root[v], weights[v] = u, weights[v] + outgoing[u] + incoming[u]
    make_heap(&heap, n, pool)
    for u in range(n):
        if first_of_root[_root(forest.links, u)] == u:
            lower_key(&heap, u, weights[_root(forest.links, u)])
    while heap.n > 1:
        weight = heap.keys[0]
        u = pop_least(&heap)
        weight += heap.keys[0]
        v = pop_least(&heap)
        _join(forest, _root(forest.links, u), _root(forest.links, v))
        lower_key(&heap, u, weight)
    return _root(forest.links, 0)


cdef int _add_inside(const Csr* csr, bint directed, const Link* links, double* inside,
                     Team team) except -1 nogil:
    """Add each edge's weight at 1 more than the merge that brings its ends together; a loop's at 0."""
    cdef node_t u, a, b, merge
    cdef edge_t e
    for u in range(csr.n_nodes):
        for e in range(csr.indptr[u], csr.indptr[u + 1]):
            a, b, merge = u, csr.indices[e], -1
            if b > a and not directed:
                break
            while a != b:
                if links[a].merge > links[b].merge:
                    a, b = b, a
                a, merge = links[a].parent, links[a].merge
            inside[merge + 1] += scaled_weight(csr, e)
        team.poll(csr.indptr[u + 1] - csr.indptr[u])
    return 0


def link_pairs(Rows rows, bint directed, const node_t[:, ::1] pairs, const double[::1] outgoing,
               const double[::1] incoming, Team team):
    """Join each pair's clusters in turn, and then what is left.

    Returns the linkage without heights, the pairs that joined something, the leaf order, the seams, and what
    each merge adds to the weight inside (after that of the loops) and to the products of strengths.
    """
    cdef node_t u, v, n = rows.csr.n_nodes
    if n < 2:
        loops = np.array([scaled_weight(&rows.csr, 0) if rows.csr.n_arcs else 0.0])
        nothing = np.empty(0, np.int32)
        return np.empty((0, 4)), nothing, np.arange(n, dtype=np.int32), nothing, loops, np.empty(0)
    arrays = (
        np.zeros((n - 1, 4)), np.empty(n - 1, np.int64), np.empty(n, np.int32), np.empty(n - 1, np.int32),
        np.zeros(n), np.empty(n - 1),
    )
    cdef double[:, ::1] linkage = arrays[0]
    cdef int64_t[::1] used = arrays[1]
    cdef node_t[::1] order = arrays[2], seams = arrays[3]
    cdef double[::1] inside = arrays[4], expected = arrays[5]
    cdef Pool pool = Pool()
    cdef Forest forest = Forest(
        n, 0, <Link*>pool.take(n, sizeof(Link)), <Cluster*>pool.take(n, sizeof(Cluster)),
        <node_t*>pool.zeros(n, sizeof(node_t)), &linkage[0, 0], &expected[0], &seams[0]
    )
    cdef Py_ssize_t i, n_used = 0
    with nogil:
        for u in range(n):
            forest.links[u] = Link(u, INT32_MAX)
            forest.clusters[u] = Cluster(outgoing[u], incoming[u], u, 1, u, u)
        for i in range(pairs.shape[0]):
            u, v = _root(forest.links, pairs[i, 0]), _root(forest.links, pairs[i, 1])
            if u != v:
                _join(&forest, u, v)
                used[n_used] = i
                n_used += 1
            team.poll(8)
        u = forest.clusters[_join_the_rest(&forest, &outgoing[0], &incoming[0], pool)].first
        for i in range(n):
            order[i], v = u, forest.next_leaf[u]
            forest.next_leaf[u], u = <node_t>i, v
        for i in range(n - 1):
            seams[i] = forest.next_leaf[seams[i]]
        _add_inside(&rows.csr, directed, forest.links, &inside[0], team)
    return arrays[0], arrays[1][:n_used], *arrays[2:]
