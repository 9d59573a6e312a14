import gzip
import json
import pickle
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import moiety as mo
from tests.cuts.shapes import (
    all_sides,
    grid,
    largest_component,
    links,
    slow_conductance,
    slow_cut,
    undirected_graphs,
)
from tests.helpers import BARBELL, THREAD_COUNTS, TWO_TRIANGLES, degenerate, graph_of, planted, shared_file

GROUPS = planted(6000, 60, 14, 0.1)
QUERIES = [[first, first + 7, first + 20] for first in range(0, 6000, 60)]


@pytest.mark.parametrize("weighted", [False, True])
def test_the_sweep_follows_exact_pagerank(weighted):
    graph = largest_component(planted(90, 30, 8, weighted=weighted))
    matrix = links(graph) - np.diag(links(graph).diagonal() / 2)
    restarts = np.isin(np.arange(graph.n_nodes), [3, 11])
    ranks = np.linalg.solve(np.diag(matrix.sum(1)) - 0.9 * matrix, restarts)
    order = np.argsort(-ranks - 1e6 * restarts)
    volumes = np.cumsum(graph.strengths()[order])
    sides = [
        np.isin(range(graph.n_nodes), order[:k]) for k in range(2, np.sum(volumes <= volumes[-1] * 2 / 3) + 1)
    ]
    found = mo.expand_seeds(graph, graph.names[[3, 11]], damping=0.9, tol=1e-12, sweep="best")
    assert np.array_equal(found.side, min(sides, key=lambda side: slow_conductance(graph, side)))


def test_planted_groups_are_recovered():
    found = mo.expand_seeds(GROUPS, QUERIES)
    groups = [set(range(first, first + 60)) for first, _, _ in QUERIES]
    assert np.mean([len(a & b) / len(a | b) for a, b in zip(found.to_sets(), groups, strict=True)]) > 0.95


def test_a_market_in_a_two_mode_graph():
    random = np.random.default_rng(0)
    advertisers = np.repeat(np.arange(200), 8)
    terms = np.where(random.random(1600) < 0.05, random.integers(0, 10, 1600), advertisers // 20) * 30
    edges = zip(advertisers, terms + random.integers(0, 30, 1600), strict=True)
    graph = mo.Graph.from_edges([(f"a{a}", f"t{t}") for a, t in edges])
    members = set(mo.expand_seeds(graph, {"a1", "a2", "a3"}).members)
    assert len(members ^ ({f"a{a}" for a in range(20)} | {f"t{t}" for t in range(30)})) <= 3


@given(undirected_graphs, st.data(), st.sampled_from(["first", "best"]), st.booleans())
def test_any_expansion_is_consistent(graph, data, sweep, improve):
    sets = data.draw(
        st.lists(st.lists(st.integers(0, graph.n_nodes - 1), min_size=1, max_size=3), min_size=1, max_size=3)
    )
    options = {"sweep": sweep, "improve": improve, "max_size": data.draw(st.none() | st.integers(3, 6))}
    found = mo.expand_seeds(graph, sets, **options)
    for seeds, cut, conductance in zip(sets, found, found.conductances, strict=True):
        assert set(seeds) <= set(cut.members)
        assert len(cut.members) == cut.side.sum() <= (options["max_size"] or graph.n_nodes)
        assert cut.value == pytest.approx(slow_cut(graph, cut.side))
        assert conductance == pytest.approx(slow_conductance(graph, cut.side))
        assert np.array_equal(cut.side, mo.expand_seeds(graph, seeds[::-1], **options).side)


@pytest.mark.parametrize("weighted", [False, True])
def test_flow_finds_the_best_subset(weighted):
    graph = planted(120, 6, 4, 0.3, weighted=weighted)
    sets, options = [[u] for u in range(0, 120, 2)], {"max_size": 10, "tol": 2e-3, "sweep": "best"}
    plain, improved = (mo.expand_seeds(graph, sets, improve=flag, **options) for flag in (False, True))
    assert (improved.conductances < plain.conductances - 1e-9).sum() > 5
    for (seed,), cut, conductance in zip(sets, plain, improved.conductances, strict=True):
        subsets = all_sides(len(cut.members))
        subsets = subsets[subsets[:, cut.members.tolist().index(seed)]]
        volumes = subsets @ graph.strengths()[cut.side]
        inner = (subsets @ links(graph)[cut.side][:, cut.side] * subsets).sum(1)
        assert conductance == pytest.approx(np.min(1 - inner / np.maximum(volumes, 1e-300)), abs=1e-12)


def test_a_large_max_size_reaches_further():
    assert len(mo.expand_seeds(grid(300, 300), [45150], max_size=3000, damping=0.999).members) > 2500


@pytest.mark.parametrize("scale", [1e-200, 1, 1e200])
@pytest.mark.parametrize("improve", [False, True])
def test_the_scale_of_weights_does_not_matter(scale, improve):
    graph = mo.Graph.from_edges(graph_of(BARBELL).edges(), np.full(7, scale))
    cut = mo.expand_seeds(graph, [0], improve=improve)
    assert (cut.members.tolist(), cut.value) == ([0, 1, 2], scale)


@degenerate
def test_degenerate_graphs(graph):
    graph = graph.to_undirected()
    for name in graph.names:
        found = mo.expand_seeds(graph, [[name]], improve=True)
        assert name in found[0].members
        assert 0 <= found.conductances[0] <= 1


def test_a_query_allocates_nothing_as_large_as_the_graph():
    graph = grid(500, 500, np.ones)
    repr(mo.expand_seeds(graph, [0], improve=True))
    tracemalloc.start()
    cut = mo.expand_seeds(graph, [1234], improve=True, max_size=20)
    assert 0 < cut.conductance < 1
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < graph.n_nodes / 2


def test_the_same_bits_at_any_thread_count():
    graph = planted(6000, 60, 14, weighted=True)
    first, *others = (mo.expand_seeds(graph, QUERIES, improve=True, n_threads=n) for n in THREAD_COUNTS)
    assert all(x.to_dict() == first.to_dict() and np.array_equal(x.values, first.values) for x in others)


def test_a_long_query_can_be_stopped():
    def halt(label, fraction):
        raise TimeoutError

    with pytest.raises(TimeoutError):
        mo.expand_seeds(GROUPS, [[0], [1]], damping=1 - 1e-9, tol=1e-12, progress=halt)


def test_many_results():
    found = pickle.loads(pickle.dumps(mo.expand_seeds(graph_of(TWO_TRIANGLES), np.array([[1], [5]]))))
    assert (len(found), found.sizes.tolist(), found[-1].members.tolist()) == (2, [3, 3], [3, 4, 5])
    assert found.to_frame().groupby("community")["node"].first().tolist() == [1, 5]


def test_a_tuple_is_a_name():
    graph = mo.Graph.from_edges([((0, 0), (0, 1)), ((1, 0), (1, 1))])
    assert mo.expand_seeds(graph, [(0, 0)]).members.tolist() == [(0, 0), (0, 1)]


@pytest.mark.parametrize(
    ("seeds", "options", "message"),
    [
        ([], {}, "`seeds=` is empty"),
        ([[0], []], {}, "empty in set 1"),
        ([[0], 1], {}, "mixes"),
        (0, {}, r"such as \[0\]"),
        ([99], {}, "no node named 99"),
        ([0, 1, 1, 2], {"max_size": 2}, "cannot hold 3 seeds"),
        ([0], {"max_size": 0}, "`max_size=`"),
        ([0], {"damping": 1}, "`damping=`"),
        ([0], {"tol": 1e-20}, "`tol=`"),
        ([0], {"sweep": "last"}, "`sweep=`"),
    ],
)
def test_refusals(seeds, options, message):
    with pytest.raises(mo.InputError, match=message):
        mo.expand_seeds(mo.karate(), seeds, **options)


def test_dblp_communities():
    listed = json.loads(gzip.decompress(shared_file("graphs/com-dblp-communities.json.gz").read_bytes()))
    groups, random = listed["communities"][::20], np.random.default_rng(0)
    queries = [random.choice(group, 3, replace=False) for group in groups]
    found = mo.expand_seeds(mo.read(shared_file("graphs/com-dblp.tsv.gz")), queries).to_sets()
    # In the race, NetworKit's PageRank-Nibble scores 0.34.
    assert (
        np.mean([2 * len(a & set(b)) / (len(a) + len(b)) for a, b in zip(found, groups, strict=True)]) > 0.37
    )


@pytest.mark.parametrize(("size", "inside", "between"), [(95, 1, 0), (400, 1, 0), (200, 0.5, 0.001)])
def test_the_default_tolerance_reaches_across_a_dense_group(size, inside, between):
    graph, _ = mo.planted_blocks([size] * 5, np.where(np.eye(5), inside, between), seed=1)
    firsts = range(0, 5 * size, size)
    found = mo.expand_seeds(graph, [[first] for first in firsts])
    assert found.to_sets() == [set(range(first, first + size)) for first in firsts]


@pytest.mark.parametrize("part", [slice(0, 1), slice(None, None, -2), slice(2, 2)])
def test_a_slice_of_many_results(part):
    found = mo.expand_seeds(mo.karate(), [[16], [0], [33], [24]])
    assert found[part].to_sets() == found.to_sets()[part]
    assert [cut.value for cut in found[part]] == found.values[part].tolist()
