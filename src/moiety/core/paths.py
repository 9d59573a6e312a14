"""Observed paths: itineraries, click streams, or chains of citations."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from itertools import chain, islice
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from moiety.core.arrays import Array, Floats, Offsets, Positions, first_invalid, is_missing
from moiety.core.checks import check_integer
from moiety.core.errors import InputError
from moiety.core.graph import Graph, require_known_direction
from moiety.core.names import Names, name_array
from moiety.core.numbering import number_names
from moiety.core.per_node import PerNode, node_values, number_labels

MAX_ORDER = 64


class Windows(NamedTuple):
    """Every run of some number of consecutive nodes."""

    starts: Offsets
    """Where each begins among the steps."""
    codes: Positions
    """Equal runs have equal codes, without gaps."""


@dataclass(frozen=True, eq=False, repr=False)
class Paths:
    """Sequences of nodes, each with a count."""

    _names: Names
    _steps: Positions
    _lengths: Offsets
    _counts: Floats

    @classmethod
    def from_lists(cls, paths: Iterable[Iterable[Hashable]], counts: ArrayLike | None = None) -> Paths:
        """Take each path as a list of names. A mapping, such as a Counter, gives each path's count."""
        if isinstance(paths, Mapping) and counts is None:
            counts = list(paths.values())
        if isinstance(paths, str | bytes) or not isinstance(paths, Iterable):
            raise InputError(f"expected lists of names, not {paths!r}; read_paths takes a file")
        lists: list[list[Hashable]] = []
        for path in paths:
            if isinstance(path, str | bytes) or not isinstance(path, Iterable):
                raise InputError(f"path {len(lists)} is {path!r}, not a list of names")
            lists.append(list(path))
        lengths = np.fromiter(map(len, lists), np.int64, len(lists))
        return cls._of(name_array(chain.from_iterable(lists)), lengths, counts)

    @classmethod
    def from_events(cls, table: Any, *, id: str, time: str, node: str) -> Paths:
        """Take a table of visits, such as a DataFrame, in which each id is one traveller.

        Visits at the same time keep the table's order.
        """
        try:
            ids, times, nodes = (np.asarray(table[column]) for column in (id, time, node))
        except KeyError as error:
            raise InputError(f"the table has no column {error}") from None
        if times.dtype == object and all(isinstance(moment, datetime) for moment in times):
            times = np.array([moment.timestamp() if moment == moment else np.nan for moment in times])
        if times.dtype.kind not in "iufmM":
            raise InputError(f"the column {time!r} must hold numbers or dates, since text sorts wrongly")
        for heading, column in ((id, ids), (time, times), (node, nodes)):
            gaps = np.array([*map(is_missing, column)], bool) if column.dtype == object else column != column
            if gaps.any():
                raise InputError(f"row {gaps.argmax()} has no {heading!r}")
        travellers, lengths = number_labels(ids, Names(len(ids)), "id")
        return cls._of(name_array(nodes[np.lexsort((times, travellers))]), lengths, None)

    @classmethod
    def from_citations(cls, graph: Graph, journals: PerNode, order: int = 2) -> Paths:
        """Follow chains of `order` citations between papers, and record the papers' journals.

        Each citation starts one chain, which is shared equally among the references of the paper it reaches
        (Rosvall, Esquivel, Lancichinetti, West and Lambiotte, 2014).
        """
        require_known_direction(graph, "A chain of citations")
        if not graph.directed:
            raise InputError("a chain of citations needs a graph made with `directed=True`")
        given = name_array(node_values(journals, graph._names, graph.node_data, "journals"))
        journal_of, names = number_names(given)
        from scipy import sparse

        links, n_journals = graph.to_scipy(), len(names)
        onward = sparse.diags_array(1 / np.where(links.sum(1) > 0, links.sum(1), 1)) @ links
        # Rows are the journals so far, and columns the papers reached.
        histories, papers, counts = (
            np.zeros((1, 0), np.int32),
            np.arange(graph.n_nodes),
            np.ones(graph.n_nodes),
        )
        rows = np.zeros(graph.n_nodes, np.int64)
        for step in range(check_integer(order, "order", 1, MAX_ORDER) + 1):
            keys, rows = np.unique(rows * n_journals + journal_of[papers], return_inverse=True)
            histories = np.column_stack((histories[keys // n_journals], keys % n_journals))
            reached = sparse.csr_array((counts, (rows, papers)), shape=(len(keys), graph.n_nodes))
            if step < order:
                reached = (reached @ (onward if step else links)).tocoo()
                rows, papers, counts = reached.row.astype(np.int64), reached.col, reached.data
        return cls(names, histories.ravel().astype(np.int32), np.full(len(keys), order + 1), reached.sum(1))

    @classmethod
    def _of(cls, steps: Array, lengths: Offsets, counts: ArrayLike | None) -> Paths:
        try:
            weights = np.ones(len(lengths)) if counts is None else np.array(counts, np.float64)
        except (TypeError, ValueError) as error:
            raise InputError(f"`counts=` must hold numbers: {error}") from None
        if weights.shape != lengths.shape:
            raise InputError(f"`counts=` must have one number for each of the {len(lengths):,} paths")
        if (path := first_invalid(weights)) is not None:
            raise InputError(f"path {path} has the count {weights[path]}: it must be finite and not negative")
        positions, names = number_names(steps)
        return cls(names, positions, lengths, weights)

    def __len__(self) -> int:
        return len(self._lengths)

    def __repr__(self) -> str:
        return f"<Paths: {len(self):,} paths over {len(self._names):,} nodes>"

    def entropy_rates(self, max_order: int = 2) -> dict[int, float]:
        """Return, for each order, the bits needed for the next node given that many before it.

        All orders are measured on the same steps, those with `max_order` nodes before them, so the rate can
        only fall. A large fall means that memory matters, unless paths are so few that each history is rare.

        >>> Paths.from_lists([["a", "hub", "a"], ["b", "hub", "b"]]).entropy_rates()
        {1: 1.0, 2: 0.0}
        """
        max_order = check_integer(max_order, "max_order", 1, MAX_ORDER)
        windows = list(islice(self._windows(), max_order + 1))
        lasts, counts = windows[-1].starts + max_order, self._counts_at(windows[-1].starts)
        if not counts.any():
            raise InputError(f"no path has the {max_order + 1} nodes that order {max_order} needs")

        def entropy(runs: Windows, starts: Array) -> float:
            totals = np.bincount(runs.codes[np.searchsorted(runs.starts, starts)], counts)
            shares = totals[totals > 0] / totals.sum()
            return float(-np.sum(shares * np.log2(shares)))

        return {
            order: max(
                entropy(windows[order], lasts - order) - entropy(windows[order - 1], lasts - order), 0.0
            )
            for order in range(1, max_order + 1)
        }

    def _windows(self) -> Iterator[Windows]:
        """Yield the runs of one node, of two, and so on."""
        starts, codes = np.arange(len(self._steps)), self._steps
        n_after = np.repeat(np.cumsum(self._lengths), self._lengths) - starts - 1
        for size in range(1, MAX_ORDER + 2):
            yield Windows(starts, codes)
            goes_on = n_after[starts] >= size
            starts = starts[goes_on]
            codes = number_names(codes[goes_on].astype(np.int64) << 32 | self._steps[starts + size])[0]

    def _counts_at(self, places: Offsets) -> Floats:
        counts: Floats = np.repeat(self._counts, self._lengths)[places]
        return counts
