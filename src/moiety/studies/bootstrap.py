"""Which parts of a partition survive resampling (Rosvall and Bergstrom, 2010)."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from moiety.core._team import Team
from moiety.core.adjacency import Adjacency
from moiety.core.arrays import Array, Floats, Positions
from moiety.core.checks import check_choice, check_integer, check_probability, check_seed
from moiety.core.convert import GraphLike, borrow
from moiety.core.errors import InputError
from moiety.core.graph import Graph
from moiety.core.hierarchy import Hierarchy
from moiety.core.memory import memory_network
from moiety.core.paths import Paths
from moiety.core.progress import Progress
from moiety.core.results import Partition
from moiety.core.threads import start_team
from moiety.quality.objectives import scaled_strengths
from moiety.studies._stable_cores import find_cores
from moiety.studies.methods import Method, MethodLike, seeds_from

_MOST_COUNT = 1e15
_MOST_LABELS = 2**31

_Resampler = Callable[[np.random.Generator, Team], Graph]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Significance(Partition):
    """A partition, with the parts of it that hold up under resampling.

    Attributes
    ----------
    core
        For each node, whether it is in its community's significant core, which has two nodes at least.
    support
        For each node, the share of replicas that put it with that core.
    attached_to
        For each community, the larger one whose core its own keeps joining; otherwise itself.
    stands_alone
        For each community, whether it has a core that stays apart from all others, at that confidence.
    """

    core: Array
    support: Floats
    attached_to: Positions
    stands_alone: Array
    resample: str

    def _table(self) -> tuple[dict[str, Array], dict[str, Array]]:
        nodes, values = super()._table()
        about: dict[str, Array] = {"core": self.core.astype(np.int8), "support": self.support}
        return nodes, values | about | {"attached_to": self.attached_to[self.labels]}

    def __repr__(self) -> str:
        return (
            f"<Significance: {self.core.sum():,} of {len(self):,} nodes in cores; "
            f"{self.stands_alone.sum():,} of {self.n_communities:,} communities stand alone>"
        )


def significance(
    graph: "GraphLike | Paths",
    method: MethodLike = "leiden",
    *,
    replicas: int = 200,
    confidence: float = 0.95,
    resample: str | None = None,
    order: int | None = None,
    seed: int = 0,
    n_threads: int | None = None,
    progress: Progress = None,
    **options: Any,
) -> Significance:
    """Run `method` on the graph and on `replicas` resampled copies, and find what the results share.

    A community's core is a subset that lies within one community in a `confidence` share of the replicas.
    It is chosen greedily for the most flow, or for methods without flow the most strength. Takes as long as
    `replicas` runs, and 8 bytes for each node of each.

    Parameters
    ----------
    graph
        A graph, or `Paths` to resample whole paths. Their `memory_network` has this `order`, by default 1.
    resample
        "counts" redraws each weight as a Poisson count. "edges" redraws the edges with replacement, each with
        its whole weight. The default is "counts" if all weights are whole numbers.

    >>> from moiety import karate
    >>> found = significance(karate(), "infomap")
    >>> bool(found.core[33]), found.resample
    (True, 'counts')
    """
    finder, confidence = Method(method, options), check_probability(confidence, "confidence", positive=True)
    replicas, seed = check_integer(replicas, "replicas", 1, 10**6), check_seed(seed)
    check_choice(
        resample, "resample", (None, "paths") if isinstance(graph, Paths) else (None, "counts", "edges")
    )
    if isinstance(graph, Paths):
        graph, resample, redraw = _path_resampler(graph, 1 if order is None else order, n_threads)
    elif order is not None:
        raise InputError("`order=` applies only to paths")
    else:
        graph, resample, redraw = _edge_resampler(borrow(graph, n_threads), resample)
    if graph.n_nodes * replicas > _MOST_LABELS:
        raise InputError(f"{graph.n_nodes:,} nodes leave room for `replicas={_MOST_LABELS // graph.n_nodes}`")
    with start_team(n_threads, progress, "Bootstrap", steady=True) as team:
        found = finder.partition(graph, seed, team)
        nodes, ends = found._grouped
        labels = np.empty((graph.n_nodes, replicas), np.int32)

        def run(numbered: tuple[int, int], own_team: Team) -> None:
            replica = redraw(np.random.default_rng(numbered[1]), own_team)
            # Some methods have no answer for a replica that drew no edge.
            apart = replica.n_edges == 0
            labels[:, numbered[0]] = (
                nodes if apart else finder.partition(replica, numbered[1], own_team).labels[nodes]
            )

        finder.repeat(run, list(enumerate(seeds_from(seed, replicas))), graph, team)
        weights = found.flow if isinstance(found, Hierarchy) else np.add(*scaled_strengths(graph, team))
        # A node without weight still counts for a little, so that it can have a core.
        weights = weights[nodes] + 1e-9 * (weights.max(initial=0) or 1)
        n_excused = min(round((1 - confidence) * replicas), replicas - 1)
        in_core, homes = find_cores(labels, weights, np.r_[0, ends], n_excused, team)
    core, support, owners = np.empty_like(in_core), np.zeros(len(nodes)), found.labels[nodes]
    for replica in range(replicas):
        at_home = labels[:, replica] == homes[owners, replica]
        support[nodes] += at_home
        homes[owners[in_core & ~at_home], replica] = -1
    # One node is always together with itself, which is no evidence.
    has_core = np.bincount(owners[in_core], minlength=len(homes)) > 1
    core[nodes], homes[~has_core] = in_core & has_core[owners], -1
    stands_alone, attached_to = _attachments(homes, n_excused)
    return Significance(
        *(found._names, found.labels, found.sizes, found.quality, found.objective),
        core=core,
        support=support / replicas,
        attached_to=attached_to,
        stands_alone=stands_alone & has_core,
        resample=resample,
    )


def _edge_resampler(graph: Graph, resample: str | None) -> tuple[Graph, str, _Resampler]:
    ends, weights = graph.edges(), graph.edge_weights()
    are_counts = bool(np.all((weights == np.floor(weights)) & (weights <= _MOST_COUNT)))
    if resample == "counts" and not are_counts:
        raise InputError('the weights are not all whole numbers, so they need `resample="edges"`')
    kind = resample or ("counts" if are_counts else "edges")
    # A draw can repeat an edge many times, which must not overflow.
    unit = weights / 1024 if weights.max(initial=0) > 1e300 else weights

    def redraw(random: np.random.Generator, team: Team) -> Graph:
        drawn: Array = random.poisson(weights if kind == "counts" else 1, len(unit)).astype(np.float64)
        drawn *= 1 if kind == "counts" else unit
        kept = np.flatnonzero(drawn)
        adjacency = Adjacency.from_edges(
            ends[kept, 0], ends[kept, 1], drawn[kept], graph.n_nodes, team, mirror=not graph.directed
        )
        return graph._with(adjacency, graph.directed)

    return graph, kind, redraw


def _path_resampler(paths: Paths, order: int, n_threads: int | None) -> tuple[Graph, str, _Resampler]:
    if paths._counts.max(initial=0) > _MOST_COUNT:
        raise InputError(f"a path's count must be at most {_MOST_COUNT:g} to be resampled")

    def redraw(random: np.random.Generator, team: Team) -> Graph:
        # A path that is not drawn keeps its states, so every replica has the same nodes.
        drawn = replace(paths, _counts=random.poisson(paths._counts).astype(np.float64))
        return memory_network(drawn, order, n_threads=team.n_threads).filtered(min_weight=0.5)

    return memory_network(paths, order, n_threads=n_threads), "paths", redraw


def _attachments(homes: Positions, n_excused: int) -> tuple[Array, Positions]:
    """Given where each whole core lies in each replica, or -1, find which cores keep meeting others."""
    communities, replicas = np.nonzero(homes >= 0)
    _, firsts, places = np.unique(
        replicas << 32 | homes[communities, replicas], return_index=True, return_inverse=True
    )
    n, is_shared = len(homes), np.bincount(places)[places] > 1
    stands_alone = np.bincount(communities[is_shared], minlength=n) <= n_excused
    # Each meeting counts for the largest community there.
    largest = communities[firsts][places]
    joins = (largest < communities) & ~stands_alone[communities]
    pairs, counts = np.unique(communities[joins] << 32 | largest[joins], return_counts=True)
    order = np.lexsort((-counts, pairs >> 32))
    smaller, commonest = np.unique(pairs[order] >> 32, return_index=True)
    attached_to = np.arange(n, dtype=np.int32)
    attached_to[smaller] = pairs[order[commonest]] & (2**32 - 1)
    return stands_alone, attached_to
