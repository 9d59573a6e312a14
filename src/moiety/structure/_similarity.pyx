"""How alike one node is to each node within two steps. Rows are made on demand, so none need be stored."""

cimport cython

from moiety.core._rows cimport scaled_weight
from moiety.core._tally cimport add_to_tally, close_tally, open_tally
from moiety.core._team cimport Team

import numpy as np

MEASURES = {"weight": EDGE_WEIGHT, "common": COMMON, "jaccard": JACCARD, "cosine": COSINE}


cdef void _tally_neighbours(const Csr* csr, node_t middle, double weight, Measure measure,
                            Tally* tally) noexcept nogil:
    cdef edge_t e
    cdef double other
    if csr.weights == NULL:
        for e in range(csr.indptr[middle], csr.indptr[middle + 1]):
            add_to_tally(tally, csr.indices[e], 1)
        return
    for e in range(csr.indptr[middle], csr.indptr[middle + 1]):
        other = scaled_weight(csr, e)
        add_to_tally(tally, csr.indices[e], weight * other if measure == COSINE else min(weight, other))


@cython.final
cdef class Similarities:
    """For an undirected graph of at least one node, on one thread."""

    def __cinit__(self, Rows rows, str measure, Team team):
        self.csr, self.measure, self.tallies = rows.csr, MEASURES[measure], Tallies(1)
        norms = rows.row_sums(team, 1, True)
        cdef double[::1] view = norms
        cdef node_t u
        cdef edge_t e
        if self.measure == COSINE:
            for u in range(self.csr.n_nodes):
                view[u] = 0
                for e in range(self.csr.indptr[u], self.csr.indptr[u + 1]):
                    view[u] += scaled_weight(&self.csr, e) * scaled_weight(&self.csr, e)
            np.sqrt(norms, out=norms)
        self.norms, self.owners = &view[0], (rows, norms)

    cdef const Tally* of_node(self, node_t u, edge_t* work) except NULL nogil:
        """Return the other nodes whose similarity is above 0. The tally lasts until the next call."""
        cdef const Csr* csr = &self.csr
        cdef Tally* tally = self.tallies.of_thread
        cdef edge_t e, i, n_kept = 0, n_items = csr.indptr[u + 1] - csr.indptr[u]
        cdef double value
        cdef node_t v
        if self.measure != EDGE_WEIGHT:
            for e in range(csr.indptr[u], csr.indptr[u + 1]):
                n_items += csr.indptr[csr.indices[e] + 1] - csr.indptr[csr.indices[e]]
        if open_tally(tally, n_items, csr.n_nodes) < 0:
            with gil:
                raise MemoryError()
        if self.measure == EDGE_WEIGHT:
            _tally_neighbours(csr, u, 1, COSINE, tally)
        else:
            for e in range(csr.indptr[u], csr.indptr[u + 1]):
                _tally_neighbours(csr, csr.indices[e], scaled_weight(csr, e), self.measure, tally)
        close_tally(tally)
        for i in range(tally.n):
            v, value = tally.keys[i], tally.sums[i]
            if self.measure == JACCARD:
                value = min(value / (self.norms[u] + self.norms[v] - value), 1.0)
            elif self.measure == COSINE:
                value = min(value / (self.norms[u] * self.norms[v]), 1.0)
            if v != u and tally.sums[i] > 0:
                tally.keys[n_kept], tally.sums[n_kept] = v, value
                n_kept += 1
        tally.n, work[0] = n_kept, n_items
        return tally
