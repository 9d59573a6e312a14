"""Graphs, node tables and results as rows to write."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import csv

from moiety.core.arrays import Array, is_missing
from moiety.core.errors import InputError
from moiety.core.graph import Graph
from moiety.core.names import Names
from moiety.io.arrow import MEMORY, from_numpy, from_texts
from moiety.io.ids import guard_formulas

_BATCH_ROWS = 1 << 18


@dataclass
class Rows:
    """Columns of node positions, to be written as names, and then columns of values."""

    names: Names
    node_columns: Mapping[str, Array]
    value_columns: Mapping[str, Array]
    direction: str | None = None

    @classmethod
    def of_edges(cls, graph: Graph) -> "Rows":
        edges = graph.edges()
        values = {"weight": graph.edge_weights()} if graph.weighted else {}
        direction = "directed" if graph.directed else "undirected"
        ends = {"source": edges[:, 0], "target": edges[:, 1]}
        return cls(graph._names, ends, values, None if graph.report.direction_assumed else direction)

    @classmethod
    def of_nodes(cls, names: Names, heading: str, columns: Mapping[str, Array]) -> "Rows":
        if heading in columns:
            raise InputError(f"a node column cannot be named {heading!r}, as the names' column is")
        return cls(names, {heading: np.arange(len(names))}, columns)

    def batches(self, names: Any, values: Mapping[str, Any]) -> Iterator[Any]:
        """Yield at least one Arrow batch. `names` is a NumPy array of integers, or Arrow strings."""
        n_rows = len(next(iter({**self.node_columns, **self.value_columns}.values())))
        for first in range(0, max(n_rows, 1), _BATCH_ROWS):
            rows = slice(first, first + _BATCH_ROWS)
            arrays = [_take(names, positions[rows]) for positions in self.node_columns.values()]
            arrays += [column[rows] for column in values.values()]
            yield pa.RecordBatch.from_arrays(arrays, [*self.node_columns, *values])


def _take(names: Any, positions: Array) -> Any:
    return (
        from_numpy(names[positions]) if isinstance(names, np.ndarray) else names.take(from_numpy(positions))
    )


def _name_texts(names: Names) -> list[str]:
    given = names.values.tolist()
    texts = list(map(str, given))
    if texts != given and len(set(texts)) < len(texts):
        raise InputError("the names cannot be written, as two are spelt alike")
    if not all(texts) or "\0" in "".join(texts):
        raise InputError("the names cannot be written, as one is empty or holds a NUL")
    return texts


def _value_texts(values: Array) -> list[str]:
    return ["" if is_missing(value) else str(value) for value in values.tolist()]


def _encode(texts: list[str]) -> Any:
    try:
        return from_texts(texts)
    except UnicodeEncodeError as error:
        raise InputError(f"{error.object!r} is not valid Unicode, and cannot be written") from None


def typed_batches(rows: Rows) -> Iterator[Any]:
    """Yield the rows for a format that has types."""
    names = rows.names.values
    values = {
        heading: from_numpy(column) if column.dtype.kind in "iuf" else _encode(_value_texts(column))
        for heading, column in rows.value_columns.items()
    }
    return rows.batches(_encode(_name_texts(rows.names)) if names.dtype == object else names, values)


def _need_quotes(texts: list[str], delimiter: str) -> bool:
    """Return whether the reader would take any text for structure: fields, padding, a comment or a header."""
    joined = "\0".join(["", *texts, ""])
    marks = [*'"\r\n\t,;|', delimiter, "\0\0", "\0source\0", "\0id\0", " \0", "\xa0\0"]
    return any(mark in joined for mark in (*marks, *(f"\0{first}" for first in " \xa0#%*{\ufeff")))


def write_text(file: Any, rows: Rows, delimiter: str) -> None:
    """Write blank-separated rows under comments, or a table for spreadsheets under a header."""
    is_table = delimiter != " "
    quoting = False

    def prepare(texts: list[str]) -> Any:
        nonlocal quoting
        quoting = quoting or _need_quotes(texts, delimiter)
        return _encode(guard_formulas(texts) if is_table else texts)

    names = prepare(_name_texts(rows.names)) if rows.names.values.dtype == object else rows.names.values
    values = {
        heading: from_numpy(column) if column.dtype.kind in "iuf" else prepare(_value_texts(column))
        for heading, column in rows.value_columns.items()
    }
    headings = guard_formulas([*rows.node_columns, *values])
    headings[1:] = [
        '"' + h.replace('"', '""') + '"' if _need_quotes([h], delimiter) else h for h in headings[1:]
    ]
    if is_table and rows.direction:
        # Gephi's column, since a table has no other place for the direction.
        headings.append("type")
    elif rows.direction:
        file.write(f"# direction: {rows.direction}\n".encode())
    file.write(f"{'' if is_table else '# '}{delimiter.join(headings)}\n".encode())
    for batch in rows.batches(names, values):
        if is_table and rows.direction:
            batch = batch.append_column("type", repeated(rows.direction.title(), len(batch)))
        write_batch(file, batch, delimiter, quoting)


def repeated(text: str, n_rows: int) -> Any:
    return from_texts([text]).take(from_numpy(np.zeros(n_rows, np.int8)))


def write_batch(file: Any, batch: Any, delimiter: str, quoting: bool = False) -> None:
    style = "needed" if quoting else "none"
    options = csv.WriteOptions(
        include_header=False, delimiter=delimiter, quoting_style=style, batch_size=8192
    )
    text = pa.BufferOutputStream()
    csv.write_csv(batch, text, options, memory_pool=MEMORY)
    file.write(text.getvalue())
