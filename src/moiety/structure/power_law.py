"""Fitting a power law to the tail of a sample, and testing it."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from moiety.core._team import Team
from moiety.core.arrays import Floats, Offsets, first_invalid
from moiety.core.checks import check_choice, check_integer, check_number, check_seed
from moiety.core.errors import InputError
from moiety.core.progress import Progress
from moiety.core.threads import start_team
from moiety.structure._power_law import count_worse, fit_tail
from moiety.structure.degrees import DegreeDistribution
from moiety.structure.rival_laws import RIVALS, LawResult, LikelihoodRatio, Tail, law_name, likelihood_ratio

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

_BATCH_REPLICAS = 64
_BATCH_VALUES = 1 << 17
_VALUE_WORK = 256
# Below this expected count, drawing values one by one is quicker than drawing how often each occurs.
_RARE = 0.25


@dataclass(frozen=True, eq=False, repr=False)
class PowerLawFit(LawResult):
    """The law P(x) ∝ x ** -`alpha`, fitted to the `n_tail` values from `xmin` on, at KS distance `ks`."""

    alpha: float
    xmin: float
    ks: float
    standard_error: float
    """Of `alpha`, at this `xmin`."""
    discrete: bool
    _xmin_fitted: bool
    _log_peak: float
    """The log of the probability, or the density, at `xmin`."""
    _values: Floats
    _counts: Offsets

    @property
    def n(self) -> int:
        """The number of values above 0."""
        return int(self._counts.sum())

    @property
    def n_tail(self) -> int:
        return int(self._counts[self._first :].sum())

    @property
    def _first(self) -> int:
        return int(np.searchsorted(self._values, self.xmin))

    def p_value(
        self, replicas: int = 2500, *, seed: int = 0, n_threads: int | None = None, progress: Progress = None
    ) -> float:
        """Return the share of samples from this law that fit their own law no better than the data do.

        Below 0.1, the power law is usually ruled out. The error is about 0.5 / sqrt(`replicas`). If `xmin`
        was fitted, a replica resamples the data below it, and has its own `xmin` fitted.
        """
        replicas, seed = check_integer(replicas, "replicas", 1, 10**7), check_seed(seed)
        values, chances, rest_from = self._cells()
        n = self.n if self._xmin_fitted else self.n_tail
        size = len(values) + math.ceil(n * chances[-1])
        batch = min(max(_BATCH_VALUES // size, 1), _BATCH_REPLICAS)
        law = self.alpha, rest_from, self.discrete, self._xmin_fitted, self.ks

        def run(first: int, team: Team) -> int:
            random = np.random.default_rng([first, seed])
            counts = random.multinomial(n, chances, min(batch, replicas - first))
            return count_worse(values, counts, *law, int(random.integers(2**63)), team)

        with start_team(n_threads, progress, "Bootstrap", steady=True) as team:
            worse = team.map(run, list(range(0, replicas, batch)), _VALUE_WORK * size * replicas, 1.0)
        return sum(worse) / replicas

    def _cells(self) -> tuple[Floats, Floats, float]:
        """Return the common values of a replica, their chances and the rest's, and where the rest starts."""
        n_tail, body = self.n_tail, slice(self._first if self._xmin_fitted else 0)
        values, expected = np.array([self.xmin], float), np.zeros(1)
        if self.discrete:
            depth = max(math.log(n_tail / _RARE) + self._log_peak, 0) / self.alpha
            values = self.xmin + np.arange(1.0 + int(self.xmin * math.expm1(depth)))
            expected = n_tail * np.exp(
                self._log_peak - self.alpha * np.log1p((values - self.xmin) / self.xmin)
            )
        expected = np.r_[self._counts[body], expected, max(n_tail - expected.sum(), 0)]
        return np.r_[self._values[body], values], expected / expected.sum(), values[-1] + self.discrete

    def compare(self, alternative: str) -> LikelihoodRatio:
        """Test against a "lognormal", an "exponential" or a "cutoff" law, fitted to the same tail.

        The last is x ** -alpha * exp(-rate * x), which can fit no worse than the power law.
        """
        check_choice(alternative, "alternative", RIVALS)
        kept = self._values[self._first :], self._counts[self._first :]
        tail = Tail(*kept, self.xmin, self.discrete, self.alpha, self._log_peak, start_team(1))
        return likelihood_ratio(tail, alternative)

    def to_dict(self) -> dict[str, Any]:
        keys = "alpha", "standard_error", "xmin", "ks", "n", "n_tail", "discrete"
        return {key: getattr(self, key) for key in keys}

    def __repr__(self) -> str:
        return (
            f"<PowerLawFit: alpha {self.alpha:.4g} ± {self.standard_error:.2g} from xmin {self.xmin:g}, "
            f"{self.n_tail:,} of {self.n:,} values, KS {self.ks:.3g}>"
        )


def fit_power_law(
    values: ArrayLike | DegreeDistribution,
    *,
    xmin: float | None = None,
    discrete: bool | None = None,
    n_threads: int | None = None,
    progress: Progress = None,
) -> PowerLawFit:
    """Fit a power law by the method of Clauset, Shalizi and Newman (2009). Zeros are left out.

    `alpha` maximises the exact likelihood of the values from `xmin` on: the discrete one by default if all
    are whole numbers, and otherwise the continuous one. Unless it is given, `xmin` is the value that
    minimises the Kolmogorov-Smirnov distance. Takes about O(n log n) time, and at worst the square of the
    number of distinct values. A fit does not show that the law holds: see its `p_value` and `compare`.

    >>> round(fit_power_law([1] * 15 + [2, 2, 2, 3, 7], xmin=1).alpha, 4)
    2.6003
    """
    distinct, counts = _tally(values)
    fractions = distinct[distinct != np.floor(distinct)]
    discrete = len(fractions) == 0 and distinct[-1] <= 2**53 if discrete is None else discrete
    if discrete and (len(fractions) or distinct[-1] > 2**53):
        wrong = fractions[0] if len(fractions) else distinct[-1]
        raise InputError(f"`discrete=True` needs whole numbers up to 2**53, not {wrong}")
    first = 0
    if xmin is not None:
        xmin = check_number(xmin, "xmin", positive=True)
        if discrete and not xmin.is_integer():
            raise InputError(f"`xmin=` must be a whole number for a discrete law, not {xmin:g}")
        if xmin >= distinct[-1]:
            raise InputError(f"`xmin={xmin:g}` leaves nothing to fit: the largest value is {distinct[-1]:g}")
        first = int(np.searchsorted(distinct, xmin))
        if distinct[first] != xmin:
            distinct, counts = np.insert(distinct, first, xmin), np.insert(counts, first, 0)
    elif len(distinct) == 1:
        raise InputError(f"every value above 0 is {distinct[0]:g}, so there is no tail to fit")
    with start_team(n_threads, progress, "Fitting") as team:
        place, alpha, ks, variance, log_peak = fit_tail(
            distinct[first:], counts[first:], discrete, xmin is None, team
        )
    first += place
    error = 1 / math.sqrt(variance * counts[first:].sum())
    start = int(distinct[first]) if discrete else float(distinct[first])
    return PowerLawFit(
        law_name("power law"),
        alpha,
        start,
        ks,
        error,
        bool(discrete),
        xmin is None,
        log_peak,
        distinct,
        counts,
    )


def _tally(values: ArrayLike | DegreeDistribution) -> tuple[Floats, Offsets]:
    """Return the distinct values above 0, in order, and their counts."""
    if isinstance(values, DegreeDistribution):
        distinct, counts = values.degrees, values.counts
    else:
        try:
            given = np.asarray(values)
        except ValueError:
            given = np.array(None)
        if given.ndim != 1 or given.dtype.kind not in "iuf":
            raise InputError("`values=` must be a list of numbers, such as graph.degrees()")
        if (wrong := first_invalid(given)) is not None:
            raise InputError(
                f"`values=` must be finite and not negative, but value {wrong} is {given[wrong]}"
            )
        if given.dtype.kind == "i" and given.max(initial=0) < 4 * len(given):
            counts = np.bincount(given)
            distinct = np.arange(len(counts))
        else:
            distinct, counts = np.unique(given.astype(np.float64, copy=False), return_counts=True)
    kept = (distinct > 0) & (counts > 0)
    if not kept.any():
        raise InputError("there are no values above 0 to fit")
    return distinct[kept].astype(np.float64), counts[kept]
