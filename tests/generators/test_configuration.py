from collections import Counter

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chisquare

import moiety as mo
from tests.helpers import THREAD_COUNTS, degenerate, graphs


def check_twin(graph, seed=1):
    graph = graph.filtered(loops=False)
    in_degrees = graph.degrees("in") if graph.directed else None
    twin = mo.configuration_model(graph.degrees("out"), in_degrees=in_degrees, seed=seed)
    assert (twin.n_loops, twin.directed) == (0, graph.directed)
    for mode in "in", "out":
        assert np.array_equal(twin.degrees(mode), graph.degrees(mode))
    return twin


@given(graphs())
def test_degrees_are_exact(graph):
    check_twin(graph)


@degenerate
def test_degenerate_graphs(graph):
    check_twin(graph)


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("threshold", [0, 90])
def test_degrees_that_leave_no_choice(directed, threshold):
    pairs = [(u, v) for u in range(90) for v in range(90) if u != v and u + v >= threshold]
    graph = mo.Graph.from_edges(pairs, directed=directed, nodes=90)
    assert np.array_equal(check_twin(graph).edges(), graph.edges())


@given(st.lists(st.integers(0, 5), min_size=6, max_size=8), st.randoms(use_true_random=False), st.booleans())
def test_refuses_just_what_no_simple_graph_has(degrees, random, directed):
    in_degrees = random.sample(degrees, len(degrees)) if directed else None
    if nx.is_digraphical(in_degrees, degrees) if directed else nx.is_graphical(degrees):
        assert mo.configuration_model(degrees, in_degrees=in_degrees).degrees("out").tolist() == degrees
    else:
        with pytest.raises(mo.InputError, match="add up to"):
            mo.configuration_model(degrees, in_degrees=in_degrees)


def test_every_graph_is_as_likely():
    found = Counter(mo.configuration_model([3, 3, 2, 2, 1, 1], seed=i).indices.tobytes() for i in range(1000))
    assert len(found) == 17
    assert chisquare(list(found.values())).pvalue > 0.001


def test_same_bits_at_any_thread_count():
    degrees = mo.barabasi_albert(30_000, 3, seed=1).degrees()
    degrees.setflags(write=False)
    first = mo.configuration_model(degrees)
    assert np.array_equal(first.degrees(), degrees)
    for n_threads in THREAD_COUNTS:
        again = mo.configuration_model(degrees, seed=first.report.seed, n_threads=n_threads)
        assert np.array_equal(again.indices, first.indices)


@pytest.mark.parametrize(
    ("degrees", "in_degrees", "message"),
    [
        ([1, 1, 1], None, "add up to 3, but each edge has two ends"),
        ([3, 3, 1, 1], None, "the largest 2 add up to 6, but there is room for 4"),
        ([1, -1], None, "node 1 the degree -1"),
        ([2, 2], None, "from 0 to 1"),
        ([1.5, 1], None, "whole number"),
        ([[1], [1, 2]], None, "whole number"),
        ([1, 0], [1, 0], "no simple graph"),
        ([1, 0], [1, 1], "`in_degrees=` has 2 and 2"),
    ],
)
def test_refusals(degrees, in_degrees, message):
    with pytest.raises(mo.InputError, match=message):
        mo.configuration_model(degrees, in_degrees=in_degrees)
