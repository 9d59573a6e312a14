"""The flow solver: where a walker with teleportation spends its time."""

import math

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
    residual = min(tol, 1.0) * (1 - damping) / 2
    visits = None
    if residual >= _LEAST_RESIDUAL:
        # Several times what the slowest plain iteration needs.
        rounds = min(50 + math.ceil(2 * math.log(residual) / math.log(damping)), _MOST_ROUNDS)
        if not graph.directed:
            visits = _visits_if_symmetric(graph, landing, damping, residual, rounds, team)
        if visits is None:
            visits = _visits(graph, landing, damping, residual, rounds, team)
    if visits is None:
        raise ConvergenceError(
            f"an error below {tol:g} cannot be guaranteed at a damping of {damping}: raise `tol=`"
        )
    visits /= visits.sum()
    return visits


def _visits(
    graph: Graph, landing: Floats, damping: float, residual: float, rounds: int, team: Team
) -> Floats | None:
    out_links, directed = graph._adjacency, graph.directed
    strengths = out_links.rows.row_sums(team, False, False)
    if graph.weighted and np.any((strengths > _EXTREME) | ((strengths < 1 / _EXTREME) & (strengths > 0))):
        out_links, directed = _with_rows_rescaled(out_links), True
        strengths = out_links.rows.row_sums(team, False, False)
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
    strengths = rows.row_sums(team, False, True)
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
