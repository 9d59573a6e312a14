"""A graph as the search for sparse cuts sees it, and its coarser copies."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from moiety.core._labels import number_by_size
from moiety.core._rows import Rows
from moiety.core._team import Team
from moiety.core.adjacency import Adjacency
from moiety.core.arrays import Array, Floats, Offsets, Positions
from moiety.core.convert import GraphLike, as_graph
from moiety.core.errors import InputError
from moiety.core.graph import Graph
from moiety.core.names import Names
from moiety.cuts._aggregate import aggregate
from moiety.cuts._laplacian import Laplacian
from moiety.cuts._moves import Sides
from moiety.structure._connectivity import label_components

# An edge this much lighter than the heaviest is taken as absent, so that no square overflows.
_NEGLIGIBLE = 1e-100
_LEAST_SHRINKING = 0.95
_GROUPS_PER_SIDE = 16


def undirected(graph: GraphLike, method: str, n_threads: int | None) -> Graph:
    """Return a graph that a result may keep, and refuse one with direction."""
    graph = graph if type(graph) is Graph else as_graph(graph, n_threads=n_threads)
    if graph.directed:
        raise InputError(f"{method} needs an undirected graph: use to_undirected(), or `directed=False`")
    return graph


@dataclass(frozen=True)
class Level:
    """An undirected graph without names, whose weights are positive and cannot overflow in a sum."""

    graph: Graph
    volumes: Floats
    """In the scale of the graph's rows."""
    counts: Offsets | None = None
    """How many nodes each one stands for, on a coarse level."""

    @classmethod
    def of(cls, graph: Graph, team: Team) -> Level:
        adjacency = graph._adjacency
        if graph.weights is not None:
            weights = graph.weights * adjacency.rows.scale
            adjacency = Adjacency(graph.indptr, graph.indices, weights, graph.n_loops)
            if weights.min(initial=1) < _NEGLIGIBLE:
                adjacency = adjacency.without(np.flatnonzero(weights < _NEGLIGIBLE))
        return cls._around(adjacency, None, team)

    @classmethod
    def _around(cls, adjacency: Adjacency, counts: Offsets | None, team: Team) -> Level:
        volumes = adjacency.rows.row_sums(team, 2 if adjacency.n_loops else 1, True)
        return cls(Graph(adjacency, Names(adjacency.n_nodes), False), volumes, counts)

    @property
    def rows(self) -> Rows:
        return self.graph._adjacency.rows

    @property
    def n_nodes(self) -> int:
        return self.graph.n_nodes

    @cached_property
    def roots(self) -> Floats:
        return np.sqrt(self.volumes)

    def components(self, team: Team) -> tuple[Positions, Offsets]:
        """Return labels, numbered by falling size, and the sizes."""
        labels = label_components(self.rows, False, False, team)
        return labels, number_by_size(labels)

    def part(self, nodes: Array, team: Team) -> Level:
        """Return some whole components, given their nodes in rising order."""
        if len(nodes) == self.n_nodes:
            return self
        return self._around(self.graph.subgraph(nodes)._adjacency, None, team)

    def laplacian(self, team: Team) -> Laplacian:
        """No volume may be 0."""
        loop_shares = 1 - self.rows.row_sums(team, 1, True) / self.volumes if self.graph.n_loops else None
        return Laplacian(self.rows, 1 / self.roots, loop_shares, team)

    def sides(self, side: Array, by_conductance: bool, team: Team) -> Sides:
        """Return what moves nodes in and out of this mask."""
        return Sides(self.rows, self.volumes, self.counts, side.view(np.uint8), by_conductance, team)

    def coarsen(self, side: Array, most_count: int, key: int, team: Team) -> Iterator[Step]:
        """Yield ever coarser levels, whose groups keep to one side and hold at most `most_count` nodes."""
        level = self
        while True:
            counts = np.ones(level.n_nodes, np.int64) if level.counts is None else level.counts
            groups = aggregate(level.rows, level.volumes, counts, side.view(np.uint8), most_count, key, team)
            firsts = groups == np.arange(level.n_nodes)
            n_groups = int(np.count_nonzero(firsts))
            if n_groups > _LEAST_SHRINKING * level.n_nodes:
                return
            places = (np.cumsum(firsts, dtype=np.int32) - 1)[groups]
            ends, weights = places[level.graph.edges()], level.graph.edge_weights()
            adjacency = Adjacency.from_edges(ends[:, 0], ends[:, 1], weights, n_groups, team, mirror=True)
            level, side = (
                self._around(adjacency, np.bincount(places, counts).astype(np.int64), team),
                side[firsts],
            )
            yield Step(level, places, side)

    def refine(self, side: Array, least: int, most: int, key: int, team: Team) -> Array:
        """Return a mask of `least` to `most` nodes with no heavier a cut. Groups move, and then nodes."""
        size = int(np.count_nonzero(side))
        most_count = min(size, self.n_nodes - size) // _GROUPS_PER_SIDE
        steps = list(self.coarsen(side, most_count, key, team)) if most_count > 1 else []
        return self.descend(steps, (steps[-1].side if steps else side).copy(), least, most, False, team)

    def descend(
        self, steps: list[Step], side: Array, least: int, most: int, by_conductance: bool, team: Team
    ) -> Array:
        """Carry a mask from the last of these coarser levels to this one, and improve it on each."""
        for step in reversed(steps):
            step.level.sides(side, by_conductance, team).refine(least, most, False)
            side = side[step.places]
        self.sides(side, by_conductance, team).refine(least, most, False)
        return side


class Step(NamedTuple):
    """A coarser level, the place there of each node of the level before, and the mask that it respects."""

    level: Level
    places: Positions
    side: Array
