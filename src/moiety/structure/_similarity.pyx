"""How alike one node is to each node within two steps. Rows are made on demand, so none need be stored."""

cimport cython
from libc.math cimport log

from moiety.core._rows cimport find_arc, scaled_weight
from moiety.core._tally cimport add_to_tally, close_tally, open_tally
from moiety.core._team cimport Team

import numpy as np

MEASURES = {"weight": EDGE_WEIGHT, "common": COMMON, "jaccard": JACCARD, "cosine": COSINE}
DISCOUNTED_MEASURES = {"adamic_adar": ADAMIC_ADAR, "resource_allocation": RESOURCE_ALLOCATION}


cdef inline double _worth(const Csr* csr, node_t middle, Measure measure) noexcept nogil:
    """What a shared neighbour counts for. One with a single edge is shared by no two nodes."""
    cdef double degree = max(csr.indptr[middle + 1] - csr.indptr[middle], 2)
    return 1 / log(degree) if measure == ADAMIC_ADAR else 1 / degree if measure == RESOURCE_ALLOCATION else 1


cdef inline double _overlap(double weight, double other, Measure measure) noexcept nogil:
    return weight * other if measure == COSINE else min(weight, other)


cdef void _tally_neighbours(const Csr* csr, node_t middle, double weight, Measure measure,
                            Tally* tally) noexcept nogil:
    cdef edge_t e
    cdef double worth = _worth(csr, middle, measure)
    if csr.weights == NULL:
        for e in range(csr.indptr[middle], csr.indptr[middle + 1]):
            add_to_tally(tally, csr.indices[e], worth)
        return
    for e in range(csr.indptr[middle], csr.indptr[middle + 1]):
        add_to_tally(tally, csr.indices[e], worth * _overlap(weight, scaled_weight(csr, e), measure))


@cython.final
cdef class Similarities:
    """For an undirected graph of at least one node. Measures that are not ratios keep the rows' scale."""

    def __cinit__(self, Rows rows, str measure, Team team):
        self.csr, self.tallies = rows.csr, Tallies(1)
        self.measure = (MEASURES | DISCOUNTED_MEASURES)[measure]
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
        """Return a row, for a caller with one thread. The tally lasts until the next call."""
        work[0] = self.fill_row(u, self.tallies.of_thread)
        if work[0] < 0:
            with gil:
                raise MemoryError()
        return self.tallies.of_thread

    cdef edge_t fill_row(self, node_t u, Tally* tally) noexcept nogil:
        """List the other nodes whose similarity is above 0. Return the work done, or -1 without memory."""
        cdef const Csr* csr = &self.csr
        cdef edge_t e, i, n_kept = 0, n_items = csr.indptr[u + 1] - csr.indptr[u]
        cdef node_t v
        if self.measure != EDGE_WEIGHT:
            for e in range(csr.indptr[u], csr.indptr[u + 1]):
                n_items += csr.indptr[csr.indices[e] + 1] - csr.indptr[csr.indices[e]]
        if open_tally(tally, n_items, csr.n_nodes) < 0:
            return -1
        if self.measure == EDGE_WEIGHT:
            _tally_neighbours(csr, u, 1, COSINE, tally)
        else:
            for e in range(csr.indptr[u], csr.indptr[u + 1]):
                _tally_neighbours(csr, csr.indices[e], scaled_weight(csr, e), self.measure, tally)
        close_tally(tally)
        for i in range(tally.n):
            v = tally.keys[i]
            if v != u and tally.sums[i] > 0:
                tally.keys[n_kept], tally.sums[n_kept] = v, self._normalised(u, v, tally.sums[i])
                n_kept += 1
        tally.n = n_kept
        return n_items

    cdef double of_pair(self, node_t u, node_t v) noexcept nogil:
        """Return one entry of a row, to the bit, by seeking the fewer neighbours among the others."""
        cdef const Csr* csr = &self.csr
        cdef edge_t e, other
        cdef double shared = 0
        if csr.indptr[u + 1] - csr.indptr[u] > csr.indptr[v + 1] - csr.indptr[v]:
            u, v = v, u
        for e in range(csr.indptr[u], csr.indptr[u + 1]):
            other = find_arc(csr, v, csr.indices[e])
            if other >= 0:
                shared += _worth(csr, csr.indices[e], self.measure) * _overlap(
                    scaled_weight(csr, e), scaled_weight(csr, other), self.measure)
        return self._normalised(u, v, shared) if shared > 0 else 0

    cdef double _normalised(self, node_t u, node_t v, double shared) noexcept nogil:
        if self.measure == JACCARD:
            return min(shared / (self.norms[u] + self.norms[v] - shared), 1.0)
        return min(shared / (self.norms[u] * self.norms[v]), 1.0) if self.measure == COSINE else shared
