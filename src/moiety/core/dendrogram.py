"""A binary tree of merges, from single nodes up to one community."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from moiety.core.arrays import Array, Floats, Positions
from moiety.core.checks import check_integer, check_number
from moiety.core.errors import InputError
from moiety.core.results import Partition, TableResult


@dataclass(frozen=True, eq=False, repr=False)
class Dendrogram(TableResult):
    """The n - 1 merges that join n nodes, lowest first. Parts that nothing links are joined last.

    Attributes
    ----------
    linkage
        One row for each merge, as `scipy.cluster.hierarchy` takes it: two clusters, the height and the size.
    order
        The nodes' positions from left to right, so that every community of every cut is a run.
    most_communities
        The finest cut that is known: the number of nodes, unless the method stopped early.
    removed
        For `girvan_newman`, the places in `Graph.edges` of the edges that it removed, in order.
    """

    linkage: Floats
    order: Positions
    method: str
    most_communities: int
    _modularities: Floats  # from before the first merge
    _seams: Positions  # for each merge, the place in `order` of the last node on its left
    removed: Array | None = None

    def __post_init__(self) -> None:
        self._freeze()

    def __len__(self) -> int:
        return len(self._names)

    @property
    def modularity(self) -> Floats:
        """The modularity after each merge."""
        return self._modularities[1:]

    def cut(self, n_communities: int | None = None, *, height: float | None = None) -> Partition:
        """Return so many communities, or those that the merges up to and including a height make."""
        if (n_communities is None) == (height is None):
            raise InputError("a cut needs either `n_communities=` or `height=`")
        if height is not None:
            return self._after(
                int(np.searchsorted(self.linkage[:, 2], check_number(height, "height"), "right"))
            )
        count = check_integer(n_communities, "n_communities", min(1, len(self)), self.most_communities)
        return self._after(len(self) - count)

    def best(self) -> Partition:
        """Return the cut of highest modularity; among equals, the one with the most communities."""
        first = len(self) - self.most_communities
        known = self._modularities[first:]
        return self._after(first + int(np.argmax(known >= known.max() - 1e-14)))

    def to_dict(self) -> dict[str, list[Any]]:
        """Return the names, `linkage`, `order` and `modularity` as lists."""
        return {key: getattr(self, key).tolist() for key in ("names", "linkage", "order", "modularity")}

    def to_newick(self) -> str:
        """Return the tree in Newick format, with differences of height as the lengths of its branches."""
        n = len(self)
        names, children = self.names.tolist(), self.linkage[:, :2].astype(np.int64).tolist()
        heights = [0.0] * n + self.linkage[:, 2].tolist()
        parts: list[str] = []
        waiting: list[int | str] = [";", 2 * n - 2] if n else [";"]
        while waiting:
            item = waiting.pop()
            if isinstance(item, str):
                parts.append(item)
            elif item < n:
                parts.append(_newick_name(names[item]))
            else:
                left, right = children[item - n]
                lengths = [f":{heights[item] - heights[child]!r}" for child in (left, right)]
                waiting += [f"{lengths[1]})", right, f"{lengths[0]},", left, "("]
        return "".join(parts)

    def _after(self, n_merges: int) -> Partition:
        starts = np.zeros(len(self), np.int32)
        starts[self._seams[n_merges:] + 1] = 1
        labels = np.empty_like(starts)
        labels[self.order] = np.cumsum(starts)
        return Partition._numbered(self._names, labels, self._modularities[n_merges].item(), "modularity")

    def _table(self) -> tuple[dict[str, Array], dict[str, Array]]:
        nodes = {"left": self.order[self._seams], "right": self.order[self._seams + 1]}
        sizes = self.linkage[:, 3].astype(np.int64)
        return nodes, {"height": self.linkage[:, 2].copy(), "size": sizes, "modularity": self.modularity}

    def __repr__(self) -> str:
        best = self.best()
        noun = "community" if best.n_communities == 1 else "communities"
        return (
            f"<Dendrogram: {self.method} of {len(self):,} nodes; "
            f"best cut {best.n_communities:,} {noun}, modularity {best.quality:.6g}>"
        )


def _newick_name(name: object) -> str:
    text = str(name)
    if "\n" in text or "\r" in text:
        raise InputError(f"Newick cannot hold the name {name!r}, as it has a line break")
    # Without quotes, an underscore stands for a blank.
    return text if text.isalnum() else "'" + text.replace("'", "''") + "'"
