"""Betweenness of nodes and of edges."""

from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np

from moiety.core.arrays import Floats
from moiety.core.checks import MAX_NODES, check_integer, check_number, check_seed
from moiety.core.convert import GraphLike, borrow
from moiety.core.errors import InputError
from moiety.core.graph import Graph
from moiety.core.path_scores import EdgeScores, PathScores
from moiety.core.progress import Progress
from moiety.core.threads import start_team
from moiety.ranking.estimates import estimate
from moiety.ranking.paths import ShortestPaths

Nodes = Iterable[Hashable] | None


def betweenness(
    graph: GraphLike,
    *,
    lengths: str | None = None,
    normalized: bool = False,
    sources: Nodes = None,
    targets: Nodes = None,
    samples: int | None = None,
    epsilon: float | None = None,
    confidence: float | None = None,
    seed: int = 0,
    n_threads: int | None = None,
    progress: Progress = None,
) -> PathScores:
    """Return, for each node, the share of the shortest paths that pass through it, summed over other pairs.

    An undirected graph counts each pair once. Exact scores take O(nm) time by hops (Brandes, 2001), and a
    logarithm more by lengths; `samples` and `epsilon` are for graphs that are too large for that.

    Parameters
    ----------
    lengths
        A weighted graph needs one of "hops", "weights" or "inverse" (1 / weight). Lengths must be above 0.
        Routes that agree to a relative 1e-12 tie.
    normalized
        Divide by the number of pairs of other nodes.
    sources, targets
        Count only the paths from these nodes, and to those. Without direction, a pair counts a half in each
        order, as in NetworkX and igraph, so the scores of separate sets of sources add up to the whole.
    samples
        Estimate from this many random sources, without bias.
    epsilon, confidence
        Estimate so that, with this probability (0.9 by default), no normalised score is out by more than
        `epsilon`. The result reports both, and is exact if that is quicker.

    >>> from moiety import karate
    >>> [(name, round(score, 4)) for name, score in betweenness(karate(), lengths="hops").top(2)]
    [(0, 231.0714), (33, 160.5516)]
    """
    graph = borrow(graph, n_threads)
    with start_team(n_threads, progress, "Betweenness", steady=True) as team:
        paths = ShortestPaths(graph, lengths, False, team)
        found = _score(paths, normalized, sources, targets, samples, epsilon, confidence, seed)
    return PathScores(graph._names, method="betweenness", **found)


def edge_betweenness(
    graph: GraphLike,
    *,
    lengths: str | None = None,
    normalized: bool = False,
    sources: Nodes = None,
    targets: Nodes = None,
    samples: int | None = None,
    epsilon: float | None = None,
    confidence: float | None = None,
    seed: int = 0,
    n_threads: int | None = None,
    progress: Progress = None,
) -> EdgeScores:
    """Return, for each edge, the share of the shortest paths that use it, summed over all pairs of nodes.

    The options and the cost are those of `betweenness`, but `normalized` divides by the number of all pairs.

    >>> from moiety import karate
    >>> [(ends, round(score, 4)) for ends, score in edge_betweenness(karate(), lengths="hops").top(1)]
    [((0, 31), 71.3929)]
    """
    graph = borrow(graph, n_threads)
    with start_team(n_threads, progress, "Edge betweenness", steady=True) as team:
        paths = ShortestPaths(graph, lengths, True, team)
        found = _score(paths, normalized, sources, targets, samples, epsilon, confidence, seed)
    return EdgeScores(
        graph._names, method="edge betweenness", edges=graph.edges(), directed=graph.directed, **found
    )


def _score(
    paths: ShortestPaths,
    normalized: bool,
    sources: Nodes,
    targets: Nodes,
    samples: int | None,
    epsilon: float | None,
    confidence: float | None,
    seed: int,
) -> dict[str, Any]:
    graph, n, seed = paths.graph, paths.graph.n_nodes, check_seed(seed)
    if confidence is not None and epsilon is None:
        raise InputError("`confidence=` applies only with `epsilon=`")
    n_pairs = max((n - 1) * (n if paths.by_edge else n - 2), 1)
    divisor = n_pairs if normalized else 1 if graph.directed else 2
    if epsilon is not None:
        for keyword, value in {"samples": samples, "sources": sources, "targets": targets}.items():
            if value is not None:
                raise InputError(
                    f"`epsilon=` draws from all pairs of nodes, so it cannot go with `{keyword}=`"
                )
        epsilon = check_number(epsilon, "epsilon", below=1, positive=True)
        confidence = check_number(
            0.9 if confidence is None else confidence, "confidence", below=1, positive=True
        )
        all_pairs = max(n * (n - 1), 1)
        if found := estimate(paths, epsilon * n_pairs / all_pairs, 1 - confidence, seed):
            values = found[0] * (all_pairs / divisor)
            return {"values": values, "samples": found[1], "epsilon": epsilon, "confidence": confidence}
    starts, ends = _indicator(graph, sources, "sources"), _indicator(graph, targets, "targets")
    if samples is not None:
        samples, choices = check_integer(samples, "samples", 1, MAX_NODES), np.flatnonzero(starts)
        if samples < len(choices):
            drawn = np.bincount(
                np.random.default_rng(seed).choice(choices, samples, replace=False), minlength=n
            )
            values = paths.count(drawn.astype(np.float64), ends) * (len(choices) / samples / divisor)
            return {"values": values, "samples": samples, "epsilon": None, "confidence": None}
    return {"values": paths.count(starts, ends) / divisor}


def _indicator(graph: Graph, nodes: Nodes, keyword: str) -> Floats:
    if nodes is None:
        return np.ones(graph.n_nodes)
    if isinstance(nodes, str) or not isinstance(nodes, Iterable):
        raise InputError(f"`{keyword}=` must be a list of names, not {nodes!r}")
    chosen = np.zeros(graph.n_nodes)
    chosen[graph.index(nodes)] = 1
    return chosen
