"""A set of nodes, parted from the rest of its graph."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from moiety.core.arrays import Array, Floats, Positions, read_only
from moiety.core.graph import Graph
from moiety.core.results import NodeResult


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
        sources, arcs = self._graph._adjacency.arcs_from(self.positions)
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
    if 2 * volume > graph._adjacency.mirrored_volume / (1 + graph.directed):
        rest = np.setdiff1d(np.arange(graph.n_nodes, dtype=np.int32), nodes, assume_unique=True)
        volume = min(volume, _leaving_and_volume(graph, rest)[1])
    return min(leaving / volume, 1.0) if volume else 1.0


def _leaving_and_volume(graph: Graph, nodes: Positions) -> tuple[float, float]:
    """Both are scaled, so that neither overflows."""
    sources, arcs = graph._adjacency.arcs_from(nodes)
    targets = graph.indices[arcs]
    weights = (
        np.ones(len(arcs)) if graph.weights is None else graph.weights[arcs] * graph._adjacency.rows.scale
    )
    second_ends = 0.0 if graph.directed else weights[sources == targets].sum()
    return float(weights[~np.isin(targets, nodes)].sum()), float(weights.sum() + second_ends)
