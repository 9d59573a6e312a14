import pickle
from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import moiety as mo
from moiety.core.threads import start_team
from moiety.studies._stable_cores import find_cores
from tests.helpers import THREAD_COUNTS, degenerate, graph_of, planted

GROUPS = planted(600, 50, 16, mixing=0.1)
TRUTH = np.arange(600) // 50


def test_groups_beat_their_rewirings_and_preferential_attachment_does_not():
    real = mo.modularity_test(GROUPS, replicas=19)
    assert (real.z > 20, real.p_value) == (True, 0.05)
    assert mo.modularity_test(mo.barabasi_albert(600, 3, seed=1), replicas=19).z < 3


@pytest.mark.parametrize("power", [-0.5, 0.5])
def test_weights_that_follow_the_degrees_are_no_evidence(power):
    graph = mo.barabasi_albert(300, 3, seed=1)
    weighted = mo.Graph.from_edges(graph.edges(), graph.degrees()[graph.edges()].prod(1) ** power)
    assert abs(mo.modularity_test(weighted, replicas=19).z) < 3
    assert mo.modularity_test(mo.karate()).z > 3


def test_a_path_has_no_cores():
    found = mo.significance(mo.Graph.from_edges(np.c_[:199, 1:200]), replicas=60)
    assert not found.core.any()
    assert not found.stands_alone.any()
    assert len(mo.significance(graph_of("0-1 1-2 2-0"), "infomap")) == 3


@pytest.mark.parametrize("method", ["cnm", "girvan_newman", "spectral_clustering"])
def test_a_count_can_be_swept(method):
    found = mo.sweep(mo.karate(), method, n_communities=[2, 12], wanted=7, runs=1)
    assert found.to_dict()["communities"] == [2, 7, 12]


def test_a_graph_that_cannot_be_rewired_is_not_special():
    star = mo.modularity_test(graph_of("0-1 0-2 0-3"), "cnm", replicas=5)
    assert (star.z, star.p_value) == (0, 1)


def test_consensus_beats_single_runs():
    graph = planted(600, 50, 10, mixing=0.5)
    single = np.mean([mo.compare(mo.louvain(graph, seed=seed), TRUTH).nmi for seed in range(5)])
    found = mo.consensus(graph, "louvain")
    assert mo.compare(found, TRUTH).nmi > single
    assert found.quality == pytest.approx(mo.modularity(graph, found))


def test_consensus_of_a_method_without_chance_is_that_method():
    assert np.array_equal(mo.consensus(GROUPS, "cnm", runs=2), mo.cnm(GROUPS).best())


def test_strong_groups_are_significant_and_random_ones_are_not():
    found = mo.significance(GROUPS, replicas=40)
    assert found.core.mean() > 0.95
    assert found.stands_alone.all()
    assert found.support[found.core].min() >= 0.95
    assert mo.significance(planted(600, 600, 8), replicas=40).core.mean() < 0.1


def test_communities_that_keep_merging_are_attached():
    def merges_now_and_then(graph, seed):
        return np.where(TRUTH == 3, 1, TRUTH) if seed % 2 else TRUTH

    found = mo.significance(GROUPS, merges_now_and_then, replicas=40)
    assert found.core.all()
    assert np.flatnonzero(~found.stands_alone).tolist() == [1, 3]
    assert found.attached_to[:5].tolist() == [0, 1, 2, 1, 4]


@given(st.integers(1, 9), st.integers(1, 8), st.integers(0, 3), st.integers(0, 999))
def test_a_core_is_together_in_all_but_the_excused_replicas(n, n_replicas, n_excused, seed):
    random = np.random.default_rng(seed)
    labels = (random.integers(0, n, (n, n_replicas)) * (random.random((n, n_replicas)) < 0.4)).astype(
        np.int32
    )
    core, homes = find_cores(labels, 1 + random.random(n), np.array([0, n]), n_excused, start_team())
    assert core.any()
    assert np.any(labels[core] != homes[0], axis=0).sum() <= n_excused


def test_what_is_resampled():
    fractions = mo.Graph.from_edges(GROUPS.edges(), np.full(GROUPS.n_edges, 0.001), nodes=600)
    assert mo.significance(fractions, replicas=20).resample == "edges"
    assert mo.significance(fractions, replicas=20).core.mean() > 0.9
    paths = mo.Paths.from_lists(map(list, ["abcab", "deade"]), [40, 30])
    found = mo.significance(paths, "infomap", order=2, replicas=20)
    assert (found.resample, found.n_communities, found.core.all()) == ("paths", 2, True)


def test_a_sweep_reports_each_setting(tmp_path):
    found = pickle.loads(
        pickle.dumps(mo.sweep(GROUPS, resolution=np.array([0.01, 1, 1.5, 30]), iterations=2))
    )
    table = found.to_dict()
    assert table["communities"][:3] == [1, 12, 12]
    assert table["stability"][1] == table["nmi_to_previous"][2] == found.agreement[2, 1] == 1
    assert table["stability"][3] < 1
    mo.write(found, tmp_path / "sweep.csv")
    assert (tmp_path / "sweep.csv").read_text().startswith("resolution,communities,quality,stability,")


def test_a_sweep_over_flow_follows_the_ranking_too():
    graph = planted(300, 30, 8, directed=True)
    found = mo.sweep(graph, "infomap", flow=["directed", "pagerank"], teleportation=[0.1, 0.5], runs=1)
    assert found.settings[1] == {"flow": "directed", "teleportation": 0.5}
    assert np.array_equal(found.results[3].flow, mo.flow(graph, "pagerank", teleportation=0.5).values)
    assert 0.5 < found.to_dict()["kendall_to_previous"][1] < 1
    assert list(mo.sweep(graph, "pagerank", damping=[0.5, 0.9]).to_dict()) == [
        "damping",
        "kendall_to_previous",
    ]


@pytest.mark.parametrize(("method", "keyword"), [("leiden", "resolution"), ("infomap", "markov_time")])
def test_a_sweep_searches_for_a_number_of_communities(method, keyword):
    found = mo.sweep(mo.karate(), method, wanted=2, **{keyword: [0.1, 50]})
    assert found.found.n_communities == 2


@pytest.mark.parametrize(
    "study",
    [
        partial(mo.modularity_test, replicas=9),
        partial(mo.consensus, runs=5),
        partial(mo.significance, replicas=9),
        partial(mo.sweep, resolution=[1, 2, 9]),
    ],
)
def test_any_thread_count_gives_the_same_study(study):
    graph = planted(900, 50, 8, mixing=0.4)
    assert len({repr(study(graph, n_threads=n).to_dict()) for n in THREAD_COUNTS}) == 1


@degenerate
def test_degenerate_graphs(graph):
    assert 0 < mo.modularity_test(graph, replicas=3).p_value <= 1
    assert len(mo.consensus(graph, runs=2)) == len(mo.significance(graph, replicas=3).core) == graph.n_nodes
    assert len(mo.sweep(graph, resolution=[1, 2]).to_dict()["stability"]) == 2


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: mo.consensus(GROUPS, "magic"), "method="),
        (lambda: mo.consensus(GROUPS, "pagerank"), "must find communities"),
        (lambda: mo.consensus(GROUPS, "similarity_clustering"), "follows edges"),
        (lambda: mo.consensus(GROUPS, damping=0.5), "does not apply to leiden"),
        (lambda: mo.modularity_test(GROUPS, replicas=1), "replicas="),
        (lambda: mo.significance(graph_of("0-1:0.5"), resample="counts"), "whole numbers"),
        (lambda: mo.significance(GROUPS, order=2), "only to paths"),
        (lambda: mo.sweep(GROUPS, resolution=1), "needs a list"),
        (lambda: mo.sweep(GROUPS, resolution=[1, -1]), "resolution="),
        (lambda: mo.sweep(GROUPS, "pagerank", damping=[0.1, 0.2], wanted=2), "gives scores"),
        (lambda: mo.sweep(GROUPS, resolution=[1], trials=[1], wanted=2), "one keyword"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(mo.InputError, match=message):
        call()
