"""The table of formats."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from moiety.core.checks import check_choice
from moiety.core.errors import InputError
from moiety.io.export import Rows, typed_batches, write_text
from moiety.io.parquet import open_parquet, write_parquet
from moiety.io.streams import Place, suffixes
from moiety.io.table import Options, Table
from moiety.io.text import open_text


class Format(NamedTuple):
    suffixes: tuple[str, ...]
    open: Callable[[Any, Options], Table]
    write: Callable[[Any, Rows], None]


FORMATS = {
    "text": Format((".txt", ".edges", ".edgelist", ".el"), open_text, partial(write_text, delimiter=" ")),
    "csv": Format((".csv",), open_text, partial(write_text, delimiter=",")),
    "tsv": Format((".tsv", ".tab", ""), open_text, partial(write_text, delimiter="\t")),
    "parquet": Format(
        (".parquet", ".pq"),
        open_parquet,
        lambda file, rows: write_parquet(file, typed_batches(rows), rows.direction),
    ),
}
# Formats whose lines could pass for an edge list, or that are not text at all.
_UNSUPPORTED = {
    ".graph": "METIS",
    ".mgraph": "METIS",
    ".metis": "METIS",
    ".adjlist": "adjacency list",
    ".max": "DIMACS",
    ".gml": "GML",
    ".stree": "Infomap",
    ".json": "JSON",
    ".npz": "NumPy",
    ".xls": "Excel",
    ".xlsx": "Excel",
    ".tar": "tar",
}


# Formats in sections, which are read whole, and the results that `read_result` takes.
NETWORK_FORMATS = ("pajek", "infomap", "paths")
TREE_SUFFIXES = {".tree": "tree", ".ftree": "ftree", ".clu": "clu", ".nwk": "newick"}


def find_format(place: Place, name: str | None, *, writing: bool) -> Format:
    """Return the format that is named, or that the suffix stands for. Other suffixes are read as text."""
    check_choice(name, "format", (None, *FORMATS))
    if name is not None:
        return FORMATS[name]
    suffix = suffixes(place)[0]
    for candidate in FORMATS.values():
        if suffix in candidate.suffixes:
            return candidate
    if writing:
        known = ", ".join(candidate.suffixes[0] for candidate in FORMATS.values())
        raise InputError(f"cannot write a {suffix} file: use one of {known}")
    if suffix in (*TREE_SUFFIXES, ".vec"):
        raise InputError("this is a result and not a network: read_result takes it")
    if suffix in _UNSUPPORTED:
        kind = _UNSUPPORTED[suffix]
        raise InputError(f'{kind} files are not supported; if this is an edge list, say `format="text"`')
    return FORMATS["text"]
