from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given

import moiety as mo
from tests.helpers import THREAD_COUNTS, degenerate, dense, edge_set, graph_of, graphs, planted


def check_degrees(graph):
    rewired = mo.rewire(graph, seed=1)
    assert (rewired.directed, rewired.n_edges) == (graph.directed, graph.n_edges)
    assert all(np.array_equal(rewired.degrees(mode), graph.degrees(mode)) for mode in ("in", "out"))
    assert sorted(rewired.edge_weights()) == sorted(graph.edge_weights())
    assert np.array_equal(dense(rewired).diagonal(), dense(graph).diagonal())


@given(graphs())
def test_degrees_loops_and_weights_stay(graph):
    check_degrees(graph)


@degenerate
def test_degenerate_graphs(graph):
    check_degrees(graph)


def test_every_graph_with_the_degrees_is_as_likely():
    # Six nodes of degree 2 make 60 hexagons, or 10 pairs of triangles.
    ring = graph_of("0-1 1-2 2-3 3-4 4-5 5-0")
    counts = np.array(
        [*Counter(mo.rewire(ring, seed=seed).indices.tobytes() for seed in range(2100)).values()]
    )
    assert len(counts) == 70
    assert ((counts - 30) ** 2 / 30).sum() < 110


@pytest.mark.parametrize("directed", [False, True])
def test_structure_is_lost_and_the_seed_repeats_it(directed):
    graph = planted(5000, 50, 10, directed=directed)
    rewired = mo.rewire(graph)
    assert abs(mo.modularity(rewired.filtered(loops=False), np.arange(5000) // 50)) < 0.01
    assert rewired.n_edges == graph.n_edges
    for n_threads in THREAD_COUNTS:
        assert np.array_equal(
            mo.rewire(graph, seed=rewired.report.seed, n_threads=n_threads).indices, rewired.indices
        )


@pytest.mark.parametrize("directed", [False, True])
def test_two_modes_stay_apart(directed):
    pairs = np.random.default_rng(0).integers(0, 40, (200, 2))
    Path("pairs.txt").write_text("".join(f"{a} {b}\n" for a, b in pairs))
    graph = mo.read("pairs.txt", two_mode=True, directed=directed)
    rewired = mo.rewire(graph, seed=0)
    assert np.all(rewired.side[rewired.edges()].sum(1) == 1)
    assert len(edge_set(rewired).keys() & edge_set(graph).keys()) < len(edge_set(graph)) / 2


def test_attempts():
    assert edge_set(mo.rewire(mo.karate(), attempts_per_edge=0)) == edge_set(mo.karate())
    with pytest.raises(mo.InputError, match="`attempts_per_edge=`"):
        mo.rewire(mo.karate(), attempts_per_edge=-1)
