"""The agreement of two partitions."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from moiety.core.adjacency import Adjacency
from moiety.core.arrays import Array, Floats, Offsets
from moiety.core.errors import InputError
from moiety.core.names import Names
from moiety.core.per_node import PartitionLike, align, named_values, number_labels
from moiety.core.threads import start_team
from moiety.quality._agreement import expected_information
from moiety.quality._matching import heaviest_matching

if TYPE_CHECKING:
    import pandas as pd

_MEASURES = ("nmi", "ami", "ari", "vi", "accuracy")


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """How far two partitions agree. Each measure is worked out on first use.

    Equal partitions score 1, or 0 for `vi`.
    """

    _overlaps: Adjacency
    _sizes_a: Offsets
    _sizes_b: Offsets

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

    def to_dict(self) -> dict[str, float]:
        return {measure: getattr(self, measure) for measure in _MEASURES}

    def to_frame(self) -> pd.DataFrame:
        """Return a pandas table of one row. Needs the `pandas` extra."""
        import pandas as pd

        return pd.DataFrame([self.to_dict()])

    def __repr__(self) -> str:
        return f"<Comparison: {', '.join(f'{name} {value:.4g}' for name, value in self.to_dict().items())}>"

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


def compare(a: PartitionLike, b: PartitionLike, *, n_threads: int | None = None) -> Comparison:
    """Measure how far two partitions of the same nodes agree.

    Each is a `Partition`, a mapping or Series from name to label, a list of sets, or an array of labels.
    Two that have names are matched by name. An array follows the other's node order; beside a list of sets,
    which has none, its positions are the names. Takes about O(n) time.

    >>> compare([0, 0, 1, 1], ["x", "x", "x", "y"]).accuracy
    0.75
    """
    (names_a, values_a), (names_b, values_b) = named_values(a, "a"), named_values(b, "b")
    if len(values_a) != len(values_b):
        raise InputError(f"the partitions cover different nodes: {len(values_a):,} and {len(values_b):,}")
    both = ((a, names_a), (b, names_b))
    if names_a is None or names_b is None:
        ordered = [names for given, names in both if names is not None and not _is_sets(given)]
        names = ordered[0] if ordered else Names(len(values_a))
    else:
        names = names_a
    labels_a, sizes_a = number_labels(align(names_a, values_a, names, "a"), names, "a")
    labels_b, sizes_b = number_labels(align(names_b, values_b, names, "b"), names, "b")
    size = max(len(sizes_a), len(sizes_b))
    overlaps = Adjacency.from_edges(
        labels_a, labels_b, np.ones(len(names)), size, start_team(n_threads), mirror=False
    )
    return Comparison(overlaps, sizes_a, sizes_b)


def _is_sets(partition_with_names: object) -> bool:
    return not hasattr(partition_with_names, "keys") and not hasattr(partition_with_names, "names")


def _entropy(sizes: Array) -> float:
    shares = sizes / sizes.sum()
    return float(-np.sum(shares * np.log(shares)))


def _pairs(sizes: Array) -> int:
    counts = sizes.astype(np.int64)
    return int(counts @ (counts - 1)) // 2
