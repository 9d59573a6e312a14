# Logarithms of the counts in a block model's description length: factorials, and partitions of an integer.

cdef enum:
    N_FACTORIALS = 1 << 16
    N_EXACT = 256  # partitions of smaller numbers are counted exactly
    SHAPE_REACH = 11  # the tables of shapes cover log(n / sqrt(m)) this far on either side of 0
    SHAPE_STEPS = 512

cdef double[N_FACTORIALS] LOG_FACTORIALS
cdef double[N_EXACT][N_EXACT] LOG_PARTITIONS
cdef double[2 * SHAPE_REACH * SHAPE_STEPS + 1][2] SHAPES


cdef inline double log_factorial(edge_t k) noexcept nogil:
    if k < N_FACTORIALS:
        return LOG_FACTORIALS[k]
    return (k + 0.5) * log(<double>k) - k + 0.9189385332046727 + 1 / (12.0 * k)


cdef inline double log_rise(edge_t k, edge_t more) noexcept nogil:
    if k + more < N_FACTORIALS:
        return LOG_FACTORIALS[k + more] - LOG_FACTORIALS[k]
    return log_factorial(k + more) - log_factorial(k)


cpdef double log_partitions(edge_t m, edge_t n) noexcept nogil:
    """The log of the number of ways to write m as a sum of at most n parts, to within 0.03."""
    n = min(m, n)
    if m < N_EXACT:
        return LOG_PARTITIONS[m][n]
    cdef double log_m = log(<double>m)
    cdef double place = (log(<double>n) - 0.5 * log_m + SHAPE_REACH) * SHAPE_STEPS
    cdef int step = <int>place
    cdef double low = n * SHAPES[step][0] + SHAPES[step][1]
    cdef double high = n * SHAPES[step + 1][0] + SHAPES[step + 1][1]
    # The next term of the expansion is known for few parts (Stirling) and for many (Hardy and Ramanujan).
    return low + (place - step) * (high - low) - log_m - max(1 / (6.0 * n), 0.4433 / sqrt(<double>m))


cdef _fill_tables():
    cdef int k, n
    cdef double[N_EXACT] ways
    for k in range(N_FACTORIALS):
        LOG_FACTORIALS[k] = lgamma(k + 1.0)
    for k in range(N_EXACT):
        ways[k] = k == 0
    for n in range(1, N_EXACT):
        for k in range(n, N_EXACT):
            ways[k] += ways[k - n]
            LOG_PARTITIONS[k][n] = log(ways[k])

    # Szekeres (1951): the count tends to f(u) exp(n g(u)) / m, where u = n / sqrt(m). Both f and g are
    # explicit in v, where (v / u)^2 is the integral of t / (e^t - 1) up to v.
    logs, width = np.linspace(-2 * SHAPE_REACH - 1, SHAPE_REACH + 1, 1 << 15, retstep=True)
    v = np.exp(logs)
    fall, rest = np.exp(-np.minimum(v, 500)), -np.expm1(-v)
    heights = v * v * fall / rest
    u = v / np.sqrt(v[0] + width * (np.cumsum(heights) - (heights + heights[0]) / 2))
    g = 2 * v / (u * u) - np.log(rest)
    log_f = np.log(v / (2**1.5 * np.pi * u)) - np.log(rest - u * u / 2 * fall) / 2
    grid = np.linspace(-SHAPE_REACH, SHAPE_REACH, 2 * SHAPE_REACH * SHAPE_STEPS + 1)
    cdef double[:, ::1] shapes = np.column_stack([np.interp(grid, np.log(u), y) for y in (g, log_f)])
    memcpy(SHAPES, &shapes[0, 0], sizeof(SHAPES))


_fill_tables()
