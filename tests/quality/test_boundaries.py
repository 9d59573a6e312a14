import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import moiety as mo
from tests.cuts.shapes import links, slow_conductance, slow_cut
from tests.helpers import BARBELL, DEGENERATE, THREAD_COUNTS, degenerate, dense, graph_of, graphs, planted


@given(graphs(), st.randoms())
def test_scores_match_their_definitions(graph, random):
    labels = np.array([random.randrange(3) for _ in range(graph.n_nodes)])
    sides = sorted((labels == label for label in set(labels)), key=lambda side: (-side.sum(), side.argmax()))
    cuts, volumes = [slow_cut(graph, side) for side in sides], [links(graph)[side].sum() for side in sides]
    table = mo.describe(graph, labels, n_leaders=2)
    assert mo.normalized_cut(graph, labels) == pytest.approx(
        sum(c / v for c, v in zip(cuts, volumes, strict=True) if v)
    )
    assert mo.ratio_cut(graph, labels) == pytest.approx(sum(cuts / table.sizes))
    assert table.outer_weight == pytest.approx(cuts)
    for c, side in enumerate(sides):
        inside, size = dense(graph)[side][:, side], side.sum()
        assert table.conductance[c] == pytest.approx(slow_conductance(graph, side))
        assert table.conductance[c] == pytest.approx(mo.conductance(graph, np.flatnonzero(side)))
        assert table.inner_weight[c] == pytest.approx((inside if graph.directed else np.triu(inside)).sum())
        np.fill_diagonal(inside, 0)
        assert table.density[c] == pytest.approx(inside.sum() / max(size * (size - 1), 1))
        assert (
            table.leaders(c) == np.flatnonzero(side)[np.argsort(-inside.sum(0), kind="stable")[:2]].tolist()
        )


def test_conductance_takes_names_masks_and_cuts():
    graph = graph_of(BARBELL)
    for nodes in (
        {0, 1, 2},
        [2, 1, 0],
        iter([3, 4, 5]),
        [True] * 3 + [False] * 3,
        mo.spectral_bisection(graph),
    ):
        assert mo.conductance(graph, nodes) == 1 / 7
    assert mo.conductance(graph, []) == mo.conductance(graph, range(6)) == 1
    for nodes, message in (
        ([9], "no node named 9"),
        (np.ones(2, bool), "2 values for 6 nodes"),
        ([0, 0, 1, 1, 2, 2], "names 0 more than once"),
        ([0, 1, 1], "names 1 more than once"),
        ({0: True}, "no value for the node 1"),
        (dict(enumerate([0, 0, 1, 1, 2, 2])), "True or False"),
        (3, "list of node names"),
    ):
        with pytest.raises(mo.InputError, match=message):
            mo.conductance(graph, nodes)


@pytest.mark.parametrize("scale", [1e-200, 1e200, 1e308])
def test_the_scale_of_weights(scale):
    graph, halves = mo.Graph.from_edges(graph_of(BARBELL).edges(), np.full(7, scale)), [0, 0, 0, 1, 1, 1]
    assert mo.normalized_cut(graph, halves) == pytest.approx(2 / 7)
    assert mo.ratio_cut(graph, halves) / scale == pytest.approx(2 / 3)
    assert mo.describe(graph, halves).density / scale == pytest.approx([1, 1])


def test_light_communities_count_beside_heavy_ones():
    assert mo.normalized_cut(DEGENERATE["tiny and huge weights"], [0, 1, 1, 2, 2, 2]) == pytest.approx(8 / 7)


@degenerate
def test_degenerate_graphs(graph):
    labels = np.arange(graph.n_nodes) % 2
    table = mo.describe(graph, labels, by=labels)
    assert not np.isnan(
        [mo.normalized_cut(graph, labels), mo.ratio_cut(graph, labels), *table.conductance]
    ).any()
    assert len(table.to_frame()) == len(table.to_dict()) == len(repr(table).splitlines()) - 1


def test_the_makeup():
    table = mo.describe(graph_of(BARBELL), [0, 0, 0, 1, 1, 1], by=["a", "b", "b", None, np.nan, "a"])
    table = pickle.loads(pickle.dumps(table))
    assert [list(table.makeup(c).items()) for c in (0, 1)] == [[("b", 2), ("a", 1)], [(None, 2), ("a", 1)]]
    assert table.to_frame()["share"].tolist() == [2 / 3, 2 / 3]
    mo.write(table, "table.csv")
    with pytest.raises(mo.InputError, match="`by=`"):
        mo.describe(mo.karate(), "club").makeup(0)
    with pytest.raises(mo.InputError, match="`by=`"):
        mo.describe(mo.karate(), "club", by="age")


def test_the_same_bits_at_any_thread_count():
    graph = planted(20_000, 50, 8, weighted=True)
    assert len({mo.normalized_cut(graph, np.arange(20_000) // 50, n_threads=n) for n in THREAD_COUNTS}) == 1


def test_conductance_reads_any_form_of_mask():
    graph = mo.karate()
    cut = mo.max_flow(graph, 0, 33)
    shuffled = pd.Series(cut.side).sample(frac=1, random_state=0)
    for nodes in (cut.to_dict(), cut.side.astype(int), list(cut.side * 1.0), shuffled, shuffled.astype(int)):
        assert mo.conductance(graph, nodes) == 0.1
    assert mo.conductance(graph, pd.Series(cut.members)) == 0.1
