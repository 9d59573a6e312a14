"""Graphs for tests, and slow, obvious versions of what the kernels compute."""

import re
from pathlib import Path

import numpy as np
import pytest
from hypothesis import strategies as st

import moiety as mo

THREAD_COUNTS = (1, 2, 7)
TWO_TRIANGLES = "0-1 1-2 0-2 3-4 4-5 3-5"
BARBELL = TWO_TRIANGLES + " 2-3"


def graph_of(text, **options):
    """Build a graph from edges such as `0-1`, arcs such as `0>1`, and weights such as `0-1:2.5`."""
    found = re.findall(r"(\d+)[->](\d+)(?::(\S+))?", text)
    weights = [float(w or 1) for _, _, w in found] if ":" in text else None
    return mo.Graph.from_edges(
        [(int(u), int(v)) for u, v, _ in found], weights, directed=">" in text, **options
    )


FLOW_EXAMPLE = graph_of("1>2:2 2>1 2>3 3>1:3 3>3 3>4 4>5:2 4>6 5>2 5>4 5>6:2")
DEGENERATE = {
    "no nodes": mo.Graph.from_edges([]),
    "one node": mo.Graph.from_edges([], nodes=1),
    "no edges": mo.Graph.from_edges([], nodes=5),
    "no arcs": mo.Graph.from_edges([], [], nodes=5, directed=True),
    "isolated nodes": graph_of("1-2 2-4", nodes=7),
    "components": graph_of(TWO_TRIANGLES),
    "only a loop": graph_of("0-0"),
    "loops": graph_of("0>0 0>1 1>1 1>2 2>0 3>3"),
    "a weight of 0": graph_of(BARBELL + " 5-6:0"),
    "a cycle that weighs 0": graph_of("0>1:0 1>0:0 1>2:1 2>3:0"),
    "all weights 0": graph_of("0-1:0 1-2:0"),
    "tiny weights": graph_of("0-1:1e-200 1-2:2e-200 2-3:1e-200"),
    "huge weights": graph_of("0>1:1e200 1>2:2e200 2>0:1e200 2>3:1e200"),
    "tiny and huge weights": graph_of("0-1:1e-200 1-2:3e-200 3-4:1e200 4-5:3e200"),
    "the limits of a float": graph_of("0-1:1e308 0-2:1.5e308 3-4:5e-324"),
}
degenerate = pytest.mark.parametrize("graph", DEGENERATE.values(), ids=DEGENERATE)


@st.composite
def graphs(draw, most_nodes=14):
    n = draw(st.integers(1, most_nodes))
    node = st.integers(0, n - 1)
    edges = draw(st.lists(st.tuples(node, node), max_size=4 * n))
    weight = st.sampled_from([0.0, 0.25, 1.0, 1.0, 3.0, 17.5])
    weights = draw(st.none() | st.lists(weight, min_size=len(edges), max_size=len(edges)))
    return mo.Graph.from_edges(edges, weights, directed=draw(st.booleans()), nodes=n)


def planted(n, group_size, degree, mixing=0.2, *, weighted=False, directed=False, seed=0):
    """Return a graph whose groups are runs of `group_size` nodes. It has loops and isolated nodes."""
    random = np.random.default_rng(seed)
    sources = random.integers(0, n, n * degree // 2)
    inside = np.minimum(sources - sources % group_size + random.integers(0, group_size, len(sources)), n - 1)
    targets = np.where(random.random(len(sources)) < mixing, random.integers(0, n, len(sources)), inside)
    weights = random.lognormal(0, 1, len(sources)) if weighted else None
    return mo.Graph.from_edges(np.column_stack((sources, targets)), weights, directed=directed, nodes=n)


def lattice(side):
    nodes = np.arange(side * side).reshape(side, side)
    return mo.Graph.from_edges(
        np.concatenate([np.c_[a[:-1].ravel(), a[1:].ravel()] for a in (nodes, nodes.T)])
    )


def dense(graph):
    matrix = np.zeros((graph.n_nodes, graph.n_nodes))
    sources, targets = graph.edges().T
    matrix[sources, targets] = graph.edge_weights()
    if not graph.directed:
        matrix[targets, sources] = graph.edge_weights()
    return matrix


def slow_modularity(graph, labels, resolution=1.0):
    matrix = dense(graph)
    if not matrix.any():
        return 0.0
    matrix /= matrix.max()
    if not graph.directed:
        matrix += np.diag(matrix.diagonal())
    matrix /= matrix.sum()
    together = np.equal.outer(labels, labels)
    return ((matrix - resolution * np.outer(matrix.sum(1), matrix.sum(0))) * together).sum()


def slow_betweenness(graph, lengths="hops", sources=None, targets=None):
    """Return node and edge scores from the distances and the numbers of paths between all pairs."""
    n, ends = graph.n_nodes, graph.edges()
    weights = np.ones(len(ends)) if lengths == "hops" else graph.edge_weights()
    steps = np.full((n, n), np.inf)
    for u, v in [ends.T] if graph.directed else [ends.T, ends.T[::-1]]:
        steps[u, v] = 1 / weights if lengths == "inverse" else weights
    np.fill_diagonal(steps, np.inf)
    apart = np.where(np.eye(n), 0, steps)
    for k in range(n):
        apart = np.minimum(apart, apart[:, [k]] + apart[k])

    def ties(route, best):
        return np.isfinite(route) & (route <= best * (1 + 1e-12))

    paths = np.eye(n)
    for s in range(n):
        for v in np.argsort(apart[s])[1:]:
            paths[s, v] = paths[s] @ ties(apart[s] + steps[:, v], apart[s, v])
    chosen = [np.ones(n) if names is None else np.isin(graph.names, names) for names in (sources, targets)]
    worth = np.outer(*chosen) / np.maximum(paths, 1) / (1 if graph.directed else 2)

    def through(u, step, v):
        return np.outer(paths[:, u], paths[v]) * ties(apart[:, [u]] + step + apart[v], apart) * worth

    nodes = [np.delete(np.delete(through(v, 0, v), v, 0), v, 1).sum() for v in range(n)]
    arcs = [[(u, v)] if graph.directed else [(u, v), (v, u)] for u, v in ends]
    return np.array(nodes), np.array(
        [sum(through(u, steps[u, v], v).sum() for u, v in both) for both in arcs]
    )


def edge_set(graph):
    """Return {(source name, target name): weight}, with both orders for an undirected edge."""
    edges = dict(
        zip(map(tuple, graph.names[graph.edges()].tolist()), graph.edge_weights().tolist(), strict=True)
    )
    return edges if graph.directed else edges | {(v, u): w for (u, v), w in edges.items()}


def hierarchy_of(graph, paths):
    """Build a hierarchy from each node's path of modules."""
    levels = []
    for depth in range(1, max(map(len, paths)) + 1):
        modules = [path[:depth] for path in paths]
        levels.append(np.array([modules.index(m) if len(m) == depth else -1 for m in modules], np.int32))
    return mo.Hierarchy.of_levels(graph._names, levels, np.ones(graph.n_nodes), None, None)


def shared_file(name):
    path = Path(__file__).parents[2] / "shared" / "data" / name
    if not path.exists():
        pytest.skip(f"{name} is not beside the project")
    return path
