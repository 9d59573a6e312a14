import pickle
from itertools import combinations, permutations
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import moiety as mo
from moiety.studies.link_prediction import METHODS, _draw_unlinked
from tests.helpers import THREAD_COUNTS, degenerate, dense, edge_set, graph_of, graphs, lattice, planted


def slow_score(graph, method, u, v):
    graph = graph.filtered(loops=False)
    a, b = dense(graph)[[u, v]]
    shared, degrees = np.minimum(a, b), np.maximum(graph.degrees(), 2)
    if not shared.any():
        return 0
    return {
        "common": shared.sum(),
        "jaccard": shared.sum() / np.maximum(a, b).sum(),
        "cosine": a @ b / np.sqrt(a @ a * (b @ b)),
        "adamic_adar": shared @ (1 / np.log(degrees)),
        "resource_allocation": shared @ (1 / degrees),
    }[method]


def unlinked(graph):
    edges = edge_set(graph)
    pairs = (permutations if graph.directed else combinations)(graph.names.tolist(), 2)
    return [pair for pair in pairs if pair not in edges]


def check_best(graph, method, n):
    scores = mo.predict_links(graph, method, pairs=unlinked(graph), held_out=0).to_dict()
    expected = sorted((item for item in scores.items() if item[1] > 0), key=lambda item: -item[1])[:n]
    assert list(mo.predict_links(graph, method, n=n, held_out=0).to_dict().items()) == expected
    return scores


def two_modes(directed=False):
    pairs = planted(40, 20, 20, 0.05, directed=True).edges()
    Path("pairs.txt").write_text("".join(f"{u} {v}\n" for u, v in pairs))
    return mo.read("pairs.txt", two_mode=True, directed=directed)


@settings(max_examples=60)
@given(graphs(10), st.sampled_from(METHODS[1:]), st.integers(1, 30))
def test_neighbourhood_scores(graph, method, n):
    graph = graph.to_undirected()
    scores = check_best(graph, method, n)
    assert scores == pytest.approx({pair: slow_score(graph, method, *pair) for pair in scores})


@pytest.mark.parametrize("n", [1, 50, 10**6])
def test_the_best_pairs_are_the_best_of_all(n):
    for graph in (planted(90, 30, 12, 0.05), planted(90, 30, 12, 0.05, directed=True), two_modes()):
        check_best(graph, "block_model", n)
    check_best(lattice(9), "block_model", n)
    check_best(planted(90, 30, 12), "common", n)


def test_the_block_model_expects_about_the_planted_chances():
    graph, _ = mo.planted_blocks([100, 100], [[0.3, 0.1], [0.02, 0.2]], directed=True, seed=1)
    pairs = np.array(list(permutations(range(0, 200, 3), 2)))
    scores, cells = mo.predict_links(graph, pairs=pairs, held_out=0).scores, pairs // 100 @ [2, 1]
    assert np.bincount(cells, scores) / np.bincount(cells) == pytest.approx([0.3, 0.1, 0.02, 0.2], rel=0.15)


def test_unlinked_pairs_are_drawn_evenly():
    for graph in (mo.karate(), graph_of("0>1 1>0 2>0", nodes=4), two_modes(), two_modes(directed=True)):
        drawn = np.zeros((graph.n_nodes, graph.n_nodes))
        np.add.at(drawn, tuple(_draw_unlinked(graph, 100_000, np.random.default_rng(0)).T), 1)
        sides = np.arange(graph.n_nodes) if graph.side is None else graph.side
        assert np.array_equal(drawn > 0, (dense(graph) == 0) & np.not_equal.outer(sides, sides))
        assert drawn[drawn > 0].var() < 2.5 * drawn[drawn > 0].mean()


def test_auc():
    cliques, _ = mo.planted_blocks([20] * 3, (1, 0))
    assert mo.predict_links(cliques, "common").auc == mo.predict_links(cliques).auc == 1
    assert mo.predict_links(mo.planted_blocks([2] * 20, (1, 0))[0], "common").auc == 0.5
    assert mo.predict_links(mo.planted_blocks([9], (1, 0))[0]).auc is None
    # Hidden edges must not leak into the scores, and only the model sees that opposites attract.
    noise, _ = mo.planted_blocks([300], [[0.1]], seed=1)
    assert mo.predict_links(noise).auc == pytest.approx(0.5, abs=0.05)
    opposites, _ = mo.planted_blocks([150, 150], (0, 0.1), seed=1)
    assert mo.predict_links(opposites, "jaccard").auc < 0.5 < 0.7 < mo.predict_links(opposites).auc


def test_two_modes_link_across():
    graph = two_modes()
    found = mo.predict_links(graph, n=10**4)
    assert np.all(graph.side[found.pairs].sum(1) == 1)
    with pytest.raises(mo.InputError, match="two-mode"):
        mo.predict_links(graph, "common")


def test_threads_change_nothing():
    graph = planted(3000, 50, 12)
    assert len({pickle.dumps(mo.predict_links(graph, "common", n_threads=n)) for n in THREAD_COUNTS}) == 1


@degenerate
@pytest.mark.parametrize("method", ["block_model", "common", "cosine"])
def test_degenerate_graphs(graph, method):
    graph = graph.unweighted() if method == "block_model" else graph.to_undirected("max")
    found = mo.predict_links(graph, method, held_out=0.9)
    assert set(found.to_dict()) <= set(unlinked(graph))
    assert np.all((found.scores > 0) & (found.scores < np.inf))
    assert found.auc is None or 0 <= found.auc <= 1


def test_the_result():
    found = mo.predict_links(mo.Graph.from_edges([("a", "b"), ("b", "c")]), "jaccard", held_out=0.5)
    assert repr(pickle.loads(pickle.dumps(found))) == "<Links: 1 by jaccard, AUC 0.500 on 1 hidden edges>"
    assert found.to_frame().to_dict("list") == {"source": ["a"], "target": ["c"], "score": [1]}
    mo.write(found, "links.csv")
    assert mo.read("links.csv").names.tolist() == ["a", "c"]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("0>1", {"method": "common"}, "to_undirected"),
        ("0-1:0.5", {}, "unweighted"),
        ("0-1:1e308 1-2:1e308 2-3:1e308 3-0:1e308", {"method": "common"}, "scale them down"),
        ("0-1", {"method": "katz"}, "`method=`"),
        ("0-1", {"n": 0}, "`n=`"),
        ("0-1", {"held_out": 1}, "`held_out=`"),
        ("0-1", {"pairs": [(0, 5)]}, "`pairs=`.*no node named 5"),
        ("0-1", {"pairs": [0, 1]}, "`pairs=`.*not a pair$"),
        ("0-1", {"pairs": [(1, 1)]}, "itself"),
    ],
)
def test_bad_input(text, options, message):
    with pytest.raises(mo.InputError, match=message):
        mo.predict_links(graph_of(text), **options)
