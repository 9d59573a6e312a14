from libc.stdint cimport int32_t, uint64_t

from moiety.core._heap cimport Heap
from moiety.core._pool cimport Pool
from moiety.core._team cimport Team
from moiety.core._types cimport edge_t, node_t
from moiety.ranking._search cimport Pairs


cdef struct Step:
    node_t tail
    node_t head
    edge_t arc


cdef struct Tallied:
    double paths
    double load  # the weight of the pairs whose paths go on from here


cdef struct Buckets:
    const edge_t* fitted_to  # the rows whose lengths these two describe
    double shortest
    double per_length
    # An entry is a step, which stands for its head.
    edge_t* firsts
    edge_t* next_entries
    uint64_t* filled  # a bit for each bucket
    uint64_t current
    edge_t entry
    edge_t n_entries


cdef struct SingleScratch:
    double* distances
    double* bounds  # a distance, until its node is settled and nothing may improve on it
    Tallied* tallies
    int32_t* exponents
    node_t* reached
    Step* steps
    Buckets buckets
    Heap heap


cdef int make_single_scratch(SingleScratch* scratch, node_t n_nodes, edge_t n_arcs, Pool pool) except -1 nogil
cdef int search_single(const Pairs* pairs, node_t source, SingleScratch* scratch, double* scores, Team team,
                       int thread) noexcept nogil
