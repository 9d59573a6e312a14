import pickle
from itertools import combinations, islice

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import moiety as mo
from moiety.communities import percolation
from moiety.core.threads import start_team
from moiety.structure import cliques
from tests.helpers import THREAD_COUNTS, degenerate, dense, edge_set, graph_of, graphs, planted


def links(graph):
    return (dense(graph.unweighted()) > 0) & ~np.eye(graph.n_nodes, dtype=bool)


def slow_cores(graph, mode):
    arcs = links(graph).astype(int)
    counted = arcs if not graph.directed else {"out": arcs, "in": arcs.T, "all": arcs + arcs.T}[mode]
    cores, left, k = np.zeros(graph.n_nodes), np.ones(graph.n_nodes, bool), 0
    while left.any():
        weak = left & (counted @ left <= k)
        cores[weak], left, k = k, left & ~weak, k + (not weak.any())
    return cores


def slow_cliques(graph):
    near = [set(np.flatnonzero(row).tolist()) for row in links(graph) | links(graph).T]

    def extend(clique, candidates, done):
        if not candidates and not done and clique:
            yield sorted(clique)
        pivot = max(candidates | done, key=lambda u: len(near[u] & candidates), default=None)
        for u in candidates - near[pivot] if candidates else ():
            yield from extend([*clique, u], candidates & near[u], done & near[u])
            candidates, done = candidates - {u}, done | {u}

    return sorted(extend([], set(range(graph.n_nodes)), set()))


def slow_percolation(graph, k):
    groups = []
    for clique in (set(clique) for clique in slow_cliques(graph) if len(clique) >= k):
        touched = [group for group in groups if any(len(clique & other) >= k - 1 for other in group)]
        groups = [group for group in groups if group not in touched] + [sum(touched, [clique])]
    return sorted(sorted(set().union(*group)) for group in groups)


def positions(graph, sets):
    return sorted(sorted(graph.index(names).tolist()) for names in sets)


def multipartite(n_parts, size):
    return mo.Graph.from_edges(
        [(u, v) for u, v in combinations(range(n_parts * size), 2) if u // size != v // size]
    )


def assert_all_match(graph):
    for mode in ("all", "in", "out"):
        assert np.array_equal(mo.core_numbers(graph, mode), slow_cores(graph, mode))
    expected = slow_cliques(graph)
    for min_size in (1, 3):
        wanted = [clique for clique in expected if len(clique) >= min_size]
        found = mo.maximal_cliques(graph, min_size)
        assert positions(graph, found.to_sets()) == wanted
        assert list(map(set, mo.iter_cliques(graph, min_size))) == found.to_sets()
        assert mo.count_cliques(graph, min_size) == len(wanted)
    largest = graph.index(mo.max_clique(graph)).tolist()
    assert len(largest) == max(map(len, expected), default=0)
    assert largest in (expected or [[]])


@given(graphs())
def test_cores_and_cliques_match_their_definitions(graph):
    assert_all_match(graph)


@degenerate
def test_degenerate_graphs(graph):
    assert_all_match(graph)
    assert positions(graph, mo.clique_percolation(graph, 2).to_sets()) == slow_percolation(graph, 2)
    assert set(mo.clique_percolation(graph, None)) <= {3}
    assert mo.k_core(graph, 0).n_nodes == graph.n_nodes


def test_neighbourhoods_of_several_words():
    random = np.random.default_rng(0)
    pairs = np.array(list(combinations(range(150), 2)))
    assert_all_match(mo.Graph.from_edges(np.delete(pairs, random.choice(len(pairs), 7), axis=0)))
    assert_all_match(planted(400, 40, 24))


def assert_percolation_matches(graph, k):
    expected, team = slow_percolation(graph, k), start_team()
    found = mo.clique_percolation(graph, k)
    assert positions(graph, found.to_sets()) == expected
    assert found.sizes.tolist() == sorted(found.sizes, reverse=True)
    faces = percolation.Faces(cliques.orient(graph, team)[0], k, 10**6)
    assert positions(graph, percolation._from_faces(graph, faces, k, team).to_sets()) == expected


@given(graphs(), st.integers(2, 5))
def test_both_ways_of_percolating_match_the_definition(graph, k):
    assert_percolation_matches(graph, k)


@pytest.mark.parametrize("k", [3, 4, 5, 6])
def test_percolation_among_many_cliques(k):
    graph = planted(160, 20, 22)
    assert_percolation_matches(graph, k)
    assert mo.clique_percolation(graph, None)[k].to_sets() == mo.clique_percolation(graph, k).to_sets()


def test_karate():
    karate = mo.karate()
    assert (mo.count_cliques(karate), mo.core_numbers(karate).values.max()) == (36, 4)
    assert mo.k_core(karate).names.tolist() == [0, 1, 2, 3, 7, 8, 13, 30, 32, 33]
    cover = pickle.loads(pickle.dumps(mo.clique_percolation(karate, 3)))
    assert cover.sizes.tolist() == [25, 6, 3]
    assert (cover.memberships(0), cover.memberships(9)) == ({0: 0.5, 1: 0.5}, {})
    assert cover.members(2).tolist() == [24, 25, 31]


def test_billions_of_maximal_cliques_need_not_be_listed():
    graph = multipartite(20, 3)
    assert mo.clique_percolation(graph, 3).sizes.tolist() == [60]
    assert len(mo.max_clique(graph)) == 20
    assert {len(clique) for clique in islice(mo.iter_cliques(graph), 10_000)} == {20}


def test_a_search_can_pause_and_resume():
    graph = multipartite(10, 3)
    assert len({tuple(clique) for clique in mo.iter_cliques(graph)}) == mo.count_cliques(graph) == 3**10


def test_too_many_cliques_are_refused(monkeypatch):
    monkeypatch.setattr(cliques, "MAX_MEMBERSHIPS", 1000)
    with pytest.raises(mo.InputError, match="count_cliques"):
        mo.maximal_cliques(multipartite(20, 3))


def test_any_thread_count_gives_the_same_cliques():
    graph = planted(30_000, 30, 14)
    first, *others = (mo.maximal_cliques(graph, n_threads=n) for n in THREAD_COUNTS)
    assert all(np.array_equal(first._nodes, other._nodes) for other in others)


def test_projection(tmp_path):
    (tmp_path / "casts.txt").write_text("ann f1 2\nbob f1 3\ncy f1 1\nann f2 1\nbob f2 1\ndi f3 1\n")
    graph = mo.read(tmp_path / "casts.txt", two_mode=True)
    actors = mo.project(graph, 0)
    assert (actors.n_nodes, sorted(actors.edge_weights())) == (4, [2, 3, 7])
    assert sorted(mo.project(graph.unweighted(), 0, weight="newman").edge_weights()) == [0.5, 0.5, 1.5]
    assert list(edge_set(mo.project(graph, 1)).values()) == [5, 5]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: mo.project(graph_of("0-1"), 0), "two_mode="),
        (lambda: mo.project(graph_of("0-1"), 2), "side="),
        (lambda: mo.core_numbers(graph_of("0-1"), "both"), "mode="),
        (lambda: mo.k_core(graph_of("0-1"), -1), "k="),
        (lambda: mo.iter_cliques(graph_of("0-1"), 0), "min_size="),
        (lambda: mo.clique_percolation(graph_of("0-1"), 1), "k="),
    ],
)
def test_refusals(call, message):
    with pytest.raises(mo.InputError, match=message):
        call()
