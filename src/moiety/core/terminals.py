"""Where a flow starts and ends."""

from collections.abc import Hashable, Iterable
from typing import Any, TypeAlias

import numpy as np

from moiety.core.arrays import Positions
from moiety.core.errors import InputError
from moiety.core.graph import Graph
from moiety.core.names import name_array

Terminals: TypeAlias = Hashable | Iterable[Hashable] | None
"""A name, or several. None stands for the nodes that the graph marks."""

COLUMN = "terminal"
SOURCE, TARGET = 1, -1


def find_terminals(graph: Graph, source: Terminals, target: Terminals) -> tuple[Positions, Positions]:
    """Return two sets of positions that are neither empty nor overlapping."""
    sources, targets = _find(graph, source, "source", SOURCE), _find(graph, target, "target", TARGET)
    if shared := set(sources.tolist()).intersection(targets.tolist()):
        raise InputError(f"the node {graph._names[min(shared)]!r} is both a `source=` and a `target=`")
    return sources, targets


def _find(graph: Graph, given: Any, keyword: str, mark: int) -> Positions:
    names = graph._names
    # Worth a short cut, as a whole query can take less time than a look-up by NumPy.
    if type(given) is int and 0 <= given < len(names) and names[given] == given:
        return np.array([given], np.int32)
    if given is None:
        marked = np.flatnonzero(graph.node_data.get(COLUMN, np.empty(0)) == mark)
        if len(marked) == 0:
            raise InputError(f"a flow needs `{keyword}=`, as the graph marks no node as one")
        return marked.astype(np.int32)
    is_one = isinstance(given, str | bytes) or not isinstance(given, Iterable)
    # A tuple may be one node's name.
    if is_one or (isinstance(given, tuple | frozenset) and names.find(name_array([given]))[0] >= 0):
        return names.index([given])
    positions = np.unique(names.index(given))
    if len(positions) == 0:
        raise InputError(f"`{keyword}=` must name at least one node")
    return positions
