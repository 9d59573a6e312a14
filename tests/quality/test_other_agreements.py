import pickle
from collections import Counter
from itertools import combinations
from math import log

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import moiety as mo
from tests.helpers import graph_of, hierarchy_of

N = 12
covers = st.lists(st.sets(st.integers(0, N - 1), min_size=1), min_size=1, max_size=5)


def as_cover(sets):
    nodes, communities = np.array(
        [(u, c) for c, members in enumerate(sets) for u in sorted(members)], np.int32
    ).T
    return mo.Cover(mo.Graph.from_edges([], nodes=N)._names, nodes, communities)


def slow_nmi(a, b):
    def h(*counts):
        return sum(-count / N * log(count / N) for count in counts if count)

    def given_best(x, others):
        options = [h(len(x), N - len(x))]
        for y in others:
            agree, differ = h(len(x & y), N - len(x | y)), h(len(x - y), len(y - x))
            options += [agree + differ - h(len(y), N - len(y))] if agree >= differ else []
        return min(options)

    entropies = [sum(h(len(x), N - len(x)) for x in cover) for cover in (a, b)]
    left = sum(given_best(x, b) for x in a) + sum(given_best(y, a) for y in b)
    return (sum(entropies) - left) / 2 / max(entropies) if max(entropies) else 1


def slow_omega(a, b):
    pairs = list(combinations(range(N), 2))
    in_a, in_b = ([sum(set(pair) <= members for members in cover) for pair in pairs] for cover in (a, b))
    observed = np.mean(np.equal(in_a, in_b))
    chance = sum(count * Counter(in_b)[times] for times, count in Counter(in_a).items()) / len(pairs) ** 2
    return 1 if observed == 1 else (observed - chance) / (1 - chance)


@given(covers, covers)
def test_covers_match_the_definitions(a, b):
    found = mo.compare(as_cover(a), b)
    assert found.to_dict() == pytest.approx({"nmi": slow_nmi(a, b), "omega": slow_omega(a, b)})


def test_omega_of_partitions_is_their_adjusted_rand_index():
    a, b = np.random.default_rng(0).integers(0, 3, (2, N))
    cover = as_cover([set(np.flatnonzero(a == label).tolist()) for label in range(3)])
    assert mo.compare(cover, b).omega == pytest.approx(mo.compare(a, b).ari)


def test_sets_that_overlap_are_a_cover():
    found = pickle.loads(pickle.dumps(mo.compare([{"a", "b"}, {"b", "c"}], [{"c", "b"}, {"a", "b"}])))
    assert repr(found) == "<CoverComparison: nmi 1, omega 1>"


def test_hierarchies_go_level_by_level():
    graph = graph_of("0-1 2-3 4-5 6-7")
    deep = hierarchy_of(graph, [(u // 4, u // 2) for u in range(8)])
    assert [level.nmi for level in mo.compare(deep, deep).levels] == [1, 1]
    assert [level.accuracy for level in mo.compare(deep, np.arange(8) // 2).levels] == [0.5, 1]


def test_rankings_are_matched_by_name():
    scores = mo.pagerank(mo.karate())
    same = mo.compare(scores, dict(reversed(scores.to_dict().items())))
    assert same.to_dict() == pytest.approx({"kendall": 1, "spearman": 1, "top_10": 1})
    mixed = mo.compare([0.4, 0.3, 0.2, 0.1], [3, 4, 1, 1])
    assert (mixed.kendall, mixed.top_overlap(1), mixed.top_overlap(3)) == pytest.approx(
        (3 / 30**0.5, 0, 2.5 / 3)
    )
    assert mo.compare([0.5, 0.5], [1, 2]).spearman == 0
    edges = mo.edge_betweenness(mo.karate().unweighted())
    assert mo.compare(edges, edges).kendall == pytest.approx(1)


@pytest.mark.parametrize(
    ("a", "b", "message"),
    [
        (mo.pagerank(mo.karate()), mo.leiden(mo.karate()), "ranking cannot"),
        (mo.pagerank(mo.karate()), mo.maximal_cliques(mo.karate()), "ranking cannot"),
        ([{0, 1}, {1}], [{"0", "1"}], "share no node"),
        (mo.maximal_cliques(graph_of("0-1")), [0.5, 0.1], "ranking cannot"),
        ([0.5, 0.1], ["x", "y"], "must hold numbers"),
        ([0.5, 0.1], [1, np.nan], "no score for the node 1"),
        ([{0, 1}, {1, 7}], [0, 0, 1], "no node named 7"),
    ],
)
def test_refusals(a, b, message):
    with pytest.raises(mo.InputError, match=message):
        mo.compare(a, b)
