"""The heaviest matching of a sparse table, by the primal-dual Hungarian method (Kuhn, 1955).

The entries are small whole numbers with many ties, so one phase augments along many tight paths at once,
and only then lowers the duals of the free rows. SciPy's solver finds one path at a time, in time that grows
with the square of the number of communities.
"""

from libc.stdint cimport int64_t

from moiety.core._pool cimport Pool
from moiety.core._rows cimport Csr, Rows
from moiety.core._team cimport Team
from moiety.core._types cimport edge_t, node_t


cdef struct Matching:
    Csr table
    double* row_duals
    double* column_duals
    node_t* row_of_column  # -1 if free
    int64_t* visited  # the last search that reached each column
    int64_t search
    node_t* reached  # the rows of this search
    node_t n_reached
    node_t* path
    edge_t* next_arcs


cdef inline bint _is_tight(const Matching* m, node_t row, edge_t e) noexcept nogil:
    return m.row_duals[row] + m.column_duals[m.table.indices[e]] == m.table.weights[e]


cdef bint _augment(Matching* m, node_t start) noexcept nogil:
    """Search the tight entries for a free column, or for a row whose dual is 0 and may go unmatched."""
    cdef node_t row, column, depth = 0
    cdef edge_t e, end
    m.path[0], m.next_arcs[0] = start, m.table.indptr[start]
    m.reached[m.n_reached] = start
    m.n_reached += 1
    while depth >= 0:
        row, e = m.path[depth], m.next_arcs[depth]
        end = m.table.indptr[row + 1]
        if e == m.table.indptr[row]:
            # Looking ahead for a free column keeps paths short.
            while e < end and not (m.row_of_column[m.table.indices[e]] < 0 and _is_tight(m, row, e)):
                e += 1
            e = e if e < end else m.table.indptr[row]
        while e < end and (m.visited[m.table.indices[e]] == m.search or not _is_tight(m, row, e)):
            e += 1
        if e == end:
            depth -= 1
            continue
        column = m.table.indices[e]
        m.visited[column], m.next_arcs[depth] = m.search, e + 1
        row = m.row_of_column[column]
        if row < 0 or m.row_duals[row] == 0:
            for row in range(depth + 1):
                m.row_of_column[m.table.indices[m.next_arcs[row] - 1]] = m.path[row]
            return True
        depth += 1
        m.path[depth], m.next_arcs[depth] = row, m.table.indptr[row]
        m.reached[m.n_reached] = row
        m.n_reached += 1
    return False


cdef void _lower_duals(Matching* m) noexcept nogil:
    """After a search that found nothing, shift as much as makes a new entry tight or a row's dual 0."""
    cdef double shift = m.row_duals[m.reached[0]]
    cdef node_t i, row, column
    cdef edge_t e
    for i in range(m.n_reached):
        row = m.reached[i]
        shift = min(shift, m.row_duals[row])
        for e in range(m.table.indptr[row], m.table.indptr[row + 1]):
            column = m.table.indices[e]
            if m.visited[column] != m.search:
                shift = min(shift, m.row_duals[row] + m.column_duals[column] - m.table.weights[e])
    for i in range(m.n_reached):
        row = m.reached[i]
        m.row_duals[row] -= shift
        for e in range(m.table.indptr[row], m.table.indptr[row + 1]):
            column = m.table.indices[e]
            if m.visited[column] == m.search and m.row_of_column[column] == row:
                m.column_duals[column] += shift


def heaviest_matching(Rows table, Team team):
    """Return the greatest sum of entries with at most one from each row and column."""
    cdef Pool pool = Pool()
    cdef Matching m
    cdef node_t i, row, n_left, n = table.csr.n_nodes, n_free = n
    cdef edge_t e
    cdef bint augmented
    cdef double total = 0
    cdef node_t* free_rows = <node_t*>pool.take(n, sizeof(node_t))
    m.table, m.search = table.csr, 0
    m.row_duals, m.column_duals = <double*>pool.zeros(n, 8), <double*>pool.zeros(n, 8)
    m.visited, m.next_arcs = <int64_t*>pool.zeros(n, 8), <edge_t*>pool.take(n, 8)
    m.row_of_column, m.reached = <node_t*>pool.take(n, 4), <node_t*>pool.take(n, 4)
    m.path = <node_t*>pool.take(n, 4)
    with nogil:
        for row in range(n):
            m.row_of_column[row], free_rows[row] = -1, row
            for e in range(m.table.indptr[row], m.table.indptr[row + 1]):
                m.row_duals[row] = max(m.row_duals[row], m.table.weights[e])
        while n_free:
            m.search += 1
            m.n_reached, n_left, augmented = 0, 0, False
            for i in range(n_free):
                row = free_rows[i]
                if m.row_duals[row] == 0:
                    continue
                if _augment(&m, row):
                    augmented = True
                else:
                    free_rows[n_left] = row
                    n_left += 1
            n_free = n_left
            if n_free and not augmented:
                _lower_duals(&m)
            team.poll(16 * <edge_t>m.n_reached)
        # At the optimum, the duals add up to the matching's weight.
        for row in range(n):
            total += m.row_duals[row] + m.column_duals[row]
    return total
