import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import moiety as mo
from tests.helpers import THREAD_COUNTS

KINDS = {
    "plain": {},
    "small communities": {"min_size": 10, "max_size": 50},
    "directed": {"directed": True},
    "overlapping": {"n_overlapping": 300, "memberships": 4},
    "all at once": {"directed": True, "weighted": True, "n_overlapping": 1000},
}
kinds = pytest.mark.parametrize("options", KINDS.values(), ids=KINDS)


def crossing(graph, truth):
    """Return whether each edge joins nodes with no common community."""
    member = np.zeros((graph.n_nodes, truth.n_communities), bool)
    for community, nodes in enumerate(truth.to_sets()):
        member[list(nodes), community] = True
    sources, targets = graph.edges().T
    return ~(member[sources] & member[targets]).any(axis=1)


@kinds
@pytest.mark.parametrize("mu", [0.1, 0.45, 0.8, 1])
def test_mixing_degrees_and_sizes(options, mu):
    graph, truth = mo.lfr(1000, mu, seed=3, **options)
    between, degrees = crossing(graph, truth), graph.degrees("in")
    assert between.mean() == pytest.approx(mu, abs=0.002)
    assert f"measured mixing {between.mean():.4f}" in graph.report.notes
    assert (graph.n_loops, graph.directed) == (0, "directed" in options)
    assert degrees.mean() == pytest.approx(20, abs=1)
    assert degrees.max() <= 50
    sizes = list(map(len, truth.to_sets()))
    assert sizes == sorted(sizes, reverse=True)
    assert options.get("min_size", 20) <= sizes[-1] <= sizes[0] <= options.get("max_size", 100)
    ends = graph.edges()[between]
    outside = np.bincount(ends[:, 1] if graph.directed else ends.ravel(), minlength=1000)
    assert np.mean(outside / degrees) == pytest.approx(mu, abs=0.01)
    assert np.abs(outside - mu * degrees).max() <= 3


def test_no_mixing_leaves_the_communities_apart():
    graph, truth = mo.lfr(1000, 0, seed=1)
    assert np.array_equal(mo.components(graph).labels, truth.labels)


def test_the_exponents():
    laws = {"mean_degree": 6, "max_degree": 60, "degree_exponent": 2.5, "min_size": 8, "max_size": 400}
    graph, truth = mo.lfr(60_000, 0.6, size_exponent=2, seed=1, **laws)

    def slope(values, low):
        return np.log2(np.mean(values // low == 1) / np.mean(values // low == 2))

    def expected(exponent, low):
        odds = np.arange(low, 3 * low) ** -exponent
        return np.log2(odds[:low].sum() / odds[low:].sum())

    assert graph.degrees().mean() == pytest.approx(6, abs=0.1)
    assert slope(graph.degrees(), 5) == pytest.approx(expected(2.5, 5), abs=0.08)
    assert slope(truth.sizes, 10) == pytest.approx(expected(2.0, 10), abs=0.3)


def test_the_benchmark_of_girvan_and_newman():
    graph, truth = mo.lfr(128, 0.25, mean_degree=16, max_degree=16, min_size=32, max_size=32, seed=1)
    assert set(graph.degrees()) == {16}
    assert truth.sizes.tolist() == [32] * 4
    assert mo.compare(mo.leiden(graph), truth).nmi == pytest.approx(1)


def test_out_degrees_are_narrow_and_share_the_mixing():
    graph, truth = mo.lfr(2000, 0.3, directed=True, seed=1)
    sent = graph.degrees("out")
    assert sent.std() < graph.degrees("in").std() / 2
    assert np.abs(np.bincount(graph.edges()[:, 0], crossing(graph, truth)) - 0.3 * sent).max() < 2


@pytest.mark.parametrize("directed", [False, True])
def test_weights(directed):
    graph, truth = mo.lfr(2000, 0.4, weight_mu=0.2, weight_exponent=1.3, directed=directed, seed=1)
    weights = graph.edge_weights()
    assert weights.min() > 0
    assert weights[crossing(graph, truth)].sum() / weights.sum() == pytest.approx(0.2)
    assert graph.strengths("in") == pytest.approx(graph.degrees("in") ** 1.3, rel=0.1 if directed else 0.01)
    assert np.array_equal(graph.indices, mo.lfr(2000, 0.4, directed=directed, seed=1)[0].indices)


def test_overlapping_nodes_divide_their_links():
    graph, cover = mo.lfr(1000, 0.1, n_overlapping=100, memberships=3, seed=1)
    shared = {node: shares for node, shares in cover.to_dict().items() if len(shares) > 1}
    assert len(shared) == 100
    sets = cover.to_sets()
    for node, shares in shared.items():
        assert list(shares.items()) == [(community, 1 / 3) for community in sorted(shares)]
        neighbours = set(graph.indices[graph.indptr[node] : graph.indptr[node + 1]].tolist())
        assert min(len(neighbours & sets[community]) for community in shares) >= 0.3 * len(neighbours) - 2


@kinds
def test_same_bits_at_any_thread_count(options):
    first, truth = mo.lfr(4000, 0.2, **options)
    for n_threads in THREAD_COUNTS:
        graph, again = mo.lfr(4000, 0.2, seed=first.report.seed, n_threads=n_threads, **options)
        assert np.array_equal(graph.edges(), first.edges())
        assert np.array_equal(graph.edge_weights(), first.edge_weights())
        assert again.to_sets() == truth.to_sets()


def test_progress_rises_to_one():
    fractions = []
    mo.lfr(20_000, 0.3, weighted=True, progress=lambda label, fraction: fractions.append(fraction))
    assert fractions == sorted(fractions)
    assert fractions[-1] == 1


@settings(max_examples=40)
@given(
    n=st.integers(12, 90),
    mu=st.sampled_from([0, 0.05, 0.3, 0.7, 1]),
    degree=st.floats(2, 8),
    overlap=st.sampled_from([0, 0, 0.3, 1]),
    directed=st.booleans(),
)
def test_small_graphs_keep_the_promise_or_are_refused(n, mu, degree, overlap, directed):
    options = {"n_overlapping": int(overlap * n), "directed": directed, "weighted": True}
    try:
        graph, truth = mo.lfr(n, mu, mean_degree=degree, seed=n, **options)
    except mo.InputError:
        return
    assert abs(crossing(graph, truth).mean() - mu) <= 0.01
    assert graph.n_loops == 0
    assert np.isfinite(graph.weights).all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n": 1}, "`n=`"),
        ({"mu": 1.5}, "`mu=` is a probability"),
        ({"n": 10}, "`mean_degree=` must be from 1 to 9"),
        ({"max_degree": 15}, "`mean_degree=20` is above `max_degree=15`"),
        ({"mean_degree": 2, "max_degree": 200}, "mean degree of at least 3.58"),
        ({"min_size": 60, "max_size": 50}, "`min_size=60` is above `max_size=50`"),
        ({"max_size": 30}, "35 links inside its community, which `max_size=30` cannot hold"),
        ({"min_size": 5}, "which `min_size=5` cannot hold"),
        ({"min_size": 300, "max_size": 310}, "add up to 1,000"),
        ({"min_size": 600}, "`mu=` above 0 needs 2 communities"),
        ({"n_overlapping": 1001}, "`n_overlapping=`"),
        ({"n_overlapping": 1, "memberships": 60}, "`memberships=` needs 61 communities"),
        ({"n": 10**5, "min_size": 10, "size_exponent": 9}, "members, and must hold"),
        ({"n": 20, "mean_degree": 1, "max_degree": 1, "mu": 0.25}, "`mu=0.25` is out of reach"),
        ({"n": 10**5, "mu": 0.5, "min_size": 34_000, "max_size": 66_000}, "in 2 communities allow"),
        ({"mu": 0, "weight_mu": 0.2}, "leaves no edges"),
        ({"degree_exponent": -2}, "`degree_exponent=`"),
    ],
)
def test_impossible_parameters_are_refused(options, message):
    with pytest.raises(mo.InputError, match=message):
        mo.lfr(**{"n": 1000, "mu": 0.3, "seed": 1} | options)
