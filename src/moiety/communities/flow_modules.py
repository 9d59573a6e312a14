"""Modules that compress a random walk."""

import numpy as np

from moiety.communities.map_search import MapSearch
from moiety.core.arrays import Positions
from moiety.core.checks import MAX_NODES, check_integer, check_seed
from moiety.core.convert import GraphLike, borrow
from moiety.core.flow import Flow
from moiety.core.hierarchy import Hierarchy, bottom_labels
from moiety.core.per_node import PartitionLike
from moiety.core.progress import Progress
from moiety.core.threads import start_team
from moiety.quality.map_equation import levels_of, tree_length
from moiety.ranking.flows import flow_argument


def infomap(
    graph: GraphLike,
    *,
    flow: str | Flow | None = None,
    two_level: bool = False,
    markov_time: float = 1.0,
    initial: PartitionLike | None = None,
    preferred_modules: int | None = None,
    trials: int = 1,
    seed: int = 0,
    n_threads: int | None = None,
    progress: Progress = None,
) -> Hierarchy:
    """Find the nested modules that give the shortest description of a random walk (the map equation).

    Takes about O(n + m) time for each level. The same graph and `seed` give the same result at any thread
    count. In a graph of state nodes, modules overlap on the physical nodes: see `Hierarchy.cover`.

    Parameters
    ----------
    flow
        The name of a model of `flow`, or its result for this graph.
    two_level
        Find one level of modules, with no nesting.
    markov_time
        Longer times give fewer modules.
    initial
        A partition or hierarchy to start from. The result is no worse.
    preferred_modules
        Each top module more or fewer than this costs one bit, in the search but not in the result.
    trials
        Independent searches; the best is returned. With 0, `initial` itself is returned, with its flow.

    Examples
    --------
    >>> from moiety import karate
    >>> infomap(karate())
    <Hierarchy: 34 nodes in 3 top modules, 1 level, codelength 4.08742 bits>
    """
    graph = borrow(graph, n_threads)
    trials, seed = check_integer(trials, "trials", int(initial is None), 10**6), check_seed(seed)
    n_preferred = 0
    if preferred_modules is not None:
        n_preferred = check_integer(preferred_modules, "preferred_modules", 1, MAX_NODES)
    walk = flow_argument(graph, flow, markov_time, n_threads, progress)
    with start_team(n_threads, progress, "Map equation") as team:

        def scored(levels: list[Positions]) -> tuple[float, float, list[Positions]]:
            length = tree_length(walk, levels, team)
            return (
                length + (abs(int(levels[0].max()) + 1 - n_preferred) if n_preferred else 0),
                length,
                levels,
            )

        best = scored([np.zeros(graph.n_nodes, np.int32)])
        start = None
        if initial is not None:
            given = levels_of(initial, graph, "initial")
            start = bottom_labels(given)
            started = scored([start] if two_level else given)
            best = min(best, started, key=lambda found: found[0]) if trials else started
        search = MapSearch(walk, seed, team)
        for trial in range(trials):
            for levels in search.trial(start, two_level, n_preferred, (trial + 1) / trials):
                best = min(best, scored(levels), key=lambda found: found[0])
    return Hierarchy.of_levels(graph._names, best[2], walk.values, best[1], walk)
