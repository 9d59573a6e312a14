"""A table with one row for each node."""

from typing import Any

import numpy as np
import pyarrow as pa

from moiety.core.arrays import Array, object_array
from moiety.core.errors import InputError
from moiety.core.names import Names
from moiety.io.arrow import as_integers
from moiety.io.headings import find_id, is_integer, is_number
from moiety.io.ids import as_text, integers_with_points, read_ids, unguard_formulas
from moiety.io.table import Table


def read_nodes(table: Table) -> tuple[Names, dict[str, Array]]:
    """Return the nodes in the table's order, and its other columns."""
    ids, columns = read_rows(table)
    return Names.from_argument(ids, "nodes"), columns


def read_rows(table: Table) -> tuple[Array, dict[str, Array]]:
    """Return each row's node, which may repeat, and the other columns."""
    if table.width == 0:
        return np.empty(0, np.int64), {}
    id_column = find_id(table.header or []) or 0
    batches = [load() for load in table.loaders(range(table.width), None)]
    parts = [read_ids(batch, id_column, table) for batch in batches]
    if all(isinstance(ids, np.ndarray) for ids in parts):
        ids = np.concatenate([np.empty(0, np.int64), *parts])
    else:
        texts = [name for ids in parts for name in as_text(ids).to_pylist()]
        integers = table.delimiter and integers_with_points(np.arange(len(texts))[:, None], texts)
        ids = integers if isinstance(integers, np.ndarray) else object_array(unguard_formulas(texts, table))
    node_data = {}
    for column in range(table.width):
        heading = (table.header[column] if table.header else "") or f"column {column}"
        heading = "label" if heading == "Label" else heading
        if heading in node_data:
            raise InputError(f"two columns are named {heading!r}")
        if column != id_column:
            node_data[heading] = _values([batch.arrays[column] for batch in batches], table)
    return ids, node_data


def _values(parts: list[Any], table: Table) -> Array:
    if not parts:
        return np.empty(0, object)
    array = pa.concat_arrays(parts)
    if table.delimiter is None:
        values: Array = array.to_numpy(zero_copy_only=False)
        return values
    if (integers := as_integers(array)) is not None:
        return integers.astype(np.int64)
    texts = array.to_pylist()
    numbers = [text.replace(",", ".") if table.delimiter == ";" else text for text in texts]
    given = [text for text in numbers if text]
    if given and all(map(_is_measure, given)):
        return np.array([float(text) if text else np.nan for text in numbers])
    return object_array(unguard_formulas(texts, table))


def _is_measure(text: str) -> bool:
    """Return whether a float holds all that the text says, as it does not for a code such as 007."""
    if is_integer(text):
        return len(text) < 16 and str(int(text)) == text
    return is_number(text) and "," not in text and text.count(".") <= 1
