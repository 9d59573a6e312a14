"""The subset of least conductance, by maximum flows (Lang and Rao, 2004).

Tie each member of a set S to a source by cut(S) * volume(u), and multiply its edges by volume(S). A minimum
cut between the source and the outside then holds a subset with a lower ratio, if there is one. Many sets
share one network, so that small ones cost no more in Python than one large one.
"""

from itertools import pairwise

import numpy as np

from moiety.core._team import Team
from moiety.core.adjacency import Adjacency
from moiety.core.arrays import Array, Floats, Offsets, Positions
from moiety.core.graph import Graph
from moiety.core.names import Names
from moiety.cuts.maximum_flow import flow_cut

_BATCH_ARCS = 1 << 14
_LEAST_GAIN = 1e-12


def improve_sets(
    graph: Graph, nodes: Positions, starts: Offsets, n_fixed: Offsets, team: Team
) -> tuple[Array, Floats, Floats]:
    """Return which listed nodes stay, and each set's scaled cut and volume. Its first `n_fixed` stay."""
    n_arcs = np.add.reduceat(graph.indptr[nodes + 1] - graph.indptr[nodes], starts[:-1])
    firsts = np.unique((np.cumsum(n_arcs) - n_arcs) // _BATCH_ARCS, return_index=True)[1]
    results = []
    for first, last in pairwise([*firsts.tolist(), len(n_arcs)]):
        bounds = starts[first : last + 1]
        batch = _Batch(graph, nodes[bounds[0] : bounds[-1]], bounds - bounds[0], n_fixed[first:last])
        results.append(batch.improve(team))
    kept, cuts, volumes = map(np.concatenate, zip(*results, strict=True))
    return kept, cuts, volumes


class _Batch:
    """Sets side by side. A member goes by its place in their list, and the outside by the next place."""

    def __init__(self, graph: Graph, nodes: Positions, starts: Offsets, n_fixed: Offsets) -> None:
        self.n, self.n_sets = len(nodes), len(n_fixed)
        self.owners = np.repeat(np.arange(self.n_sets), np.diff(starts))
        self.fixed = np.arange(self.n) < (starts[:-1] + n_fixed)[self.owners]
        arcs = graph._adjacency.arcs_from(nodes)[1]
        self.tails = np.repeat(np.arange(self.n), graph.indptr[nodes + 1] - graph.indptr[nodes])
        keys = self.owners * graph.n_nodes + nodes
        wanted, order = self.owners[self.tails] * graph.n_nodes + graph.indices[arcs], np.argsort(keys)
        found = order[np.minimum(keys[order].searchsorted(wanted), self.n - 1)]
        self.heads = np.where(keys[found] == wanted, found, self.n)
        scale = graph._adjacency.rows.scale
        self.weights = np.ones(len(arcs)) if graph.weights is None else graph.weights[arcs] * scale
        self.volumes = np.bincount(self.tails, self.weights * (1 + (self.tails == self.heads)), self.n)

    def improve(self, team: Team) -> tuple[Array, Floats, Floats]:
        kept = np.ones(self.n, bool)
        cuts, volumes = self._weigh(kept)
        active = cuts > 0
        while (free := kept & active[self.owners] & ~self.fixed).any():
            smaller = (kept & ~free) | (free & self._source_side(kept, free, cuts, volumes, team))
            new_cuts, new_volumes = self._weigh(smaller)
            active = new_cuts * volumes < (1 - _LEAST_GAIN) * cuts * new_volumes
            kept = np.where(active[self.owners], smaller, kept)
            cuts, volumes = np.where(active, new_cuts, cuts), np.where(active, new_volumes, volumes)
            team.advance(team.fraction)
        return kept, cuts, volumes

    def _weigh(self, kept: Array) -> tuple[Floats, Floats]:
        leaving = self.weights * (kept[self.tails] & ~np.append(kept, False)[self.heads])
        cuts = np.bincount(self.owners[self.tails], leaving, self.n_sets)
        return cuts.astype(np.float64), np.bincount(self.owners, self.volumes * kept).astype(np.float64)

    def _source_side(self, kept: Array, free: Array, cuts: Floats, volumes: Floats, team: Team) -> Array:
        target, source = self.n, self.n + 1
        members = np.flatnonzero(free)
        places = np.append(np.where(kept, source, target), target)
        places[members] = members
        tails, heads = self.tails, places[self.heads]
        once = np.flatnonzero(free[tails] & (tails < heads))
        tails, heads = np.r_[tails[once], members], np.r_[heads[once], np.full(len(members), source)]
        factors = np.r_[volumes[self.owners[self.tails[once]]], cuts[self.owners[members]]]
        capacities = factors * np.r_[self.weights[once], self.volumes[members]]
        adjacency = Adjacency.from_edges(tails, heads, capacities, self.n + 2, team, mirror=True)
        ends = np.array([[source], [target]], np.int32)
        return flow_cut(Graph(adjacency, Names(self.n + 2), False), ends[0], ends[1], team).side[: self.n]
