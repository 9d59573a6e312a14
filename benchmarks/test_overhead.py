"""The cost of one call on a tiny graph, for people who run thousands of them."""

import pytest

import moiety as mo

KARATE = mo.karate()
EDGES = KARATE.edges()
MATRIX = KARATE.to_scipy()
PARTITION = mo.leiden(KARATE)

CALLS = {
    "from_edges": lambda: mo.Graph.from_edges(EDGES).n_nodes,
    "as_graph": lambda: mo.as_graph(MATRIX).n_nodes,
    "barabasi_albert": lambda: mo.barabasi_albert(34, 2, seed=1).n_nodes,
    "components": lambda: len(mo.components(KARATE)),
    "flow": lambda: len(mo.flow(KARATE)),
    "infomap": lambda: len(mo.infomap(KARATE)),
    "leiden": lambda: len(mo.leiden(KARATE)),
    "leiden_on_matrix": lambda: len(mo.leiden(MATRIX)),
    "louvain": lambda: len(mo.louvain(KARATE)),
    "pagerank": lambda: len(mo.pagerank(KARATE)),
}


@pytest.mark.parametrize("name", CALLS)
def test_call(benchmark, name):
    assert benchmark(CALLS[name]) == 34


def test_modularity(benchmark):
    assert benchmark(mo.modularity, KARATE, PARTITION) == PARTITION.quality


def test_compare(benchmark):
    assert 0 < benchmark(lambda: mo.compare(PARTITION, KARATE.node_data["club"]).nmi) < 1
