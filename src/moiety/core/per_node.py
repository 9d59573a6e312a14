"""Arguments that give a value for each node: arrays, columns, mappings, Series, results and sets."""

from collections.abc import Collection, Hashable, Iterable, Mapping, Set
from itertools import chain
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from moiety.core._labels import number_by_size
from moiety.core.arrays import Array, Floats, Offsets, Positions, first_invalid, is_missing, object_array
from moiety.core.errors import InputError
from moiety.core.names import FileIds, Names, name_array
from moiety.core.results import NodeResult, Partition

PerNode: TypeAlias = ArrayLike | str | Mapping[Any, Any] | NodeResult
PartitionLike: TypeAlias = PerNode | Iterable[Collection[Hashable]]


def is_sets(argument: object) -> bool:
    """Return whether this lists groups of nodes, rather than a value for each node."""
    if (
        not isinstance(argument, Collection)
        or isinstance(argument, Mapping)
        or hasattr(argument, "__array__")
    ):
        return False
    return isinstance(next(iter(argument), None), Set | list | tuple | range | np.ndarray)


def named_values(argument: Any, keyword: str) -> tuple[Names | None, Array]:
    """Return an argument's own names, if it has any, and its values."""
    if isinstance(argument, NodeResult):
        if argument._noun != "nodes":
            raise InputError(
                f"`{keyword}=` must give a value for each node, but these are for {argument._noun}"
            )
        return argument._names, argument.column()[1]
    if isinstance(argument, Mapping):
        return Names.of(name_array(argument.keys())), object_array(argument.values())
    if hasattr(argument, "iloc") and argument.ndim == 1:
        return Names.from_argument(argument.index, keyword), np.asarray(argument)
    if hasattr(argument, "__array__"):
        values = np.asarray(argument)
        if values.ndim != 1:
            raise InputError(f"`{keyword}=` must have one value for each node, not the shape {values.shape}")
        return None, values
    if isinstance(argument, str) or not isinstance(argument, Iterable):
        raise InputError(f"`{keyword}=` must give a value for each node, not {argument!r}")
    items = list(argument)
    if not is_sets(items):
        return None, object_array(items)
    if not all(isinstance(group, Collection) and not isinstance(group, str) for group in items):
        raise InputError(f"`{keyword}=` mixes sets of nodes with single values")
    names = Names.from_argument(chain.from_iterable(items), keyword)
    return names, np.repeat(np.arange(len(items)), [len(group) for group in items])


def align(own: Names | None, values: Array, names: Names, keyword: str, fill: float | None = None) -> Array:
    """Put values in node order. Nodes that they leave out get `fill`, or are an error."""
    if own is None:
        if len(values) != len(names):
            raise InputError(f"`{keyword}=` has {len(values):,} values for {len(names):,} nodes")
        return values
    if own.same_as(names):
        return values
    places = own.find(names.values)
    found = places >= 0
    if fill is None:
        if not found.all():
            raise InputError(f"`{keyword}=` has no value for the node {names[int(places.argmin())]!r}")
        return values[places]
    # With a default for absent nodes, a misspelt name would otherwise pass unnoticed.
    if np.count_nonzero(found) < len(own):
        unknown = own[int(names.find(own.values).argmin())]
        raise InputError(f"`{keyword}=` has a value for {unknown!r}, which is not a node")
    aligned = np.full(len(names), fill, dtype=None if values.dtype.kind in "biuf" else object)
    aligned[found] = values[places[found]]
    return aligned


def node_values(
    argument: Any, names: Names, node_data: Mapping[str, Array], keyword: str, fill: float | None = None
) -> Array:
    if not isinstance(argument, str):
        own, values = named_values(argument, keyword)
        # Pajek's and Infomap's results know nodes by their ids, where the graph goes by their labels.
        if isinstance(own, FileIds):
            own, names = own.match(names, node_data)
        return align(own, values, names, keyword, fill)
    if argument not in node_data:
        raise InputError(f"`{keyword}=` names no node column: {argument!r} is not in {list(node_data)}")
    return node_data[argument]


def node_numbers(
    argument: PerNode, names: Names, node_data: Mapping[str, Array], keyword: str, fill: float | None = None
) -> Floats:
    """Return finite numbers of at least 0."""
    try:
        given = node_values(argument, names, node_data, keyword, fill)
        if given.dtype.kind in "mMc":
            raise TypeError(f"it holds {given.dtype}")
        weights = given.astype(np.float64)
    except InputError:
        raise
    except (TypeError, ValueError) as error:
        raise InputError(f"`{keyword}=` must hold numbers: {error}") from None
    if (node := first_invalid(weights)) is not None:
        raise InputError(
            f"`{keyword}=` gives the node {names[node]!r} the value {weights[node]}, "
            "but values must be finite and not negative"
        )
    return weights


def node_shares(
    argument: PerNode | None,
    names: Names,
    node_data: Mapping[str, Array],
    keyword: str,
    fill: float | None = None,
) -> Floats:
    """Return weights scaled to add up to 1. They are equal if none are given."""
    if argument is None:
        return np.full(len(names), 1 / max(len(names), 1))
    weights = node_numbers(argument, names, node_data, keyword, fill)
    if not weights.any():
        raise InputError(f"`{keyword}=` must give some node a weight above 0")
    weights /= weights.max()
    weights /= weights.sum()
    return weights


def community_labels(
    argument: PartitionLike, names: Names, node_data: Mapping[str, Array], keyword: str = "partition"
) -> tuple[Positions, Offsets]:
    """Return labels in node order, numbered as in a `Partition`, and the communities' sizes."""
    if isinstance(argument, Partition) and argument._names is names:
        return argument.labels, argument.sizes
    return number_labels(node_values(argument, names, node_data, keyword), names, keyword)


def number_labels(values: Array, names: Names, keyword: str) -> tuple[Positions, Offsets]:
    """Number labels of any type as in a `Partition`, and count them."""
    n = len(values)
    if values.dtype.kind in "iub":
        if n and not (values.min() >= 0 and values.max() < n):
            values = np.unique(values, return_inverse=True)[1]
        labels = values.astype(np.int32)
    else:
        items = values.tolist()
        try:
            numbers = {label: number for number, label in enumerate(dict.fromkeys(items))}
        except TypeError as error:
            raise InputError(f"`{keyword}=` has a label that cannot be used: {error}") from None
        labels = np.fromiter(map(numbers.__getitem__, items), np.int32, n)
        for label, number in numbers.items():
            if is_missing(label):
                node = names[int(np.argmax(labels == number))]
                raise InputError(f"`{keyword}=` has no label for the node {node!r}")
    return labels, number_by_size(labels)
