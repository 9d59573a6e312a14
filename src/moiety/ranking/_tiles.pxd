from libc.stdint cimport uint32_t

from moiety.core._pool cimport Pool
from moiety.core._rows cimport Csr
from moiety.core._team cimport Team
from moiety.core._types cimport edge_t, node_t


cdef struct Tiles:
    const Csr* csr
    Py_ssize_t n_blocks
    node_t* first_rows  # of each block, and one past the last
    Py_ssize_t n_strips
    uint32_t* strip_ends  # by block, then strip; counted from the block's first arc
    uint32_t* arcs  # row within the block << 16 | column within the strip
    double* weights
    unsigned char* has_hub


cdef int build_tiles(Tiles* tiles, const Csr* csr, Pool pool, Team team) except -1 nogil
cdef int multiply_block(const Tiles* tiles, Py_ssize_t block, const double* x, double* out) noexcept nogil
