from libc.stdint cimport int64_t

from moiety.core._types cimport node_t
from moiety.cuts._residual cimport Residual, arc_t


cdef struct Branch:
    node_t parent
    arc_t up
    node_t child
    node_t next  # sibling, or for a root the next with an excess at its level
    node_t previous
    arc_t current


cdef struct Level:
    node_t count
    node_t first_root
    node_t start  # in the order of the last search


cdef struct Solver:
    Residual network
    node_t* labels
    Branch* branches
    Level* levels
    node_t* order
    node_t n_ordered
    node_t n_levels
    node_t highest  # no root with an excess is above this level
    node_t lowest  # nothing has changed below this level since the last search
    int64_t work
    int64_t searched_at


cdef size_t scratch_bytes(node_t n_nodes) noexcept nogil
cdef void begin(Solver* solver, const Residual* network, void* scratch) noexcept nogil
cdef bint advance(Solver* solver, int64_t work) noexcept nogil
