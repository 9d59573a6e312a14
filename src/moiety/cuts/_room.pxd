from libc.stdlib cimport realloc


cdef inline int resize(void* pointer, Py_ssize_t count, size_t item_size) noexcept nogil:
    """Resize the block whose pointer is at this address. If memory runs out, keep it and return -1."""
    cdef void* block = realloc((<void**>pointer)[0], count * item_size)
    if block == NULL:
        return -1
    (<void**>pointer)[0] = block
    return 0
