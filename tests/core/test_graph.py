import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

import moiety as mo
from tests.helpers import BARBELL, THREAD_COUNTS, degenerate, dense, edge_set, graph_of, graphs

build = mo.Graph.from_edges


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize(("n", "m"), [(5, 40), (3000, 600_000), (200_000, 300_000), (3_000_000, 50)])
def test_building_agrees_with_scipy_at_any_thread_count(n, m, directed):
    random = np.random.default_rng(n)
    edges, weights = (random.random((m, 2)) ** 3 * n).astype(np.int64), random.random(m)
    expected = sparse.csr_array((weights, tuple(edges.T)), shape=(n, n))
    if not directed:
        expected = (expected + sparse.triu(expected, 1).T + sparse.tril(expected, -1).T).tocsr()
    first, *others = (build(edges, weights, directed=directed, nodes=n, n_threads=t) for t in THREAD_COUNTS)
    assert np.array_equal(first.indptr, expected.indptr)
    assert np.array_equal(first.indices, expected.indices)
    np.testing.assert_allclose(first.weights, expected.data, rtol=1e-12)
    assert first.n_loops == np.count_nonzero(expected.diagonal())
    assert all(np.array_equal(first.weights, other.weights) for other in others)
    assert directed or (first.to_scipy() != first.to_scipy().T).nnz == 0


@given(st.lists(st.tuples(*[st.integers(-(2**63), 2**63 - 1) | st.integers(-3, 9)] * 2)))
def test_integer_names_are_sorted_whatever_their_size(pairs):
    graph = build(pairs, directed=True)
    assert graph.names.tolist() == sorted({name for pair in pairs for name in pair})
    assert set(edge_set(graph)) == set(pairs)


def test_many_sparse_ids():
    edges = np.random.default_rng(0).integers(0, 2**60, (50_000, 2))
    assert set(edge_set(build(edges, directed=True))) == set(map(tuple, edges.tolist()))


@pytest.mark.parametrize(
    ("edges", "names"),
    [
        ([(0, 1), (1, 3)], [0, 1, 3]),
        ([("b", "a"), ("c", "b")], ["b", "a", "c"]),
        ([(1, "1")], [1, "1"]),
        ([((0, 1), (0, 0))], [(0, 1), (0, 0)]),
        ([(10**25, 2**53 + 1), (2**53, 0)], [0, 2**53, 2**53 + 1, 10**25]),
        (np.array([["y", "x"]]), ["y", "x"]),
        (np.array([[2.0, 1.0]]), [1, 2]),
        (np.array([[200, 1]], np.uint8), [1, 200]),
        (np.array([[2**64 - 1, 1]], np.uint64), [1, 2**64 - 1]),
        (np.array([[5, 1]], ">i4"), [1, 5]),
        (iter([(0, 1)]), [0, 1]),
    ],
)
def test_names(edges, names):
    graph = build(edges)
    assert graph.names.tolist() == names
    assert graph.index(names[::-1]).tolist() == list(range(len(names)))[::-1]


def test_nodes_fix_the_set_and_the_order():
    assert build([(0, 1)], nodes=4).degrees().tolist() == [1, 1, 0, 0]
    graph = build([("a", "b")], nodes=["z", "b", "a"], directed=True)
    assert graph.edges().tolist() == [[2, 1]]
    assert build([(5, 7)], nodes=[7, 9, 5], directed=True).edges().tolist() == [[2, 0]]


@pytest.mark.parametrize(
    ("text", "repeats", "weights", "report"),
    [
        ("0-1 1-0 0-1 1-2", None, None, {"collapsed_repeats": 2}),
        ("0-1 1-0 0-1 1-2", "sum", [3, 1], {"added_repeats": 2}),
        ("0-1:2 1-0:3", None, [5], {"added_repeats": 1}),
        ("1-0:2 0-1:3", "first", [2], {"dropped_repeats": 1}),
        ("0-1:2 1-0:2 1-1:5", None, [2, 5], {"both_ways": True}),
        ("0-1:2 1-0:2 1-1:5 1-1:5", None, [2, 5], {"both_ways": True}),
        ("0-1 1-0 1-1 1-1", None, None, {"both_ways": True}),
        ("0-1:2 1-0:2 1-2:1", None, [4, 1], {"added_repeats": 1}),
        ("0-1:1 1-2:1 2-0:1", None, [1, 1, 1], {}),
        ("0>1:2 1>0:2", None, [2, 2], {}),
    ],
)
def test_repeats(text, repeats, weights, report):
    graph = graph_of(text, repeats=repeats)
    assert (graph.edge_weights().tolist() if graph.weighted else None) == weights
    assert graph.report == mo.Report(**report)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: build([("a", "b"), ("b", "c")], [1, -1]), r"\('b', 'c'\).*-1"),
        (lambda: build([(4, 5)], [np.nan]), r"\(4, 5\).*nan"),
        (lambda: build([(4, 5)], [np.inf]), r"\(4, 5\).*inf"),
        (lambda: build([(4, 5), (4, 5)], [1e308, 1e308]), "add up"),
        (lambda: build([(4, 5)], [1, 2]), "1 edges"),
        (lambda: build([(4, 5)], ["heavy"]), "real numbers"),
        (lambda: build([(4, 5)], [1j]), "complex"),
        (lambda: build([(0, 1, 2.5)]), "not a pair"),
        (lambda: build(["ab"]), "not a pair"),
        (lambda: build(np.zeros((3, 3))), "shape"),
        (lambda: build(np.array([[0.5, 1]])), "whole numbers"),
        (lambda: build([("a", "b"), ("a", None)]), "edge 1 has a missing node"),
        (lambda: build([([1], [2])]), "not hashable"),
        (lambda: build([(0, 3)], nodes=3), "node 3"),
        (lambda: build([(0, 1)], nodes=[0, 1, 1]), "1 more than once"),
        (lambda: build([(0, 1)], nodes=10**12), "nodes="),
        (lambda: build([(0, 1)], repeats="max"), "repeats="),
        (lambda: build([(0, 1)]).index([7]), "no node named 7"),
        (lambda: build([(0, 1)]).degrees("both"), "mode="),
    ],
)
def test_refusals(call, message):
    with pytest.raises(mo.InputError, match=message):
        call()


@given(graphs())
def test_degrees_and_strengths(graph):
    matrix = dense(graph)
    if graph.directed:
        expected = {"out": matrix.sum(1), "in": matrix.sum(0), "all": matrix.sum(0) + matrix.sum(1)}
    else:
        expected = dict.fromkeys(["out", "in", "all"], matrix.sum(0) + matrix.diagonal())
    assert all(np.array_equal(graph.strengths(mode), values) for mode, values in expected.items())
    assert graph.degrees().tolist() == np.bincount(graph.edges().ravel(), minlength=graph.n_nodes).tolist()
    assert np.array_equal(graph.to_scipy().toarray(), matrix)


@given(graphs(), st.data())
def test_subgraph_and_quotient(graph, data):
    kept = sorted(data.draw(st.sets(st.sampled_from(range(graph.n_nodes)))))
    assert np.array_equal(dense(graph.subgraph(kept[::-1])), dense(graph)[np.ix_(kept, kept)])
    labels = np.arange(graph.n_nodes) % 3
    quotient = graph.quotient(labels)
    assert quotient.node_data["size"].tolist() == np.bincount(labels).tolist()
    assert mo.modularity(quotient, quotient.names) == pytest.approx(mo.modularity(graph, labels))


@pytest.mark.parametrize(("combine", "weight"), [("sum", 5), ("max", 3), ("min", 2)])
def test_to_undirected(combine, weight):
    graph = graph_of("0>1:2 1>0:3 1>2:7 2>2:4").to_undirected(combine)
    assert not graph.directed
    assert graph.edge_weights().tolist() == [weight, 7, 4]


def test_to_undirected_counts_mutual_arcs():
    assert graph_of("0>1 1>0 1>2").to_undirected().edge_weights().tolist() == [2, 1]
    assert not graph_of("0>1 1>2").to_undirected().weighted


def test_arguments_are_neither_changed_nor_kept():
    edges, weights, nodes = np.array([[1, 0], [2, 1]]), np.array([1.0, 2.0]), np.array([2, 1, 0])
    graph = build(edges, weights, nodes=nodes)
    assert edges.tolist() == [[1, 0], [2, 1]]
    before = edge_set(graph)
    edges[:], weights[:], nodes[:] = 0, 0, 0
    assert edge_set(graph) == before
    edges.flags.writeable = weights.flags.writeable = False
    assert build(edges, weights).n_edges == 1


def test_a_graph_is_immutable():
    graph = pickle.loads(pickle.dumps(mo.karate()))
    arrays = graph.indptr, graph.indices, graph.weights, graph.names, graph.node_data["club"]
    assert not any(array.flags.writeable for array in arrays)
    with pytest.raises(AttributeError):
        graph_of(BARBELL).directed = True


@degenerate
def test_pickling(graph):
    copy = pickle.loads(pickle.dumps(graph))
    assert (edge_set(copy), repr(copy), copy.report) == (edge_set(graph), repr(graph), graph.report)
