# A strided int32 or int64 array, so that a column of the caller's edge array is read where it lies.
from cpython.buffer cimport PyBUF_STRIDES, PyBuffer_Release, PyObject_GetBuffer
from libc.stdint cimport int32_t, int64_t


cdef struct Column:
    const char* data
    Py_ssize_t stride
    bint wide


cdef inline Column column_of(array) except *:
    """The caller keeps the array alive, and vouches for its dtype and alignment."""
    cdef Py_buffer view
    PyObject_GetBuffer(array, &view, PyBUF_STRIDES)
    cdef Column column = Column(<const char*>view.buf, view.strides[0], view.itemsize == 8)
    PyBuffer_Release(&view)
    return column


cdef inline int64_t item(const Column* column, Py_ssize_t i) noexcept nogil:
    if column.wide:
        return (<const int64_t*>(column.data + i * column.stride))[0]
    return (<const int32_t*>(column.data + i * column.stride))[0]
