"""Core numbers, by peeling off the nodes of least degree, one value of the degree at a time."""

from moiety.core._pool cimport Pool
from moiety.core._rows cimport TASK_WORK, Csr, Rows
from moiety.core._shims cimport prefetch
from moiety.core._team cimport Team
from moiety.core._types cimport edge_t, node_t

import numpy as np

cdef enum:
    CACHED_NODES = 1 << 17


cdef inline Py_ssize_t _release(const Csr* rows, node_t* degrees, node_t* order, Py_ssize_t i,
                                Py_ssize_t n_peeled, node_t core) noexcept nogil:
    """Take order[i] from its neighbours' degrees, and list those that this brings down to `core`."""
    cdef const node_t* indices = rows.indices
    cdef edge_t e, last
    cdef node_t v, degree
    if rows.n_nodes > CACHED_NODES:
        prefetch(&rows.indptr[order[min(i + 24, n_peeled - 1)]])
        e = rows.indptr[order[min(i + 12, n_peeled - 1)]]
        prefetch(indices + e)
        prefetch(indices + min(e + 15, rows.n_arcs))
        v = order[min(i + 4, n_peeled - 1)]
        last = rows.indptr[v + 1] - 1
        for e in range(rows.indptr[v], rows.indptr[v] + 12 * (last >= 0)):
            prefetch(&degrees[indices[min(e, last)]])
    for e in range(rows.indptr[order[i]], rows.indptr[order[i] + 1]):
        v = order[n_peeled] = indices[e]
        degree = degrees[v]
        degrees[v] = degree - (degree > core)
        n_peeled += degree == core + 1
    return n_peeled


def peel(Rows rows, Rows more_rows, node_t[::1] degrees, Team team):
    """Turn degrees into core numbers, and return the order of peeling.

    A node counts in the degrees of those in its `rows` and in its `more_rows`, which may be None.
    """
    cdef Py_ssize_t i, n_kept, n_done = 0, n_peeled = 0, n_left = rows.csr.n_nodes
    peeled = np.empty(n_left + 1, np.int32)
    if n_left == 0:
        return peeled[:0]
    cdef node_t[::1] view = peeled
    cdef node_t* order = &view[0]
    cdef node_t* cores = &degrees[0]
    cdef Pool pool = Pool()
    cdef node_t* left = <node_t*>pool.take(n_left, sizeof(node_t))
    cdef const Csr* more = NULL if more_rows is None else &more_rows.csr
    cdef node_t u, core = np.asarray(degrees).min() if n_left > CACHED_NODES else 0
    with nogil:
        for i in range(n_left):
            left[i] = <node_t>i
        while n_peeled < rows.csr.n_nodes:
            # A node is scanned once for each core that it is in, which its degree bounds.
            n_kept = 0
            for i in range(n_left):
                u = order[n_peeled] = left[n_kept] = left[i]
                n_peeled += cores[u] == core
                n_kept += cores[u] > core
            while n_done < n_peeled < rows.csr.n_nodes:
                n_peeled = _release(&rows.csr, cores, order, n_done, n_peeled, core)
                if more != NULL:
                    n_peeled = _release(more, cores, order, n_done, n_peeled, core)
                n_done += 1
                if n_done % 4096 == 0:
                    team.poll(TASK_WORK)
            n_left, core = n_kept, core + 1
    return peeled[:rows.csr.n_nodes]
