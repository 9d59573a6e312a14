"""The lowest eigenvectors of a normalised Laplacian, by LOBPCG (Knyazev, 2001).

Each round takes the best vectors in the span of the last ones, their last steps and their residuals. Where
a walk mixes well, the residuals go through a Chebyshev polynomial, so one round does the work of several.
Once the eigenvalues prove to be small, they go through an approximate inverse instead, and then meshes and
roads take tens of rounds rather than thousands.
"""

import math
from typing import NamedTuple

import numpy as np

from moiety.core._team import Team
from moiety.core.arrays import Floats, Positions
from moiety.core.checks import check_number
from moiety.core.errors import ConvergenceError, InputError
from moiety.cuts._elimination import Factor
from moiety.cuts._laplacian import fill_random
from moiety.cuts._vectors import combine_rows, dot_rows
from moiety.cuts.levels import Level

# On a larger matrix LAPACK would start threads, which change the bits.
_DENSE_NODES = 64
# Wider blocks take fewer rounds, but a round's cost grows with the square of the width.
_BLOCK = 4

_SLOW_EIGENVALUE = 0.05
# With more arcs to a node than a planar graph can have, factoring costs about as much as this many rounds.
_PLANAR_DEGREE, _PATIENCE = 6, 9
# With this few, a walk is slow and the factor cheap, so it is made at once.
_TREELIKE_DEGREE = 2.75
_MOST_ROUNDS, _MOST_STALLS = 20_000, 12
_LEAST_TOLERANCE = 1e-8
_ROUNDING = 1e-14
# Squared lengths, relative to what they came from, below which a direction is mostly rounding.
_DEPENDENT, _SPENT = 1e-6, 1e-10
_MOST_DRIFT = 1e4

_PRODUCT = np.array([1.0, 0.0])
_TOP_MARGIN = 1.2


class _Filter(NamedTuple):
    """(T(s) - T(pole)) / (s - pole) for one of Chebyshev's T, which is like 1 / (pole - s) on [-1, 1].

    T's degree is odd, so that it stays positive where the spectrum runs past its estimated top.
    """

    pole: float
    polynomial: Floats

    @classmethod
    def of(cls, chebyshev: list[float], pole: float) -> "_Filter":
        return cls(pole, np.polydiv(chebyshev, [1, -pole])[0].astype(np.float64))


# By round. The first go without, to find the top, and a high degree pays only where many rounds are needed.
_FILTERS = (
    *[None] * 3,
    *[_Filter.of([16, 0, -20, 0, 5, 0], 1.04)] * 4,
    _Filter.of([256, 0, -576, 0, 432, 0, -120, 0, 9, 0], 1.006),
)


def check_tolerance(tol: object) -> float:
    tol = check_number(tol, "tol", positive=True, below=1)
    if tol < _LEAST_TOLERANCE:
        raise InputError(f"`tol=` cannot be below {_LEAST_TOLERANCE:g}, where rounding hides the error")
    return tol


def lowest_eigenvectors(
    level: Level, components: Positions, count: int, tol: float, seed: int, team: Team, share: float = 1.0
) -> tuple[Floats, Floats]:
    """Return the lowest `count` eigenvalues, and their unit eigenvectors as rows.

    The first are the 0 of each component, and `count` asks for more than those. No volume may be 0.
    Progress rises to `share`.
    """
    n, volumes, n_found = level.n_nodes, level.volumes, int(components.max()) + 1
    values, vectors = np.zeros(count), np.zeros((count, n))
    if n_found == 1:
        np.sqrt(volumes / volumes.sum(), out=vectors[0])
    else:
        shares = volumes / np.bincount(components, volumes)[components]
        vectors[components, np.arange(n)] = np.sqrt(shares)
    solver = _Solver(level, tol, seed, team)
    if n <= _DENSE_NODES:
        values[n_found:], vectors[n_found:] = solver.solve_densely(vectors[:n_found], count - n_found)
        return values, vectors
    while n_found < count:
        width = math.ceil((count - n_found) / math.ceil((count - n_found) / _BLOCK))
        block = slice(n_found, n_found + width)
        values[block], vectors[block] = solver.solve(vectors[:n_found], width, share / (count - 1))
        n_found += width
    return values, vectors


class _Solver:
    def __init__(self, level: Level, tol: float, seed: int, team: Team) -> None:
        graph = level.graph
        self.rows, self.tol, self.seed, self.team = level.rows, tol, seed, team
        self.roots, self.laplacian = level.roots, level.laplacian(team)
        self.patience = 0 if len(graph.indices) <= _PLANAR_DEGREE * graph.n_nodes else _PATIENCE
        self.factor: Factor | None = None
        if graph.n_nodes > _DENSE_NODES and len(graph.indices) <= _TREELIKE_DEGREE * graph.n_nodes:
            self.factor = Factor(self.rows, self.roots, seed, team)
        self.top, self.drift = 0.0, 1.0

    def solve_densely(self, known: Floats, width: int) -> tuple[Floats, Floats]:
        matrix = np.eye(known.shape[1])
        self.laplacian.apply(_PRODUCT, matrix, matrix)
        # No eigenvalue is above 2, so this puts the known vectors last.
        values, vectors = np.linalg.eigh(matrix + 3 * known.T @ known)
        return values[:width], vectors.T[:width]

    def solve(self, known: Floats, width: int, share_each: float) -> tuple[Floats, Floats]:
        """Return the lowest `width` eigenpairs that are orthogonal to the `known` vectors."""
        # The vectors, their last steps and their residuals; then the Laplacian times each of those.
        # Lazily zeroed pages would be read before they are written, and so fault twice.
        basis = np.full((6 * width, known.shape[1]), 0.0)
        vectors, residuals = basis[:width], basis[2 * width : 3 * width]
        fill_random(residuals, self.seed, len(known))
        # The inverse gives a head start, but could turn several vectors the same way.
        if self.factor is not None and width == 1:
            self._project(residuals, known)
            self.factor.solve(residuals)
        values = self._improve(basis, known)
        lowest, n_stalls = math.inf, 0
        for done in range(1, _MOST_ROUNDS):
            if self.factor is None and done >= self.patience and values[-1] < _SLOW_EIGENVALUE:
                self.factor = Factor(self.rows, self.roots, self.seed, self.team)
            # What lies along an inexact known vector would never shrink, and the inverse would magnify it.
            if len(known) > 1 or self.factor is not None:
                self._project(residuals, known)
            error = self._precondition(residuals, basis[5 * width :], values, done)
            if error <= self.tol:
                return values, vectors
            solved = width * max(math.log(error) / math.log(self.tol), 0)
            self.team.advance(max(self.team.fraction, (len(known) - 1 + solved) * share_each))
            values = self._improve(basis, known)
            # Only rounding can keep the eigenvalues from falling, and then no round will do better.
            total = values.sum()
            lowest, n_stalls = min(lowest, total), n_stalls + (total >= lowest)
            if n_stalls == _MOST_STALLS:
                return values, vectors
        raise ConvergenceError(f"the eigenvectors did not reach `tol=` in {_MOST_ROUNDS:,} rounds")

    def _improve(self, basis: Floats, known: Floats) -> Floats:
        """Replace the vectors by the best in the basis's span, and return their Rayleigh quotients."""
        width = len(basis) // 6
        removed = self._project(basis[2 * width : 3 * width], known)
        # Images are updated along with their vectors, and drift from them by rounding.
        first, self.drift = (0, 1.0) if self.drift > _MOST_DRIFT else (2 * width, self.drift)
        self.laplacian.apply(_PRODUCT, basis[first : 3 * width], basis[3 * width + first :])
        products = dot_rows(basis[: 3 * width], basis, self.team, symmetric=True)
        # A residual that was nearly all removed is rounding, which may lie along the known vectors again.
        spent = 2 * width + np.flatnonzero(products.diagonal()[2 * width :] < _SPENT * removed)
        products[spent, spent] = 0
        values, factors, magnification = _best_combinations(products, width)
        self.drift *= magnification
        combine_rows(factors, basis, basis[: 5 * width], self.team)
        self.top = min(max(self.top, _TOP_MARGIN * values[-1]), 2)
        return values[:width]

    def _precondition(self, residuals: Floats, spare: Floats, values: Floats, done: int) -> float:
        """Return the largest residual, in the norm of the inverse and relative to its eigenvalue."""
        sizes = np.maximum(values, _ROUNDING)
        if self.factor is None:
            # No eigenvalue of what is left is lower, so this bounds the inverse.
            squares = dot_rows(residuals, residuals, self.team, symmetric=True).diagonal() / sizes
        else:
            spare[:] = residuals
            self.factor.solve(residuals)
            squares = dot_rows(spare, residuals, self.team, symmetric=True).diagonal()
        # Rounding hides an error this small, and an eigenvalue cannot be further off than its own size.
        settled = (squares <= _ROUNDING / 100) | (values <= _ROUNDING)
        error = math.sqrt(np.where(settled, 0, squares / sizes).max())
        chosen = _FILTERS[min(done, len(_FILTERS) - 1)]
        if self.factor is None and chosen and error > self.tol and self.top > values[-1]:
            # This takes the highest eigenvalue sought to the pole, and the top of the spectrum to -1.
            slope = -(chosen.pole + 1) / (self.top - values[-1])
            self.laplacian.apply(
                chosen.polynomial, residuals, residuals, chosen.pole - slope * values[-1], slope
            )
        return error

    def _project(self, rows: Floats, known: Floats) -> Floats:
        """Remove the rows' parts along the known vectors, and return those parts' squared lengths."""
        parts = dot_rows(rows, known, self.team)
        combine_rows(-parts, known, rows, self.team, add=True)
        squares: Floats = np.square(parts).sum(1)
        return squares


def _best_combinations(products: Floats, width: int) -> tuple[Floats, Floats, float]:
    """Return the Ritz values, the factors for the next basis, and how much those can magnify an error."""
    size = 3 * width
    overlaps, energies = products[:, :size], products[:, size:]
    lengths = np.sqrt(overlaps.diagonal())
    scales = 1 / np.where(lengths > 0, lengths, np.inf)
    spreads, axes = np.linalg.eigh(overlaps * scales * scales[:, None])
    n_dependent = spreads.searchsorted(_DEPENDENT)
    axes = axes[:, n_dependent:] * scales[:, None] / np.sqrt(spreads[n_dependent:])
    values, best = np.linalg.eigh(axes.T @ energies @ axes)
    best = (axes @ best[:, :width]).T
    factors = np.zeros((5, width, 2 * size))
    factors[0, :, :size] = factors[2, :, size:] = factors[3, :, size:] = best
    factors[1, :, width:size] = factors[4, :, size + width :] = best[:, width:]
    factors[2, :, :size] = -values[:width, None] * best
    return values, factors.reshape(5 * width, -1), spreads[n_dependent] ** -0.5


def rising_order(keys: Floats) -> Positions:
    """Sort positions by key, with ties broken the same way on every machine.

    Each key gives up its last bits to its position. NumPy sorts that ten times as fast as a stable argsort.
    """
    mask = (1 << len(keys).bit_length()) - 1
    tagged = keys.view(np.int64) & ~mask | np.arange(len(keys))
    tagged.view(np.float64).sort()
    return (tagged & mask).astype(np.int32)
