"""Groups sources that lie close together, since they meet most nodes at the same few distances."""

from libc.stdint cimport INT32_MAX
from libc.string cimport memset

from moiety.core._random cimport below, draw
from moiety.core._rows cimport Csr
from moiety.core._types cimport edge_t
from moiety.ranking._search cimport LANES

cdef enum:
    BALL_ARCS = 2048  # that one ball may scan, if every node is a source
    WAITING = 1
    IN_BALL = 2


cdef bint _is_bipartite(const Csr* rows, Ball ball) noexcept nogil:
    """Look at the first node's component, and ignore loops."""
    cdef node_t u, v, n_done = 0, n_reached = 1
    cdef edge_t e
    memset(ball.marks, 0, rows.n_nodes)
    ball.nodes[0], ball.marks[0] = 0, 1
    while n_done < n_reached:
        u = ball.nodes[n_done]
        n_done += 1
        for e in range(rows.indptr[u], rows.indptr[u + 1]):
            v = rows.indices[e]
            if not ball.marks[v]:
                ball.nodes[n_reached], ball.marks[v] = v, 3 - ball.marks[u]
                n_reached += 1
            elif v != u and ball.marks[v] == ball.marks[u]:
                return False
    return True


cdef int _grow(const Pairs* pairs, Ball ball, node_t centre, int ring_step, edge_t budget, node_t* sources,
               Batch* batch, int wanted) noexcept nogil:
    """Add the centre and the nearest waiting sources to a batch, and return the radius that this took."""
    cdef bint is_directed = pairs.forward.indices != pairs.backward.indices
    cdef node_t u, v, i, n_done = 0, n_reached = 1, rim = 0
    cdef int side, radius = 0
    cdef const Csr* rows
    cdef edge_t e
    sources[batch.size] = ball.nodes[0] = centre
    batch.size += 1
    ball.marks[centre] = IN_BALL
    while n_done < n_reached and batch.size < wanted and budget > 0:
        if n_done == rim:
            rim, radius = n_reached, radius + 1
        u = ball.nodes[n_done]
        n_done += 1
        for side in range(1 + is_directed):
            rows = &pairs.backward if side == 0 else &pairs.forward
            e = rows.indptr[u]
            while e < rows.indptr[u + 1] and batch.size < wanted and budget > 0:
                v = rows.indices[e]
                e, budget = e + 1, budget - 1
                if ball.marks[v] == WAITING and radius % ring_step == 0:
                    sources[batch.size], ball.marks[v] = v, 0
                    batch.size += 1
                if not ball.marks[v] & IN_BALL:
                    ball.marks[v] |= IN_BALL
                    ball.nodes[n_reached] = v
                    n_reached += 1
    for i in range(n_reached):
        ball.marks[ball.nodes[i]] &= WAITING
    return radius // ring_step


cdef Py_ssize_t _group_by_hubs(const Csr* rows, uint8_t* marks, node_t* sources) noexcept nogil:
    """List full batches of one node's neighbours, the best kind, and return how many sources they hold."""
    cdef Py_ssize_t i, first, n = 0
    cdef node_t hub
    cdef edge_t e
    for hub in range(rows.n_nodes):
        if rows.indptr[hub + 1] - rows.indptr[hub] < LANES:
            continue
        first = n
        for e in range(rows.indptr[hub], rows.indptr[hub + 1]):
            if marks[rows.indices[e]]:
                sources[n], marks[rows.indices[e]] = rows.indices[e], 0
                n += 1
        for i in range(n - (n - first) % LANES, n):
            marks[sources[i]] = WAITING
        n -= (n - first) % LANES
    return n


cdef Py_ssize_t make_batches(const Pairs* pairs, node_t n_sources, Ball ball, node_t* sources, Batch* batches,
                             Team team) except -1 nogil:
    """Fill `sources` and `batches`, and return the number of batches."""
    cdef node_t u, n = pairs.forward.n_nodes, centre = 0, n_left = n_sources
    cdef Batch* batch = batches
    cdef Py_ssize_t i, other
    cdef int radius, wanted
    # In a bipartite graph, two sources of opposite sides never meet a node at the same distance.
    cdef int ring_step = 2 if n_sources > 4 * LANES and _is_bipartite(&pairs.forward, ball) else 1
    for u in range(n):
        ball.marks[u] = WAITING if pairs.sources[u] != 0 else 0
    cdef Py_ssize_t n_grouped = _group_by_hubs(&pairs.backward, ball.marks, sources)
    while n_left:
        batch[0] = Batch(sources, LANES if n_sources - n_left < n_grouped else 0, False)
        radius, wanted = 0, min(n_left, LANES)
        while batch.size < wanted:
            while not ball.marks[centre]:
                centre += 1
            radius = max(radius, _grow(
                pairs, ball, centre, ring_step, BALL_ARCS * (<edge_t>n // n_sources), sources, batch, wanted
            ))
        batch.in_lanes = (
            pairs.forward.weights == NULL
            and pairs.forward.n_arcs < INT32_MAX
            and wanted >= 3 + min(radius, n // 8)
        )
        sources, batch, n_left = sources + wanted, batch + 1, n_left - wanted
        team.poll(BALL_ARCS)
    # Batches can differ widely in what they reach. In a mixed order, the first few foretell the time.
    for i in range(1, batch - batches):
        other = below(draw(0, i), i + 1)
        batches[i], batches[other] = batches[other], batches[i]
    return batch - batches
