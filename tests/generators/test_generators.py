import numpy as np
import pytest

import moiety as mo
from tests.helpers import THREAD_COUNTS


@pytest.mark.parametrize(("n", "m"), [(2, 1), (6, 5), (50, 30), (5000, 1), (60_000, 5), (4000, 200)])
def test_barabasi_albert_is_simple_connected_and_repeatable(n, m):
    first, *others = (mo.barabasi_albert(n, m, seed=3, n_threads=t) for t in THREAD_COUNTS)
    assert (first.n_nodes, first.n_edges, first.n_loops) == (n, m * (n - m), 0)
    assert np.bincount(first.edges()[:, 1])[m:].tolist() == [m] * (n - m)
    assert mo.components(first).n_communities == 1
    assert all(np.array_equal(first.indices, other.indices) for other in others)


@pytest.mark.parametrize("m", [1, 4])
def test_barabasi_albert_degree_law(m):
    degrees = mo.barabasi_albert(300_000, m, seed=0).degrees()
    for k in (m + 1, 2 * m, 5 * m, 12 * m):
        assert np.mean(degrees >= k) == pytest.approx(m * (m + 1) / (k * (k + 1)), rel=0.05)


def test_a_graph_does_not_depend_on_how_far_it_grows():
    small, large = mo.barabasi_albert(20_000, 3, seed=5), mo.barabasi_albert(33_333, 3, seed=5)
    assert np.array_equal(large.subgraph(range(20_000)).indices, small.indices)


def test_the_seed_is_new_each_time_and_recorded():
    first, second = mo.barabasi_albert(200, 2), mo.barabasi_albert(200, 2)
    assert not np.array_equal(first.indices, second.indices)
    assert np.array_equal(mo.barabasi_albert(200, 2, seed=first.report.seed).indices, first.indices)


@pytest.mark.parametrize(("n", "m", "keyword"), [(5, 5, "m="), (5, 0, "m="), (1, 1, "n="), (10**12, 1, "n=")])
def test_refusals(n, m, keyword):
    with pytest.raises(mo.InputError, match=keyword):
        mo.barabasi_albert(n, m)


def test_citations_point_back_in_time_and_mostly_stay_in_their_topic():
    first, *others = (mo.citation_network(50_000, 8, seed=1, n_threads=t) for t in THREAD_COUNTS)
    citing, cited = first.edges().T
    assert np.all(first.node_data["year"][citing] > first.node_data["year"][cited])
    assert np.mean(first.node_data["topic"][citing] == first.node_data["topic"][cited]) == pytest.approx(
        0.8, abs=0.03
    )
    assert 7 * 50_000 < first.n_edges < 8 * 50_000
    assert all(np.array_equal(first.indices, other.indices) for other in others)


def test_karate():
    club = mo.karate()
    assert (club.names.tolist(), club.n_edges, club.edge_weights().sum()) == (list(range(34)), 78, 231)
    assert club.node_data["club"][[0, 33]].tolist() == ["Mr. Hi", "Officer"]
    assert np.count_nonzero(club.node_data["club"] == "Officer") == 17
