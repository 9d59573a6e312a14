"""Followers spread from leaders, round by round. A round reads only what earlier ones decided."""

from libc.stdint cimport uint32_t, uint64_t

from moiety.core._pool cimport Pool
from moiety.core._rows cimport Csr, Rows, arc_weight
from moiety.core._shims cimport prefetch
from moiety.core._tally cimport Tallies, Tally, add_to_tally, close_tally, open_tally
from moiety.core._team cimport Team, n_pieces
from moiety.core._types cimport edge_t, node_t

import numpy as np

# Sums this close are a tie, so that 0.1 + 0.2 ties with 0.3.
cdef double TIE = 1e-12
# A running count shrinks, once at most, when it meets a weight that could overflow it.
cdef double HEAVY = 1e280, SHRINKING = 2.0 ** -128

cdef enum:
    UNDECIDED = -1
    TASK_VOTERS = 1024
    AHEAD = 8
    LONG_ROW = 32

cdef enum Rule:
    UNANIMOUS
    MAJORITY
    SENIORITY

cdef enum:
    CALLED = 1
    WAITING = 2
    COUNTING = 4


cdef struct Slot:
    node_t leader
    double total  # 0 if free


# The running count of a tied node with a long row, which would otherwise be read again in every round.
cdef struct Count:
    Slot* slots
    Py_ssize_t n_slots
    double scale
    node_t favourite
    double most
    double second_most


cdef struct Round:
    const Csr* csr
    node_t n_leaders
    node_t* choices
    Rule rule
    node_t* voters
    node_t n_voters
    node_t* ballots
    Tally* tallies
    unsigned char* states
    Count** counts  # set only for nodes that are COUNTING


cdef inline bint _ties(double total, double most) noexcept nogil:
    return total >= most * (1 - TIE)


cdef void _add_vote(Count* count, node_t leader, double weight) noexcept nogil:
    cdef Py_ssize_t i
    cdef Slot* slot
    if weight * count.scale > HEAVY:
        count.scale = SHRINKING
        count.most *= SHRINKING
        count.second_most *= SHRINKING
        for i in range(count.n_slots):
            count.slots[i].total *= SHRINKING
    i = <uint64_t><uint32_t>(<uint32_t>leader * 0x9E3779B1U) * count.n_slots >> 32
    while count.slots[i].total > 0 and count.slots[i].leader != leader:
        i = (i + 1) % count.n_slots
    slot = count.slots + i
    slot[0] = Slot(leader, slot.total + weight * count.scale)
    # Totals only grow, so the two highest are known without a search.
    if leader != count.favourite:
        count.second_most = max(count.second_most, min(slot.total, count.most))
    if slot.total > count.most:
        count.favourite, count.most = leader, slot.total


cdef int _start_count(const Round* vote, node_t u, Pool pool) except -1 nogil:
    cdef const Csr* csr = vote.csr
    cdef Py_ssize_t n_slots = 2 * min(csr.indptr[u + 1] - csr.indptr[u], <edge_t>vote.n_leaders)
    cdef edge_t e
    vote.counts[u] = <Count*>pool.take(1, sizeof(Count))
    vote.counts[u][0] = Count(<Slot*>pool.zeros(n_slots, sizeof(Slot)), n_slots, 1, UNDECIDED, 0, 0)
    vote.states[u] |= COUNTING
    for e in range(csr.indptr[u], csr.indptr[u + 1]):
        if vote.choices[csr.indices[e]] != UNDECIDED:
            _add_vote(vote.counts[u], vote.choices[csr.indices[e]], arc_weight(csr, e))
    return 0


cdef node_t _ballot(const Round* vote, node_t u, Tally* tally) noexcept nogil:
    cdef const Csr* csr = vote.csr
    cdef double strongest = csr.weights == NULL, most = 0
    cdef node_t i, n_best = 0, first_best = vote.n_leaders
    cdef edge_t e
    # Each row has its own scale, as weights may lie too far apart for one.
    if csr.weights != NULL:
        for e in range(csr.indptr[u], csr.indptr[u + 1]):
            strongest = max(strongest, csr.weights[e] * (vote.choices[csr.indices[e]] != UNDECIDED))
    for e in range(csr.indptr[u], csr.indptr[u + 1]):
        if vote.choices[csr.indices[e]] != UNDECIDED and arc_weight(csr, e) > 0:
            add_to_tally(tally, vote.choices[csr.indices[e]], arc_weight(csr, e) / strongest)
    close_tally(tally)
    for i in range(tally.n):
        most = max(most, tally.sums[i])
    for i in range(tally.n):
        if vote.rule == UNANIMOUS or _ties(tally.sums[i], most):
            n_best += 1
            first_best = min(first_best, tally.keys[i])
    return first_best if n_best == 1 or vote.rule == SENIORITY else UNDECIDED


cdef int _cast_ballots(void* context, Py_ssize_t task, int thread) noexcept nogil:
    cdef const Round* vote = <Round*>context
    cdef Py_ssize_t i
    cdef node_t u
    cdef const Count* count
    for i in range(task * TASK_VOTERS, min((task + 1) * TASK_VOTERS, vote.n_voters)):
        u = vote.voters[i]
        prefetch(&vote.csr.indices[vote.csr.indptr[vote.voters[min(i + AHEAD, vote.n_voters - 1)]]])
        if vote.rule == MAJORITY and vote.states[u] & COUNTING:
            count = vote.counts[u]
            vote.ballots[i] = UNDECIDED if _ties(count.second_most, count.most) else count.favourite
            continue
        if open_tally(&vote.tallies[thread], vote.csr.indptr[u + 1] - vote.csr.indptr[u], vote.n_leaders) < 0:
            return -1
        vote.ballots[i] = _ballot(vote, u, &vote.tallies[thread])
    return 0


cdef inline node_t _call_neighbours(const Round* vote, node_t u, node_t* called,
                                    node_t n_called) noexcept nogil:
    cdef unsigned char* states = vote.states
    cdef edge_t e
    cdef node_t v
    for e in range(vote.csr.indptr[u], vote.csr.indptr[u + 1]):
        v = vote.csr.indices[e]
        if states[v] & COUNTING and vote.choices[v] == UNDECIDED:
            _add_vote(vote.counts[v], vote.choices[u], arc_weight(vote.csr, e))
        if not states[v] & CALLED and vote.choices[v] == UNDECIDED and arc_weight(vote.csr, e) > 0:
            states[v] |= CALLED
            called[n_called] = v
            n_called += 1
    return n_called


def follow_leaders(Rows rows, const node_t[::1] leaders, Team team):
    """Return the place among `leaders` of each node's choice, or -1. There is at least one leader."""
    cdef node_t i, u, n_next, n_waited, n_waiting = 0, n_decided = 0, n = rows.csr.n_nodes
    choices = np.full(n, UNDECIDED, np.int32)
    cdef node_t[::1] view = choices
    cdef Pool pool = Pool()
    cdef Tallies tallies = Tallies(team.n_threads)
    cdef unsigned char* states = <unsigned char*>pool.zeros(n, 1)
    cdef node_t* lists = <node_t*>pool.take(4 * <Py_ssize_t>n, sizeof(node_t))
    cdef Round vote = Round(&rows.csr, leaders.shape[0], &view[0], UNANIMOUS, lists, 0, lists + n,
                            tallies.of_thread, states, <Count**>pool.take(n, sizeof(Count*)))
    cdef node_t* coming = vote.ballots + n
    cdef node_t* waiting = coming + n
    with nogil:
        for i in range(vote.n_leaders):
            view[leaders[i]] = i
        for i in range(vote.n_leaders):
            vote.n_voters = _call_neighbours(&vote, leaders[i], vote.voters, vote.n_voters)
        while vote.n_voters:
            team.fraction = n_decided / <double>n
            team.run(_cast_ballots, &vote, n_pieces(vote.n_voters, TASK_VOTERS),
                     vote.n_voters * (1 + rows.csr.n_arcs // n))
            n_next, n_waited = 0, n_waiting
            for i in range(vote.n_voters):
                u = vote.voters[i]
                view[u] = vote.ballots[i]
                states[u] &= WAITING | COUNTING
                if view[u] == UNDECIDED and vote.rule == UNANIMOUS:
                    states[u], coming[n_next] = CALLED, u
                    n_next += 1
                elif view[u] == UNDECIDED and not states[u]:
                    states[u], waiting[n_waiting] = WAITING, u
                    n_waiting += 1
            for i in range(vote.n_voters):
                prefetch(&rows.csr.indices[rows.csr.indptr[vote.voters[min(i + AHEAD, vote.n_voters - 1)]]])
                if vote.ballots[i] != UNDECIDED:
                    n_next = _call_neighbours(&vote, vote.voters[i], coming, n_next)
                    n_decided += 1
                team.poll(rows.csr.indptr[vote.voters[i] + 1] - rows.csr.indptr[vote.voters[i]])
            # Only now, or this round's votes would be added twice.
            for i in range(n_waited, n_waiting):
                if rows.csr.indptr[waiting[i] + 1] - rows.csr.indptr[waiting[i]] > LONG_ROW:
                    _start_count(&vote, waiting[i], pool)
            vote.rule = MAJORITY if n_next else SENIORITY
            if vote.rule == SENIORITY:
                for i in range(n_waiting):
                    coming[n_next] = waiting[i]
                    n_next += view[waiting[i]] == UNDECIDED
                n_waiting = 0
            vote.voters, coming, vote.n_voters = coming, vote.voters, n_next
    return choices
