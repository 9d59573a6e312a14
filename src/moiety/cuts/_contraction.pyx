"""The global minimum cut by repeated contraction (Nagamochi, Ono and Ibaraki, 1994).

The lightest node of any round gives the best cut so far. A scan that always takes the node most tightly tied
to those before it proves, for most edges, that no lighter cut crosses them, and these are contracted. Ties
count only up to the best cut (Henzinger, Noe and Schulz, 2019), which spares the heap most of its work.
Padberg and Rinaldi's test, of a node with half its weight on one edge, folds up chains. If a round still
makes little headway, flows finish the job.
"""

from libc.math cimport INFINITY

from moiety.core._groups cimport Groups
from moiety.core._heap cimport Heap, lower_key, make_heap, pop_least
from moiety.core._pool cimport Pool
from moiety.core._rows cimport Csr, Rows, arc_weight
from moiety.core._sets cimport find_root, singletons
from moiety.core._team cimport Team
from moiety.core._types cimport edge_t, node_t
from moiety.cuts._absorption cimport absorb

import numpy as np

cdef double SCANNED = -1

cdef enum:
    STALLED = 8  # a round must remove one node in this many

cdef enum:
    UNPAIRED = 0
    FOLLOWER = 1
    ANCHOR = 2


cdef struct Storage:
    edge_t* indptr
    node_t* indices
    double* weights


cdef inline double _weight(const Csr* csr, node_t u, edge_t arc) noexcept nogil:
    # Unscaled: sums only grow, so one that overflows is merely too heavy to be the answer.
    return 0.0 if csr.indices[arc] == u else arc_weight(csr, arc)


cdef inline void _join(node_t* parents, node_t u, node_t v) noexcept nogil:
    u, v = find_root(parents, u), find_root(parents, v)
    parents[max(u, v)] = min(u, v)


cdef node_t _weigh_and_pair(const Csr* csr, node_t* parents, double* least, Pool pool,
                            Team team) except -1 nogil:
    """Return the lightest node, and join each that loses nothing by following its heaviest edge."""
    cdef unsigned char* roles = <unsigned char*>pool.zeros(csr.n_nodes, 1)
    cdef node_t u, anchor, lightest = 0
    cdef edge_t e
    cdef double total, heaviest
    least[0] = INFINITY
    for u in range(csr.n_nodes):
        total, heaviest, anchor = 0, 0, u
        for e in range(csr.indptr[u], csr.indptr[u + 1]):
            total += _weight(csr, u, e)
            if _weight(csr, u, e) > heaviest:
                heaviest, anchor = _weight(csr, u, e), csr.indices[e]
        if total < least[0]:
            least[0], lightest = total, u
        # An anchor must stay put: in a chain of followers, the lightest edge could be lost.
        if heaviest >= total - heaviest and roles[u] == UNPAIRED and roles[anchor] != FOLLOWER:
            roles[u], roles[anchor] = FOLLOWER, ANCHOR
            _join(parents, u, anchor)
        team.poll(csr.indptr[u + 1] - csr.indptr[u] + 1)
    return lightest


cdef node_t _scan(const Csr* csr, double best, node_t* parents, double* ties, Pool pool,
                  Team team) except -1 nogil:
    """Join the ends of edges that no cut below `best` crosses. Returns how many nodes node 0 reaches."""
    cdef Heap heap
    cdef node_t u, v, last_tie = 0, n_scanned = 0
    cdef edge_t e
    cdef double weight
    make_heap(&heap, csr.n_nodes, pool)
    lower_key(&heap, 0, 0)
    while heap.n:
        u = pop_least(&heap)
        ties[u] = SCANNED
        n_scanned += 1
        for e in range(csr.indptr[u], csr.indptr[u + 1]):
            v, weight = csr.indices[e], _weight(csr, u, e)
            if ties[v] != SCANNED and weight > 0:
                if ties[v] < best:
                    ties[v] += weight
                    lower_key(&heap, v, -min(ties[v], best))
                if ties[v] >= best:
                    _join(parents, u, v)
                last_tie = u
        team.poll(csr.indptr[u + 1] - csr.indptr[u] + 1)
        # The last edge completes the last node's whole weight, which only rounding could keep below `best`.
        if n_scanned == csr.n_nodes:
            _join(parents, u, last_tie)
    return n_scanned


cdef int _contract(Csr* csr, const node_t* labels, Groups groups, Storage storage, Pool pool,
                   Team team) except -1 nogil:
    """Replace the graph with that of its groups, in rows that are not sorted."""
    cdef edge_t* places = <edge_t*>pool.zeros(groups.n_groups, sizeof(edge_t))  # one past each last entry
    cdef node_t group, i, u, other
    cdef edge_t e, n_arcs = 0
    for group in range(groups.n_groups):
        storage.indptr[group] = n_arcs
        for i in range(groups.starts[group], groups.starts[group + 1]):
            u = groups.members[i]
            for e in range(csr.indptr[u], csr.indptr[u + 1]):
                other = labels[csr.indices[e]]
                if other == group:
                    continue
                if places[other] <= storage.indptr[group]:
                    storage.indices[n_arcs], storage.weights[n_arcs] = other, 0
                    n_arcs += 1
                    places[other] = n_arcs
                storage.weights[places[other] - 1] += _weight(csr, u, e)
            team.poll(csr.indptr[u + 1] - csr.indptr[u] + 1)
    storage.indptr[groups.n_groups] = n_arcs
    csr[0] = Csr(groups.n_groups, n_arcs, storage.indptr, storage.indices, storage.weights, 1)
    return 0


def lightest_cut(Rows rows, Team team):
    """Return the value and one side of a minimum cut of an undirected graph with two nodes or more."""
    cdef Csr csr = rows.csr
    cdef node_t u, lightest, n = csr.n_nodes
    side = np.zeros(n, np.uint8)
    cdef unsigned char[::1] view = side
    cdef Pool lasting = Pool(), pool = Pool()
    cdef Groups groups = Groups(n, team)
    cdef node_t* owners = singletons(n, lasting)
    cdef node_t* labels
    cdef double* ties
    cdef double least, best = INFINITY
    cdef Storage storages[2]
    cdef int turn
    cdef node_t n_before
    cdef unsigned char* found
    with nogil:
        for turn in range(2):
            storages[turn].indptr = <edge_t*>lasting.take(n + 1, sizeof(edge_t))
            storages[turn].indices = <node_t*>lasting.take(csr.n_arcs, sizeof(node_t))
            storages[turn].weights = <double*>lasting.take(csr.n_arcs, sizeof(double))
        while csr.n_nodes > 1:
            pool.release(0)
            labels, ties = singletons(csr.n_nodes, pool), <double*>pool.zeros(csr.n_nodes, sizeof(double))
            lightest = _weigh_and_pair(&csr, labels, &least, pool, team)
            if least < best:
                best = least
                for u in range(n):
                    view[u] = owners[u] == lightest
            if best == 0:
                break
            if _scan(&csr, best, labels, ties, pool, team) < csr.n_nodes:
                best = 0
                for u in range(n):
                    view[u] = ties[owners[u]] == SCANNED
                break
            # A parent comes before its child, so one pass finds every root.
            for u in range(csr.n_nodes):
                labels[u] = labels[labels[u]]
            groups.build(labels, csr.n_nodes, csr.n_nodes)
            for u in range(n):
                owners[u] = labels[owners[u]]
            turn, n_before = 1 - turn, csr.n_nodes
            _contract(&csr, labels, groups, storages[turn], pool, team)
            team.fraction = 1 - csr.n_nodes / <double>n
            team.poll(n)
            if n_before - csr.n_nodes < n_before // STALLED and best < INFINITY:
                found = <unsigned char*>pool.take(csr.n_nodes, 1)
                least = absorb(&csr, best, found, pool, team)
                if least < best:
                    best = least
                    for u in range(n):
                        view[u] = found[owners[u]]
                break
    return best, side.view(bool)
