"""Pajek's networks, and Infomap's, which add states, layers and paths to them."""

import re
from dataclasses import replace

import numpy as np

from moiety.core._team import Team
from moiety.core.arrays import Array, Floats, first_invalid
from moiety.core.errors import InputError
from moiety.core.graph import Graph
from moiety.core.multilayer import StateLinks, join_layers, state_graph
from moiety.core.names import Names
from moiety.core.report import Report
from moiety.io.edge_list import EdgeList, build_graph
from moiety.io.path_files import path_network, refuse_order
from moiety.io.roles import Roles
from moiety.io.sections import Section, split_sections, whole_number
from moiety.io.table import Rules
from moiety.io.vertices import Vertices

# Whether a section's links are arcs, if it says.
_LINK_SECTIONS = {
    "": None,
    "links": None,
    "bipartite": None,
    "arcs": True,
    "arcslist": True,
    "matrix": True,
    "edges": False,
    "edgeslist": False,
}
_LAYER_SECTIONS = ("multilayer", "multiplex", "intra", "inter")
_AFTER_NETWORK = ("partition", "vector", "permutation", "cluster", "hierarchy")
_LINK_LIST = re.compile(rb"(?:#[^\r\n]*+|[-+.e0-9\s]++)*+")
_FIRST_HEADING = re.compile(
    rb"^[ \t]*\*(vertices|network|arcs|edges|links|paths|states|bipartite|multi|intra|partition)",
    re.IGNORECASE | re.MULTILINE,
)


def is_pajek(head: bytes, suffix: str) -> bool:
    # Infomap's bare link lists, whose weights are optional, go by .net too.
    if suffix == ".net" and _LINK_LIST.fullmatch(head[:4096].rpartition(b"\n")[0]):
        return True
    found = _FIRST_HEADING.search(head[:65536].replace(b"\r", b"\n"))
    # Pajek allows a line or two of prose before the first heading.
    above = head[: found.start()].splitlines() if found else []
    return bool(found) and sum(1 for line in above if line.strip() and line.lstrip()[:1] not in b"#%") <= 2


def read_infomap(text: bytes, rules: Rules, team: Team) -> Graph:
    return read_pajek(text, replace(rules, as_infomap=True), team)


def read_pajek(text: bytes, rules: Rules, team: Team) -> Graph:
    sections = split_sections(text)
    if any(section.name == "paths" for section in sections):
        return path_network(sections, rules, team)
    refuse_order(rules.order)
    return _read_network(sections, rules, team)


def _read_network(sections: list[Section], rules: Rules, team: Team) -> Graph:
    sections = _first_network(sections)
    by_name = {section.name: section for section in sections}
    for section in sections:
        if section.name not in (*_LINK_SECTIONS, *_LAYER_SECTIONS, "vertices", "states", "network"):
            raise InputError(f"line {section.line}: the section *{section.name} is not supported")
    if (
        (rules.relax_rate, rules.relax_limit) != (0.15, None)
        and not rules.as_infomap
        and ("intra" not in by_name or "inter" in by_name)
    ):
        raise InputError("`relax_rate=` and its limit apply only to *Intra layers without *Inter links")
    if any(name in by_name for name in _LAYER_SECTIONS):
        return _read_layers(sections, by_name.get("vertices"), rules, team)
    ids, weights, are_arcs = _read_links(sections, by_name.get("vertices"), rules)
    physical = None
    if "states" in by_name:
        vertices, node_data, physical = _read_states(by_name["states"], by_name.get("vertices"), ids, rules)
        names = Names.of(vertices.ids)
    else:
        vertices = Vertices.of(by_name.get("vertices"), ids, rules.as_infomap)
        names, node_data = vertices.named(rules.as_infomap)
    side = _sides(by_name, vertices.ids)
    edges = EdgeList(vertices.positions(ids), names, weights, are_arcs, Roles(0, 1), [], node_data, side)
    graph = _build(edges, rules, team)
    return Graph(graph._adjacency, names, graph.directed, graph.report, node_data, side, physical)


def _first_network(sections: list[Section]) -> list[Section]:
    """Leave out a project file's partitions and vectors, and refuse a second network."""
    kept, skipping = sections[:1] if len(sections) == 1 or sections[1].name != "vertices" else [], False
    for section in sections[1:]:
        skipping = section.name in _AFTER_NETWORK or (skipping and section.name != "network")
        if section.name == "vertices" and not skipping and any(other.name == "vertices" for other in kept):
            raise InputError(f"line {section.line}: a second network begins; save each in a file of its own")
        kept += [] if skipping else [section]
    return kept


def _build(edges: EdgeList, rules: Rules, team: Team) -> Graph:
    if not rules.as_infomap:
        return build_graph(edges, rules.directed, rules.repeats, team)
    graph = build_graph(replace(edges, are_arcs=None), True, "sum", team)
    return graph if rules.directed else graph.to_undirected(n_threads=team.n_threads)


def _read_links(
    sections: list[Section], vertices: Section | None, rules: Rules
) -> tuple[Array, Floats | None, Array | None]:
    parts, stated = [], []
    for section in sections:
        if section.name in _LINK_SECTIONS:
            ids, weights, is_arcs = _section_links(section, vertices)
            parts.append((ids, weights))
            stated += [is_arcs] if len(ids) else []
    ids = np.concatenate([np.empty((0, 2), np.int64), *(ids for ids, _ in parts)])
    weights = None
    if rules.weighted and any(given is not None for _, given in parts):
        weights = np.concatenate([np.ones(len(part)) if given is None else given for part, given in parts])
    if not stated or None in stated:
        return ids, weights, None
    return ids, weights, np.repeat(np.array(stated), [len(part) for part, _ in parts if len(part)])


def _section_links(section: Section, vertices: Section | None) -> tuple[Array, Floats | None, bool | None]:
    is_arcs = _LINK_SECTIONS[section.name]
    if section.name == "matrix":
        return _matrix_links(section, vertices)
    if section.name.endswith("list"):
        numbers, lengths = section.numbers(np.int64)
        firsts = np.cumsum(lengths) - lengths
        ids = np.abs(np.column_stack((np.repeat(numbers[firsts], lengths - 1), np.delete(numbers, firsts))))
        return ids, None, is_arcs
    ids, weights, lines = section.links(2)
    # A count that the lines do not fill out is Pajek's, and bounds the ids.
    count = vertices.count(0) if vertices and is_arcs is not None else None
    if vertices and count and len(vertices.lines) < count and ids.max(initial=0) > count:
        raise InputError(f"line {lines[ids.max(axis=1).argmax()]}: there are only {count:,} vertices")
    return ids, weights, is_arcs


def _matrix_links(section: Section, vertices: Section | None) -> tuple[Array, Floats, bool]:
    n, n_rows = ((vertices.count(i) if vertices else None) for i in (0, 1))
    shape = (n_rows, (n or 0) - n_rows) if n_rows else (n or 0, n or 0)
    values, _ = section.numbers(np.float64)
    if len(values) != shape[0] * shape[1]:
        raise InputError(
            f"line {section.line}: the matrix has {len(values):,} entries, not {shape[0]} x {shape[1]}"
        )
    if (entry := first_invalid(values)) is not None:
        edge = f"row {entry // shape[1] + 1}, column {entry % shape[1] + 1}"
        raise InputError(f"the matrix has {values[entry]} at {edge}: weights must be finite and not negative")
    ids = np.argwhere(values.reshape(shape)) + np.array([1, 1 + (n_rows or 0)])
    return ids, values[values != 0], not n_rows


def _sides(by_name: dict[str, Section], ids: Array) -> Array | None:
    if "bipartite" in by_name:
        first_feature = by_name["bipartite"].count(0)
        if first_feature is None:
            raise InputError(
                f"line {by_name['bipartite'].line}: *Bipartite needs the first feature node's id"
            )
        return (ids >= first_feature).astype(np.int8)
    n_rows = by_name["vertices"].count(1) if "vertices" in by_name else None
    return (ids > n_rows).astype(np.int8) if n_rows else None


def _read_states(
    section: Section, vertices: Section | None, used: Array, rules: Rules
) -> tuple[Vertices, dict[str, Array], tuple[Names, Array]]:
    owners, lines = {}, []
    for line, text in section.lines:
        state, node, rest = [*text.split(None, 2), "", ""][:3]
        owners[whole_number(state, line)] = whole_number(node, line)
        lines.append((line, f"{state} {rest}"))
    described = Section("states", [], section.line, b"")
    described.lines = lines
    states = Vertices.of(described, used)
    if len(states.ids) > len(owners):
        unknown = next(state for state in states.ids.tolist() if state not in owners)
        raise InputError(f"a link has the state {unknown}, which *States does not list")
    node_ids = np.array([owners[state] for state in states.ids.tolist()], np.int64)
    names, node_data, places = _physical_nodes(vertices, node_ids, rules)
    node_data["id"] = states.ids
    node_data |= {key: values for key, values in states.named(True)[1].items() if key == "weight"}
    return states, node_data, (names, places)


def _physical_nodes(
    section: Section | None, ids: Array, rules: Rules
) -> tuple[Names, dict[str, Array], Array]:
    """Return the physical nodes' names, and for each state its node's id, label and position."""
    vertices = Vertices.of(section, ids)
    names, columns = vertices.named(rules.as_infomap)
    places = vertices.positions(ids)
    labels = {"label": columns["label"][places]} if "label" in columns else {}
    return names, {"node_id": ids, **labels}, places


def _read_layers(sections: list[Section], vertices: Section | None, rules: Rules, team: Team) -> Graph:
    def state_links(names: tuple[str, ...], n_ids: int, columns: list[int]) -> StateLinks | None:
        found = [section.links(n_ids) for section in sections if section.name in names]
        if not sum(len(ids) for ids, _, _ in found):
            return None
        ids = np.concatenate([ids[:, columns] for ids, _, _ in found]).astype(np.int64)
        if ids.max() >= 2**31:
            raise InputError(f"the id {ids.max()} is too large for a multilayer network")
        weights = [np.ones(len(ids)) if w is None or not rules.weighted else w for ids, w, _ in found]
        return StateLinks(ids[:, 0] << 32 | ids[:, 1], ids[:, 2] << 32 | ids[:, 3], np.concatenate(weights))

    literal = state_links(("multilayer", "multiplex"), 4, [0, 1, 2, 3])
    within, couplings = state_links(("intra",), 3, [0, 1, 0, 2]), state_links(("inter",), 3, [0, 1, 2, 1])
    others = any(section.name in _LINK_SECTIONS and section.lines for section in sections)
    if others or (literal is None) == (within is None) or (literal and couplings):
        raise InputError(
            "a multilayer file needs *Multilayer links, or *Intra links and perhaps *Inter links"
        )
    if within is not None:
        if not rules.directed:
            within, couplings = within.both_ways(), couplings and couplings.both_ways()
        states, adjacency = join_layers(within, couplings, rules.relax_rate, rules.relax_limit)
        note = "the layers were taken as undirected; `directed=` settles it"
        directed, report = True, Report(notes=(note,) if rules.directed is None else ())
    else:
        assert literal is not None
        states, ends = np.unique(np.column_stack(literal[:2]), return_inverse=True)
        edges = EdgeList(ends.reshape(-1, 2), Names(len(states)), literal.weights, None, Roles(0, 1), [], {})
        graph = _build(edges, rules, team)
        adjacency, directed, report = graph._adjacency, graph.directed, graph.report
    names, node_data, places = _physical_nodes(vertices, states & 0xFFFFFFFF, rules)
    graph = state_graph(states >> 32 << 32 | places, adjacency, names, range(2**31), directed=directed)
    return Graph(
        adjacency, graph._names, directed, report, {**graph.node_data, **node_data}, None, graph._physical
    )
