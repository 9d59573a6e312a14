"""Leiden and Louvain."""

import sys

import numpy as np

from moiety.communities._engine import Engine
from moiety.communities._link_graph import LinkGraph
from moiety.communities._potts import Potts
from moiety.core._labels import number_by_size
from moiety.core._team import Team
from moiety.core.arrays import Positions
from moiety.core.checks import check_choice, check_integer, check_number, check_seed
from moiety.core.convert import GraphLike, borrow
from moiety.core.graph import Graph
from moiety.core.per_node import PartitionLike, community_labels
from moiety.core.progress import Progress
from moiety.core.results import Partition
from moiety.core.threads import start_team
from moiety.quality.objectives import cpm_of, modularity_of, scaled_strengths
from moiety.structure._connectivity import label_components

_MOST_REPEATS = 10**6


def leiden(
    graph: GraphLike,
    *,
    resolution: float = 1.0,
    objective: str = "modularity",
    initial: PartitionLike | None = None,
    trials: int = 1,
    iterations: int | None = None,
    seed: int = 0,
    n_threads: int | None = None,
    progress: Progress = None,
) -> Partition:
    """Find connected communities by the Leiden method (Traag, Waltman and van Eck, 2019).

    Takes about O(n + m) time and memory. The same graph and `seed` give the same result at any thread
    count. Weights and direction are used if the graph has them.

    Parameters
    ----------
    resolution
        Higher values give more, smaller communities. For "cpm" it is the least weight for each pair of
        members, so on an unweighted graph it must be below 1 for anything to join.
    objective
        "modularity", or "cpm": the constant Potts model, which has no resolution limit.
    initial
        A partition to start from. The result is no worse.
    trials
        Independent searches; the best is returned.
    iterations
        Passes through the levels in each trial. The default is two, or one on a large graph whose first
        pass leaves nothing to mend.

    Examples
    --------
    >>> from moiety import karate
    >>> leiden(karate().unweighted())
    <Partition: 34 nodes in 4 communities, modularity 0.41979>
    """
    passes = -1 if iterations is None else check_integer(iterations, "iterations", 1, _MOST_REPEATS)
    with start_team(n_threads, progress, "Leiden") as team:
        search = _Search(borrow(graph, n_threads), objective, resolution, team)
        return search.best(True, initial, trials, passes, seed)


def louvain(
    graph: GraphLike,
    *,
    resolution: float = 1.0,
    objective: str = "modularity",
    initial: PartitionLike | None = None,
    trials: int = 1,
    iterations: int | None = None,
    seed: int = 0,
    n_threads: int | None = None,
    progress: Progress = None,
) -> Partition:
    """Find communities by the Louvain method (Blondel, Guillaume, Lambiotte and Lefebvre, 2008).

    It merges whole communities where `leiden` merges their parts, and by default makes one pass, so it is
    quicker and a little worse. Nodes move again as the levels are unfolded, and a community that falls
    apart is split. The arguments are those of `leiden`.

    >>> from moiety import karate
    >>> louvain(karate()).n_communities
    4
    """
    passes = 1 if iterations is None else check_integer(iterations, "iterations", 1, _MOST_REPEATS)
    with start_team(n_threads, progress, "Louvain") as team:
        search = _Search(borrow(graph, n_threads), objective, resolution, team)
        return search.best(False, initial, trials, passes, seed)


class _Search:
    """A graph and an objective: runs the engine on them, and scores what it returns exactly."""

    def __init__(self, graph: Graph, objective: str, resolution: float, team: Team) -> None:
        check_choice(objective, "objective", ("modularity", "cpm"))
        self.graph = graph
        self.objective = objective
        self.resolution = check_number(resolution, "resolution")
        self.team = team

    def best(
        self, refines: bool, initial: PartitionLike | None, trials: int, passes: int, seed: int
    ) -> Partition:
        graph = self.graph
        trials, seed = check_integer(trials, "trials", 1, _MOST_REPEATS), check_seed(seed)
        start = None
        if initial is not None:
            start, _ = community_labels(initial, graph._names, graph.node_data, "initial")
        if graph.n_edges == 0:
            return self._scored(np.arange(graph.n_nodes, dtype=np.int32))
        symmetric = graph.to_undirected(n_threads=self.team.n_threads) if graph.directed else graph
        rows = symmetric._adjacency.rows
        links = LinkGraph.of_rows(rows, graph._adjacency.rows.scale, self.team)
        engine = Engine(links, self._potts(), refines, self.team)

        def search(n_passes: int, trial: int) -> Partition:
            labels = engine.search(start, n_passes, seed, trial, (trial + 1) / trials)
            # A node that leaves on the way down may have been what held its community together.
            return self._scored(label_components(rows, False, False, self.team, labels))

        best = search(passes, 0)
        others = [(passes, trial) for trial in range(1, trials)]
        if start is not None:
            # Neighbours that move in one batch can undo each other's gain, so the start itself competes.
            others.append((0, trials - 1))
        for n_passes, trial in others:
            best = max(best, search(n_passes, trial), key=lambda partition: partition.quality or 0.0)
        return best

    def _potts(self) -> Potts:
        graph = self.graph
        outgoing, incoming = scaled_strengths(graph, self.team)
        if self.objective == "modularity":
            return Potts.modularity(outgoing, incoming, graph.directed, self.resolution)
        # The engine adds a pair's two arcs, so a directed pair pays for both.
        n_ways = 2 if graph.directed else 1
        pair_cost = min(n_ways * self.resolution * graph._adjacency.rows.scale, sys.float_info.max)
        return Potts.cpm(graph.n_nodes, pair_cost, float(outgoing.sum()) * n_ways / 2)

    def _scored(self, labels: Positions) -> Partition:
        sizes = number_by_size(labels)
        if self.objective == "cpm":
            quality = cpm_of(self.graph, labels, sizes, self.resolution, self.team)
        else:
            quality = modularity_of(self.graph, labels, len(sizes), self.resolution, self.team)
        return Partition(self.graph._names, labels, sizes, quality, self.objective)
