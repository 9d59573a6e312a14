import itertools

import numpy as np
import pytest
from hypothesis import given

import moiety as mo
from tests.helpers import BARBELL, THREAD_COUNTS, degenerate, graph_of, graphs, planted, shared_file


def checked(graph, **options):
    cut = mo.min_cut(graph, **options)
    tails, heads = graph.edges().T
    assert 0 < len(cut.members) <= graph.n_nodes / 2
    crossing = graph.edge_weights()[cut.side[tails] != cut.side[heads]]
    assert cut.value == pytest.approx(crossing.sum(), rel=1e-12, abs=0)
    return cut


def by_flows(graph):
    first, *others = graph.names.tolist()
    return min(mo.max_flow(graph, first, other).value for other in others)


@given(graphs())
def test_no_flow_is_smaller(graph):
    if graph.n_nodes > 1:
        graph = graph.to_undirected()
        assert checked(graph).value == by_flows(graph)


@pytest.mark.parametrize("scales", [0, 1, 200])
def test_cuts_between_groups(scales):
    random = np.random.default_rng(scales)
    for seed in range(25):
        ends = planted(40, 10, 14, 0.06, seed=seed).edges()
        graph = mo.Graph.from_edges(ends, 10.0 ** random.uniform(-scales, scales, len(ends)))
        assert checked(graph).value == pytest.approx(by_flows(graph), rel=1e-12, abs=0)


@pytest.mark.parametrize("scale", [1, 0.1, 1e-300, 1e307])
def test_regular_graphs_that_hardly_contract(scale):
    random = np.random.default_rng(0)
    for n_bridges in [1, 2, 3, 4, 5, 6] * 3:
        rings = [first + random.permutation(40) for first in (0, 40) for _ in range(3)]
        bridges = random.integers(0, 40, (n_bridges, 2)) + np.array([0, 40])
        ends = np.concatenate([bridges, *(np.column_stack((ring, np.roll(ring, 1))) for ring in rings)])
        weights = np.full(len(ends), scale, float)
        weights[0] *= random.choice([1, 1e-7])
        graph = mo.Graph.from_edges(ends, weights)
        assert checked(graph).value == pytest.approx(by_flows(graph), rel=1e-12, abs=0)


def test_chains_of_followers_do_not_hide_a_cut():
    cliques = [edge for first in (0, 5) for edge in itertools.combinations(range(first, first + 5), 2)]
    ends = np.array([*cliques, (0, 10), (10, 11), (11, 12), (12, 5)])
    for seed in range(30):
        assert checked(mo.Graph.from_edges(np.random.default_rng(seed).permutation(13)[ends])).value == 1


def test_known_answers():
    cut = checked(graph_of(BARBELL))
    assert (cut.value, sorted(cut.edges[0])) == (1, [2, 3])
    assert checked(mo.Graph.from_edges([(u, (u + 1) % 20_000) for u in range(20_000)])).value == 2
    assert checked(graph_of("0-1:1e308 1-2:1e308 2-3:1e308 0-2:1e308")).members.tolist() == [3]


def test_the_same_side_at_any_thread_count():
    graph = planted(40_000, 20_000, 30, 0.00002)
    first, *others = (checked(graph, n_threads=count) for count in THREAD_COUNTS)
    assert all(np.array_equal(first.side, other.side) for other in others)


def test_a_real_core():
    graph = mo.read(shared_file("graphs/facebook_combined.txt.gz"))
    while graph.degrees().min() < 5:
        graph = graph.subgraph(graph.names[graph.degrees() >= 5])
    assert checked(graph.subgraph(mo.components(graph).members(0))).value == 2


@degenerate
def test_degenerate_graphs(graph):
    if graph.directed or graph.n_nodes < 2:
        with pytest.raises(mo.InputError, match=r"to_undirected\(\)|needs two nodes"):
            mo.min_cut(graph)
    else:
        assert checked(graph).value == by_flows(graph)


def test_a_cut_beyond_floats_is_refused():
    with pytest.raises(mo.InputError, match="more than a float can hold"):
        mo.min_cut(graph_of("0-1:1e308 1-2:1e308 0-2:1e308"))


@pytest.mark.parametrize("n_hubs", [1, 3])
def test_searches_do_not_cross_the_hubs_of_a_wheel(n_hubs):
    # Large enough that reading a hub's row for each node would stall the suite.
    rim = np.arange(300_000)
    spokes = [np.c_[rim, np.full_like(rim, len(rim) + hub)] for hub in range(n_hubs)]
    wheel = mo.Graph.from_edges(np.concatenate([np.c_[rim, np.roll(rim, 1)], *spokes]))
    assert checked(wheel).value == 2 + n_hubs
