"""A random graph with another's degrees."""

import numpy as np

from moiety.core.adjacency import Adjacency
from moiety.core.checks import check_number, seed_or_new
from moiety.core.convert import GraphLike, borrow
from moiety.core.graph import Graph
from moiety.core.progress import Progress
from moiety.core.report import Report
from moiety.core.threads import start_team
from moiety.generators._switching import switch_edges


def rewire(
    graph: GraphLike,
    *,
    attempts_per_edge: float = 10.0,
    seed: int | None = None,
    n_threads: int | None = None,
    progress: Progress = None,
) -> Graph:
    """Return a random graph in which each node keeps its degree, in O(m * `attempts_per_edge`) time.

    Each attempt lets two random edges trade ends, unless that would make a loop or a repeat (Maslov and
    Sneppen, 2002). In- and out-degrees, loops, the sides of a two-mode graph, names and node data all stay.
    A weight goes with its edge, so strengths change. `report.seed` generates the result again.

    >>> from moiety import karate
    >>> bool((rewire(karate()).degrees() == karate().degrees()).all())
    True
    """
    graph = borrow(graph, n_threads)
    attempts_per_edge = check_number(attempts_per_edge, "attempts_per_edge", below=1e6)
    seed = seed_or_new(seed)
    ends, weights = graph.edges(), graph.edge_weights() if graph.weighted else None
    kinds = np.zeros(len(ends), np.int8)
    if graph.side is not None:
        if not graph.directed:
            turned = graph.side[ends[:, 0]] > graph.side[ends[:, 1]]
            ends[turned] = ends[turned, ::-1]
        kinds += 2 * graph.side[ends[:, 0]].astype(np.int8) + graph.side[ends[:, 1]].astype(np.int8)
    kinds[ends[:, 0] == ends[:, 1]] = -1
    n_switches = 0
    with start_team(n_threads, progress, "Rewiring") as team:
        # Edges trade only with those that join the same sides, and one across the sides is never turned.
        for kind in range(int(kinds.max(initial=-1)) + 1):
            if len(group := ends[kinds == kind]):
                directed, n_attempts = graph.directed or kind == 1, round(attempts_per_edge * len(group))
                n_switches += switch_edges(group, directed, n_attempts, seed ^ kind << 62, team)
                ends[kinds == kind] = group
        adjacency = Adjacency.from_edges(
            ends[:, 0], ends[:, 1], weights, graph.n_nodes, team, mirror=not graph.directed
        )
    notes = (f"rewired by {n_switches:,} switches",)
    report = Report(direction_assumed=graph.report.direction_assumed, seed=seed, notes=notes)
    return graph._with(adjacency, graph.directed, report)
