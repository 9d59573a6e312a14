import pickle
from pathlib import Path

import numpy as np
import pytest

import moiety as mo

GRAPH = mo.citation_network(3000, 5, topic_size=60, mixing=0.1, seed=2)
TREE = mo.infomap(GRAPH, flow="undirdir")
ALEF = mo.alef(GRAPH)


@pytest.mark.parametrize(("kind", "n_up"), [("expert", 0), ("classic", 1)])
def test_the_highest_scores_of_the_module(kind, n_up):
    assert TREE.depth > 1
    everyone = pickle.loads(pickle.dumps(mo.recommend(GRAPH, kind=kind, n=7))).to_dict()
    for paper in range(0, 3000, 37):
        path = TREE.path(paper)
        pool = [other for other in TREE.members(path[: len(path) - n_up]).tolist() if other != paper]
        expected = sorted(pool, key=lambda other: -ALEF[other])[:7]
        found = mo.recommend(GRAPH, paper, kind, n=7, hierarchy=TREE)
        assert found.names.tolist() == everyone[paper] == expected
        assert found.values == pytest.approx(ALEF.values[expected])


def test_serendipity_is_an_even_sample_of_the_module():
    module = TREE.members(TREE.path(1500))
    samples = [
        mo.recommend(GRAPH, 1500, "serendipity", n=2, hierarchy=TREE, seed=s).names for s in range(600)
    ]
    names, counts = np.unique(samples, return_counts=True)
    assert set(names) == set(module) - {1500}
    assert counts.max() < 2.2 * counts.mean()
    assert mo.recommend(GRAPH, None, "serendipity", n=2, hierarchy=TREE)[1500].names.tolist() == list(
        samples[0]
    )


def test_a_table_and_a_tree_from_a_file():
    mo.write(TREE, "map.tree")
    found = mo.recommend(GRAPH, n=1, hierarchy=mo.read_result("map.tree"))
    mo.write(found, "next.csv")
    header, first, *_ = Path("next.csv").read_text().splitlines()
    assert (header, first.split(",")[:3]) == (
        "node,recommendation,rank,score",
        ["0", str(found[0].names[0]), "1"],
    )


def test_refusals():
    with pytest.raises(mo.InputError, match="who cites whom"):
        mo.recommend(mo.karate(), 0)
    with pytest.raises(mo.InputError, match="no node named"):
        mo.recommend(GRAPH, "x")
    with pytest.raises(mo.InputError, match="kind="):
        mo.recommend(GRAPH, 0, "popular")
