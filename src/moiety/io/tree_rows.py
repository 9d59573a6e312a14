"""A hierarchy as Infomap lists it: ranked by flow at every level, counting from 1."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from moiety.core.arrays import Array
from moiety.core.errors import InputError
from moiety.core.graph import Graph
from moiety.core.hierarchy import Hierarchy, bottom_labels, ranks_within
from moiety.core.names import FileIds, Names, file_ids


@dataclass
class TreeRows:
    """One row for each node, or for each physical node in each of its modules, in the order of the tree."""

    hierarchy: Hierarchy
    paths: Array
    """A column for each level, ending in the node's own rank, and then zeros."""
    flows: Array
    labels: list[str]
    ids: dict[str, Array]
    """`node_id`; or `state_id`, `node_id` and perhaps `layer_id`."""
    row_of_node: Array

    @classmethod
    def of(cls, hierarchy: Hierarchy, physical: bool) -> "TreeRows":
        graph = None if hierarchy._walk is None else hierarchy._walk._graph
        labels, ids = identities(hierarchy._names, graph)
        levels = hierarchy._levels()
        bottom, rows = bottom_labels(levels), np.arange(len(hierarchy))
        nodes = rows
        if physical and "state_id" in ids:
            pairs = np.column_stack((bottom, ids["node_id"]))
            _, nodes, rows = np.unique(pairs, return_index=True, return_inverse=True, axis=0)
            ids = {"node_id": ids["node_id"]}
        flows = np.bincount(rows.ravel(), hierarchy.flow)
        paths = np.zeros((len(nodes), len(levels) + 1), np.int32)
        above = np.zeros(len(nodes), np.int32)
        for depth, level in enumerate(level[nodes] for level in levels):
            inside = level >= 0
            parents = np.zeros(level.max() + 1, np.int32)
            parents[level[inside]] = above[inside]
            ranks = ranks_within(parents, -np.bincount(level[inside], flows[inside]))
            paths[inside, depth], above = ranks[level[inside]] + 1, level
        paths[np.arange(len(nodes)), np.count_nonzero(paths, axis=1)] = (
            ranks_within(bottom[nodes], -flows) + 1
        )
        order = np.lexsort(paths.T[::-1])
        return cls(
            hierarchy,
            paths[order],
            flows[order],
            [labels[node] for node in nodes[order].tolist()],
            {heading: values[nodes[order]] for heading, values in ids.items()},
            np.argsort(order)[rows.ravel()],
        )

    def path_lists(self) -> list[list[int]]:
        return [path[: path.index(0)] if 0 in path else path for path in self.paths.tolist()]

    def id_rows(self, headings: list[str]) -> list[Any]:
        rows: list[Any] = np.column_stack([self.ids[heading] for heading in headings]).tolist()
        return rows

    def modules(self, depth: int) -> Array:
        """Number the modules of one level from 1, in the order of the tree. -1 is the bottom."""
        is_module = np.count_nonzero(self.paths, axis=1)[:, None] - 1 > np.arange(self.paths.shape[1])
        prefixes = (self.paths * is_module)[:, : depth if depth > 0 else None]
        return np.cumsum(np.r_[True, np.any(prefixes[1:] != prefixes[:-1], axis=1)])


def identities(names: Names, graph: Graph | None) -> tuple[list[str], dict[str, Array]]:
    """Return each node's label and ids. Names that are not ids are numbered from 1, in node order."""
    from_file = names.columns if isinstance(names, FileIds) else {}
    node_data = from_file if graph is None else graph.node_data
    ids = {"node_id": file_ids(node_data.get("id", names.values))}
    labels = node_data.get("label", names.values)
    if graph is not None and graph._physical is not None:
        physical_names, places = graph._physical
        ids = {
            "state_id": ids["node_id"],
            "node_id": node_data.get("node_id", file_ids(physical_names.values)[places]),
        }
        labels = node_data.get("label", physical_names.values[places])
        if "layer_id" in node_data:
            ids["layer_id"] = node_data["layer_id"]
    elif "node_id" in from_file:
        ids = {"state_id": ids["node_id"]} | {key: from_file[key] for key in from_file if key != "label"}
    texts = list(map(str, labels.tolist()))
    if any(mark in "".join(texts) for mark in "\r\n"):
        raise InputError("a name with a line break cannot be written in this format")
    return texts, ids
