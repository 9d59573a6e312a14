"""Local moving: each unit in turn joins the neighbouring community that gains most.

A sweep is cut into batches. The units of a batch choose in parallel against frozen state, and their moves
are then committed in order, each only if it still gains given the communities' current records. Batches
depend on the level and the seed alone, so the thread count cannot change the result.

A batch takes every 16th unit from a window of consecutive ones. Neighbours tend to have close numbers, so
this keeps them in the cache together but rarely lets them choose at the same time. After the first sweep,
only units next to a move are visited. Small levels are swept one unit at a time.
"""

cimport cython
from libc.string cimport memset

from moiety.communities._level cimport (
    CACHED_UNITS, UNIT_WORK, Links, all_except, finish_links, level_work, prefetch_ahead, prefetch_far_ends,
    row_length, sift_row
)
from moiety.communities._link_graph cimport sum_inner_weights
from moiety.communities._objective cimport ALONE, NO_MEMORY, STAY, add_record
from moiety.core._random cimport draw, shuffle
from moiety.core._shims cimport dispatched_int, inlined_void, lowest_bit, popcount, prefetch
from moiety.core._tally cimport open_tally
from moiety.core._team cimport n_pieces
from moiety.core._types cimport edge_t

cdef enum:
    SERIAL_WORK = 32768
    BATCH_WORK = 65536
    TASK_WORK = 2048
    N_CLASSES = 16
    UNITS_PER_WORD = 4  # in one batch
    MOST_WINDOWS = 16
    MOST_SWEEPS = 64
    QUEUE = 256

cdef uint64_t CLASS_BITS = 0x0001000100010001ULL


cdef inline inlined_void _propose(const Sweep* sweep, node_t unit, Links* links, int thread,
                                  Move* move) noexcept nogil:
    cdef node_t label = sweep.labels[unit]
    cdef const double* record = sweep.level.records + <Py_ssize_t>unit * sweep.width
    cdef const double* home = sweep.communities + <Py_ssize_t>label * sweep.width
    cdef Tally* tally = &sweep.tallies[thread]
    cdef edge_t length = row_length(&sweep.level, unit)
    if open_tally(tally, length, sweep.level.n_units) < 0:
        move.target = NO_MEMORY
        return
    links.n = 0
    sift_row(&sweep.level, unit, sweep.labels, all_except(label), links, tally)
    move.unit, move.home, move.target, move.home_link = unit, label, STAY, links.other_weight
    # A long row has already spilled into the tally, which must be closed.
    if tally.n or (<Objective>sweep.objective).may_move(record, home, links.other_weight, links.kept_weight):
        finish_links(&sweep.level, links, tally)
        (<Objective>sweep.objective).choose(record, home, sweep.communities, tally, move, thread)


cdef inline inlined_void _wake_neighbours(const Sweep* sweep, const Move* move,
                                          uint64_t* woken) noexcept nogil:
    """Wake those outside the unit's new community, unless this sweep is still to visit them."""
    cdef const node_t* indices = sweep.level.indices
    cdef const node_t* labels = sweep.labels
    cdef const uint64_t* pending = sweep.pending
    cdef node_t v, target = move.target
    cdef edge_t e
    for e in range(sweep.level.starts[move.unit], sweep.level.ends[move.unit]):
        v = indices[e]
        woken[v >> 6] |= (<uint64_t>(labels[v] != target) << (v & 63)) & ~pending[v >> 6]


cdef inline double _commit(Sweep* sweep, Move* move) noexcept nogil:
    cdef Py_ssize_t width = sweep.width, target = move.target
    cdef double* home = sweep.communities + move.home * width
    cdef const double* record = sweep.level.records + move.unit * width
    if target == ALONE:
        if home[0] == record[0]:
            return 0
        while sweep.communities[sweep.next_empty * width] != 0:
            sweep.next_empty = (sweep.next_empty + 1) % sweep.level.n_units
        target = move.target = sweep.next_empty
    elif sweep.communities[target * width] == 0:
        return 0  # its last member has just left, as when two units choose each other
    cdef double gain = (<Objective>sweep.objective).commit(
        record, home, sweep.communities + target * width, move
    )
    if gain > 0:
        sweep.labels[move.unit] = <node_t>target
        sweep.n_committed += 1
    return gain


cdef dispatched_int _propose_task(void* context, Py_ssize_t task, int thread) noexcept nogil:
    cdef Sweep sweep = (<Sweep*>context)[0]
    cdef Py_ssize_t i, n_queued, word = sweep.first_word + task * sweep.task_words
    cdef Py_ssize_t last_word = min(word + sweep.task_words, sweep.last_word)
    cdef Move* first_move = sweep.moves + task * sweep.task_words * UNITS_PER_WORD
    cdef Move* move = first_move
    cdef node_t[QUEUE + UNITS_PER_WORD] queue
    cdef node_t ahead
    cdef Links links
    cdef uint64_t bits
    while word < last_word:
        n_queued = 0
        while word < last_word and n_queued < QUEUE:
            bits = sweep.batch[word]
            for _ in range(UNITS_PER_WORD):
                queue[n_queued] = <node_t>(64 * word + lowest_bit(bits | 1ULL << 63))
                n_queued += bits != 0
                bits &= bits - 1
            word += 1
        for i in range(n_queued):
            prefetch_ahead(&sweep.level, queue, i, n_queued, sweep.labels, sweep.width)
            if sweep.level.n_units >= CACHED_UNITS:
                ahead = queue[min(i + 2, n_queued - 1)]
                prefetch_far_ends(&sweep.level, ahead, sweep.labels, sweep.communities, sweep.width)
            _propose(&sweep, queue[i], &links, thread, move)
            if move.target == NO_MEMORY:
                return -1
            if move.target != STAY:
                _wake_neighbours(&sweep, move, sweep.woken + thread * sweep.woken_stride)
                move += 1
    sweep.n_moves[task] = <node_t>(move - first_move)
    return 0


cdef double _commit_batch(Sweep* sweep, Py_ssize_t n_tasks) noexcept nogil:
    cdef Py_ssize_t task, i, n = 0, width = sweep.width
    cdef Move* moves = sweep.moves
    cdef const Move* ahead
    cdef double gain, total = 0
    for task in range(n_tasks):
        for i in range(sweep.n_moves[task]):
            moves[n] = moves[task * sweep.task_words * UNITS_PER_WORD + i]
            n += 1
    for i in range(n):
        ahead = &moves[min(i + 16, n - 1)]
        prefetch(&sweep.labels[ahead.unit])
        prefetch(sweep.level.records + ahead.unit * width)
        prefetch(sweep.communities + max(ahead.target, 0) * width)
        prefetch(sweep.communities + ahead.home * width)
        gain = _commit(sweep, &moves[i])
        total += gain
        if gain == 0:
            sweep.woken[moves[i].unit >> 6] |= 1ULL << (moves[i].unit & 63)
    return total


cdef int _complete_task(void* context, Py_ssize_t task, int thread) noexcept nogil:
    cdef const Sweep* sweep = <Sweep*>context
    cdef Py_ssize_t first = task * TASK_WORK, n = min(<Py_ssize_t>TASK_WORK, sweep.level.n_units - first)
    (<Objective>sweep.objective).complete(sweep.communities + first * sweep.width, n)
    return 0


cdef dispatched_int _take_batch(Sweep* sweep, int turn, uint64_t key) noexcept nogil:
    """Move one class of the window's units from `pending` to `batch`. Each word has its own turns."""
    cdef uint64_t* pending = sweep.pending
    cdef uint64_t* batch = sweep.batch
    cdef Py_ssize_t word
    cdef uint64_t any_unit = 0
    cdef unsigned int offset
    for word in range(sweep.first_word, sweep.last_word):
        offset = (<unsigned int>word * (<unsigned int>key | 1)) >> 28
        batch[word] = pending[word] & (CLASS_BITS << (turn ^ offset))
        pending[word] ^= batch[word]
        any_unit |= batch[word]
    return any_unit != 0


@cython.final
cdef class Mover:
    """Reusable for every level of a graph with `capacity` nodes."""

    def __cinit__(self, node_t capacity, Objective objective, Tallies tallies, Team team):
        cdef Pool pool = Pool()
        cdef Sweep* sweep = &self.sweep
        cdef Py_ssize_t n_words = n_pieces(capacity, 64)
        self.objective, self.tallies, self.team, self.pool = objective, tallies, team, pool
        sweep.objective, sweep.width, sweep.tallies = <void*>objective, objective.width, tallies.of_thread
        sweep.communities = <double*>pool.take(<Py_ssize_t>capacity * objective.width, sizeof(double))
        sweep.pending = <uint64_t*>pool.take(n_words, sizeof(uint64_t))
        sweep.batch = <uint64_t*>pool.take(n_words, sizeof(uint64_t))
        sweep.woken_stride = n_words + 16
        sweep.woken = <uint64_t*>pool.zeros(sweep.woken_stride * team.n_threads, sizeof(uint64_t))
        sweep.moves = <Move*>pool.take(n_words * UNITS_PER_WORD, sizeof(Move))
        sweep.n_moves = <node_t*>pool.take(n_words, sizeof(node_t))
        if objective.boundary >= 0:
            self.inner_weights = <double*>pool.take(capacity, sizeof(double))
        self.order = <node_t*>pool.take(min(capacity, <node_t>SERIAL_WORK), sizeof(node_t))

    cdef int load(self, const Level* level, const node_t* labels) except -1 nogil:
        """Work out the communities' records. Without a boundary, they stay valid on any finer level."""
        cdef Sweep* sweep = &self.sweep
        cdef Py_ssize_t u, width = sweep.width, n = level.n_units
        sweep.level, self.n_records = level[0], 0
        self._make_room(n)
        if self.inner_weights != NULL:
            sum_inner_weights(level, labels, self.inner_weights, self.team)
        for u in range(n):
            prefetch(sweep.communities + labels[min(u + 16, n - 1)] * width)
            add_record(self.objective, sweep.communities + labels[u] * width, level.records + u * width,
                       0 if self.inner_weights == NULL else self.inner_weights[u])
        if self.objective.n_added < width:
            self.team.run(_complete_task, sweep, n_pieces(n, TASK_WORK), n)
        self.objective.adopt(sweep.communities, labels, level.n_units)
        return 0

    cdef void _make_room(self, Py_ssize_t n) noexcept nogil:
        cdef Py_ssize_t width = self.sweep.width
        cdef double* first_new = self.sweep.communities + self.n_records * width
        memset(first_new, 0, (n - self.n_records) * width * sizeof(double))
        self.n_records = n

    cdef double improve(self, const Level* level, node_t* labels, uint64_t key, double tolerance,
                        double scale) except -1 nogil:
        """Move units until a sweep gains no more than `tolerance` of `scale`, and return the total gain."""
        cdef Sweep* sweep = &self.sweep
        cdef Py_ssize_t u, round, n = level.n_units, n_pending = n
        cdef bint small = level_work(level) < SERIAL_WORK
        cdef double gain, total = 0
        sweep.level, sweep.labels, sweep.n_words, sweep.next_empty = level[0], labels, n_pieces(n, 64), 0
        sweep.n_committed = 0
        self._make_room(n)
        memset(sweep.pending, 0xFF, sweep.n_words * sizeof(uint64_t))
        sweep.pending[sweep.n_words - 1] >>= 64 * sweep.n_words - n
        if small:
            for u in range(n):
                self.order[u] = <node_t>u
            shuffle(self.order, n, key)
        for round in range(MOST_SWEEPS):
            if small:
                gain = self._sweep_in_order()
            else:
                gain = self._sweep_in_batches(n_pending, draw(key, round))
                n_pending = self._collect_woken()
            total += gain
            self.gained += gain
            # Where there is little to gain at all, small gains matter.
            if gain <= tolerance * min(scale, 5 * self.gained) or n_pending == 0:
                break
            # Neighbours that move in one batch miscount the links between them, and a boundary drifts.
            if self.inner_weights != NULL and not small and sweep.n_committed > n // 4:
                self.load(level, labels)
                sweep.n_committed = 0
        return total

    cdef double _sweep_in_order(self) except -1 nogil:
        cdef Sweep* sweep = &self.sweep
        cdef Py_ssize_t i
        cdef node_t unit
        cdef Links links
        cdef Move move
        cdef double total = 0
        for i in range(sweep.level.n_units):
            unit = self.order[i]
            if not sweep.pending[unit >> 6] >> (unit & 63) & 1:
                continue
            _propose(sweep, unit, &links, 0, &move)
            if move.target == NO_MEMORY:
                raise MemoryError()
            if move.target != STAY:
                total += _commit(sweep, &move)
                _wake_neighbours(sweep, &move, sweep.pending)
            sweep.pending[unit >> 6] &= ~(1ULL << (unit & 63))
        self.team.poll(sweep.level.n_arcs)
        return total

    cdef double _sweep_in_batches(self, Py_ssize_t n_pending, uint64_t key) except -1 nogil:
        cdef Sweep* sweep = &self.sweep
        cdef edge_t work = n_pending * (sweep.level.n_arcs // sweep.level.n_units + UNIT_WORK)
        cdef Py_ssize_t i, turn, n_tasks
        cdef Py_ssize_t n_windows = max(1, min(work // (N_CLASSES * BATCH_WORK), <edge_t>MOST_WINDOWS))
        cdef node_t[MOST_WINDOWS] windows
        cdef node_t[N_CLASSES] turns
        cdef double total = 0
        sweep.task_words = max(1, sweep.n_words * N_CLASSES * TASK_WORK // work)
        for i in range(n_windows):
            windows[i] = <node_t>i
        for i in range(N_CLASSES):
            turns[i] = <node_t>i
        shuffle(windows, n_windows, draw(key, 0))
        shuffle(turns, N_CLASSES, draw(key, 1))
        for i in range(n_windows):
            sweep.first_word = sweep.n_words * windows[i] // n_windows
            sweep.last_word = sweep.n_words * (windows[i] + 1) // n_windows
            n_tasks = n_pieces(sweep.last_word - sweep.first_word, sweep.task_words)
            for turn in range(N_CLASSES):
                if _take_batch(sweep, turns[turn], key):
                    self.team.run(_propose_task, sweep, n_tasks, 2 * work // (N_CLASSES * n_windows))
                    total += _commit_batch(sweep, n_tasks)
        return total

    cdef Py_ssize_t _collect_woken(self) noexcept nogil:
        cdef Sweep* sweep = &self.sweep
        cdef uint64_t* woken
        cdef Py_ssize_t thread, word, n_pending = 0
        for thread in range(self.team.n_threads):
            woken = sweep.woken + thread * sweep.woken_stride
            for word in range(sweep.n_words):
                sweep.pending[word] |= woken[word]
                woken[word] = 0
        for word in range(sweep.n_words):
            n_pending += popcount(sweep.pending[word])
        return n_pending
