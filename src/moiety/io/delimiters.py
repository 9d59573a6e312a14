"""Tells a text table's delimiter from its first rows."""

import re

from moiety.core.errors import InputError
from moiety.io.header import MOST_TITLE_ROWS, commented_header, is_named
from moiety.io.headings import (
    is_dictionary,
    is_number,
)
from moiety.io.layout import BLANKS, QUOTED, Layout, Row, split, usual_width
from moiety.io.table import Options

_DELIMITERS = ("\t", ";", ",", "|")
_DELIMITER = re.compile(r'(?!")[\t\x1f -~]')
# Blank-separated fields that another delimiter leaves joined: "1 2", or "a b 0" before a decimal comma.
_JOINED = re.compile(r"[0-9]+\s+[0-9]+(\s.*)?|\S+\s+\S+\s+\{.*")
_JOINED_BEFORE_COMMA = re.compile(r"\S+\s+\S+\s+[0-9]+,[0-9]+")


def choose_delimiter(head: bytes, options: Options) -> Layout:
    if options.delimiter is not None:
        if not isinstance(options.delimiter, str) or not _DELIMITER.fullmatch(options.delimiter):
            raise InputError(f"`delimiter=` must be one plain character, not {options.delimiter!r}")
        return split(head, options.delimiter)
    layouts = [split(head, delimiter) for delimiter in _DELIMITERS if delimiter.encode() in head]
    blanks = split(head, BLANKS)
    tabs = next((layout for layout in layouts if layout.delimiter == "\t"), None)
    if tabs and options.suffix == ".tsv" and all(len(row.raw) > 1 and row.raw[1] for row in tabs.rows):
        return tabs
    if _ends_in_dictionaries(blanks) and not any(map(_ends_in_dictionaries, layouts)):
        return blanks
    for layout in (*layouts, blanks):
        top = [row.fields for row in layout.rows[:MOST_TITLE_ROWS]]
        named = any(is_named(fields, options) for fields in top) or commented_header(layout, options)
        fits = _fits(layout, MOST_TITLE_ROWS) and not _is_mixed(layout, blanks)
        if named and fits and (layout is not blanks or not options.of_nodes):
            return layout
    fitting = [layout for layout in layouts if _fits(layout, 0) and not _is_mixed(layout, blanks)]
    if fitting:
        best = max(fitting, key=_n_regular_rows)
        if best.delimiter != "\t" and options.suffix != ".csv" and _are_pairs(blanks, best.delimiter):
            raise InputError(
                f"line {blanks.rows[0].line} and the rest split at {best.delimiter!r} or at blanks: "
                "say which with `delimiter=`"
            )
        if len(fitting) > 1 and best.delimiter == ";" and not _has_decimal_commas(best):
            best.notes.append("fields were split at semicolons, though commas would do; see `delimiter=`")
        return best
    if options.of_nodes and options.suffix in (".csv", ".tsv"):
        return split(head, "," if options.suffix == ".csv" else "\t")
    return blanks


def _ends_in_dictionaries(layout: Layout) -> bool:
    return bool(layout.rows) and all(len(row.raw) > 2 and is_dictionary(row.raw[-1]) for row in layout.rows)


def _are_pairs(blanks: Layout, delimiter: str) -> bool:
    """Return whether blanks make two fields of every row, and are not just padding around `delimiter`."""
    return bool(blanks.rows) and all(
        len(row.raw) == 2 and delimiter not in (row.raw[0][-1], row.raw[1][0]) and '"' not in "".join(row.raw)
        for row in blanks.rows
    )


def _has_decimal_commas(layout: Layout) -> bool:
    return all(is_number(text) for row in layout.rows[1:] for text in row.raw if "," in text)


def _is_plausible(row: Row, delimiter: str) -> bool:
    """Return whether splitting gave at least two fields that look whole."""
    bare = [text for text in row.raw[:2] if not QUOTED.fullmatch(text)]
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


def _n_regular_rows(layout: Layout) -> int:
    width = usual_width(layout.rows)
    rows = [row for row in layout.rows if len(row.raw) == width and all(row.raw[1:])]
    return sum(_is_plausible(row, layout.delimiter) for row in rows)


def _is_mixed(layout: Layout, blanks: Layout) -> bool:
    """Return whether tabs only stand in for some of the blanks between fields."""
    if layout.delimiter != "\t" or all(_is_plausible(row, "\t") and row.raw[1] for row in layout.rows):
        return False
    return _n_regular_rows(layout) < _n_regular_rows(blanks) == len(blanks.rows)
