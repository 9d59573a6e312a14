from libc.stdint cimport uint8_t

from moiety.core._team cimport Team
from moiety.core._types cimport node_t
from moiety.ranking._search cimport Batch, Pairs


cdef struct Ball:
    node_t* nodes
    uint8_t* marks


cdef Py_ssize_t make_batches(const Pairs* pairs, node_t n_sources, Ball ball, node_t* sources, Batch* batches,
                             Team team) except -1 nogil
