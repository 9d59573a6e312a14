"""The best pairs of nodes that have no edge, found without storing a score for every pair.

Each thread keeps a shortlist, and cuts it back whenever it fills. Pairs are in one strict order, by score and
then by their nodes, so the result does not depend on which thread saw which.
"""

from libc.stdlib cimport qsort
from libc.string cimport memcpy

from moiety.core._pool cimport Pool
from moiety.core._rows cimport Csr, Rows, find_arc
from moiety.core._tally cimport Tallies, Tally
from moiety.core._team cimport Team, n_pieces
from moiety.core._types cimport edge_t, node_t
from moiety.structure._similarity cimport Similarities

import numpy as np

LINK = np.dtype([("score", np.float64), ("ends", np.int32, 2)])

cdef enum:
    TASK_NODES = 16
    TASK_PAIRS = 256
    SPARE_LINKS = 64


cdef struct Link:
    double score
    node_t source
    node_t target


cdef struct Shortlist:
    Link* links
    Py_ssize_t n
    Py_ssize_t n_wanted
    Link bar  # a link must come before this one to be worth keeping
    char padding[128]


cdef inline bint _precedes(const Link* a, const Link* b) noexcept nogil:
    if a.score != b.score:
        return a.score > b.score
    return a.source < b.source or (a.source == b.source and a.target < b.target)


cdef int _compare(const void* a, const void* b) noexcept nogil:
    return _precedes(<const Link*>b, <const Link*>a) - _precedes(<const Link*>a, <const Link*>b)


cdef void _cut_back(Shortlist* shortlist) noexcept nogil:
    qsort(shortlist.links, shortlist.n, sizeof(Link), _compare)
    if shortlist.n >= shortlist.n_wanted:
        shortlist.n, shortlist.bar = shortlist.n_wanted, shortlist.links[shortlist.n_wanted - 1]


cdef inline void _offer(Shortlist* shortlist, const Csr* csr, Link link) noexcept nogil:
    if _precedes(&link, &shortlist.bar) and find_arc(csr, link.source, link.target) < 0:
        shortlist.links[shortlist.n] = link
        shortlist.n += 1
        if shortlist.n == 2 * shortlist.n_wanted + SPARE_LINKS:
            _cut_back(shortlist)


cdef Shortlist* _shortlists(int n_lists, Py_ssize_t n_wanted, Pool pool) except NULL:
    """Their first bar lets in any score above 0."""
    cdef Shortlist* shortlists = <Shortlist*>pool.zeros(n_lists, sizeof(Shortlist))
    cdef int i
    for i in range(n_lists):
        shortlists[i].links = <Link*>pool.take(2 * n_wanted + SPARE_LINKS, sizeof(Link))
        shortlists[i].n_wanted = n_wanted
    return shortlists


cdef _best_of(Shortlist* shortlists, int n_lists, const Csr* csr):
    cdef Py_ssize_t i, j
    with nogil:
        for i in range(1, n_lists):
            for j in range(shortlists[i].n):
                _offer(shortlists, csr, shortlists[i].links[j])
        _cut_back(shortlists)
    links = np.empty(shortlists.n, LINK)
    cdef unsigned char[::1] view = links.view(np.uint8)
    if shortlists.n:
        memcpy(&view[0], shortlists.links, shortlists.n * sizeof(Link))
    return links["ends"].copy(), links["score"].copy()


cdef struct Search:
    void* similarities
    void* team
    const Csr* csr
    Shortlist* shortlists
    Tally* tallies
    double share


cdef int _search_rows(void* context, Py_ssize_t task, int thread) noexcept nogil:
    cdef const Search* search = <Search*>context
    cdef Tally* row = &search.tallies[thread]
    cdef Py_ssize_t i, u
    for u in range(task * TASK_NODES, min((task + 1) * TASK_NODES, search.csr.n_nodes)):
        if (<Similarities>search.similarities).fill_row(<node_t>u, row) < 0:
            return -1
        for i in range(row.n):
            if row.sums[i] >= search.shortlists[thread].bar.score and row.keys[i] > u:
                _offer(&search.shortlists[thread], search.csr, Link(row.sums[i], <node_t>u, row.keys[i]))
    if thread == 0:
        (<Team>search.team).fraction = min((<Team>search.team).fraction + search.share, 1.0)
    return 0


def best_similar(Similarities similarities, Py_ssize_t n_wanted, Team team):
    """Return the ends and scores of up to `n_wanted` pairs, at least 1, best first."""
    cdef Pool pool = Pool()
    cdef Tallies tallies = Tallies(team.n_threads)
    cdef const Csr* csr = &similarities.csr
    cdef Py_ssize_t n_tasks = n_pieces(csr.n_nodes, TASK_NODES)
    cdef Search search = Search(<void*>similarities, <void*>team, csr, NULL, tallies.of_thread,
                                (1 - team.fraction) * min(team.n_threads, n_tasks) / n_tasks)
    search.shortlists = _shortlists(team.n_threads, n_wanted, pool)
    cdef edge_t work = 0
    cdef node_t u
    with nogil:
        for u in range(csr.n_nodes):
            work += (csr.indptr[u + 1] - csr.indptr[u]) * (csr.indptr[u + 1] - csr.indptr[u])
        team.run(_search_rows, &search, n_tasks, work)
    return _best_of(search.shortlists, team.n_threads, csr)


cdef struct Pairs:
    void* similarities
    const node_t* ends
    double* scores
    Py_ssize_t n


cdef int _score_pairs(void* context, Py_ssize_t task, int thread) noexcept nogil:
    cdef const Pairs* pairs = <Pairs*>context
    cdef Py_ssize_t i
    for i in range(task * TASK_PAIRS, min((task + 1) * TASK_PAIRS, pairs.n)):
        pairs.scores[i] = (<Similarities>pairs.similarities).of_pair(pairs.ends[2 * i], pairs.ends[2 * i + 1])
    return 0


def score_similar(Similarities similarities, const node_t[:, ::1] ends, Team team):
    """Return the scores of at least one pair."""
    scores = np.empty(ends.shape[0])
    cdef double[::1] view = scores
    cdef Pairs pairs = Pairs(<void*>similarities, &ends[0, 0], &view[0], ends.shape[0])
    with nogil:
        team.run(_score_pairs, &pairs, n_pieces(pairs.n, TASK_PAIRS), 64 * pairs.n)
    return scores


def best_expected(Rows rows, bint directed, const double[:, ::1] rates, const node_t[::1] labels,
                  const double[::1] giving, const double[::1] taking, Py_ssize_t n_wanted, Team team):
    """The same as `best_similar`, for the score giving[u] * taking[v] * rates[labels[u], labels[v]].

    Sources go by the best score that they could reach, and each block's targets by falling `taking`, so
    both loops stop soon after the shortlist fills.
    """
    order, sizes = np.lexsort((np.negative(taking), labels)), np.bincount(labels)
    offsets = np.r_[0, np.cumsum(sizes)]
    highest = np.asarray(taking)[order[offsets[:len(sizes)]]]
    # The margin covers rounding, which differs with the order of the factors.
    reach = (np.asarray(rates) * highest).max(axis=1)[labels] * giving * (1 + 1e-12)
    cdef const Py_ssize_t[::1] targets = order, sources = np.argsort(-reach, kind="stable")
    cdef const edge_t[::1] starts = offsets
    cdef const double[::1] bounds = reach
    cdef Pool pool = Pool()
    cdef Shortlist* shortlist = _shortlists(1, n_wanted, pool)
    cdef Py_ssize_t i, j, block
    cdef Link link
    with nogil:
        for i in range(sources.shape[0]):
            link.source = <node_t>sources[i]
            if bounds[link.source] < shortlist.bar.score:
                break
            for block in range(rates.shape[0]):
                for j in range(starts[block], starts[block + 1]):
                    link.target = <node_t>targets[j]
                    link.score = giving[link.source] * taking[link.target] * rates[labels[link.source], block]
                    if link.score < shortlist.bar.score or link.score == 0:
                        break
                    # Without this, equal degrees would tie for every pair of a block.
                    if link.score == shortlist.bar.score and link.source > shortlist.bar.source:
                        break
                    team.poll(8)
                    if link.source < link.target or (directed and link.source != link.target):
                        _offer(shortlist, &rows.csr, link)
            team.poll(rates.shape[0])
    return _best_of(shortlist, 1, &rows.csr)
