"""The weight inside communities, and the two objectives that follow from it."""

from moiety.core._pool cimport Pool
from moiety.core._rows cimport Csr, Rows, first_row, n_row_tasks, row_work, scaled_weight
from moiety.core._team cimport Team
from moiety.core._types cimport edge_t, node_t


cdef struct Inside:
    const Csr* csr
    const node_t* labels
    double loop_factor
    double* of_task


cdef int _sum_inside(void* context, Py_ssize_t task, int thread) noexcept nogil:
    cdef Inside inside = (<Inside*>context)[0]
    cdef Csr csr = inside.csr[0]
    cdef node_t u, v, label
    cdef edge_t e, n_inside = 0, n_loops = 0
    cdef double total = 0, loops = 0
    for u in range(first_row(&csr, task), first_row(&csr, task + 1)):
        label = inside.labels[u]
        for e in range(csr.indptr[u], csr.indptr[u + 1]):
            v = csr.indices[e]
            if csr.weights == NULL:
                n_inside += inside.labels[v] == label
                n_loops += v == u
            else:
                total += scaled_weight(&csr, e) * (inside.labels[v] == label)
                loops += scaled_weight(&csr, e) * (v == u)
    inside.of_task[task] = total + n_inside + (loops + n_loops) * (inside.loop_factor - 1)
    return 0


def weight_inside(Rows rows, bint directed, const node_t[::1] labels, Team team):
    """Return the total weight of the edges inside communities, in units of 1 / rows.scale."""
    if rows.csr.n_nodes == 0:
        return 0.0
    cdef Pool pool = Pool()
    cdef Py_ssize_t task, n_tasks = n_row_tasks(&rows.csr)
    cdef Inside inside = Inside(&rows.csr, &labels[0], 1 if directed else 2, NULL)
    cdef double total = 0
    inside.of_task = <double*>pool.take(n_tasks, sizeof(double))
    with nogil:
        team.run(_sum_inside, &inside, n_tasks, row_work(&rows.csr))
    for task in range(n_tasks):
        total += inside.of_task[task]
    return total if directed else total / 2


def expected_inside(const node_t[::1] labels, Py_ssize_t n_communities, const double[::1] outgoing,
                    const double[::1] incoming):
    """Return the total strength, and the share of it that random rewiring leaves inside communities."""
    cdef Pool pool = Pool()
    cdef double* sums = <double*>pool.zeros(2 * n_communities, sizeof(double))
    cdef double total = 0, share = 0
    cdef Py_ssize_t i
    with nogil:
        for i in range(labels.shape[0]):
            sums[2 * <Py_ssize_t>labels[i]] += outgoing[i]
            sums[2 * <Py_ssize_t>labels[i] + 1] += incoming[i]
        for i in range(n_communities):
            total += sums[2 * i]
            share += sums[2 * i] * sums[2 * i + 1]
    return total, share / (total * total) if total else 0.0
