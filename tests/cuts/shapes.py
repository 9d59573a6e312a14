"""Graphs with known sparse cuts, and slow versions of what the searches for them compute."""

import gzip

import numpy as np
from hypothesis import strategies as st

import moiety as mo
from tests.helpers import dense, graphs, shared_file

undirected_graphs = graphs().map(mo.Graph.to_undirected)
seeds = st.integers(0, 2**64 - 1)


def grid(height, width, weights=None):
    at = np.arange(height * width).reshape(height, width)
    edges = np.r_[np.c_[at[:-1].ravel(), at[1:].ravel()], np.c_[at[:, :-1].ravel(), at[:, 1:].ravel()]]
    return mo.Graph.from_edges(edges, None if weights is None else weights(len(edges)))


def side_by_side(*parts, isolated=0):
    starts = np.cumsum([0, *(part.n_nodes for part in parts)])
    edges = np.concatenate([part.edges() + start for part, start in zip(parts, starts, strict=False)])
    return mo.Graph.from_edges(edges, nodes=int(starts[-1]) + isolated)


def largest_component(graph):
    return graph.subgraph(mo.components(graph).members(0))


def real_network(name, n_headers=0):
    lines = gzip.decompress(shared_file(f"graphs/{name}").read_bytes()).decode().splitlines()
    rows = [line for line in lines if line[0] not in "#%"][n_headers:]
    return largest_component(mo.Graph.from_edges(np.loadtxt(rows, np.int64, usecols=(0, 1))))


def links(graph):
    """Return the matrix whose rows add up to the volumes."""
    matrix = dense(graph)
    return matrix if graph.directed else matrix + np.diag(matrix.diagonal())


def slow_cut(graph, side):
    return links(graph)[side][:, ~side].sum()


def slow_conductance(graph, side):
    volumes = links(graph).sum(1)
    smaller = min(volumes[side].sum(), volumes[~side].sum())
    return min(slow_cut(graph, side) / smaller, 1) if smaller else 1


def slow_laplacian(graph):
    matrix = links(graph)
    matrix = matrix[matrix.any(1)][:, matrix.any(1)]
    roots = np.sqrt(matrix.sum(1))
    return np.eye(len(matrix)) - matrix / roots / roots[:, None]


def all_sides(n):
    return (np.arange(2**n)[:, None] >> np.arange(n) & 1).astype(bool)
