"""Tells a text table's delimiter, title and header from its first rows."""

import re
from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from moiety.core.errors import InputError
from moiety.io._lines import first_rows
from moiety.io.headings import find_ends, find_id, is_integer, is_number, key_of, shared_stem
from moiety.io.table import Options

BLANKS = " "
_DELIMITERS = ("\t", ";", ",", "|")
_SAMPLE_ROWS = 100
_MOST_TITLE_ROWS = 12
_QUOTED = re.compile(r'"([^"]|"")*"', re.DOTALL)
# Blank-separated fields that another delimiter leaves joined: "1 2", or "a b 0" before a decimal comma.
_JOINED = re.compile(r"[0-9]+\s+[0-9]+(\s.*)?|\S+\s+\S+\s+\{.*")
_JOINED_BEFORE_COMMA = re.compile(r"\S+\s+\S+\s+[0-9]+,[0-9]+")


class Row(NamedTuple):
    line: int
    offset: int
    raw: list[str]

    @property
    def fields(self) -> list[str]:
        return [text[1:-1].replace('""', '"') if _QUOTED.fullmatch(text) else text for text in self.raw]


@dataclass
class Layout:
    delimiter: str
    comments: list[str]
    rows: list[Row]
    """The first rows of data."""
    header: list[str] | None = None
    header_row: Row | None = None
    notes: list[str] = field(default_factory=list)

    @property
    def width(self) -> int:
        """The most fields that a row may have."""
        return len(self.header) if self.header else _usual_width(self.rows)


def find_layout(head: bytes, options: Options) -> Layout:
    """`head` is the start of the file, in whole lines."""
    layout = _choose_delimiter(head, options)
    if options.header is False:
        return layout
    if options.header is None and (commented := _commented_header(layout, options)):
        layout.header = commented
    elif (position := _find_header(layout, options)) is not None:
        _take_header(layout, position, options)
    else:
        _note_if_unsure(layout)
    return layout


def _split(head: bytes, delimiter: str) -> Layout:
    found = first_rows(head, ord(delimiter), _SAMPLE_ROWS)
    comments = [content for _, _, content in found if isinstance(content, str)]
    rows = [Row(line, offset, content) for line, offset, content in found if isinstance(content, list)]
    return Layout(delimiter, comments, rows)


def _choose_delimiter(head: bytes, options: Options) -> Layout:
    if options.delimiter is not None:
        if len(options.delimiter) != 1 or not options.delimiter.isascii() or options.delimiter in '\r\n"':
            raise InputError(f"`delimiter=` must be one plain character, not {options.delimiter!r}")
        return _split(head, options.delimiter)
    layouts = [_split(head, delimiter) for delimiter in _DELIMITERS if delimiter.encode() in head]
    blanks = _split(head, BLANKS)
    for layout in (*layouts, blanks):
        top = [row.fields for row in layout.rows[:_MOST_TITLE_ROWS]]
        named = any(_is_named(fields, options) for fields in top) or _commented_header(layout, options)
        fits = _fits(layout, _MOST_TITLE_ROWS) and not _is_mixed(layout, blanks)
        if named and fits and (layout is not blanks or not options.of_nodes):
            return layout
    fitting = [layout for layout in layouts if _fits(layout, 0) and not _is_mixed(layout, blanks)]
    if fitting:
        best = max(fitting, key=_n_regular_rows)
        if len(fitting) > 1 and best.delimiter == ";" and not _has_decimal_commas(best):
            best.notes.append("fields were split at semicolons, though commas would do; see `delimiter=`")
        return best
    if options.of_nodes and options.suffix in (".csv", ".tsv"):
        return _split(head, "," if options.suffix == ".csv" else "\t")
    return blanks


def _has_decimal_commas(layout: Layout) -> bool:
    return all(is_number(text) for row in layout.rows[1:] for text in row.raw if "," in text)


def _is_plausible(row: Row, delimiter: str) -> bool:
    """Return whether splitting gave at least two fields that look whole."""
    bare = [text for text in row.raw[:2] if not _QUOTED.fullmatch(text)]
    if len(row.raw) < 2 or any(text.count('"') % 2 and '"' in (text[0], text[-1]) for text in bare):
        return False
    if delimiter == BLANKS:
        return not any(mark in text for text in bare for mark in ",;")
    if delimiter == "," and _JOINED_BEFORE_COMMA.fullmatch(",".join(row.raw)):
        return False
    return not _JOINED.fullmatch(row.raw[0])


def _fits(layout: Layout, n_titles: int) -> bool:
    plausible = [_is_plausible(row, layout.delimiter) for row in layout.rows]
    if n_titles and any(plausible[:n_titles]):
        plausible = plausible[plausible.index(True) :]
    return 2 * sum(plausible) >= len(plausible) and (any(plausible) or not layout.rows)


def _usual_width(rows: list[Row]) -> int:
    counts = Counter(len(row.raw) for row in rows)
    return max(counts, key=lambda width: (width > 1, counts[width]), default=0)


def _n_regular_rows(layout: Layout) -> int:
    width = _usual_width(layout.rows)
    rows = [row for row in layout.rows if len(row.raw) == width and all(row.raw[1:])]
    return sum(_is_plausible(row, layout.delimiter) for row in rows)


def _is_mixed(layout: Layout, blanks: Layout) -> bool:
    """Return whether tabs only stand in for some of the blanks between fields."""
    if layout.delimiter != "\t" or all(_is_plausible(row, "\t") and row.raw[1] for row in layout.rows):
        return False
    return _n_regular_rows(layout) < _n_regular_rows(blanks) == len(blanks.rows)


def _is_named(fields: list[str], options: Options) -> bool:
    """Return whether a row holds the names that a header is known to have."""
    if options.of_nodes:
        return find_id(fields) is not None
    wanted = [key_of(name) for name in options.columns or () if isinstance(name, str)]
    if wanted:
        return set(wanted) <= set(map(key_of, fields))
    return find_ends(fields) is not None


def _commented_header(layout: Layout, options: Options) -> list[str] | None:
    """Return the names in a last comment such as SNAP's `# FromNodeId ToNodeId`."""
    if not layout.comments:
        return None
    text = layout.comments[-1].lstrip("#% \t")
    for row in _split(f"{text}\n".encode(), layout.delimiter).rows:
        same_width = len(row.raw) == _usual_width(layout.rows) or not layout.rows
        if same_width and (_is_named(row.fields, options) or (options.of_nodes and "\t" in text)):
            return None if _has_header_too(layout, row, options) else row.fields
    return None


def _has_header_too(layout: Layout, comment: Row, options: Options) -> bool:
    if not (layout.rows and _is_named(layout.rows[0].fields, options)):
        return False
    return layout.rows[0].raw == comment.raw or _all_integers([row.raw for row in layout.rows[1:]])


def _find_header(layout: Layout, options: Options) -> int | None:
    rows = [row.fields for row in layout.rows]
    for position, fields in enumerate(rows[:_MOST_TITLE_ROWS]):
        above, below = rows[:position], rows[position + 1 :]
        if any(len(row) >= 2 and all(map(is_number, row[:2])) for row in above):
            break
        if not (_is_named(fields, options) or _stands_out(fields, below, options)):
            continue
        # Among text names, an earlier row as wide as this one is more likely an edge than a title.
        certain = "source" in map(key_of, fields) or _all_integers(below)
        if certain or all(len(row) != len(fields) for row in above):
            return position
    return 0 if options.header and rows else None


def _all_integers(rows: list[list[str]]) -> bool:
    return bool(rows) and all(is_integer(text) for row in rows for text in row[:2])


def _stands_out(fields: list[str], below: list[list[str]], options: Options) -> bool:
    """Return whether a row with unfamiliar names differs from the rows below as a header would."""
    ends = fields[: 1 if options.of_nodes else 2]
    if not below:
        return False
    positional = [str(column) for column in range(len(fields))]
    if len(fields) > 2 and fields == ["", *positional[:-1]]:
        return True
    if any(map(is_number, ends)) and ends != positional[:2]:
        return False
    if not any(map(is_number, ends)) and _all_integers([row[: len(ends)] for row in below]):
        return True
    if len(fields) < 2 or any(text in row[:2] for row in below for text in ends):
        return False
    if fields == positional and not any(is_number(text) for row in below for text in row[:2]):
        return True
    stem = shared_stem(*fields[:2])
    if stem and not any(key_of(text).startswith(stem) for row in below for text in row[:2]):
        return True
    return any(
        text and not is_number(text) and all(column < len(row) and is_number(row[column]) for row in below)
        for column, text in enumerate(fields)
        if column >= len(ends)
    )


def _take_header(layout: Layout, position: int, options: Options) -> None:
    row, below = layout.rows[position], layout.rows[position + 1 :]
    named = _is_named(row.fields, options)
    is_header = named or options.header or len(row.raw) == _usual_width(below)
    titles = layout.rows[: position if is_header else position + 1]
    if titles:
        lines = (
            f"line {titles[0].line}" if len(titles) == 1 else f"lines {titles[0].line} to {titles[-1].line}"
        )
        layout.notes.append(f"{lines} skipped as a title")
    if is_header:
        layout.header, layout.header_row = row.fields, row
        if not (options.header or "source" in map(key_of, row.fields)):
            layout.notes.append(f"line {row.line} was taken as a header")
    layout.rows = below


def _note_if_unsure(layout: Layout) -> None:
    """Say so if the first row is data, but could have been a header."""
    if not layout.rows:
        return
    first, *below = (row.fields for row in layout.rows)
    is_new = not any(text in row[:2] for row in below for text in first[:2])
    is_text = not any(map(is_number, first))
    from_pandas = layout.delimiter == "," and first == [str(column) for column in range(len(first))]
    if from_pandas or (is_text and is_new):
        layout.notes.append(
            f"line {layout.rows[0].line} was taken as data; if it is a header, say `header=True`"
        )
