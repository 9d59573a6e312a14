"""Weak components by parallel union-find, and strong components by one depth-first search."""

from moiety.core._pool cimport Pool
from moiety.core._rows cimport TASK_WORK, Rows, first_row, n_row_tasks, row_work
from moiety.core._shims cimport atomic_load, atomic_store, compare_swap, prefetch
from moiety.core._types cimport edge_t

import numpy as np


cdef struct Forest:
    const Csr* csr
    bint symmetric
    const node_t* within
    node_t* parents


cdef struct Frame:
    edge_t next_arc
    node_t node
    node_t number


cdef inline node_t _root(node_t* parents, node_t u) noexcept nogil:
    cdef node_t grandparent, parent = atomic_load(&parents[u])
    while True:
        grandparent = atomic_load(&parents[parent])
        if grandparent == parent:
            return parent
        atomic_store(&parents[u], grandparent)
        u, parent = parent, grandparent


cdef int _join_rows(void* context, Py_ssize_t task, int thread) noexcept nogil:
    cdef Forest forest = (<Forest*>context)[0]
    cdef const Csr* csr = forest.csr
    cdef node_t u, v, root, other
    cdef edge_t e
    for u in range(first_row(csr, task), first_row(csr, task + 1)):
        root = _root(forest.parents, u)
        for e in range(csr.indptr[u], csr.indptr[u + 1]):
            v = csr.indices[e]
            if forest.symmetric and v >= u:
                break
            if forest.within != NULL and forest.within[v] != forest.within[u]:
                continue
            # The larger root goes under the smaller, so a tree's root is its least node in any schedule.
            other = _root(forest.parents, v)
            while other != root and not compare_swap(
                &forest.parents[max(root, other)], max(root, other), min(root, other)
            ):
                root, other = _root(forest.parents, root), _root(forest.parents, other)
            root = min(root, other)
    return 0


cdef int find_roots(const Csr* csr, bint symmetric, const node_t* within, node_t* roots,
                    Team team) except -1 nogil:
    """Label each node with the least node of its component. With `within`, only like labels join."""
    cdef Forest forest = Forest(csr, symmetric, within, roots)
    cdef node_t u
    for u in range(csr.n_nodes):
        roots[u] = u
    team.run(_join_rows, &forest, n_row_tasks(csr), row_work(csr))
    for u in range(csr.n_nodes):
        roots[u] = roots[roots[u]]
    return 0


cdef node_t find_strong(const Csr* csr, node_t* component, node_t* order, Team team) except -1:
    """Number the strong components so that every arc between two leads to the higher; return their count.

    `order` lists the nodes by component, and within one by falling finishing time, so that few arcs lead
    backwards. This is Tarjan's search with one number for each node (Pearce, 2016).
    """
    cdef Pool pool = Pool()
    cdef node_t n = csr.n_nodes
    cdef Frame* path = <Frame*>pool.take(n, sizeof(Frame))
    # 0: unseen. Up to n_open: the lowest open node that it reaches. Above: its component, counted down.
    cdef node_t* low = component
    cdef node_t start, u, v, lowest, depth, n_open = 0, n_waiting = 0, n_unplaced = n, label = n
    cdef node_t first
    cdef edge_t e, end, unpolled = 0
    with nogil:
        for u in range(n):
            low[u] = 0
        for start in range(n):
            if low[start]:
                continue
            n_open += 1
            low[start] = n_open
            path[0] = Frame(csr.indptr[start], start, n_open)
            depth = 0
            while depth >= 0:
                u, e = path[depth].node, path[depth].next_arc
                lowest, end = low[u], csr.indptr[u + 1]
                while e < end and low[csr.indices[e]]:
                    lowest = min(lowest, low[csr.indices[e]])
                    e += 1
                low[u] = lowest
                unpolled += 1 + e - path[depth].next_arc
                if unpolled > TASK_WORK:
                    team.poll(unpolled)
                    unpolled = 0
                if e < end:
                    v = csr.indices[e]
                    prefetch(&csr.indptr[csr.indices[min(e + 1, end - 1)]])
                    path[depth].next_arc = e
                    depth += 1
                    n_open += 1
                    low[v] = n_open
                    path[depth] = Frame(csr.indptr[v], v, n_open)
                    continue
                # Finished nodes wait at the front of `order` until their component's first node finishes.
                order[n_waiting] = u
                n_waiting += 1
                if lowest == path[depth].number:
                    first = n_waiting - (n_open - lowest + 1)
                    _place(order, first, n_waiting, n_unplaced, low, label)
                    n_unplaced -= n_waiting - first
                    n_waiting, n_open = first, lowest - 1
                    label -= 1
                depth -= 1
        for u in range(n):
            component[u] -= label + 1
    return n - label


cdef inline void _place(node_t* order, node_t first, node_t last, node_t end, node_t* component,
                        node_t label) noexcept nogil:
    """Reverse order[first:last] and move it to just before `end`, which is at least `last`."""
    cdef node_t i, size = last - first
    for i in range(size // 2):
        order[first + i], order[last - 1 - i] = order[last - 1 - i], order[first + i]
    for i in range(1, size + 1):
        order[end - i] = order[last - i]
        component[order[end - i]] = label


def label_components(Rows rows, bint directed, bint strong, Team team):
    labels = np.empty(rows.csr.n_nodes, np.int32)
    if rows.csr.n_nodes == 0:
        return labels
    cdef node_t[::1] view = labels
    cdef node_t* out = &view[0]
    cdef Pool pool = Pool()
    if directed and strong:
        find_strong(&rows.csr, out, <node_t*>pool.take(rows.csr.n_nodes, sizeof(node_t)), team)
    else:
        with nogil:
            find_roots(&rows.csr, not directed, NULL, out, team)
    return labels
