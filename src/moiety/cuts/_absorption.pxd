from moiety.core._pool cimport Pool
from moiety.core._rows cimport Csr
from moiety.core._team cimport Team


cdef double absorb(const Csr* csr, double best, unsigned char* side, Pool pool, Team team) except -1 nogil
