"""Ranking by random walks."""

import numpy as np

from moiety.core.checks import check_number
from moiety.core.convert import GraphLike, borrow
from moiety.core.graph import require_known_direction
from moiety.core.per_node import PerNode, node_shares
from moiety.core.progress import Progress
from moiety.core.results import Scores
from moiety.core.threads import start_team
from moiety.ranking.solver import stationary_flow


def pagerank(
    graph: GraphLike,
    *,
    damping: float = 0.85,
    personalization: PerNode | None = None,
    tol: float = 1e-10,
    n_threads: int | None = None,
    progress: Progress = None,
) -> Scores:
    """Return the share of its time that a random surfer spends at each node (Brin and Page, 1998).

    With probability `damping` the surfer follows a link, chosen in proportion to weight. Otherwise, and
    always from a node without out-links, it restarts. Each round takes O(n + m) time, and the acyclic
    parts of a directed graph need only one.

    Parameters
    ----------
    personalization
        Where the surfer restarts: a weight for each node. Nodes that a mapping or Series leaves out get 0.
        By default, all are equally likely.
    tol
        A bound on the sum of the scores' errors, whatever the size of the graph. If rounding puts it out of
        reach, `ConvergenceError` is raised.

    Examples
    --------
    >>> from moiety import karate
    >>> [name for name, score in pagerank(karate()).top(3)]
    [33, 0, 32]
    """
    graph = borrow(graph, n_threads)
    require_known_direction(graph, "PageRank")
    damping = check_number(damping, "damping", below=1)
    tol = check_number(tol, "tol", positive=True)
    with start_team(n_threads, progress, "PageRank") as team:
        if graph.n_nodes == 0:
            return Scores(graph._names, np.empty(0), "pagerank")
        landing = node_shares(personalization, graph._names, graph.node_data, "personalization", fill=0.0)
        flow = stationary_flow(graph, landing, damping, tol, team)
    return Scores(graph._names, flow, "pagerank")
