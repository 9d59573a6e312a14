"""The walk's visits inside one strong component: Gauss-Seidel sweeps with Anderson acceleration.

Rows are cut into blocks, and blocks into stages. A stage's blocks run in parallel. A row reads this sweep's
values from its own block and from earlier stages, and the last sweep's otherwise, so the thread count cannot
change it. After a sweep, the residual's L1 norm is at most that of the change in y, wherever it started;
so the extrapolation between sweeps can speed the iteration, but cannot fool its test.
"""

from libc.math cimport fabs, fmax
from libc.string cimport memcpy, memset

from moiety.core._shims cimport dispatched_int, inlined_void
from moiety.ranking._progress cimport share_done

# A change this small is lost in any total, and smaller ones soon underflow.
cdef double NEGLIGIBLE = 1e-150

cdef enum:
    BLOCK_WORK = 32768
    LEAST_BLOCKS = 4  # in a stage, unless there is only one block
    MOST_STAGES = 16
    MEMORY = 4  # sweeps that the extrapolation combines
    N_SUMS = MEMORY + 2


cdef struct Iteration:
    System system
    Py_ssize_t first_block
    int slot  # this sweep's place in the rings
    int n_kept
    double* values  # ring of x after each sweep
    double* changes  # ring of the change in y
    double* block_sums
    double[MEMORY] mix


cdef int cut_blocks(System* system, edge_t n_slots, Pool pool) except -1 nogil:
    """Cut the rows into blocks of equal work. `ends` holds where each row would start if all were full."""
    cdef edge_t work = n_slots + <edge_t>LANES * system.n
    cdef Py_ssize_t block, n_blocks = work // BLOCK_WORK
    cdef Py_ssize_t n_stages = min(max(n_blocks // (2 * LEAST_BLOCKS), 1), <Py_ssize_t>MOST_STAGES)
    cdef node_t row = 0
    system.work = work
    system.stage_blocks = max(n_blocks // (n_stages * LEAST_BLOCKS) * LEAST_BLOCKS, 1)
    system.n_blocks = n_stages * system.stage_blocks
    system.first_rows = <node_t*>pool.take(system.n_blocks + 1, sizeof(node_t))
    system.first_slots = <edge_t*>pool.take(system.n_blocks, sizeof(edge_t))
    for block in range(system.n_blocks):
        while row < system.n - 1 and system.ends[row] + <edge_t>LANES * row < work * block // system.n_blocks:
            row += 1
        system.first_rows[block], system.first_slots[block] = row, system.ends[row]
    system.first_rows[system.n_blocks] = system.n
    return 0


cdef inline inlined_void _sweep_rows(const System* system, Py_ssize_t block,
                                     const double* weights) noexcept nogil:
    cdef const uint32_t* columns = system.columns
    cdef double* x = system.x
    cdef Py_ssize_t row, e = system.first_slots[block]
    cdef double a, b
    for row in range(system.first_rows[block], system.first_rows[block + 1]):
        a, b = system.sources[row], 0
        while e < system.ends[row]:
            if weights == NULL:
                a += x[columns[e]] + x[columns[e + 1]]
                b += x[columns[e + 2]] + x[columns[e + 3]]
            else:
                a += weights[e] * x[columns[e]] + weights[e + 1] * x[columns[e + 1]]
                b += weights[e + 2] * x[columns[e + 2]] + weights[e + 3] * x[columns[e + 3]]
            e += LANES
        x[system.n + row] = (a + b) * system.gains[row]


cdef inline double _dot(const double* a, const double* b, Py_ssize_t n, bint absolute) noexcept nogil:
    # Eight partial sums, spelled out so that every CPU adds in the same order.
    cdef double[8] lanes
    cdef Py_ssize_t i, k
    cdef double total = 0
    for k in range(8):
        lanes[k] = 0
    for i in range(n // 8):
        for k in range(8):
            lanes[k] += fabs(a[8 * i + k]) if absolute else a[8 * i + k] * b[8 * i + k]
    for i in range(n - n % 8, n):
        total += fabs(a[i]) if absolute else a[i] * b[i]
    for k in range(4):
        total += lanes[k] + lanes[k + 4]
    return total


cdef dispatched_int _sweep(void* context, Py_ssize_t task, int thread) noexcept nogil:
    cdef const Iteration* job = <Iteration*>context
    cdef System system = job.system
    cdef Py_ssize_t i, block = job.first_block + task, n = system.n
    cdef Py_ssize_t first = system.first_rows[block], size = system.first_rows[block + 1] - first
    cdef const double* old = system.x + first
    cdef const double* new = system.x + n + first
    cdef const double* inverse_rates = system.inverse_rates + first
    cdef double* values = job.values + job.slot * n + first
    cdef double* change = job.changes + job.slot * n + first
    cdef double* sums = job.block_sums + block * N_SUMS
    if system.weights == NULL:
        _sweep_rows(&system, block, NULL)
    else:
        _sweep_rows(&system, block, system.weights)
    for i in range(size):
        change[i] = (new[i] - old[i]) * inverse_rates[i]
        values[i] = new[i]
    for i in range(job.n_kept):
        sums[i] = _dot(change, job.changes + i * n + first, size, False)
    sums[MEMORY] = _dot(change, change, size, True)
    sums[MEMORY + 1] = _dot(new, inverse_rates, size, False)
    return 0


cdef dispatched_int _extrapolate(void* context, Py_ssize_t block, int thread) noexcept nogil:
    cdef const Iteration* job = <Iteration*>context
    cdef Py_ssize_t i, k, first = job.system.first_rows[block], last = job.system.first_rows[block + 1]
    cdef const double* new = job.system.x + job.system.n
    cdef const double* values
    cdef double* x = job.system.x
    cdef double share
    memcpy(x + first, new + first, (last - first) * sizeof(double))
    for k in range(job.n_kept):
        values, share = job.values + k * <Py_ssize_t>job.system.n, job.mix[k]
        if share != 0:
            for i in range(first, last):
                x[i] += share * (values[i] - new[i])
    return 0


cdef void _choose_mix(Iteration* job, const double* gram) noexcept nogil:
    """Find the combination of the kept sweeps whose change is least, from the normal equations."""
    cdef double[MEMORY][MEMORY + 1] rows
    cdef int[MEMORY] slots
    cdef int i, j, k, now = job.slot, n = job.n_kept - 1
    cdef double factor, newest = gram[now * MEMORY + now]
    for i in range(n):
        slots[i] = (now + MEMORY - 1 - i) % MEMORY
    for i in range(n):
        rows[i][n] = newest - gram[slots[i] * MEMORY + now]
        for j in range(n):
            rows[i][j] = gram[slots[i] * MEMORY + slots[j]] - gram[slots[j] * MEMORY + now] + rows[i][n]
    k = 0
    # Stop at the first sweep that adds nothing to the newer ones.
    while k < n and rows[k][k] > 1e-12 * (newest + gram[slots[k] * MEMORY + slots[k]]):
        for i in range(n):
            if i != k:
                factor = rows[i][k] / rows[k][k]
                for j in range(k, n + 1):
                    rows[i][j] -= factor * rows[k][j]
        k += 1
    for i in range(k):
        job.mix[slots[i]] = rows[i][n] / rows[i][i]


cdef int iterate(System* system, double tolerance, Py_ssize_t most_rounds, double share, Pool pool,
                 Team team) except -1 nogil:
    """Solve until the residual is within `tolerance` of the visits, in L1, and return whether it is.

    The answer is in `x`, from `n` on. `share` is this component's part of the progress bar.
    """
    cdef Py_ssize_t i, block, turn, n = system.n
    cdef double[MEMORY * MEMORY] gram
    cdef double[N_SUMS] sums
    cdef double done, start = team.fraction
    cdef Iteration job
    job.system = system[0]
    job.values = <double*>pool.take(2 * MEMORY * n + system.n_blocks * N_SUMS, sizeof(double))
    job.changes, job.block_sums = job.values + MEMORY * n, job.values + 2 * MEMORY * n
    memset(job.block_sums, 0, system.n_blocks * N_SUMS * sizeof(double))
    for i in range(n):
        system.x[i] = system.sources[i] * system.gains[i]
    system.x[2 * n] = 0
    # Extrapolation has no guarantee, so plain sweeps, which have, take over if it runs out of rounds.
    for turn in range(2 * most_rounds):
        job.slot, job.n_kept = turn % MEMORY, min(turn + 1, <Py_ssize_t>MEMORY)
        job.first_block = 0
        while job.first_block < system.n_blocks:
            team.run(_sweep, &job, system.stage_blocks, system.work * system.stage_blocks // system.n_blocks)
            job.first_block += system.stage_blocks
        for i in range(N_SUMS):
            sums[i] = 0
            for block in range(system.n_blocks):
                sums[i] += job.block_sums[block * N_SUMS + i]
        if sums[MEMORY] <= tolerance * sums[MEMORY + 1] + NEGLIGIBLE:
            return True
        if system.n_blocks > 1:
            done = share_done(sums[MEMORY + 1], sums[MEMORY], tolerance * sums[MEMORY + 1])
            team.fraction = fmax(team.fraction, start + share * done)
        for i in range(MEMORY):
            gram[job.slot * MEMORY + i] = gram[i * MEMORY + job.slot] = sums[i]
            job.mix[i] = 0
        if turn < most_rounds:
            _choose_mix(&job, gram)
        team.run(_extrapolate, &job, system.n_blocks, 2 * n)
    return False
