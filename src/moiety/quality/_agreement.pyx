"""The mutual information that two partitions share by chance (Vinh, Epps and Bailey, 2010).

The overlap of two communities is hypergeometric and depends only on their sizes, of which there are at most
about sqrt(2n). Each distribution is followed outwards from its mode until its terms vanish.
"""

from libc.math cimport floor, log
from libc.stdint cimport int64_t

from moiety.core._team cimport Team

cdef double VANISHING = 1e-18


cdef double _expected_term(double a, double b, double n) noexcept nogil:
    cdef double mode = floor((a + 1) * (b + 1) / (n + 2)), mean = a * b / n
    cdef double k = mode, chance = 1, total_chance = 0, total = 0
    while chance > VANISHING:
        total_chance += chance
        total += chance * k * log(k / mean) if k else 0
        chance *= (a - k) * (b - k) / ((k + 1) * (n - a - b + k + 1))
        k += 1
    k, chance = mode, 1
    while True:
        chance *= k * (n - a - b + k) / ((a - k + 1) * (b - k + 1))
        k -= 1
        if chance <= VANISHING:
            return total / (total_chance * n)
        total_chance += chance
        total += chance * k * log(k / mean) if k else 0


def expected_information(const int64_t[::1] sizes_a, const int64_t[::1] counts_a, const int64_t[::1] sizes_b,
                         const int64_t[::1] counts_b, double n, Team team):
    """Each partition is given as its distinct community sizes, and how many communities have each."""
    cdef Py_ssize_t i, j
    cdef double total = 0
    with nogil:
        for i in range(sizes_a.shape[0]):
            for j in range(sizes_b.shape[0]):
                total += <double>counts_a[i] * counts_b[j] * _expected_term(sizes_a[i], sizes_b[j], n)
            team.poll(100 * sizes_b.shape[0])
    return total
