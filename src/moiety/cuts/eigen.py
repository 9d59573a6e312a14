"""The lowest eigenvectors of a normalised Laplacian, by LOBPCG (Knyazev, 2001).

Each round takes the best vectors in the span of the last ones, their last steps and their residuals. That is
quick where a walk mixes well. Once the eigenvalues prove to be small, the residuals go through an approximate
inverse, and then meshes and roads take tens of rounds rather than thousands.
"""

import math

import numpy as np

from moiety.core._team import Team
from moiety.core.arrays import Floats, Positions
from moiety.core.checks import check_number
from moiety.core.errors import ConvergenceError, InputError
from moiety.cuts._elimination import Factor
from moiety.cuts._laplacian import Laplacian, fill_random
from moiety.cuts._vectors import combine_rows, dot_rows
from moiety.cuts.levels import Level

# LAPACK sees no matrix of a higher order than these allow, as it would start threads that change the bits.
_DENSE_NODES = 64
_BLOCK = 16

_SLOW_EIGENVALUE = 0.05
# With more arcs to a node than a planar graph can have, factoring costs about as much as this many rounds.
_PLANAR_DEGREE, _PATIENCE = 6, 30
_REFRESH_ROUNDS = 64
_MOST_ROUNDS = 20_000
_LEAST_TOLERANCE = 1e-8
_ROUNDING = 1e-15
_DEPENDENT = 1e-10


def check_tolerance(tol: object) -> float:
    tol = check_number(tol, "tol", positive=True, below=1)
    if tol < _LEAST_TOLERANCE:
        raise InputError(f"`tol=` cannot be below {_LEAST_TOLERANCE:g}, where rounding hides the error")
    return tol


def lowest_eigenvectors(
    level: Level, components: Positions, count: int, tol: float, seed: int, team: Team
) -> tuple[Floats, Floats]:
    """Return `count` eigenvalues, rising, and their unit eigenvectors as rows.

    The first are the 0 of each component, and `count` asks for more than those. No volume may be 0.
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
        values[block], vectors[block] = solver.solve(vectors[:n_found], width, count)
        n_found += width
    return values, vectors


class _Solver:
    def __init__(self, level: Level, tol: float, seed: int, team: Team) -> None:
        graph, volumes = level.graph, level.volumes
        self.rows, self.tol, self.seed, self.team = level.rows, tol, seed, team
        self.roots = np.sqrt(volumes)
        diagonal = self.rows.row_sums(team, 1, True) if graph.n_loops else volumes
        self.laplacian = Laplacian(self.rows, 1 / self.roots, diagonal, team)
        self.patience = 0 if len(graph.indices) <= _PLANAR_DEGREE * graph.n_nodes else _PATIENCE
        self.factor: Factor | None = None

    def solve_densely(self, known: Floats, width: int) -> tuple[Floats, Floats]:
        n = known.shape[1]
        matrix = np.empty((n, n))
        self.laplacian.multiply(np.eye(n), matrix)
        # No eigenvalue is above 2, so this puts the known vectors last.
        values, vectors = np.linalg.eigh(matrix + 3 * known.T @ known)
        return values[:width], vectors.T[:width]

    def solve(self, known: Floats, width: int, count: int) -> tuple[Floats, Floats]:
        """Return the lowest `width` eigenpairs that are orthogonal to the `known` vectors."""
        # The vectors, their last steps and their residuals; then the Laplacian times each of those.
        basis = np.zeros((6 * width, known.shape[1]))
        vectors, residuals = basis[:width], basis[2 * width : 3 * width]
        values = np.ones(width)
        fill_random(residuals, self.seed, len(known))
        for done in range(_MOST_ROUNDS):
            if self.factor is None and done >= self.patience and values[-1] < _SLOW_EIGENVALUE:
                self.factor = Factor(self.rows, self.roots, self.seed, self.team)
            self._precondition(residuals, known)
            # Images are updated along with their vectors, and drift from them by rounding.
            first = 0 if done % _REFRESH_ROUNDS == _REFRESH_ROUNDS - 1 else 2 * width
            self.laplacian.multiply(basis[first : 3 * width], basis[3 * width + first :])
            products = dot_rows(basis[: 3 * width], basis, self.team, symmetric=True)
            if done:
                error = self._error(products, values)
                if error <= self.tol:
                    return values, vectors
                share = max(math.log(error) / math.log(self.tol), 0)
                self.team.advance(max(self.team.fraction, (len(known) - 1 + share * width) / (count - 1)))
            values, factors = _best_combinations(products, width)
            combine_rows(factors, basis, basis[: 5 * width], self.team)
        raise ConvergenceError(f"the eigenvectors did not reach `tol=` in {_MOST_ROUNDS:,} rounds")

    def _precondition(self, residuals: Floats, known: Floats) -> None:
        if self.factor is not None:
            # The inverse would magnify whatever is left of a known vector that is not exact.
            if len(known) > 1:
                self._project(residuals, known)
            self.factor.solve(residuals)
        self._project(residuals, known)

    def _project(self, rows: Floats, known: Floats) -> None:
        combine_rows(-dot_rows(rows, known, self.team), known, rows, self.team, add=True)

    def _error(self, products: Floats, values: Floats) -> float:
        """Return the largest residual, in the norm of the inverse and relative to its eigenvalue."""
        width = len(values)
        squares = products.diagonal(5 * width) - values * products.diagonal(2 * width)[:width]
        sizes = np.maximum(values, _ROUNDING)
        if self.factor is None:
            # No eigenvalue of what is left is lower, so this bounds the inverse.
            squares = products.diagonal()[2 * width :] / sizes
        # Rounding hides an error this small, and an eigenvalue cannot be further off than its own size.
        settled = (squares <= _ROUNDING / 100) | (values <= _ROUNDING)
        return math.sqrt(np.where(settled, 0, squares / sizes).max())


def _best_combinations(products: Floats, width: int) -> tuple[Floats, Floats]:
    """Return the Ritz values, and the factors that make the next basis, up to its last block of images."""
    size = 3 * width
    overlaps, energies = products[:, :size], products[:, size:]
    lengths = np.sqrt(overlaps.diagonal())
    scales = 1 / np.where(lengths > 0, lengths, np.inf)
    spreads, axes = np.linalg.eigh(overlaps * scales * scales[:, None])
    n_dependent = spreads.searchsorted(_DEPENDENT)
    axes = axes[:, n_dependent:] * scales[:, None] / np.sqrt(spreads[n_dependent:])
    values, best = np.linalg.eigh(axes.T @ energies @ axes)
    values, best = values[:width], (axes @ best[:, :width]).T
    factors = np.zeros((5, width, 2 * size))
    factors[0, :, :size] = factors[2, :, size:] = factors[3, :, size:] = best
    factors[1, :, width:size] = factors[4, :, size + width :] = best[:, width:]
    factors[2, :, :size] = -values[:, None] * best
    return values, factors.reshape(5 * width, -1)
