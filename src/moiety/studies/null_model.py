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
from moiety.quality.objectives import modularity_of, scaled_strengths
from moiety.studies.methods import Method, MethodLike, relay, seeds_from

_ROUNDING = 1e-12
_FITTING_ROUNDS = 24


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
    replica get one run with the same `options`. Replicas keep each node's degree and, nearly, its strength.
    Takes as long as `replicas` runs and rewirings.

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
        rewired = rewire(residuals, seed=run_seed, n_threads=team.n_threads, progress=relay(team))
        return score(_with_strengths(rewired, graph, team) if graph.weighted else rewired, run_seed, team)

    with start_team(n_threads, progress, "Rewired graphs", steady=True) as team:
        residuals = _without_strengths(graph, team) if graph.weighted else graph
        observed = score(graph, seeds[0], team)
        return ModularityTest(
            observed, read_only(np.array(finder.repeat(score_rewired, seeds[1:], graph, team)))
        )


def _without_strengths(graph: Graph, team: Team) -> Graph:
    """Divide each weight by what the strengths of its ends would lead one to expect."""
    expected = _with_strengths(graph._reweighted(np.ones(len(graph.indices))), graph, team).weights
    assert graph.weights is not None
    assert expected is not None
    return graph._reweighted(graph.weights * graph._adjacency.rows.scale / expected)


def _with_strengths(graph: Graph, model: Graph, team: Team) -> Graph:
    """Scale the weights by a factor at each end, until the strengths are about those of the model."""
    wanted, sources = scaled_strengths(model, team), graph._adjacency.sources()
    for _ in range(_FITTING_ROUNDS):
        assert graph.weights is not None
        scale = graph._adjacency.rows.scale
        # The strengths may be out of reach, as for two leaves that meet, so each step is bounded.
        leaving, arriving = (
            np.sqrt(
                np.clip(np.divide(goal * scale, now, out=np.ones(len(now)), where=now > 1e-290), 1 / 16, 16)
            )
            for goal, now in zip(wanted, scaled_strengths(graph, team), strict=True)
        )
        graph = graph._reweighted(graph.weights * (leaving[sources] * arriving[graph.indices]))
        team.advance(team.fraction)
    return graph
