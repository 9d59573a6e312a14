import pickle

import numpy as np
import pytest
from hypothesis import assume, given, settings

import moiety as mo
from tests.cuts.shapes import all_sides, grid, links, real_network, seeds, slow_cut, undirected_graphs
from tests.helpers import THREAD_COUNTS, degenerate, planted


@settings(max_examples=40)
@given(undirected_graphs, seeds)
def test_each_value_is_that_of_its_set(graph, seed):
    assume(graph.n_nodes > 1)
    profile = mo.community_profile(graph, trials=1, seed=seed)
    assert len(profile.sizes) == graph.n_nodes // 2
    for size, conductance in profile.to_dict().items():
        cut = profile.cut(size)
        assert (cut.side.sum(), cut.value) == (size, pytest.approx(slow_cut(graph, cut.side)))
        assert conductance == pytest.approx(cut.conductance)


@pytest.mark.parametrize("seed", range(4))
def test_a_small_profile_is_close_to_the_true_one(seed):
    graph, sides = planted(14, 5, 6, weighted=True, seed=seed), all_sides(14)[1:-1]
    volumes = np.minimum(sides @ graph.strengths(), ~sides @ graph.strengths())
    scores = (sides @ links(graph) * ~sides).sum(1) / volumes
    expected = [scores[sides.sum(1) == size].min() for size in range(1, 8)]
    assert mo.community_profile(graph).conductances == pytest.approx(expected, rel=0.05)


def test_a_mesh_keeps_falling():
    profile = mo.community_profile(grid(30, 60))
    assert (profile.best().value, len(profile.best().members)) == (30, 900)
    assert profile.cut(100).value <= 21


def test_planted_groups_stand_out_from_the_rewired_graph():
    profile = pickle.loads(pickle.dumps(mo.community_profile(planted(1500, 50, 12, 0.05), rewired=True)))
    assert profile.conductances[49] < 0.06 < 0.4 < profile.rewired.conductances[49]
    assert list(profile.to_frame()) == ["member", "size", "conductance", "rewired"]
    mo.write(profile, "profile.csv")


def test_the_same_bits_at_any_thread_count():
    graph = planted(6000, 60, 8, weighted=True)
    first, *others = (mo.community_profile(graph, trials=1, n_threads=n).conductances for n in THREAD_COUNTS)
    assert all(np.array_equal(other, first) for other in others)


@degenerate
def test_degenerate_graphs(graph):
    if graph.n_nodes < 2:
        with pytest.raises(mo.InputError, match="two nodes"):
            mo.community_profile(graph)
    else:
        found = mo.community_profile(graph.to_undirected(), rewired=True, trials=1).conductances
        assert np.all((found >= 0) & (found <= 1))


def test_refusals():
    with pytest.raises(mo.InputError, match="`trials=`"):
        mo.community_profile(mo.karate(), trials=0)
    with pytest.raises(mo.InputError, match="`size=`"):
        mo.community_profile(mo.karate()).cut(18)


@pytest.mark.parametrize(
    ("name", "least"), [("email-Enron.txt.gz", 0.0046), ("loc-brightkite.konect.gz", 0.0073)]
)
def test_social_networks_fall_and_then_rise(name, least):
    profile = mo.community_profile(real_network(name), trials=1)
    assert 10 <= len(profile.best().members) <= 300
    assert profile.best().conductance <= least
    assert min(profile.conductances[:5].min(), profile.conductances[1000:].min()) > 4 * least


def test_a_road_network_keeps_falling():
    found = mo.community_profile(real_network("road-luxembourg-osm.mtx.gz", 1), trials=1).conductances
    least = [band.min() for band in np.split(found, [10, 100, 1000, 10_000])]
    assert least == sorted(least, reverse=True)
    assert found[45_000:55_000].min() < 0.0002


@pytest.mark.parametrize("bridges", [[1e-20], [1e-150], [1e-20, 1e-60, 0, 1e-12, 1e-40, 1e-30] * 3])
def test_cuts_too_light_for_a_sweep_keep_their_value(bridges):
    firsts = 3 * np.arange(len(bridges) + 1)
    triangles = (firsts[:, None, None] + [[0, 1], [1, 2], [0, 2]]).reshape(-1, 2)
    ends = np.r_[np.c_[firsts[1:] - 1, firsts[1:]], triangles]
    profile = mo.community_profile(mo.Graph.from_edges(ends, np.r_[bridges, np.ones(len(triangles))]))
    for size, conductance in profile.to_dict().items():
        assert conductance == pytest.approx(profile.cut(size).conductance, rel=1e-7, abs=0)
