from moiety.communities._level cimport Level
from moiety.communities._objective cimport Objective
from moiety.core._groups cimport Groups
from moiety.core._pool cimport Pool
from moiety.core._tally cimport Tallies
from moiety.core._team cimport Team
from moiety.core._types cimport node_t


cdef int contract(const Level* fine, const node_t* group_of, Groups groups, Objective objective,
                  node_t* indices, float* weights, Level* coarse, Pool pool, Tallies tallies,
                  Team team) except -1 nogil
