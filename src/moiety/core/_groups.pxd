from moiety.core._pool cimport Pool
from moiety.core._team cimport Team
from moiety.core._types cimport node_t


cdef class Groups:
    cdef node_t n_groups
    cdef node_t* starts  # group g is members[starts[g]:starts[g + 1]], in ascending order
    cdef node_t* members

    cdef Team team
    cdef Pool pool
    cdef node_t* cursors  # by chunk, then label
    cdef node_t* group_of_label
    cdef Py_ssize_t n_cursors

    cdef int build(self, node_t* labels, node_t n, node_t n_labels) except -1 nogil


cdef inline node_t first_group(const node_t* starts, node_t n_groups, Py_ssize_t member) noexcept nogil:
    """Return the first group that starts at or after `member`, to cut groups into tasks of like size."""
    cdef node_t middle, low = 0, high = n_groups
    while low < high:
        middle = low + (high - low) // 2
        if starts[middle] < member:
            low = middle + 1
        else:
            high = middle
    return low
