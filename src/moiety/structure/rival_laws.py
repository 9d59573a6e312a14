"""Other heavy tails, fitted to the same values as a power law, and the test between the two."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from moiety.core._team import Team
from moiety.core.arrays import Array, Floats, Offsets, object_array
from moiety.core.names import Names
from moiety.core.results import TableResult

_SUMMED_TERMS = 4096
_NEGLIGIBLE = 50.0  # in the exponent


@dataclass(frozen=True, eq=False, repr=False)
class LawResult(TableResult):
    """Numbers about one law, which make a table of one row."""

    def to_dict(self) -> dict[str, Any]:
        raise NotImplementedError

    def _table(self) -> tuple[dict[str, Array], dict[str, Array]]:
        return {"law": np.arange(1)}, {key: np.array([value]) for key, value in self.to_dict().items()}


def law_name(name: str) -> Names:
    return Names.of(object_array([name]))


@dataclass(frozen=True, eq=False, repr=False)
class LikelihoodRatio(LawResult):
    """A power law against another law. A `log_ratio` above 0 favours the power law, if `p_value` is small."""

    log_ratio: float
    normalized: float
    """`log_ratio` over its standard deviation."""
    p_value: float
    parameters: dict[str, float]
    """Those of the other law."""

    @property
    def alternative(self) -> str:
        return str(self._names[0])

    def to_dict(self) -> dict[str, Any]:
        test = {"log_ratio": self.log_ratio, "normalized": self.normalized, "p_value": self.p_value}
        return test | self.parameters

    def __repr__(self) -> str:
        test = f"log ratio {self.log_ratio:.4g}, p {self.p_value:.2g}"
        return f"<LikelihoodRatio: power law against {self.alternative}, {test}>"


@dataclass
class Tail:
    """The distinct values from `xmin` on, and the power law that fits them."""

    values: Floats
    counts: Offsets
    xmin: float
    discrete: bool
    alpha: float
    log_peak: float
    team: Team

    @cached_property
    def logs(self) -> Floats:
        """log(x / xmin), which keeps its digits near `xmin` and cannot overflow far from it."""
        with np.errstate(over="ignore"):
            near = np.log1p((self.values - self.xmin) / self.xmin)
        return np.where(near < np.inf, near, np.log(self.values) - math.log(self.xmin))

    @cached_property
    def _shares(self) -> Floats:
        shares: Floats = self.counts / self.counts.sum()
        return shares

    def mean(self, terms: Floats) -> float:
        # A dot product's bits would depend on BLAS's threads.
        return float((self._shares * terms).sum())

    def maximize(self, likelihood: Callable[..., float], start: list[float], least: float) -> list[float]:
        """Return the best two parameters. The second, a logarithm, stays above `least`."""
        from scipy.optimize import minimize

        def cost(point: Floats) -> float:
            self.team.advance(0)
            value = likelihood(*point) if point[1] >= least else -math.inf
            return -value if math.isfinite(value) else 1e300

        simplex = np.array(start) + np.array([[0, 0], [0.1 * abs(start[0]) + 0.1, 0], [0, 1]])
        options = {"initial_simplex": simplex, "xatol": math.inf, "fatol": 1e-14, "maxfev": 1000}
        return list(map(float, minimize(cost, start, method="Nelder-Mead", options=options).x))


_Fitted = tuple[Floats, dict[str, float]]
"""The log-likelihood of each value, and the parameters."""


def _exponential(tail: Tail) -> _Fitted:
    excess = tail.values - tail.xmin
    mean = tail.mean(excess)
    rate = math.log1p(1 / mean) if tail.discrete else 1 / mean
    return -math.log(mean + tail.discrete) - rate * excess, {"rate": rate}


def _lognormal(tail: Tail) -> _Fitted:
    """Whole values are taken as rounded.

    As sigma grows, the log-normal becomes a power law and mu runs off. So the search is over the slope of the
    log-density at the cut-off and the log of 1 / sigma, both in units of the mean log.
    """
    from scipy.special import erfcx, log_ndtr

    shift = math.log1p(-tail.discrete / 2 / tail.xmin)
    origin, logs = math.log(tail.xmin) + shift, tail.logs - shift
    unit = tail.mean(logs)
    # The difference of two close survivals would be mostly rounding.
    n_cells = int(np.searchsorted(tail.values, 1e6)) if tail.discrete else 0
    lows, highs = (logs[:n_cells] + np.log1p(side / tail.values[:n_cells]) for side in (-0.5, 0.5))

    def log_survival(start: float, steps: Any) -> Any:
        """Return log P(Z > start + steps), plus start² / 2 if `start` is positive."""
        if start <= 0:
            return log_ndtr(-start - steps)
        return np.log(erfcx((start + steps) / math.sqrt(2)) / 2) - steps * (start + steps / 2)

    def terms(slope: float, log_precision: float) -> Floats:
        precision = np.exp(log_precision) / unit
        start, steps = slope / (unit * precision), logs * precision
        exponents = steps * (start + steps / 2) if start > 0 else (start + steps) ** 2 / 2
        found: Floats = np.log(precision / math.sqrt(2 * math.pi)) - origin - logs - exponents
        lower, upper = log_survival(start, lows * precision), log_survival(start, highs * precision)
        found[:n_cells] = lower + np.log(-np.expm1(upper - lower))
        found -= log_survival(start, 0)
        return found

    slope, log_precision = tail.maximize(lambda *point: tail.mean(terms(*point)), [0.5, -1.0], least=-10)
    sigma = unit * math.exp(-log_precision)
    return terms(slope, log_precision), {"mu": origin - slope / unit * sigma**2, "sigma": sigma}


def _log_integral(alpha: float, log_rate: float) -> float:
    """Return the log of the integral of x ** -alpha * exp(-rate * (x - 1)) from 1 on, taken over log x."""
    from scipy.integrate import quad

    def exponent(t: float) -> float:
        return (1 - alpha) * t + math.exp(min(log_rate + t, 700)) * math.expm1(-t)

    peak = max(math.log(1 - alpha) - log_rate, 0) if alpha < 1 else 0
    top, reach = exponent(peak), 1 / (abs(alpha) + 1 + math.exp(min(log_rate, 700)))
    while exponent(peak + reach) > top - _NEGLIGIBLE:
        reach *= 2
    settings = {"points": [peak], "epsabs": 0, "epsrel": 1e-12, "full_output": True}
    area = quad(lambda t: math.exp(min(exponent(t) - top, 1)), 0, peak + reach, **settings)[0]
    return top + float(np.log(area))


def _cutoff(tail: Tail) -> _Fitted:
    """The search is over alpha and the log of the rate, in units of the mean excess over `xmin`."""
    xmin, excess = tail.xmin, tail.values - tail.xmin
    unit, mean_log = tail.mean(excess), tail.mean(tail.logs)
    steps = np.arange(_SUMMED_TERMS if tail.discrete else 0)
    step_logs = np.log1p(steps / xmin)
    skipped = _SUMMED_TERMS - 0.5 if tail.discrete else 0

    def log_total(alpha: float, log_rate: float) -> float:
        rate, log_start = np.exp(log_rate) / unit, math.log(xmin + skipped)
        rest = _log_integral(alpha, log_rate - math.log(unit) + log_start)
        rest += log_start - alpha * math.log1p(skipped / xmin) - rate * skipped
        exponents = np.append(-alpha * step_logs - rate * steps, rest)
        return float(exponents.max() + np.log(np.exp(exponents - exponents.max()).sum()))

    def likelihood(alpha: float, log_rate: float) -> float:
        return float(-alpha * mean_log - np.exp(log_rate) - log_total(alpha, log_rate))

    alpha, log_rate = tail.maximize(likelihood, [tail.alpha, -4.0], least=-_NEGLIGIBLE)
    # The power law is the case of rate 0, which the search can only approach.
    if likelihood(alpha, log_rate) <= tail.log_peak - tail.alpha * mean_log + 1e-12:
        return tail.log_peak - tail.alpha * tail.logs, {"alpha": tail.alpha, "rate": 0.0}
    rate = math.exp(log_rate) / unit
    return -alpha * tail.logs - rate * excess - log_total(alpha, log_rate), {"alpha": alpha, "rate": rate}


RIVALS = {"lognormal": _lognormal, "exponential": _exponential, "cutoff": _cutoff}


def likelihood_ratio(tail: Tail, alternative: str) -> LikelihoodRatio:
    """Apply Vuong's test, or Wilks's to the cut-off, which has the power law as a special case."""
    with np.errstate(all="ignore"):
        terms, parameters = RIVALS[alternative](tail)
    gains = tail.log_peak - tail.alpha * tail.logs - terms
    n, mean = int(tail.counts.sum()), tail.mean(gains)
    spread = math.sqrt(tail.mean((gains - mean) ** 2))
    normalized = math.sqrt(n) * mean / spread if spread else 0.0
    deviation = math.sqrt(abs(n * mean)) if alternative == "cutoff" else abs(normalized) / math.sqrt(2)
    return LikelihoodRatio(law_name(alternative), n * mean, normalized, math.erfc(deviation), parameters)
