"""A set of nodes, parted from the rest of its graph."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from moiety.core.adjacency import Adjacency
from moiety.core.arrays import Array, Floats, Offsets, Positions, read_only
from moiety.core.graph import Graph
from moiety.core.results import NodeResult

# Kept for as long as the graph, so that scoring a small set costs no pass over all the weights.
_stored_weights: WeakKeyDictionary[Adjacency, float] = WeakKeyDictionary()


@dataclass(frozen=True, eq=False, repr=False)
class Cut(NodeResult):
    """One side of a graph, and `value`, the weight of the edges that leave it.

    All else is worked out when it is first read, so a cut keeps its graph, which must own its arrays.
    """

    _graph: Graph
    _nodes: Positions
    value: float

    @cached_property
    def positions(self) -> Positions:
        """The members' positions, in node order."""
        return read_only(np.sort(self._nodes))

    @property
    def members(self) -> Array:
        """The members' names, in node order."""
        return self.names[self.positions]

    @cached_property
    def side(self) -> Array:
        """Whether each node is a member."""
        side = np.zeros(len(self), bool)
        side[self.positions] = True
        return read_only(side)

    @cached_property
    def edges(self) -> Array:
        """The edges that leave, as rows of two names, the member first."""
        sources, arcs = _arcs_from(self._graph, self.positions)
        targets = self._graph.indices[arcs]
        leaving = ~np.isin(targets, self.positions)
        return read_only(self.names[np.column_stack((sources[leaving], targets[leaving]))])

    @cached_property
    def conductance(self) -> float:
        """`value` over the smaller of the two sides' volumes."""
        return conductance_of(self._graph, self.positions)

    @property
    def flows(self) -> Floats | None:
        """The flow on each of `graph.edges()`, if the cut comes from `max_flow`."""
        return None

    def column(self) -> tuple[str, Array]:
        return "side", self.side

    def _table(self) -> tuple[dict[str, Array], dict[str, Array]]:
        return {"node": np.arange(len(self))}, {"side": self.side.view(np.int8)}

    def _details(self) -> dict[str, Any]:
        """Return the figures that sum the cut up, for `repr` and the command."""
        return {"value": self.value, "conductance": self.conductance}

    def __repr__(self) -> str:
        details = ", ".join(f"{key.replace('_', ' ')} {value:.6g}" for key, value in self._details().items())
        return f"<Cut: {len(self.positions):,} of {len(self):,} nodes, {details}>"


def conductance_of(graph: Graph, nodes: Positions) -> float:
    """Return the weight that leaves these distinct nodes, over the smaller of their volume and the rest's.

    A volume adds up strengths, or in a directed graph out-strengths. If either is 0, the answer is 1.
    The cost follows the nodes' degrees.
    """
    leaving, volume = _leaving_and_volume(graph, nodes)
    # Subtracting from the total would lose a small remainder to rounding.
    if 2 * volume > _stored_weight(graph):
        rest = np.setdiff1d(np.arange(graph.n_nodes, dtype=np.int32), nodes, assume_unique=True)
        volume = min(volume, _leaving_and_volume(graph, rest)[1])
    return min(leaving / volume, 1.0) if volume else 1.0


def _arcs_from(graph: Graph, nodes: Positions) -> tuple[Positions, Offsets]:
    """Return the source and the place of every arc in these nodes' rows."""
    ends = graph.indptr[nodes + 1]
    lengths = ends - graph.indptr[nodes]
    return np.repeat(nodes, lengths), np.repeat(ends - np.cumsum(lengths), lengths) + np.arange(lengths.sum())


def _leaving_and_volume(graph: Graph, nodes: Positions) -> tuple[float, float]:
    """Both are scaled, so that neither overflows."""
    sources, arcs = _arcs_from(graph, nodes)
    targets = graph.indices[arcs]
    weights = (
        np.ones(len(arcs)) if graph.weights is None else graph.weights[arcs] * graph._adjacency.rows.scale
    )
    second_ends = 0.0 if graph.directed else weights[sources == targets].sum()
    return float(weights[~np.isin(targets, nodes)].sum()), float(weights.sum() + second_ends)


def _stored_weight(graph: Graph) -> float:
    """Return the scaled weight of all stored arcs, which is at most the graph's volume."""
    if graph.weights is None:
        return len(graph.indices)
    adjacency = graph._adjacency
    if adjacency not in _stored_weights:
        _stored_weights[adjacency] = float((graph.weights * adjacency.rows.scale).sum())
    return _stored_weights[adjacency]
