"""Weak components by parallel union-find, and strong components by one depth-first search."""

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


cdef int _find_roots(const Csr* csr, bint symmetric, const node_t* within, node_t* roots,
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


cdef node_t find_strong(const Csr* csr, node_t* component, node_t* order, Pool pool,
                        Team team) except -1 nogil:
    """Find strong components by Tarjan's search, with one number for each node (Pearce, 2016).

    `component` comes in as 0, or as the number of nodes for those to leave out, which no other may reach.
    It goes out as labels from 1 to that number. `order` lists the nodes by component, each component after
    all that it reaches, and within one by finishing time. Returns the length of that list.
    """
    cdef node_t n = csr.n_nodes
    cdef const edge_t* indptr = csr.indptr
    cdef const node_t* indices = csr.indices
    cdef Frame* path = <Frame*>pool.take(n, sizeof(Frame))
    # 0: unseen. Up to n_open: the lowest open node that it reaches. Above: its component, counted down.
    cdef node_t* low = component
    cdef node_t* waiting = <node_t*>pool.take(n, sizeof(node_t))
    cdef node_t start, u, v, i, size, number, lowest, depth = 0, n_open = 0, n_waiting = 0, n_placed = 0
    cdef node_t label = n
    cdef edge_t e, end, unpolled = 0
    for start in range(n):
        if low[start]:
            continue
        u, e = start, indptr[start]
        low[u] = lowest = number = n_open = 1
        while True:
            end = indptr[u + 1]
            unpolled += 8 - e
            while e < end and low[indices[e]]:
                lowest = min(lowest, low[indices[e]])
                e += 1
            unpolled += e
            if unpolled > TASK_WORK:
                team.poll(unpolled)
                unpolled = 0
            low[u] = lowest
            if e < end:
                path[depth] = Frame(e + 1, u, number)
                depth += 1
                u = indices[e]
                e = indptr[u]
                for i in range(4):
                    prefetch(&indptr[indices[min(e + i, csr.n_arcs - 1)]])
                n_open += 1
                low[u] = lowest = number = n_open
                continue
            # Finished nodes wait until the first node of their component finishes.
            waiting[n_waiting] = u
            n_waiting += 1
            if lowest == number:
                size = n_open - number + 1
                n_waiting -= size
                for i in range(size):
                    v = order[n_placed + i] = waiting[n_waiting + i]
                    low[v] = label
                n_placed += size
                n_open -= size
                label -= 1
            if depth == 0:
                break
            depth -= 1
            u, e, number = path[depth].node, path[depth].next_arc, path[depth].number
            lowest = min(lowest, low[u])
    return n_placed


def label_components(Rows rows, bint directed, bint strong, Team team, const node_t[::1] within=None):
    """With `within`, weak components join only nodes that have the same label there."""
    labels = np.zeros(rows.csr.n_nodes, np.int32)
    if rows.csr.n_nodes == 0:
        return labels
    cdef node_t[::1] view = labels
    cdef node_t* out = &view[0]
    cdef const node_t* labels_within = NULL
    if within is not None:
        labels_within = &within[0]
    cdef Pool pool = Pool()
    cdef node_t u, n = rows.csr.n_nodes
    with nogil:
        if directed and strong:
            find_strong(&rows.csr, out, <node_t*>pool.take(n, sizeof(node_t)), pool, team)
            for u in range(n):
                out[u] -= 1
        else:
            _find_roots(&rows.csr, not directed, labels_within, out, team)
    return labels
