import pickle
from fractions import Fraction
from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import moiety as mo
from tests.helpers import (
    THREAD_COUNTS,
    degenerate,
    graph_of,
    graphs,
    lattice,
    planted,
    shared_file,
    slow_betweenness,
)

BOTH = pytest.mark.parametrize("score", [mo.betweenness, mo.edge_betweenness])


def diamonds(count, first=0):
    tops = first + 3 * np.arange(count)
    return np.concatenate(
        [np.column_stack((tops + a, tops + b)) for a, b in ((0, 1), (0, 2), (1, 3), (2, 3))]
    )


def assert_matches(graph, lengths="hops", **subsets):
    nodes, edges = slow_betweenness(graph, lengths, **subsets)
    np.testing.assert_allclose(mo.betweenness(graph, lengths=lengths, **subsets), nodes, rtol=1e-11)
    np.testing.assert_allclose(mo.edge_betweenness(graph, lengths=lengths, **subsets), edges, rtol=1e-11)


@given(graphs(24), st.sampled_from(["hops", "weights", "inverse"]), st.data())
def test_it_matches_the_definition(graph, lengths, data):
    subset = st.none() | st.lists(st.integers(0, graph.n_nodes - 1))
    graph = graph.filtered(min_weight=0.1)
    assert_matches(graph, lengths, sources=data.draw(subset), targets=data.draw(subset))


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("degree", [2, 3, 12])
def test_many_batches_match_the_definition(degree, directed):
    assert_matches(planted(150, 30, degree, directed=directed))


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("spread", [0.3, 1.2, 2.5])
def test_lengths_of_any_spread_match_the_definition(spread, directed):
    edges = planted(120, 30, 5, directed=directed).edges()
    lengths = np.random.default_rng(0).lognormal(0, spread, len(edges))
    assert_matches(mo.Graph.from_edges(edges, lengths, directed=directed), "weights")


def test_a_bipartite_graph_and_a_long_cycle():
    assert_matches(lattice(11))
    assert_matches(mo.Graph.from_edges([(u, (u + 1) % 91) for u in range(91)]))


def test_lanes_give_way_when_sources_share_no_level():
    # The hub makes all nodes look close, but no path leaves it.
    ring = [(u, (u + step) % 60) for u in range(60) for step in (1, 2)]
    assert_matches(mo.Graph.from_edges(ring + [(u, 60) for u in range(60)], directed=True))


@degenerate
@BOTH
def test_degenerate_graphs(graph, score):
    assert_matches(graph)
    assert np.isfinite(score(graph, lengths="hops", normalized=True, epsilon=0.1).values).all()
    assert np.isfinite(score(graph, lengths="hops", samples=1).values).all()


def test_karate():
    assert mo.betweenness(mo.karate(), lengths="hops").top(1) == [(0, pytest.approx(231.0714, abs=1e-4))]
    edges = mo.edge_betweenness(mo.karate().unweighted())
    assert edges.top(1) == [((0, 31), pytest.approx(71.3929, abs=1e-4))]


@pytest.mark.parametrize(("count", "third", "first"), [(70, 621, 104), (1030, 9261, 1544)])
def test_paths_that_are_too_many_for_a_float(count, third, first):
    scores = mo.betweenness(mo.Graph.from_edges(diamonds(count), directed=True))
    assert (scores[3], scores[1]) == pytest.approx((third, first), rel=1e-12)


def test_counts_on_one_level_may_differ_by_more_than_a_float_holds():
    path = np.r_[0, 10_000:15_000]
    graph = mo.Graph.from_edges(np.r_[diamonds(2500), np.c_[path[:-1], path[1:]]], directed=True)
    scores = mo.betweenness(graph, sources=[0])
    assert (scores[3], scores[10_000]) == pytest.approx((7497, 4999), rel=1e-12)


@pytest.mark.parametrize(
    ("text", "middle"),
    [
        ("0-1:0.1 1-2:0.2 0-2:0.3", 0.5),
        ("0-1:1e-12 1-2:1e-12 0-2:3e-12", 1),
        ("0-1:1 0-2:1 1-2:1e-13", 0),
        ("0-1:1 1-2:1e-20 2-3:1e-20", 2),
        ("0-1:1e308 1-2:1.1e308 2-3:1.7e308 3-0:1.7e308 1-1:0", 1),
    ],
)
def test_ties_are_relative(text, middle):
    assert mo.betweenness(graph_of(text), lengths="weights")[1] == middle


def test_a_star():
    star = graph_of("0-1 0-2 0-3 0-4 0-5")
    assert mo.betweenness(star).values.tolist() == [10, 0, 0, 0, 0, 0]
    assert mo.betweenness(star, normalized=True)[0] == 1
    assert mo.edge_betweenness(star, normalized=True)[0, 1] == pytest.approx(Fraction(5, 15))


def test_a_large_tree_needs_no_search():
    n = 200_000
    scores = mo.betweenness(mo.Graph.from_edges(np.c_[np.arange(n - 1), np.arange(1, n)]))
    assert np.array_equal(scores, np.arange(n) * np.arange(n)[::-1])


@BOTH
@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize(
    "options", [{}, {"lengths": "inverse", "samples": 100}, {"samples": 300}, {"epsilon": 0.05}]
)
def test_any_thread_count_gives_the_same_bits(score, directed, options):
    graph = planted(2500, 50, 5, weighted=True, directed=directed)
    first, *others = (score(graph, **{"lengths": "hops"} | options, n_threads=n) for n in THREAD_COUNTS)
    assert all(np.array_equal(first, other) for other in others)


@BOTH
def test_samples_are_unbiased(score):
    graph = planted(60, 20, 4)
    mean = np.mean([score(graph, samples=20, seed=seed).values for seed in range(400)], axis=0)
    exact = score(graph, samples=60)
    assert exact.samples is None
    assert np.abs(mean - exact.values).max() < 0.05 * exact.values.max()


@BOTH
@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize(("lengths", "epsilon"), [("hops", 0.02), ("inverse", 0.1)])
def test_the_stated_error_holds(score, directed, lengths, epsilon):
    edges = mo.barabasi_albert(4000 if lengths == "hops" else 1200, 2, seed=1).edges()
    random = np.random.default_rng(0)
    edges = np.r_[edges, edges[random.random(len(edges)) < 0.6, ::-1]]
    graph = mo.Graph.from_edges(edges, random.uniform(1, 2, len(edges)), directed=directed)
    found = score(graph, lengths=lengths, normalized=True, epsilon=epsilon, confidence=0.99)
    assert (found.epsilon, found.confidence, found.samples > 0) == (epsilon, 0.99, True)
    exact = score(graph, lengths=lengths, normalized=True).values
    assert np.abs(found.values - exact).max() < epsilon
    assert found.values.sum() == pytest.approx(exact.sum(), rel=0.05)


def test_sampled_paths_are_uniform_among_ties():
    from moiety.core.threads import start_team
    from moiety.ranking._pair_paths import PathSampler

    graph, n_samples = lattice(4), 200_000
    rows, counts = graph._adjacency.rows, np.zeros(graph.n_edges, np.int64)
    PathSampler(rows, rows, True, 0, start_team()).add_paths(n_samples, counts)
    np.testing.assert_allclose(counts / n_samples, mo.edge_betweenness(graph, normalized=True), atol=0.004)


def test_an_estimate_is_exact_if_that_is_quicker():
    found = mo.betweenness(lattice(12), epsilon=0.001)
    assert (found.samples, found.epsilon, found.confidence) == (None, 0, 1)
    assert np.array_equal(found, mo.betweenness(lattice(12)))


def test_an_estimate_survives_paths_that_are_too_many_for_a_float():
    graph = mo.Graph.from_edges(diamonds(3000), directed=True)
    found = mo.betweenness(graph, epsilon=0.2, normalized=True)
    assert found.samples
    assert found[4500] == pytest.approx(0.25, abs=0.2)


def test_edge_scores_go_by_their_ends(tmp_path):
    scores = mo.edge_betweenness(mo.Graph.from_edges([("a", "b"), ("b", "c"), ("c", "d")]))
    assert pickle.loads(pickle.dumps(scores)).to_dict() == {("a", "b"): 3, ("b", "c"): 4, ("c", "d"): 3}
    assert [scores[ends] for ends in permutations("bc")] == [4, 4]
    assert "3 edges" in repr(scores)
    mo.write(scores, tmp_path / "scores.csv")
    assert (tmp_path / "scores.csv").read_text().splitlines()[:2] == ["source,target,score", "a,b,3"]
    for bad, message in [(("a", "d"), "no edge"), ("a", "two ends")]:
        with pytest.raises(mo.InputError, match=message):
            scores[bad]
    with pytest.raises(mo.InputError, match="these are for edges"):
        mo.pagerank(mo.karate(), personalization=scores)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("0-1:2", {}, "lengths="),
        ("0-1", {"lengths": "miles"}, "must be one of"),
        ("0-1:2 1-2:0", {"lengths": "weights"}, "from 1 to 2 has the weight 0"),
        ("0-1:2 1-2:0", {"lengths": "inverse"}, "from 1 to 2 has the weight 0"),
        ("0-1:1e200 1-2:1e-200", {"lengths": "weights"}, "vanishes"),
        ("0-1", {"samples": 0}, "samples="),
        ("0-1", {"epsilon": 0}, "epsilon="),
        ("0-1", {"epsilon": 0.1, "samples": 1}, "cannot go with"),
        ("0-1", {"epsilon": 0.1, "confidence": 1}, "confidence="),
        ("0-1", {"sources": 0}, "list of names"),
        ("0-1", {"targets": [5]}, "5"),
        ("0-1", {"targets": np.array([True, False])}, "mask"),
        ("0-1", {"confidence": 0.5}, "only with"),
    ],
)
def test_refusals(text, options, message):
    with pytest.raises(mo.InputError, match=message):
        mo.betweenness(graph_of(text), **options)


def test_progress_is_steady_and_can_stop_the_run():
    def stop(label, fraction):
        if 0 < fraction < 1:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        mo.betweenness(mo.barabasi_albert(60_000, 5, seed=1), progress=stop)


@pytest.mark.parametrize(("name", "directed"), [("ca-GrQc.txt", False), ("email-Eu-core.txt", True)])
def test_it_equals_igraph(name, directed):
    igraph = pytest.importorskip("igraph")
    graph = mo.read(shared_file(f"graphs/{name}"), directed=directed)
    theirs = igraph.Graph(graph.n_nodes, graph.edges(), directed)
    np.testing.assert_allclose(mo.betweenness(graph, lengths="hops"), theirs.betweenness(), rtol=1e-9)
    np.testing.assert_allclose(
        mo.edge_betweenness(graph, lengths="hops"), theirs.edge_betweenness(), rtol=1e-9
    )
