# Counter-based random numbers (the SplitMix64 finaliser of Steele, Lea and Flood, 2014).
# A draw depends on its key and counter alone, so on no thread's history.
from libc.stdint cimport uint32_t, uint64_t

from moiety.core._types cimport node_t


cdef inline uint64_t draw(uint64_t key, uint64_t counter) noexcept nogil:
    """Return 64 random bits, which also serve as the key of a further stream."""
    cdef uint64_t bits = key + (counter + 1) * 0x9E3779B97F4A7C15ULL
    bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9ULL
    bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EBULL
    return bits ^ (bits >> 31)


cdef inline uint64_t below(uint64_t bits, uint64_t bound) noexcept nogil:
    """Map random bits to [0, bound), for bound < 2**53."""
    if bound >> 32:
        return bits % bound
    return ((bits >> 32) * bound + ((<uint32_t>bits * bound) >> 32)) >> 32


cdef inline double uniform(uint64_t bits) noexcept nogil:
    """Map random bits to (0, 1], so that the logarithm is finite."""
    return ((bits >> 11) + 1) / 9007199254740992.0


cdef inline void shuffle(node_t* items, Py_ssize_t n, uint64_t key) noexcept nogil:
    cdef Py_ssize_t i, j
    for i in range(1, n):
        j = below(draw(key, i), i + 1)
        items[i], items[j] = items[j], items[i]
