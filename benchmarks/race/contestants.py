"""Contestants in communities, flow and building."""

import random
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from benchmarks.race.job import Entry, Input, Job, igraph_graph, moiety_graph, networkit_graph, scipy_graph

DAMPING = 0.85
# The peers' Leiden and Louvain take undirected graphs only.
MAPPED = [">cit-HepTh", ">wikispeedia-2", "lfr100k", ">web-NotreDame", "com-dblp", "lfr1m"]


def moiety_communities(data: Input, method: str = "leiden", n_threads: int | None = None) -> Entry:
    import moiety as mo

    graph, find = moiety_graph(data), getattr(mo, method)
    return Entry(lambda seed: find(graph, seed=seed, n_threads=n_threads))


def igraph_communities(data: Input, method: str) -> Entry:
    graph = igraph_graph(data)
    weights = None if data.weights is None else "weight"
    find = partial(graph.community_leiden, "modularity") if method == "leiden" else graph.community_multilevel
    random.seed(0)
    return Entry(lambda seed: find(weights=weights), lambda found: np.array(found.membership))


def networkit_communities(data: Input, method: str, **options: Any) -> Entry:
    import networkit

    graph, find = networkit_graph(data), getattr(networkit.community, method)
    return Entry(lambda seed: find(graph, **options).run(), lambda done: done.getPartition().getVector())


def sknetwork_communities(data: Input, method: str) -> Entry:
    import sknetwork.clustering

    graph, find = scipy_graph(data), getattr(sknetwork.clustering, method)
    return Entry(lambda seed: find(return_probs=False, return_aggregate=False).fit_predict(graph))


def moiety_pagerank(data: Input, n_threads: int | None = None, fresh: bool = False) -> Entry:
    import moiety as mo

    graph = moiety_graph(data)

    def run(tolerance: float) -> Any:
        if fresh:
            graph._adjacency._transpose = None
        # Unlike the peers, it is not tuned against the reference: it must guarantee its own error.
        return mo.pagerank(graph, n_threads=n_threads)

    return Entry(run)


def igraph_pagerank(data: Input) -> Entry:
    graph = igraph_graph(data)
    return Entry(lambda tolerance: graph.pagerank(damping=DAMPING))


def networkit_pagerank(data: Input) -> Entry:
    from networkit import centrality

    graph = networkit_graph(data)

    def run(tolerance: float) -> Any:
        ranking = centrality.PageRank(
            graph, DAMPING, tolerance, False, centrality.SinkHandling.DistributeSinks
        )
        ranking.norm = centrality.Norm.L1_NORM
        return ranking.run()

    return Entry(run, lambda done: np.array(done.scores()))


def sknetwork_pagerank(data: Input) -> Entry:
    from sknetwork.ranking import PageRank

    graph = scipy_graph(data)
    return Entry(lambda tolerance: PageRank(DAMPING, n_iter=1000, tol=tolerance).fit_predict(graph))


def scipy_pagerank(data: Input, krylov: bool) -> Entry:
    from scipy.sparse.linalg import LinearOperator, bicgstab, cg

    out_links = scipy_graph(data)
    in_links, n = out_links.T.tocsr(), data.n_nodes

    def run(tolerance: float) -> Any:
        strengths, uniform = out_links @ np.ones(n), np.full(n, 1 / n)
        rates = np.divide(DAMPING, strengths, out=np.zeros(n), where=strengths > 0)
        if not krylov:
            scores, change = uniform, 1.0
            while change > tolerance:
                previous, scores = scores, in_links @ (scores * rates)
                scores += (1 - scores.sum()) / n
                change = np.abs(scores - previous).sum()
        elif data.directed:
            system = LinearOperator((n, n), lambda y: y - in_links @ (y * rates), dtype=float)
            scores = bicgstab(system, uniform, rtol=tolerance)[0]
        else:
            root = np.sqrt(rates)
            system = LinearOperator((n, n), lambda y: y - root * (in_links @ (y * root)), dtype=float)
            scores = cg(system, uniform * root, rtol=tolerance)[0] / root
        return scores / scores.sum()

    return Entry(run)


def moiety_map(data: Input, two_level: bool, n_threads: int | None = None) -> Entry:
    import moiety as mo

    graph = moiety_graph(data)
    graph = graph if data.physical is None else graph.with_physical(data.physical)
    return Entry(
        lambda seed: mo.infomap(graph, two_level=two_level, n_threads=n_threads), lambda h: h.codelength
    )


def infomap_map(data: Input, two_level: bool, parallel_moves: bool = False) -> Entry:
    from infomap import Infomap

    engine = Infomap(
        silent=True, directed=data.directed, two_level=two_level, inner_parallelization=parallel_moves
    )
    for state, node in enumerate([] if data.physical is None else data.physical.tolist()):
        engine.add_state_node(state, node)
    engine.add_links(data.ends if data.weights is None else np.column_stack((data.ends, data.weights)))
    return Entry(lambda seed: engine.run(), lambda done: engine.codelength)


def building(data: Input, build: Callable[[Input], Any], count: Callable[[Any], int]) -> Entry:
    shuffled = data._replace(ends=np.random.default_rng(0).permutation(data.ends))
    return Entry(lambda seed: build(shuffled), count)


def moiety_generate(data: Input) -> Entry:
    import moiety as mo

    n_nodes = data.n_nodes
    return Entry(lambda seed: mo.barabasi_albert(n_nodes, 5, seed=seed), lambda graph: graph.n_edges)


def networkit_generate(data: Input) -> Entry:
    from networkit.generators import BarabasiAlbertGenerator

    n_nodes = data.n_nodes
    return Entry(lambda seed: BarabasiAlbertGenerator(5, n_nodes).generate(), lambda g: g.numberOfEdges())


def igraph_generate(data: Input) -> Entry:
    import igraph

    n_nodes = data.n_nodes
    return Entry(lambda seed: igraph.Graph.Barabasi(n_nodes, 5), lambda graph: graph.ecount())


def moiety_components(data: Input) -> Entry:
    import moiety as mo

    graph = moiety_graph(data)
    return Entry(lambda seed: mo.components(graph, strong=True), lambda found: found.n_communities)


def igraph_components(data: Input) -> Entry:
    graph = igraph_graph(data)
    return Entry(lambda seed: graph.connected_components("strong"), len)


def networkit_components(data: Input) -> Entry:
    from networkit import components

    graph = networkit_graph(data)
    find = components.StronglyConnectedComponents if data.directed else components.ConnectedComponents
    return Entry(lambda seed: find(graph).run(), lambda done: done.numberOfComponents())


def scipy_components(data: Input) -> Entry:
    from scipy.sparse.csgraph import connected_components

    graph = scipy_graph(data)
    return Entry(lambda seed: connected_components(graph, connection="strong"), lambda found: found[0])


_CONTESTANTS: dict[str, dict[str, Callable[[Input], Entry]]] = {
    "communities": {
        "moiety Leiden": moiety_communities,
        "moiety Leiden, 1 thread": partial(moiety_communities, n_threads=1),
        "moiety Louvain": partial(moiety_communities, method="louvain"),
        "NetworKit Leiden": partial(networkit_communities, method="ParallelLeiden"),
        "NetworKit Louvain": partial(networkit_communities, method="PLM"),
        "NetworKit Louvain, refined": partial(networkit_communities, method="PLM", refine=True),
        "igraph Leiden": partial(igraph_communities, method="leiden"),
        "igraph Louvain": partial(igraph_communities, method="louvain"),
        "scikit-network Leiden": partial(sknetwork_communities, method="Leiden"),
        "scikit-network Louvain": partial(sknetwork_communities, method="Louvain"),
    },
    "quality": {
        "moiety Leiden": moiety_communities,
        "igraph Leiden": partial(igraph_communities, method="leiden"),
    },
    "pagerank": {
        "moiety": moiety_pagerank,
        "moiety, 1 thread": partial(moiety_pagerank, n_threads=1),
        "moiety, first call": partial(moiety_pagerank, fresh=True),
        "NetworKit": networkit_pagerank,
        "igraph": igraph_pagerank,
        "scikit-network": sknetwork_pagerank,
        "SciPy power iteration": partial(scipy_pagerank, krylov=False),
        "SciPy Krylov": partial(scipy_pagerank, krylov=True),
    },
    **{
        job: {
            "moiety": partial(moiety_map, two_level=two_level),
            "moiety, 1 thread": partial(moiety_map, two_level=two_level, n_threads=1),
            "Infomap": partial(infomap_map, two_level=two_level),
            "Infomap, parallel moves": partial(infomap_map, two_level=two_level, parallel_moves=True),
        }
        for job, two_level in (("two-level", True), ("multilevel", False))
    },
    "build": {
        "moiety": partial(building, build=moiety_graph, count=lambda graph: graph.n_edges),
        "SciPy": partial(building, build=scipy_graph, count=lambda matrix: matrix.nnz // 2),
        "NetworKit": partial(building, build=networkit_graph, count=lambda graph: graph.numberOfEdges()),
        "igraph": partial(building, build=igraph_graph, count=lambda graph: graph.ecount()),
    },
    "generate": {"moiety": moiety_generate, "NetworKit": networkit_generate, "igraph": igraph_generate},
    "components": {
        "moiety": moiety_components,
        "NetworKit": networkit_components,
        "igraph": igraph_components,
        "SciPy": scipy_components,
    },
}
JOBS = {
    job: Job(inputs, _CONTESTANTS[job], quality)
    for job, inputs, quality in [
        ("communities", ["karate", "com-dblp", "web-NotreDame", "ba1m", "lfr1m"], "Q"),
        ("pagerank", ["karate", ">cit-HepTh", ">web-NotreDame", "com-dblp", "ba1m"], "L1 error"),
        ("two-level", MAPPED, "bits"),
        ("multilevel", MAPPED, "bits"),
        ("build", ["ba1m"], "edges"),
        ("generate", ["ba1m"], "edges"),
        ("components", [">web-NotreDame", "ba1m"], "components"),
        ("quality", [], "Q"),
    ]
}
