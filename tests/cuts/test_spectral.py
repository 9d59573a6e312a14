import math
import pickle

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import moiety as mo
from moiety.core.threads import start_team
from moiety.cuts._elimination import Factor
from moiety.cuts._vectors import combine_rows, dot_rows
from moiety.cuts.eigen import lowest_eigenvectors
from moiety.cuts.levels import Level
from tests.cuts.shapes import (
    all_sides,
    grid,
    largest_component,
    real_network,
    seeds,
    side_by_side,
    slow_conductance,
    slow_cut,
    slow_laplacian,
    undirected_graphs,
)
from tests.helpers import BARBELL, THREAD_COUNTS, TWO_TRIANGLES, degenerate, graph_of, planted

RANDOM = np.random.default_rng(0)
SHAPES = {
    "mesh": grid(9, 20),
    "path": grid(1, 150),
    "tree": mo.barabasi_albert(150, 1, seed=1),
    "star": mo.Graph.from_edges([(0, leaf) for leaf in range(1, 100)]),
    "clique": mo.Graph.from_edges(np.column_stack(np.triu_indices(70, 1))),
    "expander": mo.barabasi_albert(150, 5, seed=1),
    "loops and weights": largest_component(planted(160, 20, 8, 0.02, weighted=True)),
    "weights of every size": grid(10, 12, lambda m: RANDOM.lognormal(0, 4, m)),
}
shapes = pytest.mark.parametrize("graph", SHAPES.values(), ids=SHAPES)


def test_karate():
    cut = mo.spectral_bisection(mo.karate().unweighted())
    assert cut.eigenvalue == pytest.approx(0.132272, abs=5e-7)
    assert (cut.value, cut.conductance) == (10, 5 / 38)
    assert cut.cheeger_bounds == (cut.eigenvalue / 2, math.sqrt(2 * cut.eigenvalue))
    assert mo.spectral_bisection(mo.karate().unweighted(), refine=False).conductance == 5 / 38
    assert pickle.loads(pickle.dumps(cut)).to_dict() == cut.to_dict()
    assert "eigenvalue 0.132272" in repr(cut)


@pytest.mark.parametrize("imbalance", [None, 0])
def test_two_triangles(imbalance):
    cut = mo.spectral_bisection(graph_of(TWO_TRIANGLES), imbalance=imbalance)
    assert (cut.members.tolist(), cut.value, cut.eigenvalue) == ([0, 1, 2], 0, 0)


@pytest.mark.parametrize("scale", [1e-200, 1, 1e200])
def test_the_scale_of_weights_does_not_matter(scale):
    graph = mo.Graph.from_edges(graph_of(BARBELL).edges(), np.full(7, scale))
    cut = mo.spectral_bisection(graph)
    assert (cut.value, cut.conductance) == (scale, pytest.approx(1 / 7))
    assert mo.spectral_clustering(graph, 2).to_sets() == [{0, 1, 2}, {3, 4, 5}]


@pytest.mark.parametrize("weight", [1e-8, 1e-14, 1e-20, 1e-90, 1e-300])
def test_a_bridge_too_light_for_rounding(weight):
    edges = np.r_[side_by_side(grid(10, 10), grid(10, 12)).edges(), [[5, 150]]]
    graph = mo.Graph.from_edges(edges, np.r_[np.ones(len(edges) - 1), weight])
    cut = mo.spectral_bisection(graph)
    assert (cut.members.tolist(), cut.value) == (list(range(100)), weight)
    assert len(set(mo.spectral_clustering(graph, 4).labels[[5, 150]])) == 2


@shapes
def test_the_eigenpair_and_the_sweep_match_dense_ones(graph):
    cut = mo.spectral_bisection(graph, refine=False, tol=1e-5)
    assert cut.eigenvalue == pytest.approx(np.linalg.eigvalsh(slow_laplacian(graph))[1], rel=1e-6, abs=1e-14)
    ranks = np.argsort(np.argsort(cut.vector))
    if len(np.unique(cut.vector.round(12))) == graph.n_nodes:
        assert cut.conductance == pytest.approx(min(slow_conductance(graph, ranks < k) for k in ranks))
    assert cut.cheeger_bounds[0] <= cut.conductance * (1 + 1e-9)
    assert mo.spectral_bisection(graph, tol=1e-5).conductance <= cut.conductance <= cut.cheeger_bounds[1]


@shapes
def test_many_eigenvectors(graph):
    team = start_team()
    values, vectors = lowest_eigenvectors(
        Level.of(graph, team), np.zeros(graph.n_nodes, np.int32), 10, 1e-5, 0, team
    )
    assert values == pytest.approx(np.linalg.eigvalsh(slow_laplacian(graph))[:10], rel=1e-4, abs=1e-14)
    assert vectors @ vectors.T == pytest.approx(np.eye(10), abs=1e-7)


@given(undirected_graphs, st.sampled_from([None, 0, 0.2, 100]), st.booleans(), seeds)
def test_any_bisection_is_consistent(graph, imbalance, refine, seed):
    assume(np.count_nonzero(graph.strengths()) > 1)
    cut = mo.spectral_bisection(graph, imbalance=imbalance, refine=refine, seed=seed)
    size, n = len(cut.members), graph.n_nodes
    assert 0 < size < n
    assert cut.value == pytest.approx(slow_cut(graph, cut.side))
    assert cut.conductance == pytest.approx(slow_conductance(graph, cut.side))
    assert graph.strengths()[cut.side].sum() <= graph.strengths()[~cut.side].sum()
    assert cut.eigenvalue == pytest.approx(np.linalg.eigvalsh(slow_laplacian(graph))[1], abs=1e-12)
    if imbalance is None:
        assert cut.cheeger_bounds[0] - 1e-12 <= cut.conductance <= cut.cheeger_bounds[1]
    else:
        assert max(size, n - size) <= (1 + imbalance) * math.ceil(n / 2)


@pytest.mark.parametrize("seed", range(12))
def test_weights_that_span_fifty_powers_of_ten(seed):
    shape = list(SHAPES.values())[seed % 6]
    graph = mo.Graph.from_edges(shape.edges(), np.random.default_rng(seed).lognormal(0, 20, shape.n_edges))
    cut = mo.spectral_bisection(graph)
    assert cut.eigenvalue == pytest.approx(np.linalg.eigvalsh(slow_laplacian(graph))[1], rel=1e-3, abs=1e-11)
    assert cut.conductance <= mo.spectral_bisection(graph, refine=False).conductance
    assert mo.spectral_clustering(graph, 15).n_communities == 15


def test_a_long_path_is_cut_in_the_middle():
    cut = mo.spectral_bisection(grid(1, 100_000))
    assert (cut.value, len(cut.members)) == (1, 50_000)
    assert cut.eigenvalue == pytest.approx(1 - math.cos(math.pi / 99_999), rel=1e-5)


@pytest.mark.parametrize("seed", range(3))
def test_a_square_is_balanced_along_an_axis(seed):
    cut = mo.spectral_bisection(grid(40, 40), imbalance=0, seed=seed)
    assert (cut.value, len(cut.members)) == (40, 800)


def test_balance_cuts_one_of_three_components():
    cut = mo.spectral_bisection(side_by_side(*[grid(5, 40)] * 3, isolated=10), imbalance=0)
    assert (cut.value, len(cut.members), cut.eigenvalue) == (5, 305, 0)


def test_isolated_nodes_are_left_out_of_the_side():
    cut = mo.spectral_bisection(graph_of(BARBELL, nodes=12))
    assert (cut.members.tolist(), cut.conductance) == ([0, 1, 2], 1 / 7)


def test_refinement_lightens_a_balanced_cut():
    graph = planted(4000, 100, 6)
    plain, refined = (mo.spectral_bisection(graph, imbalance=0.02, refine=flag) for flag in (False, True))
    assert refined.value < 0.8 * plain.value
    assert 1960 <= len(refined.members) <= 2040


def test_refinement_mends_groups_that_the_vector_splits():
    graph = largest_component(planted(20_000, 200, 16, 0.3))
    plain, refined = (mo.spectral_bisection(graph, refine=flag) for flag in (False, True))
    assert refined.conductance < 0.95 * plain.conductance


def test_a_road_network():
    cut = mo.spectral_bisection(real_network("road-luxembourg-osm.mtx.gz", 1))
    assert cut.eigenvalue == pytest.approx(6.091349e-7, rel=1e-5)
    assert cut.conductance < 0.000185


@pytest.mark.parametrize(("size", "k"), [(400, 3), (60, 20)])
def test_clustering_finds_planted_groups(size, k):
    graph = planted(size * k, size, 16, 0.1, weighted=True)
    found = mo.spectral_clustering(graph, k)
    assert mo.compare(found, np.arange(size * k) // size).accuracy > 0.99
    assert found.quality == pytest.approx(mo.normalized_cut(graph, found))


@given(undirected_graphs, st.integers(1, 14), seeds)
def test_clustering_gives_exactly_k_groups(graph, k, seed):
    k = min(k, max(np.count_nonzero(graph.strengths()), 1))
    assert mo.spectral_clustering(graph, k, seed=seed).n_communities == k


@pytest.mark.parametrize("graph", [grid(6, 11), SHAPES["clique"], SHAPES["star"]])
def test_as_many_groups_as_nodes(graph):
    assert mo.spectral_clustering(graph, graph.n_nodes).n_communities == graph.n_nodes


def test_clustering_respects_components():
    graph = side_by_side(grid(4, 60), grid(6, 6), grid(2, 2), isolated=2)
    assert mo.spectral_clustering(graph, 2).sizes.tolist() == [242, 40]
    assert mo.spectral_clustering(graph, 3).quality == 0
    assert mo.spectral_clustering(graph, 4).sizes.tolist() == [122, 120, 36, 4]


@pytest.mark.parametrize(
    "graph", [grid(90, 200), planted(12_000, 3000, 10, weighted=True)], ids=["mesh", "groups"]
)
def test_the_same_bits_at_any_thread_count(graph):
    def run(n_threads):
        cuts = [mo.spectral_bisection(graph, imbalance=x, n_threads=n_threads) for x in (None, 0.01)]
        groups = mo.spectral_clustering(graph, 4, n_threads=n_threads)
        return [
            (cut.vector.tobytes(), cut.side.tobytes(), cut.eigenvalue) for cut in cuts
        ], groups.labels.tobytes()

    first, *others = map(run, THREAD_COUNTS)
    assert all(other == first for other in others)


@degenerate
def test_degenerate_graphs(graph):
    graph = graph.to_undirected()
    if graph.n_nodes > 1 and graph.edge_weights().any():
        cut = mo.spectral_bisection(graph)
        assert np.isfinite([cut.value, cut.conductance, cut.eigenvalue, *cut.vector]).all()
        assert mo.spectral_clustering(graph, 2).n_communities == 2
    else:
        with pytest.raises(mo.InputError, match="two nodes"):
            mo.spectral_bisection(graph)
        with pytest.raises(mo.InputError, match="n_communities=|no nodes"):
            mo.spectral_clustering(graph, 2)
    if graph.n_nodes > 1:
        assert abs(2 * len(mo.spectral_bisection(graph, imbalance=0).members) - graph.n_nodes) <= 1


@pytest.mark.parametrize(
    "options",
    [{"imbalance": -1}, {"imbalance": math.nan}, {"tol": 0}, {"tol": 1e-12}, {"tol": 1}, {"seed": -1}],
)
def test_bad_options(options):
    with pytest.raises(mo.InputError, match=f"`{next(iter(options))}=`"):
        mo.spectral_bisection(mo.karate(), **options)


@pytest.mark.parametrize(
    "call",
    [
        mo.spectral_bisection,
        mo.community_profile,
        lambda g: mo.spectral_clustering(g, 2),
        lambda g: mo.expand_seeds(g, [0]),
    ],
)
def test_direction_is_refused(call):
    with pytest.raises(mo.InputError, match="to_undirected"):
        call(graph_of("0>1 1>2"))


def test_an_unmet_tolerance_raises(monkeypatch):
    monkeypatch.setattr("moiety.cuts.eigen._MOST_ROUNDS", 3)
    with pytest.raises(mo.ConvergenceError, match="tol="):
        mo.spectral_bisection(SHAPES["mesh"])


def test_a_cut_outlives_changes_to_its_matrix():
    matrix = mo.karate().to_scipy()
    cut = mo.spectral_bisection(matrix)
    matrix.data[:] = 1
    assert cut.conductance == mo.spectral_bisection(mo.karate()).conductance


def test_the_factor_is_exact_on_a_tree():
    graph, team = SHAPES["tree"], start_team()
    level, laplacian = Level.of(graph, team), slow_laplacian(graph)
    images = RANDOM.random((2, graph.n_nodes)) @ laplacian
    solved = images.copy()
    Factor(level.rows, np.sqrt(level.volumes), 0, team).solve(solved)
    assert solved @ laplacian == pytest.approx(images, abs=1e-8)


@pytest.mark.parametrize("n", [1, 17, 9001])
def test_products_of_rows(n):
    rows, factors, team = RANDOM.random((7, n)), RANDOM.random((3, 7)).round(), start_team()
    assert np.allclose(dot_rows(rows[:2], rows, team), rows[:2] @ rows.T)
    assert np.allclose(dot_rows(rows, rows, team, symmetric=True), rows @ rows.T)
    expected = rows[:3] + factors @ rows
    combine_rows(factors, rows, rows[:3], team, add=True)
    assert np.allclose(rows[:3], expected)


@pytest.mark.parametrize("refine", [False, True])
def test_components_stay_whole_if_they_can_be_balanced(refine):
    drawn = np.random.default_rng(0).choice([1, 4, 6, 9, 10], (40, 7)).tolist()
    for sizes in ([30, 30, 20, 20, 20], [10] + [1] * 10, *drawn):
        graph, _ = mo.planted_blocks(sizes, np.eye(len(sizes)), seed=0)
        cut = mo.spectral_bisection(graph, imbalance=0, refine=refine)
        assert abs(2 * len(cut.members) - sum(sizes)) <= 1
        assert (cut.value == 0) == (sum(sizes) // 2 in all_sides(len(sizes)) @ sizes)
