"""Scores of the weight that leaves a set, or each community of a partition."""

from collections.abc import Hashable, Iterable, Mapping, Set
from typing import Any, NamedTuple

import numpy as np

from moiety.core._team import Team
from moiety.core.arrays import Array, Floats, Positions
from moiety.core.convert import GraphLike, borrow
from moiety.core.cut import Cut, conductance_of
from moiety.core.errors import InputError
from moiety.core.graph import Graph
from moiety.core.per_node import PartitionLike, community_labels, node_numbers
from moiety.core.threads import start_team
from moiety.quality._boundary import split_strengths


class Boundaries(NamedTuple):
    """Sums of weights, times `scale`. The first is for each node, and the others for each community."""

    inner_strengths: Floats
    leaving: Floats
    volumes: Floats
    scale: float

    @classmethod
    def of(cls, graph: Graph, labels: Positions, n_communities: int, team: Team) -> "Boundaries":
        inside, outside, scale = _split(graph, labels, team)
        leaving = community_sums(labels, outside, n_communities)
        return cls(inside, leaving, leaving + community_sums(labels, inside, n_communities), scale)

    def conductances(self) -> Floats:
        volumes = self.volumes.copy()
        if len(volumes):
            # Only the heaviest community can outweigh the rest.
            heaviest = volumes.argmax()
            volumes[heaviest] = min(volumes[heaviest], np.delete(volumes, heaviest).sum())
        return np.minimum(np.divide(self.leaving, volumes, out=np.ones(len(volumes)), where=volumes > 0), 1)

    def normalized_cut(self) -> float:
        return float(np.sum(self.leaving[self.volumes > 0] / self.volumes[self.volumes > 0]))


def _split(graph: Graph, labels: Positions, team: Team) -> tuple[Floats, Floats, float]:
    rows = graph._adjacency.rows
    # Scaling no further than overflow demands keeps light communities beside heavy ones.
    scale = 2.0**-64 if rows.scale < 2.0**-900 else 1.0
    inside, outside = split_strengths(rows, labels, scale, 1 if graph.directed else 2, team)
    return inside, outside, scale


def cut_weight(graph: Graph, side: Array, team: Team) -> float:
    """Return the weight that leaves the nodes of a mask."""
    _, outside, scale = _split(graph, side.astype(np.int32), team)
    return float((outside * side).sum()) / scale


def community_sums(labels: Positions, values: Floats, n_communities: int) -> Floats:
    # NumPy gives integers when there are no values.
    return np.bincount(labels, values, n_communities).astype(np.float64, copy=False)


def conductance(graph: GraphLike, nodes: Iterable[Hashable] | Cut) -> float:
    """Return the weight that leaves these nodes, over the smaller of their volume and the rest's.

    `nodes` is a list of different names, a `Cut`, or a mask with True or False (or 1 or 0) for every node.
    A mask in a dictionary or a Series is matched by name. A volume adds up strengths, or on a directed
    graph out-strengths. If either volume is 0, the answer is 1. The time follows the nodes' degrees.

    >>> from moiety import karate
    >>> conductance(karate().unweighted(), [4, 5, 6, 10, 16])
    0.25
    """
    graph = borrow(graph, None)
    return conductance_of(graph, _positions(graph, nodes.members if isinstance(nodes, Cut) else nodes))


def _positions(graph: Graph, nodes: Any) -> Positions:
    if isinstance(nodes, Iterable) and not isinstance(nodes, str | bytes | Set):
        nodes = nodes if isinstance(nodes, Mapping) or hasattr(nodes, "__array__") else list(nodes)
        if _is_mask(nodes, graph.n_nodes):
            mask = node_numbers(nodes, graph._names, {}, "nodes")
            if not np.isin(mask, (0, 1)).all():
                raise InputError("`nodes=` is a mask, so each of its values must be True or False, or 1 or 0")
            return np.flatnonzero(mask).astype(np.int32)
    positions, counts = np.unique(graph.index(nodes), return_counts=True)
    # Most likely these are labels, or a mask of another graph.
    if counts.max(initial=0) > 1:
        name = graph._names[int(positions[counts.argmax()])]
        raise InputError(f"`nodes=` names {name!r} more than once, and is not a mask of all the nodes")
    return positions


def _is_mask(nodes: Any, n_nodes: int) -> bool:
    if isinstance(nodes, Mapping) or isinstance(next(iter(nodes), None), bool | np.bool_):
        return True
    # More than two of 0 and 1 cannot be different names.
    return len(nodes) == n_nodes > 2 and all(np.isscalar(value) and value in (0, 1) for value in nodes)


def normalized_cut(graph: GraphLike, partition: PartitionLike, *, n_threads: int | None = None) -> float:
    """Return the sum over communities of the weight that leaves, over the volume (Shi and Malik, 2000).

    A volume adds up strengths, or on a directed graph out-strengths. A community without any adds 0.
    Takes O(n + m) time.

    >>> from moiety import karate
    >>> round(normalized_cut(karate(), "club"), 4)
    0.2166
    """
    graph = borrow(graph, n_threads)
    labels, sizes = community_labels(partition, graph._names, graph.node_data)
    return Boundaries.of(graph, labels, len(sizes), start_team(n_threads)).normalized_cut()


def ratio_cut(graph: GraphLike, partition: PartitionLike, *, n_threads: int | None = None) -> float:
    """Return the sum over communities of the weight that leaves, over the size (Hagen and Kahng, 1992).

    Takes O(n + m) time.

    >>> from moiety import karate
    >>> round(ratio_cut(karate(), "club"), 4)
    2.9412
    """
    graph = borrow(graph, n_threads)
    labels, sizes = community_labels(partition, graph._names, graph.node_data)
    boundaries = Boundaries.of(graph, labels, len(sizes), start_team(n_threads))
    return float(np.sum(boundaries.leaving / sizes)) / boundaries.scale
