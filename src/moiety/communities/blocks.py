"""The degree-corrected stochastic block model, fitted by minimum description length."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from moiety.communities._block_model import Units, join_partners, move_units, split_signs
from moiety.core._team import Team
from moiety.core.arrays import Floats, Offsets, Positions
from moiety.core.checks import check_integer, check_seed
from moiety.core.convert import GraphLike, borrow
from moiety.core.errors import InputError
from moiety.core.graph import Graph
from moiety.core.per_node import PartitionLike, community_labels
from moiety.core.progress import Progress
from moiety.core.results import Partition
from moiety.core.threads import start_team

_OBJECTIVE = "description length"
_MOST_EDGES = 2**30 - 1  # counts are 32-bit
_MOST_CELLS = 2**26  # in the dense matrix of blocks
_MOST_BLOCKS = 4096  # that the search chooses by itself, give or take a tenth
_MERGE_WALKS = 8
_SPLIT_WALKS = 12
_SPLIT_PARTS = 64
# Sweeps end at these savings, in nats for each edge: loose while many merges are still to come.
_LOOSE, _TIGHT = 1e-2, 1e-3
# Rounds of improvement end at this share of all that the blocks save.
_LEAST_GAIN = 0.01


def block_model(
    graph: GraphLike,
    n_blocks: int | None = None,
    *,
    trials: int = 1,
    seed: int = 0,
    n_threads: int | None = None,
    progress: Progress = None,
) -> Partition:
    """Find groups of nodes that link alike, whether or not they link to each other.

    Fits the degree-corrected stochastic block model (Peixoto, 2017), directed if the graph is, by searching
    for the least `description_length`, which is the result's `quality`. That also chooses the number of
    blocks, unless `n_blocks` does: a random graph gets one. Weights must be whole numbers, and count as
    repeated edges. No block mixes the sides of a two-mode graph. The best of `trials` searches is returned.
    Each takes a few hundred passes over the edges.

    >>> from moiety import planted_blocks
    >>> graph, _ = planted_blocks([100, 100, 100], (0.0, 0.2), seed=1)
    >>> block_model(graph).sizes.tolist()
    [100, 100, 100]
    """
    graph = borrow(graph, n_threads)
    trials, seed = check_integer(trials, "trials", 1, 2**31), check_seed(seed)
    with start_team(n_threads, progress, "Fitting blocks") as team:
        return fit_blocks(graph, n_blocks, trials, seed, team, 1.0)


def description_length(graph: GraphLike, partition: PartitionLike, *, n_threads: int | None = None) -> float:
    """Return the nats that describe a graph by a block model with these blocks, the model's own included.

    Less is better, and a difference is the log of the odds between two partitions. Takes O(n log n + m) time.

    >>> from moiety import karate
    >>> round(description_length(karate().unweighted(), "club"), 1)
    230.7
    """
    graph = borrow(graph, n_threads)
    labels, sizes = community_labels(partition, graph._names, graph.node_data)
    return _Model(graph, start_team(n_threads)).fit(labels, len(sizes)).length if len(sizes) else 0.0


def fit_blocks(
    graph: Graph, n_blocks: int | None, trials: int, seed: int, team: Team, progress_end: float
) -> Partition:
    """`block_model`, as one part of a call that has its own team."""
    sides = np.zeros(graph.n_nodes, np.int32)
    if graph.side is not None and graph.n_nodes:
        sides += graph.side != graph.side[0]
    if n_blocks is not None:
        if graph.n_nodes == 0:
            raise InputError("`n_blocks=` cannot be met, as the graph has no nodes")
        n_blocks = check_integer(n_blocks, "n_blocks", 1, graph.n_nodes)
        if n_blocks <= sides.max():
            raise InputError(
                "`n_blocks=` must be at least 2, as no block mixes the sides of a two-mode graph"
            )
    if graph.n_nodes == 0:
        return Partition._numbered(graph._names, sides, 0.0, _OBJECTIVE)
    search = _Search(_Model(graph, team), sides, n_blocks, np.random.default_rng(seed), team)
    share = (progress_end - team.fraction) / trials
    best = min((search.run(team.fraction + share) for _ in range(trials)), key=search.rank)
    return Partition._numbered(graph._names, best.labels, best.length, _OBJECTIVE)


class _Fit(NamedTuple):
    length: float
    labels: Positions
    blocks: Units


class _Model:
    """A graph of at least one node, and the terms of its description that the kernel leaves out."""

    def __init__(self, graph: Graph, team: Team) -> None:
        self.n_edges, self.directed = _count_edges(graph), graph.directed
        degrees = graph.strengths("out")
        if graph.directed:
            degrees = np.r_[degrees, -1 - graph.strengths("in")]
        _, which, counts = np.unique(degrees, return_inverse=True, return_counts=True)
        labels = np.where(counts > 1, np.cumsum(counts > 1) - 1, -1).astype(np.int32)
        self.nodes = Units(graph.n_nodes, graph.directed, int(labels.max()) + 1, team)
        back = graph._adjacency.transpose(team) if graph.directed else graph._adjacency
        self.nodes.load(graph._adjacency.rows, back.rows, labels[which].reshape(-1, graph.n_nodes))
        # The factorials of degrees and of repeats are those of the blocks' counts with each node alone.
        self.constant = math.lgamma(graph.n_nodes + 1) + math.log(graph.n_nodes) - self.nodes.cost()

    def prior(self, n_blocks: int) -> float:
        """The cost of the blocks' sizes, and of the counts of edges between them."""
        n_pairs = n_blocks**2 if self.directed else n_blocks * (n_blocks + 1) // 2
        sizes = _log_choose(len(self.nodes) - 1, n_blocks - 1)
        return sizes + _log_choose(n_pairs + self.n_edges - 1, self.n_edges)

    def fit(self, labels: Positions, n_blocks: int) -> _Fit:
        return self.priced(labels, self.nodes.contracted(labels, n_blocks))

    def priced(self, labels: Positions, blocks: Units) -> _Fit:
        return _Fit(self.constant + self.prior(len(blocks)) + blocks.cost(), labels, blocks)


def _count_edges(graph: Graph) -> int:
    total = graph.n_edges
    if graph.weighted:
        weights = graph.edge_weights()
        if len(broken := np.flatnonzero(weights != np.floor(weights))):
            source, target = (graph._names[end] for end in graph.edges()[broken[0]])
            raise InputError(
                f"a block model counts weights as repeated edges, but the edge from {source!r} to {target!r} "
                f"weighs {weights[broken[0]]:g}: round the weights, or drop them with unweighted()"
            )
        total = int(np.minimum(weights, 2.0**31).sum())
    if total > _MOST_EDGES or graph.n_nodes > _MOST_EDGES // 2:
        raise InputError(
            f"a block model takes at most {_MOST_EDGES // 2:,} nodes and {_MOST_EDGES:,} edges, "
            "and counts weights as repeated edges: scale them down, or drop them with unweighted()"
        )
    return total


def _log_choose(n: int, k: int) -> float:
    return math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1)


def _by_group(values: Positions, labels: Positions, n_groups: int) -> Positions:
    """Return the value that each group's members share."""
    shared = np.empty(n_groups, np.int32)
    shared[labels] = values
    return shared


def _join(order: Offsets, partners: Positions, most: int) -> tuple[Positions, int]:
    """Merge in pairs, whose costs are known, unless too many units want the same partners."""
    labels, n_groups = join_partners(order, partners, most, True)
    if len(partners) - n_groups < min(most, len(order)) / 3:
        return join_partners(order, partners, most, False)
    return labels, n_groups


class _Search:
    """Merge upwards from single nodes, split downwards from one block, and improve the better result."""

    def __init__(
        self, model: _Model, sides: Positions, n_blocks: int | None, random: np.random.Generator, team: Team
    ) -> None:
        self.model, self.sides, self.n_blocks, self.random, self.team = model, sides, n_blocks, random, team
        self.plain = model.fit(sides, int(sides.max()) + 1)
        self.fewest = n_blocks or len(self.plain.blocks)

    def rank(self, fit: _Fit) -> tuple[int, float]:
        return abs(len(fit.blocks) - (self.n_blocks or len(fit.blocks))), fit.length

    def run(self, progress_end: float) -> _Fit:
        def keep(fit: _Fit, share: float) -> _Fit:
            self.team.advance(self.team.fraction + share * (progress_end - self.team.fraction))
            return min(best, fit, key=self.rank)

        best, nodes = self.plain, self.model.nodes
        if self.n_blocks == len(best.blocks):
            return best
        # The prior on the matrix leaves room for a few times the square root of the edges, at most.
        n_first = min(int(5 * math.sqrt(self.model.n_edges)), len(nodes) // 2, _MOST_BLOCKS)
        labels, units = deque(self._coarsen(self.sides, max(n_first, 2 * self.fewest)), 1).pop()
        best = keep(self._descend(self.model.priced(labels, units)), 0.3)
        best = keep(self._split(self.plain), 0.2)
        before = self.plain.length if self.n_blocks is None else math.inf
        while before - best.length > _LEAST_GAIN * abs(self.plain.length - best.length) + 1e-6:
            before = best.length
            if 2 * len(best.blocks) <= _MOST_BLOCKS:
                best = keep(self._split(best), 0.15)
            best = keep(self._move_pieces(best), 0.25)
        return keep(self._settle(best, n_warm=20), 1)

    def _key(self) -> int:
        return int(self.random.integers(2**63))

    def _partners(self, units: Units, kinds: Positions, n_walks: int) -> tuple[Positions, Offsets, Floats]:
        """Return each unit's best partner, then the units that have one, by rising cost, and those costs."""
        # A ring through each kind gives a partner to units that walks cannot serve.
        ring = np.argsort(kinds + self.random.random(len(units)) / 2)
        firsts = np.flatnonzero(np.diff(kinds[ring], prepend=-1))
        partners = np.empty(len(units), np.int32)
        partners[ring[1:]] = ring[:-1]
        partners[ring[firsts]] = ring[np.append(firsts[1:], len(units)) - 1]
        costs = units.find_partners(kinds, partners, n_walks, self._key())
        order = np.argsort(costs, kind="stable")[: np.count_nonzero(costs < np.inf)]
        return partners, order, costs[order]

    def _coarsen(self, kinds: Positions, n_wanted: int) -> Iterator[tuple[Positions, Units]]:
        """Yield ever fewer groups, each of one kind, starting with the single nodes."""
        units = self.model.nodes
        labels = np.arange(len(units), dtype=np.int32)
        yield labels, units
        while len(units) > 1.1 * n_wanted:
            partners, order, _ = self._partners(units, kinds, _MERGE_WALKS)
            most = min(math.ceil(0.4 * len(units)), len(units) - n_wanted)
            joined, n = _join(order, partners, most)
            units, labels, kinds = units.contracted(joined, n), joined[labels], _by_group(kinds, joined, n)
            yield labels, units

    def _descend(self, fit: _Fit, n_warm: int = 0) -> _Fit:
        """Merge blocks and move nodes by turns, to a little past the best number of blocks."""
        best = fit = self._settle(fit, n_warm, _LOOSE)
        n_misses = 0
        while (n := len(fit.blocks)) > self.fewest and n_misses < 2:
            kinds = _by_group(self.sides, fit.labels, n)
            partners, order, costs = self._partners(fit.blocks, kinds, 3 * _MERGE_WALKS)
            n_paying = int(np.searchsorted(costs, self.model.prior(n) - self.model.prior(n - 1)))
            most = min(math.ceil(n / 4), n - self.fewest)
            # Merges that cost something may pay once nodes move, so some are forced: few, near the end.
            if self.n_blocks:
                n_forced = math.ceil((n - self.n_blocks) / 3)
            else:
                n_forced = n if fit.length > self.plain.length else math.ceil(n / 20)
            joined, n = _join(order[: max(n_paying, n_forced)], partners, most)
            merged = self.model.priced(joined[fit.labels], fit.blocks.contracted(joined, n))
            fit = self._settle(merged, 0, _LOOSE if n_paying > n / 2 else _TIGHT)
            best, n_misses = (fit, 0) if self.rank(fit) < self.rank(best) else (best, n_misses + 1)
        return best

    def _split(self, fit: _Fit) -> _Fit:
        """Cut every block in two, or in more parts if there are few, and merge what does not pay."""
        n_blocks, nodes = len(fit.blocks), self.model.nodes
        mean_degree = max(2 * self.model.n_edges / len(nodes), 1)
        signs = split_signs(nodes, fit.labels, n_blocks, mean_degree, _SPLIT_WALKS, self._key())
        n_bits = max(min(_SPLIT_PARTS, len(nodes) // 4) // n_blocks, 2).bit_length() - 1
        parts = fit.labels << n_bits | signs & ((1 << n_bits) - 1)
        numbers = np.cumsum(np.bincount(parts) > 0, dtype=np.int32)
        return self._descend(self.model.fit(numbers[parts] - 1, int(numbers[-1])), n_warm=3)

    def _move_pieces(self, fit: _Fit) -> _Fit:
        """Move pieces of blocks, from large ones down to nodes: no node leaves a clique by itself."""
        levels: list[tuple[Positions, Units]] = []
        for level in self._coarsen(fit.labels, 3 * len(fit.blocks)):
            # Levels of like size offer like moves, and each one kept takes memory.
            if not levels or len(level[1]) < 0.55 * len(levels[-1][1]):
                levels.append(level)
        while len(levels) > 1:
            pieces, units = levels.pop()
            labels = self._move(units, _by_group(fit.labels, pieces, len(units)), fit, 3, _TIGHT)
            fit = self.model.priced(labels[pieces], units.contracted(labels, len(fit.blocks)))
        return self._settle(fit, n_warm=10)

    def _settle(self, fit: _Fit, n_warm: int, tolerance: float = _TIGHT) -> _Fit:
        labels = self._move(self.model.nodes, fit.labels.copy(), fit, n_warm, tolerance)
        fit = self.model.fit(labels, len(fit.blocks))
        return fit

    def _move(self, units: Units, labels: Positions, fit: _Fit, n_warm: int, tolerance: float) -> Positions:
        """Cool for `n_warm` sweeps, then sweep until one saves less than `tolerance` nats an edge."""
        n_blocks = len(fit.blocks)
        if 1 < n_blocks <= _MOST_CELLS // fit.blocks.n_columns:
            kinds = _by_group(self.sides, fit.labels, n_blocks)
            temperatures = 1 - np.arange(n_warm) / max(n_warm, 1)
            least = tolerance * self.model.n_edges
            move_units(units, fit.blocks, labels, kinds, temperatures, least, self._key())
        return labels
