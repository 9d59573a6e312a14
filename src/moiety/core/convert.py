"""The gate through which every function takes its graph."""

from __future__ import annotations

import sys
from collections.abc import Hashable, Iterable
from dataclasses import replace
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from moiety.core._team import Team
from moiety.core.adjacency import Adjacency
from moiety.core.arrays import Array, first_invalid
from moiety.core.checks import MAX_NODES
from moiety.core.errors import InputError
from moiety.core.graph import Graph
from moiety.core.names import Names
from moiety.core.numbering import bad_weight_message
from moiety.core.threads import start_team

if TYPE_CHECKING:
    from scipy.sparse import sparray, spmatrix

GraphLike: TypeAlias = "Graph | sparray | spmatrix"


def as_graph(
    x: GraphLike,
    *,
    directed: bool | None = None,
    weight: bool | None = None,
    names: Iterable[Hashable] | None = None,
    copy: bool = True,
    n_threads: int | None = None,
) -> Graph:
    """Return a `Graph` for a `Graph` or a square SciPy sparse matrix, in O(n + m) time.

    Entry (i, j) is the strength of the link from i to j, and a stored zero is no link. A matrix that is
    symmetric, to its dtype's rounding, is undirected. Any other needs `directed`; False adds the two
    directions. `weight=False` drops the weights, and `names` names the rows. With `copy=False` the
    graph borrows the buffers that already fit, and the matrix must not change while it is in use.
    """
    if weight not in (None, True, False):
        raise InputError(f"a graph or matrix has no attribute {weight!r}: `weight=` can only be False")
    if isinstance(x, Graph):
        return _adjust(x.unweighted() if weight is False else x, directed, names)
    sparse = sys.modules.get("scipy.sparse")
    if sparse is None or not sparse.issparse(x):
        raise InputError(
            f"expected a Graph or a SciPy sparse matrix, not {type(x).__module__}.{type(x).__name__}; "
            "Graph.from_edges takes edges, and read takes a file"
        )
    graph = _from_matrix(x, directed, weight is not False, names, copy, start_team(n_threads))
    return graph.unweighted() if weight is False else graph


def borrow(x: GraphLike, n_threads: int | None) -> Graph:
    """Return a function's graph argument for the length of the call."""
    return x if type(x) is Graph else as_graph(x, copy=False, n_threads=n_threads)


def _checked_names(names: Iterable[Hashable] | None, n_nodes: int) -> Names:
    checked = Names(n_nodes) if names is None else Names.from_argument(names, "names")
    if len(checked) != n_nodes:
        raise InputError(f"`names=` has {len(checked):,} names for {n_nodes:,} nodes")
    return checked


def _adjust(graph: Graph, directed: bool | None, names: Iterable[Hashable] | None) -> Graph:
    if directed is not None and not directed:
        graph = graph.to_undirected()
    elif directed and not graph.directed:
        if graph.report.direction_assumed:
            raise InputError("the arcs' direction was lost in reading: read the file with `directed=True`")
        graph = graph._with(graph._adjacency, True, replace(graph.report, both_ways=False))
    if names is None:
        return graph
    checked = _checked_names(names, graph.n_nodes)
    return Graph(
        graph._adjacency, checked, graph.directed, graph.report, graph.node_data, graph.side, graph._physical
    )


def _from_matrix(
    matrix: Any,
    directed: bool | None,
    weighted: bool,
    names: Iterable[Hashable] | None,
    copy: bool,
    team: Team,
) -> Graph:
    n_nodes = matrix.shape[0]
    if matrix.shape != (n_nodes, n_nodes) or n_nodes > MAX_NODES:
        raise InputError(f"a matrix must be square, with at most {MAX_NODES:,} rows, not {matrix.shape}")
    if matrix.dtype.kind not in "biuf":
        raise InputError(f"a matrix must hold real numbers, not {matrix.dtype}")
    checked = _checked_names(names, n_nodes)
    adjacency = _matrix_adjacency(matrix, weighted, checked, copy, team)
    if directed:
        return Graph(adjacency, checked, True)
    if adjacency.is_symmetric(team):
        return Graph(adjacency, checked, False)
    one_way = Graph(adjacency, checked, True)
    if matrix.dtype.kind == "f" and adjacency.is_symmetric(team, 4 * float(np.finfo(matrix.dtype).eps)):
        return one_way.to_undirected("max", n_threads=team.n_threads)
    if directed is None:
        raise InputError(
            "the matrix is not symmetric: call as_graph with `directed=True`, or `directed=False` to add "
            "the two directions. Entries are taken as strengths, so convert any distances first"
        )
    return one_way.to_undirected(n_threads=team.n_threads)


def _matrix_adjacency(matrix: Any, weighted: bool, names: Names, copy: bool, team: Team) -> Adjacency:
    sources, targets, data = _entries(matrix)
    n_nodes = len(names)
    # SciPy trusts the arrays that a caller gave it; the kernels must not.
    if len(data) and not all(ends.min() >= 0 and ends.max() < n_nodes for ends in (sources, targets)):
        raise InputError("the matrix is malformed: an index lies outside its shape")
    in_order = matrix.format == "csr"
    if not data.all():
        stored = data != 0
        sources, targets, data, in_order = sources[stored], targets[stored], data[stored], False
    weights = None
    if weighted and data.dtype != bool:
        weights = np.require(data, np.float64, ("C", "A"))
        if (arc := first_invalid(weights)) is not None:
            raise InputError(bad_weight_message(names[sources[arc]], names[targets[arc]], weights[arc]))
    if in_order and np.all((targets[1:] > targets[:-1]) | (sources[1:] != sources[:-1])):
        indices = np.require(targets, np.int32, ("C", "A"))
        arrays = (
            matrix.indptr.astype(np.int64, copy=copy or not matrix.indptr.flags.c_contiguous),
            indices.copy() if copy and indices is targets else indices,
            weights.copy() if copy and weights is not None and weights is data else weights,
        )
        adjacency = Adjacency(*arrays, int(np.count_nonzero(sources == targets)))
    else:
        ends = (np.require(column, np.int32, "A") for column in (sources, targets))
        adjacency = Adjacency.from_edges(next(ends), next(ends), weights, n_nodes, team, mirror=False)
    if adjacency.weights is not None and np.all(adjacency.weights == 1):
        return Adjacency(adjacency.indptr, adjacency.indices, None, adjacency.n_loops)
    return adjacency


def _entries(matrix: Any) -> tuple[Array, Array, Array]:
    """Return the rows, columns and values of the stored entries."""
    if matrix.format not in ("csr", "csc"):
        entries = matrix.tocoo()
        if not len(entries.row) == len(entries.col) == len(entries.data):
            raise InputError("the matrix is malformed: its arrays differ in length")
        return entries.row, entries.col, entries.data
    indptr, n_nodes = matrix.indptr, matrix.shape[0]
    lengths = np.diff(indptr)
    n_stored = min(len(matrix.indices), len(matrix.data))
    if len(lengths) != n_nodes or indptr[0] != 0 or indptr[-1] > n_stored or lengths.min(initial=0) < 0:
        raise InputError("the matrix is malformed: indptr does not rise from 0 to the number of entries")
    major = np.repeat(np.arange(n_nodes, dtype=np.int32), lengths)
    minor, data = matrix.indices[: len(major)], matrix.data[: len(major)]
    return (major, minor, data) if matrix.format == "csr" else (minor, major, data)
