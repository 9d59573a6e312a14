import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform

import moiety as mo
from tests.helpers import (
    BARBELL,
    THREAD_COUNTS,
    TWO_TRIANGLES,
    degenerate,
    dense,
    graph_of,
    graphs,
    lattice,
    planted,
    slow_modularity,
)

METHODS = pytest.mark.parametrize("method", [mo.cnm, mo.girvan_newman, mo.similarity_clustering])
SIMILARITIES = ["weight", "common", "jaccard", "cosine"]
LINKAGES = ["single", "average", "complete"]


def assert_is_sound(tree, graph):
    n = graph.n_nodes
    assert tree.linkage.shape == (max(n - 1, 0), 4)
    if n > 1:
        assert hierarchy.is_valid_linkage(tree.linkage)
        assert hierarchy.is_monotonic(tree.linkage)
        assert np.array_equal(hierarchy.leaves_list(tree.linkage), tree.order)
    clusters = {u: frozenset([u]) for u in range(n)}
    for merge, (left, right, _, size) in enumerate(tree.linkage):
        clusters[n + merge] = clusters.pop(left) | clusters.pop(right)
        assert len(clusters[n + merge]) == size
        cut = tree.cut(len(clusters))
        assert {frozenset(graph.index(names).tolist()) for names in cut.to_sets()} == set(clusters.values())
        assert cut.quality == tree.modularity[merge] == pytest.approx(slow_modularity(graph, cut.labels))
    assert tree.best().quality == pytest.approx(slow_modularity(graph, tree.best().labels))
    assert tree.best().quality >= tree.modularity.max(initial=-1) - 1e-14


@METHODS
@given(graph=graphs())
def test_every_tree_is_sound(method, graph):
    graph = graph if method is mo.girvan_newman else graph.to_undirected()
    assert_is_sound(method(graph), graph)


@METHODS
@degenerate
def test_degenerate_graphs(method, graph):
    graph = graph if method is mo.girvan_newman else graph.to_undirected()
    tree = method(graph)
    assert_is_sound(tree, graph)
    assert tree.to_newick().endswith(";")
    assert repr(tree)


def replay(tree, between, combine):
    """Yield each merge's two rows of `between`, with the clusters that are left, and then merge the rows."""
    row_of, alive = list(range(len(between))), np.ones(len(between), bool)
    for left, right, height, _ in tree.linkage:
        a, b = row_of[int(left)], row_of[int(right)]
        yield a, b, height, np.outer(alive, alive) & ~np.eye(len(alive), dtype=bool)
        between[a] = combine(between[a], between[b])
        between[:, a] = combine(between[:, a], between[:, b])
        alive[b] = False
        row_of.append(a)


def assert_merges_are_greedy(graph, resolution=1.0):
    weights = dense(graph) + np.diag(dense(graph).diagonal())
    weights /= weights.sum() or 1
    gains = weights - resolution * np.outer(weights.sum(1), weights.sum(1))
    linked, tree = dense(graph.unweighted()), mo.cnm(graph, resolution)
    for (a, b, _, left), _ in zip(replay(tree, gains, np.add), replay(tree, linked, np.add), strict=True):
        choices = left & (linked > 0) if linked[left].any() else left
        assert choices[a, b]
        assert gains[a, b] == pytest.approx(gains[choices].max(), abs=1e-14)


@given(graphs(20), st.sampled_from([0, 0.5, 1, 3]))
def test_each_cnm_merge_is_a_true_maximum(graph, resolution):
    assert_merges_are_greedy(graph.to_undirected(), resolution)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("m", [1, 3, 20])
def test_cnm_stays_exact_around_hubs(m, weighted):
    edges = mo.barabasi_albert(300, m, seed=m).edges()
    weights = np.random.default_rng(0).lognormal(size=len(edges)) if weighted else None
    assert_merges_are_greedy(mo.Graph.from_edges(edges, weights))


def test_cnm_known_answers():
    best = mo.cnm(mo.karate().unweighted()).best()
    assert (best.n_communities, best.quality) == (3, pytest.approx(0.380671, abs=1e-6))
    apart = mo.cnm(graph_of(TWO_TRIANGLES))
    assert (apart.best().quality, apart.cut(1).n_communities) == (pytest.approx(0.5), 1)
    assert mo.cnm(graph_of(BARBELL), 2).best().quality == pytest.approx(6 / 7 - 1)


@METHODS
@pytest.mark.parametrize("weight", [1e-200, 1e200])
def test_the_scale_of_the_weights_does_not_matter(method, weight):
    graph = mo.Graph.from_edges(graph_of(BARBELL).edges(), [weight] * 7)
    assert method(graph).best().quality == pytest.approx(5 / 14)


@pytest.mark.parametrize("linkage", [None, *LINKAGES])
def test_a_large_star_is_not_quadratic(linkage):
    n = 150_000
    star = mo.Graph.from_edges(np.c_[np.zeros(n, int), 1 : n + 1], np.arange(n, 0, -1))
    tree = mo.similarity_clustering(star, "weight", linkage) if linkage else mo.cnm(star)
    assert tree.linkage[0].tolist()[:2] == [0, 1]


def slow_removals(graph, ties):
    ends, weights = graph.edges(), graph.edge_weights()
    left, removed = np.flatnonzero(ends[:, 0] != ends[:, 1]), []
    while len(left):
        rest = mo.Graph.from_edges(ends[left], directed=graph.directed, nodes=graph.n_nodes)
        with np.errstate(divide="ignore"):
            scores = mo.edge_betweenness(rest).values / weights[left]
        tied = np.flatnonzero(scores >= scores.max() * (1 - 1e-9))[: 1 if ties == "first" else None]
        removed += left[tied].tolist()
        left = np.delete(left, tied)
    return removed


@given(graphs(20), st.sampled_from(["first", "all"]))
def test_girvan_newman_equals_starting_over_each_time(graph, ties):
    assert mo.girvan_newman(graph, ties=ties).removed.tolist() == slow_removals(graph, ties)


@pytest.mark.parametrize(
    "graph",
    [
        lattice(12),
        planted(300, 30, 3),
        planted(120, 30, 8, weighted=True),
        planted(150, 30, 6, directed=True),
    ],
)
def test_girvan_newman_does_not_drift(graph):
    assert mo.girvan_newman(graph).removed.tolist() == slow_removals(graph, "first")


def test_girvan_newman_known_answers():
    karate = mo.karate().unweighted()
    tree = mo.girvan_newman(karate)
    club, split = karate.node_data["club"], tree.cut(2).labels
    assert np.flatnonzero((club == club[0]) != (split == split[0])).tolist() == [2, 8]
    assert (tree.best().n_communities, tree.best().quality) == (5, pytest.approx(0.401298, abs=1e-6))
    assert karate.edges()[tree.removed[0]].tolist() == [0, 31]
    assert mo.girvan_newman(graph_of("0-1:10 1-2:1 2-3:10 3-0:1")).cut(2).to_sets() == [{0, 1}, {2, 3}]


def test_an_early_stop_knows_only_the_coarse_cuts():
    karate = mo.karate().unweighted()
    whole, early = mo.girvan_newman(karate), mo.girvan_newman(karate, n_communities=3)
    assert np.array_equal(early.removed, whole.removed[: len(early.removed)])
    assert hierarchy.is_valid_linkage(early.linkage)
    assert early.most_communities == 3
    for cut in (early.cut(3), early.cut(height=0)):
        assert np.array_equal(cut, whole.cut(3))
    assert np.array_equal(early.best(), whole.cut(2))
    with pytest.raises(mo.InputError, match="from 1 to 3"):
        early.cut(4)


def test_an_early_stop_joins_components_alike():
    graph = graph_of("1-5 4-5", nodes=6)
    assert np.array_equal(mo.girvan_newman(graph, n_communities=3).cut(3), mo.girvan_newman(graph).cut(3))


def test_tied_edges_go_together():
    tree = mo.girvan_newman(graph_of("0-1 1-2 2-3 3-4 4-0"), ties="all")
    assert tree.linkage[:, 2].tolist() == [1, 1, 1, 1]


@pytest.mark.parametrize("directed", [False, True])
def test_sampled_girvan_newman_is_nearly_as_good(directed):
    graph = planted(300, 60, 10, mixing=0.05, directed=directed)
    exact, sampled = (mo.girvan_newman(graph, samples=count).best().quality for count in (None, 100))
    assert sampled > 0.95 * exact


@pytest.mark.parametrize("samples", [None, 64])
def test_any_thread_count_removes_the_same_edges(samples):
    graph = planted(400, 40, 5)
    first, *others = (mo.girvan_newman(graph, samples=samples, n_threads=n) for n in THREAD_COUNTS)
    assert all(first.to_dict() == other.to_dict() for other in others)


def dense_similarity(graph, similarity):
    rows = dense(graph)
    common = np.array([np.minimum(row, rows).sum(1) for row in rows])
    strengths, lengths = rows.sum(1), np.linalg.norm(rows, axis=1)
    top, bottom = {
        "weight": (rows, 1),
        "common": (common, 1),
        "jaccard": (common, np.add.outer(strengths, strengths) - common),
        "cosine": (rows @ rows.T, np.outer(lengths, lengths)),
    }[similarity]
    alike = top / np.where(top > 0, bottom, 1) * ~np.eye(len(rows), dtype=bool)
    return alike / (alike.max() or 1) if similarity in ("weight", "common") else alike


def assert_merges_are_nearest(graph, similarity, linkage):
    alike, tree = dense_similarity(graph, similarity), mo.similarity_clustering(graph, similarity, linkage)
    combine = {"single": np.maximum, "average": np.add, "complete": np.minimum}[linkage]
    n_pairs = np.ones_like(alike)
    for (a, b, height, left), _ in zip(
        replay(tree, alike, combine), replay(tree, n_pairs, combine), strict=True
    ):
        assert alike[a, b] / n_pairs[a, b] == pytest.approx((alike / n_pairs)[left].max(), abs=1e-12)
        assert alike[a, b] / n_pairs[a, b] == pytest.approx(1 - height, abs=1e-12)


@given(graphs(), st.sampled_from(SIMILARITIES), st.sampled_from(LINKAGES))
def test_each_linkage_merge_is_a_nearest_pair(graph, similarity, linkage):
    assert_merges_are_nearest(graph.to_undirected(), similarity, linkage)


@pytest.mark.parametrize("similarity", SIMILARITIES)
def test_clusters_that_swallow_many_stay_exact(similarity):
    random = np.random.default_rng(0)
    edges = np.r_[
        np.c_[random.integers(0, 4, 420), random.integers(0, 300, 420)], random.integers(0, 300, (60, 2))
    ]
    assert_merges_are_nearest(mo.Graph.from_edges(edges, random.lognormal(0, 2, 480)), similarity, "average")


@pytest.mark.parametrize("linkage", LINKAGES)
@pytest.mark.parametrize("similarity", SIMILARITIES)
def test_linkage_equals_scipy(similarity, linkage):
    graph = planted(200, 25, 14, weighted=True)
    theirs = hierarchy.linkage(squareform(1 - dense_similarity(graph, similarity), checks=False), linkage)
    untied = theirs[:, 2] < 1
    ours = mo.similarity_clustering(graph, similarity, linkage).linkage
    np.testing.assert_allclose(ours[untied], theirs[untied], atol=1e-12)


def test_cuts_by_height():
    tree = mo.similarity_clustering(mo.karate())
    for height in (0, tree.linkage[10, 2], 0.9, 1):
        theirs = hierarchy.fcluster(tree.linkage, height, "distance")
        assert mo.compare(tree.cut(height=height).labels, theirs).nmi == pytest.approx(1)


def test_a_tree_can_be_kept(tmp_path):
    graph = mo.Graph.from_edges([("a", "it's (b)"), ("it's (b)", "c_d")], [3, 1])
    tree = pickle.loads(pickle.dumps(mo.cnm(graph)))
    mo.write(tree, tmp_path / "tree.nwk")
    assert (tmp_path / "tree.nwk").read_text() == "('c_d':2.0,(a:1.0,'it''s (b)':1.0):1.0);\n"
    mo.write(tree, tmp_path / "tree.tsv")
    lines = (tmp_path / "tree.tsv").read_text().splitlines()
    assert (lines[0].split(), len(lines)) == (["left", "right", "height", "size", "modularity"], 3)
    with pytest.raises(mo.InputError, match="line break"):
        mo.cnm(mo.Graph.from_edges([("a\n", "b")])).to_newick()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: mo.cnm(graph_of("0>1")), "to_undirected"),
        (lambda: mo.similarity_clustering(graph_of("0>1")), "to_undirected"),
        (lambda: mo.cnm(mo.karate(), -1), "resolution="),
        (lambda: mo.similarity_clustering(mo.karate(), "dice"), "similarity="),
        (lambda: mo.similarity_clustering(mo.karate(), linkage="ward"), "linkage="),
        (lambda: mo.girvan_newman(mo.karate(), n_communities=35), "n_communities="),
        (lambda: mo.girvan_newman(mo.karate(), ties="none"), "ties="),
        (lambda: mo.girvan_newman(mo.karate(), samples=1), "samples="),
        (lambda: mo.cnm(mo.karate()).cut(), "either"),
        (lambda: mo.cnm(mo.karate()).cut(2, height=1), "either"),
        (lambda: mo.cnm(mo.karate()).cut(0), "n_communities="),
    ],
)
def test_refusals(call, message):
    with pytest.raises(mo.InputError, match=message):
        call()
