from libc.stdint cimport int32_t, int64_t, uint64_t


cdef extern from "shims.h" nogil:
    # Return types that carry a function attribute, for which Cython has no syntax.
    ctypedef int dispatched_int "MO_DISPATCH int"
    ctypedef void inlined_void "MO_INLINE void"

    int openmp_cores "mo_openmp_cores"()
    void prefetch "mo_prefetch"(const void* address)
    int popcount "mo_popcount"(uint64_t word)
    int lowest_bit "mo_lowest_bit"(uint64_t word)
    int64_t fetch_add "mo_fetch_add"(int64_t* target, int64_t amount)
    int32_t atomic_load "mo_load"(const int32_t* source)
    void atomic_store "mo_store"(int32_t* target, int32_t value)
    bint compare_swap "mo_compare_swap"(int32_t* target, int32_t expected, int32_t value)
    double seconds "mo_seconds"()
    void nap "mo_nap"()
    void* allocate "mo_allocate"(size_t n_bytes)
