"""Leiden's refinement: rebuild each community from single units, as connected pieces.

In random order, each unit that is still alone joins the piece of its own community that gains most. A unit
never leaves a piece, so pieces are connected. Communities are independent, and run in parallel. Taking light
units first keeps hubs apart, and a plain shuffle lets them pair up; each finds moves that the other misses.

A piece is numbered by its founder's place in the list of members. One community's pieces thus form a
range, so one look-up tells both whether a neighbour is inside and which piece it is in.
"""

from libc.string cimport memcpy, memset

from moiety.communities._level cimport (
    Filter, Links, finish_links, level_work, prefetch_ahead, row_length, sift_row
)
from moiety.communities._objective cimport REFINING, Move
from moiety.core._groups cimport first_group
from moiety.core._random cimport draw, shuffle
from moiety.core._shims cimport atomic_store, dispatched_int
from moiety.core._tally cimport Tally, open_tally
from moiety.core._team cimport n_pieces

cdef enum:
    TASK_WORK = 8192
    SHUFFLE_UNITS = 128
    # Masses are sorted by their binary exponent, from 2**-12 up. The heaviest link weighs about 1.
    N_MASS_CLASSES = 40
    LIGHTEST_EXPONENT = 1023 - 12


cdef struct Refinement:
    Level level
    void* objective
    Py_ssize_t width
    node_t n_communities
    const node_t* starts
    node_t* members
    Py_ssize_t task_units
    uint64_t key
    bint light_first
    node_t* pieces
    node_t* order
    double* records  # of the pieces
    Tally* tallies


cdef int _start_alone(void* context, Py_ssize_t task, int thread) noexcept nogil:
    cdef Refinement job = (<Refinement*>context)[0]
    cdef Py_ssize_t place, unit, i
    for place in range(task * TASK_WORK, min((task + 1) * TASK_WORK, job.level.n_units)):
        unit = job.members[place]
        job.pieces[unit] = <node_t>place
        for i in range(job.width):
            job.records[place * job.width + i] = job.level.records[unit * job.width + i]
    return 0


cdef inline int _mass_class(const Refinement* job, node_t unit) noexcept nogil:
    cdef uint64_t bits
    memcpy(&bits, job.level.records + unit * job.width, sizeof(bits))
    return min(max(<int>(bits >> 52) - LIGHTEST_EXPONENT, 0), N_MASS_CLASSES - 1)


cdef void _choose_order(const Refinement* job, Py_ssize_t low, Py_ssize_t high) noexcept nogil:
    """Shuffle a community's members in blocks, which keeps their rows in the cache together."""
    cdef node_t[N_MASS_CLASSES] places
    cdef Py_ssize_t i, block = low
    cdef node_t place = <node_t>low
    while block < high:
        shuffle(job.members + block, min(<Py_ssize_t>SHUFFLE_UNITS, high - block), draw(job.key, block))
        block += SHUFFLE_UNITS
    if not job.light_first or high - low <= 2:
        memcpy(job.order + low, job.members + low, (high - low) * sizeof(node_t))
        return
    memset(places, 0, sizeof(places))
    for i in range(low, high):
        places[_mass_class(job, job.members[i])] += 1
    for i in range(N_MASS_CLASSES):
        places[i], place = place, place + places[i]
    for i in range(low, high):
        place = _mass_class(job, job.members[i])
        job.order[places[place]] = job.members[i]
        places[place] += 1


cdef dispatched_int _refine_task(void* context, Py_ssize_t task, int thread) noexcept nogil:
    cdef Refinement job = (<Refinement*>context)[0]
    cdef Tally* tally = &job.tallies[thread]
    cdef node_t community, unit, piece
    cdef node_t first = first_group(job.starts, job.n_communities, task * job.task_units)
    cdef node_t last = first_group(job.starts, job.n_communities, (task + 1) * job.task_units)
    cdef Py_ssize_t i, low, high, end = job.starts[last]
    cdef const double* record
    cdef double* home
    cdef Links links
    cdef Move move
    links.n, move.unit, move.home_link = 0, REFINING, 0
    for community in range(first, last):
        _choose_order(&job, job.starts[community], job.starts[community + 1])
    for community in range(first, last):
        low, high = job.starts[community], job.starts[community + 1]
        if high - low == 1:
            continue
        for i in range(low, high):
            prefetch_ahead(&job.level, job.order, i, end, job.pieces, job.width)
            unit = job.order[i]
            piece = job.pieces[unit]
            record, home = job.level.records + unit * job.width, job.records + piece * job.width
            if home[0] != record[0]:
                continue
            if open_tally(tally, row_length(&job.level, unit), job.level.n_units) < 0:
                return -1
            atomic_store(&job.pieces[unit], -1)  # or a loop would make the unit its own neighbour
            sift_row(&job.level, unit, job.pieces, Filter(low, high - low), &links, tally)
            finish_links(&job.level, &links, tally)
            (<Objective>job.objective).choose(record, home, job.records, tally, &move, thread)
            if move.target >= 0:
                (<Objective>job.objective).join(record, home, job.records + move.target * job.width, &move)
                piece = move.target
            atomic_store(&job.pieces[unit], piece)
    return 0


cdef int refine(const Level* level, Groups communities, Objective objective, uint64_t key, bint light_first,
                node_t* pieces, node_t* order, double* records, Tallies tallies, Team team) except -1 nogil:
    """Give each unit a piece below the number of units. `order` and `records` are scratch, one per unit."""
    cdef Py_ssize_t n = level.n_units, work = level_work(level)
    cdef Refinement job = Refinement(
        level[0], <void*>objective, objective.width, communities.n_groups, communities.starts,
        communities.members, n_pieces(n, n_pieces(work, TASK_WORK)), key, light_first, pieces, order, records,
        tallies.of_thread,
    )
    team.run(_start_alone, &job, n_pieces(n, TASK_WORK), n)
    return team.run(_refine_task, &job, n_pieces(n, job.task_units), work)
