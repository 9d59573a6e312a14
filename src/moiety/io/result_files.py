"""Results from files: tables, and Pajek's and Infomap's .clu, .tree, .ftree and .vec."""

import re

import numpy as np

from moiety.core.arrays import Array, has_fractions, object_array
from moiety.core.cover import Cover
from moiety.core.errors import InputError
from moiety.core.hierarchy import Hierarchy
from moiety.core.names import FileIds, Names
from moiety.core.numbering import number_names
from moiety.core.per_node import number_labels
from moiety.core.results import Partition, Scores
from moiety.io.formats import FORMATS, TableFormat, find_table_format
from moiety.io.headings import is_number
from moiety.io.node_table import read_rows
from moiety.io.sections import Section, real_number, split_sections, whole_number
from moiety.io.streams import Place, naming, open_input, read_text, suffixes
from moiety.io.table import Options

_TREE_ROW = re.compile(r'([0-9]+(?::[0-9]+)*)\s+(\S+)\s+(".*"|\S+)\s+([0-9]+(?:\s+[0-9]+){0,2})')
_CODELENGTH = re.compile(rb"#\s*codelength\s*=?\s*([0-9]+\.?[0-9]*)", re.IGNORECASE)


def read_result(
    path: Place, *, column: str | None = None, encoding: str = "utf-8-sig"
) -> Partition | Scores | Cover:
    """Read a `Partition` from .clu, a `Hierarchy` from .tree or .ftree, or `Scores` from .vec.

    A table (.csv, .tsv, .txt or .parquet) has a row for each node, as `write` makes it. Its `column` is by
    default "community", "score" or the only other one. "score" and fractions give `Scores`, and repeated
    nodes or a "share" column give a `Cover`.

    The others' names are the file's ids. As an argument, such a result is matched to a graph's
    `node_data["id"]`, or else to its integer names, or else by the labels in a
    tree, or by position from 1.
    """
    suffix = suffixes(path)[0]
    if suffix and any(suffix in kind.suffixes for kind in FORMATS.values() if isinstance(kind, TableFormat)):
        with naming(path), open_input(path) as (file, _):
            options = Options(encoding, suffix=suffix, is_node=is_number)
            return _from_table(
                *read_rows(find_table_format(path, None, writing=False).open(file, options)), column
            )
    if column is not None:
        raise InputError("`column=` applies only to tables")
    with naming(path):
        sections = split_sections(read_text(path, encoding))
        listed = [section for section in sections if section.name == "vertices"]
        if listed:
            return _pajek_column(listed[0], suffixes(path)[0] == ".vec")
        rows = sections[0].lines
        if not rows:
            raise InputError("the file has no rows")
        is_tree = suffixes(path)[0] in (".tree", ".ftree") or '"' in rows[0][1]
        return _tree(sections[0]) if is_tree else _clusters(rows)


def _from_table(ids: Array, columns: dict[str, Array], heading: str | None) -> Partition | Scores | Cover:
    if not columns:
        raise InputError("a result needs a column of nodes, and one of their communities or scores")
    usual = [known for known in ("community", "score") if known in columns]
    heading = heading or next(iter(usual or (columns if len(columns) == 1 else ())), None)
    if heading not in columns:
        raise InputError(f"`column=` must be one of the columns beside the nodes: {list(columns)}")
    values, (nodes, names) = columns[heading], number_names(ids)
    is_ranking = heading == "score" or has_fractions(values)
    if is_ranking or (len(names) == len(ids) and "share" not in columns):
        if len(names) < len(ids):
            raise InputError(f"the node {names[int(np.bincount(nodes).argmax())]!r} has more than one score")
        names = Names.of(ids)
        if not is_ranking:
            return Partition(names, *number_labels(values, names, "column"))
        if values.dtype == object or np.isnan(values).any():
            for name, value in zip(names.values.tolist(), values.tolist(), strict=True):
                if value != value or (isinstance(value, str) and not is_number(value)):
                    raise InputError(
                        f"the node {name!r} has no number in the column {heading!r}, but {value!r}"
                    )
            if len(values):
                raise InputError(f"the column {heading!r} must hold plain numbers")
        return Scores(names, values.astype(np.float64), heading)
    labels = number_labels(values, Names(len(ids), ids), "column")[0]
    _, rows = np.unique(labels.astype(np.int64) << 32 | nodes, return_index=True)
    shares = columns.get("share", values[:0])
    return Cover(
        names,
        nodes[rows],
        labels[rows],
        1.0 * shares[rows] if shares.dtype.kind in "if" and len(shares) else None,
    )


def _pajek_column(section: Section, is_vector: bool) -> Partition | Scores:
    values, _ = section.numbers(np.float64 if is_vector else np.int64)
    if len(values) != section.count(0):
        raise InputError(
            f"line {section.line}: *Vertices counts {section.count(0)}, but {len(values)} follow"
        )
    names = FileIds(len(values), np.arange(1, len(values) + 1))
    return (
        Scores(names, values, "vector")
        if is_vector
        else Partition(names, *number_labels(values, names, "path"))
    )


def _clusters(rows: list[tuple[int, str]]) -> Partition:
    ids, modules = [], []
    for line, text in rows:
        first, module, *rest = words if len(words := text.split()) > 1 else (text, "")
        ids.append([whole_number(word, line) for word in (first, *rest[1:3])])
        modules.append(whole_number(module, line))
    order, names = _sorted_ids(ids)
    return Partition(names, *number_labels(np.array(modules)[order], names, "path"))


def _tree(section: Section) -> Hierarchy:
    paths, flows, ids, labels = [], [], [], []
    for line, text in section.lines:
        if not (row := _TREE_ROW.fullmatch(text)):
            raise InputError(f'line {line}: expected a row such as 1:2 0.25 "name" 7')
        paths.append(tuple(row[1].split(":")[:-1]) or ("",))
        flows.append(real_number(row[2], line))
        ids.append([whole_number(word, line) for word in row[4].split()])
        labels.append(row[3][1:-1] if row[3].startswith('"') else row[3])
    order, names = _sorted_ids(ids, labels)
    levels = []
    for depth in range(1, max(map(len, paths)) + 1):
        modules: dict[tuple[str, ...], int] = {}
        level = [
            modules.setdefault(path[:depth], len(modules)) if len(path) >= depth else -1 for path in paths
        ]
        levels.append(np.array(level, np.int32)[order])
    stated = _CODELENGTH.search(section.body[:4096])
    return Hierarchy.of_levels(
        names, levels, np.array(flows)[order], float(stated[1]) if stated else None, None
    )


def _sorted_ids(rows: list[list[int]], labels: list[str] | None = None) -> tuple[Array, Names]:
    """Each row has a node's id; or a state's, its node's and perhaps its layer's."""
    ids, *others = (np.array(column) for column in zip(*rows, strict=False))
    columns = dict(zip(("node_id", "layer_id"), others, strict=False))
    if labels is not None:
        columns["label"] = object_array(labels)
    order = np.argsort(ids, kind="stable")
    if len(repeats := np.flatnonzero(np.diff(ids[order]) == 0)):
        raise InputError(
            f"the node {ids[order[repeats[0]]]} is in several modules: read the _states file instead"
        )
    return order, FileIds(len(ids), ids[order], {key: column[order] for key, column in columns.items()})
