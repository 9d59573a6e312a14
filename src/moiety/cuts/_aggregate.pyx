"""One step of coarsening: each node joins the neighbour that it is most strongly tied to.

A tie is weighed against the volume that the neighbour has gathered, so most nodes pair off. Unlike a
matching, this also lets the leaves of a hub join it.
"""

from libc.stdint cimport int64_t, uint8_t, uint64_t

from moiety.core._pool cimport Pool
from moiety.core._random cimport below, draw, shuffle
from moiety.core._rows cimport Csr, Rows, scaled_weight
from moiety.core._team cimport Team
from moiety.core._types cimport edge_t, node_t

import numpy as np

cdef enum:
    SHUFFLED_RUN = 4096  # rows that stay in the cache while they are visited in a random order


cdef struct Member:
    double volume  # these two are its group's, if it is the first member
    node_t count
    node_t group


cdef inline node_t _best_group(const Csr* csr, const Member* members, const uint8_t* sides, node_t u,
                               int64_t room, uint64_t bits) noexcept nogil:
    cdef edge_t i, e, degree = csr.indptr[u + 1] - csr.indptr[u], start = below(bits, degree)
    cdef node_t v, group, best = u
    cdef double tie, best_tie = 0
    # A random start breaks ties.
    for i in range(start, start + degree):
        e = csr.indptr[u] + (i if i < degree else i - degree)
        v = csr.indices[e]
        group = members[v].group
        tie = scaled_weight(csr, e) / members[group].volume
        if tie > best_tie and v != u and members[group].count <= room and sides[v] == sides[u]:
            best, best_tie = group, tie
    return best


def aggregate(Rows rows, const double[::1] volumes, const int64_t[::1] counts, const uint8_t[::1] sides,
              int64_t most_count, uint64_t key, Team team):
    """Label each node with a member of its group. No group spans the sides, or counts above `most_count`."""
    cdef Pool pool = Pool()
    cdef const Csr* csr = &rows.csr
    cdef node_t u, group, n = csr.n_nodes
    cdef Py_ssize_t i
    cdef Member* members = <Member*>pool.take(n, sizeof(Member))
    labels = np.arange(n, dtype=np.int32)
    cdef node_t[::1] view = labels
    cdef node_t* order = &view[0]
    with nogil:
        for u in range(n):
            members[u] = Member(volumes[u], <node_t>counts[u], u)
        for i in range(n):
            if i % SHUFFLED_RUN == 0:
                shuffle(order + i, min(n - i, <Py_ssize_t>SHUFFLED_RUN), draw(key, n + i))
            u = order[i]
            if members[u].count == counts[u]:
                group = _best_group(csr, members, &sides[0], u, most_count - counts[u], draw(key, u))
                if group != u:
                    members[u].group = group
                    members[group].volume += volumes[u]
                    members[group].count += <node_t>counts[u]
            team.poll(4 * (csr.indptr[u + 1] - csr.indptr[u] + 1))
        for u in range(n):
            view[u] = members[u].group
    return labels
