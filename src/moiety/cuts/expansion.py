"""The community around a few seeds."""

from __future__ import annotations

import math
from collections.abc import Collection, Hashable, Iterable, Iterator, Set
from dataclasses import dataclass
from itertools import chain
from typing import Any, overload

import numpy as np

from moiety.core.arrays import Array, Floats, Offsets, Positions
from moiety.core.checks import MAX_NODES, check_choice, check_integer, check_number
from moiety.core.convert import GraphLike
from moiety.core.cut import Cut
from moiety.core.errors import InputError
from moiety.core.graph import Graph
from moiety.core.progress import Progress
from moiety.core.results import TableResult
from moiety.core.threads import start_team
from moiety.cuts._push import push_and_sweep
from moiety.cuts.levels import undirected

# How far conductance must rise for a minimum to count as the first (Yang and Leskovec, 2012).
_RISES = {"best": math.inf, "first": 1.2}
_LEAST_TOLERANCE = 1e-15
_DEFAULT_ARCS = 10_000
_ARCS_PER_NEARBY_ARC = 30
_ARCS_PER_WANTED_ARC = 10


@dataclass(frozen=True, eq=False, repr=False)
class Expansions(TableResult):
    """The community of each seed set. It is a sequence of `Cut`s, with their figures in arrays."""

    _graph: Graph
    _starts: Offsets
    _nodes: Positions
    values: Floats
    conductances: Floats

    def __post_init__(self) -> None:
        self.values.setflags(write=False)
        self.conductances.setflags(write=False)

    @property
    def sizes(self) -> Offsets:
        return np.diff(self._starts)

    def __len__(self) -> int:
        return len(self.values)

    @overload
    def __getitem__(self, number: int) -> Cut: ...
    @overload
    def __getitem__(self, number: slice) -> Expansions: ...
    def __getitem__(self, number: int | slice) -> Cut | Expansions:
        if isinstance(number, slice):
            sizes = self.sizes[number]
            starts = np.r_[0, np.cumsum(sizes)]
            places = np.repeat(self._starts[:-1][number] - starts[:-1], sizes) + np.arange(starts[-1])
            figures = self.values[number], self.conductances[number]
            return Expansions(self._names, self._graph, starts, self._nodes[places], *figures)
        number = range(len(self))[number]
        nodes = self._nodes[self._starts[number] : self._starts[number + 1]]
        return Cut(self._names, self._graph, nodes, float(self.values[number]))

    def __iter__(self) -> Iterator[Cut]:  # type: ignore[override]
        return map(self.__getitem__, range(len(self)))

    def to_sets(self) -> list[set[Any]]:
        return [set(members) for members in self.to_dict().values()]

    def to_dict(self) -> dict[int, list[Any]]:
        """Return a dictionary from each seed set's number to its community: the seeds, then the nearest."""
        names, starts = self.names[self._nodes].tolist(), self._starts.tolist()
        return {number: names[starts[number] : starts[number + 1]] for number in range(len(self))}

    def _table(self) -> tuple[dict[str, Array], dict[str, Array]]:
        return {"node": self._nodes}, {"community": np.repeat(np.arange(len(self)), self.sizes)}

    def __repr__(self) -> str:
        return f"<Expansions: {len(self):,} communities with {len(self._nodes):,} members in all>"


@overload
def expand_seeds(
    graph: GraphLike,
    seeds: Iterable[list[Any] | set[Any]],
    *,
    max_size: int | None = ...,
    sweep: str | None = ...,
    improve: bool = ...,
    damping: float = ...,
    tol: float | None = ...,
    n_threads: int | None = ...,
    progress: Progress = ...,
) -> Expansions: ...
@overload
def expand_seeds(
    graph: GraphLike,
    seeds: Iterable[Hashable],
    *,
    max_size: int | None = ...,
    sweep: str | None = ...,
    improve: bool = ...,
    damping: float = ...,
    tol: float | None = ...,
    n_threads: int | None = ...,
    progress: Progress = ...,
) -> Cut: ...
def expand_seeds(
    graph: GraphLike,
    seeds: Iterable[Any],
    *,
    max_size: int | None = None,
    sweep: str | None = None,
    improve: bool = False,
    damping: float = 0.85,
    tol: float | None = None,
    n_threads: int | None = None,
    progress: Progress = None,
) -> Cut | Expansions:
    """Return the community around some seeds in an undirected graph, as a `Cut` (Andersen and Lang, 2006).

    A walk that restarts at the seeds ranks the nodes near them, and a prefix of low conductance is taken.
    It holds the seeds, and grows to no more than two thirds of the graph's volume. A query reads at most
    1 / (`tol` * (1 - `damping`)) edges, however large the graph.

    Parameters
    ----------
    seeds
        Node names. A list of lists or sets gives `Expansions`, a `Cut` for each, found in parallel.
    max_size
        The most members, seeds included.
    sweep
        "first" stops at the first clear minimum of conductance. "best" goes on to the lowest, which is often
        that of a much larger set. The default is "best" if `max_size` is given, and otherwise "first".
    improve
        Then keep the subset of least conductance that holds the seeds, found by maximum flows.
    tol
        A node passes the walk on while it holds this much for each of its edges. Lower reaches further.
        By default it is 1e-4, or less if `max_size` or the degrees of the seeds' neighbours call for it.

    >>> from moiety import karate
    >>> expand_seeds(karate(), [16]).members.tolist()
    [4, 5, 6, 10, 16]
    """
    graph = undirected(graph, "seed expansion", n_threads)
    sweep = ("first" if max_size is None else "best") if sweep is None else sweep
    check_choice(sweep, "sweep", _RISES)
    damping = check_number(damping, "damping", below=1)
    nodes, starts, is_many = _seed_sets(graph, seeds)
    n_seeds = starts[1:] - starts[:-1]
    if max_size is not None and check_integer(max_size, "max_size", 1, MAX_NODES) < n_seeds.max():
        raise InputError(f"`max_size=` is {max_size:,}, which cannot hold {n_seeds.max():,} seeds")
    tolerances = _tolerances(graph, nodes, starts, max_size, tol)
    rows = graph._adjacency.rows
    with start_team(n_threads, progress, "Expanding") as team:
        total, limits = (
            graph._adjacency.mirrored_volume,
            (damping, max_size or MAX_NODES, _RISES[sweep], False),
        )
        starts, nodes, conductances, cuts = push_and_sweep(
            rows, total, nodes, starts, tolerances, *limits, team
        )
        conductances = conductances[starts[1:] - 1]
        if improve:
            from moiety.cuts.improvement import improve_sets

            kept, cuts, volumes = improve_sets(graph, nodes, starts, n_seeds, team)
            starts, nodes = np.r_[0, np.cumsum(kept)][starts], nodes[kept]
            smaller = np.minimum(volumes, total - volumes)
            conductances = np.divide(cuts, smaller, out=np.ones(len(cuts)), where=smaller > 0)
    if not is_many:
        return Cut(graph._names, graph, nodes, float(cuts[0]) / rows.scale)
    with np.errstate(over="ignore"):
        return Expansions(graph._names, graph, starts, nodes, cuts / rows.scale, np.minimum(conductances, 1))


def _seed_sets(graph: Graph, seeds: Iterable[Any]) -> tuple[Positions, Offsets, bool]:
    """Return the sets' distinct positions, where each starts, and whether they came as a list of sets."""
    if isinstance(seeds, str | bytes) or not isinstance(seeds, Iterable):
        raise InputError(f"`seeds=` must be a list of node names, such as [{seeds!r}]")
    items = list(seeds)
    # A tuple may be a name.
    is_many = bool(items) and isinstance(items[0], Set | list | range | np.ndarray)
    sets: list[Collection[Hashable]] = items if is_many else [items]
    if is_many and not all(isinstance(item, Collection) and not isinstance(item, str) for item in sets):
        raise InputError("`seeds=` mixes sets of nodes with single names")
    lengths = list(map(len, sets))
    if not all(lengths):
        raise InputError("`seeds=` is empty" + f" in set {lengths.index(0)}" * is_many)
    nodes = graph.index(list(chain.from_iterable(sets)))
    # Sorted, since the order of a set of strings changes from run to run, and must not change the answer.
    if not is_many:
        nodes = np.array(sorted(set(nodes.tolist())), np.int32)
        return nodes, np.array([0, len(nodes)]), False
    keys = np.unique(np.repeat(np.arange(len(sets)) * graph.n_nodes, lengths) + nodes)
    starts = keys.searchsorted(np.arange(len(sets) + 1) * graph.n_nodes)
    return (keys % graph.n_nodes).astype(np.int32), starts, True


def _tolerances(
    graph: Graph, nodes: Positions, starts: Offsets, max_size: int | None, tol: float | None
) -> Floats:
    if tol is not None:
        if check_number(tol, "tol", positive=True) < _LEAST_TOLERANCE:
            raise InputError(f"`tol=` cannot be below {_LEAST_TOLERANCE:g}")
        return np.full(len(starts) - 1, float(tol))
    wanted_arcs = len(graph.indices) * min((max_size or 0) / graph.n_nodes, 1)
    # A seed of degree d hands each neighbour 1 / d, which must cover all of that neighbour's own edges.
    seeds, places = np.unique(nodes, return_inverse=True)
    sources, arcs = graph._adjacency.arcs_from(seeds)
    neighbours = graph.indices[arcs]
    degrees = graph.indptr[neighbours + 1] - graph.indptr[neighbours]
    by_seed = np.bincount(seeds.searchsorted(sources), degrees, len(seeds))
    nearby_arcs = np.add.reduceat(by_seed[places], starts[:-1])
    least = max(_ARCS_PER_WANTED_ARC * wanted_arcs, _DEFAULT_ARCS)
    tolerances: Floats = 1 / np.maximum(_ARCS_PER_NEARBY_ARC * nearby_arcs, least)
    return tolerances
