"""The score of a given partition."""

from moiety.core._team import Team
from moiety.core.arrays import Floats, Offsets, Positions
from moiety.core.checks import check_number
from moiety.core.convert import GraphLike, borrow
from moiety.core.graph import Graph
from moiety.core.per_node import PartitionLike, community_labels
from moiety.core.threads import start_team
from moiety.quality._objectives import expected_inside, weight_inside


def modularity(
    graph: GraphLike, partition: PartitionLike, resolution: float = 1.0, *, n_threads: int | None = None
) -> float:
    """Return the share of weight inside communities, less `resolution` times the share that chance gives.

    Q = sum over communities of w / W - resolution * out * in / W**2, where w is the weight inside, W the
    total, and out and in are the members' strengths (Leicht and Newman, 2008). On an undirected graph,
    each is half of the members' strength. A graph with no weight at all scores 0. Takes O(n + m) time.

    >>> from moiety import karate
    >>> round(modularity(karate(), "club"), 4)
    0.3914
    """
    graph = borrow(graph, n_threads)
    resolution = check_number(resolution, "resolution")
    labels, sizes = community_labels(partition, graph._names, graph.node_data)
    return modularity_of(graph, labels, len(sizes), resolution, start_team(n_threads))


def scaled_strengths(graph: Graph, team: Team) -> tuple[Floats, Floats]:
    """Return out- and in-strengths, scaled so that their products cannot overflow."""
    rows = graph._adjacency.rows
    outgoing = rows.row_sums(team, 2 if graph.n_loops and not graph.directed else 1, True)
    return outgoing, rows.column_sums(team, True) if graph.directed else outgoing


def modularity_of(
    graph: Graph, labels: Positions, n_communities: int, resolution: float, team: Team
) -> float:
    total, expected = expected_inside(labels, n_communities, *scaled_strengths(graph, team))
    if total == 0:
        return 0.0
    inside = weight_inside(graph._adjacency.rows, graph.directed, labels, team)
    return (inside if graph.directed else 2 * inside) / total - resolution * expected


def cpm_of(graph: Graph, labels: Positions, sizes: Offsets, resolution: float, team: Team) -> float:
    """Return the weight inside communities, less `resolution` for each pair inside (ordered, if directed)."""
    rows = graph._adjacency.rows
    ordered_pairs = int(sizes @ (sizes - 1))
    pairs = ordered_pairs if graph.directed else ordered_pairs // 2
    return weight_inside(rows, graph.directed, labels, team) / rows.scale - resolution * pairs
