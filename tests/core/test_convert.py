import numpy as np
import pytest
from scipy import sparse

import moiety as mo
from tests.helpers import dense, edge_set

KARATE = mo.karate()


@pytest.mark.parametrize("dtype", [np.float64, np.float32, np.int8, np.uint64])
@pytest.mark.parametrize("kind", ["csr", "csc", "coo", "lil", "dok", "bsr", "dia"])
def test_every_format(kind, dtype):
    graph = mo.as_graph(KARATE.to_scipy().astype(dtype).asformat(kind))
    assert not graph.directed
    assert edge_set(graph) == edge_set(KARATE)


def test_functions_take_a_matrix():
    matrix = sparse.csr_matrix(KARATE.to_scipy())
    assert mo.leiden(matrix).to_dict() == mo.leiden(KARATE).to_dict()
    assert mo.pagerank(matrix).to_dict() == mo.pagerank(KARATE).to_dict()


def test_buffers_are_borrowed_only_on_request():
    matrix = KARATE.to_scipy()
    borrowed, copied = mo.as_graph(matrix, copy=False), mo.as_graph(matrix)
    assert np.shares_memory(borrowed.indices, matrix.indices)
    assert np.shares_memory(borrowed.weights, matrix.data)
    assert not np.shares_memory(copied.indices, matrix.indices)
    assert not np.shares_memory(copied.weights, matrix.data)
    assert matrix.data.flags.writeable


def test_unsorted_and_repeated_entries_and_stored_zeros():
    matrix = sparse.csr_array(([1.0, 0.0, 2.0, 4.0], [2, 1, 2, 0], [0, 3, 4, 4]), shape=(3, 3))
    assert edge_set(mo.as_graph(matrix, directed=True)) == {(0, 2): 3, (1, 0): 4}
    assert matrix.indices.tolist() == [2, 1, 2, 0]


def test_an_asymmetric_matrix_needs_a_direction():
    matrix = sparse.csc_array([[0, 2.0], [3.0, 0]])
    with pytest.raises(mo.InputError, match=r"directed=.*strengths"):
        mo.leiden(matrix)
    assert edge_set(mo.as_graph(matrix, directed=True, names=["a", "b"])) == {("a", "b"): 2, ("b", "a"): 3}
    assert mo.as_graph(matrix, directed=False).edge_weights().tolist() == [5]
    assert not mo.as_graph(matrix, weight=False).weighted


def test_symmetry_allows_for_rounding():
    value = np.float32(0.1)
    graph = mo.as_graph(sparse.csr_array(np.array([[0, value], [np.nextafter(value, 1), 0]], np.float32)))
    assert not graph.directed
    assert np.array_equal(dense(graph), graph.to_scipy().toarray())


def broken(**arrays):
    matrix = sparse.csr_array(np.ones((2, 2)))
    for name, values in arrays.items():
        setattr(matrix, name, np.array(values))
    return matrix


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (np.eye(2), "not numpy.ndarray"),
        (sparse.csr_array((2, 3)), "square"),
        (sparse.csr_array(np.eye(2) * 1j), "real"),
        (sparse.csr_array([[0, -1], [-1, 0]]), r"\(0, 1\).*-1"),
        (broken(indices=[0, 1, 0, 9]), "outside"),
        (broken(indices=[0, 1, 0, -1]), "outside"),
        (broken(indptr=[0, 3, 2]), "indptr"),
        (broken(indptr=[0, 2, 9]), "indptr"),
    ],
)
def test_refusals(given, message):
    with pytest.raises(mo.InputError, match=message):
        mo.as_graph(given)
