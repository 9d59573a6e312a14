"""The links that a network most likely lacks, and how well the method finds links that are hidden from it."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from moiety.communities.blocks import fit_blocks
from moiety.core._team import Team
from moiety.core.adjacency import Adjacency
from moiety.core.arrays import Array, Floats, Positions
from moiety.core.checks import check_choice, check_integer, check_number, check_seed
from moiety.core.convert import GraphLike, borrow
from moiety.core.errors import InputError
from moiety.core.graph import Graph
from moiety.core.numbering import edge_array
from moiety.core.progress import Progress
from moiety.core.results import TableResult
from moiety.core.threads import start_team
from moiety.structure._similarity import DISCOUNTED_MEASURES, Similarities
from moiety.studies._links import best_expected, best_similar, score_similar

METHODS = ("block_model", "common", "jaccard", "cosine", *DISCOUNTED_MEASURES)
_LEAST_UNLINKED = 10_000


@dataclass(frozen=True, eq=False, repr=False)
class Links(TableResult):
    """Pairs of nodes, with a score for how likely a link between them is."""

    pairs: Positions
    """An (n, 2) array of positions, source first."""
    scores: Floats
    method: str
    auc: float | None
    """The chance that a hidden edge outscores a pair without one, counting ties as half. None if untested."""
    n_held_out: int

    def __post_init__(self) -> None:
        self._freeze()

    def __len__(self) -> int:
        return len(self.scores)

    def to_dict(self) -> dict[tuple[Any, Any], float]:
        """Return a dictionary from a pair of names to the score, in the order of `pairs`."""
        sources, targets = self.names[self.pairs.T].tolist()
        return dict(zip(zip(sources, targets, strict=True), self.scores.tolist(), strict=True))

    def _table(self) -> tuple[dict[str, Array], dict[str, Array]]:
        return dict(zip(("source", "target"), self.pairs.T, strict=True)), {"score": self.scores}

    def __repr__(self) -> str:
        test = "" if self.auc is None else f", AUC {self.auc:.3f} on {self.n_held_out:,} hidden edges"
        return f"<Links: {len(self):,} by {self.method}{test}>"


def predict_links(
    graph: GraphLike,
    method: str = "block_model",
    *,
    n: int = 100,
    pairs: Iterable[Any] | None = None,
    held_out: float = 0.1,
    seed: int = 0,
    n_threads: int | None = None,
    progress: Progress = None,
) -> Links:
    """Return up to `n` pairs that have no edge, the likeliest first, or score the given `pairs` of names.

    Loops are ignored. Ties go by node order, and a pair that scores 0 is not predicted.

    Parameters
    ----------
    method
        "block_model": the number of edges that the fitted `block_model` expects. Or, for an undirected graph
        of one mode, a score of shared neighbours, in time that follows the sum of the squared degrees:
        "common", "jaccard", "cosine", "adamic_adar" or "resource_allocation".
    held_out
        The share of the edges to hide in a separate run, which gives `auc`; 0 skips it. The pairs that are
        returned come from the whole graph.

    >>> from moiety import karate
    >>> predict_links(karate().unweighted(), "common", n=2).to_dict()
    {(2, 33): 6.0, (0, 33): 4.0}
    """
    graph = borrow(graph, n_threads).filtered(loops=False)
    check_choice(method, "method", METHODS)
    n, seed = check_integer(n, "n", 1, 2**31), check_seed(seed)
    held_out = check_number(held_out, "held_out", below=1)
    if method != "block_model" and graph.directed:
        raise InputError(
            f"the score {method!r} ignores direction: call to_undirected(), or let `method=` be 'block_model'"
        )
    if method != "block_model" and graph.side is not None:
        raise InputError(
            "nodes on opposite sides of a two-mode graph share no neighbours: let `method=` be 'block_model'"
        )
    ends = None if pairs is None else _check_pairs(graph, pairs)
    with start_team(n_threads, progress, "Predicting links") as team:
        if graph.n_nodes < 2:
            return Links(graph._names, np.empty((0, 2), np.int32), np.empty(0), method, None, 0)
        scorer = _scorer(graph, method, seed, team, 0.5 if held_out else 1)
        if ends is None:
            ends, scores = scorer.best(min(n, graph.n_nodes**2))
        else:
            scores = scorer.score(ends) if len(ends) else np.empty(0)
        if not np.isfinite(scores).all():
            raise InputError("the shared weights add up to more than a float can hold: scale them down")
        auc, n_hidden = _hold_out(graph, method, round(held_out * graph.n_edges), seed, team)
    return Links(graph._names, ends, scores, method, auc, n_hidden)


def _check_pairs(graph: Graph, pairs: Iterable[Any]) -> Positions:
    try:
        ends = graph.index(edge_array(pairs).ravel()).reshape(-1, 2)
    except InputError as error:
        raise InputError(f"`pairs=` must hold pairs of nodes: {str(error).partition('; see')[0]}") from None
    if len(loops := ends[ends[:, 0] == ends[:, 1]]):
        raise InputError(f"`pairs=` pairs {graph._names[loops[0, 0]]!r} with itself, but loops have no score")
    return ends


class _Neighbours:
    def __init__(self, graph: Graph, method: str, team: Team) -> None:
        rows = graph._adjacency.rows
        self.similarities, self.team = Similarities(rows, method, team), team
        self.scale = 1.0 if method in ("jaccard", "cosine") else rows.scale

    def score(self, ends: Positions) -> Floats:
        return self._unscaled(score_similar(self.similarities, ends, self.team))

    def best(self, n: int) -> tuple[Positions, Floats]:
        ends, scores = best_similar(self.similarities, n, self.team)
        return ends, self._unscaled(scores)

    def _unscaled(self, scores: Floats) -> Floats:
        with np.errstate(over="ignore"):
            return scores / self.scale


class _Blocks:
    """Each count gets one more than was seen, so that no node or pair of blocks is ruled out."""

    def __init__(self, graph: Graph, seed: int, team: Team, progress_end: float) -> None:
        blocks = fit_blocks(graph, None, 1, seed, team, progress_end)
        self.graph, self.team, self.labels = graph, team, blocks.labels
        n_blocks, sources = blocks.n_communities, graph._adjacency.sources()
        cells = self.labels[sources].astype(np.int64) * n_blocks + self.labels[graph.indices]
        counts = np.bincount(cells, graph.weights, n_blocks**2).reshape(n_blocks, n_blocks) + 1.0
        if graph.side is not None:
            sides = graph.side[np.unique(self.labels, return_index=True)[1]]
            counts -= np.equal.outer(sides, sides)
        self.giving, self.taking = graph.strengths("out") + 1, graph.strengths("in") + 1
        totals = (np.bincount(self.labels, values) for values in (self.giving, self.taking))
        self.rates = counts / np.outer(*totals)

    def score(self, ends: Positions) -> Floats:
        sources, targets = ends.T
        rates = self.rates[self.labels[sources], self.labels[targets]]
        scores: Floats = self.giving[sources] * self.taking[targets] * rates
        return scores

    def best(self, n: int) -> tuple[Positions, Floats]:
        rows, directed = self.graph._adjacency.rows, self.graph.directed
        return best_expected(rows, directed, self.rates, self.labels, self.giving, self.taking, n, self.team)


def _scorer(graph: Graph, method: str, seed: int, team: Team, progress_end: float) -> _Blocks | _Neighbours:
    return (
        _Blocks(graph, seed, team, progress_end)
        if method == "block_model"
        else _Neighbours(graph, method, team)
    )


def _hold_out(graph: Graph, method: str, n_hidden: int, seed: int, team: Team) -> tuple[float | None, int]:
    random = np.random.default_rng(seed)
    if n_hidden == 0 or (unlinked := _draw_unlinked(graph, max(n_hidden, _LEAST_UNLINKED), random)) is None:
        return None, 0
    ends, hidden = graph.edges(), np.zeros(graph.n_edges, bool)
    hidden[random.choice(graph.n_edges, n_hidden, replace=False, shuffle=False)] = True
    sources, targets = ends[~hidden].T
    weights = graph.edge_weights()[~hidden] if graph.weighted else None
    rest = Adjacency.from_edges(sources, targets, weights, graph.n_nodes, team, mirror=not graph.directed)
    scorer = _scorer(graph._with(rest, graph.directed), method, seed, team, 1)
    linked, others = np.sort(scorer.score(ends[hidden])), np.sort(scorer.score(unlinked))
    wins = np.searchsorted(others, linked, "left") + np.searchsorted(others, linked, "right")
    return float(wins.mean() / (2 * len(others))), n_hidden


def _draw_unlinked(graph: Graph, n_pairs: int, random: np.random.Generator) -> Positions | None:
    """Draw pairs without an edge, across the sides if there are two. Nothing is rejected, however dense."""
    n, sources, targets = graph.n_nodes, graph._adjacency.sources(), graph.indices
    # Each node's possible targets are a run of `members`. Laid end to end, the runs number all pairs.
    if graph.side is None:
        members, firsts, widths = np.arange(n), np.zeros(n, np.int64), np.full(n, n - 1)
        places = targets - (targets > sources)
    else:
        members, n_left = np.argsort(graph.side, kind="stable"), np.count_nonzero(graph.side == 0)
        firsts, widths = np.where(graph.side, 0, n_left), np.where(graph.side, n_left, n - n_left)
        across = graph.side[sources] != graph.side[targets]
        sources, targets = sources[across], targets[across]
        places = np.argsort(members)[targets] - firsts[sources]
    starts = np.r_[0, np.cumsum(widths)]
    taken = starts[sources] + places
    if starts[-1] == len(taken):
        return None
    picks = np.sort(random.integers(starts[-1] - len(taken), size=n_pairs))
    picks += np.searchsorted(taken - np.arange(len(taken)), picks, "right")
    rows = np.searchsorted(starts, picks, "right") - 1
    columns = members[firsts[rows] + picks - starts[rows]]
    if graph.side is None:
        columns += columns >= rows
    return np.column_stack((rows, columns)).astype(np.int32)
