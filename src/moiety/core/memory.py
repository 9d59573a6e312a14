"""Networks whose walker remembers where it came from."""

from collections.abc import Hashable, Iterable
from itertools import islice

import numpy as np
from numpy.typing import ArrayLike

from moiety.core.adjacency import Adjacency
from moiety.core.arrays import object_array
from moiety.core.checks import check_integer
from moiety.core.errors import InputError
from moiety.core.graph import Graph
from moiety.core.names import Names
from moiety.core.paths import MAX_ORDER, Paths
from moiety.core.report import Report
from moiety.core.threads import start_team


def memory_network(
    paths: Paths | Iterable[Iterable[Hashable]],
    order: int = 2,
    counts: ArrayLike | None = None,
    *,
    n_threads: int | None = None,
) -> Graph:
    """Build the directed network of states that hold the last `order` nodes of a path.

    The state (i, j) means "at j, having come from i", and its physical node is j. Each run of `order` + 1
    nodes adds its path's count to one link. Order 1 gives the ordinary network. `graph.report` gives the
    entropy rate at each order. Takes O(order) time for each step of the paths.

    >>> memory_network([["a", "b", "c"], ["c", "b", "a"]]).names.tolist()
    [('a', 'b'), ('b', 'a'), ('b', 'c'), ('c', 'b')]
    """
    order = check_integer(order, "order", 1, MAX_ORDER)
    if not isinstance(paths, Paths):
        paths = Paths.from_lists(paths, counts)
    elif counts is not None:
        raise InputError("`counts=` is for lists of names: a Paths object has its own")
    rates = ", ".join(f"{rate:.4g} at order {n}" for n, rate in paths.entropy_rates(order).items())
    notes = [f"entropy rate in bits: {rates}"]
    if n_short := np.count_nonzero(paths._lengths <= order):
        notes.append(f"paths too short to add a link: {n_short:,}")
    states, links = islice(paths._windows(), order - 1, order + 1)
    firsts = np.searchsorted(states.starts, links.starts)
    sources, targets = states.codes[firsts], states.codes[firsts + 1]
    names, physical = paths._names, None
    if order > 1:
        examples = np.full(states.codes.max() + 1, -1)
        examples[sources], examples[targets] = links.starts, links.starts + 1
        places = np.cumsum(examples >= 0, dtype=np.int32) - 1
        sources, targets = places[sources], places[targets]
        histories = paths._steps[examples[examples >= 0, None] + np.arange(order)]
        names = Names.of(object_array(list(map(tuple, names.values[histories].tolist()))))
        physical = paths._names, np.ascontiguousarray(histories[:, -1])
    weights, team = paths._counts_at(links.starts), start_team(n_threads)
    adjacency = Adjacency.from_edges(sources, targets, weights, len(names), team, mirror=False)
    return Graph(adjacency, names, True, Report(notes=tuple(notes)), physical=physical)
