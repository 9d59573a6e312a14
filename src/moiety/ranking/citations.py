"""Scores for papers and journals. An arc runs from the citing node to the cited one."""

from dataclasses import dataclass

import numpy as np

from moiety.core.arrays import Floats
from moiety.core.checks import check_number, check_probability
from moiety.core.convert import GraphLike, borrow
from moiety.core.errors import InputError
from moiety.core.graph import Graph, require_known_direction
from moiety.core.per_node import PerNode, node_numbers, node_shares
from moiety.core.progress import Progress
from moiety.core.results import Scores
from moiety.core.threads import start_team
from moiety.ranking.flows import check_weight_range, walk_of
from moiety.ranking.walks import pagerank

_EIGENFACTOR_TELEPORTATION = 0.15


@dataclass(frozen=True, eq=False, repr=False)
class JournalScores(Scores):
    """Eigenfactor scores, which add up to 100."""

    article_influence: Floats
    """Eigenfactor for each article, with a mean of 1 over articles. NaN for a journal without any."""


def eigenfactor(
    graph: GraphLike,
    articles: PerNode | None = None,
    *,
    n_threads: int | None = None,
    progress: Progress = None,
) -> JournalScores:
    """Rank journals by the share of a reader's time that citations bring them (West and Bergstrom).

    Weights count citations, and self-citations are left out. `articles` counts each journal's articles; by
    default all are equal. Takes as long as `pagerank`.

    >>> from moiety import Graph
    >>> eigenfactor(Graph.from_edges([(0, 1), (1, 2)], directed=True)).values.round(2).tolist()
    [0.0, 35.09, 64.91]
    """
    graph = citation_graph(graph, "Eigenfactor", n_threads)
    if graph.report.collapsed_repeats:
        raise InputError(
            f"Eigenfactor counts citations, but {graph.report.collapsed_repeats:,} repeats were collapsed: "
            'make the graph with `repeats="sum"` to count them, or `repeats="first"` to drop them'
        )
    shares = node_shares(articles, graph._names, graph.node_data, "articles")
    with start_team(n_threads, progress, "Eigenfactor") as team:
        walk = walk_of(_without_loops(graph), "eigenfactor", _EIGENFACTOR_TELEPORTATION, shares, team)
    influence = np.divide(walk.nodes, shares, out=np.full_like(shares, np.nan), where=shares > 0)
    return JournalScores(graph._names, 100 * walk.nodes, "eigenfactor", influence)


def alef(graph: GraphLike, *, n_threads: int | None = None) -> Scores:
    """Rank papers by the article-level Eigenfactor, in O(n + m) time. The mean score is 1.

    A long walk along citations drifts to the oldest papers. This takes a single step, from a paper chosen
    in proportion to the citations that it gives and gets. Self-citations are left out.

    >>> from moiety import Graph
    >>> alef(Graph.from_edges([(1, 0), (2, 0), (2, 1)], directed=True)).values.tolist()
    [2.25, 0.75, 0.0]
    """
    graph = citation_graph(graph, "ALEF", n_threads)
    walk = walk_of(_without_loops(graph), "undirdir", 1.0, None, start_team(n_threads))
    return Scores(graph._names, graph.n_nodes * walk.nodes, "alef")


def citerank(
    graph: GraphLike,
    *,
    years: PerNode,
    decay_years: float = 2.6,
    teleportation: float = 0.5,
    n_threads: int | None = None,
    progress: Progress = None,
) -> Scores:
    """Rank papers by the traffic of readers who start at recent ones (Walker, Xie, Yan and Maslov, 2007).

    A reader starts at a paper with weight exp(-age / `decay_years`), and stops with probability
    `teleportation` before each citation. `years` may hold fractions. The scores add up to 1. Takes as long
    as `pagerank`.
    """
    graph = citation_graph(graph, "CiteRank", n_threads)
    decay_years = check_number(decay_years, "decay_years", positive=True)
    published = node_numbers(years, graph._names, graph.node_data, "years")
    starts = np.exp((published - published.max()) / decay_years) if graph.n_nodes else None
    damping = 1 - check_probability(teleportation, "teleportation", positive=True)
    scores = pagerank(graph, damping=damping, personalization=starts, n_threads=n_threads, progress=progress)
    return Scores(graph._names, scores.values, "citerank")


def citation_graph(given: GraphLike, method: str, n_threads: int | None) -> Graph:
    graph = borrow(given, n_threads)
    require_known_direction(graph, method)
    if not graph.directed:
        raise InputError(
            f"{method} needs to know who cites whom, but the graph is undirected: "
            "make it with `directed=True`"
        )
    return graph


def _without_loops(graph: Graph) -> Graph:
    cleared = graph.filtered(loops=False)
    check_weight_range(cleared)
    return cleared
