import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import moiety as mo
from tests.helpers import (
    BARBELL,
    THREAD_COUNTS,
    degenerate,
    dense,
    graph_of,
    graphs,
    planted,
    shared_file,
    slow_modularity,
)

methods = pytest.mark.parametrize("method", [mo.leiden, mo.louvain])
TRIANGLES = [{0, 1, 2}, {3, 4, 5}]


def are_connected(graph, partition):
    edges = graph.edges()
    inside = edges[partition.labels[edges[:, 0]] == partition.labels[edges[:, 1]]]
    return mo.components(mo.Graph.from_edges(inside, nodes=graph.n_nodes)).n_communities == len(
        partition.sizes
    )


def slow_cpm(graph, labels, resolution):
    together, matrix = np.equal.outer(labels, labels), dense(graph)
    excess = (matrix - resolution)[together & ~np.eye(len(labels), dtype=bool)].sum()
    return matrix.trace() + (excess if graph.directed else excess / 2)


@methods
@pytest.mark.parametrize(
    ("text", "groups", "quality"),
    [
        (BARBELL, TRIANGLES, 5 / 14),
        (BARBELL + " 0-0", TRIANGLES, 47 / 128),
        (BARBELL.replace(" ", ":1e-200 ") + ":1e-200", TRIANGLES, 5 / 14),
        (BARBELL.replace(" ", ":1e200 ") + ":1e200", TRIANGLES, 5 / 14),
        ("0-3:10 1-2:10 0-1 0-2 1-3 2-3", [{0, 3}, {1, 2}], 1 / 3),
        ("0>1 1>2 2>0 3>4 4>5 5>3 2>3", TRIANGLES, 18 / 49),
    ],
)
def test_known_optima(method, text, groups, quality):
    found = method(graph_of(text))
    assert found.to_sets() == groups
    assert (found.objective, found.quality) == ("modularity", pytest.approx(quality, abs=1e-14))


@methods
def test_a_graph_full_of_ties_ends_for_every_seed(method):
    graph = graph_of("0-1 0-6 1-2 1-4 1-6 2-3 2-5 2-6 3-6 5-6")
    assert max(method(graph, seed=seed).quality for seed in range(300)) == pytest.approx(0.155)


def test_karate_reaches_its_optimum():
    assert mo.leiden(mo.karate().unweighted(), trials=10).quality == pytest.approx(0.419790, abs=5e-7)


@methods
@given(graphs(), st.sampled_from(["modularity", "cpm"]), st.sampled_from([0, 0.4, 1, 2.5]), st.integers(0, 9))
def test_the_result_is_scored_rightly_and_no_one_move_improves_it(method, graph, objective, resolution, seed):
    found = method(graph, objective=objective, resolution=resolution, seed=seed, iterations=6)
    score = slow_modularity if objective == "modularity" else slow_cpm
    assert found.quality == pytest.approx(score(graph, found.labels, resolution), abs=1e-12)
    assert are_connected(graph, found)
    for node in range(graph.n_nodes):
        for label in range(found.n_communities + 1):
            moved = found.labels.copy()
            moved[node] = label
            assert score(graph, moved, resolution) <= found.quality + 1e-6


@methods
@degenerate
@pytest.mark.parametrize("objective", ["modularity", "cpm"])
def test_degenerate(method, graph, objective):
    found = method(graph, objective=objective)
    assert len(found.labels) == found.sizes.sum() == graph.n_nodes
    assert are_connected(graph, found)
    assert found.quality >= 0 if objective == "cpm" else found.quality == mo.modularity(graph, found)


@methods
@pytest.mark.parametrize(
    ("make", "options"),
    [
        (lambda: planted(60_000, 60, 10), {}),
        (lambda: planted(40_000, 500, 8, weighted=True, directed=True), {"trials": 2}),
        (lambda: planted(40_000, 30, 8), {"objective": "cpm", "resolution": 0.05}),
        (lambda: planted(3000, 300, 400, 0.6, weighted=True), {"resolution": 3}),
        (lambda: mo.barabasi_albert(250_000, 5, seed=1), {}),
    ],
)
def test_any_thread_count_gives_the_same_connected_communities(method, make, options):
    graph = make()
    first, *others = (method(graph, n_threads=t, **options) for t in THREAD_COUNTS)
    assert all(
        np.array_equal(first.labels, other.labels) and first.quality == other.quality for other in others
    )
    assert are_connected(graph, first)


@methods
@pytest.mark.parametrize("directed", [False, True])
def test_planted_groups_are_found(method, directed):
    graph = planted(50_000, 500, 20, directed=directed)
    assert mo.compare(method(graph), np.arange(50_000) // 500).accuracy > 0.999


def test_cpm_has_no_resolution_limit():
    cliques = [(5 * c + i, 5 * c + j) for c in range(200) for i in range(5) for j in range(i)]
    ring = mo.Graph.from_edges(cliques + [(5 * c, (5 * c + 6) % 1000) for c in range(200)])
    assert mo.leiden(ring).n_communities < 100
    assert mo.leiden(ring, objective="cpm", resolution=0.5).sizes.tolist() == [5] * 200


@methods
def test_shapes_that_stall_parallel_moves(method):
    n = 100_000
    star = np.column_stack((np.zeros(n - 1, int), np.arange(1, n)))
    assert method(mo.Graph.from_edges(star)).n_communities == 1
    assert method(mo.Graph.from_edges(np.arange(n).reshape(-1, 2))).n_communities == n // 2
    assert method(mo.Graph.from_edges(np.column_stack((np.arange(n), np.arange(1, n + 1))))).quality > 0.993


@methods
def test_a_start_is_never_made_worse(method):
    graph = planted(20_000, 100, 6, 0.5)
    good = mo.leiden(graph, iterations=8)
    assert method(graph, initial=good, seed=1).quality >= good.quality
    assert method(graph_of("0-1 1-2 0-2 3-4 4-5 3-5"), initial=[0] * 6).to_sets() == TRIANGLES
    assert method(mo.karate(), initial="club").quality >= mo.modularity(mo.karate(), "club")


def test_seeds_differ_and_trials_keep_the_best():
    graph = mo.barabasi_albert(3000, 3, seed=0)
    assert len({mo.leiden(graph, seed=seed).quality for seed in range(4)}) == 4
    qualities = [mo.leiden(graph, trials=trials).quality for trials in (1, 2, 4, 16)]
    assert qualities == sorted(qualities)
    assert qualities[0] < qualities[-1]


# The means of igraph 1.0's Leiden with default settings.
@pytest.mark.parametrize(
    ("name", "quality"),
    [("ca-GrQc.txt", 0.8662), ("email-Enron.txt.gz", 0.6256), ("com-dblp.tsv.gz", 0.8305)],
)
def test_real_networks(name, quality):
    graph = mo.read(shared_file(f"graphs/{name}"))
    assert np.mean([mo.leiden(graph, seed=seed).quality for seed in range(5)]) >= quality


@pytest.mark.parametrize(
    "options",
    [
        {"resolution": -1},
        {"resolution": float("inf")},
        {"resolution": "1"},
        {"objective": "surprise"},
        {"trials": 0},
        {"iterations": 0},
        {"seed": -1},
        {"seed": None},
        {"initial": [0, 1]},
        {"progress": "yes"},
    ],
)
def test_refusals(options):
    with pytest.raises(mo.InputError, match=f"{next(iter(options))}="):
        mo.leiden(mo.karate(), **options)
