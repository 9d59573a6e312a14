"""Connected components."""

from moiety.core.convert import GraphLike, borrow
from moiety.core.results import Partition
from moiety.core.threads import start_team
from moiety.structure._connectivity import label_components


def components(graph: GraphLike, strong: bool = False, *, n_threads: int | None = None) -> Partition:
    """Return the connected components, the largest first, in about O(n + m) time.

    Weak components ignore direction by definition. With `strong`, each node of a component can reach
    every other along the arcs. Every edge connects, whatever its weight.

    >>> from moiety import Graph
    >>> components(Graph.from_edges([(0, 1), (2, 3), (3, 4)])).to_sets()
    [{2, 3, 4}, {0, 1}]
    """
    graph = borrow(graph, n_threads)
    labels = label_components(graph._adjacency.rows, graph.directed, strong, start_team(n_threads))
    return Partition._numbered(graph._names, labels)
