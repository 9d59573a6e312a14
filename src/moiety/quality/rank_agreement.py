"""The agreement of two rankings."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from moiety.core.arrays import Floats
from moiety.core.checks import check_integer
from moiety.core.summary import Summary


@dataclass(frozen=True, eq=False, repr=False)
class RankComparison(Summary):
    """How far two rankings agree. Against one that is all ties, a correlation is 0, or 1 if both are."""

    _a: Floats
    _b: Floats

    _measures = ("kendall", "spearman", "top_10")

    @cached_property
    def kendall(self) -> float:
        """Kendall's tau-b, which allows for ties: from -1 to 1."""
        return self._correlation("kendalltau")

    @cached_property
    def spearman(self) -> float:
        """The correlation of the ranks, with ties sharing their mean rank."""
        return self._correlation("spearmanr")

    @property
    def top_10(self) -> float:
        return self.top_overlap(10)

    def top_overlap(self, k: int) -> float:
        """Return the share of the top `k` that both have. Nodes that tie for the last places share them."""
        k = min(check_integer(k, "k", 1, 2**63), len(self._a))
        return float(np.minimum(_in_top(self._a, k), _in_top(self._b, k)).sum() / k) if k else 1.0

    def _correlation(self, name: str) -> float:
        are_flat = [bool(np.all(values == values[:1])) for values in (self._a, self._b)]
        if any(are_flat):
            return float(all(are_flat))
        from scipy import stats

        return float(getattr(stats, name)(self._a, self._b).statistic)


def _in_top(values: Floats, k: int) -> Floats:
    last = np.partition(values, -k)[-k]
    above, tied = values > last, values == last
    return np.asarray(above + tied * (k - above.sum()) / tied.sum())
