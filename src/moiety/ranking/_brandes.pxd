from libc.stdint cimport int64_t

from moiety.core._pool cimport Pool
from moiety.core._team cimport Team
from moiety.core._types cimport edge_t, node_t
from moiety.ranking._batches cimport Ball
from moiety.ranking._search cimport Batch, LaneScratch, Pairs
from moiety.ranking._single cimport SingleScratch


cdef struct Job:
    Pairs pairs
    const Batch* batches
    Py_ssize_t n_batches
    Py_ssize_t n_scores
    double* own_scores
    double* scores


cdef struct Worker:
    LaneScratch lanes
    SingleScratch single


cdef class Brandes:
    cdef int64_t all_work  # if above 0, progress is reported as a share of this

    cdef Team team
    cdef Pool pool
    cdef node_t most_nodes
    cdef edge_t most_arcs
    cdef Worker* workers
    cdef int most_workers
    cdef Job* jobs
    cdef Py_ssize_t n_jobs
    cdef Batch* batches
    cdef Py_ssize_t n_batches
    cdef node_t* sources
    cdef Py_ssize_t n_sources
    cdef double* buffer
    cdef Py_ssize_t buffer_size
    cdef Py_ssize_t n_buffered
    cdef bint needs_lanes
    cdef int64_t queued_work
    cdef int64_t done_work
    cdef int64_t next_job
    cdef Ball ball

    cdef int queue(self, Pairs pairs, double* scores) except -1 nogil
    cdef int finish(self) except -1 nogil
    cdef int _run_jobs(self) except -1 nogil


cdef int64_t search_work(Pairs* pairs) noexcept nogil
