"""Boykov and Kolmogorov's algorithm (2004), for excesses and deficits that lie close together.

One forest grows from the excesses and one from the deficits. Where they touch, flow goes from root to root,
and the nodes that this cuts off look for new parents. A grower keeps to a range of nodes, so separate ranges
can grow at once on one scratch. A later grower over several of them keeps their forests, and starts from the
nodes that had arcs out of their range (Liu and Sun, 2010). It has no polynomial bound: limit its work.
"""

from libc.stdint cimport INT32_MAX, uint32_t

from moiety.core._types cimport edge_t
from moiety.cuts._residual cimport send

cdef enum:
    ROOT = -1
    ORPHAN = -2
    VISIT_WORK = 4

cdef enum:
    FREE = 0
    GIVING = 1
    TAKING = 2

cdef enum:
    IDLE = 0
    QUEUED = 1
    DEFERRED = 2


cdef size_t forest_bytes(node_t n_nodes) noexcept nogil:
    return <size_t>n_nodes * (sizeof(Link) + 2 * sizeof(node_t) + 2)


cdef void choose_range(Grower* grower, const Residual* network, node_t start, node_t end, int32_t clock,
                       void* scratch) noexcept nogil:
    """`clock` must be past that of all earlier growers, each of which adds less than its work."""
    cdef size_t n = network.n_nodes
    cdef node_t* lists = <node_t*>(<Link*>scratch + n)
    grower.network, grower.start, grower.size, grower.clock = network[0], start, end - start, clock
    grower.links, grower.queue, grower.orphans = <Link*>scratch, lists + start, lists + n + start
    grower.kinds = <unsigned char*>(lists + 2 * n)
    grower.pending = grower.kinds + n
    grower.first = grower.n_queued = grower.n_orphans = grower.work = 0


cdef inline bint _is_inside(const Grower* grower, node_t u) noexcept nogil:
    return <uint32_t>(u - grower.start) < <uint32_t>grower.size


cdef void plant(Grower* grower, const unsigned char* is_terminal) noexcept nogil:
    """Settle what neighbours can between them, and make roots of the nodes that are still unbalanced."""
    cdef Residual network = grower.network
    cdef node_t u, v
    cdef edge_t e
    cdef int64_t own, other, amount
    for u in range(grower.start, grower.start + grower.size):
        own = network.excess[u]
        for e in range(network.indptr[u], network.indptr[u + 1]):
            v = network.heads[e]
            if v > u and _is_inside(grower, v):
                other = network.excess[v]
                amount = min(max(min(own, -other), 0), network.room[e])
                amount -= min(max(min(-own, other), 0), network.room[network.reverse[e]])
                send(&network, e, amount)
                own -= amount
                network.excess[v] = other + amount
        network.excess[u] = own
        grower.kinds[u] = (own > 0) * GIVING + (own < 0) * TAKING
        grower.pending[u] = own != 0
        grower.links[u] = Link(ROOT, 0, 0, 0)


cdef void resume(Grower* grower) noexcept nogil:
    cdef node_t u, n_queued = 0
    cdef unsigned char* pending = grower.pending
    cdef node_t* queue = grower.queue
    for u in range(grower.start, grower.start + grower.size):
        queue[n_queued] = u
        n_queued += pending[u] != IDLE
        pending[u] = pending[u] != IDLE
    grower.n_queued = n_queued


cdef inline void _enqueue(Grower* grower, node_t u) noexcept nogil:
    cdef int64_t place = <int64_t>grower.first + grower.n_queued
    if grower.pending[u] != QUEUED:
        grower.pending[u] = QUEUED
        grower.queue[place - grower.size if place >= grower.size else place] = u
        grower.n_queued += 1


cdef inline arc_t _along(const Grower* grower, arc_t arc, unsigned char kind) noexcept nogil:
    """Given the arc from a child to its parent, return the one that flow takes between them."""
    return grower.network.reverse[arc] if kind == GIVING else arc


cdef inline void _orphan(Grower* grower, node_t u) noexcept nogil:
    grower.links[u].parent = ORPHAN
    grower.orphans[grower.n_orphans] = u
    grower.n_orphans += 1


cdef inline int64_t _narrowest(Grower* grower, node_t u, unsigned char kind, int64_t amount) noexcept nogil:
    while grower.links[u].parent != ROOT:
        amount = min(amount, grower.network.room[_along(grower, grower.links[u].up, kind)])
        u = grower.links[u].parent
        grower.work += 1
    return min(amount, grower.network.excess[u] if kind == GIVING else -grower.network.excess[u])


cdef inline void _send_along(Grower* grower, node_t u, unsigned char kind, int64_t amount) noexcept nogil:
    cdef node_t parent = grower.links[u].parent
    cdef arc_t arc
    while parent != ROOT:
        arc = _along(grower, grower.links[u].up, kind)
        send(&grower.network, arc, amount)
        if grower.network.room[arc] == 0:
            _orphan(grower, u)
        u, parent = parent, grower.links[parent].parent
    grower.network.excess[u] += -amount if kind == GIVING else amount
    if grower.network.excess[u] == 0:
        _orphan(grower, u)


cdef inline int32_t _depth(Grower* grower, node_t u) noexcept nogil:
    """Return how far a node is from its root, or INT32_MAX below an orphan, and remember it on the way."""
    cdef Link* links = grower.links
    cdef node_t v = u
    cdef int32_t depth = 0
    while links[v].checked_at != grower.clock and links[v].parent >= 0:
        v = links[v].parent
        depth += 1
    grower.work += depth
    if links[v].parent == ORPHAN:
        return INT32_MAX
    links[v].checked_at = grower.clock
    depth += links[v].depth
    cdef int32_t left = depth
    while u != v:
        links[u].checked_at, links[u].depth = grower.clock, left
        u = links[u].parent
        left -= 1
    return depth


cdef inline void _adopt(Grower* grower, node_t u) noexcept nogil:
    """Give an orphan the shallowest parent that is rooted, or else free it and orphan its children."""
    cdef Residual* network = &grower.network
    cdef unsigned char kind = grower.kinds[u]
    cdef int32_t depth, least = INT32_MAX
    cdef edge_t e, best = 0, first = network.indptr[u], end = network.indptr[u + 1]
    cdef node_t v
    grower.work += VISIT_WORK + end - first
    for e in range(first, end):
        v = network.heads[e]
        if _is_inside(grower, v) and (grower.kinds[v] == kind) & (network.room[_along(grower, e, kind)] != 0):
            depth = _depth(grower, v)
            if depth < least:
                least, best = depth, e
                if depth == 0:
                    break
    if least != INT32_MAX:
        grower.links[u] = Link(network.heads[best], best, grower.clock, least + 1)
        return
    grower.kinds[u] = FREE
    for e in range(first, end):
        v = network.heads[e]
        if _is_inside(grower, v) and grower.kinds[v] == kind:
            if network.room[_along(grower, e, kind)]:
                _enqueue(grower, v)
            if grower.links[v].parent == u:
                _orphan(grower, v)


cdef void _augment(Grower* grower, arc_t arc, node_t tail, node_t head) noexcept nogil:
    cdef int64_t amount = _narrowest(grower, tail, GIVING, grower.network.room[arc])
    amount = _narrowest(grower, head, TAKING, amount)
    send(&grower.network, arc, amount)
    _send_along(grower, tail, GIVING, amount)
    _send_along(grower, head, TAKING, amount)
    grower.clock += 1
    grower.work += VISIT_WORK
    while grower.n_orphans:
        grower.n_orphans -= 1
        _adopt(grower, grower.orphans[grower.n_orphans])


cdef inline void _scan(Grower* grower, node_t u, const unsigned char* is_terminal,
                       int64_t work) noexcept nogil:
    cdef Residual* network = &grower.network
    cdef Link* links = grower.links
    cdef unsigned char kind = grower.kinds[u]
    cdef edge_t e = network.indptr[u], end = network.indptr[u + 1]
    cdef arc_t arc
    cdef node_t v
    grower.work += VISIT_WORK + end - e
    cdef int64_t started = grower.work
    while e < end and kind != FREE:
        v = network.heads[e]
        if not _is_inside(grower, v):
            if not is_terminal[v] and grower.pending[u] == IDLE:
                grower.pending[u] = DEFERRED
        elif grower.kinds[v] != kind:
            arc = e if kind == GIVING else network.reverse[e]
            if network.room[arc]:
                if grower.kinds[v] != FREE:
                    _augment(grower, arc, u if kind == GIVING else v, v if kind == GIVING else u)
                    if grower.work - started > work:
                        _enqueue(grower, u)
                        return
                    kind = grower.kinds[u]
                    continue
                grower.kinds[v] = kind
                links[v] = Link(u, network.reverse[e], links[u].checked_at, links[u].depth + 1)
                _enqueue(grower, v)
        e += 1


cdef bint grow(Grower* grower, const unsigned char* is_terminal, int64_t work) noexcept nogil:
    """Do about this many steps, and return whether there are more to do in this range."""
    cdef int64_t started = grower.work
    cdef node_t u
    while grower.n_queued and grower.work - started < work:
        u = grower.queue[grower.first]
        grower.first = grower.first + 1 if grower.first + 1 < grower.size else 0
        grower.n_queued -= 1
        grower.pending[u] = IDLE
        _scan(grower, u, is_terminal, work)
    return grower.n_queued > 0
