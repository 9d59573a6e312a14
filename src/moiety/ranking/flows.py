"""Flow models: how often a random walker visits each node and follows each link."""

import math
from dataclasses import dataclass, replace

import numpy as np

from moiety.core._team import Team
from moiety.core.adjacency import Adjacency
from moiety.core.arrays import Array, Floats
from moiety.core.checks import check_choice, check_number, check_probability
from moiety.core.convert import GraphLike, borrow
from moiety.core.errors import InputError
from moiety.core.flow import Flow
from moiety.core.graph import Graph, require_known_direction
from moiety.core.per_node import PerNode, node_shares
from moiety.core.progress import Progress
from moiety.core.threads import start_team
from moiety.ranking.solver import stationary_flow, stationary_with_leaks

TELEPORTING_MODELS = ("directed", "recorded", "pagerank", "eigenfactor")
MODELS = ("undirected", *TELEPORTING_MODELS, "undirdir", "outdirdir", "rawdir", "indirdir")


@dataclass(frozen=True)
class Walk:
    """A model's result. The flow along an arc of `links` is its scaled weight times its source's rate."""

    links: Adjacency
    nodes: Floats
    rates: Floats
    teleported: Floats | None = None
    landing: Floats | None = None


def flow(
    graph: GraphLike,
    model: str | None = None,
    *,
    teleportation: float = 0.15,
    node_weights: PerNode | None = None,
    markov_time: float = 1.0,
    regularized: bool = False,
    bipartite: bool = True,
    n_threads: int | None = None,
    progress: Progress = None,
) -> Flow:
    """Return the flow of a random walker through nodes and links (Lambiotte and Rosvall, 2012).

    Models without teleportation take O(n + m) time, and the others as long as `pagerank`.

    Parameters
    ----------
    model
        "undirected" (in proportion to strength), or "directed" (teleport to links, and count only the steps
        along links); the default is the graph's own kind. "recorded" also counts the teleports.
        "eigenfactor" and "pagerank" are the same two, teleporting to nodes. "undirdir", "outdirdir" (or
        "rawdir") and "indirdir" take one step, from a start in proportion to total, out- or in-strength.
    teleportation
        The probability of teleporting at each step, above 0 and at most 1.
    node_weights
        Where teleports land, for "pagerank" and "eigenfactor".
    markov_time
        Multiplies the link flow.
    regularized
        For a sparse sample: join all pairs by weak prior links, in place of teleportation (Smiljanić,
        Blöcker, Edler and Rosvall, 2021). For "undirected" and "directed".
    bipartite
        On a two-mode graph, give all node flow to side 0 and count two links as one step.

    Examples
    --------
    >>> from moiety import Graph
    >>> citations = Graph.from_edges([(1, 0), (2, 0), (2, 1), (3, 2)], directed=True)
    >>> flow(citations, "outdirdir").values.tolist()
    [0.5, 0.25, 0.25, 0.0]
    """
    graph = borrow(graph, n_threads)
    check_choice(model, "model", (None, *MODELS))
    require_known_direction(graph, "Flow")
    model = model or ("directed" if graph.directed else "undirected")
    markov_time = check_number(markov_time, "markov_time", positive=True)
    teleportation = check_probability(teleportation, "teleportation", positive=True)
    if node_weights is not None and model not in ("pagerank", "eigenfactor"):
        raise InputError(f'`node_weights=` applies to the models "pagerank" and "eigenfactor", not "{model}"')
    if regularized and model not in ("undirected", "directed"):
        raise InputError(
            f'`regularized=True` applies to the models "undirected" and "directed", not "{model}"'
        )
    if regularized and (graph._physical is not None or graph.side is not None):
        raise InputError("`regularized=True` is not defined for state nodes or two modes")
    if teleportation != 0.15 and (regularized or model not in TELEPORTING_MODELS):
        raise InputError(
            f"`teleportation=` does not apply, as {'regularised' if regularized else model} flow has none"
        )
    check_weight_range(graph)
    landing = node_shares(node_weights, graph._names, graph.node_data, "node_weights")
    with start_team(n_threads, progress, "Flow") as team:
        walked = graph
        if model == "undirected" and graph.directed:
            walked = graph.to_undirected(n_threads=n_threads)
        walk = (
            _regularized(walked, team)
            if regularized
            else walk_of(walked, model, teleportation, landing, team)
        )
        if bipartite and graph.side is not None:
            walk = _on_first_side(walk, graph, team)
    rates = walk.rates * (markov_time * (walk.links.rows.scale / graph._adjacency.rows.scale))
    mirrored = graph.directed and not walked.directed
    return Flow(
        graph._names, walk.nodes, f"{model} flow", graph, rates, mirrored, walk.teleported, walk.landing
    )


def flow_argument(
    graph: Graph, given: str | Flow | None, markov_time: float, n_threads: int | None, progress: Progress
) -> Flow:
    """Return the flow that a `flow=` argument stands for."""
    if not isinstance(given, Flow):
        check_choice(given, "flow", (None, *MODELS))
        if given is None and graph.report.direction_assumed:
            # Modules, unlike ranks, are still of use under the guess, which the graph's report states.
            graph = graph.to_undirected()
        return flow(graph, given, markov_time=markov_time, n_threads=n_threads, progress=progress)
    other = given._graph
    arrays = ((g.indptr, g.indices, g.weights) for g in (graph, other))
    if other is not graph and not all(a is b or np.array_equal(a, b) for a, b in zip(*arrays, strict=True)):
        raise InputError("`flow=` is the flow of another graph")
    markov_time = check_number(markov_time, "markov_time", positive=True)
    return replace(given, _names=graph._names, _graph=graph, _rates=given._rates * markov_time)


def check_weight_range(graph: Graph) -> None:
    if graph.weights is not None and graph.weights.any():
        least, most = graph.weights.min(where=graph.weights > 0, initial=np.inf), graph.weights.max()
        if least < most * 1e-250:
            raise InputError(
                f"flow cannot span weights from {least:g} to {most:g}: at most 250 powers of ten"
            )


def walk_of(graph: Graph, model: str, teleportation: float, landing: Floats | None, team: Team) -> Walk:
    """`landing` is used by the models that teleport to nodes."""
    links = graph._adjacency
    strengths = links.rows.row_sums(team, 1, True)
    if model in ("pagerank", "eigenfactor"):
        assert landing is not None
        start = _shares(landing, model)
    else:
        start = _shares(_starting_strengths(graph, model, strengths, team), model)
    if model in TELEPORTING_MODELS:
        landing = start
        start = stationary_flow(graph, landing, 1 - teleportation, _tolerance(teleportation), team)
    rates = np.divide(start, strengths, out=np.zeros_like(start), where=strengths > 0)
    if model == "undirected":
        return Walk(links, start, rates)
    if model in ("recorded", "pagerank"):
        teleported = np.where(strengths > 0, teleportation * start, start)
        return Walk(links, start, (1 - teleportation) * rates, teleported, landing)
    arrivals = links.rows.column_sums(team, True, rates)
    return Walk(links, _shares(arrivals, model), rates / arrivals.sum())


def _starting_strengths(graph: Graph, model: str, outgoing: Floats, team: Team) -> Floats:
    rows = graph._adjacency.rows
    if model in ("recorded", "indirdir"):
        return rows.column_sums(team, True)
    if model != "undirdir":
        return outgoing
    # A loop counts once.
    return rows.row_sums(team, 0, True) + rows.column_sums(team, True)


def _require_flow(amounts: Floats, model: str) -> None:
    if not amounts.any():
        raise InputError(f"{model} flow is undefined here, as the walker never has a link to follow")


def _shares(amounts: Floats, model: str) -> Floats:
    _require_flow(amounts, model)
    return amounts / float(amounts.sum())


def _tolerance(least_teleportation: float) -> float:
    """Ask for 1e-12, or what rounding allows if the walker rarely teleports, but no worse than 1e-8."""
    return min(max(1e-12, 4e-15 / least_teleportation), 1e-8)


def _regularized(graph: Graph, team: Team) -> Walk:
    """Add the weight (ln n / n) * a[i] * b[j] / m to every pair, from the mean weights of links."""
    links, n = graph._adjacency, graph.n_nodes
    outgoing, incoming = links.rows.row_sums(team, 1, True), links.rows.column_sums(team, True)
    _require_flow(outgoing, "regularised")
    a = _mean_weights(outgoing, np.diff(links.indptr))
    b = _mean_weights(incoming, np.bincount(links.indices, minlength=n))
    priors = a * (math.log(n) / n * b.sum() * len(links.indices) / outgoing.sum())
    totals, landing = outgoing + priors, b / b.sum()
    if graph.directed and n > 1:
        nodes = stationary_with_leaks(links, landing, outgoing, priors, _tolerance, team)
    else:
        nodes = totals / totals.sum()
    return Walk(links, nodes, nodes / totals, nodes * priors / totals, landing)


def _mean_weights(strengths: Floats, degrees: Array) -> Floats:
    """A node without links gets the least mean of the others."""
    means = strengths / np.maximum(degrees, 1)
    return np.where(means > 0, means, means[means > 0].min())


def _on_first_side(walk: Walk, graph: Graph, team: Team) -> Walk:
    rows = walk.links.rows
    through = (
        walk.nodes + walk.rates * rows.row_sums(team, 1, True) + rows.column_sums(team, True, walk.rates)
    )
    return replace(
        walk, nodes=_shares(np.where(graph.side == 0, through, 0), "bipartite"), rates=2 * walk.rates
    )
