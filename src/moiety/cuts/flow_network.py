"""What flows on one graph have in common, and the choice of algorithm and of precision for each.

Kernels count in 64-bit whole units, so they always end, and never lose a small flow beside a large one. The
unit comes from a bound on the flow. Capacities round up, so an answer is itself a bound: where it shows that
the unit was too coarse, the query is solved again.
"""

import math
from functools import cached_property
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from moiety.core._team import Team
from moiety.core.adjacency import Adjacency
from moiety.core.arrays import Array, Positions
from moiety.core.graph import Graph
from moiety.cuts._dinitz import Search, SparseFlow
from moiety.cuts._network import Network, add_reverses
from moiety.cuts._preflow import Preflow

_BITS = 61  # an undirected edge has room for twice its capacity, and sums need a little more
_SPARE_BITS = 10
_BEYOND_FLOATS = 1024 + 64
# Pseudoflow needs several sweeps over the network, so a search that gives up after these has wasted little.
_SEARCH_SWEEPS = 2.0
_SMALL_ARCS = 2000
_FEW_PATHS = 16
_TWO_WAY_SHARE = 0.25


class Solution(NamedTuple):
    flow: SparseFlow | Preflow
    shift: int
    """A unit is 2 ** -shift."""


class FlowNetwork:
    """Keeps no reference to its graph, so that it can be cached for as long as that lives."""

    def __init__(self, graph: Graph, team: Team) -> None:
        self._weights = graph.weights
        self.is_given: Array | None = None
        """In a directed graph, which arcs are its own and not added reverses."""
        indptr, heads, forward, backward = graph.indptr, graph.indices, graph.weights, graph.weights
        if graph.directed and graph.n_edges:
            rows, transpose = graph._adjacency.rows, graph._adjacency.transpose(team).rows
            indptr, heads, forward, backward, self.is_given = add_reverses(rows, transpose, team)
        self._network = Network(indptr, heads, forward, backward)
        self._n_nodes, self._n_arcs = graph.n_nodes, len(heads)
        self._n_two_way = 2 * len(graph.indices) - len(heads)
        self._reverse: Array | None = None
        self._idle: list[Search] = []

    def solve(self, sources: Positions, targets: Positions, team: Team) -> Solution:
        """Return a maximum flow between two sets of distinct nodes. It is always below 2 ** bound."""
        most = min(self._network.capacity_at(sources, False), self._network.capacity_at(targets, True))
        most *= 1 + 1e-6  # the sums were rounded
        bound = math.frexp(most)[1] + (most < 1e-300) if most < math.inf else _BEYOND_FLOATS
        while True:
            flow, shift = solution = self._solve_below(bound, sources, targets, team)
            tighter = flow.value.bit_length() - shift
            could_be_exact = shift < 0 and tighter < min(bound, _BITS + 1)
            if not (could_be_exact or tighter <= bound - _SPARE_BITS):
                return solution
            if flow.value == 0 or (shift >= 0 and self.is_integral):
                return solution
            bound = tighter

    @cached_property
    def is_integral(self) -> bool:
        return self._weights is None or np.array_equal(self._weights, np.floor(self._weights))

    def _solve_below(self, bound: int, sources: Positions, targets: Positions, team: Team) -> Solution:
        shift = _BITS - bound
        # Without weights, a small flow has few paths, and each takes one sweep at most.
        has_few_paths = self._weights is None and 2**bound <= _FEW_PATHS
        sweeps = _SEARCH_SWEEPS if _SMALL_ARCS < self._n_arcs < 2**32 and not has_few_paths else math.inf
        is_wide = sweeps < math.inf and self._touch_much(sources, targets)
        flow = None if is_wide else self._search(sources, targets, shift, bound, sweeps, team)
        if flow is not None:
            return Solution(flow, shift)
        # Pseudoflow fills all the terminals' arcs at once, and their sum needs bits of its own.
        ends = ((sources, False), (targets, True))
        total = max(self._network.capacity_at(nodes, entering, bound, True) for nodes, entering in ends)
        coarser = shift - max(math.frexp(total)[1], 0)
        if coarser < 0 <= shift:
            flow = self._search(sources, targets, shift, bound, math.inf, team)
            assert flow is not None
            return Solution(flow, shift)
        if self._reverse is None:
            self._reverse = self._network.reverse_arcs(team)
        # Forests are slow on networks that flow one way, such as matchings.
        interleaved = is_wide and self._n_two_way >= _TWO_WAY_SHARE * self._n_arcs
        preflow = Preflow(self._network, self._reverse, sources, targets, coarser, bound, interleaved, team)
        return Solution(preflow, coarser)

    def _touch_much(self, sources: Positions, targets: Positions) -> bool:
        """Return whether both ends have arcs to a good part of the nodes, as in segmentation."""
        return 16 * min(self._network.n_arcs_at(sources), self._network.n_arcs_at(targets)) > self._n_nodes

    def _search(
        self, sources: Positions, targets: Positions, shift: int, bound: int, sweeps: float, team: Team
    ) -> SparseFlow | None:
        try:
            search = self._idle.pop()
        except IndexError:
            search = Search(self._network)
        flow = search.solve(sources, targets, shift, bound, sweeps, team)
        self._idle.append(search)
        return flow


_networks: tuple[WeakKeyDictionary[Adjacency, FlowNetwork], ...] = (WeakKeyDictionary(), WeakKeyDictionary())


def network_of(graph: Graph, team: Team) -> FlowNetwork:
    known = _networks[graph.directed]
    network = known.get(graph._adjacency)
    if network is None:
        network = known[graph._adjacency] = FlowNetwork(graph, team)
    return network
