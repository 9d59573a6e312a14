"""Cliques: sets of nodes that are all linked to each other."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from moiety.core._team import Team
from moiety.core.arrays import Array, Positions
from moiety.core.checks import MAX_NODES, check_integer
from moiety.core.convert import GraphLike, as_graph, borrow
from moiety.core.cover import Cover
from moiety.core.errors import InputError
from moiety.core.graph import Graph
from moiety.core.progress import Progress
from moiety.core.threads import start_team
from moiety.structure._cliques import CliqueSearch, find_largest
from moiety.structure._locality import Oriented
from moiety.structure.cores import peel_graph

MAX_MEMBERSHIPS = 2**28
_MAX_CORE = 2**14

Batch = tuple[Positions, Positions]
"""Some cliques' sizes, and their nodes one after another."""


def maximal_cliques(
    graph: GraphLike, min_size: int = 1, *, n_threads: int | None = None, progress: Progress = None
) -> Cover:
    """Return every clique of at least `min_size` nodes that no other node can join.

    Cliques ignore direction, weights and loops by definition. The time is O(d n 3^(d/3)) for a greatest core
    number d, and about linear on most sparse graphs. Past 2^28 memberships it refuses: `count_cliques` and
    `iter_cliques` have no limit.

    >>> from moiety import karate
    >>> maximal_cliques(karate()).n_communities
    36
    """
    graph = borrow(graph, n_threads)
    with start_team(n_threads, progress, "Cliques") as team:
        sizes, nodes = collect(_search(graph, min_size, True, team))
    return Cover(graph._names, nodes, np.repeat(np.arange(len(sizes), dtype=np.int32), sizes))


def count_cliques(
    graph: GraphLike, min_size: int = 1, *, n_threads: int | None = None, progress: Progress = None
) -> int:
    """Return the number of `maximal_cliques`, without storing them."""
    with start_team(n_threads, progress, "Cliques") as team:
        return int(sum(_search(borrow(graph, n_threads), min_size, False, team)))


def iter_cliques(graph: GraphLike, min_size: int = 1, *, n_threads: int | None = None) -> Iterator[list[Any]]:
    """Yield the `maximal_cliques` as lists of names, in the same order and in bounded memory.

    >>> from moiety import karate
    >>> sorted(iter_cliques(karate(), 5))
    [[0, 1, 2, 3, 7], [0, 1, 2, 3, 13]]
    """
    graph = as_graph(graph, n_threads=n_threads)
    return _name_lists(graph.names, _search(graph, min_size, True, start_team(n_threads)))


def max_clique(graph: GraphLike, *, n_threads: int | None = None, progress: Progress = None) -> Array:
    """Return the names in a largest clique, in node order.

    The answer is exact, so the time can be exponential in the greatest core number. Sparse real networks take
    about linear time.

    >>> from moiety import karate
    >>> len(max_clique(karate()))
    5
    """
    graph = borrow(graph, n_threads)
    if graph.n_nodes == 0:
        return graph.names
    with start_team(n_threads, progress, "Largest clique") as team:
        return graph.names[np.sort(find_largest(*orient(graph, team)))]


def orient(graph: Graph, team: Team) -> tuple[Oriented, Positions]:
    """Return a graph with at least one node as the searches take it, and the order of its nodes."""
    simple = graph.unweighted().filtered(loops=False)
    simple = simple.to_undirected("max", n_threads=team.n_threads) if simple.directed else simple
    cores, order = peel_graph(simple, "all", team)
    if (densest := cores.max()) > _MAX_CORE:
        raise InputError(f"cliques are sought only up to a core number of {_MAX_CORE:,}, not {densest:,}")
    cores[order] = np.arange(len(order), dtype=np.int32)
    return Oriented(simple._adjacency.rows, cores, team), order


def collect(batches: Iterable[Batch]) -> Batch:
    sizes, nodes, n_memberships = [np.empty(0, np.int32)], [np.empty(0, np.int32)], 0
    for batch in batches:
        sizes.append(batch[0])
        nodes.append(batch[1])
        if (n_memberships := n_memberships + len(batch[1])) > MAX_MEMBERSHIPS:
            raise InputError(
                f"the maximal cliques have more than {MAX_MEMBERSHIPS:,} members in all, too many to "
                "hold; count_cliques and iter_cliques need not hold them"
            )
    return np.concatenate(sizes), np.concatenate(nodes)


def _search(graph: Graph, min_size: int, keeps: bool, team: Team) -> Iterable[Any]:
    min_size = check_integer(min_size, "min_size", 1, MAX_NODES)
    return CliqueSearch(orient(graph, team)[0], min_size, keeps) if graph.n_nodes else ()


def _name_lists(names: Array, batches: Iterable[Batch]) -> Iterator[list[Any]]:
    for sizes, nodes in batches:
        members, first = names[nodes], 0
        for end in np.cumsum(sizes).tolist():
            yield members[first:end].tolist()
            first = end
