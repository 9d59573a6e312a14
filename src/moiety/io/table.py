"""What the edge-list reader needs of a file, whether it is text or Parquet."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

Column = int | str
"""A column's name, or its position counted from 0."""


@dataclass(frozen=True)
class Options:
    """What the caller said about a file. None leaves a choice to the reader."""

    encoding: str = "utf-8-sig"
    delimiter: str | None = None
    header: bool | None = None
    decimal: str | None = None
    columns: Sequence[Column] | None = None
    weight: Column | bool | None = None
    suffix: str = ""
    is_node: Callable[[str], bool] | None = None
    """Given for a node table: whether this could be the name of a node in the edges."""

    @property
    def of_nodes(self) -> bool:
        return self.is_node is not None


@dataclass(frozen=True)
class Rules:
    """What the caller said about a file that is read whole."""

    directed: bool | None
    weighted: bool
    repeats: str | None
    relax_rate: float
    relax_limit: int | None
    order: int | None
    delimiter: str | None
    as_infomap: bool = False
    """Names are ids, repeats add, and only `directed` gives a direction."""


class Batch(NamedTuple):
    """Some rows, as an Arrow array for each column that was asked for."""

    arrays: dict[int, Any]
    where: Callable[[int], str]


Loader = Callable[[], Batch]
"""Parses a batch. Loaders may run in several threads at once."""


@dataclass
class Table:
    """A file's columns, known from its first rows, and the way to the rest."""

    width: int
    header: list[str] | None
    sample: list[list[str]]
    loaders: Callable[[Sequence[int], int | None], Iterator[Loader]]
    """Takes the columns to read, and one of them that should be numbers."""
    notes: list[str] = field(default_factory=list)
    comments: list[str] = field(default_factory=list)
    delimiter: str | None = None
    """None if the columns have types, so that a string is never a number."""
    direction: str | None = None
    counts: tuple[int, int] | None = None
    """A first row that may count the nodes and lines. It has the first loader to itself."""

    def sampled(self, column: int) -> list[str]:
        return [row[column] for row in self.sample if column < len(row) and row[column]]

    def title(self, column: int) -> str:
        named = self.header and column < len(self.header) and self.header[column]
        return repr(named) if named else str(column)
