"""Zachary's karate club.

W. W. Zachary (1977), "An information flow model for conflict and fission in small groups",
Journal of Anthropological Research 33(4), 452-473.
"""

import numpy as np

from moiety.core.graph import Graph

# For each member, the later members with whom they met outside the club, and in how many settings.
# fmt: off
_TIES = {
    0: {1: 4, 2: 5, 3: 3, 4: 3, 5: 3, 6: 3, 7: 2, 8: 2, 10: 2, 11: 3, 12: 1, 13: 3,
        17: 2, 19: 2, 21: 2, 31: 2},
    1: {2: 6, 3: 3, 7: 4, 13: 5, 17: 1, 19: 2, 21: 2, 30: 2},
    2: {3: 3, 7: 4, 8: 5, 9: 1, 13: 3, 27: 2, 28: 2, 32: 2},
    3: {7: 3, 12: 3, 13: 3},
    4: {6: 2, 10: 3},
    5: {6: 5, 10: 3, 16: 3},
    6: {16: 3},
    8: {30: 3, 32: 3, 33: 4},
    9: {33: 2},
    13: {33: 3},
    14: {32: 3, 33: 2},
    15: {32: 3, 33: 4},
    18: {32: 1, 33: 2},
    19: {33: 1},
    20: {32: 3, 33: 1},
    22: {32: 2, 33: 3},
    23: {25: 5, 27: 4, 29: 3, 32: 5, 33: 4},
    24: {25: 2, 27: 3, 31: 2},
    25: {31: 7},
    26: {29: 4, 33: 2},
    27: {33: 4},
    28: {31: 2, 33: 2},
    29: {32: 4, 33: 2},
    30: {32: 3, 33: 3},
    31: {32: 4, 33: 4},
    32: {33: 5},
}
# fmt: on
_JOINED_OFFICER = [9, 14, 15, 18, 20, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32, 33]


def karate() -> Graph:
    """Return Zachary's karate club: 34 members, named 0 to 33, and 78 weighted ties.

    `node_data["club"]` says whom each followed when the club split: "Mr. Hi" (node 0) or the "Officer"
    (node 33).

    >>> karate()
    <Graph: 34 nodes, 78 edges, undirected, weighted>
    """
    ties = np.array([(u, v, weight) for u, row in _TIES.items() for v, weight in row.items()])
    graph = Graph.from_edges(ties[:, :2], ties[:, 2])
    club = np.full(graph.n_nodes, "Mr. Hi", dtype=object)
    club[_JOINED_OFFICER] = "Officer"
    return Graph(graph._adjacency, graph._names, False, node_data={"club": club})
