"""The methods that give a whole tree of communities: greedy modularity, Girvan-Newman and linkage."""

import math

import numpy as np

from moiety.communities._division import remove_edges
from moiety.communities._greedy import merge_greedily
from moiety.communities._linkage import link_similar
from moiety.communities._merges import link_pairs
from moiety.core._team import Team
from moiety.core.arrays import Array, Floats, Positions
from moiety.core.checks import MAX_NODES, check_choice, check_integer, check_number, check_seed
from moiety.core.convert import GraphLike, borrow
from moiety.core.dendrogram import Dendrogram
from moiety.core.errors import InputError
from moiety.core.graph import Graph
from moiety.core.progress import Progress
from moiety.core.threads import start_team
from moiety.quality.objectives import scaled_strengths
from moiety.structure._similarity import MEASURES, Similarities

MAX_EDGES = 2**30
_NO_PAIRS = np.empty((0, 2), np.int32)


def cnm(
    graph: GraphLike, resolution: float = 1.0, *, n_threads: int | None = None, progress: Progress = None
) -> Dendrogram:
    """Merge, again and again, the two linked communities that gain the most modularity.

    This is the exact greedy method of Clauset, Newman and Moore (2004), carried on past the peak. A merge's
    height is its number, from 1. It takes about O(m log² n) time, around hubs too, and is serial by nature.

    >>> from moiety import karate
    >>> cnm(karate().unweighted())
    <Dendrogram: cnm of 34 nodes; best cut 3 communities, modularity 0.380671>
    """
    graph = _checked(graph, n_threads, undirected_for="cnm")
    resolution = check_number(resolution, "resolution", below=1e100)
    with start_team(n_threads, progress, "CNM") as team:
        pairs = _NO_PAIRS
        if graph.n_edges:
            strengths = scaled_strengths(graph, team)[0]
            pairs = merge_greedily(
                graph._adjacency.rows, strengths, resolution / (strengths.sum() or 1), team
            )
        heights = np.arange(1.0, graph.n_nodes)
        return _dendrogram(graph, "cnm", pairs, heights, heights[len(pairs) :], team, resolution)


def girvan_newman(
    graph: GraphLike,
    *,
    n_communities: int | None = None,
    ties: str = "first",
    samples: int | None = None,
    seed: int = 0,
    n_threads: int | None = None,
    progress: Progress = None,
) -> Dendrogram:
    """Remove, again and again, the edge of highest betweenness (Girvan and Newman, 2002).

    Paths are counted by hops and follow any direction, and an edge's score is divided by its weight (Newman,
    2004). Communities are the weak components. The result's `removed` gives the order of the edges, bar
    loops, and a split's height is the number of rounds from it to the end. Takes O(nm²) time at worst, but a
    removal recomputes only the pairs of nodes that it separates further, within one block.

    Parameters
    ----------
    n_communities
        Stop once there are so many. Finer cuts are then unknown: their merges have the height 0.
    ties
        Scores tie if they agree to a relative 1e-9. "first" removes the one that comes first in
        `Graph.edges`, and "all" removes them together, so that the order of the nodes does not matter.
    samples
        Estimate the scores from so many random sources, in every block that has more nodes than that.

    >>> from moiety import karate
    >>> girvan_newman(karate().unweighted())
    <Dendrogram: girvan_newman of 34 nodes; best cut 5 communities, modularity 0.401298>
    """
    graph = _checked(graph, n_threads)
    n = graph.n_nodes
    wanted = n if n_communities is None else check_integer(n_communities, "n_communities", min(1, n), n)
    check_choice(ties, "ties", ("first", "all"))
    samples = MAX_NODES if samples is None else check_integer(samples, "samples", 2, MAX_NODES)
    seed, ends, weights = check_seed(seed), graph.edges(), graph.edge_weights()
    # Weights are brought to either side of 1, so that even the widest range divides without overflow.
    middle = math.sqrt(weights.max(initial=0)) * math.sqrt(weights.min(initial=1e308, where=weights > 0))
    with (
        np.errstate(divide="ignore", over="ignore"),
        start_team(n_threads, progress, "Girvan-Newman") as team,
    ):
        factors = np.maximum((middle or 1) / weights, 1e-300)
        removed, rounds, n_parts = remove_edges(
            n, ends, factors, graph.directed, wanted, ties == "all", samples, seed, team
        )
        heights = np.zeros(len(ends))
        heights[removed] = rounds.max(initial=0) + 1 - rounds
        order = np.r_[np.flatnonzero(heights == 0), removed[::-1]]
        top = heights.max(initial=0) + 1
        return _dendrogram(
            graph, "girvan_newman", ends[order], heights[order], top, team, finest=n_parts, removed=removed
        )


def similarity_clustering(
    graph: GraphLike,
    similarity: str = "jaccard",
    linkage: str = "average",
    *,
    n_threads: int | None = None,
    progress: Progress = None,
) -> Dendrogram:
    """Merge, again and again, the two clusters whose nodes are most alike.

    A merge's height is 1 less its similarity; for "common" and "weight", less its share of the greatest
    similarity. Takes about O(sum of squared degrees) time, or O(m log n) for "weight", and is serial.

    Parameters
    ----------
    similarity
        "common" counts shared neighbours, each by the lesser of its two weights. "jaccard" divides that by
        the neighbours of either node, each by the greater. "cosine" is that of the angle between the two
        rows. A node is its own neighbour only by a loop. "weight" is the weight of the edge between them.
    linkage
        Two clusters are as alike as their most alike pair ("single"), their least ("complete"), or the
        "average" over all their pairs.

    >>> from moiety import karate
    >>> similarity_clustering(karate().unweighted(), "cosine").cut(2).sizes.tolist()
    [18, 16]
    """
    graph = _checked(graph, n_threads, undirected_for="similarity_clustering")
    check_choice(similarity, "similarity", MEASURES)
    check_choice(linkage, "linkage", ("single", "average", "complete"))
    with start_team(n_threads, progress, "Linkage") as team:
        pairs, values = _NO_PAIRS, np.empty(0)
        if graph.n_edges:
            pairs, values = link_similar(Similarities(graph._adjacency.rows, similarity, team), linkage, team)
        if similarity in ("common", "weight"):
            values = values / (values.max(initial=0) or 1)
        order = np.argsort(-values, kind="stable")
        return _dendrogram(graph, "similarity_clustering", pairs[order], 1 - values[order], 1.0, team)


def _checked(graph: GraphLike, n_threads: int | None, undirected_for: str | None = None) -> Graph:
    graph = borrow(graph, n_threads)
    if graph.directed and undirected_for:
        raise InputError(
            f"{undirected_for} has no directed form: use to_undirected(), or read with `directed=False`"
        )
    if graph.n_edges > MAX_EDGES:
        raise InputError(f"a dendrogram takes at most {MAX_EDGES:,} edges, not {graph.n_edges:,}")
    return graph


def _dendrogram(
    graph: Graph,
    method: str,
    pairs: Positions,
    heights: Floats,
    unlinked_heights: Floats | float,
    team: Team,
    resolution: float = 1.0,
    finest: int | None = None,
    removed: Array | None = None,
) -> Dendrogram:
    """Join the clusters of each pair of nodes in turn, at its height, and then all that stay apart."""
    outgoing, incoming = scaled_strengths(graph, team)
    total = outgoing.sum()
    if total:
        outgoing, incoming = outgoing / total, incoming / total
    linkage, used, order, seams, inside, expected = link_pairs(
        graph._adjacency.rows, graph.directed, pairs, outgoing, incoming, team
    )
    linkage[: len(used), 2], linkage[len(used) :, 2] = heights[used], unlinked_heights
    gains = inside * ((1 if graph.directed else 2) / (total or 1))
    gains -= resolution * np.concatenate(([(outgoing * incoming).sum()], expected))
    finest = graph.n_nodes if finest is None else finest
    return Dendrogram(graph._names, linkage, order, method, finest, np.cumsum(gains), seams, removed)
