"""Modules within modules."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from moiety.core._labels import number_by_size
from moiety.core.arrays import Array, Floats, Positions, read_only
from moiety.core.checks import check_integer
from moiety.core.cover import Cover
from moiety.core.errors import InputError
from moiety.core.flow import Flow
from moiety.core.names import Names
from moiety.core.per_node import node_values
from moiety.core.results import Partition, Scores


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Hierarchy(Partition):
    """A tree of modules. As a `Partition`, it is the top level.

    A module's path is a tuple with its number among its siblings at each level, by falling size. Branches
    may differ in depth.
    """

    flow: Floats
    """The flow through each node."""
    _paths: Positions
    """A row for each level, with -1 where a node's branch has ended."""
    _walk: Flow | None = None

    @classmethod
    def of_levels(
        cls,
        names: Names,
        levels: Sequence[Positions],
        flow: Floats,
        codelength: float | None,
        walk: Flow | None,
    ) -> Hierarchy:
        """Number nested labels, which are below the number of nodes, or -1 where a branch has ended."""
        top = levels[0].copy()
        sizes, paths, above = number_by_size(top), np.full((len(levels), len(top)), -1, np.int32), top.copy()
        paths[0] = top
        for row, level in zip(paths[1:], levels[1:], strict=True):
            nodes = np.flatnonzero(level >= 0)
            labels = (
                np.unique(level[nodes], return_inverse=True)[1] if level.max() >= len(nodes) else level[nodes]
            )
            labels = labels.astype(np.int32)
            parents = np.empty(len(number_by_size(labels)), np.int32)
            parents[labels] = above[nodes]
            row[nodes], above[nodes] = ranks_within(parents)[labels], labels
        return cls(names, top, sizes, codelength, "codelength", flow=flow, _paths=paths, _walk=walk)

    def __post_init__(self) -> None:
        super().__post_init__()
        self.flow.setflags(write=False)

    @property
    def codelength(self) -> float | None:
        """In bits for each step. None if a file did not say."""
        return self.quality

    @property
    def link_flow(self) -> Floats | None:
        """In the order of `graph.edges()`. None for a hierarchy from a file."""
        return None if self._walk is None else self._walk.link_flow

    @property
    def depth(self) -> int:
        """The number of levels of modules in the deepest branch."""
        return len(self._paths)

    def level(self, depth: int) -> Partition:
        """Return the modules at one level: 1 is the top, and -1 the bottom. A short branch keeps its last."""
        depth = check_integer(depth, "depth", -self.depth, 2**31)
        if depth == 0:
            raise InputError("`depth=` counts from 1 at the top, or from -1 at the bottom")
        levels = self._levels()
        return Partition._numbered(
            self._names, bottom_labels(levels[: depth if depth > 0 else depth + 1 or None])
        )

    def path(self, name: Hashable) -> tuple[int, ...]:
        """Return the path of a node's own module."""
        steps = self._paths[:, self._names.index([name])[0]]
        return tuple(steps[steps >= 0].tolist())

    def members(self, community: int | Sequence[int]) -> Array:
        """Return the names in a top module, or under a path, in node order."""
        if isinstance(community, Sequence):
            return self.names[self._nodes_under(community)]
        return super().members(community)

    def children(self, path: Sequence[int] = ()) -> list[Any]:
        """Return the paths of a module's submodules or, at the bottom, its nodes' names by falling flow."""
        nodes = self._nodes_under(path)
        n_children = self._paths[len(path), nodes].max(initial=-1) + 1 if len(path) < self.depth else 0
        if n_children:
            return [(*path, child) for child in range(n_children)]
        names: list[Any] = self.names[nodes[np.argsort(-self.flow[nodes], kind="stable")]].tolist()
        return names

    def cover(self, depth: int = 1) -> Cover:
        """Return one level's modules as communities of physical nodes, which share themselves by flow."""
        labels = self.level(depth).labels
        physical = None if self._walk is None else self._walk._graph._physical
        names, nodes = physical or (self._names, np.arange(len(self)))
        pairs, rows = np.unique(nodes.astype(np.int64) << 32 | labels, return_inverse=True)
        owners = (pairs >> 32).astype(np.int32)
        # A node that the walker never visits is shared equally among its states.
        weights = np.where(np.bincount(nodes, self.flow)[nodes] > 0, self.flow, 1.0)
        shares = np.bincount(rows, weights) / np.bincount(nodes, weights)[owners]
        held = shares > 0
        return Cover(names, owners[held], pairs[held].astype(np.int32), read_only(shares[held]))

    def _table(self) -> tuple[dict[str, Array], dict[str, Array]]:
        paths = np.array([":".join(map(str, path)) for path in self._module_paths()], dtype=object)
        values = {"community": self.labels, "path": paths[self.level(-1).labels], "flow": self.flow}
        physical = None if self._walk is None else self._walk._graph.physical
        return {"node": np.arange(len(self))}, values if physical is None else values | {"physical": physical}

    def _order_in(self, names: Names, node_data: Mapping[str, Array], keyword: str) -> Array:
        """Return the position here of each of a graph's nodes."""
        if len(names) != len(self):
            raise InputError(f"`{keyword}=` has {len(self):,} nodes, but the graph has {len(names):,}")
        places = Scores(self._names, np.arange(len(self), dtype=np.float64), "place")
        return node_values(places, names, node_data, keyword).astype(np.int64)

    def _module_paths(self) -> list[list[int]]:
        """Return the path of each module of the bottom level."""
        bottom = self.level(-1)
        examples = np.empty(bottom.n_communities, np.int64)
        examples[bottom.labels] = np.arange(len(self))
        return [[step for step in path if step >= 0] for path in self._paths[:, examples].T.tolist()]

    def _levels(self) -> list[Positions]:
        """Return each level's labels, distinct across parents, with -1 where a branch has ended."""
        levels = [self.labels]
        for steps in self._paths[1:]:
            n_children = np.zeros(levels[-1].max() + 2, np.int32)
            np.maximum.at(n_children, levels[-1], steps + 1)
            firsts = np.cumsum(n_children, dtype=np.int32) - n_children
            levels.append(np.where(steps < 0, np.int32(-1), firsts[levels[-1]] + steps))
        return levels

    def _nodes_under(self, path: Sequence[int]) -> Array:
        if not isinstance(path, Sequence):
            raise InputError(f"a path is a tuple such as (0, 2), not {path!r}")
        nodes = np.arange(len(self))
        for depth, step in enumerate(path):
            found = depth < self.depth and step >= 0
            nodes = nodes[self._paths[depth, nodes] == step] if found else nodes[:0]
        if path and len(nodes) == 0:
            raise InputError(f"there is no module with the path {tuple(path)}")
        return nodes

    def __repr__(self) -> str:
        length = "" if self.codelength is None else f", codelength {self.codelength:.6g} bits"
        modules = f"{self.n_communities:,} top module{'s' * (self.n_communities != 1)}"
        levels = f"{self.depth} level{'s' * (self.depth > 1)}"
        return f"<Hierarchy: {len(self):,} nodes in {modules}, {levels}{length}>"


def bottom_labels(levels: Sequence[Positions]) -> Positions:
    """Return each node's deepest module, labelled without gaps."""
    labels = levels[0].astype(np.int64)
    for level in levels[1:]:
        labels = np.where(level < 0, labels, labels.max(initial=0) + 1 + level)
    used = np.cumsum(np.bincount(labels) > 0, dtype=np.int32) - 1
    bottom: Positions = used[labels]
    return bottom


def ranks_within(groups: Array, keys: Array | None = None) -> Positions:
    """Return each item's place in its group: by rising key, and then in order."""
    order = np.argsort(groups, kind="stable") if keys is None else np.lexsort((keys, groups))
    counts = np.bincount(groups)
    ranks = np.empty(len(groups), np.int32)
    ranks[order] = np.arange(len(groups)) - np.repeat(np.cumsum(counts) - counts, counts)
    return ranks
