"""Columns of node names: integers where nothing is lost that way, and otherwise text."""

import re
from typing import Any

import numpy as np
import pyarrow as pa

from moiety.core._team import Team
from moiety.core.arrays import Array, as_int64, object_array
from moiety.core.errors import InputError
from moiety.core.names import Names
from moiety.core.numbering import number_ends
from moiety.io._name_table import NameTable
from moiety.io.arrow import as_integers, from_numpy, text_buffers, to_numpy
from moiety.io.headings import is_integer, is_plain_integer
from moiety.io.table import Batch, Table

Ids = Any
"""A NumPy array of integers, or an Arrow array of strings."""

# A spreadsheet would run these. The apostrophe that keeps them text is itself escaped, to be reversible.
_FORMULA = re.compile(r"'*(?!-[0-9]+$)[=+\-@\t\r]")


def guard_formulas(names: list[str]) -> list[str]:
    return [f"'{name}" if name[:1] in "'=+-@\t\r" and _FORMULA.match(name) else name for name in names]


def unguard_formulas(names: list[str], table: Table) -> list[str]:
    if table.delimiter in (None, " ") or not any(name.startswith("'") for name in names):
        return names
    plain = [name[1:] if name.startswith("'") and _FORMULA.match(name) else name for name in names]
    return plain if len(set(plain)) == len(set(names)) else names


def read_ids(batch: Batch, column: int, table: Table) -> Ids:
    array = batch.arrays[column]
    if array.null_count:
        raise _missing(batch, array.to_pylist().index(None), table.title(column))
    if pa.types.is_string(array.type):
        integers = as_integers(array) if table.delimiter else None
        if integers is not None:
            return integers
        lengths = np.diff(text_buffers(array)[0])
        if lengths.min(initial=1) == 0:
            raise _missing(batch, int(lengths.argmin()), table.title(column))
        return array
    if pa.types.is_integer(array.type) or pa.types.is_floating(array.type):
        values = to_numpy(array, array.type.to_pandas_dtype())
        integers = values if values.dtype == np.int32 else as_int64(values)
        if integers is not None:
            return integers
        if pa.types.is_integer(array.type):
            return array.cast(pa.string())
    raise InputError(f"the column {table.title(column)} must hold whole numbers or text, not {array.type}")


def _missing(batch: Batch, row: int, title: str) -> InputError:
    return InputError(f"{batch.where(row)}: the node in column {title} is missing")


def number_columns(parts: list[tuple[Ids, Ids]], table: Table, team: Team) -> tuple[Array, Names]:
    """Return the edges as an (m, 2) array of positions, and the names. Empties `parts` to save memory."""
    n_edges = sum(len(sources) for sources, _ in parts)
    if all(isinstance(ids, np.ndarray) for part in parts for ids in part):
        ends = np.empty(
            (n_edges, 2), np.result_type(np.int32, *{ids.dtype for part in parts for ids in part})
        )
        while parts:
            sources, targets = parts.pop()
            n_edges -= len(sources)
            ends[n_edges : n_edges + len(sources), 0] = sources
            ends[n_edges : n_edges + len(sources), 1] = targets
        return number_ends(ends, None, team)
    ends, names = _number_texts(parts, team)
    if table.delimiter and (integers := integers_with_points(ends, names)) is not None:
        table.notes.append("ids such as 12.0 were taken as integers")
        return number_ends(integers[ends], None, team)
    if table.delimiter and 2 * sum(map(is_integer, names[:100])) > len(names[:100]):
        odd = next((name for name in names if not is_plain_integer(name)), names[0])
        table.notes.append(f"the names are text, as {odd!r} is not a plain integer")
    return ends, Names.of(object_array(unguard_formulas(names, table)))


def integers_with_points(ends: Array, names: list[str]) -> Array | None:
    """Return the names as integers if whole columns were saved as floats, as pandas does to some."""
    if not all(is_plain_integer(name.removesuffix(".0")) for name in names):
        return None
    pointed = np.array([name.endswith(".0") for name in names])[ends]
    if not np.array_equal(pointed.all(axis=0), pointed.any(axis=0)):
        return None
    return np.array([int(name.removesuffix(".0")) for name in names])


def as_text(ids: Ids) -> Any:
    return from_numpy(ids).cast(pa.string()) if isinstance(ids, np.ndarray) else ids


def _number_texts(parts: list[tuple[Ids, Ids]], team: Team) -> tuple[Array, list[str]]:
    table, numbered = NameTable(), []
    parts.reverse()
    while parts:
        sources, targets = (text_buffers(as_text(ids)) for ids in parts.pop())
        numbered.append(table.number(*sources, *targets))
        team.advance(team.fraction)
    try:
        return np.concatenate(numbered), table.names()
    except UnicodeDecodeError as error:
        raise InputError(f"the name {error.object!r} is not UTF-8") from None
