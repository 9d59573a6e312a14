"""Decides which columns hold the ends, the weight and the direction of the edges."""

import re
from dataclasses import dataclass
from numbers import Integral

from moiety.core.errors import InputError
from moiety.io.headings import (
    find_ends,
    find_named,
    find_pair,
    find_weight,
    is_dictionary,
    is_number,
    key_of,
    may_hold_nodes,
    names_citations,
)
from moiety.io.table import Column, Options, Table

EDGE_TYPES = {"directed": True, "undirected": False, "mutual": False}
_KONECT = re.compile(r"%\s*(sym|asym|bip)\b")
_OWN_DIRECTION = re.compile(r"#\s*direction: (directed|undirected)$")
_SNAP_DIRECTION = re.compile(r"#\s*(directed|undirected)\b(?!\s*[:=?])", re.IGNORECASE)
_DIRECTION_FLAG = re.compile(r"#\s*(un)?directed\s*[:=?]\s*(?:(true|yes|1)|false|no|0)\b", re.IGNORECASE)


@dataclass
class Roles:
    source: int
    target: int
    weight: int | None = None
    attribute: str | None = None
    """The key to take, where the weight column holds dictionaries."""
    weight_is_guessed: bool = False
    edge_type: int | None = None
    directed: bool | None = None
    snap_directed: bool = False
    """SNAP calls undirected graphs directed too, if it lists both ways."""
    two_mode: bool = False

    @property
    def columns(self) -> list[int]:
        wanted = (self.source, self.target, self.weight, self.edge_type)
        return [column for column in wanted if column is not None]


def assign_roles(table: Table, options: Options) -> Roles:
    roles = Roles(*_end_columns(table, options))
    if options.weight is not False:
        _assign_weight(roles, table, options)
    _assign_direction(roles, table)
    return roles


def _resolve(table: Table, column: Column, keyword: str) -> int:
    header = table.header or []
    if isinstance(column, str):
        found = header.index(column) if column in header else find_named(header, [key_of(column)])
        if found is None:
            known = f"the columns are {header}" if header else "the file has no header"
            raise InputError(f"`{keyword}=` names the column {column!r}, but {known}")
        return found
    if isinstance(column, bool) or not isinstance(column, Integral) or not 0 <= column < max(table.width, 2):
        raise InputError(
            f"`{keyword}=` must be a column's name or position from 0 to {table.width - 1}, not {column!r}"
        )
    return int(column)


def _end_columns(table: Table, options: Options) -> tuple[int, int]:
    if options.columns is not None:
        source, target = (_resolve(table, column, "columns") for column in options.columns)
        if source == target:
            raise InputError(f"`columns=` names the same column twice: {options.columns!r}")
        return source, target
    if table.header is None:
        if any(len(row) > 3 and is_dictionary(row[-1]) for row in table.sample):
            raise InputError("the names hold blanks but have no quotes: save the file with another delimiter")
        return 0, 1
    if table.width < 2:
        raise InputError(f"an edge list needs two columns, but there is only {table.header}")
    ends = find_ends(table.header)
    if ends is None:
        columns = [column for column, heading in enumerate(table.header) if may_hold_nodes(heading)]
        ends = find_pair(table.header) or ((columns[0], columns[1]) if len(columns) > 1 else (0, 1))
        if table.width > 2:
            names = " and ".join(map(table.title, ends))
            table.notes.append(f"the edges' ends were taken from {names}; `columns=` picks others")
    return ends


def _assign_weight(roles: Roles, table: Table, options: Options) -> None:
    ends, asked = (roles.source, roles.target), options.weight
    third = max(ends) + 1 if abs(roles.source - roles.target) == 1 else table.width
    values = table.sampled(third)
    heading = table.header[third] if table.header and third < len(table.header) else ""
    named = find_weight(table.header or [])
    has_dictionaries = bool(table.delimiter and values and is_dictionary(values[0]))
    if has_dictionaries and (heading == "" or asked is None) and (named is None or asked is not None):
        roles.weight, roles.attribute = third, asked if isinstance(asked, str) else "weight"
    elif asked is not None and asked is not True:
        roles.weight = _resolve(table, asked, "weight")
        if roles.weight in ends:
            raise InputError(f"`weight=` names the column {table.title(roles.weight)}, which holds nodes")
    elif named is not None and named not in ends:
        roles.weight = named
    elif any(map(is_number, values)) and (heading == "" or heading.isdecimal()):
        roles.weight, roles.weight_is_guessed = third, asked is None
        table.notes.append(f"column {third} was taken as the weight; `weight=False` ignores it")
    elif asked:
        raise InputError("`weight=True` finds no column of weights: give its name or position")
    else:
        unused = [column for column in range(table.width) if column not in ends and table.sampled(column)]
        numeric = [column for column in unused if all(map(is_number, table.sampled(column)))]
        if numeric or (unused and not table.header):
            names = ", ".join(map(table.title, numeric or unused))
            table.notes.append(f"read without weights; `weight=` picks a column, such as {names}")


def _assign_direction(roles: Roles, table: Table) -> None:
    header = table.header or []
    edge_type = find_named(header, ["type"])
    types = [] if edge_type is None or edge_type in roles.columns else table.sampled(edge_type)
    if any(value.lower() in EDGE_TYPES for value in types):
        roles.edge_type = edge_type
    if header and names_citations(header[roles.source]):
        roles.directed = True
    if table.direction in ("directed", "undirected"):
        roles.directed = table.direction == "directed"
    for comment in table.comments:
        if match := _KONECT.match(comment):
            roles.directed, roles.two_mode = match[1] == "asym", match[1] == "bip"
            roles.weight_is_guessed = False
        elif match := _OWN_DIRECTION.match(comment):
            roles.directed = match[1] == "directed"
        elif match := _DIRECTION_FLAG.match(comment):
            roles.directed = bool(match[1]) != bool(match[2])
        elif (match := _SNAP_DIRECTION.match(comment)) and roles.directed is None:
            roles.directed = roles.snap_directed = match[1].lower() == "directed"
