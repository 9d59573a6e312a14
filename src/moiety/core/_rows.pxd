from moiety.core._team cimport n_pieces
from moiety.core._types cimport edge_t, node_t


cdef enum:
    TASK_WORK = 32768  # rows plus arcs in one task
    RUN_ARCS = 4096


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


cdef inline double arc_weight(const Csr* csr, edge_t arc) noexcept nogil:
    return 1.0 if csr.weights == NULL else csr.weights[arc]


cdef inline double scaled_weight(const Csr* csr, edge_t arc) noexcept nogil:
    return 1.0 if csr.weights == NULL else csr.weights[arc] * csr.scale


cdef inline edge_t find_arc(const Csr* csr, node_t u, node_t v) noexcept nogil:
    """Return the place of the arc from `u` to `v`, or -1."""
    cdef edge_t half, place = csr.indptr[u], length = csr.indptr[u + 1] - place
    while length > 1:
        half = length >> 1
        place += half * (csr.indices[place + half] <= v)
        length -= half
    return place if length and csr.indices[place] == v else -1


cdef inline edge_t row_work(const Csr* csr) noexcept nogil:
    return csr.n_arcs + csr.n_nodes


cdef inline Py_ssize_t n_row_tasks(const Csr* csr) noexcept nogil:
    return n_pieces(row_work(csr), TASK_WORK)


cdef inline node_t row_at_work(const Csr* csr, edge_t work, edge_t row_cost) noexcept nogil:
    """Return the first row with at least `work` before it, counting 1 for an arc and `row_cost` for a row."""
    cdef node_t middle, low = 0, high = csr.n_nodes
    while low < high:
        middle = low + (high - low) // 2
        if csr.indptr[middle] + row_cost * middle < work:
            low = middle + 1
        else:
            high = middle
    return low


cdef inline node_t first_row(const Csr* csr, Py_ssize_t task) noexcept nogil:
    """Return where a task's rows begin. Tasks are equal in work and depend on the graph alone."""
    return row_at_work(csr, task * TASK_WORK, 1)


cdef inline double row_product(const Csr* csr, node_t u, const double* x, edge_t* loop) noexcept nogil:
    """Return a scaled row times `x`, and set `loop` to the row's loop if it has one.

    Adding in runs bounds the rounding error at a hub.
    """
    cdef edge_t e, first = csr.indptr[u], end = csr.indptr[u + 1], found = loop[0]
    cdef double run, total = 0
    while first < end:
        run = 0
        for e in range(first, min(first + RUN_ARCS, end)):
            run += scaled_weight(csr, e) * x[csr.indices[e]]
            found = e if csr.indices[e] == u else found
        total += run
        first += RUN_ARCS
    loop[0] = found
    return total
