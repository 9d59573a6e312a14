"""The table of formats."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from moiety.core._team import Team
from moiety.core.checks import check_choice
from moiety.core.errors import InputError
from moiety.core.graph import Graph
from moiety.core.terminals import Terminals
from moiety.io.dimacs import is_dimacs, read_dimacs, write_dimacs
from moiety.io.export import Rows, typed_batches, write_text
from moiety.io.pajek import is_pajek, read_infomap, read_pajek
from moiety.io.parquet import open_parquet, write_parquet
from moiety.io.path_files import read_path_network
from moiety.io.streams import Place, suffixes
from moiety.io.table import Options, Rules, Table
from moiety.io.text import open_text


class TableFormat(NamedTuple):
    """Rows and columns: edges, nodes or a result."""

    suffixes: tuple[str, ...]
    open: Callable[[Any, Options], Table]
    write: Callable[[Any, Rows], None]


class GraphFormat(NamedTuple):
    """A text that describes one network, and is read whole."""

    suffixes: tuple[str, ...]
    read: Callable[[bytes, Rules, Team], Graph]
    recognizes: Callable[[bytes, str], bool] | None = None
    """Takes the first lines and the suffix of a text whose format was not named."""
    write: Callable[[Any, Graph, Terminals, Terminals], None] | None = None


Format = TableFormat | GraphFormat
FORMATS: dict[str, Format] = {
    "text": TableFormat(
        (".txt", ".edges", ".edgelist", ".el"), open_text, partial(write_text, delimiter=" ")
    ),
    "csv": TableFormat((".csv",), open_text, partial(write_text, delimiter=",")),
    "tsv": TableFormat((".tsv", ".tab", ""), open_text, partial(write_text, delimiter="\t")),
    "parquet": TableFormat(
        (".parquet", ".pq"),
        open_parquet,
        lambda file, rows: write_parquet(file, typed_batches(rows), rows.direction),
    ),
    "pajek": GraphFormat((), read_pajek, is_pajek),
    "infomap": GraphFormat((), read_infomap),
    "paths": GraphFormat((".ngram",), read_path_network),
    "dimacs": GraphFormat((".max",), read_dimacs, is_dimacs, write_dimacs),
}
# Formats whose lines could pass for an edge list, or that are not text at all.
_UNSUPPORTED = {
    ".graph": "METIS",
    ".mgraph": "METIS",
    ".metis": "METIS",
    ".adjlist": "adjacency list",
    ".gml": "GML",
    ".stree": "Infomap",
    ".json": "JSON",
    ".npz": "NumPy",
    ".xls": "Excel",
    ".xlsx": "Excel",
    ".tar": "tar",
}


# The results that `read_result` takes.
TREE_SUFFIXES = {".tree": "tree", ".ftree": "ftree", ".clu": "clu", ".nwk": "newick"}


def find_format(place: Place, name: str | None, *, writing: bool) -> Format:
    """Return the format that is named, or that the suffix stands for. Other suffixes are read as text."""
    usable = {key: kind for key, kind in FORMATS.items() if kind.write or not writing}
    check_choice(name, "format", (None, *usable))
    if name is not None:
        return usable[name]
    suffix = suffixes(place)[0]
    for candidate in usable.values():
        if suffix in candidate.suffixes:
            return candidate
    if writing:
        known = ", ".join(candidate.suffixes[0] for candidate in usable.values())
        raise InputError(f"cannot write a {suffix} file: use one of {known}")
    if suffix in (*TREE_SUFFIXES, ".vec"):
        raise InputError("this is a result and not a network: read_result takes it")
    if suffix in _UNSUPPORTED:
        kind = _UNSUPPORTED[suffix]
        raise InputError(f'{kind} files are not supported; if this is an edge list, say `format="text"`')
    return FORMATS["text"]


def find_table_format(place: Place, name: str | None, *, writing: bool) -> TableFormat:
    kind = find_format(place, name, writing=writing)
    if isinstance(kind, GraphFormat):
        raise InputError("this format holds a network, and not a table of nodes: use .csv or the like")
    return kind


def recognize(head: bytes, suffix: str) -> GraphFormat | None:
    """Return the format that a text's first lines show, unless they look like a table."""
    for kind in FORMATS.values():
        if isinstance(kind, GraphFormat) and kind.recognizes and kind.recognizes(head, suffix):
            return kind
    return None
