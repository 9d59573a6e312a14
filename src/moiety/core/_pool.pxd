cdef class Pool:
    cdef void** blocks
    cdef Py_ssize_t n_blocks

    cdef void* take(self, Py_ssize_t count, size_t item_size) except NULL nogil
    cdef void* zeros(self, Py_ssize_t count, size_t item_size) except NULL nogil
    cdef void release(self, Py_ssize_t n_kept) noexcept nogil
