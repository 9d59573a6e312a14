"""Spectral bisection."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from moiety.core._team import Team
from moiety.core.arrays import Array, Floats, Offsets, Positions
from moiety.core.checks import check_number, check_seed
from moiety.core.convert import GraphLike
from moiety.core.cut import Cut
from moiety.core.errors import InputError
from moiety.core.progress import Progress
from moiety.core.threads import start_team
from moiety.cuts._sweep import sweep
from moiety.cuts.eigen import check_tolerance, lowest_eigenvectors, rising_order
from moiety.cuts.levels import Level, undirected
from moiety.quality.boundaries import cut_weight

_MOST_CYCLES = 4
_WORTHWHILE_GAIN = 0.01
_N_ANGLES, _N_HALVINGS = 8, 6
# Below this eigenvalue, a few steps of a walk see no more than single moves do.
_QUICK_EIGENVALUE = 0.01
_N_SMOOTHINGS, _STEP_CHANCE, _CUBE = 2, 0.9, np.array([1.0, 0, 0, 0])


class _Prefix(NamedTuple):
    score: float
    cut: float
    nodes: Positions
    least_conductance: float
    """Of any prefix of the same order."""


@dataclass(frozen=True, eq=False, repr=False)
class SpectralCut(Cut):
    """A `Cut`, with the second eigenpair of the normalised Laplacian that led to it."""

    eigenvalue: float
    vector: Floats
    """Each node's entry in the eigenvector, over the root of its strength; at most 1 in size."""

    def __post_init__(self) -> None:
        self.vector.setflags(write=False)

    @property
    def cheeger_bounds(self) -> tuple[float, float]:
        """The least conductance of any cut lies between these."""
        return self.eigenvalue / 2, math.sqrt(2 * self.eigenvalue)

    def _details(self) -> dict[str, Any]:
        lower, upper = self.cheeger_bounds
        spectral = {"eigenvalue": self.eigenvalue, "lower_bound": lower, "upper_bound": upper}
        return super()._details() | spectral


def spectral_bisection(
    graph: GraphLike,
    *,
    imbalance: float | None = None,
    refine: bool = True,
    tol: float = 1e-3,
    seed: int = 0,
    n_threads: int | None = None,
    progress: Progress = None,
) -> SpectralCut:
    """Split an undirected graph where it is thinnest, and return the side of smaller volume.

    Nodes are ordered by the normalised Laplacian's second eigenvector, and the prefix of least conductance
    is taken. A disconnected graph is split between components. Each round of the solver takes O(n + m) time.

    Parameters
    ----------
    imbalance
        Seek the lightest cut that leaves at most (1 + `imbalance`) * ceil(n / 2) nodes on each side.
    refine
        Then move nodes across, if that gives a lighter cut (and without `imbalance`, a lower conductance).
    tol
        The eigenvector's residual, relative to the eigenvalue. The eigenvalue's error is about its square.

    >>> from moiety import karate
    >>> cut = spectral_bisection(karate().unweighted())
    >>> len(cut.members), cut.value, round(cut.conductance, 4), round(cut.eigenvalue, 6)
    (16, 10.0, 0.1316, 0.132272)
    """
    graph = undirected(graph, "spectral bisection", n_threads)
    tol, seed, n = check_tolerance(tol), check_seed(seed), graph.n_nodes
    if n < 2:
        raise InputError(f"a cut needs two nodes, and the graph has {n}")
    most = None
    if imbalance is not None:
        # The margin keeps 1.15 * 100 from rounding down to 114.
        most = int(min((1 + check_number(imbalance, "imbalance") + 1e-12) * ((n + 1) // 2), n - 1))
    with start_team(n_threads, progress, "Spectral bisection") as team:
        level = Level.of(graph, team)
        if most is None and np.count_nonzero(level.volumes) < 2:
            raise InputError("no cut has a conductance, as fewer than two nodes have any weight")
        side, eigenvalue, vector = _bisect(level, most, refine, tol, seed, team)
        value = cut_weight(graph, side, team)
    inside, outside = (float((level.volumes * mask).sum()) for mask in (side, ~side))
    # Of two sides of equal volume, the first node's is returned.
    if (inside, not side[0]) > (outside, side[0]):
        side = ~side
    if most is None:
        side &= level.volumes > 0
    smaller = min(inside, outside)
    conductance = min(value * graph._adjacency.rows.scale / smaller, 1.0) if smaller else 1.0
    # The solver's eigenvalue errs on the high side, and no cut may beat the lower bound.
    eigenvalue = min(eigenvalue, 2 * conductance)
    cut = SpectralCut(graph._names, graph, np.flatnonzero(side).astype(np.int32), value, eigenvalue, vector)
    # The cut would work this out again, at the cost of a pass over the graph.
    vars(cut)["conductance"] = conductance
    return cut


def _bisect(
    level: Level, most: int | None, refine: bool, tol: float, seed: int, team: Team
) -> tuple[Array, float, Floats]:
    """Return a mask, the eigenvalue and the vector. `most` bounds the size of both sides."""
    n, (labels, sizes) = level.n_nodes, level.components(team)
    largest: Array | slice = slice(None)
    part, ends, is_split = level, np.zeros(1), False
    if len(sizes) > 1:
        volumes = np.bincount(labels, level.volumes)
        # An isolated node has no volume, so parting it from the rest would say nothing.
        is_split = bool(np.count_nonzero(volumes) > 1)
        dealt = _deal(volumes) if most is None else _pack(sizes, most)
        if dealt is not None and (is_split or sizes[0] == 1):
            return dealt[labels], 0.0, np.where(dealt[labels], 1.0, -1.0)
        largest = np.flatnonzero(labels == 0)
        part = level.part(largest, team)
        # If the largest component must be cut, the others go evenly before it and after it.
        is_after = _deal(sizes[1:]) if most is None or dealt is None else dealt[1:] != dealt[0]
        ends = np.r_[0, np.where(is_after, 3.0, -3.0) * np.arange(1, len(sizes))][labels]
    count = 3 if most is not None and refine and part.n_nodes > 2 else 2
    values, found = lowest_eigenvectors(part, np.zeros(part.n_nodes, np.int32), count, tol, seed, team)
    vectors = np.zeros((count - 1, n)) if len(sizes) > 1 else found[1:]
    for vector, row in zip(vectors, found[1:], strict=True):
        vector[largest] = row / part.roots
        vector /= max(vector.min(), vector.max(), key=abs)
    best = _best_prefix(level, vectors[0] + ends, most, team)
    # Cheeger's inequality still holds when the eigenvalue is lost in rounding.
    eigenvalue = max(float(values[1]), best.least_conductance**2 / 2)
    if count == 3:
        best = _turn(
            best, lambda a, b: _best_prefix(level, a * vectors[0] + b * vectors[1] + ends, most, team)
        )
    side = np.zeros(n, bool)
    side[best.nodes] = True
    if refine and most is None:
        smoothed = side.copy()
        if eigenvalue > _QUICK_EIGENVALUE:
            smoothed[largest] = _smooth(part, side[largest], team)
        sides = level.sides(smoothed, True, team)
        if sides.is_better(best.cut, best.score) or np.array_equal(smoothed, side):
            side = smoothed
        else:
            sides = level.sides(side, True, team)
        sides.refine(1, n - 1, True)
    elif refine and most is not None:
        side = _lighten(level, side, best.cut, most, seed, team)
    return side, 0.0 if is_split else eigenvalue, vectors[0].copy()


def _deal(loads: Floats | Offsets) -> Array:
    """Give each load, from the largest down, to the lighter side."""
    side, lead = np.zeros(len(loads), bool), 0.0
    order = np.argsort(-loads, kind="stable")
    for i, load in zip(order.tolist(), loads[order].tolist(), strict=True):
        side[i] = lead > 0
        lead += -load if lead > 0 else load
    return side


def _pack(sizes: Offsets, most: int) -> Array | None:
    """Deal falling sizes so that neither side exceeds `most`, if that can be done."""
    if sizes[0] > most:
        return None
    side, total = _deal(sizes), int(sizes.sum())
    if total - most <= sizes[side].sum() <= most:
        return side
    # Bundles of 1, 2, 4... equal sizes make up any count of them, and number O(sqrt(n)) in all.
    bundles = []
    for first, count in zip(*np.unique(sizes, return_index=True, return_counts=True)[1:], strict=True):
        widths = [2**i for i in range(int(count).bit_length())]
        bundles += [slice(first + width - 1, first + min(2 * width - 1, count)) for width in widths]
    loads = [int(sizes[bundle].sum()) for bundle in bundles]
    reached, last_bundles = np.arange(total // 2 + 1) == 0, np.zeros(total // 2 + 1, np.int32)
    for number, load in enumerate(loads):
        fresh = load + np.flatnonzero(reached[:-load] > reached[load:])
        reached[fresh], last_bundles[fresh] = True, number
    left = int(np.flatnonzero(reached)[-1])
    if left < total - most:
        return None
    side[:] = False
    while left:
        side[bundles[last_bundles[left]]] = True
        left -= loads[last_bundles[left]]
    return side


def _best_prefix(level: Level, keys: Floats, most: int | None, team: Team) -> _Prefix:
    order = rising_order(keys)
    cuts, conductances = sweep(level.rows, level.volumes, order, team)
    if most is None:
        # A side without volume must lose even to a conductance of 1.
        linked = np.flatnonzero(level.volumes[order]) if conductances.min() >= 1 else [0, level.n_nodes - 1]
        scores, least, most = conductances, int(linked[0]) + 1, int(linked[-1])
    else:
        scores, least = cuts, level.n_nodes - most
    allowed = scores[least : most + 1]
    ties = least + np.flatnonzero(allowed == allowed.min())
    size = ties[np.abs(2 * ties - level.n_nodes).argmin()]
    return _Prefix(float(scores[size]), float(cuts[size]), order[:size], float(conductances.min()))


def _turn(best: _Prefix, along: Callable[[float, float], _Prefix]) -> _Prefix:
    """Search the plane of the second and third vectors.

    On a square or a disc their eigenvalues are equal, so the second points anywhere in it.
    """
    best_angle, step = 0.0, math.pi / _N_ANGLES
    angles = [i * step for i in range(1, _N_ANGLES)]
    for _ in range(_N_HALVINGS + 1):
        for angle in angles:
            if (prefix := along(math.cos(angle), math.sin(angle))).score < best.score:
                best, best_angle = prefix, angle
        step /= 2
        angles = [best_angle - step, best_angle + step]
    return best


def _smooth(level: Level, side: Array, team: Team) -> Array:
    """Give each node the side on which short walks from it mostly end.

    Where many eigenvalues are close, the vector is faint over most communities and splits them at random. No
    single move mends that.
    """
    laplacian = level.laplacian(team)
    for _ in range(_N_SMOOTHINGS):
        votes = ((side - 0.5) * level.roots)[None]
        laplacian.apply(_CUBE, votes, votes, 1, -_STEP_CHANCE)
        side = votes[0] > 0
    return side


def _lighten(level: Level, side: Array, cut: float, most: int, seed: int, team: Team) -> Array:
    for cycle in range(_MOST_CYCLES):
        moved = level.refine(side, level.n_nodes - most, most, seed ^ cycle << 56, team)
        lighter = cut_weight(level.graph, moved, team) * level.rows.scale
        side = moved if lighter < cut else side
        if cycle and lighter >= (1 - _WORTHWHILE_GAIN) * cut:
            break
        cut = min(cut, lighter)
    return side
