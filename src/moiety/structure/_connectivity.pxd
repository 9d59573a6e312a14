from moiety.core._pool cimport Pool
from moiety.core._rows cimport Csr
from moiety.core._team cimport Team
from moiety.core._types cimport node_t


cdef node_t find_strong(const Csr* csr, node_t* component, node_t* order, Pool pool,
                        Team team) except -1 nogil
