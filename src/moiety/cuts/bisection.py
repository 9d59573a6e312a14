"""Spectral bisection."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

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
        side, eigenvalue, vector = bisect(level, most, refine, tol, seed, team)
        value = cut_weight(graph, side, team)
    # Of two sides of equal volume, the first node's is returned.
    if ((level.volumes * side).sum(), not side[0]) > ((level.volumes * ~side).sum(), side[0]):
        side = ~side
    return SpectralCut(graph._names, graph, np.flatnonzero(side).astype(np.int32), value, eigenvalue, vector)


def bisect(
    level: Level, most: int | None, refine: bool, tol: float, seed: int, team: Team
) -> tuple[Array, float, Floats]:
    """Return a mask, the eigenvalue and the vector. `most` bounds the size of both sides."""
    n = level.n_nodes
    labels, sizes = level.components(team)
    if len(sizes) == 1:
        eigenvalue, vector = _second_pair(level, tol, seed, team)
        order = rising_order(vector)
    else:
        volumes = np.bincount(labels, level.volumes)
        # An isolated node has no volume, so parting it from the rest would say nothing.
        n_linked = np.count_nonzero(volumes)
        if most is None and n_linked > 1:
            side = _deal(volumes)[labels]
            return side, 0.0, np.where(side, 1.0, -1.0)
        if most is not None or sizes[0] == 1:
            side = _deal(sizes)[labels]
            if sizes[0] == 1 or (n_linked > 1 and n - most <= np.count_nonzero(side) <= most):  # type: ignore[operator]
                return side, 0.0, np.where(side, 1.0, -1.0)
        eigenvalue, vector, order = _order_around_largest(level, labels, sizes, tol, seed, team)
        eigenvalue = eigenvalue if n_linked == 1 else 0.0
    cuts, conductances = sweep(level.rows, level.volumes, order, team)
    least = 1 if most is None else n - most
    size = least + int((conductances if most is None else cuts)[least : n - least + 1].argmin())
    side = np.zeros(n, bool)
    side[order[:size]] = True
    if refine and most is None:
        level.sides(side, True, team).refine(1, n - 1, True)
    elif refine and most is not None:
        side = _lighten(level, side, cuts[size], most, seed, team)
    # Cheeger's inequality still holds when the eigenvalue is lost in rounding.
    best = float(conductances.min())
    return side, min(max(eigenvalue, best * best / 2), 2 * best), vector


def _second_pair(level: Level, tol: float, seed: int, team: Team) -> tuple[float, Floats]:
    values, vectors = lowest_eigenvectors(level, np.zeros(level.n_nodes, np.int32), 2, tol, seed, team)
    vector = vectors[1] / np.sqrt(level.volumes)
    vector /= max(vector.min(), vector.max(), key=abs)
    return float(values[1]), vector


def _deal(loads: Floats | Offsets) -> Array:
    """Give each load, from the largest down, to the lighter side."""
    side, lead = np.zeros(len(loads), bool), 0.0
    order = np.argsort(-loads, kind="stable")
    for i, load in zip(order.tolist(), loads[order].tolist(), strict=True):
        side[i] = lead > 0 and load > 0
        lead += -load if lead > 0 else load
    return side


def _order_around_largest(
    level: Level, labels: Positions, sizes: Offsets, tol: float, seed: int, team: Team
) -> tuple[float, Floats, Positions]:
    """Order the largest component by its vector, with the others dealt evenly before and after it."""
    largest = np.flatnonzero(labels == 0)
    vector = np.zeros(level.n_nodes)
    eigenvalue, vector[largest] = _second_pair(level.part(largest, team), tol, seed, team)
    ends = np.r_[0, np.where(_deal(sizes[1:]), 1, -1) * np.arange(2.0, len(sizes) + 1)]
    return eigenvalue, vector, rising_order(vector + ends[labels])


def _lighten(level: Level, side: Array, cut: float, most: int, seed: int, team: Team) -> Array:
    for cycle in range(_MOST_CYCLES):
        moved = level.refine(side, level.n_nodes - most, most, seed ^ cycle << 56, team)
        lighter = cut_weight(level.graph, moved, team) * level.rows.scale
        side = moved if lighter < cut else side
        if cycle and lighter >= (1 - _WORTHWHILE_GAIN) * cut:
            break
        cut = min(cut, lighter)
    return side
