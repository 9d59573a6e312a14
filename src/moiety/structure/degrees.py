"""How many nodes have each degree."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from moiety.core.arrays import Array, Floats, Offsets
from moiety.core.checks import check_number
from moiety.core.convert import GraphLike, borrow
from moiety.core.errors import InputError
from moiety.core.names import Names
from moiety.core.results import TableResult


@dataclass(frozen=True, eq=False, repr=False)
class _DegreeCounts(TableResult):
    """A table whose rows are named by degrees, and not by nodes."""

    counts: Offsets
    mode: str

    def __post_init__(self) -> None:
        self._freeze()

    @property
    def degrees(self) -> Offsets:
        return self.names

    def to_dict(self) -> dict[int, int]:
        """Return a dictionary from degree to count."""
        return dict(zip(self.degrees.tolist(), self.counts.tolist(), strict=True))

    def _table(self) -> tuple[dict[str, Array], dict[str, Array]]:
        return {"degree": np.arange(len(self.counts))}, {"count": self.counts, **self._columns()}

    def _columns(self) -> dict[str, Array]:
        raise NotImplementedError


@dataclass(frozen=True, eq=False, repr=False)
class DegreeBins(_DegreeCounts):
    """Counts of nodes in bins, each of which holds `widths` degrees from its entry in `degrees` on."""

    widths: Offsets

    @property
    def centers(self) -> Floats:
        """The geometric mean of each bin's first and last degree."""
        return np.sqrt(self.degrees * (self.degrees + self.widths - 1.0))

    @property
    def densities(self) -> Floats:
        """The mean of P(k) over each bin."""
        densities: Floats = self.counts / self.widths / self.counts.sum()
        return densities

    def _columns(self) -> dict[str, Array]:
        return {"width": self.widths, "center": self.centers, "density": self.densities}

    def __repr__(self) -> str:
        return f"<DegreeBins: {self.counts.sum():,} nodes in {len(self.counts):,} bins>"


@dataclass(frozen=True, eq=False, repr=False)
class DegreeDistribution(_DegreeCounts):
    """The `degrees` that occur, in ascending order, and their `counts`."""

    @property
    def probabilities(self) -> Floats:
        """P(k), the share of nodes with each degree."""
        shares: Floats = self.counts / self.counts.sum()
        return shares

    @property
    def ccdf(self) -> Floats:
        """The share of nodes with at least each degree."""
        shares: Floats = np.cumsum(self.counts[::-1])[::-1] / self.counts.sum()
        return shares

    def log_bins(self, ratio: float = 2.0) -> DegreeBins:
        """Return bins that start at the powers of `ratio`, rounded up. Isolated nodes get their own."""
        if (ratio := check_number(ratio, "ratio", below=2**31)) < 1.001:
            raise InputError(f"`ratio=` must be at least 1.001, not {ratio!r}")
        top = int(self.degrees.max(initial=0))
        powers = ratio ** np.arange(int(np.log(top + 1) / np.log(ratio)) + 2)
        edges = np.unique(np.r_[0, np.ceil(powers * (1 - 1e-14))]).astype(np.int64)
        places = np.searchsorted(edges, self.degrees, "right") - 1
        counts = np.bincount(places, self.counts).astype(np.int64)
        used = slice(places[0] if len(places) else 0, len(counts))
        return DegreeBins(Names.of(edges[used]), counts[used], self.mode, np.diff(edges)[used])

    def _columns(self) -> dict[str, Array]:
        return {"probability": self.probabilities, "ccdf": self.ccdf}

    def __repr__(self) -> str:
        kind = "degrees" if self.mode == "all" else f"{self.mode}-degrees"
        span = f", {kind} {self.degrees[0]:,} to {self.degrees[-1]:,}" if len(self.counts) else ""
        return f"<DegreeDistribution: {self.counts.sum():,} nodes{span}>"


def degree_distribution(graph: GraphLike, mode: str = "all") -> DegreeDistribution:
    """Count the nodes of each degree: "all", "in" or "out". Takes O(n + m) time.

    Weights are ignored, and a loop has two ends.

    >>> from moiety import karate
    >>> degree_distribution(karate()).log_bins().to_dict()
    {1: 1, 2: 17, 4: 11, 8: 3, 16: 2}
    """
    counts = np.bincount(borrow(graph, None).degrees(mode))
    degrees = np.flatnonzero(counts)
    return DegreeDistribution(Names.of(degrees), counts[degrees], mode)
