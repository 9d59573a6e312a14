"""CSR arrays without names: sorting edges into them, transposing, and merging repeats."""

from functools import cached_property
from typing import Any

import numpy as np

from moiety.core._csr import sort_edges
from moiety.core._ids import measure
from moiety.core._rows import Rows
from moiety.core._team import Team
from moiety.core.arrays import Array, Floats, Offsets, Positions, read_only
from moiety.core.checks import check_choice
from moiety.core.errors import InputError
from moiety.core.report import Report


class Adjacency:
    """Sorted rows without repeats. Trusts its caller."""

    def __init__(self, indptr: Offsets, indices: Positions, weights: Floats | None, n_loops: int) -> None:
        self.indptr = read_only(indptr)
        self.indices = read_only(indices)
        self.weights = None if weights is None else read_only(weights)
        self.n_loops = n_loops
        self.n_nodes = len(indptr) - 1
        self._transpose: Adjacency | None = None

    @classmethod
    def from_edges(
        cls,
        sources: Array,
        targets: Array,
        weights: Floats | None,
        n_nodes: int,
        team: Team,
        *,
        mirror: bool,
        add_repeats: bool = True,
    ) -> "Adjacency":
        arrays = sort_edges(sources, targets, weights, n_nodes, mirror, add_repeats, team)
        adjacency = cls(*arrays)
        if adjacency.weights is not None and adjacency.weights.max(initial=0) == np.inf:
            raise InputError("the weights of a repeated edge add up to more than a float can hold")
        return adjacency

    def __reduce__(self) -> tuple[Any, ...]:
        return Adjacency, (self.indptr, self.indices, self.weights, self.n_loops)

    @cached_property
    def rows(self) -> Rows:
        """The arrays as kernels take them."""
        return Rows(self.indptr, self.indices, self.weights)

    def n_edges(self, directed: bool) -> int:
        return len(self.indices) if directed else (len(self.indices) + self.n_loops) // 2

    def sources(self) -> Positions:
        """Return the row of each stored arc."""
        return np.repeat(np.arange(self.n_nodes, dtype=np.int32), np.diff(self.indptr))

    def arcs_from(self, nodes: Array) -> tuple[Array, Offsets]:
        """Return the source and the place of every arc in these nodes' rows."""
        ends = self.indptr[nodes + 1]
        lengths = ends - self.indptr[nodes]
        return np.repeat(nodes, lengths), np.repeat(ends - np.cumsum(lengths), lengths) + np.arange(
            lengths.sum()
        )

    @cached_property
    def mirrored_volume(self) -> float:
        """The scaled weight of all arcs, with loops twice. It is kept, so that a local query stays local."""
        if self.weights is None:
            return len(self.indices) + self.n_loops
        return float(self.rows.row_sums(Team(1), 2, True).sum())

    def without(self, arcs: Array) -> "Adjacency":
        """Drop the arcs at these ascending places."""
        weights = None if self.weights is None else np.delete(self.weights, arcs)
        n_loops = np.count_nonzero(np.searchsorted(self.indptr, arcs, "right") - 1 == self.indices[arcs])
        indptr = self.indptr - np.searchsorted(arcs, self.indptr)
        return Adjacency(indptr, np.delete(self.indices, arcs), weights, self.n_loops - int(n_loops))

    def transpose(self, team: Team) -> "Adjacency":
        if self._transpose is None:
            self._transpose = self._reversed(team)
        return self._transpose

    def is_symmetric(self, team: Team, tolerance: float = 0.0) -> bool:
        """Return whether each arc has its reverse, with a weight equal to a relative `tolerance`."""
        other = self._reversed(team)
        if not (np.array_equal(self.indptr, other.indptr) and np.array_equal(self.indices, other.indices)):
            return False
        if self.weights is None or other.weights is None:
            return True
        return bool(np.all(np.abs(self.weights - other.weights) <= tolerance * self.weights))

    def _reversed(self, team: Team) -> "Adjacency":
        return Adjacency.from_edges(
            self.indices, self.sources(), self.weights, self.n_nodes, team, mirror=False
        )


def merge_edges(
    sources: Array,
    targets: Array,
    weights: Floats | None,
    n_nodes: int,
    team: Team,
    *,
    directed: bool,
    repeats: str | None,
    unless_both_ways: bool = False,
) -> tuple[Adjacency, Report]:
    """Sort an edge list by the rules for repeats. The result is undirected if `report.both_ways`.

    `unless_both_ways` lets a list that gives every edge both ways overrule `directed=True`.
    """
    check_choice(repeats, "repeats", (None, "sum", "first"))
    if repeats == "sum" and weights is None:
        weights = np.ones(len(sources))
    add = weights is not None and repeats != "first"

    def sort(mirror: bool) -> Adjacency:
        return Adjacency.from_edges(sources, targets, weights, n_nodes, team, mirror=mirror, add_repeats=add)

    both_ways = False
    if directed and not unless_both_ways:
        adjacency = sort(mirror=False)
    # Equal sums of sources and of targets are a quick test that a one-way list almost always fails.
    elif directed or measure(sources, targets, team)[2]:
        adjacency = sort(mirror=False)
        both_ways = len(adjacency.indices) > adjacency.n_loops and adjacency.is_symmetric(team)
        if not (directed or both_ways):
            adjacency = sort(mirror=True)
    else:
        adjacency = sort(mirror=True)

    n_repeats = len(sources) - adjacency.n_edges(directed or both_ways)
    if both_ways and n_repeats and _loops_come_twice(sources, targets, weights):
        n_repeats -= int(np.count_nonzero(sources == targets)) // 2
        adjacency = _halve_loops(adjacency) if add else adjacency
    report = Report(
        added_repeats=n_repeats if add else 0,
        dropped_repeats=n_repeats if repeats == "first" else 0,
        collapsed_repeats=n_repeats if not add and repeats is None else 0,
        both_ways=both_ways,
    )
    return adjacency, report


def _loops_come_twice(sources: Array, targets: Array, weights: Floats | None) -> bool:
    loops = np.flatnonzero(sources == targets)
    keys = [sources[loops]] if weights is None else [weights[loops], sources[loops]]
    order = np.lexsort(keys)
    return all(np.array_equal(key[order[::2]], key[order[1::2]]) for key in keys)


def _halve_loops(adjacency: Adjacency) -> Adjacency:
    assert adjacency.weights is not None
    weights = np.where(adjacency.sources() == adjacency.indices, adjacency.weights / 2, adjacency.weights)
    return Adjacency(adjacency.indptr, adjacency.indices, weights, adjacency.n_loops)
