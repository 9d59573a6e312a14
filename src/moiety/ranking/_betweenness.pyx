"""Betweenness between weighted sources and targets: a directed graph whole, an undirected one by blocks."""

from libc.stdint cimport int64_t
from libc.string cimport memcpy

from moiety.core._rows cimport Rows, row_work
from moiety.core._team cimport Team
from moiety.ranking._brandes cimport Brandes, search_work

import numpy as np


cdef edge_t* number_edges(const Csr* csr, bint directed, Pool pool) except NULL nogil:
    """Return each arc's place in `Graph.edges`."""
    cdef edge_t* edges = <edge_t*>pool.take(csr.n_arcs, sizeof(edge_t))
    cdef edge_t* next_arcs = <edge_t*>pool.take(csr.n_nodes, sizeof(edge_t))
    cdef edge_t e, n_edges = 0
    cdef node_t u, v
    memcpy(next_arcs, csr.indptr, csr.n_nodes * sizeof(edge_t))
    for u in range(csr.n_nodes):
        for e in range(next_arcs[u], csr.indptr[u + 1]):
            v, edges[e] = csr.indices[e], n_edges
            if not directed and v != u:
                edges[next_arcs[v]] = n_edges
                next_arcs[v] += 1
            n_edges += 1
    pool.release(pool.n_blocks - 1)
    return edges


cdef class PathCounter:
    """The rows' weights are lengths. `backward` is `forward` if the graph is undirected."""

    cdef Rows forward
    cdef Rows backward
    cdef Blocks blocks  # None if the graph is directed
    cdef bint by_edge
    cdef Team team
    cdef Brandes brandes
    cdef readonly double exact_work

    def __cinit__(self, Rows forward, Rows backward, bint by_edge, Team team):
        self.forward, self.backward, self.by_edge, self.team = forward, backward, by_edge, team
        if backward is not forward:
            self.brandes = Brandes(forward.csr.n_nodes, forward.csr.n_arcs, by_edge, team)
            self.exact_work = <double>forward.csr.n_nodes * row_work(&forward.csr)
            return
        cdef Pool pool = Pool()
        cdef node_t block, most_nodes = 0
        cdef edge_t most_arcs = 0
        cdef const edge_t* edges
        cdef Csr rows
        self.blocks = Blocks()
        with nogil:
            edges = number_edges(&forward.csr, False, pool) if by_edge else NULL
            self.blocks.build(&forward.csr, edges, team)
            for block in range(self.blocks.n_blocks):
                rows = block_rows(self.blocks, block)
                most_nodes, most_arcs = max(most_nodes, rows.n_nodes), max(most_arcs, rows.n_arcs)
                self.exact_work += <double>rows.n_nodes * row_work(&rows)
        self.brandes = Brandes(most_nodes, most_arcs, by_edge, team)

    def count(self, const double[::1] sources, const double[::1] targets, Py_ssize_t n_scores, bint reports):
        """Sum over ordered pairs, each counted sources[s] * targets[t] times. Those are whole numbers."""
        scores = np.zeros(n_scores)
        if self.forward.csr.n_arcs == 0:
            return scores
        cdef double[::1] view = scores
        cdef Pairs pairs = Pairs(
            self.forward.csr, self.backward.csr, &sources[0], &targets[0], 1, self.by_edge
        )
        if self.blocks is not None:
            self._count_by_blocks(&sources[0], &targets[0], reports, &view[0], Pool())
            return scores
        with nogil:
            self.brandes.all_work, self.brandes.done_work = search_work(&pairs) if reports else 0, 0
            self.brandes.queue(pairs, &view[0])
            self.brandes.finish()
        return scores

    cdef int _count_by_blocks(self, const double* sources, const double* targets, bint reports,
                              double* scores, Pool pool) except -1:
        cdef Blocks blocks = self.blocks
        cdef bint by_edge = self.by_edge
        cdef edge_t i, n_copies = blocks.starts[blocks.n_blocks]
        cdef edge_t n_scores = blocks.indptr[n_copies] if by_edge else n_copies
        cdef double* leaving = <double*>pool.take(n_copies, sizeof(double))
        cdef double* arriving = <double*>pool.take(n_copies, sizeof(double))
        cdef double* inside = <double*>pool.zeros(n_scores, sizeof(double))
        cdef int64_t all_work = 0
        cdef node_t block
        cdef Pairs pairs
        with nogil:
            blocks.spread(sources, leaving, pool)
            blocks.spread(targets, arriving, pool)
            for block in range(blocks.n_blocks if reports else 0):
                pairs = block_pairs(blocks, block, leaving, arriving, 1, by_edge)
                all_work += search_work(&pairs)
            self.brandes.all_work, self.brandes.done_work = all_work, 0
            for block in range(blocks.n_blocks):
                pairs = block_pairs(blocks, block, leaving, arriving, 1, by_edge)
                i = pairs.forward.indptr[0] if by_edge else blocks.starts[block]
                self.brandes.queue(pairs, inside + i)
            self.brandes.finish()
            for i in range(n_scores):
                scores[blocks.edge_of_arc[i] if by_edge else blocks.node_of_copy[i]] += inside[i]
            if not by_edge:
                blocks.add_crossings(leaving, arriving, scores, pool)
        return 0
