"""An approximate Cholesky factor of a Laplacian (Kyng and Sachdeva, 2016; Gao, Kyng and Spielman, 2023).

Eliminating a node joins its neighbours in a clique. Here a random tree with the same expected weights stands
for the clique, so the graph never gains edges. Nodes go in rounds, those of low degree first. That is exact
on paths and trees, where walks are slowest, and it needs no tuning for weights.
"""

cimport cython
from libc.stdint cimport uint64_t
from libc.stdlib cimport free
from libc.string cimport memset

from moiety.core._pool cimport Pool
from moiety.core._random cimport draw, uniform
from moiety.core._rows cimport Csr, Rows, scaled_weight
from moiety.core._shims cimport dispatched_int
from moiety.core._team cimport Team
from moiety.core._types cimport edge_t, node_t
from moiety.cuts._ranked cimport Ranked, sort_ranked
from moiety.cuts._room cimport resize

# Added to every eigenvalue, so that the inverse cannot blow rounding errors up where a cut is all but empty.
cdef double SHIFT = 1e-13

cdef enum:
    N_DEGREES = 1024
    ROUND_SHARE = 4  # a round's limit on the degree lets in at least one node in this many
    LINK_WORK = 16


# Half 2i + s of link i is in the list of its end s. A link that is gone weighs 0.
cdef struct Link:
    edge_t[2] following
    node_t[2] ends
    double weight


cdef struct Node:
    double excess  # of its diagonal over its links
    edge_t first_half
    node_t degree  # counts parallel links, until an elimination next to them merges them
    node_t place  # among the neighbours of the node that is being eliminated, or -1


cdef struct Remainder:
    Link* links
    Node* nodes
    Ranked* star  # each neighbour's weight and half
    Ranked* spare
    double* tails  # the weight of each neighbour and those after it


cdef struct Entry:
    node_t node
    node_t neighbor
    double share


cdef struct Solve:
    node_t n_nodes
    edge_t n_entries
    Entry* entries  # in order of elimination
    double* inverse_pivots
    const double* roots
    double* vectors


cdef inline void _attach(const Remainder* rest, edge_t half, node_t u) noexcept nogil:
    cdef Link* link = &rest.links[half >> 1]
    link.ends[half & 1], link.following[half & 1] = u, rest.nodes[u].first_half
    rest.nodes[u].first_half = half
    rest.nodes[u].degree += 1


cdef inline node_t _far_end(const Remainder* rest, edge_t half) noexcept nogil:
    return rest.links[half >> 1].ends[1 - (half & 1)]


cdef inline void _remove(const Remainder* rest, edge_t half) noexcept nogil:
    rest.links[half >> 1].weight = 0
    rest.nodes[_far_end(rest, half)].degree -= 1


cdef int _copy_graph(Remainder* rest, const Csr* csr, const double* roots, Pool pool,
                     Team team) except -1 nogil:
    cdef node_t u, n = csr.n_nodes
    cdef edge_t e, n_links = 0
    rest.links = <Link*>pool.take(csr.n_arcs // 2, sizeof(Link))
    rest.nodes = <Node*>pool.take(n, sizeof(Node))
    rest.star = <Ranked*>pool.take(n, sizeof(Ranked))
    rest.spare = <Ranked*>pool.take(n, sizeof(Ranked))
    rest.tails = <double*>pool.take(n, sizeof(double))
    for u in range(n):
        rest.nodes[u] = Node(SHIFT * roots[u] * roots[u], -1, 0, -1)
        for e in range(csr.indptr[u], csr.indptr[u + 1]):
            if csr.indices[e] >= u:
                break
            rest.links[n_links].weight = scaled_weight(csr, e)
            _attach(rest, 2 * n_links, u)
            _attach(rest, 2 * n_links + 1, csr.indices[e])
            n_links += 1
        if u & 1023 == 0:
            team.poll(1024 * LINK_WORK)
    return 0


cdef inline node_t _gather_star(const Remainder* rest, node_t u) noexcept nogil:
    """Merge a node's parallel links, list them by rising weight, and return their number."""
    cdef edge_t half = rest.nodes[u].first_half
    cdef node_t i, n = 0
    cdef Link* link
    cdef Node* neighbor
    while half >= 0:
        link = &rest.links[half >> 1]
        if link.weight > 0:
            neighbor = &rest.nodes[_far_end(rest, half)]
            if neighbor.place < 0:
                rest.star[n], neighbor.place = Ranked(link.weight, half), n
                n += 1
            else:
                rest.star[neighbor.place].key += link.weight
                _remove(rest, half)
        half = link.following[half & 1]
    sort_ranked(rest.star, n, rest.spare)
    rest.tails[n] = 0
    for i in range(n - 1, -1, -1):
        rest.tails[i] = rest.tails[i + 1] + rest.star[i].key
    return n


cdef inline void _replace_star(const Remainder* rest, node_t u, node_t n, double pivot, uint64_t key,
                               Entry* entries) noexcept nogil:
    """Link each neighbour to a heavier one, drawn by weight, and write the node's column of the factor."""
    cdef node_t i, partner, span, v
    cdef edge_t half
    cdef double share, point
    for i in range(n):
        half, share = rest.star[i].item, rest.star[i].key / pivot
        v = _far_end(rest, half)
        entries[i], rest.nodes[v].place = Entry(u, v, share), -1
        rest.nodes[v].excess += share * rest.nodes[u].excess
        if i == n - 1:
            _remove(rest, half)
            break
        point = (1 - uniform(draw(key, i))) * rest.tails[i + 1]
        partner, span = i + 1, n - i - 1
        while span > 1:
            partner += (rest.tails[partner + span // 2] > point) * (span // 2)
            span -= span // 2
        rest.links[half >> 1].weight = share * rest.tails[i + 1]
        _attach(rest, half, _far_end(rest, rest.star[partner].item))


cdef node_t _degree_limit(const Remainder* rest, const node_t* waiting, node_t n_waiting) noexcept nogil:
    cdef node_t[N_DEGREES] counts
    cdef node_t i, limit, total = 0
    memset(counts, 0, sizeof(counts))
    for i in range(n_waiting):
        counts[min(rest.nodes[waiting[i]].degree, N_DEGREES - 1)] += 1
    for limit in range(N_DEGREES - 1):
        total += counts[limit]
        if total > n_waiting // ROUND_SHARE:
            return max(limit, 2)
    return 0x7FFFFFFF


cdef dispatched_int _solve(void* context, Py_ssize_t task, int thread) noexcept nogil:
    # Flat loops over the entries: a branch for each short column would cost more than the arithmetic.
    cdef Solve job = (<Solve*>context)[0]
    cdef double* x = job.vectors + task * job.n_nodes
    cdef Py_ssize_t i
    for i in range(job.n_nodes):
        x[i] *= job.roots[i]
    for i in range(job.n_entries):
        x[job.entries[i].neighbor] += job.entries[i].share * x[job.entries[i].node]
    for i in range(job.n_nodes):
        x[i] *= job.inverse_pivots[i]
    for i in range(job.n_entries - 1, -1, -1):
        x[job.entries[i].node] += job.entries[i].share * x[job.entries[i].neighbor]
    for i in range(job.n_nodes):
        x[i] *= job.roots[i]
    return 0


@cython.final
cdef class Factor:
    """Stands in for the inverse of the normalised Laplacian. `roots` is D^1/2."""

    cdef Solve job
    cdef edge_t capacity
    cdef Pool pool
    cdef Team team
    cdef object roots

    def __cinit__(self, Rows rows, const double[::1] roots, uint64_t seed, Team team):
        cdef Remainder rest
        cdef node_t i, u, limit, n_kept, n_waiting = rows.csr.n_nodes
        self.roots, self.pool, self.team = roots.base, Pool(), team
        self.job.n_nodes, self.job.roots = n_waiting, &roots[0]
        self.job.inverse_pivots = <double*>self.pool.take(n_waiting, sizeof(double))
        cdef node_t* waiting = <node_t*>self.pool.take(n_waiting, sizeof(node_t))
        with nogil:
            _copy_graph(&rest, &rows.csr, self.job.roots, self.pool, team)
            self._reserve(rows.csr.n_arcs + 1)
            for u in range(n_waiting):
                waiting[u] = u
            while n_waiting:
                limit, n_kept = _degree_limit(&rest, waiting, n_waiting), 0
                for i in range(n_waiting):
                    u = waiting[n_kept] = waiting[i]
                    if rest.nodes[u].degree > limit:
                        n_kept += 1
                    else:
                        self._eliminate(&rest, u, draw(seed, u))
                n_waiting = n_kept
            self.pool.release(1)

    def __dealloc__(self):
        free(self.job.entries)

    cdef int _reserve(self, edge_t capacity) except -1 nogil:
        if resize(&self.job.entries, capacity, sizeof(Entry)) < 0:
            with gil:
                raise MemoryError()
        self.capacity = capacity
        return 0

    cdef inline int _eliminate(self, const Remainder* rest, node_t u, uint64_t key) except -1 nogil:
        cdef node_t n = _gather_star(rest, u)
        cdef double pivot = rest.tails[0] + rest.nodes[u].excess
        if self.job.n_entries + n > self.capacity:
            self._reserve(2 * self.capacity)
        _replace_star(rest, u, n, pivot, key, self.job.entries + self.job.n_entries)
        self.job.n_entries += n
        self.job.inverse_pivots[u] = 1 / pivot
        return self.team.poll(LINK_WORK * <edge_t>n)

    def solve(self, double[:, ::1] vectors):
        """Apply the inverse to each row, in place."""
        cdef Py_ssize_t n_vectors = vectors.shape[0]
        self.job.vectors = &vectors[0, 0]
        with nogil:
            self.team.run(_solve, &self.job, n_vectors, 2 * n_vectors * self.job.n_entries)
