"""Text in sections with starred headings, as Pajek and Infomap write it."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from moiety.core.arrays import Array, Floats, Offsets, first_invalid
from moiety.core.errors import InputError
from moiety.io._lines import tidy
from moiety.io.arrow import as_integers, text_buffers
from moiety.io.table import Batch
from moiety.io.text import parse_rows
from moiety.io.weights import to_floats

_HEADING = re.compile(rb"\n[ \t]*\*([A-Za-z]+)([^\n]*)")
_DRAWING_WORDS = r"[acklpsw]|[ahk][12]|l[crp]|la|ap|lphi|fos|font"
# A name in a path may start with an escape, such as %E2.
_COMMENT = re.compile(r"#|%(?![0-9A-F]{2}\S)")
_CHUNK_BYTES = 1 << 22


@dataclass
class Section:
    name: str
    """In lower case, and empty for what comes before the first heading."""
    arguments: list[str]
    line: int
    """Of the heading."""
    body: bytes

    @cached_property
    def lines(self) -> list[tuple[int, str]]:
        """The numbered lines that are neither blank nor comments."""
        numbered = enumerate((text.strip() for text in self.body.decode().split("\n")), self.line)
        return [(line, text) for line, text in numbered if text and not _COMMENT.match(text)]

    def count(self, position: int) -> int | None:
        """Return a number from the heading."""
        if position >= len(self.arguments) or self.arguments[position][0] in "#%":
            return None
        return whole_number(self.arguments[position], self.line)

    def links(self, n_ids: int, exact: bool = False) -> tuple[Array, Floats | None, Offsets]:
        """Return rows of ids, their weights if any row has one, and their lines.

        An `exact` row must have a weight, and nothing after it.
        """
        widths = (n_ids + 1, n_ids + 1) if exact else (n_ids, 1 << 30)
        ids, weights, lines = [np.empty((0, n_ids), np.int64)], [np.empty(0)], [np.empty(0, np.int64)]
        weighted, line, start = False, self.line, 0
        while start < len(self.body):
            end = self.body.find(b"\n", start + _CHUNK_BYTES) + 1 or len(self.body)
            text, rows, n_used, line, _, _ = tidy(self.body[start:end], 32, line, n_ids + 1, *widths, b"")
            if start + n_used < end:
                rest = " and a weight, and no more" if exact else ", and its quotes closed"
                raise InputError(f"line {line}: a link needs {n_ids} ids{rest}")
            start = end
            if len(rows):
                batch = parse_rows(text, rows, " ", range(n_ids + 1), None)
                ids.append(np.column_stack([_ids(batch, column) for column in range(n_ids)]))
                given = _numbers(batch, n_ids) if exact else _weights(batch, n_ids)
                weights.append(np.ones(len(rows)) if given is None else given)
                weighted = weighted or given is not None
                lines.append(rows)
        return np.concatenate(ids), np.concatenate(weights) if weighted else None, np.concatenate(lines)

    def numbers(self, dtype: type[np.generic]) -> tuple[Array, Offsets]:
        """Return all the numbers, and how many each line has."""
        rows = [text.split() for _, text in self.lines]
        try:
            values = np.array([word for row in rows for word in row], dtype=object).astype(dtype)
        except (ValueError, OverflowError):
            for (line, _), row in zip(self.lines, rows, strict=True):
                for word in row:
                    (whole_number if dtype == np.int64 else real_number)(word, line)
            raise
        return values, np.fromiter(map(len, rows), np.int64, len(rows))


def plain_lines(text: bytes) -> bytes:
    """Return the text with a line feed before and after every line."""
    return b"\n" + text.replace(b"\r\n", b"\n").replace(b"\r", b"\n") + b"\n"


def split_sections(text: bytes) -> list[Section]:
    text = plain_lines(text)
    sections, start = [Section("", [], 0, b"")], 0
    for heading in _HEADING.finditer(text):
        last = sections[-1]
        last.body, start = text[start : heading.start() + 1], heading.end()
        line = last.line + last.body.count(b"\n")
        sections.append(Section(heading[1].decode().lower(), heading[2].decode().split(), line, b""))
    sections[-1].body = text[start:]
    return sections


def whole_number(word: str, line: int) -> int:
    if not (word.isascii() and word.isdecimal() and len(word) < 19):
        raise InputError(f"line {line}: {word!r} is not a whole number of at least 0")
    return int(word)


def real_number(word: str, line: int) -> float:
    try:
        return float(word)
    except ValueError:
        raise InputError(f"line {line}: {word!r} is not a number") from None


def _ids(batch: Batch, column: int) -> Array:
    ids = as_integers(batch.arrays[column])
    if ids is None or ids.min() < 0:
        words = enumerate(batch.arrays[column].to_pylist())
        return np.array([whole_number(word, int(batch.where(row).split()[1])) for row, word in words])
    return ids


def _weights(batch: Batch, column: int) -> Floats | None:
    texts = batch.arrays[column]
    if not np.diff(text_buffers(texts)[0]).any():
        return None
    import pyarrow.compute as pc

    # A link without a weight may go straight on to how it is drawn, or to a comment.
    absent = rf"^(?i:|[#%].*|{_DRAWING_WORDS})$"
    if pc.match_substring_regex(texts, absent).false_count == 0:
        return None
    return _numbers(batch, column, pc.replace_substring_regex(texts, absent, "1", max_replacements=1))


def _numbers(batch: Batch, column: int, cleaned: Any = None) -> Floats:
    weights = to_floats(batch, batch.arrays[column] if cleaned is None else cleaned, batch.arrays[column])
    if (row := first_invalid(weights)) is not None:
        raise InputError(f"{batch.where(row)}: the weight {weights[row]} must be finite and not negative")
    return weights
