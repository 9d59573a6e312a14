"""Papers to read next, from a hierarchy of citation flow (West, Wesley-Smith and Bergstrom, 2016)."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np

from moiety.communities.flow_modules import infomap
from moiety.core.arrays import Array, Floats, Positions, read_only
from moiety.core.checks import check_choice, check_integer, check_seed
from moiety.core.convert import GraphLike
from moiety.core.errors import InputError
from moiety.core.hierarchy import Hierarchy, bottom_labels
from moiety.core.names import Names
from moiety.core.progress import Progress
from moiety.core.results import Scores, TableResult
from moiety.ranking.citations import citation_graph

_BLOCK_PAPERS = 1 << 16


@dataclass(frozen=True, eq=False, repr=False)
class Recommendations(TableResult):
    """Every paper's recommendations. `result[name]` gives one paper's."""

    positions: Positions
    """A row for each paper, in order of recommendation, and filled out with -1."""
    scores: Floats
    """Each paper's flow, scaled to a mean of 1."""
    kind: str

    def __getitem__(self, name: Hashable) -> Scores:
        return _as_scores(self._names, self.positions[self._names.index([name])[0]], self.scores, self.kind)

    def to_dict(self) -> dict[Any, list[Any]]:
        rows = (self.names[row[row >= 0]].tolist() for row in self.positions)
        return dict(zip(self.names.tolist(), rows, strict=True))

    def _table(self) -> tuple[dict[str, Array], dict[str, Array]]:
        papers, ranks = (places.astype(np.int32) for places in np.nonzero(self.positions >= 0))
        found = self.positions[papers, ranks]
        return {"node": papers, "recommendation": found}, {"rank": ranks + 1, "score": self.scores[found]}

    def __repr__(self) -> str:
        n_papers, most = self.positions.shape
        return f"<Recommendations: up to {most} {self.kind}, for {n_papers:,} papers>"


def recommend(
    graph: GraphLike,
    paper: Hashable | None = None,
    kind: str = "expert",
    *,
    n: int = 10,
    hierarchy: Hierarchy | None = None,
    seed: int = 0,
    n_threads: int | None = None,
    progress: Progress = None,
) -> Scores | Recommendations:
    """Recommend up to `n` other papers for one paper, as `Scores`, or for all if `paper` is None.

    Parameters
    ----------
    kind
        "expert": the highest scores in the paper's own bottom-level module. "classic": the highest under
        that module's parent. "serendipity": a random sample of the module.
    hierarchy
        By default, `infomap(graph, flow="undirdir")`, whose flow is the `alef` score. Building it is most
        of the cost, so pass it in when asking more than once.
    """
    graph = citation_graph(graph, "Recommendation", n_threads)
    check_choice(kind, "kind", ("expert", "classic", "serendipity"))
    n, seed = check_integer(n, "n", 1, 2**31), check_seed(seed)
    asked = None if paper is None else graph.index([paper])
    if hierarchy is None:
        hierarchy = infomap(
            graph.filtered(loops=False), flow="undirdir", seed=seed, n_threads=n_threads, progress=progress
        )
    if not isinstance(hierarchy, Hierarchy) or len(hierarchy) != graph.n_nodes:
        raise InputError("`hierarchy=` must be a Hierarchy of this graph's nodes")
    order = hierarchy._order_in(graph._names, graph.node_data, "hierarchy")
    levels, scores = [level[order] for level in hierarchy._levels()], hierarchy.flow[order] * graph.n_nodes
    papers = np.arange(graph.n_nodes, dtype=np.int32) if asked is None else asked
    found = np.full((len(papers), min(n, graph.n_nodes - 1)), -1, np.int32)
    if kind == "serendipity":
        shuffled = np.random.default_rng(seed).permutation(graph.n_nodes)
        _fill(found, np.arange(len(papers)), papers, bottom_labels(levels), shuffled, cyclic=True)
    else:
        ranked = np.argsort(-scores, kind="stable")
        depths = sum(level[papers] >= 0 for level in levels) - (kind == "classic")
        for depth, level in enumerate([np.zeros(graph.n_nodes, np.int32), *levels]):
            if len(rows := np.flatnonzero(depths == depth)):
                _fill(found, rows, papers[rows], level + 1, ranked, cyclic=False)
    if asked is not None:
        return _as_scores(graph._names, found[0], scores, kind)
    return Recommendations(graph._names, read_only(found), read_only(scores), kind)


def _fill(
    found: Positions, rows: Array, papers: Array, modules: Positions, order: Array, cyclic: bool
) -> None:
    """Give each paper the first others of its module in `order` or, if `cyclic`, those that follow it."""
    wanted = np.zeros(modules.max() + 1, bool)
    wanted[modules[papers]] = True
    members = order[wanted[modules[order]]]
    members = members[np.argsort(modules[members], kind="stable")]
    sizes = np.bincount(modules[members])
    starts, places = np.cumsum(sizes) - sizes, np.empty(len(modules), np.int64)
    places[members] = np.arange(len(members))
    turns = np.arange(found.shape[1])
    for first in range(0, len(rows), _BLOCK_PAPERS):
        block = papers[first : first + _BLOCK_PAPERS, None]
        start, size = starts[modules[block]], sizes[modules[block]]
        own = places[block] - start
        picks = (own + 1 + turns if cyclic else turns + (turns >= own)) % size
        found[rows[first : first + _BLOCK_PAPERS]] = np.where(turns < size - 1, members[start + picks], -1)


def _as_scores(names: Names, row: Array, scores: Floats, kind: str) -> Scores:
    return Scores(Names.of(names.values[row[row >= 0]]), scores[row[row >= 0]], kind)
