"""Betweenness as a result: for nodes or for edges, exact or estimated."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from moiety.core.arrays import Array, Offsets, Positions
from moiety.core.errors import InputError
from moiety.core.results import Scores


@dataclass(frozen=True, eq=False, repr=False)
class PathScores(Scores):
    """Betweenness.

    `samples` counts the sources or paths that were drawn, and is None if the scores are exact. With
    probability `confidence`, no normalised score is out by more than `epsilon`. Those two are 1 and 0 for
    exact scores, and None for a plain sample of sources, which promises nothing.
    """

    samples: int | None = None
    epsilon: float | None = 0.0
    confidence: float | None = 1.0


@dataclass(frozen=True, eq=False, repr=False)
class EdgeScores(PathScores):
    """A number for each edge, in the order of `Graph.edges`. `scores[u, v]` looks one up by its ends."""

    edges: Positions = field(kw_only=True)
    directed: bool = field(kw_only=True)

    _noun = "edges"

    @property
    def names(self) -> Array:
        """The names of each edge's two ends."""
        return self._names.values[self.edges]

    def __len__(self) -> int:
        return len(self.edges)

    def __getitem__(self, name: Hashable) -> Any:
        if not (isinstance(name, tuple) and len(name) == 2):
            raise InputError(f"an edge's score is looked up by its two ends, not by {name!r}")
        ends = self._names.index(name).tolist()
        source, target = ends if self.directed else sorted(ends)
        place = int(np.searchsorted(self._keys, source << 32 | target))
        if place == len(self) or self._keys[place] != source << 32 | target:
            raise InputError(f"there is no edge from {name[0]!r} to {name[1]!r}")
        return self.values[place].item()

    def to_dict(self) -> dict[Any, Any]:
        """Return a dictionary from a pair of names to the score."""
        return dict(zip(map(tuple, self.names.tolist()), self.values.tolist(), strict=True))

    @cached_property
    def _keys(self) -> Offsets:
        return self.edges[:, 0].astype(np.int64) << 32 | self.edges[:, 1]

    def _name_at(self, place: int) -> Any:
        return tuple(self._names[end] for end in self.edges[place])

    def _table(self) -> tuple[dict[str, Array], dict[str, Array]]:
        return {"source": self.edges[:, 0], "target": self.edges[:, 1]}, dict([self.column()])
