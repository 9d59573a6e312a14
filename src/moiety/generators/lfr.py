"""The LFR benchmark: power-law degrees, and planted communities of power-law sizes."""

from __future__ import annotations

import numpy as np

from moiety.core._labels import number_by_size
from moiety.core._team import Team
from moiety.core.adjacency import Adjacency
from moiety.core.arrays import Array, Floats, Offsets, Positions
from moiety.core.checks import check_number, check_probability, seed_or_new
from moiety.core.cover import Cover
from moiety.core.errors import InputError
from moiety.core.graph import Graph
from moiety.core.names import Names
from moiety.core.progress import Progress
from moiety.core.report import Report
from moiety.core.results import Partition
from moiety.core.threads import start_team
from moiety.generators._stubs import fit_weights, match_stubs, take_seats
from moiety.generators.lfr_laws import Laws, round_in_turn

_MIXING_ERROR = 0.01
_MOST_LOST = 0.1
_WEIGHT_ROUNDS = 24
# A small graph can be unlucky, and is drawn again. A large one that fails would fail again.
_MOST_DRAWS = 50
_REDRAWN_STUBS = 1_000_000


def lfr(
    n: int,
    mu: float,
    *,
    mean_degree: float = 20,
    max_degree: int | None = None,
    degree_exponent: float = 2.0,
    min_size: int | None = None,
    max_size: int | None = None,
    size_exponent: float = 1.0,
    directed: bool = False,
    weighted: bool = False,
    weight_mu: float | None = None,
    weight_exponent: float | None = None,
    n_overlapping: int = 0,
    memberships: int = 2,
    seed: int | None = None,
    n_threads: int | None = None,
    progress: Progress = None,
) -> tuple[Graph, Partition | Cover]:
    """Return an LFR benchmark graph and its communities, in O(n + m) time.

    The model is that of Lancichinetti, Fortunato and Radicchi (2008), and of Lancichinetti and Fortunato
    (2009). The graph is simple, and the share of its edges that join nodes with no common community is
    within 0.01 of `mu`. `graph.report` has the measured share, and the seed that generates it again.

    Parameters
    ----------
    mean_degree, max_degree, degree_exponent
        The law of degrees, or of in-degrees if `directed`. `max_degree` defaults to 2.5 times the mean.
    min_size, max_size, size_exponent
        The law of community sizes: by default, from the mean degree to twice `max_degree`. On a small graph
        both maxima default to less.
    weighted, weight_mu, weight_exponent
        A node's strength is near its degree to the power `weight_exponent` (1.5), and the share `weight_mu`
        (`mu`) of all weight lies between communities. Giving either makes the graph weighted.
    n_overlapping, memberships
        This many nodes each divide their links among this many communities. The truth is then a `Cover`.

    >>> graph, truth = lfr(1000, 0.3, seed=1)
    >>> sources, targets = truth.labels[graph.edges()].T
    >>> round(float((sources != targets).mean()), 2)
    0.3
    """
    degree_law, size_law = (mean_degree, max_degree, degree_exponent), (min_size, max_size, size_exponent)
    laws = Laws(n, mu, *degree_law, *size_law, n_overlapping, memberships)
    weighted = weighted or weight_mu is not None or weight_exponent is not None
    weight_mu = laws.mu if weight_mu is None else check_probability(weight_mu, "weight_mu")
    power = 1.5 if weight_exponent is None else check_number(weight_exponent, "weight_exponent", below=8)
    if laws.mu in (0, 1) and weight_mu != laws.mu:
        raise InputError(f"`mu={laws.mu:g}` leaves no edges that could give `weight_mu={weight_mu:g}`")
    seed = seed_or_new(seed)
    with start_team(n_threads, progress, "Generating") as team:
        random = np.random.default_rng(seed)
        n_draws = min(1 + int(_REDRAWN_STUBS / laws.n / mean_degree), _MOST_DRAWS)
        for draws_left in reversed(range(n_draws)):
            try:
                draft = _Draft(laws, bool(directed), random, team)
                break
            except InputError:
                if not draws_left:
                    raise
        ends = np.concatenate(draft.layers)
        weights = draft.weights(ends, weight_mu, power) if weighted else None
        del draft.layers
        team.advance(0.7)
        adjacency = Adjacency.from_edges(ends[:, 0], ends[:, 1], weights, laws.n, team, mirror=not directed)
    names = Names(laws.n)
    return Graph(adjacency, names, bool(directed), Report(seed=seed, notes=draft.notes)), draft.truth(names)


def _falling_order(values: Positions) -> Offsets:
    # NumPy sorts 16-bit keys in linear time.
    keys = values.max() - values
    return np.argsort(keys.astype(np.uint16) if values.max() < 2**16 else keys, kind="stable")


class _Draft:
    """One draw of the communities and the edges. Raises `InputError` if it misses the parameters.

    A seat is one node's place in one community. In a directed graph, degrees are in-degrees.
    """

    def __init__(self, laws: Laws, directed: bool, random: np.random.Generator, team: Team) -> None:
        self.laws, self.directed, self.random, self.team = laws, directed, random, team
        degrees = laws.draw_degrees(random)
        self.counts = np.ones(laws.n, np.int32)
        self.owners = np.arange(laws.n, dtype=np.int32)
        self.firsts: Offsets | None = None
        links = degrees
        if laws.n_overlapping:
            self.counts[random.choice(laws.n, laws.n_overlapping, replace=False)] = laws.memberships
            self.owners = np.repeat(self.owners, self.counts)
            self.firsts = np.r_[0, np.cumsum(self.counts, dtype=np.int64)]
            links = round_in_turn((degrees / self.counts)[self.owners])
        self._seat(links)
        if not laws.n_overlapping:
            self._check_balance()
        team.advance(max(team.fraction, 0.2))
        within, lost = self._wire_within()
        team.advance(max(team.fraction, 0.4))
        between = self._wire_between(lost)
        self._judge(len(within), len(between), int(degrees.sum()) // (1 if directed else 2))
        self.layers = within, between

    def _key(self) -> int:
        return int(self.random.integers(2**63))

    def _seat(self, links: Positions) -> None:
        """Choose the communities. `nodes`, `links` and `inside` then list the seats by community."""
        # Rounding among nodes of one degree keeps the mean of the nodes' own mixings right too.
        rows = _falling_order(links)
        inside = round_in_turn(self.laws.inside(links[rows]), self.random.random())
        order = _falling_order(inside)
        rows, inside = rows[order], inside[order]
        self.sizes = self.laws.draw_sizes(inside, self.random)
        self.starts = np.r_[0, np.cumsum(self.sizes)]
        seats = np.repeat(np.arange(len(self.sizes), dtype=np.int32), self.sizes)
        nodes = self.owners[rows]
        labels = take_seats(seats, self.sizes, inside, nodes, self.firsts, rows, self._key(), self.team)
        if labels is None:
            raise InputError(
                f"too few communities are large enough for `memberships={self.laws.memberships}`: "
                "lower it, `n_overlapping=` or `max_size=`"
            )
        self.labels = labels
        order = _falling_order(len(self.sizes) - seats)
        self.nodes, self.links, self.inside = nodes[order], links[rows[order]], inside[order]

    def _even_out(self) -> None:
        """Let communities with an odd number of stubs trade one in or out, as many one way as the other."""
        odd = np.flatnonzero(np.add.reduceat(self.inside, self.starts[:-1]) % 2)
        last = self.starts[odd + 1] - 1
        has_room = self.inside[last] < np.minimum(self.links[last], self.sizes[odd] - 1)
        gaining = np.flatnonzero(has_room)[: len(odd) // 2]
        self.inside[last[gaining]] += 1
        self.inside[self.starts[np.delete(odd, gaining)[: len(gaining)]]] -= 1

    def _spread(self, stubs: Positions) -> Floats:
        """Share each community's stubs evenly among its members, of whom some are only part there."""
        parts = 1 / self.counts[self.nodes]
        totals, wholes = (np.add.reduceat(a, self.starts[:-1], dtype=np.float64) for a in (stubs, parts))
        spread: Floats = parts * np.repeat(totals / wholes, self.sizes)
        return spread

    def _check_balance(self) -> None:
        """A community with over half of the outside stubs cannot place them, which is quick to foresee."""
        outside = np.add.reduceat(self.links - self.inside, self.starts[:-1], dtype=np.int64)
        total = int(outside.sum())
        self._mixing(int(self.inside.sum()), min(total, 2 * (total - int(outside.max()))))

    def _wire_within(self) -> tuple[Positions, Positions]:
        """Return the edges, and the stubs that each node has left."""
        if self.directed:
            sent, received = round_in_turn(self._spread(self.inside)), self.inside
        else:
            self._even_out()
            sent, received = self.inside, None
        rule = self.firsts, None if self.firsts is None else self.labels, False
        return match_stubs(
            self.nodes, self.starts, sent, received, *rule, self.laws.n, self._key(), self.team
        )[:2]

    def _wire_between(self, lost: Positions) -> Positions:
        n, mu = self.laws.n, self.laws.mu
        outside = np.bincount(self.nodes, self.links - self.inside, n).astype(np.int32)
        # A node that lost links inside gives up as large a share of those outside, so its mixing stays.
        short = np.flatnonzero(lost)
        outside[short] = round_in_turn(np.maximum(outside[short] - lost[short] * mu / max(1 - mu, 1e-9), 0))
        if self.directed:
            shares = np.bincount(self.nodes, self._spread(self.links), n)
            sent, received = round_in_turn(shares * (outside.sum() / shares.sum())), outside
        else:
            sent, received = outside, None
        nodes, rule = np.arange(n, dtype=np.int32), (self.firsts, self.labels, True)
        return match_stubs(nodes, np.array([0, n]), sent, received, *rule, n, self._key(), self.team)[0]

    def _mixing(self, n_within: int, n_between: int) -> float:
        mixing = n_between / max(n_within + n_between, 1)
        if abs(mixing - self.laws.mu) > _MIXING_ERROR:
            raise InputError(
                f"`mu={self.laws.mu:g}` is out of reach: {self.laws.n:,} nodes in {len(self.sizes):,} "
                f"communities allow {mixing:.3f}; raise `n=` or lower `max_size=`"
            )
        return mixing

    def _judge(self, n_within: int, n_between: int, n_drawn: int) -> None:
        n_edges, mixing = n_within + n_between, self._mixing(n_within, n_between)
        if n_edges < (1 - _MOST_LOST) * n_drawn:
            raise InputError(
                f"the communities have room for only {n_edges / n_drawn:.0%} of the edges: "
                "lower `max_degree=` or `mean_degree=`, or change `min_size=` and `max_size=`"
            )
        self.notes: tuple[str, ...] = (f"measured mixing {mixing:.4f}",)
        if n_edges < n_drawn:
            self.notes += (f"edges that found no room: {n_drawn - n_edges:,}",)

    def weights(self, ends: Positions, weight_mu: float, power: float) -> Floats:
        """Fit the edges within communities, and those between, to their shares of each node's strength."""
        n = self.laws.n
        sent, received = (np.bincount(column, minlength=n) for column in ends.T)
        strengths: Array = received**power if self.directed else (sent + received) ** power
        total = strengths.sum() / (1 if self.directed else 2)
        if self.directed:
            strengths = np.r_[sent**power * (total / (sent**power).sum()), strengths]

        def fit(layer: Positions, team: Team) -> Floats:
            return fit_weights(layer, strengths, len(strengths) - n, _WEIGHT_ROUNDS, team)

        fits = self.team.map(fit, list(self.layers), 8 * _WEIGHT_ROUNDS * len(ends), 0.7)
        shares = zip(fits, (1 - weight_mu, weight_mu), strict=True)
        return np.concatenate([part * (share * total / part.sum()) for part, share in shares if len(part)])

    def truth(self, names: Names) -> Partition | Cover:
        if self.firsts is None:
            return Partition._numbered(names, self.labels)
        number_by_size(self.labels)
        rows = np.sort(self.owners.astype(np.int64) << 32 | self.labels)
        return Cover(names, self.owners, (rows & 0xFFFFFFFF).astype(np.int32), 1 / self.counts[self.owners])
