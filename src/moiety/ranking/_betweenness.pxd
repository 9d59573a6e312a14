from moiety.core._pool cimport Pool
from moiety.core._rows cimport Csr
from moiety.core._types cimport edge_t, node_t
from moiety.ranking._search cimport Pairs
from moiety.structure._blocks cimport Blocks, block_rows


cdef edge_t* number_edges(const Csr* csr, bint directed, Pool pool) except NULL nogil


cdef inline Pairs block_pairs(Blocks blocks, node_t block, const double* sources, const double* targets,
                              double factor, bint by_arc) noexcept nogil:
    """The weights are by copy."""
    cdef Csr rows = block_rows(blocks, block)
    return Pairs(rows, rows, sources + blocks.starts[block], targets + blocks.starts[block], factor, by_arc)
