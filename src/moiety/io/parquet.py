"""Parquet as a table."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import pyarrow as pa

from moiety.core.errors import InputError
from moiety.io.table import Batch, Loader, Options, Table

DIRECTION_KEY = b"moiety.direction"
_BATCH_ROWS = 1 << 17


def open_parquet(file: Any, options: Options) -> Table:
    import pyarrow.parquet as pq

    try:
        # The index is at the end, so a pipe or an archive has to be read whole.
        source = pq.ParquetFile(file if file.seekable() else pa.BufferReader(file.read()))
        schema = source.schema_arrow
        first = next(source.iter_batches(20, use_threads=False), None)
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"not a readable Parquet file ({error})") from None
    if len(set(schema.names)) < len(schema.names):
        raise InputError(f"two columns have the same name: {schema.names}")
    sample = [] if first is None else [[str(value) for value in row.values()] for row in first.to_pylist()]

    def loaders(columns: Sequence[int], numeric: int | None) -> Iterator[Loader]:
        names, n_before = [schema.names[column] for column in columns], 0
        try:
            for rows in source.iter_batches(_BATCH_ROWS, columns=names, use_threads=False):
                arrays = {column: rows.column(name) for column, name in zip(columns, names, strict=True)}
                yield partial(_load, arrays, n_before)
                n_before += len(rows)
        except (pa.ArrowException, OSError) as error:
            raise InputError(f"the Parquet file is damaged after row {n_before} ({error})") from None

    direction = (schema.metadata or {}).get(DIRECTION_KEY, b"").decode(errors="replace")
    return Table(len(schema.names), schema.names, sample, loaders, direction=direction or None)


def _load(arrays: dict[int, Any], n_before: int) -> Batch:
    plain = {column: _plain(array) for column, array in arrays.items()}
    return Batch(plain, lambda row: f"row {n_before + row + 1}")


def _plain(array: Any) -> Any:
    if pa.types.is_dictionary(array.type):
        array = array.dictionary_decode()
    is_text = pa.types.is_large_string(array.type) or pa.types.is_string_view(array.type)
    return array.cast(pa.string()) if is_text else array


def write_parquet(file: Any, batches: Iterator[Any], direction: str | None) -> None:
    import pyarrow.parquet as pq

    first = next(batches)
    schema = first.schema.with_metadata({DIRECTION_KEY: direction} if direction else {})
    with pq.ParquetWriter(file, schema, use_dictionary=False) as writer:
        writer.write_batch(first)
        for batch in batches:
            writer.write_batch(batch)
