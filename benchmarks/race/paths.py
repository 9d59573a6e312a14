"""Contestants in betweenness and the dendrogram methods."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from benchmarks.race.job import Entry, Input, Job, igraph_graph, moiety_graph, networkit_graph, scipy_graph

EPSILON = 0.005


def unweighted(data: Input) -> Input:
    return data._replace(weights=None)


def with_lengths(data: Input) -> Input:
    return data._replace(weights=np.random.default_rng(0).uniform(1, 10, len(data.ends)))


def moiety_betweenness(data: Input, edges: bool, **options: Any) -> Entry:
    import moiety as mo

    graph, score = moiety_graph(data), mo.edge_betweenness if edges else mo.betweenness
    lengths = None if data.weights is None else "weights"
    return Entry(lambda seed: score(graph, lengths=lengths, **options), lambda found: found.values.max())


def igraph_betweenness(data: Input, edges: bool) -> Entry:
    graph = igraph_graph(data)
    score = graph.edge_betweenness if edges else graph.betweenness
    return Entry(lambda seed: score(weights=None if data.weights is None else "weight"), max)


def networkit_betweenness(data: Input, edges: bool) -> Entry:
    from networkit.centrality import Betweenness

    graph = networkit_graph(data)
    graph.indexEdges()
    return Entry(
        lambda seed: Betweenness(graph, computeEdgeCentrality=edges).run(),
        lambda done: max(done.edgeScores() if edges else done.scores()) / 2,
    )


def graph_tool_betweenness(data: Input, edges: bool) -> Entry:
    from graph_tool import Graph, centrality

    graph = Graph(directed=False)
    graph.add_edge_list(data.ends)
    lengths = None if data.weights is None else graph.new_ep("double", data.weights)
    return Entry(
        lambda seed: centrality.betweenness(graph, weight=lengths, norm=False),
        lambda found: float(found[edges].a.max()),
    )


def rustworkx_betweenness(data: Input, edges: bool) -> Entry:
    import rustworkx

    graph = rustworkx.PyGraph()
    graph.extend_from_edge_list(list(map(tuple, data.ends.tolist())))
    score = rustworkx.edge_betweenness_centrality if edges else rustworkx.betweenness_centrality
    return Entry(lambda seed: score(graph, normalized=False), lambda found: max(found.values()))


def networkit_kadabra(data: Input) -> Entry:
    from networkit.centrality import KadabraBetweenness

    graph = networkit_graph(data)
    # Its scores count each pair of an undirected graph twice.
    return Entry(
        lambda seed: KadabraBetweenness(graph, EPSILON, 0.1).run(), lambda done: max(done.scores()) / 2
    )


def moiety_dendrogram(data: Input, method: str) -> Entry:
    import moiety as mo

    graph, build = moiety_graph(unweighted(data)), getattr(mo, method)
    return Entry(lambda seed: build(graph), lambda tree: tree.best().quality)


def igraph_dendrogram(data: Input, method: str) -> Entry:
    build = getattr(igraph_graph(unweighted(data)), method)
    return Entry(lambda seed: build(), lambda tree: tree.as_clustering().modularity)


def moiety_linkage(data: Input) -> Entry:
    import moiety as mo

    graph = moiety_graph(unweighted(data))
    return Entry(lambda seed: mo.similarity_clustering(graph), lambda tree: tree.linkage[:, 2].mean())


def scipy_linkage(data: Input) -> Entry:
    from scipy.cluster.hierarchy import linkage
    from scipy.spatial.distance import squareform

    matrix = scipy_graph(unweighted(data))

    def run(seed: int) -> Any:
        # The sparse product is far quicker than pdist, so the peer gets it.
        common, degrees = (matrix @ matrix).tocoo(), np.diff(matrix.indptr)
        common.data /= degrees[common.row] + degrees[common.col] - common.data
        return linkage(1 - squareform(common.toarray(), checks=False), "average")

    return Entry(run, lambda merges: merges[:, 2].mean())


def betweenness_job(inputs: list[str], prepare: Callable[[Input], Input], edges: bool) -> Job:
    loaders = {
        "moiety": moiety_betweenness,
        "igraph": igraph_betweenness,
        "NetworKit": networkit_betweenness,
        "graph-tool": graph_tool_betweenness,
    } | ({} if prepare is with_lengths else {"rustworkx": rustworkx_betweenness})
    return Job(
        inputs,
        {name: lambda data, load=load: load(prepare(data), edges) for name, load in loaders.items()},
        "top score",
    )


def dendrogram_job(inputs: list[str], ours: str, theirs: str) -> Job:
    contestants = {
        "moiety": partial(moiety_dendrogram, method=ours),
        "igraph": partial(igraph_dendrogram, method=theirs),
    }
    return Job(inputs, contestants, "best Q")


def barabasi_albert(n_nodes: int, m: int) -> Input:
    import networkit

    networkit.setSeed(1, False)
    graph = networkit.generators.BarabasiAlbertGenerator(m, n_nodes).generate()
    return Input(n_nodes, np.array(list(graph.iterEdges())), None, False)


def grid(side: int) -> Input:
    nodes = np.arange(side * side).reshape(side, side)
    steps = [np.column_stack((lines[:-1].ravel(), lines[1:].ravel())) for lines in (nodes, nodes.T)]
    return Input(side * side, np.concatenate(steps), None, False)


_EXACT = ["karate", "road-minnesota", "power", "4elt", "grid140", "astro-ph", "ba20k", "email-Enron"]
JOBS = {
    "betweenness": betweenness_job(_EXACT, unweighted, edges=False),
    "edge-betweenness": betweenness_job(_EXACT, unweighted, edges=True),
    "betweenness-by-length": betweenness_job(_EXACT, with_lengths, edges=False),
    "betweenness-estimate": Job(
        ["ba1m"],
        {
            "moiety": partial(moiety_betweenness, edges=False, epsilon=EPSILON, normalized=True),
            "NetworKit KADABRA": networkit_kadabra,
        },
        "top score",
    ),
    "girvan-newman": dendrogram_job(
        ["karate", "jazz", "ba1k", "power"], "girvan_newman", "community_edge_betweenness"
    ),
    "cnm": dendrogram_job(["karate", "ca-CondMat", "ba20k", "email-Enron"], "cnm", "community_fastgreedy"),
    "linkage": Job(
        ["facebook_combined", "com-dblp"], {"moiety": moiety_linkage, "SciPy": scipy_linkage}, "mean height"
    ),
}
GENERATED = {
    "ba1k": partial(barabasi_albert, 1000, 3),
    "ba20k": partial(barabasi_albert, 20_000, 5),
    "grid140": partial(grid, 140),
}
