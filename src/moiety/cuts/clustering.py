"""Spectral clustering."""

import numpy as np

from moiety.core._team import Team
from moiety.core.arrays import Floats, Positions
from moiety.core.checks import check_integer, check_seed
from moiety.core.convert import GraphLike
from moiety.core.errors import InputError
from moiety.core.progress import Progress
from moiety.core.results import Partition
from moiety.core.threads import start_team
from moiety.cuts._lloyd import assign_points
from moiety.cuts._vectors import combine_rows, dot_rows
from moiety.cuts.eigen import check_tolerance, lowest_eigenvectors
from moiety.cuts.levels import Level, undirected
from moiety.quality.boundaries import Boundaries

_MOST_ROUNDS = 100
_SETTLED_SHARE = 1e-4


def spectral_clustering(
    graph: GraphLike,
    n_communities: int,
    *,
    tol: float = 1e-2,
    seed: int = 0,
    n_threads: int | None = None,
    progress: Progress = None,
) -> Partition:
    """Split an undirected graph into exactly k = `n_communities` groups. `quality` is the normalised cut.

    The normalised Laplacian's lowest k eigenvectors place each node on a sphere, where k-means groups them
    (Ng, Jordan and Weiss, 2002). With k components or more, the k - 1 heaviest stand alone and the rest go
    together. Isolated nodes join the largest group. `tol` is each eigenvector's residual, relative to its
    eigenvalue. Each round takes O(km + k^2 n) time, so for hundreds of groups `leiden` is far quicker.

    >>> from moiety import karate
    >>> spectral_clustering(karate(), 2).sizes.tolist()
    [18, 16]
    """
    graph = undirected(graph, "spectral clustering", n_threads)
    if graph.n_nodes == 0:
        raise InputError("a graph with no nodes has no communities")
    k = check_integer(n_communities, "n_communities", 1, graph.n_nodes)
    tol, seed = check_tolerance(tol), check_seed(seed)
    labels = np.zeros(graph.n_nodes, np.int32)
    with start_team(n_threads, progress, "Spectral clustering") as team:
        level = Level.of(graph, team)
        linked = np.flatnonzero(level.volumes)
        if k > max(len(linked), 1):
            raise InputError(f"`n_communities=` is {k:,}, but only {len(linked):,} nodes have any weight")
        if k > 1:
            found = _cluster(level.part(linked, team), k, tol, seed, team)
            labels[:] = np.bincount(found).argmax()
            labels[linked] = found
        quality = Boundaries.of(graph, labels, k, team).normalized_cut()
    return Partition._numbered(graph._names, labels, quality, "normalized_cut")


def _cluster(level: Level, k: int, tol: float, seed: int, team: Team) -> Positions:
    components, sizes = level.components(team)
    if len(sizes) >= k:
        groups = np.full(len(sizes), k - 1, np.int32)
        groups[np.argsort(-np.bincount(components, level.volumes), kind="stable")[:k]] = np.arange(k)
        return groups[components]
    vectors = lowest_eigenvectors(level, components, k, tol, seed, team)[1]
    squares = np.square(vectors).sum(0)
    anchors = _pivots(vectors, squares, team)
    vectors /= np.sqrt(squares)
    return _k_means(np.ascontiguousarray(vectors.T), anchors, team)


def _pivots(vectors: Floats, squares: Floats, team: Team) -> Positions:
    """Return k nodes as pivoted QR would, each furthest from the span of those before it.

    Well-separated groups lie along orthogonal axes, so each gets one (Damle, Minden and Ying, 2019), and
    k-means needs no restarts.
    """
    k = len(vectors)
    axes, pivots, along = np.zeros((k, k)), np.empty(k, np.int32), np.empty((1, len(squares)))
    squares = squares.copy()
    for i in range(k):
        pivots[i] = squares.argmax()
        axis = axes[i : i + 1]
        point = vectors[:, pivots[i]][None].copy()
        combine_rows(-dot_rows(point, axes, team), axes, point, team, add=True)
        axis[:] = point / np.sqrt(np.square(point).sum())
        combine_rows(axis, vectors, along, team)
        squares -= np.square(along[0])
        squares[pivots[i]] = -np.inf
    return pivots


def _k_means(points: Floats, anchors: Positions, team: Team) -> Positions:
    n, k = points.shape
    centers, labels = points[anchors], np.full(n, -1, np.int32)
    for _ in range(_MOST_ROUNDS):
        nearest, sums = assign_points(points, centers, team)
        sizes = np.bincount(nearest, minlength=k)
        if not sizes.all():
            break
        n_moved, labels = np.count_nonzero(nearest != labels), nearest
        if n_moved <= _SETTLED_SHARE * n:
            break
        centers = sums / sizes[:, None]
    if labels[0] < 0:
        # Only rounding can empty a group in the first round, by hiding the gap between two anchors.
        labels = nearest
        labels[anchors] = np.arange(k)
    return labels
