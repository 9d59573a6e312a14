"""Finds each community's significant core: a heavy subset that stays together in all but a few replicas.

Each replica has a home for the community, and a node strays in the replicas that put it elsewhere. The core
is the nodes that stray only in replicas that are excused. All replicas start excused; the one whose strays
weigh least is then held to account, and its strays leave, until few enough remain.
"""

from libc.stdint cimport int32_t, uint8_t

from moiety.core._pool cimport Pool
from moiety.core._tally cimport Tallies, Tally, add_to_tally, close_tally, open_tally
from moiety.core._team cimport Team
from moiety.core._types cimport edge_t, node_t

import numpy as np


cdef struct Search:
    Py_ssize_t n_replicas
    Py_ssize_t n_excused
    node_t n_nodes
    const node_t* labels  # by node, then replica. The nodes are in order of community
    const double* weights
    const edge_t* starts
    Tally* tallies
    double* stray_weights  # by thread, then replica
    int32_t* stray_counts
    node_t* homes  # by community, then replica
    uint8_t* is_core


cdef inline Py_ssize_t _n_strayed(const Search* search, edge_t u, const node_t* homes) noexcept nogil:
    cdef Py_ssize_t r, count = 0
    for r in range(search.n_replicas):
        count += search.labels[u * search.n_replicas + r] != homes[r]
    return count


cdef double _peel(const Search* search, edge_t first, edge_t end, const node_t* homes,
                  int thread) noexcept nogil:
    """Mark the core for these homes, and return its weight."""
    cdef Py_ssize_t r, lightest, n_straying, n = search.n_replicas
    cdef double* weights = search.stray_weights + thread * n
    cdef int32_t* counts = search.stray_counts + thread * n
    cdef double total = 0
    cdef edge_t u
    for r in range(n):
        weights[r], counts[r] = 0, 0
    for u in range(first, end):
        search.is_core[u] = _n_strayed(search, u, homes) <= search.n_excused
        for r in range(n if search.is_core[u] else 0):
            weights[r] += search.weights[u] * (search.labels[u * n + r] != homes[r])
            counts[r] += search.labels[u * n + r] != homes[r]
    while True:
        lightest, n_straying = -1, 0
        for r in range(n):
            n_straying += counts[r] > 0
            if counts[r] and (lightest < 0 or weights[r] < weights[lightest]):
                lightest = r
        if n_straying <= search.n_excused:
            break
        for u in range(first, end):
            if search.is_core[u] and search.labels[u * n + lightest] != homes[lightest]:
                search.is_core[u] = False
                for r in range(n):
                    weights[r] -= search.weights[u] * (search.labels[u * n + r] != homes[r])
                    counts[r] -= search.labels[u * n + r] != homes[r]
    for u in range(first, end):
        total += search.weights[u] * search.is_core[u]
    return total


cdef int _find_core(void* context, Py_ssize_t community, int thread) noexcept nogil:
    cdef const Search* search = <Search*>context
    cdef edge_t u, first = search.starts[community], end = search.starts[community + 1]
    cdef Py_ssize_t r, i, best = 0, n = search.n_replicas
    cdef node_t* homes = search.homes + community * n
    cdef Tally* tally = &search.tallies[thread]
    for r in range(n):
        if open_tally(tally, end - first, search.n_nodes) < 0:
            return -1
        for u in range(first, end):
            add_to_tally(tally, search.labels[u * n + r], search.weights[u])
        close_tally(tally)
        best = 0
        for i in range(tally.n):
            best = i if tally.sums[i] > tally.sums[best] else best
        homes[r] = tally.keys[best]
    # If the community breaks into like parts, the heaviest changes from one replica to the next, and nothing
    # stays with it. So following one node is tried too: the most loyal, and the heaviest.
    cdef edge_t loyal = first, heaviest = first
    for u in range(first, end):
        loyal = u if _n_strayed(search, u, homes) < _n_strayed(search, loyal, homes) else loyal
        heaviest = u if search.weights[u] > search.weights[heaviest] else heaviest
    cdef const node_t* choices[3]
    cdef double weight, most = -1
    choices[0], choices[1], choices[2] = homes, search.labels + loyal * n, search.labels + heaviest * n
    for i in range(3):
        weight = _peel(search, first, end, choices[i], thread)
        if weight > most:
            most, best = weight, i
    for r in range(n):
        homes[r] = choices[best][r]
    _peel(search, first, end, homes, thread)
    return 0


def find_cores(const node_t[:, ::1] labels, const double[::1] weights, const edge_t[::1] starts,
               Py_ssize_t n_excused, Team team):
    """Return which nodes are in a core, and each community's home in each replica. Weights are above 0."""
    cdef Py_ssize_t n_replicas = labels.shape[1], n_communities = starts.shape[0] - 1
    is_core, homes = np.zeros(labels.shape[0], np.uint8), np.empty((n_communities, n_replicas), np.int32)
    if n_communities == 0:
        return is_core.view(bool), homes
    cdef uint8_t[::1] core_view = is_core
    cdef node_t[:, ::1] home_view = homes
    cdef Tallies tallies = Tallies(team.n_threads)
    cdef Pool pool = Pool()
    cdef Search search = Search(
        n_replicas, n_excused, <node_t>labels.shape[0], &labels[0, 0], &weights[0], &starts[0],
        tallies.of_thread, <double*>pool.take(team.n_threads * n_replicas, sizeof(double)),
        <int32_t*>pool.take(team.n_threads * n_replicas, sizeof(int32_t)), &home_view[0, 0], &core_view[0]
    )
    with nogil:
        team.run(_find_core, &search, n_communities, 16 * labels.shape[0] * n_replicas)
    return is_core.view(bool), homes
