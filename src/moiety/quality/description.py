"""A table with one row for each community."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from moiety.core.arrays import Array, Floats, Offsets, Positions, is_missing, object_array
from moiety.core.checks import MAX_NODES, check_integer
from moiety.core.convert import GraphLike, borrow
from moiety.core.errors import InputError
from moiety.core.per_node import PartitionLike, PerNode, community_labels, node_values
from moiety.core.results import TableResult
from moiety.core.threads import start_team
from moiety.quality.boundaries import Boundaries, community_sums

_ROWS_SHOWN = 10


class _Makeup(NamedTuple):
    """Counts of an attribute's values: by community, and within one by falling count."""

    starts: Offsets
    values: Array
    counts: Offsets


@dataclass(frozen=True, eq=False, repr=False)
class Description(TableResult):
    """Figures for each community, in arrays that follow a `Partition`'s numbering."""

    sizes: Offsets
    inner_weight: Floats
    """Of the edges with both ends inside, loops included."""
    outer_weight: Floats
    """Of the edges that leave."""
    density: Floats
    """The weight between different members, over the number of pairs (ordered, if directed)."""
    conductance: Floats
    _leaders: Positions
    _leader_starts: Offsets
    _makeup: _Makeup | None

    def __post_init__(self) -> None:
        self._freeze()

    def __len__(self) -> int:
        return len(self.sizes)

    def leaders(self, community: int) -> list[Any]:
        """Return the members with the most weight inside the community, the strongest first."""
        rows = self._rows(self._leader_starts, community)
        return [self._names[node] for node in self._leaders[rows].tolist()]

    def makeup(self, community: int) -> dict[Any, int]:
        """Return how many members have each value of `by`, the commonest first."""
        if self._makeup is None:
            raise InputError("a make-up needs a node attribute: give `by=` to describe")
        rows = self._rows(self._makeup.starts, community)
        return dict(zip(self._makeup.values[rows].tolist(), self._makeup.counts[rows].tolist(), strict=True))

    def to_dict(self) -> dict[int, dict[str, Any]]:
        """Return a dictionary from community to its figures."""
        columns = {heading: column.tolist() for heading, column in self._figures().items()}
        return {
            c: {heading: column[c] for heading, column in columns.items()}
            | {"leaders": self.leaders(c)}
            | ({} if self._makeup is None else {"makeup": self.makeup(c)})
            for c in range(len(self))
        }

    def _rows(self, starts: Offsets, community: int) -> slice:
        community = check_integer(community, "community", 0, len(self) - 1)
        return slice(starts[community], starts[community + 1])

    def _figures(self) -> dict[str, Array]:
        return {
            "size": self.sizes,
            "inner_weight": self.inner_weight,
            "outer_weight": self.outer_weight,
            "density": self.density,
            "conductance": self.conductance,
        }

    def _table(self) -> tuple[dict[str, Array], dict[str, Array]]:
        columns = {"community": np.arange(len(self))} | self._figures()
        if self._makeup is not None:
            firsts = self._makeup.starts[:-1]
            columns["mostly"] = self._makeup.values[firsts]
            columns["share"] = self._makeup.counts[firsts] / self.sizes
        return {"leader": self._leaders[self._leader_starts[:-1]]}, columns

    def __repr__(self) -> str:
        shown = range(min(len(self), _ROWS_SHOWN))
        columns = {
            heading: [f"{x:.4g}" if isinstance(x, float) else repr(x) for x in column[: len(shown)].tolist()]
            for heading, column in self._table()[1].items()
        }
        columns["leaders"] = [", ".join(map(repr, self.leaders(c))) for c in shown]
        widths = [max(map(len, [heading, *cells])) for heading, cells in columns.items()]
        rows = [list(columns), *zip(*columns.values(), strict=True)]
        lines = ["  ".join(map(str.rjust, row, widths)) for row in rows]
        return "\n".join(lines + [f"and {len(self) - len(shown):,} more"] * (len(self) > len(shown)))


def describe(
    graph: GraphLike,
    partition: PartitionLike,
    *,
    by: PerNode | None = None,
    n_leaders: int = 3,
    n_threads: int | None = None,
) -> Description:
    """Return each community's size, inner and outer weight, density, conductance and leading nodes.

    `by`, a node attribute, adds each community's make-up; a missing value counts as None. On a directed
    graph, the outer weight is that of the arcs that leave, and the leaders are those that receive the most
    from other members. Takes O(m + n log n) time.

    >>> from moiety import karate
    >>> describe(karate(), "club")
    community  size  inner_weight  outer_weight  density  conductance     leaders
            0    17           106            25   0.7794       0.1111     0, 1, 2
            1    17           100            25   0.7353       0.1111  33, 32, 23
    """
    graph, team = borrow(graph, n_threads), start_team(n_threads)
    n_leaders = check_integer(n_leaders, "n_leaders", 1, MAX_NODES)
    labels, sizes = community_labels(partition, graph._names, graph.node_data)
    makeup = None
    if by is not None:
        makeup = _count_values(node_values(by, graph._names, graph.node_data, "by"), labels, len(sizes))
    boundaries = Boundaries.of(graph, labels, len(sizes), team)
    inner = community_sums(labels, boundaries.inner_strengths, len(sizes))
    # A loop is a tie to no one, so it adds to neither density nor leadership.
    ties = boundaries
    if graph.n_loops or graph.directed:
        loopless = graph.filtered(loops=False)
        if graph.directed:
            loopless = loopless._with(loopless._adjacency.transpose(team), True)
        ties = Boundaries.of(loopless, labels, len(sizes), team)
    pairs = np.maximum(sizes * (sizes - 1), 1)
    with np.errstate(over="ignore"):
        return Description(
            graph._names,
            sizes,
            inner / (1 if graph.directed else 2) / boundaries.scale,
            boundaries.leaving / boundaries.scale,
            community_sums(labels, ties.inner_strengths, len(sizes)) / pairs / ties.scale,
            boundaries.conductances(),
            *_leading_nodes(ties.inner_strengths, labels, sizes, n_leaders),
            makeup,
        )


def _leading_nodes(
    strengths: Floats, labels: Positions, sizes: Offsets, n_leaders: int
) -> tuple[Positions, Offsets]:
    order = np.lexsort((-strengths, labels)).astype(np.int32)
    ranks = np.arange(len(order)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    return order[ranks < n_leaders], np.r_[0, np.cumsum(np.minimum(sizes, n_leaders))]


def _count_values(values: Array, labels: Positions, n_communities: int) -> _Makeup:
    numbers: dict[Any, int] = {}
    try:
        codes = [numbers.setdefault(None if is_missing(v) else v, len(numbers)) for v in values.tolist()]
    except TypeError as error:
        raise InputError(f"`by=` has a value that cannot be counted: {error}") from None
    keys = labels.astype(np.int64) * len(numbers) + np.array(codes, np.int64)
    keys, counts = np.unique(keys, return_counts=True)
    communities, kinds = np.divmod(keys, max(len(numbers), 1))
    order = np.lexsort((-counts, communities))
    starts = np.searchsorted(communities, np.arange(n_communities + 1))
    return _Makeup(starts, object_array(numbers)[kinds[order]], counts[order])
