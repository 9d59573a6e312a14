# Disjoint sets for one thread. A root is its own parent; to join two sets, make one root the other's parent.
from moiety.core._pool cimport Pool
from moiety.core._types cimport node_t


cdef inline node_t* singletons(node_t n, Pool pool) except NULL nogil:
    cdef node_t* parents = <node_t*>pool.take(n, sizeof(node_t))
    cdef node_t u
    for u in range(n):
        parents[u] = u
    return parents


cdef inline node_t find_root(node_t* parents, node_t u) noexcept nogil:
    while parents[parents[u]] != parents[u]:
        parents[u] = parents[parents[u]]
        u = parents[u]
    return parents[u]
