"""The network community profile (Leskovec, Lang, Dasgupta and Mahoney, 2009)."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from moiety.core._team import Team
from moiety.core.arrays import Array, Floats, Offsets, Positions
from moiety.core.checks import check_integer, check_seed
from moiety.core.convert import GraphLike
from moiety.core.cut import Cut
from moiety.core.errors import InputError
from moiety.core.graph import Graph
from moiety.core.progress import Progress
from moiety.core.results import TableResult
from moiety.core.threads import start_team
from moiety.cuts._laplacian import fill_random
from moiety.cuts._push import push_and_sweep
from moiety.cuts._sweep import sweep
from moiety.cuts.eigen import lowest_eigenvectors, rising_order
from moiety.cuts.levels import Level, Step, undirected
from moiety.generators.rewiring import rewire
from moiety.quality.boundaries import Boundaries, cut_weight
from moiety.structure.connectivity import components

_N_VECTORS, _VECTOR_TOLERANCE = 4, 0.03
_DAMPING = 0.95
_PUSH_TOLERANCES = (1e-2, 2e-3, 4e-4, 8e-5, 1.6e-5, 3e-6)
_PUSHED_PER_ARC, _LEAST_PUSHED = 10, 1e6
# Sizes are cut into bands, each this many times as high as the last, and the best of each band is improved.
_BAND = 1.6
# A sweep subtracts as it goes, so rounding may be much of any conductance below this.
_FAINT = 1e-8


@dataclass(frozen=True, eq=False, repr=False)
class Profile(TableResult):
    """The least conductance found at each size, from 1 to half of the nodes, and the sets that have it."""

    _graph: Graph
    conductances: Floats
    _owners: Positions
    """For each size, which of the orders begins with its set."""
    _orders: dict[int, Positions]
    rewired: Profile | None

    def __post_init__(self) -> None:
        self.conductances.setflags(write=False)

    @property
    def sizes(self) -> Offsets:
        return np.arange(1, len(self.conductances) + 1)

    def cut(self, size: int) -> Cut:
        """Return the best set of this many nodes."""
        size = check_integer(size, "size", 1, len(self.conductances))
        nodes = self._orders[self._owners[size - 1]][:size]
        side = np.zeros(self._graph.n_nodes, bool)
        side[nodes] = True
        return Cut(self._names, self._graph, nodes, cut_weight(self._graph, side, start_team()))

    def best(self) -> Cut:
        """Return the set of least conductance at any size."""
        return self.cut(int(self.conductances.argmin()) + 1)

    def to_dict(self) -> dict[int, float]:
        """Return a dictionary from size to conductance."""
        return dict(enumerate(self.conductances.tolist(), 1))

    def _table(self) -> tuple[dict[str, Array], dict[str, Array]]:
        columns: dict[str, Array] = {"size": self.sizes, "conductance": self.conductances}
        if self.rewired is not None:
            # Its largest component may be too small to have every size.
            columns["rewired"] = np.full(len(self.conductances), np.nan)
            columns["rewired"][: len(self.rewired.conductances)] = self.rewired.conductances
        firsts = np.zeros(max(self._orders) + 1, np.int32)
        firsts[list(self._orders)] = [order[0] for order in self._orders.values()]
        return {"member": firsts[self._owners]}, columns

    def __repr__(self) -> str:
        least, size = self.conductances.min(), self.conductances.argmin() + 1
        return f"<Profile: sizes 1 to {len(self.conductances):,}; least conductance {least:.4g} at {size:,}>"


def community_profile(
    graph: GraphLike,
    *,
    rewired: bool = False,
    trials: int = 3,
    seed: int = 0,
    n_threads: int | None = None,
    progress: Progress = None,
) -> Profile:
    """Return the least conductance that can be found at each size, in an undirected graph.

    Candidates come from eigenvectors, from pushes around random seeds and from the groups of a multilevel
    coarsening; the best at each scale are then improved, grown and shrunk. Each value is that of a real set,
    so the true profile lies at or below it. `trials` repeats the random searches, and `rewired` adds the
    profile of the largest component of `rewire(graph)`. A trial takes about O(m log n) time.

    >>> from moiety import karate
    >>> community_profile(karate().unweighted())
    <Profile: sizes 1 to 17; least conductance 0.1282 at 17>
    """
    graph = undirected(graph, "the community profile", n_threads)
    trials, seed = check_integer(trials, "trials", 1, 10**6), check_seed(seed)
    if graph.n_nodes < 2:
        raise InputError(f"a profile needs two nodes, and the graph has {graph.n_nodes}")
    other = None
    if rewired:
        shuffled = rewire(graph, seed=seed, n_threads=n_threads, progress=progress)
        if len(largest := components(shuffled, n_threads=n_threads).members(0)) > 1:
            shuffled = shuffled.subgraph(largest)
        other = community_profile(shuffled, trials=trials, seed=seed, n_threads=n_threads, progress=progress)
    with start_team(n_threads, progress, "Community profile") as team:
        search = _Search(Level.of(graph, team), team)
        search.sweep_eigenvectors(seed, 1 / (trials + 2))
        for trial in range(trials):
            key = (seed + (trial << 40)) % 2**64
            search.push_from_seeds(key)
            search.coarsen(key)
            team.advance((trial + 2) / (trials + 2))
        search.improve_the_best()
        if graph.weights is not None:
            search.recount_faint_cuts(graph)
    return Profile(graph._names, graph, search.least, search.owners, search.orders, other)


class _Search:
    """The best sets so far, each the beginning of an order."""

    def __init__(self, level: Level, team: Team) -> None:
        self.level, self.team, self.half = level, team, level.n_nodes // 2
        self.least, self.owners = np.full(self.half, np.inf), np.zeros(self.half, np.int32)
        self.orders: dict[int, Positions] = {}
        self.n_orders = 0
        tops = np.ceil(self.half / _BAND ** np.arange(math.log(self.half, _BAND) + 1)).astype(np.int64)
        self.band_ends = np.unique(np.r_[0, tops])

    def sweep_eigenvectors(self, seed: int, share: float) -> None:
        labels, sizes = self.level.components(self.team)
        # The small components come first, from the smallest up.
        order = np.argsort(-labels, kind="stable").astype(np.int32)
        self._offer_both_ends(order)
        if sizes[0] > 1:
            others, largest = order[: -sizes[0]], order[-sizes[0] :]
            part, count = self.level.part(largest, self.team), min(_N_VECTORS + 1, len(largest))
            vectors = lowest_eigenvectors(
                part, labels[largest], count, _VECTOR_TOLERANCE, seed, self.team, share
            )[1]
            for vector in vectors[1:]:
                ranked = largest[rising_order(vector / part.roots)]
                self._offer_both_ends(np.r_[ranked, others])

    def push_from_seeds(self, key: int) -> None:
        level, n_arcs = self.level, len(self.level.graph.indices)
        draws = np.empty((1, level.n_nodes))
        for scale, tol in enumerate(_PUSH_TOLERANCES):
            # From here on a walk would cover the graph.
            if scale and tol * n_arcs < 0.1:
                break
            fill_random(draws, key, scale)
            n_queries = math.ceil(max(_PUSHED_PER_ARC * n_arcs, _LEAST_PUSHED) * tol * (1 - _DAMPING))
            seeds = rising_order(draws[0])[:n_queries]
            starts, tolerances = np.arange(len(seeds) + 1), np.full(len(seeds), tol)
            limits = _DAMPING, self.half, math.inf, True
            starts, nodes, found, _ = push_and_sweep(
                level.rows, float(level.volumes.sum()), seeds, starts, tolerances, *limits, self.team
            )
            owners = np.repeat(np.arange(len(seeds)), np.diff(starts))
            places, least = np.arange(len(nodes)) - starts[owners], self.least.copy()
            np.minimum.at(least, places, found)
            for query in np.unique(owners[(found == least[places]) & (found < self.least[places])]):
                rows = slice(starts[query], starts[query + 1])
                self._offer(nodes[rows], found[rows])

    def coarsen(self, key: int) -> None:
        """Improve the best group in each band of sizes, on its way down through the levels."""
        steps = list(self.level.coarsen(np.zeros(self.level.n_nodes, bool), self.half, key, self.team))
        best: dict[int, tuple[float, int, int]] = {}
        for depth, (level, _, _) in enumerate(steps):
            assert level.counts is not None
            groups = np.arange(level.n_nodes, dtype=np.int32)
            scores = Boundaries.of(level.graph, groups, level.n_nodes, self.team).conductances()
            bands, least = self.band_ends.searchsorted(level.counts), np.full(len(self.band_ends), np.inf)
            np.minimum.at(least, bands, scores)
            winners = np.flatnonzero(scores == least[bands])
            for band, group in dict(zip(bands[winners].tolist(), winners.tolist(), strict=True)).items():
                best[band] = min(best.get(band, (np.inf, 0, 0)), (scores[group], depth, group))
        for band, (_, depth, group) in best.items():
            self._improve(steps[: depth + 1], np.arange(steps[depth].level.n_nodes) == group, band)

    def improve_the_best(self) -> None:
        for band in range(1, len(self.band_ends)):
            first = self.band_ends[band - 1]
            place = first + self.least[first : self.band_ends[band]].argmin()
            side = np.zeros(self.level.n_nodes, bool)
            side[self.orders[self.owners[place]][: place + 1]] = True
            self._improve([], side, band)

    def recount_faint_cuts(self, graph: Graph) -> None:
        faint = np.flatnonzero(self.least < _FAINT)
        volumes = graph._adjacency.rows.row_sums(self.team, 2, True)
        for owner in np.unique(self.owners[faint]).tolist():
            places = faint[self.owners[faint] == owner]
            self.least[places] = _prefix_conductances(graph, volumes, self.orders[owner], places + 1)

    def _improve(self, steps: list[Step], side: Array, band: int) -> None:
        """Improve a set within its band, then shrink and grow it greedily to the sizes nearby."""
        least, most = int(self.band_ends[band - 1]) + 1, int(self.band_ends[band])
        side = self.level.descend(steps, side, least, most, True, self.team)
        size, sides = int(np.count_nonzero(side)), self.level.sides(side, True, self.team)
        shed, gained = sides.drain(1, size // 2), sides.drain(0, min(size, self.half - size))
        core, rest = side.copy(), ~side
        core[shed] = rest[gained] = False
        order = np.concatenate(
            (np.flatnonzero(core), shed[::-1], gained, np.flatnonzero(rest)), dtype=np.int32
        )
        self._offer(order, self._conductances(order)[1 : size + len(gained) + 1])

    def _conductances(self, order: Positions) -> Floats:
        return sweep(self.level.rows, self.level.volumes, order, self.team)[1]

    def _offer_both_ends(self, order: Positions) -> None:
        conductances = self._conductances(order)
        self._offer(order, conductances[1 : self.half + 1])
        self._offer(order[::-1], conductances[::-1][1 : self.half + 1])

    def _offer(self, order: Positions, conductances: Floats) -> None:
        better = np.flatnonzero(conductances < self.least[: len(conductances)])
        if len(better):
            displaced = np.unique(self.owners[better])
            self.least[better], self.owners[better] = conductances[better], self.n_orders
            self.orders[self.n_orders] = order[: better[-1] + 1].copy()
            self.n_orders += 1
            for owner in displaced.tolist():
                if not np.any(self.owners[: len(self.orders[owner])] == owner):
                    del self.orders[owner]


def _prefix_conductances(graph: Graph, volumes: Floats, order: Positions, sizes: Offsets) -> Floats:
    """Score the prefixes of these rising sizes by additions alone, which keep the lightest of cuts."""
    assert graph.weights is not None
    n, order = len(sizes), order[: sizes[-1]]
    entries = np.full(graph.n_nodes, n)
    entries[order] = np.repeat(np.arange(n), np.diff(sizes, prepend=0))
    sources, arcs = graph._adjacency.arcs_from(order)
    first, end = entries[sources], entries[graph.indices[arcs]]
    weights, cuts, blocks = graph.weights[arcs] * graph._adjacency.rows.scale, np.zeros(n), np.arange(n)
    # An arc leaves a run of prefixes, which is covered by blocks of 1, 2, 4... as in a segment tree.
    while (is_open := first < end).any():
        first, end, weights = first[is_open], end[is_open], weights[is_open]
        cuts += np.bincount(np.r_[first, end - 1], np.r_[first % 2 * weights, end % 2 * weights], n)[blocks]
        first, end, blocks = (first + 1) // 2, end // 2, blocks // 2
    gains = np.bincount(entries, volumes, n + 1)
    smaller = np.minimum(np.cumsum(gains)[:-1], np.cumsum(gains[::-1])[-2::-1])
    return np.minimum(np.divide(cuts, smaller, out=np.ones(n), where=smaller > 0), 1)
