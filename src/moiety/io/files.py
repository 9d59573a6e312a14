"""Reading and writing files."""

from __future__ import annotations

import os
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any, Literal

import numpy as np

from moiety.core.checks import check_choice
from moiety.core.convert import GraphLike, borrow
from moiety.core.errors import InputError
from moiety.core.graph import Graph
from moiety.core.names import Names
from moiety.core.progress import Progress
from moiety.core.results import NodeResult
from moiety.core.threads import start_team
from moiety.io.arrow import release_memory
from moiety.io.edge_list import EdgeList, build_graph, read_edges, use_nodes
from moiety.io.export import Rows
from moiety.io.formats import find_format
from moiety.io.headings import is_number
from moiety.io.node_table import read_nodes
from moiety.io.streams import Place, name_of, open_input, open_output, suffixes
from moiety.io.table import Column, Options


def read(
    path: Place,
    *,
    format: str | None = None,
    directed: bool | None = None,
    columns: Sequence[Column] | None = None,
    weight: Column | bool | None = None,
    nodes: str | os.PathLike[str] | int | Iterable[Hashable] | None = None,
    two_mode: bool | None = None,
    repeats: str | None = None,
    encoding: str = "utf-8-sig",
    delimiter: str | None = None,
    header: bool | None = None,
    decimal: str | None = None,
    n_threads: int | None = None,
    progress: Progress = None,
) -> Graph:
    """Read an edge list: blank-separated text, CSV, TSV or Parquet, plain or compressed.

    The delimiter, header, weights and direction are told from the file, and `graph.report` says what was
    assumed. Takes O(size) time.

    Parameters
    ----------
    path
        A path, or a file open in binary mode.
    format
        "text", "csv", "tsv" or "parquet". By default the suffix decides.
    directed
        Overrules the file. A file that does not say is assumed undirected, and cannot be ranked by flow.
    columns
        The source and target columns, by name or by position from 0.
    weight
        The weight column or attribute, or False for none.
    nodes
        A node table, a count, or a list of names. It fixes the set and the order of the nodes, and a
        table's other columns go to `node_data`.
    two_mode
        The two columns number their nodes separately.
    repeats
        As in `Graph.from_edges`.
    encoding, delimiter, header, decimal
        For text. A delimiter of " " is any run of blanks, and `decimal` is "." or ",".
    """
    check_choice(repeats, "repeats", (None, "sum", "first"))
    check_choice(decimal, "decimal", (None, ".", ","))
    if columns is not None and (not isinstance(columns, list | tuple) or len(columns) != 2):
        raise InputError(f"`columns=` must be two columns, the source and the target, not {columns!r}")
    options = Options(encoding, delimiter, header, decimal, columns, weight, suffixes(path)[0])
    with start_team(n_threads, progress, "Reading") as team:
        with _naming(path), open_input(path) as (file, raw):
            table = find_format(path, format, writing=False).open(file, options)
            edges = read_edges(table, options, two_mode, team, _share_read(raw))
        if nodes is not None:
            _add_nodes(edges, nodes, encoding)
        release_memory(len(edges.ends))
        with _naming(path):
            graph = build_graph(edges, None if directed is None else bool(directed), repeats, team)
        del edges
        release_memory(graph.n_edges)
    return graph


def write(
    graph_or_result: GraphLike | NodeResult,
    path: Place,
    *,
    format: str | None = None,
    nodes: str | os.PathLike[str] | Literal[False] | None = None,
) -> None:
    """Write a graph's edges, or a result's table, in the format and compression that the suffix names.

    The file appears whole or not at all. A graph keeps its names, weights and direction.

    Parameters
    ----------
    nodes
        Where to write a graph's node table, which keeps node order, `node_data` and isolated nodes; `read`
        takes it back. A graph with isolated nodes needs it, or False to leave them out.
    """
    with _naming(path):
        outputs = [(path, find_format(path, format, writing=True), _rows(graph_or_result, nodes))]
    if nodes:
        if isinstance(graph_or_result, NodeResult):
            raise InputError("`nodes=` is for graphs: a result's table already lists every node")
        if os.path.realpath(nodes) == os.path.realpath(name_of(path)):
            raise InputError("`nodes=` must name a file other than the edges' own")
        graph = borrow(graph_or_result, None)
        with _naming(nodes):
            rows = Rows.of_nodes(graph._names, "id", graph.node_data)
            outputs.append((nodes, find_format(nodes, None, writing=True), rows))
    with ExitStack() as stack:
        for place, kind, rows in outputs:
            kind.write(stack.enter_context(open_output(place)), rows)


def _rows(graph_or_result: GraphLike | NodeResult, nodes: object) -> Rows:
    if isinstance(graph_or_result, NodeResult):
        return Rows.of_nodes(graph_or_result._names, "node", dict([graph_or_result.column()]))
    graph = borrow(graph_or_result, None)
    if nodes is None and len(isolated := np.flatnonzero(graph.degrees() == 0)):
        raise InputError(
            f"an edge list cannot hold isolated nodes, and there are {len(isolated):,}, such as "
            f"{graph._names[isolated[0]]!r}: write a node table with `nodes=`, "
            "or drop them with `nodes=False`"
        )
    return Rows.of_edges(graph)


def _add_nodes(edges: EdgeList, nodes: Any, encoding: str) -> None:
    if not isinstance(nodes, str | os.PathLike):
        use_nodes(edges, Names.from_argument(nodes, "nodes"), {})
        return

    def is_node(name: str) -> bool:
        return name in edges.names.values.tolist() if edges.names.values.dtype == object else is_number(name)

    options = Options(encoding, suffix=suffixes(nodes)[0], is_node=is_node)
    with _naming(nodes), open_input(nodes) as (file, _):
        table = find_format(nodes, None, writing=False).open(file, options)
        use_nodes(edges, *read_nodes(table))
    edges.notes += [f"in the node table, {note}" for note in table.notes]


@contextmanager
def _naming(place: Place) -> Iterator[None]:
    """Put the file's name in front of any message."""
    name = name_of(place)
    try:
        yield
    except InputError as error:
        raise InputError(f"{name}: {error}") from None


def _share_read(file: Any) -> Callable[[], float]:
    try:
        size = os.fstat(file.fileno()).st_size if file.seekable() else 0
    except OSError:
        size = 0
    return lambda: min(file.tell() / size, 1.0) if size else 0.0
