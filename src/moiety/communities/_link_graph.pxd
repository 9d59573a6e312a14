from moiety.communities._level cimport Level
from moiety.core._pool cimport Pool
from moiety.core._team cimport Team
from moiety.core._types cimport node_t


cdef class LinkGraph:
    cdef Level level
    cdef Pool pool
    cdef object borrowed


cdef int sum_inner_weights(const Level* level, const node_t* labels, double* out, Team team) except -1 nogil
