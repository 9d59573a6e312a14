"""Files of paths."""

import csv

import numpy as np

from moiety.core._team import Team
from moiety.core.errors import InputError
from moiety.core.graph import Graph
from moiety.core.memory import memory_network
from moiety.core.names import name_array
from moiety.core.paths import Paths
from moiety.io.headings import is_plain_integer
from moiety.io.sections import Section, real_number, split_sections, whole_number
from moiety.io.streams import Place, naming, read_text
from moiety.io.table import Rules
from moiety.io.vertices import Vertices


def read_paths(
    path: Place, *, delimiter: str | None = None, counts: bool | None = None, encoding: str = "utf-8-sig"
) -> Paths:
    """Read one path a line, or Infomap's `*Paths` section.

    Names are split at tabs, commas or semicolons, whichever most lines have, or else at blanks. With
    `counts`, each line ends in its path's count; that is the default only for `*Paths`.
    """
    with naming(path):
        return paths_of(split_sections(read_text(path, encoding)), delimiter, counts)


def read_path_network(text: bytes, rules: Rules, team: Team) -> Graph:
    return path_network(split_sections(text), rules, team)


def path_network(sections: list[Section], rules: Rules, team: Team) -> Graph:
    order = 1 if rules.order is None else rules.order
    graph = memory_network(paths_of(sections, rules.delimiter), order, n_threads=team.n_threads)
    graph = graph if rules.weighted else graph.unweighted()
    return graph.to_undirected() if rules.directed is False else graph


def refuse_order(order: int | None) -> None:
    if order is not None:
        raise InputError('`order=` applies only to paths; for one path a line, say `format="paths"`')


def paths_of(sections: list[Section], delimiter: str | None = None, counts: bool | None = None) -> Paths:
    by_name = {section.name: section for section in sections}
    is_infomap = "paths" in by_name
    if len(sections) > 1 and not is_infomap:
        raise InputError(f"line {sections[1].line}: the file has sections, but none is *Paths")
    lines = by_name["paths" if is_infomap else ""].lines
    rows = _split([text for _, text in lines], delimiter or (" " if is_infomap else None))
    weights = None
    if is_infomap if counts is None else counts:
        weights = [
            real_number(row.pop() if row else "", line) for (line, _), row in zip(lines, rows, strict=True)
        ]
    for (line, _), row in zip(lines, rows, strict=True):
        if not all(row):
            raise InputError(f"line {line}: a name is missing")
    lengths, steps = np.fromiter(map(len, rows), np.int64, len(rows)), [name for row in rows for name in row]
    if is_infomap:
        ids = np.array(
            [whole_number(w, line) for (line, _), row in zip(lines, rows, strict=True) for w in row]
        )
        vertices = Vertices.of(by_name.get("vertices"), ids.astype(np.int64))
        return Paths._of(vertices.named(False)[0].values[vertices.positions(ids)], lengths, weights)
    are_integers = all(map(is_plain_integer, set(steps)))
    return Paths._of(name_array(list(map(int, steps)) if are_integers else steps), lengths, weights)


def _split(lines: list[str], delimiter: str | None) -> list[list[str]]:
    if delimiter is None:
        n_lines = {mark: sum(mark in line for line in lines[:100]) for mark in "\t,;"}
        delimiter = max(n_lines, key=n_lines.__getitem__)
        n_blank = sum(delimiter not in line and len(line.split()) > 1 for line in lines[:100])
        delimiter = delimiter if n_lines[delimiter] >= max(n_blank, 1) else " "
    if delimiter == " ":
        return [line.split() for line in lines]
    try:
        # Spreadsheets fill short rows out with separators.
        rows = csv.reader(
            (line.rstrip(delimiter) for line in lines), delimiter=delimiter, skipinitialspace=True
        )
        split = [[name.strip() for name in row] for row in rows]
    except (csv.Error, TypeError, ValueError) as error:
        raise InputError(f"the lines cannot be split with `delimiter=` {delimiter!r}: {error}") from None
    if len(split) < len(lines):
        raise InputError("a quotation mark is never closed")
    return split
