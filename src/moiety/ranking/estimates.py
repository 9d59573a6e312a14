"""Betweenness to a stated error, by sampling until a Chernoff bound holds for every score.

A score over the number of ordered pairs is the mean of a quantity between 0 and 1: whether a random shortest
path passes there, or the share of a random source's paths that do. A pilot sample divides the allowed risk
among the scores, and predicts how many samples they need. Fresh samples are then tested at sizes that were
fixed beforehand, each test with half of the remaining risk, so the bound holds whenever sampling stops.
"""

import math

import numpy as np

from moiety.core.arrays import Floats
from moiety.ranking._pair_paths import PathSampler
from moiety.ranking.paths import ShortestPaths

_PROBE_SAMPLES = 16
_GROWTH = 1.25
_ROUNDS = 20
# An exact search in lanes scans about this many arcs in the time that a sample takes for one.
_LANE_GAIN = 8


class _Draws:
    """Draws paths where it can, and else whole sources: by lengths, or where paths are too many to count."""

    def __init__(self, paths: ShortestPaths, seed: int, by_pairs: bool) -> None:
        self.paths = paths
        self.random = np.random.default_rng(seed)
        self.sampler = (
            PathSampler(paths.forward, paths.backward, paths.by_edge, seed, paths.team) if by_pairs else None
        )
        self.sample_work: float = len(paths.graph.indices) + paths.graph.n_nodes

    def sums(self, n_samples: int, reports: bool = False) -> Floats:
        n_nodes, counts = self.paths.graph.n_nodes, np.zeros(self.paths.n_scores, np.int64)
        if self.sampler is None:
            sources = np.bincount(self.random.integers(0, n_nodes, n_samples), minlength=n_nodes)
            return self.paths.count(sources.astype(np.float64), reports=reports) / (n_nodes - 1)
        work = 0
        for turn in range(n_rounds := _ROUNDS if reports else 1):
            share = n_samples * (turn + 1) // n_rounds - n_samples * turn // n_rounds
            if (scanned := self.sampler.add_paths(share, counts)) < 0:
                raise OverflowError
            work += scanned
            self.paths.team.advance((turn + 1) / n_rounds if reports else 0)
        self.sample_work = _LANE_GAIN * (work / n_samples + 16)
        return counts.astype(np.float64)

    def beat_exact(self, n_samples: float) -> bool:
        work, graph = n_samples * self.sample_work, self.paths.graph
        # Finding the exact cost takes a few passes over the graph, so a cheap sample goes ahead without.
        return work < min(graph.n_nodes, 200) * len(graph.indices) or work < self.paths.counter.exact_work


def estimate(paths: ShortestPaths, epsilon: float, risk: float, seed: int) -> tuple[Floats, int] | None:
    """Return scores over the number of ordered pairs, and the samples used; or None if exact is quicker."""
    if paths.graph.n_nodes <= _PROBE_SAMPLES or paths.graph.n_edges == 0:
        return None
    try:
        return _sample(_Draws(paths, seed, by_pairs=paths.by_hops), epsilon, risk)
    except OverflowError:
        return _sample(_Draws(paths, seed, by_pairs=False), epsilon, risk)


def _sample(draws: _Draws, epsilon: float, risk: float) -> tuple[Floats, int] | None:
    draws.sums(_PROBE_SAMPLES)
    if not draws.beat_exact(20 / epsilon):
        return None
    n_pilot = math.ceil(10 / epsilon)
    pilot = draws.sums(n_pilot) / n_pilot
    # High scores vary most, so they get most of the risk.
    risks = risk * (0.9 * pilot**2 / (np.sum(pilot**2) or 1) + 0.1 / len(pilot)) / 2
    wanted, n_samples, sums = 1.05 * _samples_needed(pilot, epsilon, risks), 0, np.zeros(len(pilot))
    if not draws.beat_exact(wanted):
        return None
    while True:
        sums += draws.sums(math.ceil(wanted) - n_samples, reports=n_samples == 0)
        n_samples = math.ceil(wanted)
        if n_samples >= _samples_needed(sums / n_samples, epsilon, risks):
            return sums / n_samples, n_samples
        wanted, risks = _GROWTH * n_samples, risks / 2


def _samples_needed(means: Floats, epsilon: float, risks: Floats) -> float:
    """Return how many samples rule out an error of `epsilon`, on either side of each mean."""
    seen = np.flatnonzero(means)
    shares, risks = np.append(np.minimum(means[seen], 1), 0), np.append(risks[seen], risks.min())
    rates = np.minimum(_divergence(shares, shares + epsilon), _divergence(shares, shares - epsilon))
    return max(float(np.max(np.log(2 / risks) / rates)), 1.0)


def _divergence(seen: Floats, true: Floats) -> Floats:
    """Return the Kullback-Leibler divergence of two coins; infinite if `true` is no probability."""
    with np.errstate(divide="ignore", invalid="ignore"):
        heads, tails = (
            np.where(p > 0, p * np.log(p / q), 0) for p, q in ((seen, true), (1 - seen, 1 - true))
        )
    return np.where((true > 0) & (true < 1), heads + tails, np.inf)
