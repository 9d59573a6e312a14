"""The maximum flow, and the minimum cut, between sources and targets."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from moiety.core._team import Team
from moiety.core.adjacency import Adjacency
from moiety.core.arrays import Array, Floats, Positions, read_only
from moiety.core.convert import GraphLike, as_graph
from moiety.core.cut import Cut
from moiety.core.errors import InputError
from moiety.core.graph import Graph
from moiety.core.progress import Progress
from moiety.core.report import Report
from moiety.core.terminals import Terminals, find_terminals
from moiety.core.threads import start_team
from moiety.cuts.flow_network import Solution, network_of


@dataclass(frozen=True, eq=False, repr=False)
class FlowCut(Cut):
    """The cut of a maximum flow. `_nodes` are the sources: a side can be far larger than the search was."""

    _targets: Positions
    _n_threads: int | None

    @cached_property
    def _solution(self) -> Solution:
        """Set by `max_flow`. A pickle leaves it out, as solving again gives the same bits."""
        team = start_team(self._n_threads)
        return network_of(self._graph, team).solve(self._nodes, self._targets, team)

    @cached_property
    def side(self) -> Array:
        return read_only(self._solution.flow.side(start_team(self._n_threads)))

    @cached_property
    def positions(self) -> Positions:
        return read_only(np.flatnonzero(self.side).astype(np.int32))

    @cached_property
    def flows(self) -> Floats:
        graph, team = self._graph, start_team(self._n_threads)
        is_given = network_of(graph, team).is_given
        units = self._solution.flow.flows(team)[graph._each_edge_once()[1] if is_given is None else is_given]
        capacities = graph.edge_weights()
        with np.errstate(over="ignore", under="ignore"):
            flows: Floats = np.ldexp(units.astype(np.float64), -self._solution.shift)
        return read_only(np.clip(flows, 0 if graph.directed else -capacities, capacities, out=flows))

    def flow_graph(self) -> Graph:
        """Return the same nodes and the edges in use, directed along the flow and weighted by it."""
        used = np.flatnonzero(self.flows)
        ends, flows = self._graph.edges()[used], self.flows[used]
        tails, heads = np.where(flows[:, None] < 0, ends[:, ::-1], ends).T
        team = start_team(self._n_threads)
        return self._graph._with(
            Adjacency.from_edges(tails, heads, abs(flows), len(self), team, mirror=False), True, Report()
        )


def max_flow(
    graph: GraphLike,
    source: Terminals = None,
    target: Terminals = None,
    *,
    n_threads: int | None = None,
    progress: Progress = None,
) -> FlowCut:
    """Return the greatest flow from `source` to `target`, and the minimum cut that stops it.

    Weights are capacities, and an undirected edge carries flow either way. The result has the flow's `value`.
    Its `side` is the smallest source side of any minimum cut, and its `flows` follow `graph.edges()`: below 0
    where an undirected edge is used from its second node to its first.

    Whole capacities give an exact answer, for any flow below 2**60. Others are rounded up, each by
    about the last bit of the answer.

    A graph keeps the set-up of its first query, so later ones cost only their search. The worst case is
    O(n^2 m) time; in a small world, a query usually sees only the terminals' surroundings.

    Parameters
    ----------
    source, target
        A name, or a list or set of names. By default, the nodes that `node_data["terminal"]` marks with 1
        and with -1, as it does in a graph read from a DIMACS file.

    Examples
    --------
    >>> from moiety import karate
    >>> cut = max_flow(karate(), 0, 33)
    >>> cut.value, len(cut.members)
    (22.0, 16)
    """
    graph = graph if type(graph) is Graph else as_graph(graph, n_threads=n_threads)
    sources, targets = find_terminals(graph, source, target)
    with start_team(n_threads, progress, "Maximum flow") as team:
        return flow_cut(graph, sources, targets, team)


def flow_cut(graph: Graph, sources: Positions, targets: Positions, team: Team) -> FlowCut:
    """Solve for two sets of positions that are neither empty nor overlapping."""
    network = network_of(graph, team)
    flow, shift = solution = network.solve(sources, targets, team)
    try:
        value = math.ldexp(flow.value, -shift)
    except OverflowError:
        raise InputError("the flow is more than a float can hold: scale the weights down") from None
    if value >= 2**53 and shift >= 0 and value != flow.value >> shift and network.is_integral:
        value = flow.value >> shift
    cut = FlowCut(graph._names, graph, sources, value, targets, team.n_threads)
    vars(cut)["_solution"] = solution
    return cut
