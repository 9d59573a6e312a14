import pickle

import numpy as np
import pytest

import moiety as mo

GRAPH = mo.Graph.from_edges([("a", "b"), ("c", "d"), ("d", "e"), ("f", "g")])


def test_a_partition_is_numbered_by_size_and_then_by_first_node():
    parts = mo.components(GRAPH)
    assert parts.labels.tolist() == [1, 1, 0, 0, 0, 2, 2]
    assert parts.sizes.tolist() == [3, 2, 2]
    assert parts.to_sets() == [{"c", "d", "e"}, {"a", "b"}, {"f", "g"}]
    assert parts.members(2).tolist() == ["f", "g"]
    assert parts["a"] == parts.to_dict()["a"] == 1
    with pytest.raises(mo.InputError, match="from 0 to 2"):
        parts.members(3)


def test_scores():
    scores = mo.pagerank(GRAPH)
    assert [name for name, _ in scores.top(2)] == ["d", "a"]
    assert scores.top(99)[0] == ("d", scores["d"])
    assert np.asarray(scores) is scores.values
    assert "'d'" in repr(scores)
    with pytest.raises(mo.InputError, match="no node named 'z'"):
        scores["z"]


@pytest.mark.parametrize("method", [mo.leiden, mo.pagerank])
def test_results_are_frozen_and_pickle(method):
    result = method(GRAPH)
    copy = pickle.loads(pickle.dumps(result))
    assert (copy.to_dict(), repr(copy)) == (result.to_dict(), repr(result))
    assert not np.asarray(copy).flags.writeable
    with pytest.raises(AttributeError):
        result.quality = 1


def test_frames_and_series():
    pytest.importorskip("pandas")
    parts = mo.components(GRAPH)
    frame = parts.to_frame()
    assert frame.to_dict("list") == {"node": list("abcdefg"), "community": parts.labels.tolist()}
    series = frame.set_index("node")["community"].sample(frac=1, random_state=0)
    assert mo.modularity(GRAPH, series) == mo.modularity(GRAPH, parts)


@pytest.mark.parametrize(
    "partition",
    [
        [7, 7, -1, -1, -1, 10**12, 10**12],
        np.array([0.5, 0.5, 1, 1, 1, 2, 2]),
        list("xxyyyzz"),
        dict(zip("gfedcba", "zzyyyxx", strict=True)),
        [{"g", "f"}, {"a", "b"}, {"c", "d", "e"}],
        (group for group in (["g", "f"], ["a", "b"], ["c", "d", "e"])),
    ],
)
def test_every_way_to_give_a_partition(partition):
    assert mo.modularity(GRAPH, partition) == pytest.approx(0.625)


@pytest.mark.parametrize(
    ("partition", "message"),
    [
        ([0, 1], "2 values for 7 nodes"),
        ({"a": 0}, "no value for the node 'b'"),
        ([set("abcd"), set("defg")], "'d' more than once"),
        ([0, 0, 0, np.nan, 1, 1, 1], "no label for the node 'd'"),
        ("club", "names no node column"),
        (3, "a value for each node"),
    ],
)
def test_bad_partitions(partition, message):
    with pytest.raises(mo.InputError, match=message):
        mo.modularity(GRAPH, partition)
