# What Brandes' searches are given.
from libc.stdint cimport int32_t, uint16_t, uint32_t, uintptr_t

from moiety.core._pool cimport Pool
from moiety.core._rows cimport Csr
from moiety.core._types cimport edge_t, node_t


cdef extern from "lanes.h" nogil:
    enum:
        LANES "MO_LANES"

    ctypedef struct Lanes "mo_lanes":
        pass

    ctypedef struct Tallies "mo_tallies":
        pass

    bint has_wide_lanes "mo_has_wide_lanes"()


cdef struct Pairs:
    # The pairs of one connected piece. Pair (s, t) counts factor * sources[s] * targets[t] times.
    Csr forward  # its weights are lengths. A loop is harmless
    Csr backward
    const double* sources
    const double* targets
    double factor
    bint by_arc  # whether scores go to the arcs of `forward`, counted from its first, or to nodes


cdef struct Batch:
    const node_t* sources
    int size
    bint in_lanes


cdef struct Visit:
    node_t node
    uint32_t lanes


cdef struct LaneStep:
    node_t tail
    node_t head
    int32_t arc
    uint32_t lanes


cdef struct Level:
    edge_t first_visit
    edge_t first_step  # of those that leave it


cdef struct LaneScratch:
    Tallies* tallies  # the numbers of paths, while they are small
    Lanes* counts  # the same, once they are not
    Lanes* shares
    uint16_t* seen  # the lanes that have reached each node
    uint16_t* arrived  # those that reach it at the level being listed
    Visit* visits
    Level* levels
    LaneStep* steps
    edge_t most_steps
    node_t n_clear_counts  # they are cleared on first use, since small worlds never touch them


cdef inline void* _aligned(void* block) noexcept nogil:
    return <void*>((<uintptr_t>block + 127) & ~<uintptr_t>127)


cdef inline int make_lane_scratch(LaneScratch* scratch, Py_ssize_t n_nodes, edge_t n_arcs,
                                  Pool pool) except -1 nogil:
    scratch.tallies = <Tallies*>_aligned(pool.zeros(n_nodes + 4, sizeof(Tallies)))
    scratch.counts = <Lanes*>_aligned(pool.take(n_nodes + 1, sizeof(Lanes)))
    scratch.shares = <Lanes*>_aligned(pool.zeros(n_nodes + 1, sizeof(Lanes)))
    scratch.seen = <uint16_t*>pool.zeros(n_nodes, sizeof(uint16_t))
    scratch.arrived = <uint16_t*>pool.zeros(n_nodes, sizeof(uint16_t))
    scratch.visits = <Visit*>pool.take(LANES * n_nodes + 1, sizeof(Visit))
    scratch.levels = <Level*>pool.take(n_nodes + 2, sizeof(Level))
    scratch.most_steps = 7 * n_arcs
    scratch.steps = <LaneStep*>pool.take(scratch.most_steps + 1, sizeof(LaneStep))
    return 0
