"""The lightest of all cuts."""

import math

import numpy as np

from moiety.core.convert import GraphLike, as_graph
from moiety.core.cut import Cut
from moiety.core.errors import InputError
from moiety.core.graph import Graph
from moiety.core.progress import Progress
from moiety.core.threads import start_team
from moiety.cuts._contraction import lightest_cut


def min_cut(graph: GraphLike, *, n_threads: int | None = None, progress: Progress = None) -> Cut:
    """Return the lightest set of edges that parts an undirected graph, with the side that has fewer nodes.

    Nothing asks the sides to be balanced, so the answer is often one weakly tied node. To find a division,
    use `spectral_bisection`, which weighs a cut against the size of its sides.

    Takes a few passes over the edges on most graphs, and at worst the time of n maximum flows.

    >>> from moiety import karate
    >>> cut = min_cut(karate().unweighted())
    >>> cut.value, cut.members.tolist()
    (1.0, [11])
    """
    graph = graph if type(graph) is Graph else as_graph(graph, n_threads=n_threads)
    if graph.directed:
        raise InputError(
            "min_cut takes no directed graph: call to_undirected(), or read with `directed=False`"
        )
    if graph.n_nodes < 2:
        raise InputError(f"a cut needs two nodes, and the graph has {graph.n_nodes}")
    with start_team(n_threads, progress, "Minimum cut") as team:
        value, side = lightest_cut(graph._adjacency.rows, team)
    if value == math.inf:
        raise InputError("the cut is more than a float can hold: scale the weights down")
    smaller = side if 2 * np.count_nonzero(side) <= len(side) else ~side
    return Cut(graph._names, graph, smaller.nonzero()[0].astype(np.int32), value)
