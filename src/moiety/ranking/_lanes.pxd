from moiety.core._team cimport Team
from moiety.ranking._search cimport Batch, LaneScratch, Pairs


cdef int search_lanes(const Pairs* pairs, const Batch* batch, LaneScratch* scratch, double* scores, Team team,
                      int thread) noexcept nogil
