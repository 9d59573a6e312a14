"""A graph's CSR arrays as kernels see them, and sums over their rows and columns."""

cimport cython
from libc.math cimport frexp, ldexp

from moiety.core._team cimport Team

import numpy as np


cdef struct Sums:
    const Csr* csr
    double scale
    double loop_factor
    double* out


cdef int _sum_rows(void* context, Py_ssize_t task, int thread) noexcept nogil:
    cdef Sums* sums = <Sums*>context
    cdef const Csr* csr = sums.csr
    cdef node_t u
    cdef edge_t e
    cdef double total, weight
    for u in range(first_row(csr, task), first_row(csr, task + 1)):
        if csr.weights == NULL and sums.loop_factor == 1:
            sums.out[u] = csr.indptr[u + 1] - csr.indptr[u]
            continue
        total = 0
        for e in range(csr.indptr[u], csr.indptr[u + 1]):
            weight = 1.0 if csr.weights == NULL else csr.weights[e] * sums.scale
            total += weight * sums.loop_factor if csr.indices[e] == u else weight
        sums.out[u] = total
    return 0


@cython.final
cdef class Rows:
    """Trusts its caller for shapes and index ranges."""

    def __cinit__(self, const edge_t[::1] indptr, const node_t[::1] indices, const double[::1] weights):
        cdef int exponent = 1
        self.arrays = indptr.base, indices.base, None if weights is None else weights.base
        self.csr.n_nodes = <node_t>(indptr.shape[0] - 1)
        self.csr.n_arcs = indices.shape[0]
        self.csr.indptr = &indptr[0]
        if self.csr.n_arcs:
            self.csr.indices = &indices[0]
            if weights is not None:
                self.csr.weights = &weights[0]
                frexp(np.asarray(weights).max(), &exponent)
        self.csr.scale = ldexp(1.0, min(max(1 - exponent, -1022), 1023))

    @property
    def scale(self):
        return self.csr.scale

    def row_sums(self, Team team, int loop_count, bint scaled):
        """A loop counts `loop_count` times."""
        out = np.empty(self.csr.n_nodes)
        if self.csr.n_nodes == 0:
            return out
        cdef double[::1] view = out
        cdef Sums sums = Sums(&self.csr, self.csr.scale if scaled else 1.0, loop_count, &view[0])
        with nogil:
            team.run(_sum_rows, &sums, n_row_tasks(&self.csr), row_work(&self.csr))
        return out

    def column_sums(self, Team team, bint scaled, const double[::1] row_factors=None):
        out = np.zeros(self.csr.n_nodes)
        cdef double[::1] view = out
        cdef const Csr* csr = &self.csr
        cdef double scale = csr.scale if scaled else 1.0
        cdef double weight, factor = 1
        cdef bint has_factors = row_factors is not None
        cdef node_t u
        cdef edge_t e, task
        with nogil:
            for task in range(n_row_tasks(csr)):
                for u in range(first_row(csr, task), first_row(csr, task + 1)):
                    if has_factors:
                        factor = row_factors[u]
                    for e in range(csr.indptr[u], csr.indptr[u + 1]):
                        weight = 1.0 if csr.weights == NULL else csr.weights[e] * scale
                        view[csr.indices[e]] += weight * factor
                team.poll(TASK_WORK)
        return out

    def boundary_sums(self, Team team, const node_t[::1] labels, Py_ssize_t n_groups,
                      const double[::1] row_factors):
        """Return the scaled weight, times its row's factor, that leaves each group and that enters it."""
        leaving, entering = np.zeros(n_groups), np.zeros(n_groups)
        cdef double[::1] out_view = leaving, in_view = entering
        cdef const Csr* csr = &self.csr
        cdef double weight, total
        cdef node_t u, label, other
        cdef edge_t e, task
        with nogil:
            for task in range(n_row_tasks(csr)):
                for u in range(first_row(csr, task), first_row(csr, task + 1)):
                    label, total = labels[u], 0
                    for e in range(csr.indptr[u], csr.indptr[u + 1]):
                        other = labels[csr.indices[e]]
                        weight = scaled_weight(csr, e) * (other != label)
                        in_view[other] += weight * row_factors[u]
                        total += weight
                    out_view[label] += total * row_factors[u]
                team.poll(TASK_WORK)
        return leaving, entering
