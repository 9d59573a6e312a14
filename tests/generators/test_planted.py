import numpy as np
import pytest

import moiety as mo
from tests.helpers import THREAD_COUNTS, dense

SIZES = [3, 6, 1, 4]
LABELS = np.repeat(np.arange(4), SIZES)
MATRIX = np.array([[0.5, 0.1, 1, 0], [0.1, 0.3, 0.2, 0.05], [1, 0.2, 0.7, 0.4], [0, 0.05, 0.4, 0.02]])
GIVING = np.array([1, 2, 9, 0, 1, 1.5, 1.2, 20, 3, 5, 4, 3, 2.5, 1])


@pytest.mark.parametrize(
    ("probabilities", "options"),
    [
        (MATRIX, {}),
        (MATRIX, {"propensities": GIVING}),
        ((0.1, 0.4), {"propensities": GIVING}),
        ((0.6, 0.2), {"directed": True}),
        (np.triu(MATRIX), {"directed": True, "propensities": GIVING, "in_propensities": GIVING[::-1]}),
    ],
)
def test_each_pair_has_its_chance(probabilities, options):
    def scaled(values):
        return values / (np.bincount(LABELS, values) / SIZES)[LABELS]

    giving, n_draws = options.get("propensities", np.ones(14)), 400
    matrix = np.where(np.eye(4), *probabilities) if len(probabilities) == 2 else probabilities
    chances = matrix[np.ix_(LABELS, LABELS)] * np.outer(
        scaled(giving), scaled(options.get("in_propensities", giving))
    )
    chances = np.minimum(chances, 1) * (1 - np.eye(14))
    seen = sum(dense(mo.planted_blocks(SIZES, probabilities, seed=i, **options)[0]) for i in range(n_draws))
    variances = n_draws * chances * (1 - chances)
    assert np.all(np.abs(seen - n_draws * chances) <= 4.5 * np.sqrt(variances) + 1e-6)
    assert abs((seen - n_draws * chances).sum()) < 5 * np.sqrt(variances.sum())


def test_threads_change_nothing_and_the_seed_is_kept():
    options = {"propensities": np.random.default_rng(0).pareto(3, 20_000) + 1, "directed": True}
    graph, _ = mo.planted_blocks([5000] * 4, (0.001, 0.0001), **options)
    assert graph.n_edges == pytest.approx(20_000 * 6.5, rel=0.02)
    for n in THREAD_COUNTS:
        again, _ = mo.planted_blocks(
            [5000] * 4, (0.001, 0.0001), seed=graph.report.seed, n_threads=n, **options
        )
        assert np.array_equal(again.edges(), graph.edges())


def test_the_pairs_of_nodes_and_of_blocks_are_never_listed():
    graph, _ = mo.planted_blocks([2] * 100_000, (1, 1e-6), seed=1)
    assert graph.n_edges == pytest.approx(120_000, rel=0.01)
    assert mo.planted_blocks([200_000, 1], (0, 1))[0].n_edges == 200_000


def test_blocks_keep_their_given_numbers_as_node_data():
    graph, blocks = mo.planted_blocks([1, 2], np.zeros((2, 2)))
    assert (graph.n_edges, graph.node_data["block"].tolist(), blocks.labels.tolist()) == (
        0,
        [0, 1, 1],
        [1, 0, 0],
    )
    assert mo.planted_blocks([1], (1, 1))[0].n_edges == mo.planted_blocks([9], (5e-324, 1))[0].n_edges == 0


@pytest.mark.parametrize(
    ("sizes", "probabilities", "options", "message"),
    [
        *(
            (sizes, (0, 0), {}, "`sizes=`")
            for sizes in ([], [0], [1.5], 3, ["a"], [[1], [2, 3]], [2**30] * 2)
        ),
        ([2, 2], 0.5, {}, "2 x 2"),
        ([2, 2], ("a", "b"), {}, "numbers"),
        ([2, 2], (0.5, np.nan), {}, "nan"),
        ([2, 2], (2, 0), {}, "between 0 and 1"),
        ([2, 2], [[0, 1], [0, 0]], {}, "`directed=True`"),
        ([500_000], (1, 1), {}, "too many"),
        ([2, 2], (1, 1), {"propensities": [1, 1, 0, 0]}, "block 1"),
        ([2, 2], (1, 1), {"propensities": [1, 1, -1, 1]}, "node 2"),
        ([2, 2], (1, 1), {"in_propensities": [1] * 4}, "`directed=True`"),
    ],
)
def test_bad_input(sizes, probabilities, options, message):
    with pytest.raises(mo.InputError, match=message):
        mo.planted_blocks(sizes, probabilities, **options)
