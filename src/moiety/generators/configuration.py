"""A random simple graph with given degrees."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from moiety.core.adjacency import Adjacency
from moiety.core.arrays import Positions, as_int64, plain
from moiety.core.checks import seed_or_new
from moiety.core.errors import InputError
from moiety.core.graph import Graph
from moiety.core.names import Names
from moiety.core.progress import Progress
from moiety.core.report import Report
from moiety.core.threads import start_team
from moiety.generators._stubs import link_greedily, match_stubs
from moiety.generators._switching import switch_edges

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

# Mending a clash favours some graphs. Above this share of the edges, switches wash the bias out.
_FEW_CLASHES = 0.001
_SWITCHES_PER_EDGE = 10


def configuration_model(
    degrees: ArrayLike,
    *,
    in_degrees: ArrayLike | None = None,
    seed: int | None = None,
    n_threads: int | None = None,
    progress: Progress = None,
) -> Graph:
    """Return a random simple graph in which node i has exactly `degrees[i]` edges.

    With `in_degrees` the graph is directed, and `degrees` are the out-degrees. Degrees that no simple graph
    has are refused. Stubs are paired at random, and loops and repeats are mended; unless those were rare,
    the edges are then switched as in `rewire`. Takes O(n + m) time, or O(m log n) if the degrees leave
    almost no choice. `graph.report.seed` generates the result again.

    >>> configuration_model([3, 2, 2, 2, 1], seed=1).degrees().tolist()
    [3, 2, 2, 2, 1]
    """
    sent = _check_degrees(degrees, "degrees")
    received = None if in_degrees is None else _check_degrees(in_degrees, "in_degrees")
    directed, n, seed = received is not None, len(sent), seed_or_new(seed)
    _require_simple_graph(sent, received)
    with start_team(n_threads, progress, "Generating") as team:
        everyone = np.arange(n, dtype=np.int32), np.array([0, n])
        ends, unplaced, n_clashes = match_stubs(*everyone, sent, received, None, None, False, n, seed, team)
        if unplaced.any():
            ends = np.empty((sent.sum() // (1 if directed else 2), 2), np.int32)
            link_greedily(sent, sent if received is None else received, ends, team)
        if unplaced.any() or n_clashes > _FEW_CLASHES * len(ends):
            switch_edges(ends, directed, _SWITCHES_PER_EDGE * len(ends), seed ^ 1 << 63, team)
        adjacency = Adjacency.from_edges(ends[:, 0], ends[:, 1], None, n, team, mirror=not directed)
    return Graph(adjacency, Names(n), directed, Report(seed=seed))


def _check_degrees(degrees: ArrayLike, keyword: str) -> Positions:
    try:
        given = np.asarray(degrees)
    except ValueError:
        given = np.array(None)
    if given.ndim != 1 or (whole := as_int64(given)) is None:
        raise InputError(f"`{keyword}=` must be a whole number for each node")
    if len(wrong := np.flatnonzero((whole < 0) | (whole >= len(whole)))):
        raise InputError(
            f"`{keyword}=` gives node {wrong[0]} the degree {plain(whole[wrong[0]])}, "
            f"but among {len(whole):,} nodes it must be from 0 to {len(whole) - 1:,}"
        )
    return whole.astype(np.int32)


def _require_simple_graph(sent: Positions, received: Positions | None) -> None:
    """Apply the test of Fulkerson, Chen and Anstee, which for an undirected graph is Erdős and Gallai's."""
    if received is None:
        if sent.sum() % 2:
            raise InputError(f"`degrees=` add up to {sent.sum():,}, but each edge has two ends")
        received = sent
    elif len(received) != len(sent) or received.sum() != sent.sum():
        raise InputError(
            f"`degrees=` has {len(sent):,} nodes and {sent.sum():,} arcs, "
            f"but `in_degrees=` has {len(received):,} and {received.sum():,}"
        )
    most = int(received.max(initial=0))
    leaders = np.sort(sent.astype(np.int64) << 32 | received)[::-1][:most]
    ranks, own = np.arange(1, most + 1), leaders & 0xFFFFFFFF
    # A node can take one link from each of the first k, but none from itself.
    room = np.cumsum(len(sent) - np.cumsum(np.bincount(received))[:most])
    reaches = own >= ranks
    room -= np.cumsum(reaches) - np.cumsum(np.bincount(own[reaches], minlength=most + 1)[:most])
    needed = np.cumsum(leaders >> 32)
    if len(over := np.flatnonzero(needed > room)):
        raise InputError(
            f"no simple graph has these `degrees=`: the largest {over[0] + 1:,} add up to "
            f"{needed[over[0]]:,}, but there is room for {room[over[0]]:,}"
        )
