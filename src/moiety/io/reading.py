"""Reading a network from a file."""

from __future__ import annotations

import os
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import partial
from typing import Any

from moiety.core._team import Team
from moiety.core.checks import check_choice
from moiety.core.errors import InputError
from moiety.core.graph import Graph
from moiety.core.names import Names
from moiety.core.progress import Progress
from moiety.core.threads import start_team
from moiety.io.arrow import release_memory
from moiety.io.edge_list import EdgeList, build_graph, read_edges, use_nodes
from moiety.io.formats import TableFormat, find_format, find_table_format, recognize
from moiety.io.headings import is_number
from moiety.io.node_table import read_nodes
from moiety.io.path_files import refuse_order
from moiety.io.streams import Place, naming, open_input, suffixes
from moiety.io.table import Column, Options, Rules, Table
from moiety.io.text import open_text, read_head, text_table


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
    order: int | None = None,
    relax_rate: float = 0.15,
    relax_limit: int | None = None,
    n_threads: int | None = None,
    progress: Progress = None,
) -> Graph:
    """Read an edge list (text, CSV, TSV or Parquet), a Pajek, Infomap or DIMACS network, or paths.

    The delimiter, header, weights and direction are told from the file, and `graph.report` says what was
    assumed. Takes O(size) time.

    Parameters
    ----------
    path
        A path, or a file open in binary mode.
    format
        "text", "csv", "tsv", "parquet", "pajek", "paths" or "dimacs". By default the suffix and first lines
        decide. "infomap" is "pajek" by Infomap's rules: names are ids, repeats add, and only `directed`
        gives a direction.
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
    order
        For paths: the order of the `memory_network`, by default 1.
    relax_rate, relax_limit
        For Infomap's `*Intra` layers, as in `multilayer_network`.
    """
    check_choice(repeats, "repeats", (None, "sum", "first"))
    check_choice(decimal, "decimal", (None, ".", ","))
    if columns is not None and (not isinstance(columns, list | tuple) or len(columns) != 2):
        raise InputError(f"`columns=` must be two columns, the source and the target, not {columns!r}")
    options = Options(encoding, delimiter, header, decimal, columns, weight, suffixes(path)[0])
    with start_team(n_threads, progress, "Reading") as team:
        with naming(path), open_input(path) as (file, raw):
            opened = _open(path, file, format, options)
            if not isinstance(opened, Table):
                for keyword, value in {"columns": columns, "nodes": nodes, "two_mode": two_mode}.items():
                    if value is not None:
                        raise InputError(f"`{keyword}=` applies only to edge lists")
                rules = Rules(
                    directed, weight is not False, repeats, relax_rate, relax_limit, order, delimiter
                )
                return opened(rules, team)
            refuse_order(order)
            edges = read_edges(opened, options, two_mode, team, _share_read(raw))
        if nodes is not None:
            _add_nodes(edges, nodes, encoding)
        release_memory(len(edges.ends))
        with naming(path):
            graph = build_graph(edges, None if directed is None else bool(directed), repeats, team)
        del edges
        release_memory(graph.n_edges)
    return graph


def _open(
    path: Place, file: Any, format: str | None, options: Options
) -> Table | Callable[[Rules, Team], Graph]:
    kind = find_format(path, format, writing=False)
    if isinstance(kind, TableFormat) and kind.open is not open_text:
        return kind.open(file, options)
    head, blocks = read_head(file, options.encoding)
    if isinstance(kind, TableFormat) and format is None:
        kind = recognize(head, options.suffix) or kind
    if isinstance(kind, TableFormat):
        return text_table(head, blocks, options)
    return partial(kind.read, b"".join([head, *blocks]))


def _add_nodes(edges: EdgeList, nodes: Any, encoding: str) -> None:
    if not isinstance(nodes, str | os.PathLike):
        use_nodes(edges, Names.from_argument(nodes, "nodes"), {})
        return

    def is_node(name: str) -> bool:
        return name in edges.names.values.tolist() if edges.names.values.dtype == object else is_number(name)

    options = Options(encoding, suffix=suffixes(nodes)[0], is_node=is_node)
    with naming(nodes), open_input(nodes) as (file, _):
        table = find_table_format(nodes, None, writing=False).open(file, options)
        use_nodes(edges, *read_nodes(table))
    edges.notes += [f"in the node table, {note}" for note in table.notes]


def _share_read(file: Any) -> Callable[[], float]:
    try:
        size = os.fstat(file.fileno()).st_size if file.seekable() else 0
    except OSError:
        size = 0
    return lambda: min(file.tell() / size, 1.0) if size else 0.0
