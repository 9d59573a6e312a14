"""Contestants in cores, cliques and percolation."""

from collections.abc import Callable
from functools import partial

import numpy as np

from benchmarks.race.job import Entry, Input, Job, igraph_graph, moiety_graph, networkit_graph


def simple(data: Input) -> Input:
    return data._replace(ends=data.ends[data.ends[:, 0] != data.ends[:, 1]], weights=None)


def moiety_call(data: Input, function: str, answer: Callable[..., float], *arguments: int) -> Entry:
    import moiety as mo

    graph, call = moiety_graph(simple(data)), getattr(mo, function)
    return Entry(lambda seed: call(graph, *arguments), answer)


def igraph_call(data: Input, method: str, answer: Callable[..., float]) -> Entry:
    call = getattr(igraph_graph(simple(data)), method)
    return Entry(lambda seed: call(), answer)


def networkit_cores(data: Input) -> Entry:
    from networkit.centrality import CoreDecomposition

    graph = networkit_graph(simple(data))
    return Entry(lambda seed: CoreDecomposition(graph).run(), lambda done: total(done.scores()))


def networkit_cliques(data: Input) -> Entry:
    from networkit.clique import MaximalCliques

    graph = networkit_graph(simple(data))
    return Entry(lambda seed: MaximalCliques(graph).run(), lambda done: len(done.getCliques()))


def networkx_percolation(data: Input, k: int) -> Entry:
    import networkx

    graph = networkx.Graph(simple(data).ends.tolist())
    return Entry(lambda seed: list(networkx.community.k_clique_communities(graph, k)), len)


def total(values: object) -> float:
    return float(np.sum(np.asarray(values)))


def count(cover: object) -> int:
    return cover.n_communities


JOBS = {
    "cores": Job(
        ["karate", "com-dblp", "ba1m", "lfr1m"],
        {
            "moiety": lambda data: moiety_call(data, "core_numbers", total),
            "NetworKit": networkit_cores,
            "igraph": partial(igraph_call, method="coreness", answer=total),
        },
        "sum of cores",
    ),
    "cliques": Job(
        ["karate", "email-Enron", "lfr1m"],
        {
            "moiety": lambda data: moiety_call(data, "maximal_cliques", count),
            "NetworKit": networkit_cliques,
            "igraph": partial(igraph_call, method="maximal_cliques", answer=len),
        },
        "cliques",
    ),
    **{
        f"percolation-{k}": Job(
            ["ca-CondMat", "PGPgiantcompo"],
            {
                "moiety": lambda data, k=k: moiety_call(data, "clique_percolation", count, k),
                "NetworkX": partial(networkx_percolation, k=k),
            },
            "communities",
        )
        for k in (3, 4, 5, 6)
    },
}
GENERATED: dict[str, Callable[[], Input]] = {}
