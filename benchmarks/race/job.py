"""What a job is made of. A contestant loads its own graph, untimed, and returns the `Entry` to time."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np


class Input(NamedTuple):
    n_nodes: int
    ends: Any
    weights: Any
    directed: bool
    physical: Any = None


class Entry(NamedTuple):
    run: Callable[[Any], Any]
    """Takes the seed, or for PageRank the tolerance."""
    answer: Callable[[Any], Any] = np.asarray


class Job(NamedTuple):
    inputs: list[str]
    """Those marked with > keep their direction."""
    contestants: dict[str, Callable[[Input], Entry]]
    """The first is ours, and is the one that ratios are taken for."""
    quality: str
    """The heading for what each entry's `answer` returns."""


def moiety_graph(data: Input) -> Any:
    import moiety as mo

    return mo.Graph.from_edges(data.ends, data.weights, directed=data.directed, nodes=data.n_nodes)


def igraph_graph(data: Input) -> Any:
    import igraph

    attributes = {} if data.weights is None else {"weight": data.weights.tolist()}
    return igraph.Graph(data.n_nodes, data.ends, data.directed, edge_attrs=attributes)


def networkit_graph(data: Input) -> Any:
    import networkit

    ends = tuple(np.ascontiguousarray(column) for column in data.ends.T)
    if data.weights is None:
        return networkit.GraphFromCoo(ends, data.n_nodes, directed=data.directed)
    return networkit.GraphFromCoo((data.weights, ends), data.n_nodes, weighted=True, directed=data.directed)


def scipy_graph(data: Input) -> Any:
    from scipy.sparse import csr_matrix

    sources, targets = data.ends.T.astype(np.int32)
    weights = np.ones(len(sources)) if data.weights is None else data.weights
    if not data.directed:
        back = sources != targets
        sources, targets = np.r_[sources, targets[back]], np.r_[targets, sources[back]]
        weights = np.r_[weights, weights[back]]
    return csr_matrix((weights, (sources, targets)), shape=(data.n_nodes, data.n_nodes))
