"""The map equation: how many bits a hierarchy of modules needs for each step of a random walk."""

import math
from collections.abc import Sequence

import numpy as np

from moiety.core._team import Team
from moiety.core.arrays import Array, Floats, Positions
from moiety.core.convert import GraphLike, borrow
from moiety.core.flow import Flow
from moiety.core.graph import Graph
from moiety.core.hierarchy import Hierarchy
from moiety.core.per_node import PartitionLike, community_labels
from moiety.core.threads import start_team
from moiety.ranking.flows import flow_argument


def codelength(
    graph: GraphLike,
    partition: PartitionLike,
    flow: str | Flow | None = None,
    *,
    markov_time: float = 1.0,
    n_threads: int | None = None,
) -> float:
    """Return the map equation's length in bits, for a partition or for all the levels of a `Hierarchy`.

    `flow` is the name of a model of `flow`, or its result for this graph. Given the flow, it takes O(n + m)
    time for each level.

    >>> from moiety import karate
    >>> round(codelength(karate(), "club"), 4)
    4.2541
    """
    graph = borrow(graph, n_threads)
    walk = flow_argument(graph, flow, markov_time, n_threads, False)
    return tree_length(walk, levels_of(partition, graph, "partition"), start_team(n_threads))


def levels_of(partition: PartitionLike, graph: Graph, keyword: str) -> list[Positions]:
    """Return the labels of each level in the graph's node order, with -1 where a branch has ended."""
    if not isinstance(partition, Hierarchy):
        return [community_labels(partition, graph._names, graph.node_data, keyword)[0]]
    order = partition._order_in(graph._names, graph.node_data, keyword)
    return [level[order] for level in partition._levels()]


def tree_length(flow: Flow, levels: Sequence[Positions], team: Team) -> float:
    """Add up the codebooks. A module's words are its children's entries, its nodes' visits and its exit."""
    physical, nats = physical_codes(flow._graph), 0.0
    above, above_exits = np.zeros(len(flow), np.int32), np.zeros(1)
    for level in [*levels, np.full(len(flow), -1, np.int32)]:
        # Nodes whose branch has ended are gathered in one spare module, which is then ignored.
        n_modules = int(level.max()) + 1
        labels = np.where(level < 0, np.int32(n_modules), level)
        parents = np.zeros(n_modules + 1, np.int32)
        parents[labels] = above
        exits, entries = flow._module_rates(labels, n_modules + 1, team) if n_modules else np.zeros((2, 1))
        ended = np.flatnonzero((level < 0) & (above >= 0))
        owners, visits = shared_flows(
            above[ended], flow.values[ended], None if physical is None else physical[ended]
        )
        words = np.concatenate([parents[:-1], owners]), np.concatenate([entries[:-1], visits])
        nats += codebook_lengths(above_exits, *words).sum()
        above, above_exits = level, exits[:-1]
    return max(float(nats) / math.log(2), 0.0)


def codebook_lengths(exits: Floats, owners: Array, rates: Array) -> Floats:
    """Return each module's codebook length in nats, given its exit rate and the rates of its other words."""
    use = exits + np.bincount(owners, rates, len(exits))
    return _plogp(use) - _plogp(exits) - np.bincount(owners, _plogp(rates), len(exits))


def shared_flows(labels: Positions, flows: Floats, physical: Positions | None) -> tuple[Array, Array]:
    """Return the module and flow of each codeword. States of one node in one module share theirs."""
    if physical is None:
        return labels, flows
    pairs, words = np.unique(labels.astype(np.int64) << 32 | physical, return_inverse=True)
    return pairs >> 32, np.bincount(words, flows)


def physical_codes(graph: Graph) -> Positions | None:
    return None if graph._physical is None else graph._physical[1]


def _plogp(rates: Array) -> Floats:
    return np.asarray(rates * np.log(rates, out=np.zeros(len(rates)), where=rates > 0))
