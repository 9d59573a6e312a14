"""The k-cores: what is left when nodes of low degree are peeled away."""

import numpy as np

from moiety.core._team import Team
from moiety.core.arrays import Positions
from moiety.core.checks import check_choice, check_integer
from moiety.core.convert import GraphLike, borrow
from moiety.core.graph import Graph
from moiety.core.results import Scores
from moiety.core.threads import start_team
from moiety.structure._cores import peel


def core_numbers(graph: GraphLike, mode: str = "all", *, n_threads: int | None = None) -> Scores:
    """Return, for each node, the largest k for which it lies in a subgraph whose degrees are all k or more.

    In a directed graph, `mode` says which arcs count: "in", "out" or "all". Weights and loops are ignored by
    definition. Takes O(n + m) time.

    >>> from moiety import karate
    >>> core_numbers(karate()).top(1)
    [(0, 4.0)]
    """
    graph = borrow(graph, n_threads)
    check_choice(mode, "mode", ("all", "in", "out"))
    cores = peel_graph(graph.unweighted().filtered(loops=False), mode, start_team(n_threads))[0]
    return Scores(graph._names, cores.astype(np.float64), "core number")


def degree_scores(graph: GraphLike, mode: str = "all", *, n_threads: int | None = None) -> Scores:
    """Return `Graph.strengths` as a ranking: each node's degree or, with weights, their sum."""
    graph = borrow(graph, n_threads)
    return Scores(graph._names, graph.strengths(mode), "strength" if graph.weighted else "degree")


def k_core(
    graph: GraphLike, k: int | None = None, mode: str = "all", *, n_threads: int | None = None
) -> Graph:
    """Return the subgraph of the nodes whose core number is at least `k`; by default, the innermost core.

    >>> from moiety import karate
    >>> k_core(karate(), 4).n_nodes
    10
    """
    graph = borrow(graph, n_threads)
    cores = core_numbers(graph, mode, n_threads=n_threads).values
    least = cores.max(initial=0) if k is None else check_integer(k, "k", 0, 2**63)
    return graph.subgraph(graph.names[cores >= least])


def peel_graph(graph: Graph, mode: str, team: Team) -> tuple[Positions, Positions]:
    """Return the core numbers of a graph without loops, and an order in which its nodes can be peeled."""
    forward = graph._adjacency
    backward = forward.transpose(team) if graph.directed else forward
    counted, released = (backward, forward) if mode == "in" else (forward, backward)
    degrees = np.subtract(counted.indptr[1:], counted.indptr[:-1], dtype=np.int32, casting="unsafe")
    both_ways = graph.directed and mode == "all"
    if both_ways:
        degrees += np.diff(backward.indptr).astype(np.int32)
    return degrees, peel(released.rows, forward.rows if both_ways else None, degrees, team)
