from libc.stdint cimport uint64_t

from moiety.communities._level cimport Level
from moiety.communities._objective cimport Objective
from moiety.core._groups cimport Groups
from moiety.core._tally cimport Tallies
from moiety.core._team cimport Team
from moiety.core._types cimport node_t


cdef int refine(const Level* level, Groups communities, Objective objective, uint64_t key, bint light_first,
                node_t* pieces, node_t* order, double* records, Tallies tallies, Team team) except -1 nogil
