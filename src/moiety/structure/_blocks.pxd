from moiety.core._pool cimport Pool
from moiety.core._rows cimport Csr
from moiety.core._team cimport Team
from moiety.core._types cimport edge_t, node_t


cdef class Blocks:
    # A node has one copy in each of its blocks. Block b holds the copies from starts[b] to starts[b + 1].
    cdef node_t n_blocks
    cdef edge_t* starts
    cdef node_t* node_of_copy
    cdef edge_t* indptr  # by copy
    cdef node_t* indices  # counted from the block's first copy
    cdef double* lengths  # NULL if the graph has none
    cdef edge_t* edge_of_arc  # NULL unless edges were given

    cdef Pool pool
    cdef node_t n_nodes
    cdef edge_t* own_copy  # by node: in the block of the edge by which the search came; -1 for a root
    cdef node_t* root_of_block

    cdef int build(self, const Csr* csr, const edge_t* edge_of_arc, Team team) except -1 nogil
    cdef int spread(self, const double* values, double* by_copy, Pool scratch) except -1 nogil
    cdef int add_crossings(self, const double* sources, const double* targets, double* scores,
                           Pool scratch) except -1 nogil
    cdef int _copy_rows(self, const Csr* csr, const edge_t* edge_of_arc, const node_t* block_of,
                        const node_t* arrival, Team team) except -1 nogil


cdef inline Csr block_rows(Blocks blocks, node_t block) noexcept nogil:
    cdef const edge_t* indptr = blocks.indptr + blocks.starts[block]
    cdef node_t n = <node_t>(blocks.starts[block + 1] - blocks.starts[block])
    return Csr(n, indptr[n] - indptr[0], indptr, blocks.indices, blocks.lengths, 1.0)
