"""Splits an undirected graph at its articulation points into blocks (Hopcroft and Tarjan, 1973).

A shortest path between two nodes of a block stays inside it. So a search need only cover one block, in which
each node stands for all that hangs off it. Trees dissolve into blocks of one edge. Loops are dropped.
"""

cimport cython
from libc.string cimport memcpy

from moiety.core._rows cimport TASK_WORK


cdef int _search(const Csr* csr, node_t* arrival, node_t* order, node_t* parent, node_t* low, edge_t* cursor,
                 Team team) except -1 nogil:
    """Number the nodes depth first, from 1, and find the earliest that each subtree has an edge to."""
    cdef node_t root, u, lowest, n_seen = 0
    cdef edge_t e, end
    for root in range(csr.n_nodes):
        if arrival[root]:
            continue
        u, parent[root] = root, -1
        while u >= 0:
            if not arrival[u]:
                order[n_seen] = u
                n_seen += 1
                arrival[u] = low[u] = n_seen
                cursor[u] = csr.indptr[u]
                if n_seen % 4096 == 0:
                    team.poll(TASK_WORK)
            e, end, lowest = cursor[u], csr.indptr[u + 1], low[u]
            while e < end and arrival[csr.indices[e]]:
                lowest = min(lowest, arrival[csr.indices[e]])
                e += 1
            cursor[u], low[u] = e + 1, lowest
            if e < end:
                parent[csr.indices[e]] = u
                u = csr.indices[e]
            else:
                u = parent[u]
                if u >= 0:
                    low[u] = min(low[u], lowest)
    return 0


cdef node_t* _by_falling_degree(const Csr* csr, const node_t* order, Pool pool) except NULL nogil:
    """Rows of equal length make loops predictable, and hubs that sit together stay in the cache."""
    cdef node_t i, n = csr.n_nodes
    cdef node_t* ends = <node_t*>pool.zeros(<Py_ssize_t>n + 2, sizeof(node_t))
    cdef node_t* ranked = <node_t*>pool.take(n, sizeof(node_t))
    cdef edge_t degree
    for i in range(n):
        ends[csr.indptr[i + 1] - csr.indptr[i]] += 1
    for i in range(n - 1, -1, -1):
        ends[i] += ends[i + 1]
    for i in range(n - 1, -1, -1):
        degree = csr.indptr[order[i] + 1] - csr.indptr[order[i]]
        ends[degree] -= 1
        ranked[ends[degree]] = order[i]
    return ranked


@cython.final
cdef class Blocks:
    """A block's first copy is its head, where the search entered it. It follows the block it hangs off."""

    def __cinit__(self):
        self.pool = Pool()

    cdef int build(self, const Csr* csr, const edge_t* edge_of_arc, Team team) except -1 nogil:
        """The graph's weights, if any, become the lengths."""
        cdef node_t i, u, block, root = 0, n = csr.n_nodes
        self.n_nodes = n
        self.starts = <edge_t*>self.pool.zeros(<Py_ssize_t>n + 1, sizeof(edge_t))
        self.own_copy = <edge_t*>self.pool.take(n, sizeof(edge_t))
        self.root_of_block = <node_t*>self.pool.take(n, sizeof(node_t))
        self.node_of_copy = <node_t*>self.pool.take(2 * <Py_ssize_t>n, sizeof(node_t))
        self.indptr = <edge_t*>self.pool.zeros(2 * <Py_ssize_t>n + 2, sizeof(edge_t))
        self.indices = <node_t*>self.pool.take(csr.n_arcs, sizeof(node_t))
        if csr.weights != NULL:
            self.lengths = <double*>self.pool.take(csr.n_arcs, sizeof(double))
        if edge_of_arc != NULL:
            self.edge_of_arc = <edge_t*>self.pool.take(csr.n_arcs, sizeof(edge_t))

        cdef Py_ssize_t n_kept = self.pool.n_blocks
        cdef node_t* arrival = <node_t*>self.pool.zeros(n, sizeof(node_t))
        cdef node_t* order = <node_t*>self.pool.take(n, sizeof(node_t))
        cdef node_t* parent = <node_t*>self.pool.take(n, sizeof(node_t))
        cdef node_t* low = <node_t*>self.pool.take(n, sizeof(node_t))
        cdef node_t* block_of = <node_t*>self.pool.take(n, sizeof(node_t))
        cdef node_t* heads = <node_t*>self.pool.take(n, sizeof(node_t))
        cdef edge_t* cursor = <edge_t*>self.pool.take(n, sizeof(edge_t))
        _search(csr, arrival, order, parent, low, cursor, team)
        for i in range(n):
            u = order[i]
            if parent[u] < 0:
                root, block_of[u], self.own_copy[u] = u, -1, -1
                continue
            if low[u] >= arrival[parent[u]]:
                block_of[u] = self.n_blocks
                heads[self.n_blocks], self.root_of_block[self.n_blocks] = parent[u], root
                self.n_blocks += 1
            else:
                block_of[u] = block_of[parent[u]]
            self.starts[block_of[u] + 1] += 1
        for block in range(self.n_blocks):
            self.starts[block + 1] += self.starts[block] + 1
            self.node_of_copy[self.starts[block]] = heads[block]
            cursor[block] = self.starts[block] + 1
        order = _by_falling_degree(csr, order, self.pool)
        for i in range(n):
            u = order[i]
            if block_of[u] >= 0:
                self.own_copy[u] = cursor[block_of[u]]
                self.node_of_copy[self.own_copy[u]] = u
                cursor[block_of[u]] += 1
        self._copy_rows(csr, edge_of_arc, block_of, arrival, team)
        self.pool.release(n_kept)
        return 0

    cdef int _copy_rows(self, const Csr* csr, const edge_t* edge_of_arc, const node_t* block_of,
                        const node_t* arrival, Team team) except -1 nogil:
        cdef edge_t* cursors = self.indptr + 1
        cdef edge_t e, row, head, place, count, total = 0
        cdef node_t u, v, block
        cdef int filling
        for filling in range(2):
            for u in range(csr.n_nodes):
                for e in range(csr.indptr[u], csr.indptr[u + 1]):
                    v = csr.indices[e]
                    if v == u:
                        continue
                    # An edge lies in the block of the end that the search reached later.
                    block = block_of[u] if arrival[u] > arrival[v] else block_of[v]
                    head = self.starts[block]
                    row = self.own_copy[u] if block == block_of[u] else head
                    place = cursors[row]
                    cursors[row] += 1
                    if filling:
                        self.indices[place] = <node_t>(self.own_copy[v] - head) if block == block_of[v] else 0
                        if self.lengths != NULL:
                            self.lengths[place] = csr.weights[e]
                        if edge_of_arc != NULL:
                            self.edge_of_arc[place] = edge_of_arc[e]
                team.poll(csr.indptr[u + 1] - csr.indptr[u])
            if not filling:
                for row in range(self.starts[self.n_blocks]):
                    count, cursors[row] = cursors[row], total
                    total += count
        return 0

    cdef int spread(self, const double* values, double* by_copy, Pool scratch) except -1 nogil:
        """Give each copy the sum of `values` over its node and all that hangs off it, outside its block."""
        cdef double* hanging = <double*>scratch.take(self.n_nodes, sizeof(double))
        cdef node_t block
        cdef edge_t copy, head
        memcpy(hanging, values, self.n_nodes * sizeof(double))
        for block in range(self.n_blocks - 1, -1, -1):
            head = self.starts[block]
            by_copy[head] = 0
            for copy in range(head + 1, self.starts[block + 1]):
                by_copy[copy] = hanging[self.node_of_copy[copy]]
                by_copy[head] -= by_copy[copy]
            hanging[self.node_of_copy[head]] -= by_copy[head]
        for block in range(self.n_blocks):
            by_copy[self.starts[block]] += hanging[self.root_of_block[block]]
        scratch.release(scratch.n_blocks - 1)
        return 0

    cdef int add_crossings(self, const double* sources, const double* targets, double* scores,
                           Pool scratch) except -1 nogil:
        """Add, by node, the weight of the pairs that it separates. The weights are spread, by copy."""
        cdef double* sources_met = <double*>scratch.zeros(self.n_nodes, sizeof(double))
        cdef double* targets_met = <double*>scratch.zeros(self.n_nodes, sizeof(double))
        cdef double all_sources, all_targets, leaving, arriving
        cdef node_t u, block
        cdef edge_t copy
        for block in range(self.n_blocks):
            all_sources = all_targets = 0
            for copy in range(self.starts[block], self.starts[block + 1]):
                all_sources += sources[copy]
                all_targets += targets[copy]
            # What lies in and beyond this block pairs with what the node's earlier blocks led to.
            for copy in range(self.starts[block], self.starts[block + 1]):
                u = self.node_of_copy[copy]
                leaving, arriving = all_sources - sources[copy], all_targets - targets[copy]
                scores[u] += leaving * targets_met[u] + arriving * sources_met[u]
                sources_met[u] += leaving
                targets_met[u] += arriving
        scratch.release(scratch.n_blocks - 2)
        return 0
