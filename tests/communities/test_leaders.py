import itertools
import pickle
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import moiety as mo
from tests.helpers import THREAD_COUNTS, degenerate, dense, graph_of, graphs, planted

methods = pytest.mark.parametrize("method", ["vote", "cut"])


def followed(split):
    return [split.leader_of(name) for name in split.names.tolist()]


def slow_vote(graph, leaders):
    ties, choices = dense(graph), {leader: leader for leader in leaders}

    def options(unanimous=False):
        for node in set(range(graph.n_nodes)) - set(choices):
            votes = Counter()
            for other, choice in choices.items():
                votes += Counter({choice: ties[node, other]})
            if votes:
                yield (
                    node,
                    [c for c in leaders if votes[c] and (unanimous or votes[c] == max(votes.values()))],
                )

    choices |= {node: best[0] for node, best in options(unanimous=True) if len(best) == 1}
    while open_votes := dict(options()):
        clear = {node: best for node, best in open_votes.items() if len(best) == 1}
        choices |= {node: best[0] for node, best in (clear or open_votes).items()}
    return [choices.get(node) for node in range(graph.n_nodes)]


def draw_leaders(data, graph):
    return data.draw(st.lists(st.sampled_from(range(graph.n_nodes)), min_size=1, max_size=4, unique=True))


@given(graphs(), st.data())
def test_the_vote_follows_its_rule(graph, data):
    graph, leaders = graph.to_undirected(), draw_leaders(data, graph)
    assert followed(mo.leader_split(graph, leaders)) == slow_vote(graph, leaders)


@given(graphs(most_nodes=7), st.data())
def test_isolating_cuts_keep_their_guarantee(graph, data):
    graph, leaders = graph.to_undirected(), draw_leaders(data, graph)
    split, ties, k = mo.leader_split(graph, leaders, "cut"), dense(graph), len(leaders)
    assert [split.leader_of(leader) for leader in leaders] == leaders
    assert np.array_equal(split.unreached, mo.leader_split(graph, leaders).unreached)
    choices = [[node] if node in leaders else leaders for node in range(graph.n_nodes)]
    least = min(ties[np.not_equal.outer(labels, labels)].sum() for labels in itertools.product(*choices))
    assert ties[np.not_equal.outer(split.labels, split.labels)].sum() <= (2 - 2 / k) * least + 1e-9


def test_karate():
    graph = mo.karate()
    club = np.where(graph.node_data["club"] == graph.node_data["club"][0], 0, 33)
    assert np.flatnonzero(followed(mo.leader_split(graph, [0, 33], "cut")) != club).tolist() == [8]
    vote = mo.leader_split(graph.unweighted())
    assert vote.leaders.tolist() == [33, 0]
    assert np.count_nonzero(followed(vote) == club) >= 32
    assert vote.quality == pytest.approx(mo.modularity(graph.unweighted(), vote))


def test_ties_wait_and_then_go_by_seniority():
    assert followed(mo.leader_split(graph_of("0-2 1-2 2-3"), [1, 0])) == [0, 1, 1, 1]
    assert followed(mo.leader_split(graph_of("0-2 1-2 0-3 3-4 4-2"), [1, 0])) == [0, 1, 0, 0, 0]
    assert mo.leader_split(graph_of("0-2:0.1 0-3 3-2:0.2 1-2:0.3"), [1, 0]).leader_of(2) == 1
    assert mo.leader_split(graph_of("0-2:1e-200 1-2:2e-200 3-4:1e200"), [0, 1]).leader_of(2) == 1


@methods
def test_unreached_nodes_are_reported(method):
    graph = mo.Graph.from_edges([("a", "b"), ("b", "c"), ("x", "y"), ("c", "z")], [2, 1, 1, 0])
    split = pickle.loads(pickle.dumps(mo.leader_split(graph, ["a", "c"], method)))
    assert split.to_sets() == [{"x", "y", "z"}, {"a", "b"}, {"c"}]
    assert (split.unreached.tolist(), split.leader_of("x")) == (["x", "y", "z"], None)
    mo.write(split, "split.csv")
    assert Path("split.csv").read_text().replace('"', "").split()[2:5] == ["b,1,a", "c,2,c", "x,0,"]


@methods
def test_the_same_labels_at_any_thread_count(method):
    graph = planted(30_000, 100, 8)
    first, *others = (mo.leader_split(graph, 5, method, n_threads=count) for count in THREAD_COUNTS)
    assert all(np.array_equal(first.labels, other.labels) for other in others)


@methods
@degenerate
def test_degenerate_graphs(graph, method):
    if graph.directed or graph.n_nodes == 0:
        with pytest.raises(mo.InputError, match=r"to_undirected\(\)|no nodes"):
            mo.leader_split(graph, 1, method)
    else:
        split = mo.leader_split(graph, min(graph.n_nodes, 2), method)
        assert split.n_communities == len(split.leaders) + bool(len(split.unreached))


@pytest.mark.parametrize(
    ("leaders", "message"),
    [
        (0, "from 1 to 34"),
        (35, "from 1 to 34"),
        ([], "at least one"),
        ([1, 1], "more than once"),
        ([99], "99"),
    ],
)
def test_refusals(leaders, message):
    with pytest.raises(mo.InputError, match=message):
        mo.leader_split(mo.karate(), leaders)


def paths_under_a_hub(n_paths, length):
    nodes = np.arange(n_paths * length)
    return np.r_[np.c_[nodes[:-n_paths], nodes[n_paths:]], np.c_[nodes, np.full_like(nodes, len(nodes))]]


def test_a_tied_hub_is_not_recounted_in_each_round():
    # Large enough that reading the hub's row in each round would stall the suite.
    split = mo.leader_split(mo.Graph.from_edges(paths_under_a_hub(2, 200_000)), [1, 0])
    assert (split.sizes.tolist(), split.leader_of(400_000)) == ([200_001, 200_000], 1)


@pytest.mark.parametrize("scale", [2.0**-1060, 1, 2.0**1021])
@pytest.mark.parametrize("n_paths", [2, 5])
def test_a_hub_follows_the_rule_after_a_long_tie(n_paths, scale):
    ends, leaders = paths_under_a_hub(n_paths, 20), list(range(n_paths))
    for seed in range(8):
        weights = np.random.default_rng(seed).choice([0, 1, 2, 3], len(ends), p=[0.02, 0.92, 0.03, 0.03])
        split = mo.leader_split(mo.Graph.from_edges(ends, weights * float(scale)), leaders)
        assert followed(split) == slow_vote(mo.Graph.from_edges(ends, weights), leaders)
