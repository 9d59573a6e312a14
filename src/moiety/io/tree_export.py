"""Writes a hierarchy in Infomap's formats."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import islice

import numpy as np

from moiety.core.arrays import Array
from moiety.core.checks import check_choice, check_integer
from moiety.core.dendrogram import Dendrogram
from moiety.core.errors import InputError
from moiety.core.flow import Flow
from moiety.core.hierarchy import Hierarchy
from moiety.core.results import Partition
from moiety.core.threads import start_team
from moiety.io.formats import FORMATS
from moiety.io.ids import guard_formulas
from moiety.io.streams import Place, open_output
from moiety.io.tree_rows import TreeRows, identities

Writer = Callable[[TreeRows, int], Iterator[str]]
"""Takes the rows, and the level for a format that has only one. Yields lines."""


def write_tree(result: object, path: Place, kind: str, level: int | None, physical: bool) -> None:
    check_choice(kind, "format", (*(name for name, known in FORMATS.items() if known.write), *TREE_FORMATS))
    if isinstance(result, Dendrogram) and kind == "newick" and level is None and not physical:
        with open_output(path) as file:
            file.write(f"{result.to_newick()}\n".encode())
        return
    level = 1 if level is None else check_integer(level, "level", -1, 2**31) or 1
    if kind == "clu" and isinstance(result, Partition) and not isinstance(result, Hierarchy) and len(result):
        result = Hierarchy.of_levels(
            result._names, [result.labels], np.full(len(result), 1 / len(result)), None, None
        )
    if not isinstance(result, Hierarchy):
        held = "a Hierarchy or a Dendrogram" if kind == "newick" else "a Hierarchy"
        raise InputError(f"the {kind} format holds {held}, not a {type(result).__name__}")
    lines = TREE_FORMATS[kind][1](TreeRows.of(result, physical), level)
    with open_output(path) as file:
        while block := list(islice(lines, 65536)):
            file.write("".join(f"{line}\n" for line in block).encode())


def _words(values: list[int]) -> str:
    return " ".join(map(str, values))


def _walk(rows: TreeRows) -> Flow:
    if rows.hierarchy._walk is None:
        raise InputError("this format needs the flow along links, which a hierarchy from a file lacks")
    return rows.hierarchy._walk


def _is_directed(walk: Flow) -> bool:
    return walk._graph.directed and not walk._mirrored


def _comments(rows: TreeRows) -> Iterator[str]:
    tree = rows.hierarchy
    yield f"# partitioned into {tree.depth + 1} levels with {tree.n_communities} top modules"
    if tree.codelength is not None:
        yield f"# codelength {tree.codelength:.6g} bits"
    if tree._walk is not None:
        yield f"# flow model {tree._walk.model}"
        if tree._walk._graph._physical is not None:
            yield f"# higher order\n# {'state' if 'state_id' in rows.ids else 'physical'} level"


def _tree(rows: TreeRows, level: int) -> Iterator[str]:
    yield from _comments(rows)
    yield f"# path flow name {' '.join(rows.ids)}"
    columns = rows.path_lists(), rows.flows.tolist(), rows.labels, rows.id_rows(list(rows.ids))
    for path, flow, label, ids in zip(*columns, strict=True):
        yield f'{":".join(map(str, path))} {flow:.6g} "{label}" {_words(ids)}'


def _clu(rows: TreeRows, level: int) -> Iterator[str]:
    first, *others = rows.ids
    yield from _comments(rows)
    yield f"# module level {level}\n# {' '.join([first, 'module', 'flow', *others])}"
    flows: dict[tuple[int, ...], float] = defaultdict(float)
    columns = rows.modules(level).tolist(), rows.id_rows(list(rows.ids)), rows.flows.tolist()
    for module, ids, flow in zip(*columns, strict=True):
        flows[module, *ids] += flow
    for (module, number, *more), flow in flows.items():
        yield f"{number} {module} {flow:.6g} {_words(more)}".rstrip()


def _csv(rows: TreeRows, level: int) -> Iterator[str]:
    headings: list[str] = [heading for heading in ("state_id", "layer_id", "node_id") if heading in rows.ids]
    yield f"path,flow,name,{','.join(headings)}"
    labels = [label.replace('"', '""') for label in guard_formulas(rows.labels)]
    for path, flow, label, ids in zip(
        rows.path_lists(), rows.flows, labels, rows.id_rows(headings), strict=True
    ):
        yield f'{":".join(map(str, path))},{flow:.6g},"{label}",{",".join(map(str, ids))}'


def _ftree(rows: TreeRows, level: int) -> Iterator[str]:
    walk, team = _walk(rows), start_team()
    yield from _tree(rows, level)
    yield f"*Links {'directed' if _is_directed(walk) else 'undirected'}"
    yield "#*Links path enterFlow exitFlow numEdges numChildren"
    ends, flows = rows.row_of_node[walk._graph.edges()], walk.link_flow
    ends = ends if _is_directed(walk) else np.sort(ends, axis=1)
    blocks, lengths = {}, np.count_nonzero(rows.paths, axis=1)
    for depth in range(rows.paths.shape[1]):
        modules = rows.modules(depth) - 1 if depth else np.zeros(len(lengths), np.int64)
        exits, entries = walk._module_rates(modules[rows.row_of_node].astype(np.int32), modules[-1] + 1, team)
        children = rows.paths[ends, depth]
        parts = children[:, 0] != children[:, 1]
        keys = np.column_stack((modules[ends[parts, 0]], children[parts]))
        links, places = np.unique(keys, return_inverse=True, axis=0)
        totals: Array = np.bincount(places.ravel(), flows[parts])
        order = np.lexsort((-totals, links[:, 0]))
        lines = [
            f"{a} {b} {flow:.6g}"
            for (_, a, b), flow in zip(links[order].tolist(), totals[order], strict=True)
        ]
        bounds = np.searchsorted(links[:, 0], np.arange(modules[-1] + 2))
        for module, last in enumerate(np.flatnonzero(np.diff(modules, append=-1)).tolist()):
            if lengths[last] > depth:
                path, own = (
                    tuple(rows.paths[last, :depth].tolist()),
                    lines[bounds[module] : bounds[module + 1]],
                )
                rates = f"{entries[module]:.6g} {exits[module]:.6g}" if depth else "0 0"
                title = ":".join(map(str, path)) or "root"
                blocks[path] = [f"*Links {title} {rates} {len(own)} {rows.paths[last, depth]}", *own]
        ends, flows = ends[~parts], flows[~parts]
    for path in sorted(blocks):
        yield from blocks[path]


def _newick(rows: TreeRows, level: int) -> Iterator[str]:
    parts, totals = ["(("], [0.0]
    open_path: list[int] = []
    numbers = next(iter(rows.ids.values())).tolist()
    for path, flow, number in zip([*rows.path_lists(), [0]], [*rows.flows, 0], [*numbers, None], strict=True):
        while open_path != path[: len(open_path)] or len(open_path) >= len(path):
            open_path.pop()
            parts.append(f"):{totals.pop():.6g}")
        if number is not None:
            parts.append(
                f"{',' * (len(parts) > 1)}{'(' * (len(path) - 1 - len(open_path))}{number}:{flow:.6g}"
            )
            totals = [total + flow for total in totals + [0.0] * (len(path) - len(totals))]
            open_path = path[:-1]
    yield f"{''.join(parts)}):{totals[0]:.6g});"


def _json(rows: TreeRows, level: int) -> Iterator[str]:
    import json

    tree, walk = rows.hierarchy, _walk(rows)
    keys = [{"node_id": "id", "state_id": "stateId", "layer_id": "layerId"}[heading] for heading in rows.ids]
    modules = np.column_stack([rows.modules(depth + 1) for depth in range(tree.depth)]).tolist()
    columns = rows.path_lists(), modules, rows.labels, rows.flows.tolist(), rows.id_rows(list(rows.ids))
    nodes = [
        {"path": path, "modules": within[: len(path) - 1], "name": label, "flow": flow}
        | dict(zip(keys, ids, strict=True))
        for path, within, label, flow, ids in zip(*columns, strict=True)
    ]
    summary = {
        "codelength": tree.codelength,
        "numLevels": tree.depth + 1,
        "numTopModules": tree.n_communities,
    }
    kind = {
        "directed": _is_directed(walk),
        "flowModel": walk.model,
        "higherOrder": walk._graph._physical is not None,
    }
    yield json.dumps(summary | kind | {"nodes": nodes}, separators=(",", ":"))


def _network(rows: TreeRows, *, as_flow: bool, as_states: bool) -> Iterator[str]:
    walk = _walk(rows)
    graph = walk._graph
    labels, ids = identities(graph._names, graph)
    numbers, physical = ids.get("state_id", ids["node_id"]), ids["node_id"].tolist()
    as_states = as_states or "state_id" in ids
    values = walk.values if as_flow else graph.node_data.get("weight", np.ones(graph.n_nodes))
    yield "*Vertices"
    for number, (label, value) in dict(zip(physical, zip(labels, values, strict=True), strict=True)).items():
        yield f'{number} "{label}"' + ("" if as_states else f" {value:.6g}")
    if as_states:
        yield "*States"
        for state, node, value in zip(numbers.tolist(), physical, values, strict=True):
            yield f"{state} {node}" + (f' "{state}" {value:.6g}' if as_flow else "")
    yield "*Links" if as_states else "*Arcs" if _is_directed(walk) else "*Edges"
    weights = walk.link_flow if as_flow else graph.edge_weights()
    for (source, target), weight in zip(numbers[graph.edges()].tolist(), weights.tolist(), strict=True):
        yield f"{source} {target} {weight:{'.6g' if as_flow else '.17g'}}"


# By Infomap's name for each, with the end of its file's name.
TREE_FORMATS: dict[str, tuple[str, Writer]] = {
    "tree": (".tree", _tree),
    "ftree": (".ftree", _ftree),
    "clu": (".clu", _clu),
    "newick": (".nwk", _newick),
    "json": (".json", _json),
    "infomap-csv": (".csv", _csv),
    "network": (".net", lambda rows, level: _network(rows, as_flow=False, as_states=False)),
    "states": ("_states.net", lambda rows, level: _network(rows, as_flow=False, as_states=True)),
    "flow": ("_flow.net", lambda rows, level: _network(rows, as_flow=True, as_states=False)),
}
