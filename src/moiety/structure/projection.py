"""One side of a two-mode graph, linked by what its nodes share."""

import sys

import numpy as np

from moiety.core.adjacency import Adjacency
from moiety.core.arrays import row_blocks
from moiety.core.checks import check_choice, check_integer
from moiety.core.convert import GraphLike, borrow
from moiety.core.errors import InputError
from moiety.core.graph import Graph
from moiety.core.threads import start_team

MAX_PAIRS = 2**31


def project(graph: GraphLike, side: int, *, weight: str = "shared", n_threads: int | None = None) -> Graph:
    """Link the nodes of one `side`, 0 or 1, that have a neighbour in common.

    With "shared", each common neighbour adds the product of its two weights. "newman" divides that by the
    neighbour's degree less 1, so that a paper with many authors ties each two of them weakly (Newman, 2001).
    Takes time in proportion to the pairs, of which there may be at most 2^31.
    """
    graph = borrow(graph, n_threads)
    side = check_integer(side, "side", 0, 1)
    check_choice(weight, "weight", ("shared", "newman"))
    if graph.side is None:
        raise InputError("the graph has no sides: read it with `two_mode=True`")
    if graph.directed:
        raise InputError("project has no directed form: use to_undirected(), or read with `directed=False`")
    kept = np.flatnonzero(graph.side == side)
    links = graph.to_scipy()[kept]
    if np.any(graph.side[links.indices] == side):
        raise InputError(f"the graph is not two-mode: an edge joins two nodes of side {side}")
    degrees = np.bincount(links.indices, minlength=graph.n_nodes).astype(np.float64)
    if (n_pairs := np.sum(degrees * (degrees - 1)) / 2) > MAX_PAIRS:
        hub = graph._names[int(degrees.argmax())]
        raise InputError(f"the projection has {n_pairs:,.0f} pairs to add up, most of all through {hub!r}")
    shares = links.copy()
    if weight == "newman":
        shares.data /= np.maximum(degrees - 1, 1)[links.indices]
    positive = shares.data[shares.data > 0]
    if len(positive) and positive.min() < sys.float_info.min**0.5:
        raise InputError(f"a product of two weights, such as {positive.min():g}, is too small for a float")
    parts, members = [], links.T.tocsr()
    pairs_before = np.r_[0, np.cumsum(degrees[links.indices])][links.indptr]
    for rows in row_blocks(np.diff(pairs_before)):
        pairs = (shares[rows] @ members).tocoo()
        # One triangle is mirrored, since the two can differ in rounding.
        upper = rows[pairs.row] < pairs.col
        parts.append(
            (rows[pairs.row[upper]].astype(np.int32), pairs.col[upper].astype(np.int32), pairs.data[upper])
        )
    sources, targets, weights = map(np.concatenate, zip(*parts, strict=True))
    if not np.isfinite(weights).all():
        raise InputError("a product of two weights is more than a float can hold")
    nodes = graph.subgraph(graph.names[kept])
    team = start_team(n_threads)
    adjacency = Adjacency.from_edges(sources, targets, weights, len(kept), team, mirror=True)
    return Graph(adjacency, nodes._names, False, node_data=nodes.node_data)
