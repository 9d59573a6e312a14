"""Group nodes by label, with a parallel counting sort. It is stable, so chunking cannot change it."""

cimport cython
from libc.string cimport memset

from moiety.core._team cimport n_pieces

cdef enum:
    CHUNK_NODES = 16384


cdef struct Sort:
    node_t* labels
    Py_ssize_t n
    Py_ssize_t n_labels
    Py_ssize_t n_chunks
    node_t* cursors
    node_t* group_of_label
    node_t* members


cdef int _count(void* context, Py_ssize_t chunk, int thread) noexcept nogil:
    cdef Sort sort = (<Sort*>context)[0]
    cdef node_t* counts = sort.cursors + chunk * sort.n_labels
    cdef Py_ssize_t u
    memset(counts, 0, sort.n_labels * sizeof(node_t))
    for u in range(sort.n * chunk // sort.n_chunks, sort.n * (chunk + 1) // sort.n_chunks):
        counts[sort.labels[u]] += 1
    return 0


cdef int _scatter(void* context, Py_ssize_t chunk, int thread) noexcept nogil:
    cdef Sort sort = (<Sort*>context)[0]
    cdef node_t* cursors = sort.cursors + chunk * sort.n_labels
    cdef Py_ssize_t u
    cdef node_t label
    for u in range(sort.n * chunk // sort.n_chunks, sort.n * (chunk + 1) // sort.n_chunks):
        label = sort.labels[u]
        sort.members[cursors[label]] = <node_t>u
        cursors[label] += 1
        sort.labels[u] = sort.group_of_label[label]
    return 0


@cython.final
cdef class Groups:
    """Reusable for any labelling of up to `capacity` nodes."""

    def __cinit__(self, node_t capacity, Team team):
        self.team = team
        self.pool = Pool()
        self.n_cursors = <Py_ssize_t>capacity * min(team.n_threads, 4)
        self.starts = <node_t*>self.pool.take(<Py_ssize_t>capacity + 1, sizeof(node_t))
        self.members = <node_t*>self.pool.take(capacity, sizeof(node_t))
        self.group_of_label = <node_t*>self.pool.take(capacity, sizeof(node_t))
        self.cursors = <node_t*>self.pool.take(self.n_cursors, sizeof(node_t))

    cdef int build(self, node_t* labels, node_t n, node_t n_labels) except -1 nogil:
        """Group `n` nodes by labels below `n_labels`, and renumber the labels in order, without gaps."""
        cdef Sort sort = Sort(labels, n, n_labels, 1, self.cursors, self.group_of_label, self.members)
        cdef Py_ssize_t label, chunk
        cdef node_t first, place = 0, n_groups = 0
        cdef node_t* cursor
        sort.n_chunks = min(self.team.n_threads, n_pieces(n, CHUNK_NODES), self.n_cursors // n_labels)
        self.team.run(_count, &sort, sort.n_chunks, n)
        for label in range(n_labels):
            first = place
            for chunk in range(sort.n_chunks):
                cursor = &sort.cursors[chunk * n_labels + label]
                cursor[0], place = place, place + cursor[0]
            self.starts[n_groups] = first
            sort.group_of_label[label] = n_groups
            n_groups += place > first
        self.starts[n_groups] = n
        self.n_groups = n_groups
        return self.team.run(_scatter, &sort, sort.n_chunks, n)
