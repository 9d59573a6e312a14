"""From a table of edges to a graph."""

from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import chain, islice
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from moiety.core._team import Team
from moiety.core.adjacency import merge_edges
from moiety.core.arrays import Array, Floats, first_invalid, object_array
from moiety.core.errors import InputError
from moiety.core.graph import Graph
from moiety.core.names import Names
from moiety.core.numbering import bad_weight_message, place_among
from moiety.io.arrow import to_numpy
from moiety.io.ids import Ids, as_text, number_columns, read_ids
from moiety.io.roles import EDGE_TYPES, Roles, assign_roles
from moiety.io.table import Batch, Loader, Options, Table
from moiety.io.weights import Weights, join_weights, read_weights

# Beyond this, parsers only wait for the one thread that reads and tidies.
_MOST_PARSERS = 8


class _Part(NamedTuple):
    sources: Ids
    targets: Ids
    weights: Weights | None
    are_arcs: Array | None


@dataclass
class EdgeList:
    """A file's edges, before repeats are merged."""

    ends: Array
    names: Names
    weights: Floats | None
    are_arcs: Array | None
    roles: Roles
    notes: list[str]
    node_data: dict[str, Array]
    side: Array | None = None


def read_edges(
    table: Table, options: Options, two_mode: bool | None, team: Team, share_read: Callable[[], float]
) -> EdgeList:
    roles = assign_roles(table, options)
    roles.two_mode = roles.two_mode if two_mode is None else two_mode
    parts = _read_parts(table, roles, options, team, share_read)
    weights = are_arcs = None
    if roles.weight is not None:
        found = [part.weights for part in parts if part.weights is not None]
        weights = join_weights(found, table.delimiter, roles.weight_is_guessed) if found else np.empty(0)
        if weights is None and isinstance(options.weight, str):
            raise InputError(f"`weight=` names the attribute {options.weight!r}, which no edge has")
    if roles.edge_type is not None:
        are_arcs = np.concatenate([part.are_arcs for part in parts if part.are_arcs is not None])
    columns = [(part.sources, part.targets) for part in parts]
    del parts
    edges = EdgeList(*number_columns(columns, table, team), weights, are_arcs, roles, table.notes, {})
    if roles.two_mode:
        _separate_sides(edges)
    return edges


def _read_parts(
    table: Table, roles: Roles, options: Options, team: Team, share_read: Callable[[], float]
) -> list[_Part]:
    def convert(load: Loader) -> _Part:
        return _convert(load(), table, roles, options)

    plain_numbers = table.delimiter != ";" and options.decimal is None and roles.attribute is None
    loaders = table.loaders(roles.columns, roles.weight if plain_numbers else None)
    counts_loader = next(loaders) if table.counts else None
    parts = []
    for part in _in_order(convert, loaders, min(team.n_threads, _MOST_PARSERS)):
        parts.append(part)
        team.advance(0.8 * share_read())
    if counts_loader and not _first_line_counts(table, parts):
        parts.insert(0, convert(counts_loader))
    return parts


def _in_order(
    convert: Callable[[Loader], _Part], loaders: Iterator[Loader], n_threads: int
) -> Iterator[_Part]:
    """Convert batches in other threads while this one reads on, holding only a few at a time."""
    first = list(islice(loaders, 2))
    if n_threads == 1 or len(first) < 2:
        yield from map(convert, chain(first, loaders))
        return
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(n_threads) as pool:
        running = deque(pool.submit(convert, first.pop(0)) for _ in range(2))
        for load in loaders:
            running.append(pool.submit(convert, load))
            if len(running) > n_threads + 1:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()


def _convert(batch: Batch, table: Table, roles: Roles, options: Options) -> _Part:
    sources, targets = read_ids(batch, roles.source, table), read_ids(batch, roles.target, table)
    weights = None
    if roles.weight is not None:
        weights = read_weights(batch, roles.weight, roles.attribute, options.decimal)
        if (row := first_invalid(weights.values)) is not None:
            ends = (
                ids[row] if isinstance(ids, np.ndarray) else ids[row].as_py() for ids in (sources, targets)
            )
            message = bad_weight_message(next(ends), next(ends), weights.values[row])
            raise InputError(f"{batch.where(row)}: {message}")
    are_arcs = None if roles.edge_type is None else _read_types(batch, roles.edge_type)
    return _Part(sources, targets, weights, are_arcs)


def _read_types(batch: Batch, column: int) -> Array:
    encoded = batch.arrays[column].dictionary_encode(null_encoding="encode")
    codes, kinds = to_numpy(encoded.indices, np.int32), encoded.dictionary.to_pylist()
    for code, kind in enumerate(kinds):
        if str(kind).lower() not in EDGE_TYPES:
            row = int(np.argmax(codes == code))
            raise InputError(f"{batch.where(row)}: the type {kind!r} is neither Directed nor Undirected")
    are_arcs: Array = np.array([EDGE_TYPES[kind.lower()] for kind in kinds], bool)[codes]
    return are_arcs


def _first_line_counts(table: Table, parts: list[_Part]) -> bool:
    """Return whether the first line, `n m`, counts the nodes and the lines below it."""
    assert table.counts is not None
    n_nodes, n_lines = table.counts
    if n_lines != sum(len(part.sources) for part in parts):
        return False
    columns = [ids for part in parts for ids in part[:2]]
    if all(isinstance(ids, np.ndarray) for ids in columns):
        nodes = np.unique(np.concatenate(columns))
        counts = len(nodes) == n_nodes and n_lines not in nodes
    else:
        texts = pa.chunked_array(map(as_text, columns)).unique().to_pylist()
        counts = len(texts) == n_nodes and str(n_lines) not in texts
    taken = "counts of the nodes and lines" if counts else "an edge, though it also counts the lines"
    table.notes.append(f"the first line, {n_nodes} {n_lines}, was taken as {taken}")
    return counts


def _separate_sides(edges: EdgeList) -> None:
    """Give each column its own nodes. Where the columns share a name, all names get a prefix."""
    used = [np.flatnonzero(np.bincount(column, minlength=len(edges.names))) for column in edges.ends.T]
    if len(used[0]) + len(used[1]) == len(edges.names):
        edges.side = np.zeros(len(edges.names), np.int8)
        edges.side[used[1]] = 1
        return
    edges.side = np.repeat(np.array([0, 1], np.int8), [len(nodes) for nodes in used])
    edges.node_data["label"] = labels = edges.names.values[np.concatenate(used)]
    prefixes = ("row", "column")
    names = [
        f"{prefixes[side]}:{label}" for side, label in zip(edges.side.tolist(), labels.tolist(), strict=True)
    ]
    ends = np.empty_like(edges.ends, np.int32)
    for side, nodes in enumerate(used):
        places = np.zeros(len(edges.names), np.int32)
        places[nodes] = np.arange(len(nodes)) + side * len(used[0])
        ends[:, side] = places[edges.ends[:, side]]
    edges.ends, edges.names = ends, Names.of(object_array(names))


def use_nodes(edges: EdgeList, nodes: Names, node_data: dict[str, Array]) -> None:
    """Make `nodes` the set and the order of the nodes."""
    if edges.side is not None:
        raise InputError("`nodes=` cannot tell the two sides of a two-mode file apart")
    names = edges.names
    # A file cannot say whether 7 is a number or text, so the list of nodes decides.
    if names.values.dtype != object and len(nodes) and all(isinstance(name, str) for name in nodes.values):
        names = Names.of(object_array([str(name) for name in names.values.tolist()]))
    edges.ends, edges.names, edges.node_data = place_among(edges.ends, names, nodes), nodes, node_data


def build_graph(edges: EdgeList, directed: bool | None, repeats: str | None, team: Team) -> Graph:
    ends, weights, stated = edges.ends, edges.weights, edges.roles.directed
    if edges.are_arcs is not None:
        stated = bool(edges.are_arcs.any())
        if stated and directed is not False and not edges.are_arcs.all():
            mirrored = ~edges.are_arcs & (ends[:, 0] != ends[:, 1])
            ends = np.concatenate([ends, ends[mirrored, ::-1]])
            weights = None if weights is None else np.concatenate([weights, weights[mirrored]])
            edges.notes.append("the file mixes arcs and edges, so each edge goes both ways")
    if stated is None and edges.side is not None:
        stated = False
    is_directed = bool(stated if directed is None else directed)
    doubtful = directed is None and edges.roles.snap_directed and edges.are_arcs is None
    adjacency, report = merge_edges(
        ends[:, 0],
        ends[:, 1],
        weights,
        len(edges.names),
        team,
        directed=is_directed,
        repeats=repeats,
        unless_both_ways=doubtful,
    )
    assumed = directed is None and stated is None and not report.both_ways
    assumed = assumed and len(adjacency.indices) > adjacency.n_loops
    report = replace(report, direction_assumed=assumed, notes=tuple(edges.notes))
    is_directed = is_directed and not report.both_ways
    return Graph(adjacency, edges.names, is_directed, report, edges.node_data, edges.side)
