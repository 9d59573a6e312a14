"""The one parallel loop. It also watches for Ctrl-C and reports progress.

Kernels cut their work into tasks whose results do not depend on the thread that runs them. Each thread
starts on its own stretch of tasks, so repeated loops find their data in its cache, then helps the others.

OpenMP waits for every thread at the end of a loop. If other programs hold the cores, that is a whole time
slice, and kernels run thousands of short loops. So while threads are losing time, short loops do without.
"""

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from cython.parallel cimport parallel, threadid
from libc.math cimport fabs
from libc.stdlib cimport free, malloc

from moiety.core._shims cimport atomic_load, atomic_store, fetch_add, nap, openmp_cores, seconds

cdef double POLL_SECONDS = 0.1
# Time that threads have saved lately excuses a loss, up to this much.
cdef double MOST_CREDIT = 0.02
cdef double LEAST_LOSS = 0.001
cdef double LONGEST_REST = 0.5

# Shared by all teams, since the cores are. A lost update only changes the speed.
cdef double credit = 0
cdef double rest_until = 0

cdef enum:
    # Work is counted in steps of about one arc. Below this, waking threads costs more than it saves.
    PARALLEL_WORK = 8192
    SHORT_WORK = 1 << 22
    LONG_WORK = 1 << 29
    CLOCK_WORK = 65536


def usable_cores():
    """Return the number of cores in the affinity mask, or 0 in a build without OpenMP."""
    return openmp_cores()


cdef bint _is_worth_threads(int64_t work) noexcept nogil:
    return work >= SHORT_WORK or (work >= PARALLEL_WORK and not 0 < rest_until - seconds() <= LONGEST_REST)


cdef void _record_saving(double saved) noexcept nogil:
    global credit, rest_until
    credit = min(credit + saved, MOST_CREDIT)
    if credit < -LEAST_LOSS:
        rest_until = seconds() + min(-20 * credit, LONGEST_REST)
        credit = 0


@cython.final
cdef class Team:
    """The threads of one call. `reporter` is None, or has `update(fraction)` and `close(finished)`."""

    def __cinit__(self, int n_threads, reporter=None):
        self.n_threads = n_threads
        self.reporter = reporter
        self.last_poll = seconds()
        self.shares = <Share*>malloc(n_threads * sizeof(Share))
        if self.shares == NULL:
            raise MemoryError()

    def __dealloc__(self):
        free(self.shares)

    def __enter__(self):
        return self

    def __exit__(self, kind, error, traceback):
        if self.reporter is not None:
            self.reporter.close(kind is None)

    def advance(self, double fraction):
        """Report progress from a loop in Python."""
        self.fraction = fraction
        self.poll(CLOCK_WORK)

    cdef int run(self, Task task, void* context, Py_ssize_t n_tasks, int64_t work) except -1 nogil:
        """Run every task once. `work` estimates their total steps."""
        cdef Py_ssize_t i
        if self.n_threads == 1 or n_tasks <= 1 or not _is_worth_threads(work):
            for i in range(n_tasks):
                if task(context, i, 0) < 0:
                    return self._raise()
                self.poll(work // n_tasks + 1)
            return 0
        for i in range(self.n_threads):
            self.shares[i].next = n_tasks * i // self.n_threads
            self.shares[i].end = n_tasks * (i + 1) // self.n_threads
            self.shares[i].busy_seconds = 0
        cdef double saved = seconds()
        with parallel(num_threads=self.n_threads):
            self._work(task, context, threadid())
            if work >= LONG_WORK:
                self._watch(threadid())
        saved -= seconds()
        for i in range(self.n_threads):
            saved += self.shares[i].busy_seconds
        _record_saving(saved)
        return self._raise() if self.stopped else 0

    cdef int poll(self, int64_t work) except -1 nogil:
        """Let a serial loop that has just done `work` steps be interrupted."""
        self.unpolled_work += work
        if self.unpolled_work < CLOCK_WORK:
            return 0
        self.unpolled_work = 0
        self._check()
        return self._raise() if self.stopped else 0

    cdef bint is_stopped(self, int thread) noexcept nogil:
        """A long task asks this every so often, and returns -1 if so."""
        if thread == 0:
            self._check()
        return atomic_load(&self.stopped)

    cdef void _work(self, Task task, void* context, int thread) noexcept nogil:
        cdef Share* share
        cdef int64_t i
        cdef int turn
        cdef double started = seconds()
        fetch_add(&self.n_working, 1)
        for turn in range(self.n_threads):
            share = &self.shares[(thread + turn) % self.n_threads]
            while not atomic_load(&self.stopped):
                i = fetch_add(&share.next, 1)
                if i >= share.end:
                    break
                if task(context, i, thread) < 0:
                    atomic_store(&self.stopped, 1)
                # Only the calling thread can see signals. The clock costs as much as a tiny task.
                if thread == 0 and (i & 7 == 0 or share.end < 8 * self.n_threads):
                    self._check()
        self.shares[thread].busy_seconds = seconds() - started
        fetch_add(&self.n_working, -1)

    cdef void _watch(self, int thread) noexcept nogil:
        """Keep the calling thread listening while the others finish."""
        while thread == 0 and fetch_add(&self.n_working, 0):
            nap()
            self._check()

    cdef void _check(self) noexcept nogil:
        if fabs(seconds() - self.last_poll) < POLL_SECONDS:
            return
        with gil:
            try:
                PyErr_CheckSignals()
                if self.reporter is not None:
                    self.reporter.update(self.fraction)
            except BaseException as error:
                self.error = error
                atomic_store(&self.stopped, 1)
        self.last_poll = seconds()

    cdef int _raise(self) except -1 nogil:
        with gil:
            try:
                raise MemoryError() if self.error is None else self.error
            finally:
                # The traceback leads back to this team: keeping the error would keep every buffer.
                self.error = None
                self.stopped = 0
