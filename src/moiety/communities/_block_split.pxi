# Directions in which to split blocks, by subspace iteration on what the blocks leave unexplained.
#
# Merging finds groups that are dense, or whose members share neighbours. In a sparse graph with a few large
# blocks there may be neither, but the blocks still show in the leading singular vectors. A walk takes one
# edge and then another backwards, so groups that avoid each other count like those that attract. Degrees
# are raised by their mean, which keeps the vectors off small dangling parts (Qin and Rohe, 2013).

cdef enum:
    LANES = 8  # the first holds the direction that degrees alone explain
    TASK_ROWS = 512


cdef struct Smoothing:
    const Level* level
    float* by_unit
    float* by_column
    float damping


cdef inline void _add_lanes(float* total, const float* lanes, float weight) noexcept nogil:
    cdef int lane
    for lane in range(LANES):
        total[lane] += weight * lanes[lane]


cdef int _walk_out(void* context, Py_ssize_t task, int thread) noexcept nogil:
    cdef Smoothing job = (<Smoothing*>context)[0]
    cdef const Level* level = job.level
    cdef float[2][LANES] totals
    cdef edge_t u, e, way, lane
    cdef Cell cell
    cdef Mass mass
    for u in range(task * TASK_ROWS, min((task + 1) * TASK_ROWS, level.n)):
        memset(totals, 0, sizeof(totals))
        for e in range(level.rows[u].first, level.rows[u].first + level.rows[u].length):
            cell = level.cells[e]
            if cell.column < level.n:
                _add_lanes(totals[0], job.by_unit + <edge_t>cell.column * LANES, cell.count)
            elif cell.column < level.n_link_columns:
                _add_lanes(totals[1], job.by_unit + <edge_t>(cell.column - level.n) * LANES, cell.count)
        mass = level.rows[u].mass
        # The targets of a unit's arcs have it in their second kind of column.
        for way in range(1 + level.directed):
            for lane in range(LANES):
                job.by_column[(u + level.n * (level.directed - way)) * LANES + lane] = totals[way][lane] / (
                    job.damping + (mass.entering if way else mass.leaving))
    return 0


cdef int _walk_back(void* context, Py_ssize_t task, int thread) noexcept nogil:
    cdef Smoothing job = (<Smoothing*>context)[0]
    cdef const Level* level = job.level
    cdef float[LANES] total
    cdef edge_t u, e, lane
    cdef Cell cell
    for u in range(task * TASK_ROWS, min((task + 1) * TASK_ROWS, level.n)):
        memset(total, 0, sizeof(total))
        for e in range(level.rows[u].first, level.rows[u].first + level.rows[u].length):
            cell = level.cells[e]
            if cell.column < level.n_link_columns:
                _add_lanes(total, job.by_column + <edge_t>cell.column * LANES, cell.count)
        total[0] = level.rows[u].n_links
        for lane in range(LANES):
            job.by_unit[u * LANES + lane] = total[lane] / (job.damping + level.rows[u].n_links)
    return 0


cdef void _invert_factor(double* gram) noexcept nogil:
    """Replace a Gram matrix by the one whose column j mixes the lanes into the j-th orthonormal one."""
    cdef double[LANES][LANES] mix
    cdef double norm, ratio
    cdef int i, j, k
    memset(mix, 0, sizeof(mix))
    for j in range(LANES):
        mix[j][j], norm = 1, gram[j * LANES + j]
        for k in range(j):
            ratio = 0
            for i in range(k + 1):
                ratio += mix[i][k] * gram[i * LANES + j]
            norm -= ratio * ratio
            for i in range(k + 1):
                mix[i][j] -= ratio * mix[i][k]
        # A small block has fewer directions than lanes, and what is left of the others is rounding.
        ratio = 1 / sqrt(norm) if norm > 1e-10 * gram[j * LANES + j] + 1e-40 else 0
        for i in range(j + 1):
            mix[i][j] *= ratio
    memcpy(gram, mix, sizeof(mix))


cdef void _orthonormalise(const Smoothing* job, const node_t* labels, edge_t n_blocks,
                          double* grams) noexcept nogil:
    """Within each block by itself, so that each gets directions of its own."""
    cdef double[LANES] old, new
    cdef double* gram
    cdef double weight
    cdef edge_t u, i, j
    memset(grams, 0, n_blocks * LANES * LANES * sizeof(double))
    for u in range(job.level.n):
        gram = grams + <edge_t>labels[u] * LANES * LANES
        for i in range(LANES):
            old[i] = job.by_unit[u * LANES + i]
        for i in range(LANES):
            weight = old[i] * (job.damping + job.level.rows[u].n_links)
            for j in range(LANES):
                gram[i * LANES + j] += weight * old[j]
    for i in range(n_blocks):
        _invert_factor(grams + i * LANES * LANES)
    for u in range(job.level.n):
        gram = grams + <edge_t>labels[u] * LANES * LANES
        memset(new, 0, sizeof(new))
        for i in range(LANES):
            for j in range(LANES):
                new[j] += job.by_unit[u * LANES + i] * gram[i * LANES + j]
        for j in range(LANES):
            job.by_unit[u * LANES + j] = <float>new[j]


def split_signs(Units units, const node_t[::1] labels, node_t n_blocks, double mean_degree, int n_walks,
                uint64_t key):
    """Return seven bits for each unit: its signs in its block's leading directions, the strongest lowest."""
    cdef Pool pool = Pool()
    cdef Team team = units.team
    cdef const Level* level = &units.level
    cdef Smoothing job = Smoothing(level, NULL, NULL, <float>mean_degree)
    signs = np.zeros(level.n, np.int32)
    cdef node_t[::1] view = signs
    cdef double* grams = <double*>pool.take(n_blocks, LANES * LANES * sizeof(double))
    cdef edge_t i, lane
    with nogil:
        job.by_unit = <float*>pool.take(level.n, LANES * sizeof(float))
        job.by_column = <float*>pool.take(level.n_link_columns, LANES * sizeof(float))
        for i in range(<edge_t>level.n * LANES):
            job.by_unit[i] = <float>(draw(key, i) >> 40) / (1 << 23) - 1
        for i in range(n_walks):
            team.run(_walk_out, &job, n_pieces(level.n, TASK_ROWS), units.n_cells)
            team.run(_walk_back, &job, n_pieces(level.n, TASK_ROWS), units.n_cells)
            _orthonormalise(&job, &labels[0], n_blocks, grams)
            team.poll(<edge_t>level.n * LANES)
        for i in range(level.n):
            for lane in range(1, LANES):
                view[i] |= (job.by_unit[i * LANES + lane] > 0) << (lane - 1)
    return signs
