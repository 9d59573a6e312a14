"""A text table's first rows, split at some delimiter."""

import re
from collections import Counter
from dataclasses import dataclass, field
from itertools import takewhile
from typing import NamedTuple

from moiety.io._lines import first_rows

BLANKS = " "
_SAMPLE_ROWS = 100
QUOTED = re.compile(r'"([^"]|"")*"', re.DOTALL)


class Row(NamedTuple):
    line: int
    offset: int
    raw: list[str]
    indented: bool

    @property
    def fields(self) -> list[str]:
        return [text[1:-1].replace('""', '"') if QUOTED.fullmatch(text) else text for text in self.raw]


@dataclass
class Layout:
    delimiter: str
    comments: list[str]
    rows: list[Row]
    """The first rows of data."""
    places: list[tuple[int, int]]
    """The line and offset of each row and comment."""
    header: list[str] | None = None
    header_row: Row | None = None
    notes: list[str] = field(default_factory=list)

    @property
    def below_header(self) -> tuple[int, int] | None:
        header = self.header_row
        return header and next((place for place in self.places if place[0] > header.line), None)

    @property
    def width(self) -> int:
        """The most fields that a row may have."""
        return len(self.header) if self.header else usual_width(self.rows)


def split(head: bytes, delimiter: str) -> Layout:
    found = first_rows(head, ord(delimiter), _SAMPLE_ROWS)
    comments = [str(content) for _, _, content in takewhile(lambda item: isinstance(item[2], str), found)]
    rows = [
        Row(line, offset, content, head[offset] == ord(" "))
        for line, offset, content in found
        if isinstance(content, list)
    ]
    return Layout(delimiter, comments, rows, [item[:2] for item in found])


def usual_width(rows: list[Row]) -> int:
    counts = Counter(len(row.raw) for row in rows)
    return max(counts, key=lambda width: (width > 1, counts[width]), default=0)
