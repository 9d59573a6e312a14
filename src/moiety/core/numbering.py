"""From the names at the ends of edges to node positions."""

from collections.abc import Hashable, Iterable
from itertools import chain
from typing import Any

import numpy as np

from moiety.core._ids import mark_seen, measure, number_ids
from moiety.core._team import Team
from moiety.core.arrays import Array, Floats, Positions, as_int64, first_invalid, is_missing, plain
from moiety.core.errors import InputError
from moiety.core.names import Names, name_array
from moiety.core.threads import start_team


def edge_array(edges: Iterable[Any]) -> Array:
    """Return a caller's edges as an (m, 2) array of int32, int64 or objects."""
    if hasattr(edges, "__array__"):
        array = np.asarray(edges)
        if array.size == 0:
            return np.empty((0, 2), np.int64)
        if array.ndim != 2 or array.shape[1] != 2:
            raise InputError(f"edges must have the shape (m, 2), not {array.shape}; see also `weights=`")
        if array.dtype in (np.int32, np.int64) and array.flags.aligned:
            return array
        if array.dtype.kind == "f" and as_int64(array) is None:
            raise InputError("edges given as floats must be whole numbers that a float holds exactly")
        return name_array(array.flatten()).reshape(-1, 2)
    if not isinstance(edges, Iterable):
        raise InputError(f"edges must be an (m, 2) array or pairs, not {type(edges).__name__}")
    pairs = list(edges)
    for number, pair in enumerate(pairs):
        if isinstance(pair, str | bytes) or not hasattr(pair, "__len__") or len(pair) != 2:
            raise InputError(f"edge {number} is {pair!r}, not a pair; see also `weights=`")
    return name_array(chain.from_iterable(pairs)).reshape(-1, 2)


def number_ends(ends: Array, nodes: Names | None, team: Team) -> tuple[Array, Names]:
    """Return an (m, 2) array of names as positions, with the names in node order."""
    if ends.dtype == object:
        positions, names = _number_objects(ends)
    elif len(ends) == 0:
        positions, names = ends, Names(0)
    else:
        positions, names = _number_integers(ends, team)
    return (positions, names) if nodes is None else (place_among(positions, names, nodes), nodes)


def number_names(given: Array) -> tuple[Positions, Names]:
    """Return a list of names, which may repeat, as positions among the distinct ones."""
    places, names = number_ends(np.broadcast_to(given[:, None], (len(given), 2)), None, start_team())
    return places[:, 0].astype(np.int32), names


def place_among(positions: Array, names: Names, nodes: Names) -> Array:
    """Turn positions among `names` into positions among `nodes`."""
    places = nodes.find(names.values)
    if len(places) and places.min() < 0:
        raise InputError(f"an edge has the node {names[int(places.argmin())]!r}, which `nodes=` lacks")
    return positions if np.array_equal(places, np.arange(len(places))) else places[positions]


def check_weights(weights: Any, ends: Array) -> Floats:
    """Return one finite weight of at least 0 for each edge of an (m, 2) array of names."""
    try:
        if np.iscomplexobj(weights):
            raise TypeError("they are complex")
        values = np.asarray(weights, dtype=np.float64)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"weights must be real numbers: {error}") from None
    if values.shape != (len(ends),):
        raise InputError(f"there are {len(ends):,} edges, but the weights have the shape {values.shape}")
    if (edge := first_invalid(values)) is not None:
        raise InputError(bad_weight_message(ends[edge, 0], ends[edge, 1], values[edge]))
    return np.require(values, requirements=("C", "A"))


def bad_weight_message(source: Hashable, target: Hashable, weight: float) -> str:
    edge = f"({plain(source)!r}, {plain(target)!r})"
    return f"the edge {edge} has the weight {weight}, but weights must be finite and not negative"


def _number_integers(ends: Array, team: Team) -> tuple[Array, Names]:
    low, high, _ = measure(ends[:, 0], ends[:, 1], team)
    # A table indexed by id serves while it is no larger than the edges themselves.
    if high - low < 4 * len(ends) + 1024:
        seen = np.zeros(high - low + 1, np.uint8)
        mark_seen(ends[:, 0], ends[:, 1], low, seen, team)
        if low == 0 and seen.all():
            return ends, Names(len(seen))
        table = np.cumsum(seen, dtype=np.int32) - 1
        ids = np.flatnonzero(seen) + low
        return _look_up(table, ends, low), Names.of(ids)
    ids, positions = number_ids(np.ascontiguousarray(ends, np.int64).ravel(), team)
    order = np.argsort(ids)
    ranks = np.empty(len(ids), np.int32)
    ranks[order] = np.arange(len(ids), dtype=np.int32)
    return _look_up(ranks, positions.reshape(-1, 2), 0), Names.of(ids[order])


def _look_up(table: Array, ends: Array, low: int) -> Array:
    # In blocks, since NumPy would otherwise copy all the ids to 64 bits.
    block = 1 << 16
    out = np.empty(ends.shape, np.int32)
    for first in range(0, len(ends), block):
        ids = np.subtract(ends[first : first + block], low, dtype=np.int64)
        table.take(ids, out=out[first : first + block], mode="clip")
    return out


def _number_objects(ends: Array) -> tuple[Array, Names]:
    items = ends.ravel().tolist()
    distinct = list(dict.fromkeys(items))
    for name in distinct:
        if is_missing(name):
            raise InputError(f"edge {[item is name for item in items].index(True) // 2} has a missing node")
    if all(isinstance(name, int) for name in distinct):
        distinct.sort()
    names = Names.of(name_array(distinct))
    return names.find(ends.ravel()).reshape(-1, 2), names
