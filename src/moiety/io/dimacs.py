"""DIMACS maximum-flow problems: `p max NODES ARCS`, `n ID s`, `n ID t`, and `a FROM TO CAPACITY`."""

import re
from typing import Any

import numpy as np

from moiety.core._team import Team
from moiety.core.checks import MAX_NODES
from moiety.core.errors import InputError
from moiety.core.graph import Graph
from moiety.core.names import Names
from moiety.core.terminals import COLUMN, SOURCE, TARGET, Terminals, find_terminals
from moiety.io.arrow import from_numpy
from moiety.io.edge_list import EdgeList, build_graph
from moiety.io.export import Rows, repeated, write_batch
from moiety.io.path_files import refuse_order
from moiety.io.roles import Roles
from moiety.io.sections import Section, plain_lines, whole_number
from moiety.io.table import Rules

_PROBLEM = re.compile(rb"(?:\s*+(?:c\b|[#%])[^\r\n]*+)*+\s*+p[ \t]+[a-z]+[ \t]+\d+[ \t]+\d", re.IGNORECASE)
_NOT_AN_ARC = re.compile(rb"\n(?!a )([^\n]+)")
_MARKS = {"s": SOURCE, "t": TARGET}
# Nodes take memory whether or not an arc uses them, so a wild count must not be believed.
_MOST_UNUSED_NODES = 10**7


def is_dimacs(head: bytes, suffix: str) -> bool:
    return _PROBLEM.match(head) is not None


def read_dimacs(text: bytes, rules: Rules, team: Team) -> Graph:
    refuse_order(rules.order)
    arcs, others = _split(text)
    if not others or others[0][1][0] != "p":
        where = f"line {others[0][0]}: " if others else ""
        raise InputError(f"{where}a DIMACS file must begin with a line such as `p max 6 8`")
    n_nodes, n_arcs = _counts(*others[0])
    ids, capacities, lines = arcs.links(2, exact=True)
    if len(ids) != n_arcs:
        raise InputError(f"line {others[0][0]}: {n_arcs:,} arcs are declared, but {len(ids):,} follow")
    if len(ids) and not 1 <= ids.min() <= ids.max() <= n_nodes:
        row = ((ids < 1) | (ids > n_nodes)).any(axis=1).argmax()
        raise InputError(f"line {lines[row]}: the nodes are numbered from 1 to {n_nodes:,}")
    marks = np.zeros(n_nodes, np.int8)
    for line, words in others[1:]:
        if len(words) != 3 or words[0] != "n" or words[2] not in _MARKS:
            raise InputError(f"line {line}: expected `n ID s`, `n ID t` or `a FROM TO CAPACITY`")
        if not 1 <= (node := whole_number(words[1], line)) <= n_nodes:
            raise InputError(f"line {line}: the nodes are numbered from 1 to {n_nodes:,}")
        if marks[node - 1] == -_MARKS[words[2]]:
            raise InputError(f"line {line}: the node {node} is both a source and a target")
        marks[node - 1] = _MARKS[words[2]]
    names, weights = Names.of(np.arange(1, n_nodes + 1)), capacities if rules.weighted else None
    edges = EdgeList(ids - 1, names, weights, np.ones(1, bool), Roles(0, 1), [], {COLUMN: marks})
    return build_graph(edges, rules.directed, rules.repeats, team)


def _split(text: bytes) -> tuple[Section, list[tuple[int, list[str]]]]:
    """Return the arcs without their letter, each on its own line still, and the other lines' words."""
    text = plain_lines(text).replace(b"\t", b" ")
    others, line, counted = [], 0, 0

    def take_out(found: re.Match[bytes]) -> bytes:
        nonlocal line, counted
        line, counted = line + text.count(b"\n", counted, found.end()), found.end()
        words = found[1].decode().lower().split()
        if words[:1] == ["a"]:
            return " ".join(["\na", *words[1:], ""]).encode()
        if words and words[0][0] not in "c#%":
            others.append((line, words))
        return b"\n"

    return Section("", [], 0, _NOT_AN_ARC.sub(take_out, text).replace(b"\na ", b"\n")), others


def _counts(line: int, words: list[str]) -> tuple[int, int]:
    if len(words) != 4 or words[1] != "max":
        raise InputError(f"line {line}: only maximum-flow problems are supported, as in `p max 6 8`")
    n_nodes, n_arcs = (whole_number(word, line) for word in words[2:])
    if n_nodes > min(2 * n_arcs + _MOST_UNUSED_NODES, MAX_NODES):
        raise InputError(f"line {line}: {n_nodes:,} nodes are too many for a graph of {n_arcs:,} arcs")
    return n_nodes, n_arcs


def write_dimacs(file: Any, graph: Graph, source: Terminals, target: Terminals) -> None:
    """Number the nodes from 1, in node order. An undirected edge becomes two arcs."""
    sources, targets = find_terminals(graph, source, target)
    lines = [f"p max {graph.n_nodes} {len(graph.indices)}"]
    lines += [
        f"n {node + 1} {kind}" for nodes, kind in ((sources, "s"), (targets, "t")) for node in nodes.tolist()
    ]
    file.write("\n".join([*lines, ""]).encode())
    capacities = np.ones(len(graph.indices)) if graph.weights is None else graph.weights
    # Other programs read integers, and PyArrow would spell a large one with an exponent.
    if capacities.max(initial=0) < 2**63 and np.array_equal(capacities, np.floor(capacities)):
        capacities = capacities.astype(np.int64)
    rows = Rows(graph._names, {"from": graph._adjacency.sources(), "to": graph.indices}, {})
    for batch in rows.batches(np.arange(1, graph.n_nodes + 1), {"capacity": from_numpy(capacities)}):
        write_batch(file, batch.add_column(0, "kind", repeated("a", len(batch))), " ")
