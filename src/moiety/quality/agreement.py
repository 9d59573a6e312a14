"""The agreement of two partitions, and the choice of how to compare two results."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, overload

import numpy as np

from moiety.core.adjacency import Adjacency
from moiety.core.arrays import Array, Floats, Offsets, has_fractions
from moiety.core.cover import Cover
from moiety.core.errors import InputError
from moiety.core.hierarchy import Hierarchy
from moiety.core.names import Names
from moiety.core.per_node import PartitionLike, PerNode, align, is_sets, named_values, number_labels
from moiety.core.results import Partition, Scores
from moiety.core.summary import Summary
from moiety.core.threads import start_team
from moiety.quality._agreement import expected_information
from moiety.quality._matching import heaviest_matching
from moiety.quality.cover_agreement import CoverComparison, compare_covers
from moiety.quality.rank_agreement import RankComparison


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Summary):
    """How far two partitions agree. Each measure is worked out on first use.

    Equal partitions score 1, or 0 for `vi`.
    """

    _overlaps: Adjacency
    _sizes_a: Offsets
    _sizes_b: Offsets
    _given: tuple[Partition, Partition]

    _measures = ("nmi", "ami", "ari", "vi", "accuracy")

    @property
    def nmi(self) -> float:
        """Mutual information over the mean of the two entropies, from 0 to 1."""
        return 1.0 if self._equal else self._information / self._mean_entropy

    @cached_property
    def ami(self) -> float:
        """`nmi` adjusted for chance, so that unrelated partitions score about 0."""
        if self._equal:
            return 1.0
        sizes = [np.unique(sizes, return_counts=True) for sizes in (self._sizes_a, self._sizes_b)]
        chance = expected_information(*sizes[0], *sizes[1], self._n, start_team(1))
        return (self._information - chance) / (self._mean_entropy - chance)

    @cached_property
    def ari(self) -> float:
        """The adjusted Rand index: agreement on pairs of nodes, about 0 for unrelated partitions."""
        if self._equal:
            return 1.0
        both, a, b = (_pairs(sizes) for sizes in (self._cells, self._sizes_a, self._sizes_b))
        pairs = self._n * (self._n - 1) // 2
        return 2 * (both * pairs - a * b) / ((a + b) * pairs - 2 * a * b)

    @property
    def vi(self) -> float:
        """The variation of information, a distance, in nats."""
        return 0.0 if self._equal else 2 * (self._mean_entropy - self._information)

    @cached_property
    def accuracy(self) -> float:
        """The share of nodes that agree under the best one-to-one matching of communities."""
        return 1.0 if self._equal else heaviest_matching(self._overlaps.rows, start_team(1)) / self._n

    @cached_property
    def levels(self) -> list[Comparison]:
        """The same at each level of a `Hierarchy`, from the top. Anything else is the same at every level."""
        depth = max((given.depth for given in self._given if isinstance(given, Hierarchy)), default=1)
        deeper = (
            [given.level(level) if isinstance(given, Hierarchy) else given for given in self._given]
            for level in range(2, depth + 1)
        )
        return [self, *(_compare_partitions(a, b, None) for a, b in deeper)]

    @property
    def _n(self) -> int:
        return int(self._sizes_a.sum())

    @property
    def _cells(self) -> Floats:
        assert self._overlaps.weights is not None
        return self._overlaps.weights

    @property
    def _equal(self) -> bool:
        return len(self._cells) == len(self._sizes_a) == len(self._sizes_b)

    @cached_property
    def _mean_entropy(self) -> float:
        return (_entropy(self._sizes_a) + _entropy(self._sizes_b)) / 2

    @cached_property
    def _information(self) -> float:
        return max(2 * self._mean_entropy - _entropy(self._cells), 0.0)


@overload
def compare(  # type: ignore[overload-overlap]
    a: Scores, b: PerNode, *, n_threads: int | None = None
) -> RankComparison: ...
@overload
def compare(a: Cover, b: Cover | PartitionLike, *, n_threads: int | None = None) -> CoverComparison: ...
@overload
def compare(a: PartitionLike, b: Cover, *, n_threads: int | None = None) -> CoverComparison: ...
@overload
def compare(a: PartitionLike, b: PartitionLike, *, n_threads: int | None = None) -> Comparison: ...
def compare(a: Any, b: Any, *, n_threads: int | None = None) -> Comparison | CoverComparison | RankComparison:
    """Measure how far two partitions, covers, hierarchies or rankings of the same nodes agree.

    A partition is a `Partition`, a mapping or Series from name to label, a list of sets, or an array.
    If either is a `Cover`, or has sets that overlap, both are compared as covers. If either is `Scores`, or
    holds fractions, both are compared as rankings. Two that have names are matched by name. An array follows
    the other's node order; beside a list of sets, which has none, its positions are the names.

    >>> compare([0, 0, 1, 1], ["x", "x", "x", "y"]).accuracy
    0.75
    >>> compare([0.5, 0.3, 0.2], [0.1, 0.2, 0.7]).kendall
    -1.0
    """
    a, b = (list(given) if isinstance(given, Iterator) else given for given in (a, b))
    is_ranking = any(isinstance(given, Scores) or _holds_scores(given) for given in (a, b))
    if not is_ranking:
        is_cover = any(isinstance(given, Cover) or _has_overlap(given) for given in (a, b))
        return compare_covers(a, b) if is_cover else _compare_partitions(a, b, n_threads)
    if any(isinstance(given, Partition | Cover) or is_sets(given) for given in (a, b)):
        raise InputError("a ranking cannot be compared with communities")
    if getattr(a, "_noun", None) == getattr(b, "_noun", None) == "edges":
        if not np.array_equal(a.names, b.names):
            raise InputError("the scores are for different edges")
        return RankComparison(a.values, b.values)
    names, *columns = _aligned(a, b)
    return RankComparison(_numbers(columns[0], names, "a"), _numbers(columns[1], names, "b"))


def _compare_partitions(a: PartitionLike, b: PartitionLike, n_threads: int | None) -> Comparison:
    names, values_a, values_b = _aligned(a, b)
    labels_a, sizes_a = number_labels(values_a, names, "a")
    labels_b, sizes_b = number_labels(values_b, names, "b")
    size = max(len(sizes_a), len(sizes_b))
    overlaps = Adjacency.from_edges(
        labels_a, labels_b, np.ones(len(names)), size, start_team(n_threads), mirror=False
    )
    given = (
        a if isinstance(a, Hierarchy) else Partition(names, labels_a, sizes_a),
        b if isinstance(b, Hierarchy) else Partition(names, labels_b, sizes_b),
    )
    return Comparison(overlaps, sizes_a, sizes_b, given)


def _aligned(a: Any, b: Any) -> tuple[Names, Array, Array]:
    (names_a, values_a), (names_b, values_b) = named_values(a, "a"), named_values(b, "b")
    if len(values_a) != len(values_b):
        raise InputError(f"the two cover different nodes: {len(values_a):,} and {len(values_b):,}")
    both = ((a, names_a), (b, names_b))
    if names_a is None or names_b is None:
        ordered = [names for given, names in both if names is not None and not is_sets(given)]
        names = ordered[0] if ordered else Names(len(values_a))
    else:
        names = names_a
    return names, align(names_a, values_a, names, "a"), align(names_b, values_b, names, "b")


def _has_overlap(given: Any) -> bool:
    if not (is_sets(given) and all(isinstance(group, Collection) for group in given)):
        return False
    return len({name for group in given for name in group}) < sum(len(set(group)) for group in given)


def _holds_scores(given: Any) -> bool:
    values = np.empty(0) if isinstance(given, Cover) or is_sets(given) else named_values(given, "a")[1]
    if values.dtype == object:
        values = np.array([value for value in values.tolist() if isinstance(value, float)])
    return has_fractions(values)


def _numbers(values: Array, names: Names, keyword: str) -> Floats:
    try:
        numbers = values.astype(np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(
            f"`{keyword}=` must hold numbers, as it is compared with a ranking: {error}"
        ) from None
    if np.isnan(numbers).any():
        raise InputError(f"`{keyword}=` has no score for the node {names[int(np.isnan(numbers).argmax())]!r}")
    return numbers


def _entropy(sizes: Array) -> float:
    shares = sizes / sizes.sum()
    return float(-np.sum(shares * np.log(shares)))


def _pairs(sizes: Array) -> int:
    counts = sizes.astype(np.int64)
    return int(counts @ (counts - 1)) // 2
