# A kinetic tournament (Basch, Guibas and Hershberger, 1999): finds the highest of many falling lines,
# weight - slope * time, as time grows. Each match knows until when its winner stays ahead, so a query
# replays only those that have expired, or whose lines have changed.
from libc.math cimport INFINITY
from libc.stdint cimport int32_t


cdef enum:
    HEAT_LINES = 8


cdef struct Line:
    double weight  # minus infinity in an empty slot, whose slope is 0
    double slope
    int32_t item


cdef struct Match:
    double weight
    double slope
    double expiry
    int32_t slot


cdef struct Tournament:
    Line* lines  # one allocation with the matches, which follow
    int32_t n_lines
    int32_t n_heats  # a power of two. Match 1 is the final, and matches from n_heats on are the heats


cdef inline size_t tournament_bytes(size_t n_heats) noexcept nogil:
    return n_heats * HEAT_LINES * sizeof(Line) + (2 * n_heats - 1) * sizeof(Match)


cdef inline Match* _matches(const Tournament* tournament) noexcept nogil:
    return <Match*>(tournament.lines + <size_t>tournament.n_heats * HEAT_LINES) - 1


cdef inline void expire_all(Tournament* tournament) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(1, 2 * tournament.n_heats):
        _matches(tournament)[i].expiry = -1


cdef inline void set_line(Tournament* tournament, int32_t slot, Line line) noexcept nogil:
    cdef Match* matches = _matches(tournament)
    cdef Py_ssize_t i = tournament.n_heats + slot // HEAT_LINES
    tournament.lines[slot] = line
    while i and matches[i].expiry >= 0:
        matches[i].expiry = -1
        i >>= 1


cdef inline double _overtaken(const Match* winner, double weight, double slope) noexcept nogil:
    return (winner.weight - weight) / (winner.slope - slope) if slope < winner.slope else INFINITY


cdef inline void _play_heat(const Tournament* tournament, Match* match, int32_t first,
                            double time) noexcept nogil:
    cdef const Line* lines = tournament.lines
    cdef int32_t slot, best = -1, end = min(first + HEAT_LINES, tournament.n_lines)
    cdef double height, highest = -INFINITY
    for slot in range(first, end):
        height = lines[slot].weight - lines[slot].slope * time
        best = slot if height > highest else best
        highest = max(highest, height)
    match[0] = Match(-INFINITY, 0, INFINITY, -1)
    if best >= 0:
        match[0] = Match(lines[best].weight, lines[best].slope, INFINITY, best)
        for slot in range(first, end):
            match.expiry = min(match.expiry, _overtaken(match, lines[slot].weight, lines[slot].slope))


cdef inline void _replay(const Tournament* tournament, Match* matches, Py_ssize_t i,
                         double time) noexcept nogil:
    cdef const Match* winner
    cdef const Match* loser
    if i >= tournament.n_heats:
        _play_heat(tournament, &matches[i], <int32_t>(i - tournament.n_heats) * HEAT_LINES, time)
    else:
        winner, loser = &matches[2 * i], &matches[2 * i + 1]
        if winner.expiry < time:
            _replay(tournament, matches, 2 * i, time)
        if loser.expiry < time:
            _replay(tournament, matches, 2 * i + 1, time)
        if loser.weight - loser.slope * time > winner.weight - winner.slope * time:
            winner, loser = loser, winner
        matches[i] = winner[0]
        matches[i].expiry = min(winner.expiry, loser.expiry, _overtaken(winner, loser.weight, loser.slope))
    # Rounding can put a tie's crossing just before now.
    matches[i].expiry = max(matches[i].expiry, time)


cdef inline int32_t highest_line(const Tournament* tournament, double time) noexcept nogil:
    """Return the winner's slot, or -1 if there is no line. Time starts at 0 and never goes back."""
    if tournament.lines == NULL:
        return -1
    cdef Match* matches = _matches(tournament)
    if matches[1].expiry < time:
        _replay(tournament, matches, 1, time)
    return matches[1].slot
