"""A graph as flows need it: rows in which every arc has a reverse, and capacities in whole units."""

cimport cython
from libc.math cimport ldexp
from libc.stdint cimport INT32_MAX, uint32_t

from moiety.core._rows cimport TASK_WORK, Rows, arc_weight, first_row, n_row_tasks, row_work
from moiety.core._team cimport Team, n_pieces
from moiety.core._types cimport node_t

import numpy as np


cdef struct Merge:
    const Csr* arcs[2]
    edge_t* indptr
    node_t* heads  # NULL while counting
    double* capacities[2]
    unsigned char* is_given


cdef Units units_for(int shift, int bound) noexcept nogil:
    """A unit is 2 ** -shift, and capacities stop at 2 ** bound, which no flow reaches."""
    return Units(ldexp(1, shift // 2), ldexp(1, shift - shift // 2), ldexp(1, shift + bound))


@cython.final
cdef class Network:
    """Trusts its caller for shapes, and for the rows' symmetry."""

    def __cinit__(self, const edge_t[::1] indptr, const node_t[::1] heads, const double[::1] forward,
                  const double[::1] backward):
        self.arrays = indptr, heads, forward, backward
        self.csr.n_nodes, self.csr.n_arcs = <node_t>(indptr.shape[0] - 1), heads.shape[0]
        self.csr.indptr = &indptr[0]
        if self.csr.n_arcs:
            self.csr.indices = &heads[0]
            if forward is not None:
                self.capacities[OUT], self.capacities[IN] = &forward[0], &backward[0]

    def capacity_at(self, const node_t[::1] nodes, bint entering, int bound=0, bint clipped=False):
        """Add up what can leave or enter these nodes, in multiples of 2 ** bound, each arc at most one."""
        cdef const double* capacities = self.capacities[entering]
        cdef Units units = units_for(-bound, bound)
        cdef double share, total = 0
        cdef Py_ssize_t i
        cdef edge_t e
        with nogil:
            for i in range(nodes.shape[0]):
                for e in range(self.csr.indptr[nodes[i]], self.csr.indptr[nodes[i] + 1]):
                    share = (1.0 if capacities == NULL else capacities[e]) * units.first * units.second
                    total += min(share, 1.0) if clipped else share
        return total

    def n_arcs_at(self, const node_t[::1] nodes):
        cdef Py_ssize_t i
        cdef edge_t total = 0
        for i in range(nodes.shape[0]):
            total += self.csr.indptr[nodes[i] + 1] - self.csr.indptr[nodes[i]]
        return total

    def reverse_arcs(self, Team team):
        """Return the place of each arc's reverse. There must be fewer than 2 ** 32."""
        reverse = np.empty(self.csr.n_arcs, np.uint32)
        cdef uint32_t[::1] out = reverse
        # Rows are sorted, so the arcs into a node arrive in the order of its own row.
        cdef uint32_t[::1] cursors = np.asarray(self.arrays[0]).astype(np.uint32)
        cdef const node_t* heads = self.csr.indices
        cdef edge_t e, task, n_arcs = self.csr.n_arcs
        with nogil:
            for task in range(n_pieces(n_arcs, TASK_WORK)):
                for e in range(task * TASK_WORK, min((task + 1) * TASK_WORK, n_arcs)):
                    out[e] = cursors[heads[e]]
                    cursors[heads[e]] += 1
                team.poll(TASK_WORK)
        return reverse


cdef int _merge_rows(void* context, Py_ssize_t task, int thread) noexcept nogil:
    cdef Merge merge = (<Merge*>context)[0]
    cdef const Csr* out = merge.arcs[OUT]
    cdef const Csr* into = merge.arcs[IN]
    cdef node_t u, v, head, tail
    cdef edge_t a, b, place
    for u in range(first_row(out, task), first_row(out, task + 1)):
        a, b = out.indptr[u], into.indptr[u]
        place = 0 if merge.heads == NULL else merge.indptr[u]
        while a < out.indptr[u + 1] or b < into.indptr[u + 1]:
            head = out.indices[a] if a < out.indptr[u + 1] else INT32_MAX
            tail = into.indices[b] if b < into.indptr[u + 1] else INT32_MAX
            v = min(head, tail)
            if merge.heads != NULL:
                merge.heads[place], merge.is_given[place] = v, head == v
                merge.capacities[OUT][place] = arc_weight(out, a) if head == v else 0
                merge.capacities[IN][place] = arc_weight(into, b) if tail == v else 0
            a += head == v
            b += tail == v
            place += 1
        if merge.heads == NULL:
            merge.indptr[u + 1] = place
    return 0


def add_reverses(Rows rows, Rows transpose, Team team):
    """Return a directed graph's `Network` arrays, and which of those arcs the graph has. It has some."""
    indptr = np.zeros(rows.csr.n_nodes + 1, np.int64)
    cdef edge_t[::1] offsets = indptr
    cdef Merge merge
    merge.arcs[OUT], merge.arcs[IN] = &rows.csr, &transpose.csr
    merge.indptr, merge.heads = &offsets[0], NULL
    with nogil:
        team.run(_merge_rows, &merge, n_row_tasks(&rows.csr), row_work(&rows.csr))
    cdef edge_t n_arcs = np.cumsum(indptr, out=indptr)[rows.csr.n_nodes]
    arrays = [np.empty(n_arcs, dtype) for dtype in (np.int32, np.float64, np.float64, np.uint8)]
    cdef node_t[::1] heads = arrays[0]
    cdef double[::1] forward = arrays[1], backward = arrays[2]
    cdef unsigned char[::1] is_given = arrays[3]
    merge.heads, merge.is_given = &heads[0], &is_given[0]
    merge.capacities[OUT], merge.capacities[IN] = &forward[0], &backward[0]
    with nogil:
        team.run(_merge_rows, &merge, n_row_tasks(&rows.csr), row_work(&rows.csr))
    return indptr, *arrays[:3], arrays[3].view(bool)
