import pickle
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import moiety as mo
from moiety.ranking.flows import MODELS, TELEPORTING_MODELS
from tests.helpers import FLOW_EXAMPLE, THREAD_COUNTS, degenerate, dense, graphs, planted

TO_LINKS = [0.277470340, 0.294394958, 0.185524515, 0.075650591, 0.071736159, 0.095223437]
# Node flows, and the flow from 3 to 4, as Infomap 2.16 gives them.
KNOWN = {
    "undirected": ([0.193548387, 0.161290323, 0.193548387, 0.161290323, 0.193548387, 0.096774194], 2 / 31),
    "directed": (TO_LINKS, 0.045972913),
    "recorded": (TO_LINKS, 0.031539168),
    "eigenfactor": (
        [0.263082266, 0.281618506, 0.187409209, 0.065950293, 0.097141463, 0.104798261],
        0.037836529,
    ),
    "pagerank": ([0.220659920, 0.260387206, 0.164671582, 0.126833294, 0.097885050, 0.129562947], 0.027994169),
    "outdirdir": ([0.25, 0.1875, 0.125, 0.125, 0.125, 0.1875], 0.0625),
    "undirdir": ([0.217857143, 0.267857143, 0.132142857, 0.096428571, 0.119047619, 0.166666667], 0.042857143),
    "indirdir": ([0.207692308, 0.346153846, 0.146153846, 0.069230769, 0.102564103, 0.128205128], 0.030769231),
}


def stationary(steps):
    n = len(steps)
    return np.linalg.lstsq(np.vstack([steps.T - np.eye(n), np.ones(n)]), np.eye(n + 1)[n])[0]


def slow_flow(graph, model, teleportation=0.15, regularized=False):
    """Return node flow and the matrix of link flow, or None where the model is undefined."""
    w, n = dense(graph), graph.n_nodes
    if not w.any() and (model != "pagerank" or n == 0):
        return None
    w /= w.max() or 1
    both = w + w.T - np.diag(w.diagonal())
    w = both if model == "undirected" and graph.directed else w
    out, into = w.sum(1), w.sum(0)
    steps = np.divide(w, out[:, None], out=np.zeros_like(w), where=out[:, None] > 0)
    if regularized:
        linked = dense(graph.unweighted()) > 0
        linked = linked | linked.T if model == "undirected" else linked
        a, b = (s / np.maximum(linked.sum(axis), 1) for s, axis in ((out, 1), (into, 0)))
        a, b = (np.where(means > 0, means, means[means > 0].min()) for means in (a, b))
        full = w + np.log(n) / n * np.outer(a, b) / (w.sum() / linked.sum())
        nodes = stationary(full / full.sum(1, keepdims=True))
        return nodes, w * (nodes / full.sum(1))[:, None]
    starts = {"recorded": into, "indirdir": into, "undirdir": both.sum(1), "pagerank": np.ones(n)}
    start = (starts | {"eigenfactor": np.ones(n)}).get(model, out)
    start = start / start.sum()
    if model in ("directed", "recorded", "pagerank", "eigenfactor"):
        following = (1 - teleportation) * steps
        start = stationary(following + np.outer(1 - following.sum(1), start))
        if model in ("recorded", "pagerank"):
            return start, start[:, None] * following
    links = start[:, None] * steps
    return (links.sum(0) / links.sum(), links / links.sum()) if links.any() else None


def check(graph, model, **options):
    expected = slow_flow(graph, model, **options)
    if expected is None:
        with pytest.raises(mo.InputError, match="undefined"):
            mo.flow(graph, model, **options)
        return
    found, (nodes, links) = mo.flow(graph, model, **options), expected
    assert found.values == pytest.approx(nodes, abs=1e-10)
    assert found.link_flow.sum() + (
        0 if found.teleported is None else found.teleported.sum()
    ) == pytest.approx(1)
    if not graph.directed:
        links = links + links.T - np.diag(links.diagonal())
    if model != "undirected" or not graph.directed:
        assert found.link_flow == pytest.approx(links[tuple(graph.edges().T)], abs=1e-10)


@pytest.mark.parametrize("model", KNOWN)
def test_known_values(model):
    weights = [1, 2, 1, 3, 1, 2] if model in ("pagerank", "eigenfactor") else None
    found = mo.flow(FLOW_EXAMPLE, model, node_weights=weights)
    assert found.values == pytest.approx(KNOWN[model][0], abs=1e-9)
    assert found.link_flow[FLOW_EXAMPLE.edges().tolist().index([2, 3])] == pytest.approx(
        KNOWN[model][1], abs=1e-9
    )


@pytest.mark.parametrize("model", MODELS)
@given(graphs(), st.sampled_from([0.01, 0.15, 1]))
def test_agrees_with_the_definition(model, graph, teleportation):
    check(graph, model, teleportation=teleportation if model in TELEPORTING_MODELS else 0.15)


@pytest.mark.parametrize("model", ["undirected", "directed"])
@given(graphs())
def test_regularized_agrees_with_the_definition(model, graph):
    check(graph, model, regularized=True)


@degenerate
@pytest.mark.parametrize("model", MODELS)
def test_degenerate(graph, model):
    weights = graph.edge_weights()
    if weights.any() and weights[weights > 0].min() < 1e-250 * weights.max():
        with pytest.raises(mo.InputError, match="powers of ten"):
            mo.flow(graph, model)
    else:
        check(graph, model)


def test_markov_time_scales_only_the_links():
    one, two = (pickle.loads(pickle.dumps(mo.flow(FLOW_EXAMPLE, "recorded", markov_time=t))) for t in (1, 2))
    assert np.array_equal(two.link_flow, 2 * one.link_flow)
    assert np.array_equal(two.values, one.values)
    assert np.array_equal(two.teleported, one.teleported)
    assert not two.link_flow.flags.writeable


def test_bipartite():
    Path("two.txt").write_text("1 4 2\n2 4 1\n2 5 1\n3 5 3\n")
    graph = mo.read("two.txt", two_mode=True)
    assert mo.flow(graph).values == pytest.approx(np.array([2, 2, 3, 0, 0]) / 7)
    assert mo.flow(graph).link_flow == pytest.approx(np.array([4, 2, 2, 6]) / 7)
    assert mo.flow(graph, bipartite=False).values == pytest.approx(np.array([2, 2, 3, 3, 4]) / 14)


@pytest.mark.parametrize("options", [{}, {"model": "undirdir"}, {"regularized": True}])
def test_any_thread_count(options):
    graph = planted(60_000, 50, 10, weighted=True, directed=True)
    first, *others = (mo.flow(graph, n_threads=t, **options) for t in THREAD_COUNTS)
    assert all(np.array_equal(first.link_flow, other.link_flow) for other in others)


@pytest.mark.parametrize(
    "options",
    [
        {"model": "sideways"},
        {"teleportation": 0},
        {"teleportation": 1.5},
        {"teleportation": 0.5, "model": "undirdir"},
        {"markov_time": 0},
        {"node_weights": [1] * 6},
        {"node_weights": {1: 1}, "model": "pagerank"},
        {"regularized": True, "model": "undirdir"},
    ],
)
def test_refusals(options):
    with pytest.raises(mo.InputError, match=f"{next(iter(options))}="):
        mo.flow(FLOW_EXAMPLE, **options)
