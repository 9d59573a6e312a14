"""Whether a graph's modularity is more than its degrees alone would give."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from moiety.core._team import Team
from moiety.core.arrays import Floats, read_only
from moiety.core.checks import check_integer, check_seed
from moiety.core.convert import GraphLike, borrow
from moiety.core.graph import Graph
from moiety.core.progress import Progress
from moiety.core.summary import Summary
from moiety.core.threads import start_team
from moiety.generators.rewiring import rewire
from moiety.quality.objectives import modularity_of
from moiety.studies.methods import Method, MethodLike, seeds_from

_ROUNDING = 1e-12


@dataclass(frozen=True, eq=False, repr=False)
class ModularityTest(Summary):
    """The modularity that a method finds in a graph, and in each of its rewirings (`null`)."""

    modularity: float
    null: Floats

    _measures = ("modularity", "null_mean", "null_sd", "z", "p_value")

    @property
    def null_mean(self) -> float:
        return float(self.null.mean())

    @property
    def null_sd(self) -> float:
        return float(self.null.std(ddof=1))

    @property
    def z(self) -> float:
        """How many standard deviations the graph lies above its rewirings."""
        excess = self.modularity - self.null_mean
        if self.null_sd > _ROUNDING:
            return excess / self.null_sd
        return 0.0 if abs(excess) <= _ROUNDING else excess * np.inf

    @property
    def p_value(self) -> float:
        """The one-sided chance of so high a modularity. It is never below 1 / (replicas + 1)."""
        return float((1 + np.sum(self.null >= self.modularity - _ROUNDING)) / (1 + len(self.null)))


def modularity_test(
    graph: GraphLike,
    method: MethodLike = "leiden",
    *,
    replicas: int = 100,
    seed: int = 0,
    n_threads: int | None = None,
    progress: Progress = None,
    **options: Any,
) -> ModularityTest:
    """Compare the modularity that `method` finds with what it finds once the graph is rewired.

    Sparse random graphs have a high modularity too, so the number alone is no evidence. The graph and each
    replica get one run with the same `options`. Takes as long as `replicas` runs and rewirings.

    >>> from moiety import karate
    >>> modularity_test(karate().unweighted()).z > 3
    True
    """
    graph, finder = borrow(graph, n_threads), Method(method, options)
    seeds = seeds_from(check_seed(seed), check_integer(replicas, "replicas", 2, 10**7) + 1)
    resolution = options.get("resolution", 1.0) if options.get("objective") != "cpm" else 1.0

    def score(tested: Graph, run_seed: int, team: Team) -> float:
        found = finder.partition(tested, run_seed, team)
        return modularity_of(tested, found.labels, found.n_communities, resolution, team)

    def score_rewired(run_seed: int, team: Team) -> float:
        return score(rewire(graph, seed=run_seed, n_threads=team.n_threads, progress=False), run_seed, team)

    with start_team(n_threads, progress, "Rewired graphs", steady=True) as team:
        observed = score(graph, seeds[0], team)
        return ModularityTest(
            observed, read_only(np.array(finder.repeat(score_rewired, seeds[1:], graph, team)))
        )
