"""Sweep cuts: the score of every prefix of an order against the rest."""

from moiety.core._pool cimport Pool
from moiety.core._rows cimport Csr, Rows, first_row, n_row_tasks, row_work, scaled_weight
from moiety.core._team cimport Team
from moiety.core._types cimport edge_t, node_t

import numpy as np


cdef struct Sweep:
    const Csr* csr
    node_t* ranks
    double* changes  # by rank: what the node adds to the cut


cdef int _find_changes(void* context, Py_ssize_t task, int thread) noexcept nogil:
    cdef Sweep job = (<Sweep*>context)[0]
    cdef Csr csr = job.csr[0]
    cdef node_t u, rank, other
    cdef edge_t e
    cdef double change
    for u in range(first_row(&csr, task), first_row(&csr, task + 1)):
        rank, change = job.ranks[u], 0
        for e in range(csr.indptr[u], csr.indptr[u + 1]):
            other = job.ranks[csr.indices[e]]
            change += scaled_weight(&csr, e) * ((other > rank) - (other < rank))
        job.changes[rank] = change
    return 0


def sweep(Rows rows, const double[::1] volumes, const node_t[::1] order, Team team):
    """Return the scaled cut, and the conductance, of the first 0, 1, ... n nodes of a complete order."""
    cdef Pool pool = Pool()
    cdef Py_ssize_t i, low = 0, high = rows.csr.n_nodes
    cdef Sweep job = Sweep(&rows.csr, <node_t*>pool.take(high, sizeof(node_t)), NULL)
    cdef double front = 0, back = 0, front_cut = 0, back_cut = 0
    cuts, conductances = np.zeros(high + 1), np.ones(high + 1)
    cdef double[::1] cut_view = cuts, conductance_view = conductances
    with nogil:
        job.changes = <double*>pool.take(high, sizeof(double))
        for i in range(high):
            job.ranks[order[i]] = <node_t>i
        team.run(_find_changes, &job, n_row_tasks(&rows.csr), row_work(&rows.csr))
        # Each cut is added up from its lighter side, so that rounding stays small beside that volume.
        while low + 1 < high:
            if front + volumes[order[low]] <= back + volumes[order[high - 1]]:
                front += volumes[order[low]]
                front_cut += job.changes[low]
                low += 1
                cut_view[low] = max(front_cut, 0.0)
                conductance_view[low] = cut_view[low] / front if front else 1
            else:
                high -= 1
                back += volumes[order[high]]
                back_cut -= job.changes[high]
                cut_view[high] = max(back_cut, 0.0)
                conductance_view[high] = cut_view[high] / back if back else 1
    return cuts, conductances
