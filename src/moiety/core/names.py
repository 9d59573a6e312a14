"""Node names, and the way from a name to its position."""

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from functools import cached_property
from typing import Any

import numpy as np

from moiety.core.arrays import Array, Positions, as_int64, object_array, plain, read_only
from moiety.core.checks import MAX_NODES, check_integer
from moiety.core.errors import InputError


class Names:
    """Unique names in node order, shared by a graph and its results.

    `values` is int64 or holds objects. Without it, the names are 0 to `n` - 1 and take no memory.
    """

    def __init__(self, n: int, values: Array | None = None) -> None:
        self._n = n
        self._given = values

    @classmethod
    def of(cls, values: Array) -> "Names":
        return cls(len(values), values)

    @classmethod
    def from_argument(cls, nodes: int | Iterable[Hashable], keyword: str) -> "Names":
        """Check a caller's count or list of names."""
        if not isinstance(nodes, Iterable):
            return cls(check_integer(nodes, keyword, 0, MAX_NODES))
        if isinstance(nodes, range) and nodes.start == 0 and nodes.step == 1:
            return cls.from_argument(max(nodes.stop, 0), keyword)
        names = cls.of(name_array(nodes).copy())
        if names._has_repeats():
            repeated, _ = Counter(names.values.tolist()).most_common(1)[0]
            raise InputError(f"`{keyword}=` lists {repeated!r} more than once")
        return names

    def __len__(self) -> int:
        return self._n

    def __reduce__(self) -> tuple[Any, ...]:
        return Names, (self._n, self._given)

    def __getitem__(self, position: int) -> Any:
        return int(position) if self._given is None else plain(self._given[position])

    @cached_property
    def values(self) -> Array:
        return read_only(np.arange(self._n, dtype=np.int64) if self._given is None else self._given)

    def same_as(self, other: "Names") -> bool:
        return self is other or np.array_equal(self.values, other.values)

    def find(self, wanted: Array) -> Positions:
        """Return the position of each name, or -1 for a name that is not here."""
        if wanted.dtype == object or (self._given is not None and self._given.dtype == object):
            lookup = self._lookup
            return np.fromiter((lookup.get(name, -1) for name in wanted.tolist()), np.int32, len(wanted))
        if self._given is None or self._n == 0:
            return np.where((wanted >= 0) & (wanted < self._n), wanted, -1).astype(np.int32)
        order, ascending = self._sorted
        places = np.minimum(np.searchsorted(ascending, wanted), self._n - 1)
        return np.where(ascending[places] == wanted, order[places], -1).astype(np.int32)

    def index(self, names: Iterable[Hashable]) -> Positions:
        first = names[0] if isinstance(names, list) and names else None
        if isinstance(first, bool | np.bool_) or getattr(names, "dtype", None) == np.bool_:
            raise InputError("nodes go by their names, not by a mask: pass graph.names[mask]")
        wanted = name_array(names)
        positions = self.find(wanted)
        if len(positions) and positions.min() < 0:
            raise InputError(f"there is no node named {plain(wanted[positions.argmin()])!r}")
        return positions

    @cached_property
    def _lookup(self) -> dict[Hashable, int]:
        return dict(zip(self.values.tolist(), range(self._n), strict=True))

    @cached_property
    def _sorted(self) -> tuple[Array, Array]:
        order = np.argsort(self.values, kind="stable")
        return order, self.values[order]

    def _has_repeats(self) -> bool:
        if self.values.dtype == object:
            return len(self._lookup) < self._n
        ascending = self._sorted[1]
        return bool(np.any(ascending[1:] == ascending[:-1]))


class FileIds(Names):
    """The ids by which Pajek's and Infomap's result files know a graph's nodes."""

    def __init__(self, n: int, values: Array, columns: dict[str, Array] | None = None) -> None:
        super().__init__(n, values)
        self.columns = columns or {}
        """What else the rows say: `label`, and for states `node_id` and `layer_id`."""

    def __reduce__(self) -> tuple[Any, ...]:
        return FileIds, (self._n, self._given, self.columns)

    def match(self, names: Names, node_data: Mapping[str, Array]) -> tuple[Names, Names]:
        """Return these nodes and a graph's, under keys that the two have in common."""
        if "layer_id" in self.columns and "layer_id" in node_data:
            # Each program numbers the states of layers in its own way.
            return _layer_pairs(self.columns), _layer_pairs(node_data)
        given = node_data.get("id", names.values)
        ids = file_ids(given)
        # Positions would match the wrong nodes if the graph were read in another order.
        if ids is not given and "label" in self.columns and "node_id" not in self.columns:
            texts = object_array(list(map(str, names.values.tolist())))
            return Names.of(self.columns["label"]), Names.of(texts)
        return self, Names.of(ids)


def _layer_pairs(columns: Mapping[str, Array]) -> Names:
    pairs = zip(columns["node_id"].tolist(), columns["layer_id"].tolist(), strict=True)
    return Names.of(object_array(list(pairs)))


def file_ids(values: Array) -> Array:
    """Return names as they are if they can be such ids, and otherwise number them from 1."""
    usable = values.dtype.kind == "i" and values.min(initial=0) >= 0 and values.max(initial=0) < 2**32
    return values if usable else np.arange(1, len(values) + 1)


def name_array(names: Iterable[Hashable]) -> Array:
    """Return names as int64 if all are integers that fit, else as objects."""
    if isinstance(names, str | bytes) or not isinstance(names, Iterable):
        raise InputError(f"expected a list of node names, not {names!r}")
    if hasattr(names, "__array__"):
        array = np.asarray(names)
        if array.ndim != 1:
            raise InputError(f"expected a list of node names, not an array of shape {array.shape}")
        if (integers := as_int64(array)) is not None:
            return integers
        names = array.tolist()
    items = list(names)
    kinds = set(map(type, items))
    if all(issubclass(kind, int | np.integer) for kind in kinds):
        if not items or (min(items) >= -(2**63) and max(items) < 2**63):  # type: ignore[type-var, operator]
            return np.array(items, dtype=np.int64)
    elif not all(issubclass(kind, Hashable) for kind in kinds):
        unhashable = next(item for item in items if not isinstance(item, Hashable))
        raise InputError(f"{unhashable!r} cannot name a node, as it is not hashable")
    return object_array(items if kinds == {str} else [plain(item) for item in items])
