"""One component of a graph that is losing edges, as the pieces within which shortest paths stay.

The pieces are the blocks, or with direction the whole. A removed edge becomes a loop, which no search minds,
so the pieces serve until the component falls apart.
"""

cimport cython

from moiety.core._rows cimport Csr
from moiety.ranking._betweenness cimport block_pairs


cdef int _fill_rows(Csr* rows, Component component, const node_t* ends, const node_t* places, int first_end,
                    int n_ends, edge_t* edge_of_arc) except -1 nogil:
    """List each edge in the rows of so many of its ends."""
    cdef edge_t i, arc, n_arcs = <edge_t>n_ends * component.n_edges
    cdef edge_t* indptr = <edge_t*>component.pool.zeros(<Py_ssize_t>component.n_nodes + 2, sizeof(edge_t))
    cdef node_t* indices = <node_t*>component.pool.take(n_arcs, sizeof(node_t))
    cdef const node_t* pair
    cdef int end
    for i in range(component.n_edges):
        for end in range(first_end, first_end + n_ends):
            indptr[places[ends[2 * <edge_t>component.edges[i] + end]] + 2] += 1
    for i in range(component.n_nodes):
        indptr[i + 2] += indptr[i + 1]
    for i in range(component.n_edges):
        pair = ends + 2 * <edge_t>component.edges[i]
        for end in range(first_end, first_end + n_ends):
            arc = indptr[places[pair[end]] + 1]
            indptr[places[pair[end]] + 1] += 1
            indices[arc] = places[pair[1 - end]]
            if edge_of_arc != NULL:
                edge_of_arc[arc] = component.edges[i]
    rows[0] = Csr(component.n_nodes, n_arcs, indptr, indices, NULL, 1.0)
    return 0


@cython.final
cdef class Component:
    def __cinit__(self, bint directed):
        self.pool = Pool()
        self.blocks = None if directed else Blocks()

    cdef int build(self, const node_t* ends, node_t* places, Team team) except -1 nogil:
        """Needs the edges and the number of nodes, and each node's place in the component."""
        cdef node_t u
        cdef Csr rows, reversed_rows
        self.sizes = <double*>self.pool.take(2 * <Py_ssize_t>self.n_nodes, sizeof(double))
        cdef Py_ssize_t n_kept = self.pool.n_blocks
        for u in range(self.n_nodes):
            self.sizes[u] = 1
        self.edge_of_arc = <edge_t*>self.pool.take(2 * <Py_ssize_t>self.n_edges, sizeof(edge_t))
        if self.blocks is None:
            _fill_rows(&rows, self, ends, places, 0, 1, self.edge_of_arc)
            _fill_rows(&reversed_rows, self, ends, places, 1, 1, NULL)
            self.whole = Pairs(rows, reversed_rows, self.sizes, self.sizes, 1, True)
            return 0
        _fill_rows(&rows, self, ends, places, 0, 2, self.edge_of_arc)
        self.blocks.build(&rows, self.edge_of_arc, team)
        self.blocks.spread(self.sizes, self.sizes, self.pool)
        self.edge_of_arc = self.blocks.edge_of_arc
        self.pool.release(n_kept)
        return 0

    cdef node_t n_pieces(self) noexcept nogil:
        return 1 if self.blocks is None else self.blocks.n_blocks

    cdef Pairs piece(self, node_t number) noexcept nogil:
        """Return all the pairs of a piece."""
        if self.blocks is None:
            return self.whole
        return block_pairs(self.blocks, number, self.sizes, self.sizes, 1, True)
