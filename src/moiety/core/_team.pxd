from libc.stdint cimport int32_t, int64_t

# One piece of a parallel loop. Returns 0, or -1 when it could not allocate.
ctypedef int (*Task)(void* context, Py_ssize_t task, int thread) noexcept nogil


cdef struct Share:
    int64_t next
    int64_t end
    double busy_seconds
    char padding[104]


cdef class Team:
    cdef readonly int n_threads
    cdef public double fraction
    cdef object reporter
    cdef object error
    cdef int32_t stopped
    cdef double last_poll
    cdef int64_t unpolled_work
    cdef int64_t n_working
    cdef Share* shares

    cdef int run(self, Task task, void* context, Py_ssize_t n_tasks, int64_t work) except -1 nogil
    cdef int poll(self, int64_t work) except -1 nogil
    cdef bint is_stopped(self, int thread) noexcept nogil
    cdef void _work(self, Task task, void* context, int thread) noexcept nogil
    cdef void _watch(self, int thread) noexcept nogil
    cdef void _check(self) noexcept nogil
    cdef int _raise(self) except -1 nogil


cdef inline Py_ssize_t n_pieces(int64_t total, int64_t size) noexcept nogil:
    return (total + size - 1) // size
