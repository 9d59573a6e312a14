"""Graphs drawn from a stochastic block model."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from moiety.core._team import Team
from moiety.core.adjacency import Adjacency
from moiety.core.arrays import Floats, Offsets, Positions, as_int64
from moiety.core.checks import MAX_NODES, seed_or_new
from moiety.core.errors import InputError
from moiety.core.graph import Graph
from moiety.core.names import Names
from moiety.core.per_node import PerNode, node_numbers
from moiety.core.progress import Progress
from moiety.core.report import Report
from moiety.core.results import Partition
from moiety.core.threads import start_team
from moiety.generators._planted import draw_edges

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

_PIECE_EDGES = 1 << 14
_MOST_EDGES = 1 << 35
# Nodes with less than this propensity have so few edges that they can share a piece.
_LEAST_PROPENSITY = 2.0**-24


class _Layer(NamedTuple):
    """A block model of its own, which links no two nodes that agree in `apart`."""

    sizes: Offsets
    probabilities: Adjacency
    apart: Positions


def planted_blocks(
    sizes: ArrayLike,
    probabilities: ArrayLike,
    *,
    propensities: PerNode | None = None,
    in_propensities: PerNode | None = None,
    directed: bool = False,
    seed: int | None = None,
    n_threads: int | None = None,
    progress: Progress = None,
) -> tuple[Graph, Partition]:
    """Draw a simple graph from a stochastic block model, and return it with its blocks.

    Nodes are numbered block by block, and `node_data["block"]` gives each one's place in `sizes`. Takes
    O(n + m) time, besides reading the matrix and sorting any propensities.

    Parameters
    ----------
    probabilities
        The chance of a link from a node of one block to a node of another: a square matrix, symmetric
        unless the graph is `directed`, or the two numbers (inside, between).
    propensities
        Degree correction: a number for each node, scaled to a mean of 1 in each block. A pair's chance is
        multiplied by both its nodes' numbers, and capped at 1.
    in_propensities
        The same for the targets of arcs, if they differ from their sources.

    >>> graph, blocks = planted_blocks([3, 2], [[0, 1], [1, 0]])
    >>> graph.n_edges, blocks.labels.tolist()
    (6, [0, 0, 0, 1, 1])
    """
    counts, directed, seed = _check_sizes(sizes), bool(directed), seed_or_new(seed)
    chances = _check_probabilities(probabilities, len(counts), directed)
    if in_propensities is not None and not directed:
        raise InputError("`in_propensities=` needs `directed=True`")
    labels = np.repeat(np.arange(len(counts), dtype=np.int32), counts)
    names = Names(len(labels))
    giving = _scaled(propensities, "propensities", names, counts)
    taking = giving if in_propensities is None else _scaled(in_propensities, "in_propensities", names, counts)
    with start_team(n_threads, progress, "Generating") as team:
        layers = enumerate(_layers(counts, labels, chances, directed, team))
        ends = np.concatenate(
            [_draw(layer, giving, taking, directed, seed ^ i << 63, team) for i, layer in layers]
        )
        team.advance(0.5)
        adjacency = Adjacency.from_edges(ends[:, 0], ends[:, 1], None, len(names), team, mirror=not directed)
    graph = Graph(adjacency, names, directed, Report(seed=seed), {"block": labels})
    return graph, Partition._numbered(names, labels.copy())


def _check_sizes(sizes: ArrayLike) -> Offsets:
    try:
        counts = as_int64(np.asarray(sizes))
    except ValueError:
        counts = None
    if counts is None or counts.ndim != 1 or len(counts) == 0 or counts.min() < 1:
        raise InputError("`sizes=` must list a whole number of at least 1 for each block")
    if counts.sum(dtype=np.float64) > MAX_NODES:
        raise InputError(f"`sizes=` must add up to at most {MAX_NODES:,} nodes")
    return counts


def _check_probabilities(probabilities: ArrayLike, n_blocks: int, directed: bool) -> Floats:
    try:
        chances = np.asarray(probabilities).astype(np.float64, casting="same_kind")
    except (TypeError, ValueError):
        raise InputError("`probabilities=` must be a matrix of numbers, or two numbers") from None
    if chances.shape not in ((2,), (n_blocks, n_blocks)):
        raise InputError(
            f"`probabilities=` must be a {n_blocks} x {n_blocks} matrix, or the two numbers "
            f"(inside, between), not of the shape {chances.shape}"
        )
    if len(wrong := chances[~((chances >= 0) & (chances <= 1))]):
        raise InputError(f"`probabilities=` must lie between 0 and 1, and {wrong[0]} does not")
    if not directed and len(uneven := np.argwhere(np.abs(chances - chances.T) > 1e-12 * chances)):
        raise InputError(
            f"`probabilities=` differs at {tuple(uneven[0].tolist())} from its mirror image: "
            "make it symmetric, or pass `directed=True`"
        )
    return chances


def _scaled(propensities: PerNode | None, keyword: str, names: Names, sizes: Offsets) -> Floats:
    if propensities is None:
        return np.ones(len(names))
    values, starts = node_numbers(propensities, names, {}, keyword), np.cumsum(sizes) - sizes
    highest = np.maximum.reduceat(values, starts)
    if not highest.all():
        raise InputError(f"`{keyword}=` is 0 for every node of block {highest.argmin()}")
    values /= np.repeat(highest, sizes)
    return values * np.repeat(sizes / np.add.reduceat(values, starts), sizes)


def _layers(sizes: Offsets, labels: Positions, chances: Floats, directed: bool, team: Team) -> list[_Layer]:
    def matrix(n: int, rows: Offsets, columns: Offsets, values: Floats) -> Adjacency:
        return Adjacency.from_edges(rows, columns, values, n, team, mirror=False)

    nodes, blocks = np.arange(len(labels), dtype=np.int32), np.arange(len(sizes))
    if chances.ndim == 2:
        rows, columns = np.nonzero(chances if directed else np.triu(chances))
        return [_Layer(sizes, matrix(len(sizes), rows, columns, chances[rows, columns]), nodes)]
    # Drawing the edges between blocks as if there were one block avoids the pairs of blocks. Those that
    # fall inside a block are wasted, so a block with most of the nodes is kept from meeting itself.
    large = int(sizes.argmax())
    parts = np.array([sizes[:large].sum(), sizes[large], sizes[large + 1 :].sum()])
    met = np.outer(parts > 0, parts > 0) & (np.diag([0, 1, 0]) == 0)
    rows, columns = np.nonzero(met if directed else np.triu(met))
    return [
        _Layer(sizes, matrix(len(sizes), blocks, blocks, np.full(len(sizes), chances[0])), nodes),
        _Layer(parts, matrix(3, rows, columns, np.full(len(rows), chances[1])), labels),
    ]


def _by_propensity(labels: Positions, propensities: Floats) -> tuple[Positions, Floats]:
    if propensities.min() == propensities.max():
        return np.arange(len(labels), dtype=np.int32), propensities
    order = np.lexsort((-propensities, labels)).astype(np.int32)
    return order, propensities[order]


def _draw(layer: _Layer, giving: Floats, taking: Floats, directed: bool, key: int, team: Team) -> Positions:
    sizes, chances = layer.sizes, layer.probabilities
    if chances.weights is None:
        return np.empty((0, 2), np.int32)
    labels = np.repeat(np.arange(len(sizes), dtype=np.int32), sizes)
    sources = _by_propensity(labels, giving)
    targets = sources if taking is giving else _by_propensity(labels, taking)
    degrees = np.bincount(chances.sources(), chances.weights * sizes[chances.indices], len(sizes))
    expected = np.cumsum(sources[1] * degrees[labels])
    if expected[-1] > _MOST_EDGES:
        raise InputError(
            f"`sizes=` and `probabilities=` ask for more than {_MOST_EDGES // 2:,} edges, which is too many"
        )
    scales = np.frexp(np.maximum(sources[1], _LEAST_PROPENSITY))[1]
    changes = np.diff(labels) | np.diff(scales) | np.diff(expected.astype(np.int64) // _PIECE_EDGES)
    pieces = np.r_[0, np.flatnonzero(changes) + 1, len(labels)]
    starts, work = np.r_[0, np.cumsum(sizes)], 8 * (int(expected[-1]) + len(chances.indices))
    return draw_edges(
        chances.rows,
        starts,
        pieces,
        labels[pieces[:-1]],
        *sources,
        *targets,
        layer.apart,
        directed,
        key,
        work,
        team,
    )
