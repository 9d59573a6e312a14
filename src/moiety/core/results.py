"""Results that know their nodes' names."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass, fields
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np

from moiety.core._labels import number_by_size
from moiety.core.arrays import Array, Floats, Offsets, Positions
from moiety.core.checks import check_integer
from moiety.core.names import Names

if TYPE_CHECKING:
    import pandas as pd
    from numpy.typing import DTypeLike


@dataclass(frozen=True, eq=False, repr=False)
class TableResult:
    """A result about named nodes, which makes a table."""

    _names: Names

    # Without this, Python would iterate by looking up the names 0, 1, 2 and so on.
    __iter__ = None

    @property
    def names(self) -> Array:
        return self._names.values

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(type(self), **{item.name: getattr(self, item.name) for item in fields(self)}), ()

    def to_frame(self) -> pd.DataFrame:
        """Return a pandas table. Needs the `pandas` extra."""
        import pandas as pd

        nodes, values = self._table()
        return pd.DataFrame({heading: self._names.values[at] for heading, at in nodes.items()} | values)

    def _freeze(self) -> None:
        for value in vars(self).values():
            if isinstance(value, np.ndarray):
                value.setflags(write=False)

    def _table(self) -> tuple[dict[str, Array], dict[str, Array]]:
        """Return the columns of node positions, and then the other columns."""
        raise NotImplementedError


@dataclass(frozen=True, eq=False, repr=False)
class NodeResult(TableResult):
    """One value for each node. `result[name]` looks one up, and `np.asarray(result)` gives them all."""

    _noun = "nodes"

    def column(self) -> tuple[str, Array]:
        """Return the heading and the values of this result as a column of a table."""
        raise NotImplementedError

    def _table(self) -> tuple[dict[str, Array], dict[str, Array]]:
        return {"node": np.arange(len(self))}, dict([self.column()])

    def __len__(self) -> int:
        return len(self._names)

    def __getitem__(self, name: Hashable) -> Any:
        return self.column()[1][self._names.index([name])[0]].item()

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Array:
        return np.array(self.column()[1], dtype=dtype, copy=copy)

    def to_dict(self) -> dict[Any, Any]:
        """Return a dictionary from name to value."""
        return dict(zip(self.names.tolist(), self.column()[1].tolist(), strict=True))


@dataclass(frozen=True, eq=False, repr=False)
class Scores(NodeResult):
    """A number for each node."""

    values: Floats
    method: str

    def __post_init__(self) -> None:
        self._freeze()

    def column(self) -> tuple[str, Array]:
        return "score", self.values

    def top(self, k: int = 10) -> list[tuple[Any, float]]:
        """Return the `k` highest (name, score) pairs, best first. Ties keep node order."""
        k = min(check_integer(k, "k", 0, 2**63), len(self))
        if k == 0:
            return []
        leaders = np.flatnonzero(self.values >= np.partition(self.values, -k)[-k])
        best = leaders[np.argsort(-self.values[leaders], kind="stable")[:k]]
        return [(self._name_at(place), self.values[place].item()) for place in best]

    def _name_at(self, place: int) -> Any:
        return self._names[place]

    def __repr__(self) -> str:
        leaders = ", ".join(f"{name!r}: {score:.4g}" for name, score in self.top(3))
        return f"<{type(self).__name__}: {self.method} of {len(self):,} {self._noun}; top {{{leaders}}}>"


@dataclass(frozen=True, eq=False, repr=False)
class Partition(NodeResult):
    """One community for each node. Communities are numbered by falling size, then by first node."""

    labels: Positions
    sizes: Offsets
    quality: float | None = None
    objective: str | None = None

    def __post_init__(self) -> None:
        self._freeze()

    @classmethod
    def _numbered(
        cls, names: Names, labels: Positions, quality: float | None = None, objective: str | None = None
    ) -> Partition:
        """Take over an array of labels below the number of nodes, and renumber it."""
        return cls(names, labels, number_by_size(labels), quality, objective)

    def column(self) -> tuple[str, Array]:
        return "community", self.labels

    @property
    def n_communities(self) -> int:
        return len(self.sizes)

    def members(self, community: int) -> Array:
        """Return the names in one community, in node order."""
        community = check_integer(community, "community", 0, self.n_communities - 1)
        order, ends = self._grouped
        return self.names[order[ends[community] - self.sizes[community] : ends[community]]]

    def to_sets(self) -> list[set[Any]]:
        """Return each community's names, the largest community first."""
        order, ends = self._grouped
        names = self.names[order].tolist()
        return [set(names[a:b]) for a, b in zip((ends - self.sizes).tolist(), ends.tolist(), strict=True)]

    @cached_property
    def _grouped(self) -> tuple[Array, Array]:
        # NumPy sorts 16-bit keys in linear time.
        keys = self.labels.astype(np.uint16) if self.n_communities <= 2**16 else self.labels
        return np.argsort(keys, kind="stable"), np.cumsum(self.sizes)

    def __repr__(self) -> str:
        quality = "" if self.quality is None else f", {self.objective} {self.quality:.6g}"
        noun = "community" if self.n_communities == 1 else "communities"
        return f"<Partition: {len(self):,} nodes in {self.n_communities:,} {noun}{quality}>"
