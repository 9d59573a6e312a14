"""The flow solver: where a walker with teleportation spends its time."""

import math
from collections.abc import Callable

import numpy as np

from moiety.core._team import Team
from moiety.core.adjacency import Adjacency
from moiety.core.arrays import Floats
from moiety.core.errors import ConvergenceError
from moiety.core.graph import Graph
from moiety.ranking._directed import solve_directed
from moiety.ranking._symmetric import solve_symmetric

_LEAST_RESIDUAL = 2e-16
# Conjugate gradients weigh nodes by strength, and lose sight of those that are far weaker than the rest.
_WIDEST_STRENGTHS = 1e12
_EXTREME = 1e100
_MOST_ROUNDS = 100_000


def stationary_flow(graph: Graph, landing: Floats, damping: float, tol: float, team: Team) -> Floats:
    """Return the stationary distribution, within `tol` in L1, of a walk that teleports to `landing`.

    The walker follows an out-link with probability `damping`, and always teleports from a dangling node.
    The result is y = landing + damping * T'y, normalised. If r is the residual, the error in y is at most
    |r| / (1 - damping), and normalising at most doubles its share.
    """
    if damping < tol / 2:
        return landing

    def solve(residual: float, rounds: int) -> Floats | None:
        visits = (
            None if graph.directed else _visits_if_symmetric(graph, landing, damping, residual, rounds, team)
        )
        return _visits(graph, landing, damping, residual, rounds, team) if visits is None else visits

    return _normalised(solve, damping, tol)


def stationary_with_leaks(
    links: Adjacency,
    landing: Floats,
    strengths: Floats,
    leaks: Floats,
    tolerance: Callable[[float], float],
    team: Team,
) -> Floats:
    """Return the stationary distribution where each node teleports as if by one more link, of weight `leaks`.

    Both are in the links' scaled unit. `tolerance` is given the least probability of teleporting.
    """
    totals = strengths + leaks
    damping = float(np.max(strengths / totals))
    # The solver's rate for each unit of weight is damping / strength, which this makes 1 / total.
    inflated, in_links = damping * totals, links.transpose(team)
    if in_links.weights is not None:
        in_links = Adjacency(
            in_links.indptr, in_links.indices, in_links.weights * links.rows.scale, links.n_loops
        )

    def solve(residual: float, rounds: int) -> Floats | None:
        return solve_directed(links.rows, in_links.rows, inflated, landing, damping, residual, rounds, team)

    return _normalised(solve, damping, tolerance(float(np.min(leaks / totals))))


def _normalised(solve: Callable[[float, int], Floats | None], damping: float, tol: float) -> Floats:
    residual = min(tol, 1.0) * (1 - damping) / 2
    visits = None
    if residual >= _LEAST_RESIDUAL:
        # Several times the rounds that the slowest plain iteration needs.
        visits = solve(
            residual, min(50 + math.ceil(2 * math.log(residual) / math.log(damping)), _MOST_ROUNDS)
        )
    if visits is None:
        raise ConvergenceError(
            f"an error below {tol:g} cannot be guaranteed when the walker teleports with probability "
            f"{1 - damping:.3g}: raise that probability, or the tolerance"
        )
    visits /= visits.sum()
    return visits


def _visits(
    graph: Graph, landing: Floats, damping: float, residual: float, rounds: int, team: Team
) -> Floats | None:
    out_links, directed = graph._adjacency, graph.directed
    strengths = out_links.rows.row_sums(team, 1, False)
    if graph.weighted and np.any((strengths > _EXTREME) | ((strengths < 1 / _EXTREME) & (strengths > 0))):
        out_links, directed = _with_rows_rescaled(out_links), True
        strengths = out_links.rows.row_sums(team, 1, False)
    in_links = out_links.transpose(team) if directed else out_links
    return solve_directed(out_links.rows, in_links.rows, strengths, landing, damping, residual, rounds, team)


def _with_rows_rescaled(links: Adjacency) -> Adjacency:
    """Bring each row's largest weight to 1. The walk is the same, and no strength is extreme."""
    assert links.weights is not None
    sources, largest = links.sources(), np.zeros(links.n_nodes)
    np.maximum.at(largest, sources, links.weights)
    largest[largest == 0] = 1
    with np.errstate(under="ignore"):
        return Adjacency(links.indptr, links.indices, links.weights / largest[sources], links.n_loops)


def _visits_if_symmetric(
    graph: Graph, landing: Floats, damping: float, residual: float, rounds: int, team: Team
) -> Floats | None:
    rows = graph._adjacency.rows
    strengths = rows.row_sums(team, 1, True)
    total_strength = strengths.sum()
    stranded = 0.0
    if strengths.min() == 0:
        isolated = np.flatnonzero(strengths == 0)
        if np.any(graph.indptr[isolated + 1] > graph.indptr[isolated]) or len(isolated) == graph.n_nodes:
            return None
        strengths[isolated] = 1
        stranded = landing[isolated].sum()
    if graph.weighted and strengths.max() > _WIDEST_STRENGTHS * strengths.min():
        return None
    linked = max(1 - stranded, 0) / (1 - damping)
    # Starting in proportion to strength removes the slowest mode, but would blur zeros that should be exact.
    level = linked / total_strength if landing.min() > 0 else 0.0
    total = linked + stranded
    return solve_symmetric(rows, strengths, landing, damping, level, total, residual, rounds, team)
