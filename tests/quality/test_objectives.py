import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import moiety as mo
from tests.helpers import BARBELL, THREAD_COUNTS, degenerate, graph_of, graphs, planted, slow_modularity


@pytest.mark.parametrize(
    ("text", "expected"),
    [(BARBELL, 5 / 14), (BARBELL + " 0-0", 47 / 128), ("0>1 1>2 2>0 3>4 4>5 5>3 2>3", 18 / 49)],
)
def test_known_values(text, expected):
    assert mo.modularity(graph_of(text), [0, 0, 0, 1, 1, 1]) == pytest.approx(expected, abs=1e-15)


@given(graphs(), st.integers(1, 5), st.sampled_from([0, 0.3, 1, 4]))
def test_agrees_with_the_definition(graph, n_groups, resolution):
    labels = np.arange(graph.n_nodes) % n_groups
    assert mo.modularity(graph, labels, resolution) == pytest.approx(
        slow_modularity(graph, labels, resolution)
    )


@degenerate
def test_degenerate(graph):
    labels = np.arange(graph.n_nodes) // 2
    assert mo.modularity(graph, labels) == pytest.approx(slow_modularity(graph, labels))


@pytest.mark.parametrize("directed", [False, True])
def test_agrees_with_networkx_at_any_thread_count(directed):
    nx = pytest.importorskip("networkx")
    graph = planted(20_000, 100, 8, weighted=True, directed=directed)
    peer = nx.from_scipy_sparse_array(graph.to_scipy(), create_using=nx.DiGraph if directed else nx.Graph)
    groups = [set(range(first, first + 100)) for first in range(0, 20_000, 100)]
    (score,) = {mo.modularity(graph, groups, n_threads=t) for t in THREAD_COUNTS}
    assert score == pytest.approx(nx.community.modularity(peer, groups), abs=1e-12)
