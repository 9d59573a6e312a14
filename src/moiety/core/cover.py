"""Communities that overlap."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from moiety.core.arrays import Array, Floats, Offsets, Positions, read_only
from moiety.core.checks import check_integer
from moiety.core.results import TableResult


@dataclass(frozen=True, eq=False, repr=False)
class Cover(TableResult):
    """Overlapping communities, as one row for each membership. A node may be in none."""

    _nodes: Positions
    _communities: Positions
    _given_shares: Floats | None = None
    """By default, a node is shared equally."""

    @cached_property
    def sizes(self) -> Offsets:
        return read_only(np.bincount(self._communities))

    @property
    def n_communities(self) -> int:
        return len(self.sizes)

    def members(self, community: int) -> Array:
        """Return the names in one community, in node order."""
        community = check_integer(community, "community", 0, self.n_communities - 1)
        rows, starts = self._by_community
        return self.names[self._nodes[rows[starts[community] : starts[community + 1]]]]

    def memberships(self, name: Hashable) -> dict[int, float]:
        """Return a node's communities, each with its share of the node."""
        node, (rows, starts) = self._names.index([name])[0], self._by_node
        rows = rows[starts[node] : starts[node + 1]]
        return dict(zip(self._communities[rows].tolist(), self._shares[rows].tolist(), strict=True))

    def to_sets(self) -> list[set[Any]]:
        rows, starts = self._by_community
        names, bounds = self.names[self._nodes[rows]].tolist(), starts.tolist()
        return [set(names[first:end]) for first, end in pairwise(bounds)]

    def to_dict(self) -> dict[Any, dict[int, float]]:
        """Return a dictionary from name to memberships."""
        found: dict[Any, dict[int, float]] = {}
        columns = self.names[self._nodes], self._communities, self._shares
        for name, community, share in zip(*(column.tolist() for column in columns), strict=True):
            found.setdefault(name, {})[community] = share
        return found

    @cached_property
    def _shares(self) -> Floats:
        return 1 / np.bincount(self._nodes)[self._nodes] if self._given_shares is None else self._given_shares

    @cached_property
    def _by_node(self) -> tuple[Array, Array]:
        counts = np.bincount(self._nodes, minlength=len(self._names))
        return np.argsort(self._nodes, kind="stable"), np.r_[0, np.cumsum(counts)]

    @cached_property
    def _by_community(self) -> tuple[Array, Array]:
        return np.argsort(self._communities, kind="stable"), np.r_[0, np.cumsum(self.sizes)]

    def _table(self) -> tuple[dict[str, Array], dict[str, Array]]:
        return {"node": self._nodes}, {"community": self._communities, "share": self._shares}

    def __repr__(self) -> str:
        overlapping = np.count_nonzero(np.bincount(self._nodes) > 1)
        noun = "community" if self.n_communities == 1 else "communities"
        return (
            f"<Cover: {len(self._names):,} nodes in {self.n_communities:,} {noun}, "
            f"{overlapping:,} in more than one>"
        )
