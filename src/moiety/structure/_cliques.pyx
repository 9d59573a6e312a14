"""Maximal cliques by Bron and Kerbosch's search with Tomita's pivots, and a largest one by branch and bound.

The search for maximal cliques keeps its own stack, so that it can pause when its output is full. Runs of
nodes are searched in parallel, and their cliques are handed over in the order of the runs.
"""

cimport cython
from libc.stdint cimport int64_t, uint64_t
from libc.stdlib cimport free, realloc
from libc.string cimport memcpy, memset

from moiety.core._pool cimport Pool
from moiety.core._rows cimport row_at_work, row_work
from moiety.core._shims cimport dispatched_int, inlined_void, lowest_bit
from moiety.core._team cimport n_pieces
from moiety.core._types cimport node_t
from moiety.structure._locality cimport Local, Oriented, copy_sorted, count_common, fill_set

import numpy as np

cdef enum:
    RUN_WORK = 2048
    RUNS_PER_THREAD = 64
    MOST_RUNS = 1024
    FULL_OUTPUT = 1 << 16
    POLL_STEPS = 1 << 14


cdef struct Run:
    node_t next_centre
    node_t end_centre
    Local local
    Py_ssize_t depth  # -1 between centres
    node_t* chosen  # by depth
    node_t* n_earlier  # by depth: the earlier neighbours that are linked to all chosen, which come first
    node_t* output  # each clique's size, and then its nodes
    Py_ssize_t n_output
    Py_ssize_t output_capacity
    int64_t n_cliques
    bint is_out_of_memory


cdef void _emit(Run* run, Py_ssize_t size) noexcept nogil:
    cdef node_t* grown
    if run.n_output + size + 1 > run.output_capacity:
        grown = <node_t*>realloc(run.output, 2 * (run.n_output + size + 1) * sizeof(node_t))
        if grown == NULL:
            run.is_out_of_memory = True
            return
        run.output, run.output_capacity = grown, 2 * (run.n_output + size + 1)
    run.output[run.n_output] = <node_t>size
    copy_sorted(run.chosen, size, run.output + run.n_output + 1)
    run.n_output += size + 1


cdef inline inlined_void _enter(Run* run, Py_ssize_t n_words, Py_ssize_t min_size, bint keeps) noexcept nogil:
    """Take up the sets at the next depth: report a clique, or choose which candidates to branch on."""
    cdef Py_ssize_t i, count, word, depth = run.depth + 1, most = -1
    cdef uint64_t* candidates = run.local.spare + 3 * depth * n_words
    cdef uint64_t* done = candidates + n_words
    cdef const uint64_t* row
    cdef const uint64_t* pivot = NULL
    cdef uint64_t bits
    cdef Py_ssize_t n_candidates = count_common(candidates, candidates, n_words)
    if depth + 1 + n_candidates < min_size:
        return
    if n_candidates == 0:
        if run.n_earlier[depth] == 0 and count_common(done, done, n_words) == 0:
            run.n_cliques += 1
            if keeps:
                _emit(run, depth + 1)
        return
    for i in range(run.local.n_later, run.local.n_later + run.n_earlier[depth]):
        row = run.local.rows + i * n_words
        count = count_common(row, candidates, n_words)
        pivot, most = row if count > most else pivot, max(most, count)
    for word in range(n_words):
        bits = candidates[word] | done[word]
        while bits and most < n_candidates:
            row = run.local.rows + (64 * word + lowest_bit(bits)) * n_words
            count, bits = count_common(row, candidates, n_words), bits & (bits - 1)
            pivot, most = row if count > most else pivot, max(most, count)
    for word in range(n_words):
        candidates[2 * n_words + word] = candidates[word] & ~pivot[word]
    run.depth += most < n_candidates


cdef inline inlined_void _step(Run* run, Py_ssize_t n_words, Py_ssize_t min_size, bint keeps) noexcept nogil:
    """Follow the next branch at the current depth, or go back up."""
    cdef uint64_t* candidates = run.local.spare + 3 * run.depth * n_words
    cdef uint64_t* done = candidates + n_words
    cdef uint64_t* branches = done + n_words
    cdef uint64_t* earlier = run.local.rows + run.local.n_later * n_words
    cdef Py_ssize_t i, j, word = 0, n_linked = 0
    while word < n_words and branches[word] == 0:
        word += 1
    if word == n_words:
        run.depth -= 1
        return
    cdef Py_ssize_t place = 64 * word + lowest_bit(branches[word])
    cdef uint64_t is_linked, bit = 1ULL << (place & 63)
    cdef const uint64_t* row = run.local.rows + place * n_words
    for i in range(n_words):
        branches[n_words + i], branches[2 * n_words + i] = candidates[i] & row[i], done[i] & row[i]
    branches[word] ^= bit
    candidates[word] ^= bit
    done[word] |= bit
    for i in range(run.n_earlier[run.depth]):
        is_linked = earlier[i * n_words + word] & bit
        for j in range(n_words):
            earlier[i * n_words + j], earlier[n_linked * n_words + j] = (
                earlier[n_linked * n_words + j], earlier[i * n_words + j]
            )
        n_linked += is_linked != 0
    run.chosen[run.depth + 1], run.n_earlier[run.depth + 1] = run.local.nodes[place], <node_t>n_linked
    _enter(run, n_words, min_size, keeps)


cdef dispatched_int _search(void* context, Py_ssize_t task, int thread) noexcept nogil:
    cdef Py_ssize_t slot = ((<CliqueSearch>context).first_run + task) % (<CliqueSearch>context).n_slots
    cdef Run run = (<CliqueSearch>context).runs[slot]
    cdef Py_ssize_t min_size = (<CliqueSearch>context).min_size, n_steps = 0
    cdef bint keeps = (<CliqueSearch>context).keeps
    cdef int outcome = 0
    while run.n_output < FULL_OUTPUT and outcome == 0:
        if run.depth >= 0 and run.local.n_words == 1:
            _step(&run, 1, min_size, keeps)
        elif run.depth >= 0:
            _step(&run, run.local.n_words, min_size, keeps)
        elif run.next_centre == run.end_centre:
            break
        else:
            outcome = (<CliqueSearch>context).open(&run, thread)
            if outcome == 1:
                _enter(&run, run.local.n_words, min_size, keeps)
            outcome = min(outcome, 0)
        n_steps += 1
        if run.is_out_of_memory or (
            n_steps % POLL_STEPS == 0 and (<CliqueSearch>context).graph.team.is_stopped(thread)
        ):
            outcome = -1
    (<CliqueSearch>context).runs[slot] = run
    return outcome


@cython.final
@cython.no_gc_clear
cdef class CliqueSearch:
    """An iterator over batches: (sizes, nodes) or, unless it `keeps` the cliques, their number."""

    cdef Oriented graph
    cdef Pool pool
    cdef Py_ssize_t min_size
    cdef bint keeps
    cdef Run* runs  # a ring
    cdef Py_ssize_t n_slots
    cdef Py_ssize_t n_runs
    cdef Py_ssize_t first_run
    cdef Py_ssize_t end_run

    def __cinit__(self, Oriented graph, Py_ssize_t min_size, bint keeps):
        cdef Py_ssize_t slot, n_depths = graph.most_later + 2
        self.graph, self.pool, self.min_size, self.keeps = graph, Pool(), min_size, keeps
        self.n_runs = n_pieces(row_work(&graph.full), RUN_WORK)
        cdef Py_ssize_t n_slots = min(self.n_runs, RUNS_PER_THREAD * graph.team.n_threads, MOST_RUNS)
        cdef node_t* stacks = <node_t*>self.pool.take(2 * n_depths * n_slots, sizeof(node_t))
        self.runs = <Run*>self.pool.zeros(n_slots, sizeof(Run))
        self.n_slots = n_slots
        for slot in range(n_slots):
            self.runs[slot].chosen = stacks + 2 * slot * n_depths
            self.runs[slot].n_earlier = self.runs[slot].chosen + n_depths

    def __dealloc__(self):
        cdef Py_ssize_t slot
        for slot in range(self.n_slots):
            free(self.runs[slot].local.rows)
            free(self.runs[slot].output)

    cdef int open(self, Run* run, int thread) noexcept nogil:
        """Set up the next centre. Returns 1 if it needs a search, 0 if not, and -1 if memory runs out."""
        cdef node_t centre = run.next_centre
        cdef Py_ssize_t n_later = self.graph.later_starts[centre + 1] - self.graph.later_starts[centre]
        run.next_centre += 1
        if n_later + 1 < self.min_size or (
            n_later == 0 and self.graph.full.indptr[centre] < self.graph.full.indptr[centre + 1]
        ):
            return 0
        cdef int outcome = self.graph.gather(centre, True, &run.local, thread)
        if outcome <= 0:
            return outcome
        fill_set(run.local.spare, n_later, run.local.n_words)
        memset(run.local.spare + run.local.n_words, 0, run.local.n_words * sizeof(uint64_t))
        run.chosen[0], run.n_earlier[0] = centre, <node_t>(run.local.n_nodes - n_later)
        return 1

    def __iter__(self):
        return self

    def __next__(self):
        if self.first_run == self.n_runs:
            raise StopIteration
        cdef Run* run
        cdef Py_ssize_t i, n_ready = 0, n_output = 0
        cdef int64_t n_cliques = 0
        while self.end_run < min(self.first_run + self.n_slots, self.n_runs):
            run = &self.runs[self.end_run % self.n_slots]
            run.next_centre, run.depth = row_at_work(&self.graph.full, self.end_run * RUN_WORK, 1), -1
            self.end_run += 1
            run.end_centre = row_at_work(&self.graph.full, self.end_run * RUN_WORK, 1)
        cdef Py_ssize_t n_open = self.end_run - self.first_run
        cdef int64_t work = n_open * RUN_WORK * <int64_t>self.graph.most_later ** 2
        with nogil:
            self.graph.team.run(_search, <void*>self, n_open, work)
        cdef bint is_finished = True
        while is_finished and n_ready < n_open:
            run = &self.runs[(self.first_run + n_ready) % self.n_slots]
            is_finished = run.depth < 0 and run.next_centre == run.end_centre
            n_ready, n_output, n_cliques = n_ready + 1, n_output + run.n_output, n_cliques + run.n_cliques
        batch = self._unload(n_ready, n_cliques, n_output - n_cliques) if self.keeps else n_cliques
        for i in range(n_ready):
            run = &self.runs[(self.first_run + i) % self.n_slots]
            run.n_output = run.n_cliques = 0
        self.first_run += n_ready - (not is_finished)
        self.graph.team.advance(<double>self.first_run / self.n_runs)
        return batch

    cdef tuple _unload(self, Py_ssize_t n_ready, Py_ssize_t n_cliques, Py_ssize_t n_nodes):
        batch = np.empty(n_cliques, np.int32), np.empty(n_nodes, np.int32)
        cdef node_t[::1] sizes = batch[0], nodes = batch[1]
        cdef Py_ssize_t i, j, place
        cdef const Run* run
        n_cliques = n_nodes = 0
        for i in range(n_ready):
            run, place = &self.runs[(self.first_run + i) % self.n_slots], 0
            while place < run.n_output:
                sizes[n_cliques] = run.output[place]
                for j in range(run.output[place]):
                    nodes[n_nodes + j] = run.output[place + 1 + j]
                n_nodes, place = n_nodes + run.output[place], place + run.output[place] + 1
                n_cliques += 1
        return batch


@cython.final
@cython.no_gc_clear
cdef class _Largest:
    """Nodes of one colour share no link, so the number of colours bounds a clique (Tomita and Seki, 2003)."""

    cdef Oriented graph
    cdef Local local
    cdef node_t* chosen
    cdef node_t* best
    cdef Py_ssize_t best_size

    def __dealloc__(self):
        free(self.local.rows)

    cdef int extend(self, Py_ssize_t size) except -1 nogil:
        cdef Py_ssize_t i, word, place, n_colours = 0, n_words = self.local.n_words
        cdef uint64_t* candidates = self.local.spare + 3 * (size - 1) * n_words
        cdef uint64_t* uncoloured = candidates + n_words
        cdef uint64_t* allowed = uncoloured + n_words
        cdef const uint64_t* row
        if size > self.best_size:
            self.best_size = size
            memcpy(self.best, self.chosen, size * sizeof(node_t))
        self.graph.team.poll(64 * n_words)
        # A larger clique must hold a node that these colours do not cover.
        memcpy(uncoloured, candidates, n_words * sizeof(uint64_t))
        while n_colours < self.best_size - size and count_common(uncoloured, uncoloured, n_words):
            memcpy(allowed, uncoloured, n_words * sizeof(uint64_t))
            for word in range(n_words):
                while allowed[word]:
                    place = lowest_bit(allowed[word])
                    uncoloured[word] ^= 1ULL << place
                    allowed[word] ^= 1ULL << place
                    row = self.local.rows + (64 * word + place) * n_words
                    for i in range(word, n_words):
                        allowed[i] &= ~row[i]
            n_colours += 1
        for word in range(n_words):
            while uncoloured[word] and size + count_common(candidates, candidates, n_words) > self.best_size:
                place = lowest_bit(uncoloured[word])
                uncoloured[word] ^= 1ULL << place
                candidates[word] ^= 1ULL << place
                row = self.local.rows + (64 * word + place) * n_words
                for i in range(n_words):
                    candidates[3 * n_words + i] = candidates[i] & row[i]
                self.chosen[size] = self.local.nodes[64 * word + place]
                self.extend(size + 1)
        return 0


def find_largest(Oriented graph, const node_t[::1] order):
    """Return a largest clique. The densest core goes first, so that it rules out most of the rest."""
    arrays = np.empty((2, graph.most_later + 1), np.int32)
    cdef node_t[:, ::1] view = arrays
    cdef _Largest search = _Largest()
    cdef Py_ssize_t i
    cdef node_t centre
    search.graph, search.best, search.chosen = graph, &view[0, 0], &view[1, 0]
    with nogil:
        for i in range(order.shape[0] - 1, -1, -1):
            centre = search.chosen[0] = order[i]
            if graph.later_starts[centre + 1] - graph.later_starts[centre] < search.best_size:
                continue
            if graph.gather(centre, False, &search.local, 0) < 0:
                with gil:
                    raise MemoryError()
            fill_set(search.local.spare, search.local.n_later, search.local.n_words)
            graph.team.fraction = 1 - <double>i / order.shape[0]
            search.extend(1)
    return arrays[0, :search.best_size]
