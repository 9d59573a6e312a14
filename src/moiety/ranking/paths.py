"""A graph made ready for counting shortest paths."""

from functools import cached_property

import numpy as np

from moiety.core._rows import Rows
from moiety.core._team import Team
from moiety.core.arrays import Floats
from moiety.core.checks import check_choice
from moiety.core.errors import InputError
from moiety.core.graph import Graph
from moiety.ranking._betweenness import PathCounter

_LEAST_RATIO = 1e-290


class ShortestPaths:
    """Scores are by node or by edge, and count each ordered pair."""

    def __init__(self, graph: Graph, lengths: str | None, by_edge: bool, team: Team) -> None:
        self.graph, self.by_edge, self.team = graph, by_edge, team
        self.n_scores = graph.n_edges if by_edge else graph.n_nodes
        arc_lengths = _arc_lengths(graph, lengths)
        self.by_hops = arc_lengths is None
        self.forward = self.backward = Rows(graph.indptr, graph.indices, arc_lengths)
        if graph.directed:
            self.backward = graph._adjacency.transpose(team).rows

    @cached_property
    def counter(self) -> PathCounter:
        return PathCounter(self.forward, self.backward, self.by_edge, self.team)

    def count(self, sources: Floats, targets: Floats | None = None, reports: bool = True) -> Floats:
        """Count pair (s, t) sources[s] * targets[t] times."""
        targets = np.ones(len(sources)) if targets is None else targets
        return self.counter.count(sources, targets, self.n_scores, reports)


def _arc_lengths(graph: Graph, lengths: str | None) -> Floats | None:
    """Return lengths of at most 1, so that no route overflows, or None if hops rank the routes alike."""
    check_choice(lengths, "lengths", (None, "hops", "weights", "inverse"))
    weights = graph.weights
    if weights is None or lengths == "hops":
        return None
    if lengths is None:
        raise InputError(
            'the graph is weighted, so say how long its edges are: `lengths="inverse"` if strong ties are '
            'short, `lengths="weights"` if the weights are distances, or `lengths="hops"` to ignore them'
        )
    if graph.n_loops:
        # A loop lies on no shortest path, so its weight must not matter.
        is_loop = graph._adjacency.sources() == graph.indices
        weights = np.where(is_loop, weights[~is_loop].max(initial=0) or 1.0, weights)
    least, most = weights.min(initial=np.inf), weights.max(initial=0)
    if least < most * _LEAST_RATIO or least == 0:
        arc = int(weights.argmin())
        source, target = graph._names[graph._adjacency.sources()[arc]], graph._names[graph.indices[arc]]
        problem = "lengths need weights above 0" if least == 0 else f"that vanishes beside {most:g}"
        raise InputError(f"the edge from {source!r} to {target!r} has the weight {least:g}, but {problem}")
    if least >= most:
        return None
    scaled: Floats = least / weights if lengths == "inverse" else weights / most
    return scaled
