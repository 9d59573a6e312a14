import pickle
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import moiety as mo
from moiety.core.cut import conductance_of
from tests.helpers import dense, graph_of, graphs


@given(graphs(), st.data())
def test_conductance_follows_its_definition(graph, data):
    side = np.array(data.draw(st.lists(st.booleans(), min_size=graph.n_nodes, max_size=graph.n_nodes)))
    strengths = graph.strengths("out")
    volume = min(strengths[side].sum(), strengths[~side].sum())
    expected = dense(graph)[side][:, ~side].sum() / volume if volume else 1
    assert conductance_of(graph, np.flatnonzero(side)) == pytest.approx(min(expected, 1))


def test_a_light_remainder_is_not_lost_to_rounding():
    assert conductance_of(graph_of("0-1:1e30 1-2:1 2-3:2"), np.array([0, 1])) == 1 / 5


@pytest.mark.parametrize("find", [mo.min_cut, lambda graph: mo.max_flow(graph, "a", "d")])
def test_a_cut_is_a_result(find):
    found = find(mo.Graph.from_edges([("a", "b"), ("c", "b"), ("c", "d"), ("d", "e")], [3, 1, 4, 5]))
    cut = pickle.loads(pickle.dumps(found))
    assert repr(cut) == "<Cut: 2 of 5 nodes, value 1, conductance 0.142857>"
    assert (cut.members.tolist(), cut.edges.tolist(), cut["b"]) == (["a", "b"], [["b", "c"]], True)
    assert cut.to_dict() == {"a": True, "b": True, "c": False, "d": False, "e": False}
    assert np.array_equal(cut.flows, found.flows)
    assert not cut.side.flags.writeable
    mo.write(cut, "cut.csv")
    assert Path("cut.csv").read_text().split() == ["node,side", "a,1", "b,1", "c,0", "d,0", "e,0"]
