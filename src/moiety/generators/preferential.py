"""Growth by preferential attachment."""

import numpy as np

from moiety.core.adjacency import Adjacency
from moiety.core.checks import MAX_NODES, check_integer, seed_or_new
from moiety.core.graph import Graph
from moiety.core.names import Names
from moiety.core.progress import Progress
from moiety.core.report import Report
from moiety.core.threads import start_team
from moiety.generators._preferential import fill_targets


def barabasi_albert(
    n: int, m: int, *, seed: int | None = None, n_threads: int | None = None, progress: Progress = None
) -> Graph:
    """Grow a scale-free graph of `n` nodes (Barabási and Albert, 1999), in O(nm) time.

    It starts as a star on `m` + 1 nodes. Each later node links to `m` distinct earlier ones, chosen in
    proportion to their degree, so the graph is simple and connected and has m(n - m) edges.
    `graph.report.seed` generates it again.

    >>> barabasi_albert(1000, 3, seed=1)
    <Graph: 1,000 nodes, 2,991 edges, undirected>
    """
    n = check_integer(n, "n", 2, MAX_NODES)
    m = check_integer(m, "m", 1, n - 1)
    seed = seed_or_new(seed)
    with start_team(n_threads, progress, "Generating") as team:
        targets = np.empty((n - m) * m, np.int32)
        fill_targets(targets, n, m, seed, team)
        sources = np.repeat(np.arange(m, n, dtype=np.int32), m)
        adjacency = Adjacency.from_edges(sources, targets, None, n, team, mirror=True)
    return Graph(adjacency, Names(n), False, Report(seed=seed))
