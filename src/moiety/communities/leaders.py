"""Who would follow whom, if a group split between its leaders."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterable, Set
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from moiety.communities._vote import follow_leaders
from moiety.core._labels import number_by_size
from moiety.core._team import Team
from moiety.core.arrays import Array, Positions, object_array
from moiety.core.checks import check_choice, check_integer
from moiety.core.convert import GraphLike, borrow
from moiety.core.errors import InputError
from moiety.core.graph import Graph
from moiety.core.names import Names
from moiety.core.progress import Progress
from moiety.core.results import Partition
from moiety.core.threads import start_team
from moiety.cuts.maximum_flow import flow_cut
from moiety.quality.objectives import modularity_of
from moiety.structure.connectivity import components


@dataclass(frozen=True, eq=False, repr=False)
class LeaderSplit(Partition):
    """One community for each leader, and one more for the nodes that no leader reaches, if there are any."""

    _leaders: Positions = field(kw_only=True)

    @property
    def leaders(self) -> Array:
        """The leaders' names, in order of seniority."""
        return self.names[self._leaders]

    @property
    def unreached(self) -> Array:
        """The names of the nodes that follow nobody."""
        return self.names[~np.isin(self.labels, self.labels[self._leaders])]

    def leader_of(self, name: Hashable) -> Any:
        """Return the name of the leader whom a node follows, or None."""
        return self._leader_names()[self[name]]

    def _leader_names(self) -> Array:
        by_community = np.full(self.n_communities, None)
        by_community[self.labels[self._leaders]] = object_array(self.leaders.tolist())
        return by_community

    def _table(self) -> tuple[dict[str, Array], dict[str, Array]]:
        nodes, values = super()._table()
        return nodes, values | {"leader": self._leader_names()[self.labels]}


def leader_split(
    graph: GraphLike,
    leaders: int | Iterable[Hashable] = 2,
    method: str = "vote",
    *,
    n_threads: int | None = None,
    progress: Progress = None,
) -> LeaderSplit:
    """Divide an undirected graph among its leaders. An edge of weight 0 is no tie.

    Parameters
    ----------
    leaders
        Their names, the most senior first; or a count, for that many nodes of highest degree.
    method
        "vote": a node tied to just one leader follows that leader. Then, round by round, each undecided node
        follows the weighted majority of its decided neighbours. A tied vote waits until nobody else can
        decide, and then goes to the most senior of the tied leaders. Takes O(n + m) time.

        "cut": between two leaders, the minimum cut (Zachary, 1977). With k leaders, each gets the smallest
        side of the minimum cut that isolates it from the others, and the leader whose cut is heaviest (or the
        most junior of those) also gets the rest of its component. That cuts at most 2 - 2/k times the least
        possible weight (Dahlhaus et al., 1994). Takes one maximum flow for two leaders, and otherwise k.

    Examples
    --------
    >>> from moiety import karate
    >>> split = leader_split(karate(), [0, 33], "cut")
    >>> split.sizes.tolist(), split.leader_of(8)
    ([18, 16], 33)
    """
    check_choice(method, "method", ("vote", "cut"))
    graph = borrow(graph, n_threads)
    if graph.directed:
        raise InputError(
            "leader_split takes no directed graph: call to_undirected(), or read with `directed=False`"
        )
    chosen = _choose(graph, leaders)
    with start_team(n_threads, progress, "Following leaders") as team:
        if method == "vote":
            labels = follow_leaders(graph._adjacency.rows, chosen, team)
        else:
            labels = _isolate(graph, chosen, team)
        labels[labels < 0] = len(chosen)
        sizes = number_by_size(labels)
        quality = modularity_of(graph, labels, len(sizes), 1.0, team)
    return LeaderSplit(graph._names, labels, sizes, quality, "modularity", _leaders=chosen)


def _choose(graph: Graph, leaders: int | Iterable[Hashable]) -> Positions:
    if graph.n_nodes == 0:
        raise InputError("a graph with no nodes has no leaders")
    if not isinstance(leaders, Iterable):
        count, degrees = check_integer(leaders, "leaders", 1, graph.n_nodes), graph.degrees()
        likely = np.flatnonzero(degrees >= np.partition(degrees, -count)[-count])
        return likely[np.argsort(-degrees[likely], kind="stable")[:count]].astype(np.int32)
    chosen = graph.index(Names.from_argument(leaders, "leaders").values)
    if len(chosen) == 0:
        raise InputError("`leaders=` must name at least one node")
    # A set's own order can change from run to run.
    return np.sort(chosen) if isinstance(leaders, Set) else chosen


def _isolate(graph: Graph, leaders: Positions, team: Team) -> Positions:
    """Return the place among `leaders` of each node's leader, or -1."""
    labels, values = np.full(graph.n_nodes, -1, np.int32), np.full(len(leaders), math.inf)
    # Of two leaders, the junior's cut weighs the same, so it gets the rest anyway.
    for place in range(len(leaders) - (len(leaders) <= 2)):
        cut = flow_cut(graph, leaders[place : place + 1], np.delete(leaders, place), team)
        labels[cut.side], values[place] = place, cut.value
        team.advance((place + 1) / len(leaders))
    tied = graph if graph.weights is None or graph.weights.all() else graph.filtered(min_weight=math.ulp(0))
    component = components(tied, n_threads=team.n_threads).labels
    heirs = np.full(graph.n_nodes, -1, np.int32)
    for place in np.argsort(values, kind="stable"):
        heirs[component[leaders[place]]] = place
    return np.where(labels < 0, heirs[component], labels)
