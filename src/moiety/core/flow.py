"""The result of a flow model."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from moiety.core._team import Team
from moiety.core.arrays import Array, Floats, Positions, read_only
from moiety.core.graph import Graph
from moiety.core.results import Scores


@dataclass(frozen=True, eq=False, repr=False)
class Flow(Scores):
    """The flow through each node, which adds up to 1, and along each link."""

    _graph: Graph
    _rates: Floats
    """The flow along an arc is its scaled weight times its source's rate."""
    _mirrored: bool = False
    """The graph is directed, but as much flows against each arc as along it."""
    teleported: Floats | None = None
    """If teleportation is recorded: the flow that teleports away from each node."""
    landing: Floats | None = None
    """If teleportation is recorded: the share of it that lands on each node."""

    @property
    def model(self) -> str:
        return self.method.removesuffix(" flow")

    @cached_property
    def link_flow(self) -> Floats:
        """In the order of `graph.edges()`. Where flow runs both ways along an edge, this is the sum."""
        sources, once = self._graph._each_edge_once()
        sources, targets = sources[once], self._graph.indices[once]
        along = self._arc_flow(sources, once)
        if self._mirrored or not self._graph.directed:
            along += np.where(sources == targets, 0, self._arc_flow(targets, once))
        return read_only(along)

    def _arc_flow(self, sources: Positions, arcs: Array | slice) -> Floats:
        along: Floats = self._rates[sources]
        if self._graph.weights is not None:
            along *= self._graph.weights[arcs] * self._graph._adjacency.rows.scale
        return along

    def _link_boundaries(self, labels: Positions, n_modules: int, team: Team) -> tuple[Floats, Floats]:
        """Return the link flow that leaves each module, and that enters it."""
        exits, entries = self._graph._adjacency.rows.boundary_sums(team, labels, n_modules, self._rates)
        return (exits + entries, exits + entries) if self._mirrored else (exits, entries)

    def _module_rates(self, labels: Positions, n_modules: int, team: Team) -> tuple[Floats, Floats]:
        """Return all the flow that leaves each module, and that enters it."""
        exits, entries = self._link_boundaries(labels, n_modules, team)
        if self.teleported is None or self.landing is None:
            return exits, entries
        teleported, landing = (
            np.bincount(labels, shares, n_modules) for shares in (self.teleported, self.landing)
        )
        return crossing_rates(exits, entries, teleported, landing, teleported.sum())


def crossing_rates(
    link_exits: Floats, link_entries: Floats, teleported: Array, landing: Array, total_teleported: float
) -> tuple[Floats, Floats]:
    """Add teleportation to modules' exits and entries. A teleport that lands at home is neither."""
    exits = link_exits + np.maximum(teleported * (1 - landing), 0)
    return exits, link_entries + np.maximum((total_teleported - teleported) * landing, 0)
