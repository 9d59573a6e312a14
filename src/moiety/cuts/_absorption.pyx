"""The global minimum cut by short flows, for the regular graphs and lattices that hardly contract.

Nodes join a set one by one, each after sending into the set as much as the best cut weighs. One that cannot
has found a lighter cut. As in Hao and Orlin's method (1994), the flow is kept from one node to the next. The
order is random, so the set is soon near every node and the searches stay small. Hubs go first, since
a search reads the whole row of any node that it crosses, but stops at the set.
"""

from libc.string cimport memcpy

from moiety.core._random cimport shuffle
from moiety.core._sets cimport singletons
from moiety.core._types cimport edge_t, node_t

cdef enum:
    UNSEEN = 0
    SEEN = 1
    ABSORBED = 2


cdef struct Flow:
    const Csr* csr
    double* room
    edge_t* reverse
    unsigned char* states
    edge_t* arrivals  # the arc by which the search found each node
    node_t* found
    node_t n_found


cdef int _pair_arcs(const Csr* csr, edge_t* reverse, Pool pool) except -1 nogil:
    """Find each arc's reverse, in rows that are not sorted."""
    cdef edge_t* cursors = <edge_t*>pool.take(csr.n_nodes, sizeof(edge_t))
    cdef edge_t* entering = <edge_t*>pool.take(csr.n_arcs, sizeof(edge_t))
    cdef node_t* tails = <node_t*>pool.take(csr.n_arcs, sizeof(node_t))
    cdef node_t u
    cdef edge_t e
    memcpy(cursors, csr.indptr, csr.n_nodes * sizeof(edge_t))
    for u in range(csr.n_nodes):
        for e in range(csr.indptr[u], csr.indptr[u + 1]):
            entering[cursors[csr.indices[e]]], tails[cursors[csr.indices[e]]] = e, u
            cursors[csr.indices[e]] += 1
    for u in range(csr.n_nodes):
        for e in range(csr.indptr[u], csr.indptr[u + 1]):
            cursors[tails[e]] = entering[e]
        for e in range(csr.indptr[u], csr.indptr[u + 1]):
            reverse[e] = cursors[csr.indices[e]]
    return 0


cdef inline double _augment(Flow* flow, node_t start, edge_t last, double amount) noexcept nogil:
    """Send up to `amount` along the search's path that ends with an arc, and return what went."""
    cdef edge_t arc
    cdef node_t tail
    cdef int sending
    for sending in range(2):
        arc, tail = last, -1
        while tail != start and amount > 0:
            if sending:
                flow.room[arc] -= amount
                flow.room[flow.reverse[arc]] += amount
            else:
                amount = min(amount, flow.room[arc])
            tail = flow.csr.indices[flow.reverse[arc]]
            arc = flow.arrivals[tail]
    return amount


cdef double _search(Flow* flow, node_t start, double wanted, Team team) except -1 nogil:
    """Send up to `wanted` into the set from the nearest layer that touches it, and return what is left."""
    cdef const Csr* csr = flow.csr
    cdef node_t u, v, i = 0, layer_end = 1
    cdef edge_t e
    cdef bint has_sent = False
    cdef double amount
    flow.found[0], flow.states[start], flow.arrivals[start], flow.n_found = start, SEEN, 0, 1
    while i < layer_end and wanted > 0:
        u = flow.found[i]
        for e in range(csr.indptr[u], csr.indptr[u + 1]):
            v = csr.indices[e]
            if flow.states[v] == UNSEEN and flow.room[e] > 0:
                flow.found[flow.n_found], flow.states[v], flow.arrivals[v] = v, SEEN, e
                flow.n_found += 1
            elif flow.states[v] == ABSORBED and flow.room[e] > 0:
                amount, has_sent = _augment(flow, start, e, wanted), True
                wanted -= amount
                if amount == 0:
                    break
        team.poll(csr.indptr[u + 1] - csr.indptr[u])
        i += 1
        if i == layer_end and not has_sent:
            layer_end = flow.n_found
    if has_sent:
        _forget(flow)
    return wanted


cdef inline void _forget(Flow* flow) noexcept nogil:
    while flow.n_found:
        flow.n_found -= 1
        flow.states[flow.found[flow.n_found]] = UNSEEN


cdef double _boundary(const Flow* flow) noexcept nogil:
    cdef double total = 0
    cdef node_t i
    cdef edge_t e
    for i in range(flow.n_found):
        for e in range(flow.csr.indptr[flow.found[i]], flow.csr.indptr[flow.found[i] + 1]):
            total += 0 if flow.states[flow.csr.indices[e]] == SEEN else flow.csr.weights[e]
    return total


cdef void _put_hubs_first(const Csr* csr, node_t* order) noexcept nogil:
    """Move rows far above the mean length to the front, the longest first to within a factor of 2."""
    cdef edge_t least = csr.n_nodes // 2
    cdef node_t i, n_hubs = 0
    while least > 2 * csr.n_arcs // csr.n_nodes:
        for i in range(n_hubs, csr.n_nodes):
            if csr.indptr[order[i] + 1] - csr.indptr[order[i]] >= least:
                order[n_hubs], order[i] = order[i], order[n_hubs]
                n_hubs += 1
        least //= 2


cdef double absorb(const Csr* csr, double best, unsigned char* side, Pool pool, Team team) except -1 nogil:
    """Return the lightest cut, with its `side` if it is below `best`. The graph has weights and no loops."""
    cdef node_t i, n = csr.n_nodes, n_absorbed = 1
    cdef node_t* order = singletons(n, pool)
    cdef Flow flow = Flow(csr, <double*>pool.take(csr.n_arcs, sizeof(double)),
                          <edge_t*>pool.take(csr.n_arcs, sizeof(edge_t)), <unsigned char*>pool.zeros(n, 1),
                          <edge_t*>pool.take(n, sizeof(edge_t)), <node_t*>pool.take(n, sizeof(node_t)), 0)
    cdef double wanted, weight, started_with = 0
    _pair_arcs(csr, flow.reverse, pool)
    shuffle(order, n, 0)
    _put_hubs_first(csr, order)
    flow.states[order[0]] = ABSORBED
    while n_absorbed < n:
        if started_with == 0:
            memcpy(flow.room, csr.weights, csr.n_arcs * sizeof(double))
            started_with = best
        wanted = best
        while wanted > 0 and flow.n_found == 0:
            wanted = _search(&flow, order[n_absorbed], wanted, team)
        weight = _boundary(&flow) if flow.n_found else best
        if weight < best:
            best = weight
            for i in range(n):
                side[i] = flow.states[i] == SEEN
        _forget(&flow)
        # Flows far larger than the cut have rounding errors that could hide a lighter one: start afresh.
        if 16 * best < started_with:
            started_with = 0
        else:
            flow.states[order[n_absorbed]] = ABSORBED
            n_absorbed += 1
    return best
