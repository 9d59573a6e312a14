import numpy as np
import pytest
from hypothesis import given
from scipy.sparse.csgraph import connected_components

import moiety as mo
from tests.helpers import THREAD_COUNTS, degenerate, graphs, planted


def check(graph, **options):
    for connection in ("weak", "strong"):
        count, labels = connected_components(graph.unweighted().to_scipy(), connection=connection)
        found = mo.components(graph, strong=connection == "strong", **options)
        assert (
            found.n_communities == count == len(set(zip(labels.tolist(), found.labels.tolist(), strict=True)))
        )


@given(graphs())
def test_agrees_with_scipy(graph):
    check(graph)


@degenerate
def test_degenerate(graph):
    check(graph)


@pytest.mark.parametrize("n_threads", THREAD_COUNTS)
@pytest.mark.parametrize("directed", [False, True])
def test_near_the_threshold_of_a_giant_component(directed, n_threads):
    check(planted(100_000, 20, 3, directed=directed), n_threads=n_threads)


def test_a_long_cycle_needs_no_recursion():
    nodes = np.arange(500_000)
    ring = mo.Graph.from_edges(np.column_stack((nodes, np.roll(nodes, -1))), directed=True)
    assert mo.components(ring, strong=True).sizes.tolist() == [500_000]
