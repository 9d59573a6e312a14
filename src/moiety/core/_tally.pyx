"""Storage for the sparse accumulator of _tally.pxd, one for each thread."""

cimport cython
from libc.stdlib cimport calloc, free, malloc


cdef void _release(Tally* tally) noexcept nogil:
    free(tally.keys)
    free(tally.sums)
    free(tally.slot_keys)
    free(tally.slot_sums)


cdef int grow_tally(Tally* tally, int bits) noexcept nogil:
    cdef size_t n_slots = <size_t>1 << bits
    _release(tally)
    tally.keys = <node_t*>malloc((n_slots + 1) * sizeof(node_t))
    tally.sums = <double*>malloc(n_slots * sizeof(double))
    tally.slot_keys = <int32_t*>calloc(n_slots, sizeof(int32_t))
    tally.slot_sums = <double*>calloc(n_slots, sizeof(double))
    if tally.keys == NULL or tally.sums == NULL or tally.slot_keys == NULL or tally.slot_sums == NULL:
        tally.capacity_bits = 0
        return -1
    tally.capacity_bits = bits
    return 0


@cython.final
cdef class Tallies:
    def __cinit__(self, int n_threads):
        self.of_thread = <Tally*>calloc(n_threads, sizeof(Tally))
        if self.of_thread == NULL:
            raise MemoryError()
        self.n_threads = n_threads

    def __dealloc__(self):
        cdef int thread
        for thread in range(self.n_threads):
            _release(&self.of_thread[thread])
        free(self.of_thread)
