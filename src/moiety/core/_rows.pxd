from moiety.core._team cimport n_pieces
from moiety.core._types cimport edge_t, node_t


cdef enum:
    TASK_WORK = 32768  # rows plus arcs in one task


cdef struct Csr:
    node_t n_nodes
    edge_t n_arcs
    const edge_t* indptr
    const node_t* indices
    const double* weights  # NULL if unweighted
    double scale  # a power of two that brings the largest weight near 1, so that no sum overflows


cdef class Rows:
    cdef Csr csr
    cdef object arrays


cdef inline double scaled_weight(const Csr* csr, edge_t arc) noexcept nogil:
    return 1.0 if csr.weights == NULL else csr.weights[arc] * csr.scale


cdef inline edge_t row_work(const Csr* csr) noexcept nogil:
    return csr.n_arcs + csr.n_nodes


cdef inline Py_ssize_t n_row_tasks(const Csr* csr) noexcept nogil:
    return n_pieces(row_work(csr), TASK_WORK)


cdef inline node_t first_row(const Csr* csr, Py_ssize_t task) noexcept nogil:
    """Return where a task's rows begin. Tasks are equal in work and depend on the graph alone."""
    cdef node_t middle, low = 0, high = csr.n_nodes
    while low < high:
        middle = low + (high - low) // 2
        if csr.indptr[middle] + middle < task * TASK_WORK:
            low = middle + 1
        else:
            high = middle
    return low
