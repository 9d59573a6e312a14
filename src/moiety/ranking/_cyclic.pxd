from libc.stdint cimport uint32_t

from moiety.core._pool cimport Pool
from moiety.core._team cimport Team
from moiety.core._types cimport edge_t, node_t


cdef enum:
    LANES = 4  # rows are padded to a multiple of this


# One strong component's equations, y = sources + (in-links times x), in the variables x = y * rates.
cdef struct System:
    node_t n
    edge_t* ends  # of the rows; a block's first row starts at its `first_slots`
    # Places in `x`: the last sweep's values, then this sweep's from `n` on, then a zero for padding.
    uint32_t* columns
    double* weights  # NULL if all are 1
    double* sources
    double* inverse_rates
    double* gains  # the rate, raised to account for a loop
    double* x
    Py_ssize_t n_blocks
    Py_ssize_t stage_blocks
    edge_t work
    node_t* first_rows
    edge_t* first_slots


cdef int cut_blocks(System* system, edge_t n_slots, Pool pool) except -1 nogil
cdef int iterate(System* system, double tolerance, Py_ssize_t most_rounds, double share, Pool pool,
                 Team team) except -1 nogil
