import itertools
import math
import pickle
import time
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import moiety as mo
from moiety.core._team import Team
from moiety.cuts import flow_network
from tests.helpers import THREAD_COUNTS, TWO_TRIANGLES, degenerate, graph_of, graphs, planted


@pytest.fixture(params=["search", "pseudoflow", "forests"])
def engine(request, monkeypatch):
    """Send every query, however small, to one algorithm."""
    monkeypatch.setattr(flow_network, "_SMALL_ARCS", math.inf if request.param == "search" else 0)
    monkeypatch.setattr(flow_network, "_SEARCH_SWEEPS", 0.0)
    monkeypatch.setattr(flow_network, "_FEW_PATHS", 0)
    monkeypatch.setattr(flow_network, "_TWO_WAY_SHARE", 0.0)
    monkeypatch.setattr(flow_network.FlowNetwork, "_touch_much", lambda *_: request.param == "forests")


def certified(graph, sources, targets, **options):
    """Solve, and check the capacities, conservation, and that the flow fills a cut."""
    cut = mo.max_flow(graph, sources, targets, **options)
    tails, heads = graph.edges().T
    capacities, flows, slack = graph.edge_weights(), cut.flows, 1e-12 * cut.value
    assert np.all(flows <= capacities)
    assert np.all(flows >= (0 if graph.directed else -capacities))
    net = np.bincount(tails, flows, graph.n_nodes) - np.bincount(heads, flows, graph.n_nodes)
    sources, targets = graph.index(np.ravel(sources)), graph.index(np.ravel(targets))
    assert np.all(np.abs(np.delete(net, np.r_[sources, targets])) <= slack)
    assert abs(net[sources].sum() - cut.value) <= slack
    assert cut.side[sources].all()
    assert not cut.side[targets].any()
    leaving = cut.side[tails] > cut.side[heads] if graph.directed else cut.side[tails] != cut.side[heads]
    assert abs(capacities[leaving].sum() - cut.value) <= slack
    assert len(cut.edges) == leaving.sum()
    return cut


def smallest_minimum_cut(graph, sources, targets):
    free = [u for u in range(graph.n_nodes) if u not in (*sources, *targets)]
    edges = list(zip(graph.edges().tolist(), map(Fraction, graph.edge_weights()), strict=True))
    edges += [] if graph.directed else [((v, u), w) for (u, v), w in edges]
    sides = ({*sources, *more} for k in range(len(free) + 1) for more in itertools.combinations(free, k))
    cuts = ((sum(w for (u, v), w in edges if u in side and v not in side), side) for side in sides)
    return min(cuts, key=lambda cut: cut[0])


def segmentation(size, smoothness, seed=0):
    random, pixels = np.random.default_rng(seed), np.arange(2, size * size + 2).reshape(size, size)
    pairs = np.r_[
        np.column_stack((pixels[:, :-1].ravel(), pixels[:, 1:].ravel())),
        np.column_stack((pixels[:-1].ravel(), pixels[1:].ravel())),
    ]
    bright, nodes = random.random(size * size) < 0.5, pixels.ravel()
    ends = np.r_[pairs, pairs[:, ::-1], np.column_stack((~bright * nodes, np.where(bright, 1, nodes)))]
    weights = random.random(len(ends)) * np.where(ends.min(axis=1) > 1, smoothness, 1)
    return mo.Graph.from_edges(ends, weights, directed=True)


def layers(width, depth):
    random, tails = np.random.default_rng(0), np.repeat(np.arange(width * (depth - 1)), 3)
    ends = np.column_stack((tails, (tails // width + 1) * width + random.integers(0, width, len(tails))))
    graph = mo.Graph.from_edges(ends, random.integers(1, 100, len(ends)), directed=True, nodes=width * depth)
    return graph, range(width), range(width * (depth - 1), width * depth)


@given(graphs(most_nodes=8), st.data())
def test_the_cut_is_the_smallest_of_all_minimum_cuts(engine, graph, data):
    if graph.n_nodes > 1:
        nodes = data.draw(
            st.lists(st.sampled_from(range(graph.n_nodes)), min_size=2, max_size=4, unique=True)
        )
        split = data.draw(st.integers(1, len(nodes) - 1))
        cut = certified(graph, nodes[:split], nodes[split:])
        assert (cut.value, set(cut.members)) == smallest_minimum_cut(graph, nodes[:split], nodes[split:])


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("scales", [0, 3, 300])
def test_floats_of_any_scale(engine, directed, scales):
    random = np.random.default_rng(scales)
    for seed in range(12):
        ends = planted(150, 30, 8, 0.05, directed=directed, seed=seed).edges()
        weights = random.random(len(ends)) * 10.0 ** random.uniform(-scales, scales, len(ends))
        graph, nodes = (
            mo.Graph.from_edges(ends, weights, directed=directed, nodes=150),
            random.permutation(150),
        )
        certified(graph, nodes[: 1 + 3 * seed], nodes[-1 - seed :])


def test_known_answers(engine):
    arcs = "0>1:1.4 0>2:1.7 0>3:1.8 1>3:1.3 1>4:1.7 1>5:1.9 2>1:0.8 3>1:0.3 3>5:1 4>5:1.8"
    cut = certified(graph_of(arcs), 0, 5)
    assert (cut.value, cut.members.tolist()) == (3.5, [0, 2, 3])
    assert certified(graph_of(f"0>1:{2**32 + 5} 1>2:{2**32 + 7}"), 0, 2).value == 4_294_967_301
    cut = certified(graph_of("0>1:1e18 1>2:3 1>3:1 2>3:1"), 0, 3)
    assert (cut.value, cut.flows.tolist()) == (2, [2, 1, 1, 1])
    assert certified(graph_of("0>1 1>2 2>3"), 0, 3).members.tolist() == [0]
    assert certified(graph_of("0-1:2 1-2:3"), 2, 0).flows.tolist() == [-2, -2]
    assert certified(graph_of("0>1:1e300 1>2:1e-300 2>3:1e300"), 0, 3).value == 1e-300
    cut = certified(graph_of(TWO_TRIANGLES), 0, 5)
    assert (cut.value, cut.members.tolist()) == (0, [0, 1, 2])


def test_whole_capacities_are_exact(engine):
    assert mo.max_flow(graph_of(f"0>1:{2**53} 1>2:{2**53} 0>2:1"), 0, 2).value == 2**53 + 1
    # The terminals' arcs add up to far more than 64 bits.
    fans = [(0, u) for u in range(4, 3000)] + [(u, 2) for u in range(4, 3000)]
    ends = [*fans, *((v + 3000, 1) for _, v in fans[:2996]), *((3, v + 3000) for _, v in fans[:2996]), (2, 3)]
    graph = mo.Graph.from_edges(ends, [2**53] * (len(ends) - 1) + [2**53 - 1], directed=True)
    assert mo.max_flow(graph, 0, 1).value == 2**53 - 1


@degenerate
def test_degenerate_graphs(engine, graph):
    for source, target in itertools.permutations(graph.names.tolist(), 2):
        assert 0 <= certified(graph, source, target).conductance <= 1


@pytest.mark.parametrize("shape", [(30, 30), (3, 2000)])
def test_layers(engine, shape):
    certified(*layers(*shape))


@pytest.mark.parametrize("smoothness", [0.5, 100])
def test_blocks_give_the_same_bits_at_any_thread_count(smoothness):
    graph = segmentation(200, smoothness)
    first, *others = (certified(graph, 0, 1, n_threads=count) for count in THREAD_COUNTS)
    assert all(np.array_equal(first.flows, other.flows) for other in others)


def test_excess_is_poured_down_a_deep_network_without_cycles():
    upper, lower = np.arange(2, 1002), np.arange(1002, 2002)
    ends = [*itertools.pairwise(upper), *itertools.pairwise(lower), *((u, lower[0]) for u in upper)]
    weights = [*range(999, 0, -1), *[900] * 999, *[1] * 1000, 5000, 5000]
    graph = mo.Graph.from_edges([*ends, (0, upper[0]), (lower[-1], 1)], weights, directed=True)
    assert certified(graph, 0, 1).value == 900


def test_queries_do_not_disturb_each_other():
    graph, pairs = planted(3000, 100, 10, weighted=True), [(u, 2999 - u) for u in range(0, 600, 10)]
    with ThreadPoolExecutor(3) as pool:
        cuts = list(pool.map(lambda pair: mo.max_flow(graph, *pair), pairs))
    for cut, pair in list(zip(cuts, pairs, strict=True))[::10]:
        assert np.array_equal(cut.flows, certified(pickle.loads(pickle.dumps(graph)), *pair).flows)


def test_karate_splits_as_the_club_did():
    graph = mo.karate()
    cut, club = certified(graph, 0, 33), graph.node_data["club"]
    assert cut.value == 22
    assert np.flatnonzero(cut.side != (club == club[0])).tolist() == [8]


def test_names_of_any_kind():
    graph = mo.Graph.from_edges([((0, 0), "ab"), ("ab", "c"), ("d", "c")])
    assert mo.max_flow(graph, (0, 0), "c").members.tolist() == [(0, 0)]
    assert mo.max_flow(graph, ("ab", "d", "d"), {"c"}).edges.tolist() == [["ab", "c"], ["d", "c"]]


def test_a_result_outlives_changes_to_its_matrix():
    matrix = mo.karate().to_scipy()
    cut = mo.max_flow(matrix, 0, 33)
    matrix.data[:] = 1
    assert np.array_equal(cut.flows, mo.max_flow(mo.karate(), 0, 33).flows)


def test_a_long_call_can_be_stopped_and_leaves_the_graph_usable(engine):
    class StopError(Exception):
        pass

    class Impatient:
        def update(self, fraction):
            raise StopError

    graph, sources, targets = layers(60, 60)
    team = Team(1, Impatient())
    time.sleep(0.11)
    with pytest.raises(StopError):
        flow_network.network_of(graph, Team(1)).solve(graph.index(sources), graph.index(targets), team)
    certified(graph, sources, targets)


@pytest.mark.parametrize(
    ("source", "target", "message"),
    [
        (0, 0, "0 is both a `source=` and a `target=`"),
        ([0, 1], [1, 2], "1 is both"),
        (0, 9, "no node named 9"),
        (-1, 2, "no node named -1"),
        ("0", 2, "no node named '0'"),
        ([], 1, "`source=` must name at least one node"),
        (0, None, "needs `target=`"),
        (1, [0, 2], "more than a float can hold"),
    ],
)
def test_refusals(source, target, message):
    with pytest.raises(mo.InputError, match=message):
        mo.max_flow(graph_of("0-1:1e308 1-2:1e308"), source, target)
