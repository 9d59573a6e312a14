# One level of the hierarchy, and the one way in which the engine reads its rows.
#
# A level's nodes are called units. Its links are symmetric: a directed graph's two arcs are added, which
# is all that any objective needs of them. Whatever else an objective needs is in the units' records.
from libc.stdint cimport UINT32_MAX, uint32_t

from moiety.core._shims cimport inlined_void, prefetch
from moiety.core._tally cimport Tally, add_to_tally, close_tally
from moiety.core._types cimport edge_t, node_t


cdef enum:
    LINK_BUFFER = 512
    UNIT_WORK = 4  # the fixed cost of visiting a unit, in arcs
    # Smaller levels stay in a core's own cache, where prefetching only costs time.
    CACHED_ARCS = 1 << 16
    CACHED_UNITS = 1 << 19


cdef struct Level:
    node_t n_units
    edge_t n_arcs
    const edge_t* starts  # rows need not lie in order, so each has its own end
    const edge_t* ends
    const node_t* indices
    const float* weights  # NULL if all are 1. Only the first level has loops, and they weigh nothing
    const double* records


# The labels that a scan keeps: `span` of them from `low` on, wrapping around.
cdef struct Filter:
    uint32_t low
    uint32_t span


# Links that passed the filter and wait to be tallied. Sifting first, without a branch, makes links inside
# a community nearly free, and lets many loads of labels be in flight at once.
cdef struct Links:
    Py_ssize_t n
    double kept_weight  # of the last row
    double other_weight
    node_t[LINK_BUFFER] labels
    float[LINK_BUFFER] weights


cdef inline Filter all_except(node_t label) noexcept nogil:
    return Filter(<uint32_t>label + 1, UINT32_MAX)


cdef inline edge_t level_work(const Level* level) noexcept nogil:
    return level.n_arcs + UNIT_WORK * <edge_t>level.n_units


cdef inline edge_t row_length(const Level* level, node_t unit) noexcept nogil:
    return level.ends[unit] - level.starts[unit]


cdef inline inlined_void flush_links(const Level* level, Links* links, Tally* tally) noexcept nogil:
    cdef Tally local = tally[0]
    cdef Py_ssize_t i
    if level.weights == NULL:
        for i in range(links.n):
            add_to_tally(&local, links.labels[i], 1)
    else:
        for i in range(links.n):
            add_to_tally(&local, links.labels[i], links.weights[i])
    tally.n = local.n
    links.n = 0


cdef inline inlined_void sift_row(const Level* level, node_t unit, const node_t* labels, Filter wanted,
                                  Links* links, Tally* tally) noexcept nogil:
    """Queue a unit's links by the label at their far end. The tally must be open."""
    cdef const node_t* indices = level.indices
    cdef const float* weights = level.weights
    cdef edge_t e, stop, first = level.starts[unit], end = level.ends[unit]
    cdef Py_ssize_t n, n_loops
    cdef node_t label
    cdef bint keep
    cdef double total = 0, kept = 0
    while True:
        n = links.n
        stop = min(end, first + LINK_BUFFER - n)
        if weights == NULL:
            n_loops = 0
            for e in range(first, stop):
                label = labels[indices[e]]
                links.labels[n] = label
                n += <uint32_t>label - wanted.low < wanted.span
                n_loops += indices[e] == unit
            total += stop - first - n_loops
            kept += n - links.n
        else:
            for e in range(first, stop):
                label = labels[indices[e]]
                keep = <uint32_t>label - wanted.low < wanted.span
                links.labels[n] = label
                links.weights[n] = weights[e]
                n += keep
                total += weights[e]
                kept += <double>weights[e] * keep
        links.n = n
        if stop == end:
            break
        flush_links(level, links, tally)
        first = stop
    links.kept_weight = kept
    links.other_weight = total - kept


cdef inline inlined_void finish_links(const Level* level, Links* links, Tally* tally) noexcept nogil:
    flush_links(level, links, tally)
    close_tally(tally)


cdef inline inlined_void prefetch_ahead(const Level* level, const node_t* units, Py_ssize_t i, Py_ssize_t n,
                                        const node_t* labels, Py_ssize_t width) noexcept nogil:
    """While a loop is at units[i], fetch what the units to come will need, one step of indirection each."""
    if level.n_arcs < CACHED_ARCS:
        return
    cdef node_t unit = units[min(i + 14, n - 1)]
    prefetch(&level.starts[unit])
    prefetch(&level.ends[unit])
    unit = units[min(i + 8, n - 1)]
    prefetch(&labels[unit])
    prefetch(level.records + unit * width)
    prefetch(level.indices + level.starts[unit])
    prefetch(level.indices + level.ends[unit])
    if level.weights != NULL:
        prefetch(level.weights + level.starts[unit])
        prefetch(level.weights + level.ends[unit])
    if level.n_units >= CACHED_UNITS:
        prefetch_far_ends(level, units[min(i + 4, n - 1)], labels, NULL, 0)


cdef inline inlined_void prefetch_far_ends(const Level* level, node_t unit, const node_t* labels,
                                           const double* records, Py_ssize_t width) noexcept nogil:
    """Fetch the labels of a unit's first neighbours or, given `records`, the records of those labels."""
    cdef edge_t k, e = level.starts[unit], last = min(level.ends[unit], e + 32) - 1
    cdef node_t v
    # Eight at a time, so that the number of turns is easy to predict.
    while e <= last:
        for k in range(8):
            v = level.indices[min(e + k, last)]
            if records == NULL:
                prefetch(&labels[v])
            else:
                prefetch(records + labels[v] * width)
        e += 8
