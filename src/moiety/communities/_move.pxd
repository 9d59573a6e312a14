from libc.stdint cimport uint64_t

from moiety.communities._level cimport Level
from moiety.communities._objective cimport Move, Objective
from moiety.core._pool cimport Pool
from moiety.core._tally cimport Tallies, Tally
from moiety.core._team cimport Team
from moiety.core._types cimport node_t


cdef struct Sweep:
    Level level
    void* objective
    int width
    node_t* labels
    double* communities
    Tally* tallies
    Py_ssize_t n_words
    uint64_t* pending  # a bit for each unit that this sweep has yet to visit
    uint64_t* woken  # for each thread, the units that the next sweep must visit
    Py_ssize_t woken_stride
    uint64_t* batch  # the bits of the words from first_word to last_word that are being visited
    Py_ssize_t first_word
    Py_ssize_t last_word
    Py_ssize_t task_words
    Move* moves
    node_t* n_moves  # of each task
    node_t next_empty
    Py_ssize_t n_committed


cdef class Mover:
    cdef Sweep sweep
    cdef Objective objective
    cdef Tallies tallies
    cdef Team team
    cdef Pool pool
    cdef node_t* order
    cdef double* inner_weights
    cdef Py_ssize_t n_records
    cdef double gained  # since the search began

    cdef int load(self, const Level* level, const node_t* labels) except -1 nogil
    cdef void _make_room(self, Py_ssize_t n) noexcept nogil
    cdef double improve(self, const Level* level, node_t* labels, uint64_t key, double tolerance,
                        double scale) except -1 nogil
    cdef double _sweep_in_order(self) except -1 nogil
    cdef double _sweep_in_batches(self, Py_ssize_t n_pending, uint64_t key) except -1 nogil
    cdef Py_ssize_t _collect_woken(self) noexcept nogil
