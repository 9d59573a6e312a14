import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import moiety as mo
from tests.helpers import FLOW_EXAMPLE, TWO_TRIANGLES, dense, graph_of, graphs, hierarchy_of

HALVES = [0, 0, 0, 1, 1, 1]
TREE = [(0, 0), (0, 0), (0, 1), (1,), (1,), (1,)]
# Two levels; with Markov time 2; the tree; and as states. From Infomap 2.16.
KNOWN = {
    "undirected": (2.264746106, 2.735284595, 2.842943305, 1.912025709),
    "directed": (2.024112389, 2.343805072, 2.541480616, 1.562164377),
    "recorded": (2.372197255, 2.546231294, 2.911149277, 1.910249243),
    "eigenfactor": (1.979121780, 2.270421293, 2.478961897, 1.523837392),
    "pagerank": (2.433875397, 2.610049237, 2.928650087, 2.024498266),
    "outdirdir": (2.231844122, 2.692081113, 2.594360938, 1.928422061),
    "undirdir": (2.094852880, 2.474335820, 2.489979871, 1.728736541),
    "indirdir": (1.934089095, 2.229364924, 2.329076947, 1.502119957),
}


@pytest.mark.parametrize("model", KNOWN)
def test_known_values(model):
    weights = [1, 2, 1, 3, 1, 2] if model in ("pagerank", "eigenfactor") else None
    flow = mo.flow(FLOW_EXAMPLE, model, node_weights=weights)
    found = (
        mo.codelength(FLOW_EXAMPLE, HALVES, flow),
        mo.codelength(FLOW_EXAMPLE, HALVES, flow, markov_time=2),
        mo.codelength(FLOW_EXAMPLE, hierarchy_of(FLOW_EXAMPLE, TREE), flow),
        mo.codelength(FLOW_EXAMPLE.with_physical([1, 2, 2, 3, 4, 1]), HALVES, flow),
    )
    assert found == pytest.approx(KNOWN[model], abs=1e-9)


def test_triples():
    counts = {"123": 4, "231": 4, "312": 3, "314": 1, "145": 3, "451": 3, "514": 2, "512": 1}
    graph = mo.memory_network(map(list, counts), counts=list(counts.values()))
    in_first = [set(state) <= set("123") for state in graph.names]
    assert mo.flow(graph).values == pytest.approx(np.where(in_first, 0.190476190, 0.142857143), abs=1e-9)
    assert mo.codelength(graph, in_first) == pytest.approx(2.145730228, abs=1e-9)
    assert mo.codelength(graph, [0] * 6) == pytest.approx(2.241781258, abs=1e-9)


def test_layers():
    graph = mo.multilayer_network({1: graph_of("1-2 2-3 1-3"), 2: graph_of("1-4:2 4-5 1-5")})
    flow = mo.flow(graph)
    assert (flow[1, 1], flow[1, 2]) == pytest.approx((0.160552982, 0.195244698), abs=1e-9)
    assert mo.codelength(graph, "layer") == pytest.approx(1.771880926, abs=1e-9)


def test_two_modes(tmp_path):
    (tmp_path / "two.net").write_text("*Bipartite 4\n1 4 2\n2 4 1\n2 5 1\n3 5 3\n")
    assert mo.codelength(mo.read("two.net"), [{1, 2, 4}, {3, 5}]) == pytest.approx(1.836393282, abs=1e-9)


def test_states_in_separate_modules():
    graph = graph_of(TWO_TRIANGLES).with_physical([0, 1, 2, 0, 3, 4])
    assert mo.codelength(graph, HALVES) == pytest.approx(1.584963, abs=1e-6)


@given(graphs(), st.integers(1, 4))
def test_agrees_with_the_definition(graph, n_modules):
    w, labels = dense(graph), np.arange(graph.n_nodes) % n_modules
    if not w.any():
        return
    links = w / w.sum()
    visits, crossing = links.sum(0), links * np.not_equal.outer(labels, labels)

    def bits(rates):
        return -sum(rate * np.log2(rate / sum(rates)) for rate in rates if rate)

    modules = [labels == module for module in range(n_modules)]
    expected = bits([crossing[:, inside].sum() for inside in modules])
    expected += sum(bits([crossing[inside].sum(), *visits[inside]]) for inside in modules)
    assert mo.codelength(graph, labels, "outdirdir") == pytest.approx(expected, abs=1e-12)


def test_the_flow_of_another_graph_is_refused():
    with pytest.raises(mo.InputError, match="another graph"):
        mo.codelength(graph_of(TWO_TRIANGLES), HALVES, mo.flow(FLOW_EXAMPLE))
