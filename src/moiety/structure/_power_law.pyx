"""Power laws fitted to the tails of a sample (Clauset, Shalizi and Newman, 2009).

A sample is its distinct values and their counts, so a replica of a million degrees has only hundreds of
entries. The KS distance is found by branch and bound: both curves fall, so the ends of a stretch bound the
gap within it. A cut-off is first tried at the value that ruled out its neighbour, which usually rules it out.
"""

from libc.math cimport INFINITY, exp, fabs, floor, log, log1p
from libc.stdint cimport int64_t, uint64_t

from moiety.core._pool cimport Pool
from moiety.core._random cimport draw, uniform
from moiety.core._team cimport Team, n_pieces

import numpy as np

cdef enum:
    N_CORRECTIONS = 7
    MOST_STEPS = 100
    TASK_CUTS = 256
    STRIDE_RATIO = 16
    CUT_WORK = 256

# B(2j) / (2j)!, for the Euler-Maclaurin formula.
cdef double[N_CORRECTIONS] BERNOULLI = [
    1 / 12.0, -1 / 720.0, 1 / 30240.0, -1 / 1209600.0, 1 / 47900160.0, -691 / 1307674368000.0,
    1 / 74724249600.0,
]
cdef double LARGEST = 1e300
# From alpha times this on, rounding a continuous law misplaces under 1e-7 of the draws.
cdef double SMOOTH = 1e6
cdef double LAST_STEP = 2.0**52


cdef struct Sample:
    Py_ssize_t n
    double* values  # ascending
    double* above  # how many are at least this value; 0 at n
    double* log_sums  # the sum of log(x / this value) over those
    bint discrete


cdef struct Moments:
    double total
    double first
    double second


cdef struct Law:
    double xmin
    double alpha
    double total  # of (x / xmin) ** -alpha over whole x from xmin; 0 if the law is continuous
    double variance  # of log x


cdef struct Cut:
    Py_ssize_t first
    double distance


cdef struct Search:
    const Sample* sample
    Law law
    double n_tail
    double gap  # the widest so far
    double floor  # narrower gaps do not matter
    double limit  # nor does anything once a gap is wider than this
    Py_ssize_t witness  # where the widest gap was


cdef inline double _log_ratio(double x, double base) noexcept nogil:
    cdef double excess = (x - base) / base
    return log1p(excess) if excess < INFINITY else log(x) - log(base)


cdef inline Moments _zeta(double alpha, double start, bint with_logs) noexcept nogil:
    """Add up (x / start) ** -alpha over whole x from `start`, and if asked, times log(x / start) and its
    square.

    SciPy's Hurwitz zeta has no derivatives, and without the scaling it underflows on a steep tail.
    """
    cdef Moments sums = Moments(0, 0, 0)
    cdef double x = start, term = 1, logarithm = 0
    while x < alpha + 10:
        sums = Moments(sums.total + term, sums.first + term * logarithm,
                       sums.second + term * logarithm * logarithm)
        x += 1
        logarithm = log1p((x - start) / start)
        term = exp(-alpha * logarithm)
        if term < 1e-18 * sums.second or term == 0 or x + 1 == x:
            return sums
    # The rest is `term` times a series in alpha, whose derivatives bring down the logarithms.
    cdef double inverse = 1 / (alpha - 1), square = 1 / (x * x), rising, growth
    cdef double rest = x * inverse + 0.5, slope = -x * inverse * inverse, bend = -2 * slope * inverse
    cdef double power = alpha / x, power_slope = 1 / x, power_bend = 0
    cdef int j
    for j in range(N_CORRECTIONS):
        rest += BERNOULLI[j] * power
        rising = (alpha + 2 * j + 1) * square * (alpha + 2 * j + 2)
        if with_logs:
            slope += BERNOULLI[j] * power_slope
            bend += BERNOULLI[j] * power_bend
            growth = (2 * alpha + 4 * j + 3) * square
            power_bend = power_bend * rising + 2 * power_slope * growth + 2 * power * square
            power_slope = power_slope * rising + power * growth
        power *= rising
    return Moments(sums.total + term * rest, sums.first + term * (logarithm * rest - slope),
                   sums.second + term * (logarithm * (logarithm * rest - 2 * slope) + bend))


cdef Law _fit(const Sample* sample, Py_ssize_t first) noexcept nogil:
    """Return the likeliest law for the values from `first` on, some of which are larger than it."""
    cdef double xmin = sample.values[first], wanted = sample.log_sums[first] / sample.above[first]
    if not sample.discrete:
        return Law(xmin, 1 + 1 / wanted, 0, wanted * wanted)
    cdef Law law = Law(xmin, 1 + 1 / (wanted - log1p(-0.5 / xmin)), 0, 0)
    cdef Moments sums
    cdef double mean, step
    cdef int _
    # The law's mean log must be the sample's. Newton's method is exact for a wide tail in log-log form.
    for _ in range(MOST_STEPS):
        sums = _zeta(law.alpha, xmin, True)
        mean = sums.first / sums.total
        law.total, law.variance = sums.total, sums.second / sums.total - mean * mean
        step = log(mean / wanted) * mean / (law.variance * (law.alpha - 1))
        if fabs(step) < 1e-11:
            break
        law.alpha = 1 + (law.alpha - 1) * exp(max(-1.0, min(step, 1.0)))
    return law


cdef inline double _survival(const Law* law, double x, double* beyond) noexcept nogil:
    """Return the chance of at least x, and set that of more than x."""
    if law.total == 0:
        beyond[0] = exp((1 - law.alpha) * _log_ratio(x, law.xmin))
        return beyond[0]
    cdef double mass = exp(-law.alpha * _log_ratio(x, law.xmin)) / law.total
    cdef double survival = mass * _zeta(law.alpha, x, False).total
    beyond[0] = survival - mass
    return survival


cdef inline double _probe(Search* search, Py_ssize_t i, double* beyond) noexcept nogil:
    """Measure the gap on both sides of one value, and return as `_survival` does."""
    cdef const double* above = search.sample.above
    cdef double survival = _survival(&search.law, search.sample.values[i], beyond)
    cdef double gap = max(fabs(above[i] / search.n_tail - survival),
                          fabs(above[i + 1] / search.n_tail - beyond[0]))
    if gap > search.gap:
        search.gap, search.witness = gap, i
    return survival


cdef void _descend(Search* search, Py_ssize_t low, Py_ssize_t high, double most, double least) noexcept nogil:
    """Search the values from `low` up to `high`, over which the law falls from `most` to `least`."""
    cdef const double* above = search.sample.above
    cdef double bound = max(above[low] / search.n_tail - least, most - above[high] / search.n_tail)
    if low == high or search.gap > search.limit or bound <= max(search.gap, search.floor):
        return
    cdef Py_ssize_t middle = low + (high - low) // 2
    cdef double beyond, survival = _probe(search, middle, &beyond)
    _descend(search, low, middle, most, survival)
    _descend(search, middle + 1, high, beyond, least)


cdef double _distance(Search* search, Py_ssize_t first) noexcept nogil:
    """Return the KS distance at one cut-off, exactly if it lies between the search's floor and limit."""
    cdef double beyond
    if search.sample.log_sums[first] == 0:
        return 0
    search.law, search.n_tail, search.gap = _fit(search.sample, first), search.sample.above[first], 0
    _probe(search, max(search.witness, first), &beyond)
    _descend(search, first, search.sample.n, 1, 0)
    return search.gap


cdef void _accumulate(Sample* sample) noexcept nogil:
    """Turn the counts in `above` into sums from the top."""
    cdef Py_ssize_t i, last = sample.n - 1
    sample.above[sample.n], sample.log_sums[last] = 0, 0
    for i in range(last - 1, -1, -1):
        sample.above[i] += sample.above[i + 1]
        sample.log_sums[i] = (sample.log_sums[i + 1]
                              + sample.above[i + 1] * _log_ratio(sample.values[i + 1], sample.values[i]))


cdef int _make_room(Sample* sample, Py_ssize_t capacity, Pool pool) except -1 nogil:
    sample.values = <double*>pool.take(3 * capacity + 1, sizeof(double))
    sample.log_sums, sample.above = sample.values + capacity, sample.values + 2 * capacity
    return 0


cdef inline void _append(Sample* sample, double value, double count) noexcept nogil:
    if sample.n and value <= sample.values[sample.n - 1]:
        sample.above[sample.n - 1] += count
    else:
        sample.values[sample.n], sample.above[sample.n] = value, count
        sample.n += 1


cdef inline bint _is_better(Cut cut, Cut best) noexcept nogil:
    return cut.distance < best.distance or (cut.distance == best.distance and cut.first < best.first)


cdef struct Scan:
    const Sample* sample
    Py_ssize_t stride
    Cut best
    Cut* of_task


cdef int _scan(void* context, Py_ssize_t task, int thread) noexcept nogil:
    cdef Scan* scan = <Scan*>context
    cdef Search search
    cdef Cut cut, best = scan.best
    cdef Py_ssize_t span = TASK_CUTS * scan.stride
    search.sample, search.floor, search.witness = scan.sample, 0, 0
    cut.first = task * span
    while cut.first < min((task + 1) * span, scan.sample.n - 1):
        search.limit = best.distance
        cut.distance = _distance(&search, cut.first)
        if _is_better(cut, best):
            best = cut
        cut.first += scan.stride
    scan.of_task[task] = best
    return 0


def fit_tail(const double[::1] values, const int64_t[::1] counts, bint discrete, bint choose, Team team):
    """Fit at least two ascending values, from the first or from the best one if `choose`.

    Return that value's place, alpha, the KS distance, the variance of log x, and log P(xmin) or its density.
    """
    cdef Pool pool = Pool()
    cdef Sample sample = Sample(0, NULL, NULL, NULL, discrete)
    cdef Py_ssize_t i, n_tasks, n = values.shape[0]
    cdef Scan scan = Scan(&sample, 1, Cut(0, INFINITY), <Cut*>pool.take(n_pieces(n, TASK_CUTS), sizeof(Cut)))
    cdef Search search
    search.sample, search.floor, search.limit, search.witness = &sample, 0, INFINITY, 0
    with nogil:
        _make_room(&sample, n, pool)
        for i in range(n):
            _append(&sample, values[i], counts[i])
        _accumulate(&sample)
        # Coarse passes come first, so that the finer ones have a good distance to beat.
        while scan.stride * STRIDE_RATIO < n:
            scan.stride *= STRIDE_RATIO
        while choose and scan.stride:
            n_tasks = n_pieces(n, TASK_CUTS * scan.stride)
            team.run(_scan, &scan, n_tasks, CUT_WORK * (n // scan.stride))
            for i in range(n_tasks):
                if _is_better(scan.of_task[i], scan.best):
                    scan.best = scan.of_task[i]
            team.fraction = 1.0 / scan.stride
            scan.stride //= STRIDE_RATIO
        _distance(&search, scan.best.first)
    cdef Law law = search.law
    peak = -log(law.total) if discrete else log(law.alpha - 1) - log(law.xmin)
    return scan.best.first, law.alpha, search.gap, law.variance, peak


cdef void _draw_tail(Sample* sample, const Law* law, int64_t n, uint64_t key) noexcept nogil:
    """Append `n` draws from the law. They come in order, from the gaps between exponentials (Rényi, 1953)."""
    cdef double x, chance, beyond, depth = 0, half = 0.5 if sample.discrete else 0
    cdef double origin = log(law.xmin)
    cdef int64_t i
    if sample.discrete:
        # The continuous law whose far tail is the same gives a first guess.
        origin += log(law.xmin / ((law.alpha - 1) * law.total)) / (law.alpha - 1)
    for i in range(n):
        depth -= log(uniform(draw(key, i))) / (n - i)
        x = max(law.xmin, min(exp(origin + depth / (law.alpha - 1)), LARGEST) + half)
        if sample.discrete:
            x, chance = floor(x), exp(-depth)
            if x < min(SMOOTH * law.alpha, LAST_STEP):
                while _survival(law, x, &beyond) < chance and x > law.xmin:
                    x -= 1
                while beyond > chance:
                    x += 1
                    _survival(law, x, &beyond)
        _append(sample, x, 1)


def count_worse(const double[::1] values, const int64_t[:, ::1] counts, double alpha, double rest_from,
                bint discrete, bint choose, double distance, uint64_t seed, Team team):
    """Count the replicas whose own fit has at least this KS distance.

    A row of `counts` says how often each of `values` was drawn, and then how many more values are to be
    drawn from the law that starts at `rest_from`. Unless `choose`, the cut-off is the first value.
    """
    cdef Pool pool = Pool()
    cdef Sample sample = Sample(0, NULL, NULL, NULL, discrete)
    cdef Law law = Law(rest_from, alpha, _zeta(alpha, rest_from, False).total if discrete else 0, 0)
    cdef Py_ssize_t i, replica, n_cuts, n_worse = 0, n = values.shape[0]
    cdef Search search
    cdef bint is_worse
    search.sample, search.floor, search.limit = &sample, distance * (1 - 1e-12), distance
    _make_room(&sample, n + np.max(counts[:, n]), pool)
    with nogil:
        for replica in range(counts.shape[0]):
            sample.n = search.witness = 0
            for i in range(n):
                if counts[replica, i] or not (choose or i):
                    _append(&sample, values[i], counts[replica, i])
            _draw_tail(&sample, &law, counts[replica, n], draw(seed, replica))
            _accumulate(&sample)
            team.poll(8 * sample.n)
            n_cuts, is_worse = max(sample.n - 1, 1) if choose else 1, True
            for i in range(n_cuts):
                # One cut-off that does better settles it.
                if _distance(&search, i) <= search.floor:
                    is_worse = False
                    break
                team.poll(CUT_WORK)
            n_worse += is_worse
    return n_worse
