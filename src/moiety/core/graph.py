"""The graph."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import replace
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

import numpy as np

from moiety.core.adjacency import Adjacency, merge_edges
from moiety.core.arrays import Array, Floats, Offsets, Positions, read_only
from moiety.core.checks import check_choice, check_number
from moiety.core.errors import InputError
from moiety.core.names import Names, name_array
from moiety.core.numbering import check_weights, edge_array, number_ends, number_names
from moiety.core.per_node import PartitionLike, PerNode, community_labels, node_values
from moiety.core.report import Report
from moiety.core.threads import start_team

if TYPE_CHECKING:
    from numpy.typing import ArrayLike
    from scipy.sparse import csr_array

_MODES = ("all", "in", "out")


class Graph:
    """An immutable network in compressed sparse rows.

    Make one with `Graph.from_edges`, `as_graph`, `read` or a generator. An undirected edge is stored in
    both of its rows, and a loop once.
    """

    __slots__ = ("_adjacency", "_directed", "_names", "_node_data", "_physical", "_report", "_side")

    def __init__(
        self,
        adjacency: Adjacency,
        names: Names,
        directed: bool,
        report: Report | None = None,
        node_data: Mapping[str, Array] | None = None,
        side: Array | None = None,
        physical: tuple[Names, Positions] | None = None,
    ) -> None:
        if not isinstance(adjacency, Adjacency):
            raise TypeError("make a Graph with Graph.from_edges, as_graph or read")
        self._adjacency = adjacency
        self._names = names
        self._directed = directed
        self._report = report or Report()
        self._node_data = {key: read_only(column) for key, column in (node_data or {}).items()}
        self._side = None if side is None else read_only(side)
        self._physical = physical

    @classmethod
    def from_edges(
        cls,
        edges: Iterable[Any],
        weights: ArrayLike | None = None,
        *,
        directed: bool = False,
        nodes: int | Iterable[Hashable] | None = None,
        repeats: str | None = None,
        n_threads: int | None = None,
    ) -> Graph:
        """Build a graph from an (m, 2) array, or from pairs of names. Takes O(n + m) time.

        Integer names are sorted, and others keep their order of first appearance. `nodes`, a count or a
        list of names, fixes the set and the order instead, isolated nodes included.

        Unweighted repeats collapse and weighted repeats add; `repeats="sum"` counts the former and
        `"first"` drops the latter. An undirected list that gives every edge both ways with equal weight
        counts each once.

        >>> Graph.from_edges([("b", "a"), ("a", "c")]).names.tolist()
        ['b', 'a', 'c']
        """
        team = start_team(n_threads)
        ends = edge_array(edges)
        values = None if weights is None else check_weights(weights, ends)
        ends, names = number_ends(ends, None if nodes is None else Names.from_argument(nodes, "nodes"), team)
        adjacency, report = merge_edges(
            ends[:, 0], ends[:, 1], values, len(names), team, directed=bool(directed), repeats=repeats
        )
        return cls(adjacency, names, bool(directed), report)

    def __reduce__(self) -> tuple[Any, ...]:
        state = self._adjacency, self._names, self._directed, self._report, self._node_data, self._side
        return Graph, (*state, self._physical)

    def __repr__(self) -> str:
        kind = ("directed" if self.directed else "undirected") + (", weighted" if self.weighted else "")
        return f"<Graph: {self.n_nodes:,} nodes, {self.n_edges:,} edges, {kind}>"

    @property
    def n_nodes(self) -> int:
        return self._adjacency.n_nodes

    @property
    def n_edges(self) -> int:
        return self._adjacency.n_edges(self._directed)

    @property
    def n_loops(self) -> int:
        return self._adjacency.n_loops

    @property
    def directed(self) -> bool:
        return self._directed

    @property
    def weighted(self) -> bool:
        return self._adjacency.weights is not None

    @property
    def indptr(self) -> Offsets:
        return self._adjacency.indptr

    @property
    def indices(self) -> Positions:
        return self._adjacency.indices

    @property
    def weights(self) -> Floats | None:
        """The weight of each entry of `indices`, or None. `edge_weights` has one for each edge."""
        return self._adjacency.weights

    @property
    def names(self) -> Array:
        """The nodes' names, in the order of every per-node array."""
        return self._names.values

    @property
    def node_data(self) -> Mapping[str, Array]:
        return MappingProxyType(self._node_data)

    @property
    def report(self) -> Report:
        """What was merged or assumed in making this graph."""
        return self._report

    @property
    def side(self) -> Array | None:
        """Each node's side, 0 or 1, in a two-mode graph; otherwise None."""
        return self._side

    @property
    def physical(self) -> Array | None:
        """The name of each node's physical node, in a graph of state nodes; otherwise None."""
        return None if self._physical is None else read_only(self._physical[0].values[self._physical[1]])

    def with_physical(self, physical: PerNode) -> Graph:
        """Return the same graph as states, given the name of each one's physical node."""
        given = name_array(node_values(physical, self._names, self._node_data, "physical"))
        places, names = number_names(given)
        owners = names, places
        return Graph(
            self._adjacency, self._names, self.directed, self.report, self._node_data, self.side, owners
        )

    def index(self, names: Iterable[Hashable]) -> Positions:
        """Return the positions of the nodes with these names."""
        return self._names.index(names)

    def edges(self) -> Positions:
        """Return each edge once, as an (m, 2) array of positions. Per-edge results follow this order."""
        sources, once = self._each_edge_once()
        return np.column_stack((sources[once], self.indices[once]))

    def edge_weights(self) -> Floats:
        """Return the weights in the order of `edges`; ones if the graph is unweighted."""
        return np.ones(self.n_edges) if self.weights is None else self.weights[self._each_edge_once()[1]]

    def degrees(self, mode: str = "all") -> Offsets:
        """Count each node's edges: "all", "in" or "out". A loop has two ends."""
        return self.unweighted().strengths(mode).astype(np.int64)

    def strengths(self, mode: str = "all") -> Floats:
        """Add up the weights of each node's edges: "all", "in" or "out". A loop has two ends."""
        check_choice(mode, "mode", _MODES)
        rows, team = self._adjacency.rows, start_team()
        if self.directed and mode == "in":
            return rows.column_sums(team, scaled=False)
        sums = rows.row_sums(team, loop_count=2 if self.n_loops and not self.directed else 1, scaled=False)
        return sums + rows.column_sums(team, scaled=False) if self.directed and mode == "all" else sums

    def unweighted(self) -> Graph:
        """Return the same edges without their weights."""
        return self._reweighted(None) if self.weighted else self

    def filtered(self, *, loops: bool = True, min_weight: float = 0.0) -> Graph:
        """Return the same nodes, without the loops or without the edges that weigh less."""
        if check_number(min_weight, "min_weight") == 0 and (loops or self.n_loops == 0):
            return self
        dropped = (np.ones(len(self.indices)) if self.weights is None else self.weights) < min_weight
        if not loops:
            dropped |= self._adjacency.sources() == self.indices
        return self._with(self._adjacency.without(np.flatnonzero(dropped)), self.directed)

    def to_undirected(self, combine: str = "sum", *, n_threads: int | None = None) -> Graph:
        """Return the graph without direction.

        Two opposite arcs become one edge with their "sum", "max" or "min", so under "sum" an unweighted
        mutual pair weighs 2. An arc without a reverse keeps its weight.
        """
        check_choice(combine, "combine", ("sum", "max", "min"))
        if not self.directed:
            return self._with(self._adjacency, False, replace(self.report, direction_assumed=False))
        sources, targets, weights = self._adjacency.sources(), self.indices, self.weights
        if combine == "sum":
            weights = self.edge_weights()
        elif weights is not None:
            order = np.argsort(-weights if combine == "max" else weights)
            sources, targets, weights = sources[order], targets[order], weights[order]
        team = start_team(n_threads)
        adjacency = Adjacency.from_edges(
            sources, targets, weights, self.n_nodes, team, mirror=True, add_repeats=combine == "sum"
        )
        graph = self._with(adjacency, False)
        return graph if self.weighted or graph.n_edges < self.n_edges else graph.unweighted()

    def subgraph(self, names: Iterable[Hashable]) -> Graph:
        """Return these nodes, in this graph's order, and the edges among them."""
        kept = np.unique(self.index(names))
        places = np.full(self.n_nodes, -1, np.int32)
        places[kept] = np.arange(len(kept), dtype=np.int32)
        sources, arcs = self._adjacency.arcs_from(kept)
        sources, targets = places[sources], places[self.indices[arcs]]
        inside = targets >= 0
        weights = None if self.weights is None else self.weights[arcs[inside]]
        return Graph(
            Adjacency.from_edges(
                sources[inside], targets[inside], weights, len(kept), start_team(), mirror=False
            ),
            Names.of(self.names[kept]),
            self.directed,
            self.report,
            {key: column[kept] for key, column in self._node_data.items()},
            None if self.side is None else self.side[kept],
            None if self._physical is None else (self._physical[0], self._physical[1][kept]),
        )

    def quotient(self, partition: PartitionLike) -> Graph:
        """Return the graph of communities, numbered by falling size.

        Weights add up, the edges inside a community become its loop, and `node_data["size"]` counts members.
        """
        labels, sizes = community_labels(partition, self._names, self._node_data)
        ends = labels[self.edges()]
        adjacency = Adjacency.from_edges(
            ends[:, 0], ends[:, 1], self.edge_weights(), len(sizes), start_team(), mirror=not self.directed
        )
        return Graph(adjacency, Names(len(sizes)), self.directed, self.report, {"size": sizes})

    def to_scipy(self) -> csr_array:
        """Return a copy as a sparse adjacency matrix, whose rows are the sources."""
        from scipy.sparse import csr_array

        data = np.ones(len(self.indices)) if self.weights is None else self.weights
        indptr = self.indptr.astype(np.int32) if len(self.indices) < 2**31 else self.indptr
        return csr_array((data, self.indices, indptr), shape=(self.n_nodes, self.n_nodes), copy=True)

    def _each_edge_once(self) -> tuple[Positions, Array | slice]:
        sources = self._adjacency.sources()
        return sources, slice(None) if self.directed else sources <= self.indices

    def _reweighted(self, weights: Floats | None) -> Graph:
        """Return the same arcs with these weights, which without direction must be symmetric."""
        return self._with(Adjacency(self.indptr, self.indices, weights, self.n_loops), self.directed)

    def _with(self, adjacency: Adjacency, directed: bool, report: Report | None = None) -> Graph:
        about_nodes = self._node_data, self.side, self._physical
        return Graph(adjacency, self._names, directed, report or self.report, *about_nodes)


def require_known_direction(graph: Graph, method: str) -> None:
    """Refuse to follow flow over a graph whose direction was guessed."""
    if graph.report.direction_assumed:
        raise InputError(
            f"{method} depends on direction, and the file does not say whether it has one: "
            "read it with `directed=True` or `directed=False`"
        )
