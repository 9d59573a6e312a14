"""Writing a network or a result to a file."""

from __future__ import annotations

import os
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any, Literal

import numpy as np

from moiety.core.convert import GraphLike, borrow
from moiety.core.errors import InputError
from moiety.core.names import Names
from moiety.core.results import TableResult
from moiety.core.summary import Summary
from moiety.core.terminals import Terminals
from moiety.io.export import Rows
from moiety.io.formats import FORMATS, TREE_SUFFIXES, Format, TableFormat, find_format, find_table_format
from moiety.io.streams import Place, name_of, naming, open_output, suffixes
from moiety.io.tree_export import write_tree


def write(
    graph_or_result: GraphLike | TableResult | Summary,
    path: Place,
    *,
    format: str | None = None,
    nodes: str | os.PathLike[str] | Literal[False] | None = None,
    level: int | None = None,
    physical: bool = False,
    source: Terminals = None,
    target: Terminals = None,
) -> None:
    """Write a graph's edges, or a result's table, in the format and compression that the suffix names.

    The file appears whole or not at all. A graph keeps its names, weights and direction.

    Parameters
    ----------
    nodes
        Where to write a graph's node table, which keeps node order, `node_data` and isolated nodes; `read`
        takes it back. A graph with isolated nodes needs it, or False to leave them out.
    level, physical
        A `Hierarchy` also goes to Infomap's .tree, .ftree, .clu and .nwk. `level` picks the modules for
        .clu, by default the top ones, and `physical` lists physical nodes in place of states.
    source, target
        For a DIMACS .max file, as in `max_flow`.
    """
    tree_format = format or TREE_SUFFIXES.get(suffixes(path)[0])
    if tree_format and tree_format not in FORMATS:
        with naming(path):
            return write_tree(graph_or_result, path, tree_format, level, physical)
    if level is not None or physical:
        raise InputError("`level=` and `physical=` apply only to Infomap's formats")
    with naming(path):
        outputs = [
            (path, _writer(graph_or_result, find_format(path, format, writing=True), nodes, source, target))
        ]
    if nodes:
        if isinstance(graph_or_result, TableResult | Summary):
            raise InputError("`nodes=` is for graphs: a result's table already lists every node")
        if os.path.realpath(nodes) == os.path.realpath(name_of(path)):
            raise InputError("`nodes=` must name a file other than the edges' own")
        graph = borrow(graph_or_result, None)
        with naming(nodes):
            rows = Rows.of_nodes(graph._names, "id", graph.node_data)
            table = find_table_format(nodes, None, writing=True)
            outputs.append((nodes, lambda file: table.write(file, rows)))
    with ExitStack() as stack:
        for place, write_to in outputs:
            write_to(stack.enter_context(open_output(place)))


def _writer(
    content: GraphLike | TableResult | Summary,
    kind: Format,
    nodes: object,
    source: Terminals,
    target: Terminals,
) -> Callable[[Any], None]:
    if isinstance(kind, TableFormat):
        if source is not None or target is not None:
            raise InputError("`source=` and `target=` apply only to DIMACS files")
        rows = _rows(content, nodes)
        return lambda file: kind.write(file, rows)
    if isinstance(content, TableResult | Summary):
        raise InputError("this format holds a network, and not a result: use .csv or the like")
    graph, write_graph = borrow(content, None), kind.write
    assert write_graph is not None
    return lambda file: write_graph(file, graph, source, target)


def _rows(graph_or_result: GraphLike | TableResult | Summary, nodes: object) -> Rows:
    if isinstance(graph_or_result, Summary):
        return Rows(Names(0), {}, graph_or_result._columns())
    if isinstance(graph_or_result, TableResult):
        return Rows(graph_or_result._names, *graph_or_result._table())
    graph = borrow(graph_or_result, None)
    if nodes is None and len(isolated := np.flatnonzero(graph.degrees() == 0)):
        raise InputError(
            f"an edge list cannot hold isolated nodes, and there are {len(isolated):,}, such as "
            f"{graph._names[isolated[0]]!r}: write a node table with `nodes=`, "
            "or drop them with `nodes=False`"
        )
    return Rows.of_edges(graph)
