from libc.stdint cimport int64_t, uint32_t

from moiety.core._types cimport edge_t, node_t

ctypedef uint32_t arc_t


cdef struct Residual:
    # Every arc has a reverse. Sources and targets take no part: they have become excesses and deficits.
    node_t n_nodes
    const edge_t* indptr
    const node_t* heads
    const arc_t* reverse
    int64_t* room  # what each arc can still take
    int64_t* excess  # below 0 for a deficit


cdef inline void send(const Residual* network, arc_t arc, int64_t amount) noexcept nogil:
    network.room[arc] -= amount
    network.room[network.reverse[arc]] += amount


cdef inline node_t list_source_side(const Residual* network, unsigned char* side,
                                    node_t* members) noexcept nogil:
    """Mark and list all that an excess can reach, which in the end is the smallest source side."""
    cdef node_t u, v, i = 0, n_found = 0
    cdef edge_t e
    for u in range(network.n_nodes):
        side[u] = network.excess[u] > 0
        members[n_found] = u
        n_found += side[u]
    while i < n_found:
        u = members[i]
        i += 1
        for e in range(network.indptr[u], network.indptr[u + 1]):
            v = network.heads[e]
            if not side[v] and network.room[e]:
                side[v] = True
                members[n_found] = v
                n_found += 1
    return n_found
