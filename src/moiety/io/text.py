"""Delimited text as a table."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any

import pyarrow as pa
from pyarrow import csv

from moiety.core.arrays import Array
from moiety.core.errors import InputError
from moiety.io._lines import tidy
from moiety.io.arrow import MEMORY
from moiety.io.delimiters import choose_delimiter
from moiety.io.header import settle_header
from moiety.io.layout import Layout
from moiety.io.streams import utf8_blocks
from moiety.io.table import Batch, Loader, Options, Table

_LONGEST_ROW = 1 << 24
_DATA_LINE = re.compile(rb"(?:^|[\r\n])[ \t]*[^\s#%]")
_EXCEL_HINT = re.compile(rb"sep=([,;|\t])[,;|\t]*[\r\n]")
_COUNT = re.compile(r"0|[1-9][0-9]{0,17}")
# Read as an edge list, these would give a wrong graph rather than an error.
_OTHER_FORMATS = re.compile(
    rb"\A\s*(?:(?P<Matrix_Market>%%MatrixMarket)|(?P<XML><\?xml|<graphml|<gexf)|(?:[#%][^\r\n]*+\s*+)*+"
    rb"(?P<GML>Creator \"|graph\s*\[))",
    re.IGNORECASE,
)


def read_head(file: Any, encoding: str) -> tuple[bytes, Iterator[bytes]]:
    """Return a text's first block that has more than comments, and the blocks to come."""
    blocks = _whole_lines(utf8_blocks(file, encoding))
    parts = []
    for block in blocks:
        parts.append(block)
        if _DATA_LINE.search(block):
            break
    head = b"".join(parts).removeprefix("\ufeff".encode())
    if b"\0" in head:
        raise InputError(
            "the file holds NUL bytes, so it is not text, or it needs `encoding=` such as utf-16"
        )
    return head, blocks


def open_text(file: Any, options: Options) -> Table:
    return text_table(*read_head(file, options.encoding), options)


def text_table(head: bytes, blocks: Iterator[bytes], options: Options) -> Table:
    if other := _OTHER_FORMATS.match(head[:4096]):
        raise InputError(f"this is not an edge list: its format is {str(other.lastgroup).replace('_', ' ')}")
    if hint := _EXCEL_HINT.match(head):
        head = b"#" + head
        options = replace(options, delimiter=options.delimiter or hint[1].decode())
    layout = choose_delimiter(head, options)
    settle_header(layout, options)
    body = _Body(head, blocks, layout, options)
    return Table(
        layout.width,
        layout.header,
        [row.fields for row in layout.rows[body.counts is not None :]],
        body.loaders,
        layout.notes,
        layout.comments,
        layout.delimiter,
        counts=body.counts,
    )


def _whole_lines(blocks: Iterator[bytes]) -> Iterator[bytes]:
    rest = b""
    for block in blocks:
        # A final CR may be half of a CRLF.
        end = block.rfind(b"\n") + 1 or block.rfind(b"\r", 0, -1) + 1
        if end:
            yield rest + block[:end]
        rest = block[end:] if end else rest + block
        if len(rest) > _LONGEST_ROW:
            raise InputError(f"a line is longer than {_LONGEST_ROW:,} bytes, so this is not an edge list")
    if rest:
        yield rest + b"\n"


class _Body:
    """The rows below the header."""

    def __init__(self, head: bytes, blocks: Iterator[bytes], layout: Layout, options: Options) -> None:
        self._head, self._blocks, self._layout, self._options = head, blocks, layout, options
        self._header_text = b""
        if layout.header_row:
            self._header_text = re.split(rb"[\r\n]", head[layout.header_row.offset :], maxsplit=1)[0]
        self.counts = None
        if len(layout.rows) > 1 and not (layout.header or options.of_nodes or options.header is False):
            first = layout.rows[0].raw
            if len(first) == 2 and all(map(_COUNT.fullmatch, first)):
                self.counts = int(first[0]), int(first[1])

    def loaders(self, columns: Sequence[int], numeric: int | None) -> Iterator[Loader]:
        rows = self._layout.rows
        load = partial(parse_rows, delimiter=self._layout.delimiter, columns=columns, numeric=numeric)
        if self.counts:
            first, start = self._head[rows[0].offset : rows[1].offset], rows[1]
            yield lambda: load(*next(self._tidied([first], rows[0].line, columns)))
            line, offset = start.line, start.offset
        elif self._layout.below_header:
            line, offset = self._layout.below_header
        elif rows:
            line, offset = rows[0].line, rows[0].offset
        else:
            return
        for text, lines in self._tidied(chain([self._head[offset:]], self._blocks), line, columns):
            yield partial(load, text, lines)

    def _tidied(
        self, blocks: Iterable[bytes], line: int, columns: Sequence[int]
    ) -> Iterator[tuple[Array, Array]]:
        n_kept, most = max(columns) + 1, self._layout.width
        least = 1 if self._options.of_nodes else n_kept
        delimiter, rest, n_dropped = ord(self._layout.delimiter), b"", 0
        for block in blocks:
            text = rest + block
            tidied, lines, n_used, line, width, dropped = tidy(
                text, delimiter, line, n_kept, least, most, self._header_text
            )
            rest, n_dropped = text[n_used:], n_dropped + dropped
            if len(lines):
                yield tidied, lines
            if width:
                raise InputError(self._width_message(line, rest, width, least))
            if len(rest) > _LONGEST_ROW:
                break
        if rest:
            raise InputError(f"line {line}: a quotation mark is never closed")
        if n_dropped:
            self._layout.notes.append(f"comments or repeated headers among the rows, skipped: {n_dropped:,}")

    def _width_message(self, line: int, text: bytes, width: int, least: int) -> str:
        shown = text[:80].decode(errors="ignore").splitlines()[0]
        found = f"line {line}: {shown!r} has {width} field{'s' * (width != 1)}"
        if width < least:
            return f"{found}, too few: {least} are needed"
        others = "the header has" if self._layout.header else "most lines have"
        return f"{found}, but {others} {self._layout.width}; a name that holds the delimiter needs quotes"


def parse_rows(
    text: Array, lines: Array, delimiter: str, columns: Sequence[int], numeric: int | None
) -> Batch:
    """Parse tidied rows. A `numeric` column that PyArrow cannot convert comes as strings, like the rest."""
    types = {str(column): pa.float64() if column == numeric else pa.string() for column in columns}
    try:
        table = csv.read_csv(
            pa.BufferReader(pa.py_buffer(text)),
            csv.ReadOptions(
                use_threads=False,
                block_size=len(text) + 1,
                column_names=[str(column) for column in range(max(columns) + 1)],
            ),
            csv.ParseOptions(delimiter=delimiter, newlines_in_values=True),
            csv.ConvertOptions(
                column_types=types, include_columns=list(types), null_values=[], check_utf8=False
            ),
            memory_pool=MEMORY,
        )
    except pa.ArrowInvalid:
        if numeric is None:
            raise
        return parse_rows(text, lines, delimiter, columns, None)
    arrays = {column: table.column(str(column)).chunk(0) for column in columns}
    return Batch(arrays, lambda row: f"line {lines[row]}")
