"""Contestants in maximum flows and minimum cuts.

Each is timed on a loaded graph that has carried no flow. PyMaxflow spends its graph, so it gets a new one
for each query, off the clock.
"""

import weakref
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from benchmarks.race.job import Entry, Input, Job, igraph_graph, moiety_graph, scipy_graph

Pairs = list[tuple[int, int]]
N_RANDOM_PAIRS = 3


def first_two(data: Input) -> Pairs:
    return [(0, 1)]


def hubs(data: Input) -> Pairs:
    first, second = np.argsort(-np.bincount(data.ends.ravel()), kind="stable")[:2].tolist()
    return [(first, second)]


def random_pairs(data: Input) -> Pairs:
    nodes = np.random.default_rng(0).choice(data.n_nodes, 2 * N_RANDOM_PAIRS, replace=False).tolist()
    return list(zip(nodes[::2], nodes[1::2], strict=True))


def whole_capacities(data: Input) -> Any:
    return np.ones(len(data.ends), np.int64) if data.weights is None else data.weights.astype(np.int64)


def moiety_flow(
    data: Input, pairs: Pairs, read: str = "value", fresh: bool = False, n_threads: int | None = None
) -> Entry:
    import moiety as mo
    from moiety.core.adjacency import Adjacency

    loaded, solve = moiety_graph(data), mo.max_flow

    def run(seed: int) -> float:
        graph = loaded
        if fresh:
            adjacency = Adjacency(loaded.indptr, loaded.indices, loaded.weights, loaded.n_loops)
            graph = loaded._with(adjacency, loaded.directed)
        cuts = [solve(graph, source, target, n_threads=n_threads) for source, target in pairs]
        for cut in cuts:
            getattr(cut, read)
        return sum(cut.value for cut in cuts)

    return Entry(run, float)


def pymaxflow_flow(data: Input, pairs: Pairs) -> Entry:
    import maxflow

    ends, capacities = data.ends, whole_capacities(data)
    backward = np.zeros_like(capacities) if data.directed else capacities
    tails, heads = np.r_[ends[:, 0], ends[:, 1]], np.r_[ends[:, 1], ends[:, 0]]
    n, both_ways = data.n_nodes, (np.r_[capacities, backward], np.r_[backward, capacities])

    def arrange(source: int, target: int) -> tuple[int, Any, Any]:
        """Make terminal links, and one edge of each pair of opposite arcs: its best case."""
        given = np.bincount(heads, both_ways[0] * (tails == source), n).astype(np.int64)
        taken = np.bincount(tails, both_ways[0] * (heads == target), n).astype(np.int64)
        direct = int(given[target])
        given[[source, target]] = taken[[source, target]] = 0
        inner = (tails < heads) & ~np.isin(tails, (source, target)) & ~np.isin(heads, (source, target))
        keys, places = np.unique(tails[inner] * n + heads[inner], return_inverse=True)
        rooms = (np.bincount(places, way[inner]).astype(np.int64) for way in both_ways)
        return direct, (given, taken), (*np.divmod(keys, n), *rooms)

    arranged, loaded = [arrange(*pair) for pair in pairs], []

    # Its `copy` crashes on some graphs.
    def reload() -> None:
        loaded.clear()
        for direct, links, edges in arranged:
            graph = maxflow.Graph[int](n, len(edges[0]))
            graph.add_grid_tedges(graph.add_nodes(n), *links)
            graph.add_edges(*edges)
            loaded.append((graph, direct))

    def run(seed: int) -> Any:
        values = np.array([graph.maxflow() + direct for graph, direct in loaded])
        weakref.finalize(values, reload).atexit = False  # the answer is dropped after the clock stops
        return values

    reload()
    return Entry(run, lambda values: float(values.sum()))


def ortools_flow(data: Input, pairs: Pairs) -> Entry:
    from ortools.graph.python import max_flow

    ends, capacities = data.ends, whole_capacities(data)
    solver = max_flow.SimpleMaxFlow()
    for tails, heads in [ends.T] if data.directed else [ends.T, ends.T[::-1]]:
        solver.add_arcs_with_capacity(tails.astype(np.int32), heads.astype(np.int32), capacities)

    def value(source: int, target: int) -> int:
        solver.solve(source, target)
        return solver.optimal_flow()

    return Entry(lambda seed: sum(value(*pair) for pair in pairs), float)


def scipy_flow(data: Input, pairs: Pairs) -> Entry:
    from scipy.sparse.csgraph import maximum_flow

    graph = scipy_graph(data).astype(np.int32)
    return Entry(lambda seed: sum(maximum_flow(graph, *pair).flow_value for pair in pairs), float)


def igraph_flow(data: Input, pairs: Pairs) -> Entry:
    graph, capacity = igraph_graph(data), None if data.weights is None else "weight"
    return Entry(lambda seed: sum(graph.maxflow_value(*pair, capacity) for pair in pairs), float)


def flow_job(inputs: list[str], choose: Callable[[Input], Pairs]) -> Job:
    contestants = {
        "moiety": moiety_flow,
        "moiety, 1 thread": partial(moiety_flow, n_threads=1),
        "moiety, first call": partial(moiety_flow, fresh=True),
        "moiety, with side": partial(moiety_flow, read="side"),
        "moiety, with flows": partial(moiety_flow, read="flows"),
        "PyMaxflow": pymaxflow_flow,
        "OR-Tools": ortools_flow,
        "SciPy": scipy_flow,
        "igraph": igraph_flow,
    }
    entries = {name: lambda data, load=load: load(data, choose(data)) for name, load in contestants.items()}
    return Job(inputs, entries, "flow")


def largest_core(data: Input, k: int) -> Input:
    """Return the largest component of the k-core."""
    from scipy.sparse.csgraph import connected_components

    ends = data.ends[data.ends[:, 0] != data.ends[:, 1]]
    while not (kept := (np.bincount(ends.ravel())[ends] >= k).all(axis=1)).all():
        ends = ends[kept]
    labels = connected_components(scipy_graph(Input(data.n_nodes, ends, None, False)))[1]
    nodes, ends = np.unique(ends[labels[ends[:, 0]] == np.bincount(labels).argmax()], return_inverse=True)
    return Input(len(nodes), ends.reshape(-1, 2), None, False)


def moiety_cut(data: Input, k: int) -> Entry:
    import moiety as mo

    graph, solve = moiety_graph(largest_core(data, k)), mo.min_cut
    return Entry(lambda seed: solve(graph), lambda cut: cut.value)


def igraph_cut(data: Input, k: int) -> Entry:
    graph = igraph_graph(largest_core(data, k))
    return Entry(lambda seed: graph.mincut_value(), float)


def cut_job(inputs: list[str], k: int) -> Job:
    return Job(inputs, {"moiety": partial(moiety_cut, k=k), "igraph": partial(igraph_cut, k=k)}, "cut")


def capacitated_hubs(n_nodes: int) -> Input:
    """A Barabási-Albert graph with m = 5 and capacities from 1 to 99."""
    import networkit

    networkit.setSeed(1, False)
    ends = np.array(list(networkit.generators.BarabasiAlbertGenerator(5, n_nodes).generate().iterEdges()))
    return Input(n_nodes, ends, np.random.default_rng(0).integers(1, 100, len(ends)), False)


def segmentation(size: int, smoothness: int) -> Input:
    """Bright blobs in as much noise as contrast. Neighbours that look alike are tied more strongly."""
    from scipy.ndimage import gaussian_filter

    random = np.random.default_rng(0)
    blobs = gaussian_filter(random.normal(size=(size, size)), size / 40) > 0
    image = (blobs - 0.5 + random.normal(size=blobs.shape)).ravel()
    pixels = np.arange(size * size).reshape(size, size)
    pairs = np.r_[
        np.column_stack((pixels[:, :-1].ravel(), pixels[:, 1:].ravel())),
        np.column_stack((pixels[:-1].ravel(), pixels[1:].ravel())),
    ]
    ties = 1 + np.rint(smoothness * np.exp(-(np.diff(image[pairs]).ravel() ** 2) / 4))
    nodes, bright = pixels.ravel() + 2, image > 0
    terminal = np.column_stack((np.where(bright, 0, nodes), np.where(bright, nodes, 1)))
    ends = np.r_[pairs + 2, pairs[:, ::-1] + 2, terminal]
    return Input(size * size + 2, ends, np.r_[ties, ties, 1 + np.rint(50 * np.abs(image))], True)


def layered(width: int, n_layers: int) -> Input:
    """The first DIMACS challenge's random level graph: three arcs from each node to the next layer."""
    random, n = np.random.default_rng(0), width * n_layers
    tails = np.repeat(np.arange(n - width), 3)
    inner = np.column_stack((tails, (tails // width + 1) * width + random.integers(0, width, len(tails)))) + 2
    first = np.arange(width) + 2
    ends = np.r_[
        inner, np.column_stack((0 * first, first)), np.column_stack((first + n - width, 0 * first + 1))
    ]
    return Input(n + 2, ends, np.r_[random.integers(1, 10_001, len(inner)), np.full(2 * width, 30_000)], True)


def ak(k: int) -> Input:
    """Cherkassky and Goldberg's network, on which Dinitz's algorithm and push-relabel take quadratic time."""
    upper, lower, folded = np.split(np.arange(2, 4 * k + 6), [k + 1, 2 * k + 2])
    parts = [
        (upper[:-1], upper[1:], k + 1 - np.arange(k)),
        (upper, lower[0], 1),
        (upper[-1:], lower[-1], 1),
        (lower[:-1], lower[1:], k + 1),
        (folded[:-1], folded[1:], k),
        (folded[:k], folded[: -k - 1 : -1], 1),
        ([0, 0, lower[-1], folded[-1]], [upper[0], folded[0], 1, 1], 10**6),
    ]
    arcs = np.concatenate([np.column_stack(np.broadcast_arrays(*part)) for part in parts])
    return Input(4 * k + 6, arcs[:, :2], arcs[:, 2], True)


_SMALL_WORLDS = ["ba1m-capacities", "com-dblp", "email-Enron", "karate", "road-luxembourg-osm"]
_WHOLE = [">grid1000", ">grid1000-smooth", ">ak-4102", ">layered", ">layered-long"]
JOBS: dict[str, Job] = {
    "max-flow-hubs": flow_job(_SMALL_WORLDS, hubs),
    "max-flow-pairs": flow_job(_SMALL_WORLDS, random_pairs),
    "max-flow": flow_job(_WHOLE, first_two),
    "min-cut-3-core": cut_job(["karate", "4elt"], 3),
    "min-cut-5-core": cut_job(["facebook_combined"], 5),
    "min-cut-7-core": cut_job(["loc-brightkite"], 7),
    "min-cut-10-core": cut_job(["email-Enron"], 10),
}
GENERATED: dict[str, Callable[[], Input]] = {
    "ba1m-capacities": partial(capacitated_hubs, 10**6),
    "grid1000": partial(segmentation, 1000, 50),
    "grid1000-smooth": partial(segmentation, 1000, 200),
    "ak-4102": partial(ak, 4102),
    "layered": partial(layered, 512, 256),
    "layered-long": partial(layered, 64, 2048),
}
