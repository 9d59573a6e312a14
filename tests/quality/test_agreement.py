import pickle
from itertools import combinations

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy.optimize import linear_sum_assignment
from scipy.stats import entropy, hypergeom

import moiety as mo

EQUAL = {"nmi": 1, "ami": 1, "ari": 1, "vi": 0, "accuracy": 1}


def overlaps(a, b):
    table = np.zeros((max(a) + 1, max(b) + 1), int)
    np.add.at(table, (a, b), 1)
    return table[table.any(1)][:, table.any(0)]


def slow_measures(a, b):
    table, n = overlaps(a, b), len(a)
    mean = (entropy(table.sum(0)) + entropy(table.sum(1))) / 2
    information = 2 * mean - entropy(table.ravel())
    chance = 0
    for x in table.sum(0):
        for y in table.sum(1):
            k = np.arange(1, min(x, y) + 1)
            chance += np.sum(hypergeom.pmf(k, n, x, y) * k / n * np.log(n * k / (x * y)))
    in_a, in_b = np.array([(a[i] == a[j], b[i] == b[j]) for i, j in combinations(range(n), 2)]).T
    lucky = in_a.mean() * in_b.mean()
    return {
        "nmi": information / mean,
        "ami": (information - chance) / (mean - chance),
        "ari": ((in_a & in_b).mean() - lucky) / ((in_a.mean() + in_b.mean()) / 2 - lucky),
        "vi": 2 * (mean - information),
        "accuracy": table[linear_sum_assignment(-table)].sum() / n,
    }


@given(st.lists(st.tuples(st.integers(0, 5), st.integers(0, 3)), min_size=2, max_size=40))
def test_agrees_with_the_definitions(pairs):
    a, b = map(list, zip(*pairs, strict=True))
    assume(not len(set(pairs)) == len(set(a)) == len(set(b)))
    assert mo.compare(a, b).to_dict() == pytest.approx(slow_measures(a, b), abs=1e-9)


@pytest.mark.parametrize("seed", range(40))
def test_the_matching_is_the_best(seed):
    random = np.random.default_rng(seed)
    a, b = ((random.random(2000) ** 3 * random.integers(2, 400)).astype(int) for _ in range(2))
    table = overlaps(a, b)
    assert mo.compare(a, b).accuracy == table[linear_sum_assignment(-table)].sum() / 2000


@pytest.mark.parametrize("labels", [[], [0], [0, 0, 0], [0, 1, 2], [0, 1, 0]])
def test_equal_partitions(labels):
    assert mo.compare(labels, [str(label) for label in labels]).to_dict() == EQUAL


def test_unrelated_partitions_score_nothing_once_adjusted():
    a, b = np.random.default_rng(0).integers(0, 20_000, (2, 200_000))
    found = pickle.loads(pickle.dumps(mo.compare(a, b)))
    assert found.nmi > 0.7
    assert (found.ami, found.ari) == pytest.approx((0, 0), abs=1e-3)


def test_nodes_are_matched_by_name():
    parts = mo.components(mo.Graph.from_edges([("a", "b"), ("c", "d"), ("d", "e")]))
    assert mo.compare(parts, {"e": 0, "a": 1, "c": 0, "b": 1, "d": 0}).to_dict() == EQUAL
    assert mo.compare([{"e", "d", "c"}, {"a", "b"}], parts).to_dict() == EQUAL
    assert mo.compare([9, 9, 4, 4, 4], parts).to_dict() == EQUAL
    assert mo.compare([0, 1, 0], [{1}, {0, 2}]).to_dict() == EQUAL
    with pytest.raises(mo.InputError, match="no value for the node 'e'"):
        mo.compare(parts, dict.fromkeys("abcdz", 0))
    with pytest.raises(mo.InputError, match="5 and 2"):
        mo.compare(parts, [0, 1])
