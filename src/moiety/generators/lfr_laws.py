"""The laws of degree and community size in the LFR benchmark, and the conflicts between them."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from moiety.core.arrays import Array, Floats, Positions
from moiety.core.checks import MAX_NODES, check_integer, check_number, check_probability
from moiety.core.errors import InputError

# Steeper powers of a degree would underflow.
_STEEPEST = 30
# A hub may need one of the rare communities near the largest size.
_SIZE_DRAWS = 64


def round_in_turn(amounts: Floats, start: float = 0.5) -> Positions:
    """Round each amount up or down, carrying the error on, so that every run keeps its sum to within 1."""
    whole = np.floor(amounts)
    carried = np.floor(np.cumsum(amounts - whole) + start)
    rounded: Positions = (whole + np.diff(carried, prepend=0)).astype(np.int32)
    return rounded


class Laws:
    """Checked parameters, with the defaults filled in."""

    def __init__(
        self,
        n: int,
        mu: float,
        mean_degree: float,
        max_degree: int | None,
        degree_exponent: float,
        min_size: int | None,
        max_size: int | None,
        size_exponent: float,
        n_overlapping: int,
        memberships: int,
    ) -> None:
        self.n = n = check_integer(n, "n", 2, MAX_NODES)
        self.mu = check_probability(mu, "mu")
        self.n_overlapping = check_integer(n_overlapping, "n_overlapping", 0, n)
        self.memberships = check_integer(memberships, "memberships", 2, n)
        self.n_seats = n + self.n_overlapping * (self.memberships - 1)
        if self.n_seats > MAX_NODES:
            raise InputError(f"`n_overlapping=` and `memberships=` make more than {MAX_NODES:,} memberships")
        mean = check_number(mean_degree, "mean_degree")
        if not 1 <= mean <= n - 1:
            raise InputError(f"`mean_degree=` must be from 1 to {n - 1:,} for {n:,} nodes, not {mean:g}")
        if max_degree is None:
            max_degree = max(min(round(2.5 * mean), n // 4), math.ceil(mean))
        self.max_degree = check_integer(max_degree, "max_degree", 1, n - 1)
        self._set_degrees(mean, check_number(degree_exponent, "degree_exponent", below=_STEEPEST))
        self._set_sizes(mean, min_size, max_size)
        self._check_room()
        exponent = check_number(size_exponent, "size_exponent", below=_STEEPEST)
        self._sizes = np.arange(self.min_size, self.max_size + 1)
        self._size_odds = np.cumsum((self._sizes / self.min_size) ** -exponent)

    def _set_degrees(self, mean: float, exponent: float) -> None:
        """Cut the law off below, keeping just enough of its lowest degree to give the mean."""
        if mean > self.max_degree:
            raise InputError(f"`mean_degree={mean:g}` is above `max_degree={self.max_degree}`")
        degrees = np.arange(self.max_degree, 0, -1)
        odds = degrees**-exponent
        surplus = np.cumsum(odds * (degrees - mean))
        if surplus[-1] > 0:
            raise InputError(
                f"`max_degree={self.max_degree}` and `degree_exponent={exponent:g}` give a mean degree of at "
                f"least {mean + surplus[-1] / odds.sum():.4g}, which is above `mean_degree={mean:g}`"
            )
        last = int(np.argmax(surplus <= 0))
        if last:
            odds[last] = surplus[last - 1] / (mean - degrees[last])
        self._degrees = degrees[: last + 1].astype(np.int32)
        self._degree_chances = odds[: last + 1] / odds[: last + 1].sum()

    def _set_sizes(self, mean: float, min_size: int | None, max_size: int | None) -> None:
        # The fewest and the most links that a node has inside one community.
        lowest = self._degrees[-1] // (self.memberships if self.n_overlapping else 1)
        highest = math.ceil(self.max_degree / (self.memberships if self.n_overlapping == self.n else 1))
        fewest, most = math.floor(self.inside(lowest)), math.ceil(self.inside(highest))
        if min_size is not None:
            min_size = check_integer(min_size, "min_size", 1, self.n)
        if max_size is None:
            needed = max(most + 1, min_size or math.ceil(mean))
            max_size = max(min(2 * self.max_degree, self.n // 3), min(3 * needed // 2, self.n))
        self.max_size = check_integer(max_size, "max_size", 1, self.n)
        self.min_size = min_size or min(max(math.ceil(mean), fewest + 1), self.max_size)
        if self.min_size > self.max_size:
            raise InputError(f"`min_size={min_size}` is above `max_size={max_size}`")
        if most >= self.max_size:
            raise InputError(
                f"at `mu={self.mu:g}`, a node of `max_degree={self.max_degree}` has {most:,} links inside "
                f"its community, which `max_size={max_size}` cannot hold"
            )
        if fewest >= self.min_size:
            raise InputError(
                f"at `mu={self.mu:g}` and `mean_degree={mean:g}`, every node has at least {fewest:,} links "
                f"inside its community, which `min_size={min_size}` cannot hold"
            )

    def _check_room(self) -> None:
        needed = (self.memberships if self.n_overlapping else 1) + (self.mu > 0)
        self._fewest = max(-(-self.n_seats // self.max_size), needed)
        self._most = self.n_seats // self.min_size
        if self._most < needed:
            cause = "`memberships=`" if self.n_overlapping else "`mu=` above 0"
            raise InputError(
                f"{cause} needs {needed:,} communities, but `n={self.n}` and `min_size={self.min_size}` "
                f"leave room for {self._most:,}"
            )
        if self._most < self._fewest:
            raise InputError(
                f"no sizes from `min_size={self.min_size}` to `max_size={self.max_size}` add up to "
                f"{self.n_seats:,}"
            )

    def inside(self, links: Any) -> Any:
        """Return how many of these links stay in the community, without a float's stray last digit."""
        return np.round((1 - self.mu) * links, 9)

    def draw_degrees(self, random: np.random.Generator) -> Positions:
        return random.permutation(np.repeat(self._degrees, random.multinomial(self.n, self._degree_chances)))

    def draw_sizes(self, needs: Positions, random: np.random.Generator) -> Array:
        """Return falling sizes with a seat for each membership, given their falling numbers of links."""
        for _ in range(_SIZE_DRAWS):
            sizes = self._any_sizes(random)
            starts = np.cumsum(sizes) - sizes
            if not len(cramped := starts[needs[starts] >= sizes]):
                return sizes
        need = needs[cramped[0]]
        raise InputError(
            f"communities of over {need:,} nodes hold {cramped[0]:,} members, and must hold "
            f"{np.count_nonzero(needs >= need):,}: raise `min_size=` or `max_size=`, or lower `max_degree=` "
            "or `size_exponent=`"
        )

    def _any_sizes(self, random: np.random.Generator) -> Array:
        draws = random.random(self._most) * self._size_odds[-1]
        sizes = self._sizes[np.searchsorted(self._size_odds, draws)]
        count = int(np.searchsorted(np.cumsum(sizes) - sizes // 2, self.n_seats))
        sizes = sizes[: max(count, self._fewest)]
        if missing := self.n_seats - int(sizes.sum()):
            room = self.max_size - sizes if missing > 0 else sizes - self.min_size
            sizes += np.sign(missing) * round_in_turn(room * abs(missing) / room.sum())
        return -np.sort(-sizes)
