import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import moiety as mo
from tests.helpers import THREAD_COUNTS, degenerate, dense, graph_of, graphs, planted, shared_file


def exact(graph, damping=0.85, restart=None):
    matrix = dense(graph)
    for scale in (np.max, np.sum):
        divisors = scale(matrix, axis=1, keepdims=True, initial=0)
        matrix = np.divide(matrix, divisors, out=matrix, where=divisors > 0)
    restart = np.ones(graph.n_nodes) if restart is None else restart
    visits = np.linalg.solve(np.eye(graph.n_nodes) - damping * matrix.T, restart)
    return visits / visits.sum()


def certified_error(graph, scores, damping=0.85):
    """Bound the L1 error by the change in one step of the walk, which is a contraction."""
    matrix, strengths = graph.to_scipy(), graph.to_scipy().sum(1)
    stepped = damping * (matrix.T @ np.divide(scores, strengths, out=0 * scores, where=strengths > 0))
    stepped += (1 - stepped.sum()) / graph.n_nodes
    return np.abs(stepped - scores).sum() / (1 - damping)


def test_known_values():
    chain = graph_of("0>1 1>2")
    assert mo.pagerank(chain).values == pytest.approx([0.184417, 0.341171, 0.474412], abs=1e-6)
    assert mo.pagerank(chain, personalization={1: 1}).values == pytest.approx(
        [0, 20 / 37, 17 / 37], abs=1e-15
    )


def test_the_tolerance_does_not_grow_with_the_graph():
    scores = mo.pagerank(mo.Graph.from_edges([(i, i + 1) for i in range(9)], directed=True, nodes=5000))
    assert scores[9] / scores[0] == pytest.approx(5.354171, abs=1e-6)


@given(
    graphs(), st.sampled_from([0, 1e-300, 0.3, 0.85, 0.999]), st.sampled_from([1e-3, 1e-10]), st.booleans()
)
def test_the_error_is_within_the_tolerance(graph, damping, tol, personalised):
    restart = (np.arange(graph.n_nodes) % 3 == 0) * (1.0 + np.arange(graph.n_nodes)) if personalised else None
    scores = mo.pagerank(graph, damping=damping, tol=tol, personalization=restart).values
    assert np.abs(scores - exact(graph, damping, restart)).sum() <= tol
    assert scores.min() >= 0


@degenerate
def test_degenerate(graph):
    assert np.abs(mo.pagerank(graph).values - exact(graph)).sum() <= 1e-10


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("degree", [3, 12])
def test_large_graphs_at_any_thread_count(degree, directed, weighted):
    graph = planted(150_000, 40, degree, 0.05, weighted=weighted, directed=directed)
    first, *others = (mo.pagerank(graph, n_threads=t).values for t in THREAD_COUNTS)
    assert certified_error(graph, first) <= 1e-10
    assert all(np.array_equal(first, other) for other in others)


@pytest.mark.parametrize("directed", [False, True])
def test_a_hub_is_added_up_without_drift(directed):
    n = 1_000_000
    star = mo.Graph.from_edges(np.column_stack((np.arange(1, n), np.zeros(n - 1, int))), directed=directed)
    hub = 1 + 0.85 * (n - 1)
    hub = hub / (hub + n - 1) if directed else hub / (1.85 * n)
    assert mo.pagerank(star, tol=1e-12)[0] == pytest.approx(hub, abs=1e-12)


def test_what_the_surfer_cannot_reach_scores_exactly_zero():
    assert mo.pagerank(graph_of("0-1 1-2 3-4"), personalization={0: 5}).values[3:].tolist() == [0, 0]


def test_flow_that_fades_to_nothing_along_a_chain_of_cycles():
    pairs = [(i, i + 1) for i in range(6000)] + [(i + 1, i) for i in range(0, 6000, 2)]
    scores = mo.pagerank(mo.Graph.from_edges(pairs, directed=True), personalization={0: 1}, damping=0.5)
    assert scores[0] == pytest.approx(4 / 7, abs=1e-10)


def test_a_real_network():
    graph = mo.read(shared_file("graphs/wiki-Vote.txt.gz"))
    scores = mo.pagerank(graph)
    assert certified_error(graph, scores.values) <= 1e-10
    assert scores.top(1)[0][0] == 4037


def test_a_tolerance_below_rounding():
    with pytest.raises(mo.ConvergenceError, match="tolerance"):
        mo.pagerank(mo.karate(), tol=1e-20)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"damping": 1}, "damping="),
        ({"damping": float("nan")}, "damping="),
        ({"tol": 0}, "tol="),
        ({"personalization": {0: 0}}, "above 0"),
        ({"personalization": {0: 1, 5: -1}}, "node 5"),
        ({"personalization": {"0": 1}}, "'0', which is not a node"),
        ({"personalization": [1, 2]}, "2 values for 34"),
        ({"personalization": "club"}, "must hold numbers"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(mo.InputError, match=message):
        mo.pagerank(mo.karate(), **options)
