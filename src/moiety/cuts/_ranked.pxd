# A stable sort of items by a float, so that ties fall the same way on every machine.
from libc.stdint cimport int64_t
from libc.string cimport memcpy


cdef enum:
    RUN_LENGTH = 8


cdef struct Ranked:
    double key
    int64_t item


cdef inline void _merge(const Ranked* items, Py_ssize_t start, Py_ssize_t width, Py_ssize_t n,
                        Ranked* out) noexcept nogil:
    """Merge the two sorted runs of `width` items that begin at `start`, among `n` items in all."""
    cdef Py_ssize_t middle = min(start + width, n), end = min(start + 2 * width, n)
    cdef Py_ssize_t left = start, right = middle, from_right
    out += start
    while left < middle and right < end:
        from_right = items[right].key < items[left].key
        out[0] = items[left + from_right * (right - left)]
        out += 1
        left += 1 - from_right
        right += from_right
    memcpy(out, items + left, (middle - left) * sizeof(Ranked))
    memcpy(out + middle - left, items + right, (end - right) * sizeof(Ranked))


cdef inline void sort_ranked(Ranked* items, Py_ssize_t n, Ranked* spare) noexcept nogil:
    """Sort by rising key. `spare` has room for as many items."""
    cdef Py_ssize_t i, j, width = RUN_LENGTH
    cdef Ranked moved
    cdef Ranked* source = items
    for i in range(1, n):
        moved, j = items[i], i
        while j & (RUN_LENGTH - 1) and items[j - 1].key > moved.key:
            items[j] = items[j - 1]
            j -= 1
        items[j] = moved
    while width < n:
        i = 0
        while i < n:
            _merge(source, i, width, n, spare)
            i += 2 * width
        source, spare, width = spare, source, 2 * width
    if source != items:
        memcpy(items, source, n * sizeof(Ranked))
