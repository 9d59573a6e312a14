"""Independent edges, in time that follows their number and not that of the pairs (Miller and Hagberg, 2011).

A task takes a piece of one block, whose nodes have propensities within a factor of two. It walks its grid of
pairs with each other block by geometric skips, at the highest probability that lies ahead, and keeps each
pair that it lands on with the ratio of the true one. Draws depend on the piece alone, so a first pass can
count the edges and a second write them in place.
"""

from libc.math cimport log, log1p
from libc.stdint cimport uint64_t

from moiety.core._random cimport draw, uniform
from moiety.core._rows cimport Csr, Rows
from moiety.core._team cimport Team
from moiety.core._types cimport edge_t, node_t

import numpy as np


cdef struct Plan:
    const Csr* probabilities
    const edge_t* block_starts
    const edge_t* piece_starts
    const node_t* piece_blocks
    const node_t* sources  # by block, and then by falling propensity
    const node_t* targets
    const double* giving  # the propensities, in the same orders
    const double* taking
    const node_t* apart  # two nodes are linked only if these differ
    bint directed
    uint64_t key
    edge_t* offsets
    node_t* ends  # NULL while counting


cdef edge_t _link_block(const Plan* plan, Py_ssize_t piece, edge_t entry, edge_t n_edges) noexcept nogil:
    cdef node_t block = plan.probabilities.indices[entry]
    cdef edge_t first = plan.piece_starts[piece], width = plan.piece_starts[piece + 1] - first
    cdef edge_t start = plan.block_starts[block] if plan.directed else max(plan.block_starts[block], first)
    cdef edge_t i, j = start, cell = 0, n_cells = width * (plan.block_starts[block + 1] - start)
    cdef uint64_t key = draw(draw(plan.key, piece), block), counter = 0
    cdef double base = plan.probabilities.weights[entry], bound = -1, highest, chance, skip, scale = 0
    while cell < n_cells:
        highest = min(base * plan.giving[first] * plan.taking[j], 1.0)
        if highest == 0:
            break
        if highest != bound:
            bound, scale = highest, 1 / log1p(-highest) if highest < 1 else 0
        counter += 2
        skip = log(uniform(draw(key, counter))) * scale
        if not skip < n_cells - cell:
            break
        cell += <edge_t>skip
        i, j = first + cell % width, start + cell // width
        cell += 1
        chance = base * plan.giving[i] * plan.taking[j]
        if chance < bound and uniform(draw(key, counter + 1)) * bound > chance:
            continue
        if (plan.directed or i < j) and plan.apart[plan.sources[i]] != plan.apart[plan.targets[j]]:
            if plan.ends != NULL:
                plan.ends[2 * n_edges], plan.ends[2 * n_edges + 1] = plan.sources[i], plan.targets[j]
            n_edges += 1
    return n_edges


cdef int _link_piece(void* context, Py_ssize_t piece, int thread) noexcept nogil:
    cdef const Plan* plan = <Plan*>context
    cdef node_t block = plan.piece_blocks[piece]
    cdef edge_t entry, n_edges = 0 if plan.ends == NULL else plan.offsets[piece]
    for entry in range(plan.probabilities.indptr[block], plan.probabilities.indptr[block + 1]):
        n_edges = _link_block(plan, piece, entry, n_edges)
    if plan.ends == NULL:
        plan.offsets[piece + 1] = n_edges
    return 0


def draw_edges(Rows probabilities, const edge_t[::1] block_starts, const edge_t[::1] piece_starts,
               const node_t[::1] piece_blocks, const node_t[::1] sources, const double[::1] giving,
               const node_t[::1] targets, const double[::1] taking, const node_t[::1] apart, bint directed,
               uint64_t key, edge_t work, Team team):
    """Return an (m, 2) array. Without direction, `probabilities` holds the upper triangle only."""
    offsets = np.zeros(piece_starts.shape[0], np.int64)
    cdef edge_t[::1] offsets_view = offsets
    cdef Plan plan = Plan(&probabilities.csr, &block_starts[0], &piece_starts[0], &piece_blocks[0],
                          &sources[0], &targets[0], &giving[0], &taking[0], &apart[0], directed, key,
                          &offsets_view[0], NULL)
    with nogil:
        team.run(_link_piece, &plan, piece_blocks.shape[0], work)
    ends = np.empty((np.cumsum(offsets, out=offsets)[piece_blocks.shape[0]], 2), np.int32)
    cdef node_t[:, ::1] ends_view = ends
    if len(ends):
        plan.ends = &ends_view[0, 0]
        with nogil:
            team.run(_link_piece, &plan, piece_blocks.shape[0], work)
    return ends
