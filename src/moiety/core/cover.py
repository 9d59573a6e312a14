"""Communities that overlap."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np

from moiety.core.arrays import Array, Floats, Positions
from moiety.core.results import TableResult


@dataclass(frozen=True, eq=False, repr=False)
class Cover(TableResult):
    """Overlapping communities, as one row for each membership, in order of node and then community."""

    _nodes: Positions
    _communities: Positions
    _shares: Floats

    @property
    def n_communities(self) -> int:
        return int(self._communities.max(initial=-1)) + 1

    def memberships(self, name: Hashable) -> dict[int, float]:
        """Return a node's communities, each with its share of the node."""
        node = self._names.index([name])[0]
        rows = slice(*np.searchsorted(self._nodes, [node, node + 1]))
        return dict(zip(self._communities[rows].tolist(), self._shares[rows].tolist(), strict=True))

    def to_sets(self) -> list[set[Any]]:
        sets: list[set[Any]] = [set() for _ in range(self.n_communities)]
        for name, community in zip(self.names[self._nodes].tolist(), self._communities.tolist(), strict=True):
            sets[community].add(name)
        return sets

    def to_dict(self) -> dict[Any, dict[int, float]]:
        """Return a dictionary from name to memberships."""
        found: dict[Any, dict[int, float]] = {}
        columns = self.names[self._nodes], self._communities, self._shares
        for name, community, share in zip(*(column.tolist() for column in columns), strict=True):
            found.setdefault(name, {})[community] = share
        return found

    def _table(self) -> tuple[dict[str, Array], dict[str, Array]]:
        return {"node": self._nodes}, {"community": self._communities, "share": self._shares}

    def __repr__(self) -> str:
        overlapping = np.count_nonzero(np.bincount(self._nodes) > 1)
        return (
            f"<Cover: {len(self._names):,} nodes in {self.n_communities:,} communities, "
            f"{overlapping:,} in more than one>"
        )
