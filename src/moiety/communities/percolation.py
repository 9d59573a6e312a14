"""Overlapping communities by clique percolation."""

from collections.abc import Iterator
from typing import overload

import numpy as np

from moiety.communities._percolation import Faces, join_cliques
from moiety.core._team import Team
from moiety.core.adjacency import Adjacency
from moiety.core.arrays import Positions
from moiety.core.checks import MAX_NODES, check_integer
from moiety.core.convert import GraphLike, borrow
from moiety.core.cover import Cover
from moiety.core.errors import InputError
from moiety.core.graph import Graph
from moiety.core.progress import Progress
from moiety.core.threads import start_team
from moiety.structure._cliques import CliqueSearch
from moiety.structure.cliques import MAX_MEMBERSHIPS, Batch, collect, orient

_NOTHING = np.empty(0, np.int32)
# Walking this many k-cliques costs about as much as holding one member of a maximal clique.
_WALKS_PER_MEMBER = 8


@overload
def clique_percolation(
    graph: GraphLike, k: int, *, n_threads: int | None = None, progress: Progress = None
) -> Cover: ...
@overload
def clique_percolation(
    graph: GraphLike, k: None, *, n_threads: int | None = None, progress: Progress = None
) -> dict[int, Cover]: ...
def clique_percolation(
    graph: GraphLike, k: int | None, *, n_threads: int | None = None, progress: Progress = None
) -> Cover | dict[int, Cover]:
    """Find the communities over which a k-clique can roll, one node at a time (Palla et al., 2005).

    They overlap, leave out the nodes that are in no k-clique, and come largest first. Direction, weights and
    loops are ignored by definition. `k=None` gives a dictionary with every k from 3 that has a community.
    The time follows the number of maximal cliques or, for one k, of k-cliques if those are fewer.

    >>> from moiety import karate
    >>> clique_percolation(karate(), 3).sizes.tolist()
    [25, 6, 3]
    """
    graph = borrow(graph, n_threads)
    least = 3 if k is None else check_integer(k, "k", 2, MAX_NODES)
    with start_team(n_threads, progress, "Percolation") as team:
        oriented = orient(graph, team)[0] if graph.n_edges else None
        if oriented is None or least > oriented.most_later + 1:
            return {} if k is None else Cover(graph._names, _NOTHING, _NOTHING)
        batches = CliqueSearch(oriented, least, True)
        if k is None:
            cliques = collect(batches)
            sizes = range(least, cliques[0].max(initial=0) + 1)
            return {size: _from_maximal(graph, cliques, size, team) for size in sizes}
        faces = Faces(oriented, least, MAX_MEMBERSHIPS // least)
        try:
            return _from_maximal(graph, collect(_while_fewer(batches, faces, graph.n_edges)), least, team)
        except _TooManyMaximal:
            return _from_faces(graph, faces, least, team)


class _TooManyMaximal(Exception):
    pass


def _while_fewer(batches: Iterator[Batch], faces: Faces, n_edges: int) -> Iterator[Batch]:
    """Pass on maximal cliques until a count shows that the k-cliques would be less work."""
    n_members, next_count = 0, 4 * n_edges + 2**16
    for batch in batches:
        n_members += len(batch[1])
        if n_members > min(next_count, MAX_MEMBERSHIPS):
            if faces.are_fewer_than(_WALKS_PER_MEMBER * n_members):
                raise _TooManyMaximal
            next_count = 2 * n_members
        yield batch


def _from_maximal(graph: Graph, cliques: Batch, k: int, team: Team) -> Cover:
    sizes, nodes = cliques
    if sizes.min(initial=k) < k:
        sizes, nodes = sizes[sizes >= k], nodes[np.repeat(sizes >= k, sizes)]
    labels = join_cliques(sizes, nodes, graph.n_nodes, k, team) if len(sizes) else sizes
    return _cover(graph, labels, sizes, nodes, team)


def _from_faces(graph: Graph, faces: Faces, k: int, team: Team) -> Cover:
    try:
        labels, nodes = faces.join()
    except OverflowError:
        raise InputError(f"the graph has too many cliques to hold at `k={k}`: try a smaller one") from None
    return _cover(graph, labels, k - 1, nodes, team)


def _cover(graph: Graph, labels: Positions, sizes: Positions | int, nodes: Positions, team: Team) -> Cover:
    """Unite the sets that have one label, and number the unions by falling size, then by first node."""
    numbers = np.cumsum(np.bincount(labels) > 0, dtype=np.int32) - 1
    count = int(numbers.max(initial=-1)) + 1
    owners = np.repeat(numbers[labels], sizes)
    unions = Adjacency.from_edges(owners, nodes, None, max(count, graph.n_nodes), team, mirror=False)
    ends = unions.indptr[: count + 1]
    order = np.lexsort((unions.indices[ends[:-1]], -np.diff(ends)))
    lengths, places = np.diff(ends)[order], unions.arcs_from(order)[1]
    return Cover(graph._names, unions.indices[places], np.repeat(np.arange(count, dtype=np.int32), lengths))
