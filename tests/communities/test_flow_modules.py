import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import moiety as mo
from moiety.ranking.flows import MODELS
from tests.helpers import (
    BARBELL,
    THREAD_COUNTS,
    TWO_TRIANGLES,
    degenerate,
    graph_of,
    graphs,
    planted,
    shared_file,
)


def nested_cliques():
    """Six rings of five 6-cliques, with one link from each ring to the next."""
    edges = [(6 * c + i, 6 * c + j) for c in range(30) for i in range(6) for j in range(i)]
    edges += [(6 * c + k, 6 * (c - c % 5 + (c + 1 + k) % 5) + 5) for c in range(30) for k in (0, 1)]
    return mo.Graph.from_edges(edges + [(30 * ring + 2, (30 * ring + 33) % 180) for ring in range(6)])


def walks(n_paths, seed=0):
    """Paths in which travellers keep to their own few places, and share hubs."""
    random = np.random.default_rng(seed)
    homes = random.integers(0, n_paths // 50, (n_paths, 1)) * 6 + random.integers(0, 6, (n_paths, 8))
    return np.where(random.random((n_paths, 8)) < 0.2, -random.integers(1, 4, (n_paths, 8)), homes).tolist()


def test_a_node_without_flow_has_a_module():
    found = mo.infomap(graph_of(BARBELL + " 5-6:0"))
    assert found.codelength == pytest.approx(2.320730, abs=1e-6)
    assert found.to_sets() == [{0, 1, 2}, {3, 4, 5}, {6}]


def test_modules_overlap_on_physical_nodes():
    found = mo.infomap(graph_of(TWO_TRIANGLES).with_physical([0, 1, 2, 0, 3, 4]))
    assert found.codelength == pytest.approx(1.584963, abs=1e-6)
    cover = pickle.loads(pickle.dumps(found.cover()))
    assert (cover.to_sets(), cover.memberships(0)) == ([{0, 1, 2}, {0, 3, 4}], {0: 0.5, 1: 0.5})


def test_a_hierarchy_can_be_walked():
    graph = nested_cliques()
    tree = pickle.loads(pickle.dumps(mo.infomap(graph)))
    assert (tree.depth, tree.labels.tolist()) == (2, (np.arange(180) // 30).tolist())
    assert tree.level(2).labels.tolist() == tree.level(-1).labels.tolist() == (np.arange(180) // 6).tolist()
    assert (tree.children(), tree.children((1,))) == ([(i,) for i in range(6)], [(1, i) for i in range(5)])
    assert (tree.path(43), tree.members((1, 2)).tolist()) == ((1, 2), list(range(42, 48)))
    assert tree.children((1, 2))[0] == 47
    assert tree.codelength < mo.infomap(graph, two_level=True).codelength
    assert tree.link_flow.sum() == pytest.approx(tree.flow.sum()) == 1
    with pytest.raises(mo.InputError, match="no module"):
        tree.children((9,))


@given(graphs(), st.sampled_from(MODELS), st.booleans(), st.sampled_from([0.5, 1]))
def test_no_move_to_a_linked_module_shortens_the_code(graph, model, has_memory, markov_time):
    graph = graph.with_physical(np.arange(graph.n_nodes) % 4) if has_memory else graph
    try:
        flow = mo.flow(graph, model, markov_time=markov_time)
    except mo.InputError:
        return
    found = mo.infomap(graph, flow=flow, two_level=True)
    assert found.codelength == pytest.approx(mo.codelength(graph, found, flow), abs=1e-12)
    assert found.codelength <= mo.codelength(graph, [0] * graph.n_nodes, flow) + 1e-12
    assert mo.infomap(graph, flow=flow).codelength <= found.codelength + 1e-12
    for (u, v), link in zip(graph.edges(), flow.link_flow, strict=True):
        moved = found.labels.copy()
        moved[u] = moved[v]
        assert link == 0 or mo.codelength(graph, moved, flow) >= found.codelength - 1e-3


@degenerate
def test_degenerate(graph):
    try:
        mo.flow(graph)
    except mo.InputError:
        with pytest.raises(mo.InputError):
            mo.infomap(graph)
        return
    found = mo.infomap(graph)
    assert found.sizes.sum() == graph.n_nodes
    assert found.codelength == pytest.approx(mo.codelength(graph, found))


@pytest.mark.parametrize(
    ("make", "options"),
    [
        (lambda: planted(30_000, 40, 8, 0.1), {}),
        (lambda: planted(20_000, 40, 8, 0.1, weighted=True, directed=True), {"flow": "pagerank"}),
        (lambda: mo.citation_network(20_000, 6, topic_size=100, seed=1), {"flow": "undirdir"}),
        (lambda: mo.memory_network(walks(15_000)), {}),
    ],
)
def test_any_thread_count_gives_the_same_tree(make, options):
    graph = make()
    first, *others = (mo.infomap(graph, n_threads=t, **options) for t in THREAD_COUNTS)
    assert all(np.array_equal(first._paths, other._paths) for other in others)
    assert first.codelength == pytest.approx(mo.codelength(graph, first, options.get("flow")), abs=1e-10)
    assert first.codelength < 0.9 * mo.codelength(graph, np.zeros(graph.n_nodes, int), options.get("flow"))


def test_planted_groups_are_found():
    found = mo.infomap(planted(20_000, 50, 20), two_level=True)
    assert mo.compare(found, np.arange(20_000) // 50).accuracy > 0.999


def test_markov_time_and_a_preferred_number():
    graph = nested_cliques()
    assert mo.infomap(graph, two_level=True, markov_time=4).n_communities == 6
    for wanted in (2, 12, 45):
        assert mo.infomap(graph, two_level=True, preferred_modules=wanted).n_communities == wanted
    assert mo.infomap(graph, preferred_modules=3).n_communities == 3


def test_a_start_is_never_made_worse():
    graph = mo.barabasi_albert(2000, 2, seed=1)
    good = mo.infomap(graph, trials=4)
    assert good.codelength <= mo.infomap(graph).codelength
    assert mo.infomap(graph, initial=good, seed=9).codelength <= good.codelength
    assert mo.infomap(mo.karate(), initial="club", trials=0).sizes.tolist() == [17, 17]


# Infomap 2.16's, for one trial.
@pytest.mark.parametrize(("two_level", "bits"), [(True, 5.9455), (False, 5.7423)])
def test_a_real_network(two_level, bits):
    assert mo.infomap(mo.read(shared_file("graphs/ca-GrQc.txt")), two_level=two_level).codelength <= bits
