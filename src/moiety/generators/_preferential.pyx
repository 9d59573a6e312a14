"""Barabási-Albert attachment by copying earlier edge ends (Batagelj and Brandes, 2005).

A node's draws depend on the seed and the node alone (Sanders and Schulz, 2016). Nodes are added in waves
that grow with the graph, so nearly all copy only from earlier waves and can do so in parallel. The few
that draw from their own wave follow in order. The result is exactly that of adding nodes one by one.
"""

from libc.stdint cimport uint64_t

from moiety.core._random cimport below, draw
from moiety.core._shims cimport prefetch
from moiety.core._tally cimport Tallies, Tally, add_to_tally, close_tally, open_tally
from moiety.core._team cimport Team, n_pieces
from moiety.core._types cimport edge_t, node_t

cdef enum:
    TASK_EDGES = 1024
    WAVE_SHARE = 16  # about one node in twice this many has to wait
    LOOKAHEAD = 4
    WAITING = -1


cdef struct Wave:
    node_t* targets  # m for each node from m on; the source of an edge follows from its place
    node_t m
    node_t first
    node_t last
    node_t task_nodes
    uint64_t seed
    Tally* tallies


cdef inline edge_t _draw_end(const Wave* wave, node_t node, uint64_t attempt) noexcept nogil:
    return below(draw(draw(wave.seed, node), attempt), 2 * <edge_t>(node - wave.m) * wave.m)


cdef int _attach(const Wave* wave, node_t node, node_t first_unknown, Tally* chosen) noexcept nogil:
    """Pick m distinct targets, or mark the node as waiting if it draws one that is not yet known."""
    cdef node_t i, m = wave.m
    cdef node_t* out = wave.targets + <edge_t>(node - m) * m
    cdef edge_t end, n_known = <edge_t>(first_unknown - m) * m
    cdef uint64_t attempt = 0
    cdef bint waiting = False
    cdef node_t[2] ends
    if open_tally(chosen, m, node) < 0:
        return -1
    while chosen.n < m and not waiting:
        end = _draw_end(wave, node, attempt)
        attempt += 1
        waiting = (end >> 1 >= n_known) & (end & 1)
        ends[0] = <node_t>(m + (end >> 1) // m)
        ends[1] = wave.targets[min(end >> 1, n_known - 1)]
        add_to_tally(chosen, ends[end & 1], 0)
    close_tally(chosen)
    for i in range(chosen.n):
        out[i] = chosen.keys[i]
    if waiting:
        out[0] = WAITING
    return 0


cdef int _attach_many(void* context, Py_ssize_t task, int thread) noexcept nogil:
    cdef Wave wave = (<Wave*>context)[0]
    cdef node_t attempt
    cdef edge_t node, first = wave.first + task * wave.task_nodes
    for node in range(first, min(first + wave.task_nodes, <edge_t>wave.last)):
        if node + LOOKAHEAD < wave.last:
            for attempt in range(min(wave.m, 16)):
                prefetch(&wave.targets[_draw_end(&wave, <node_t>node + LOOKAHEAD, attempt) >> 1])
        if _attach(&wave, <node_t>node, wave.first, &wave.tallies[thread]) < 0:
            return -1
    return 0


def fill_targets(node_t[::1] targets, node_t n, node_t m, uint64_t seed, Team team):
    """Give each node from `m` on its `m` targets. Node `m` links to all before it."""
    cdef Tallies tallies = Tallies(team.n_threads)
    cdef Wave wave = Wave(&targets[0], m, m + 1, m + 1, n_pieces(TASK_EDGES, m), seed, tallies.of_thread)
    cdef node_t node
    cdef edge_t size
    with nogil:
        for node in range(m):
            wave.targets[node] = node
        while wave.last < n:
            wave.first = wave.last
            size = min(1 + (wave.first - m) // (<edge_t>WAVE_SHARE * m) * 2, <edge_t>n - wave.first)
            wave.last = <node_t>(wave.first + size)
            team.fraction = 0.5 * wave.first / n
            team.run(_attach_many, &wave, n_pieces(size, wave.task_nodes), 8 * size * m)
            for node in range(wave.first, wave.last):
                if wave.targets[<edge_t>(node - m) * m] == WAITING:
                    if _attach(&wave, node, node, wave.tallies) < 0:
                        raise MemoryError()
