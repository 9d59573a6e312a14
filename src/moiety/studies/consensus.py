"""One partition that many runs of a random method agree on."""

from functools import partial
from typing import Any

import numpy as np

from moiety.core._team import Team
from moiety.core.arrays import Floats
from moiety.core.checks import check_integer, check_number, check_seed
from moiety.core.convert import GraphLike, borrow
from moiety.core.errors import InputError
from moiety.core.graph import Graph
from moiety.core.progress import Progress
from moiety.core.results import Partition
from moiety.core.threads import start_team
from moiety.quality.objectives import modularity_of
from moiety.structure._connectivity import label_components
from moiety.studies.methods import Method, MethodLike, seeds_from

_MOST_ROUNDS = 10


def consensus(
    graph: GraphLike,
    method: MethodLike = "leiden",
    *,
    runs: int = 20,
    threshold: float = 0.5,
    seed: int = 0,
    n_threads: int | None = None,
    progress: Progress = None,
    **options: Any,
) -> Partition:
    """Return the communities that `runs` runs of `method` settle on (Lancichinetti and Fortunato, 2012).

    Each round scales every edge by the share of runs that put its ends together, drops it if that share is
    not above `threshold`, and runs the method on the result. After the runs agree, or after ten rounds, the
    communities are the components of what is left. Only edges are looked at, so the method must find
    communities that are linked inside. `quality` is their modularity in the given graph.

    >>> from moiety import karate
    >>> consensus(karate()).n_communities
    4
    """
    graph, finder = borrow(graph, n_threads), Method(method, options)
    runs, seed = check_integer(runs, "runs", 1, 10**6), check_seed(seed)
    threshold = check_number(threshold, "threshold", below=1)
    if finder.name in ("block_model", "similarity_clustering"):
        raise InputError(
            f"consensus follows edges, but {finder.name} can group nodes that have none between them"
        )
    current = graph
    with start_team(n_threads, progress, "Consensus") as team:
        for turn in range(_MOST_ROUNDS):
            step, sources = partial(_labels, finder, current), current._adjacency.sources()
            found = finder.repeat(step, seeds_from(seed, runs, turn), graph, team, 1 - 0.5 ** (turn + 1))
            shares = sum(labels[sources] == labels[current.indices] for labels in found) / runs
            current = _agreed(current, np.asarray(shares), threshold)
            if np.all((shares == 0) | (shares == 1)):
                break
        labels = label_components(current._adjacency.rows, graph.directed, False, team)
        quality = modularity_of(graph, labels, graph.n_nodes, 1.0, team)
    return Partition._numbered(graph._names, labels, quality, "modularity")


def _labels(finder: Method, graph: Graph, seed: int, team: Team) -> Any:
    return finder.partition(graph, seed, team).labels


def _agreed(graph: Graph, shares: Floats, threshold: float) -> Graph:
    weights = shares if graph.weights is None else shares * graph.weights
    scaled = graph._reweighted(weights)._adjacency
    return graph._with(scaled.without(np.flatnonzero(shares <= threshold)), graph.directed)
