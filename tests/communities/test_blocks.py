import pickle
from collections import Counter
from functools import cache
from math import comb, factorial, lgamma, log
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import moiety as mo
from moiety.communities._block_model import join_partners, log_partitions, move_units
from moiety.communities.blocks import _Model
from moiety.core.threads import start_team
from tests.helpers import THREAD_COUNTS, degenerate, dense, graph_of, graphs, planted, shared_file


@cache
def partitions(most):
    """Return the ways to write m as a sum of at most n parts, by n and then m."""
    ways = [[1] + [0] * most]
    for n in range(1, most + 1):
        ways.append(row := ways[-1].copy())
        for m in range(n, most + 1):
            row[m] += row[m - n]
    return ways


def slow_length(graph, labels):
    """Write out the probabilities of Peixoto (2017), one by one."""
    labels = np.unique(labels, return_inverse=True)[1]
    links, member = dense(graph).astype(int), np.eye(labels.max() + 1, dtype=int)[labels]
    if not graph.directed:
        links += np.diag(links.diagonal())
    (n, n_blocks), sizes, between = member.shape, member.sum(0), member.T @ links @ member

    def orders(counts):
        return sum(lgamma(count + 1) for count in np.ravel(list(counts)))

    def pairings(matrix):
        if graph.directed:
            return orders(matrix)
        return orders(np.triu(matrix, 1)) + orders(matrix.diagonal() // 2) + log(2) * matrix.trace() / 2

    n_edges = int(graph.edge_weights().sum())
    n_pairs = n_blocks**2 if graph.directed else comb(n_blocks + 1, 2)
    total = pairings(links) - pairings(between) + log(comb(n_pairs + n_edges - 1, n_edges))
    total += log(n * comb(n - 1, n_blocks - 1) * factorial(n)) - orders(sizes)
    for degrees in [links.sum(1), links.sum(0)][: 1 + graph.directed]:
        for block in (degrees[labels == r] for r in range(n_blocks)):
            total += orders([block.sum(), len(block)]) - orders(block) - orders(Counter(block).values())
            total += log(partitions(600)[len(block)][block.sum()])
    return total


@st.composite
def labelled(draw):
    graph = draw(graphs())
    if graph.weighted:
        counts = np.ceil(graph.edge_weights()) % 3
        graph = mo.Graph.from_edges(graph.edges(), counts, directed=graph.directed, nodes=graph.n_nodes)
    labels = draw(st.lists(st.integers(0, 3), min_size=graph.n_nodes, max_size=graph.n_nodes))
    return graph, np.unique(labels, return_inverse=True)[1].astype(np.int32)


def test_partitions_of_an_integer():
    for m in (0, 1, 17, 255, 256, 300, 600):
        errors = [log_partitions(m, n) - log(partitions(600)[n][m]) for n in range(1, 601)]
        assert np.abs(errors).max() < (1e-12 if m < 256 else 0.03)
    assert log_partitions(2**31 - 1, 2) == pytest.approx(30 * log(2), abs=0.03)
    assert log_partitions(10**6, 10**9) == pytest.approx(log(1.4716849863) + 1107 * log(10), abs=0.03)


@given(labelled())
def test_the_description_length(case):
    assert mo.description_length(*case) == pytest.approx(slow_length(*case))


@pytest.mark.parametrize(
    ("directed", "weighted", "expected"),
    [(False, False, 8962.482), (False, True, 15735.921), (True, False, 10998.579), (True, True, 20212.931)],
)
def test_the_description_length_is_graph_tools(directed, weighted, expected):
    # From BlockState(...).entropy() in graph-tool 2.98, with each weight as so many parallel edges.
    i = np.arange(3000)
    graph = mo.Graph.from_edges(np.c_[i % 200, (i * i // 7 + i // 200) % 200], directed=directed)
    if weighted:
        graph = mo.Graph.from_edges(graph.edges(), 1 + graph.edges().sum(1) % 3, directed=directed)
    assert mo.description_length(graph, np.arange(200) % 7 // 2) == pytest.approx(expected, abs=0.1)


@settings(max_examples=60)
@given(labelled())
def test_moves_and_merges_cost_what_the_description_changes_by(case):
    graph, labels = case
    model = _Model(graph, start_team())
    fit = model.fit(labels.copy(), n_blocks := labels.max() + 1)
    kinds, partners = np.zeros(n_blocks, np.int32), np.roll(np.arange(n_blocks, dtype=np.int32), 1)
    costs = fit.blocks.find_partners(kinds, partners, 8, 0)
    for block in np.flatnonzero(costs < np.inf):
        merged = fit.blocks.contracted(*join_partners(np.array([block]), partners, 1, True))
        assert merged.cost() - fit.blocks.cost() == pytest.approx(costs[block], abs=1e-8)
    change = move_units(model.nodes, fit.blocks, labels, kinds, np.array([9.0, 3.0]), 0, 1)
    assert labels.max() + 1 == len(set(labels)) == n_blocks
    assert model.fit(labels, n_blocks).length - fit.length == pytest.approx(change, abs=1e-8)


@settings(max_examples=50)
@given(labelled())
def test_a_fit_knows_its_length_and_has_the_blocks_asked_for(case):
    graph, labels = case
    free, fixed = mo.block_model(graph), mo.block_model(graph, labels.max() + 1)
    assert fixed.n_communities == labels.max() + 1
    assert [free.quality, fixed.quality] == pytest.approx(
        [slow_length(graph, p.labels) for p in (free, fixed)]
    )
    assert free.quality <= slow_length(graph, np.zeros_like(labels)) + 1e-9


@pytest.mark.parametrize("directed", [False, True])
def test_a_random_graph_has_one_block(directed):
    propensities = np.random.default_rng(0).pareto(2.5, 600) + 1
    for options in ({}, {"propensities": propensities}):
        graph, _ = mo.planted_blocks([600], [[0.015]], directed=directed, seed=1, **options)
        assert mo.block_model(graph).n_communities == 1


PATTERNS = {
    "assortative": (np.eye(6) * 0.06 + 0.002, False),
    "disassortative": ((1 - np.eye(3)) * 0.03, False),
    "sparse and bipartite": ((1 - np.eye(2)) * 0.03, False),
    "mixed": (np.array([[6, 0, 0, 1], [0, 0, 6, 0], [0, 6, 0, 0], [1, 0, 0, 6]]) / 100 + 0.001, False),
    "a directed cycle": (np.roll(np.eye(5), 1, 1) * 0.03 + 0.0005, True),
}


@pytest.mark.parametrize(("probabilities", "directed"), PATTERNS.values(), ids=PATTERNS)
def test_planted_blocks_are_recovered(probabilities, directed):
    sizes = [250] * len(probabilities)
    propensities = np.random.default_rng(0).pareto(3, sum(sizes)) + 1
    graph, truth = mo.planted_blocks(
        sizes, probabilities, propensities=propensities, directed=directed, seed=1
    )
    found = mo.block_model(graph)
    assert found.n_communities == len(sizes)
    assert mo.compare(found, truth).accuracy > 0.98


@pytest.mark.parametrize("directed", [False, True])
def test_no_block_mixes_two_modes(directed):
    pairs = planted(300, 100, 20, 0.05, directed=True).edges()
    Path("pairs.txt").write_text("".join(f"{u} {v}\n" for u, v in pairs))
    graph = mo.read("pairs.txt", two_mode=True, directed=directed)
    for n_blocks in (None, 2, 9):
        found = mo.block_model(graph, n_blocks)
        assert len(set(zip(found.labels, graph.side, strict=True))) == found.n_communities == (n_blocks or 6)
    with pytest.raises(mo.InputError, match="two-mode"):
        mo.block_model(graph, 1)


def test_weights_count():
    ends = np.column_stack(np.triu_indices(20, 1))
    graph = mo.Graph.from_edges(ends, np.where(ends.sum(1) % 2, 1, 6))
    assert mo.block_model(graph).labels.tolist() == [0, 1] * 10
    assert mo.block_model(graph.unweighted()).n_communities == 1


def test_a_hub_and_isolated_nodes():
    star = mo.Graph.from_edges(np.c_[np.zeros(3000, int), np.arange(1, 3001)], nodes=4000)
    assert mo.block_model(star).quality <= mo.description_length(star, np.zeros(4000, int))


def test_a_real_network():
    graph = mo.read(shared_file("graphs/email-Eu-core.txt"), directed=True)
    assert mo.block_model(graph, trials=2).quality < 74_473  # what graph-tool 2.98 finds


@pytest.mark.parametrize("directed", [False, True])
def test_threads_change_nothing(directed):
    graph = planted(1500, 100, 10, directed=directed)
    assert len({pickle.dumps(mo.block_model(graph, n_threads=n)) for n in THREAD_COUNTS}) == 1


@degenerate
def test_degenerate_graphs(graph):
    weights = graph.edge_weights()
    if np.any(weights % 1) or np.any(weights > 2**30):
        with pytest.raises(mo.InputError, match="unweighted"):
            mo.block_model(graph)
        graph = graph.unweighted()
    found = mo.block_model(graph)
    assert len(found) == graph.n_nodes
    assert found.quality == pytest.approx(mo.description_length(graph, found))
    assert mo.block_model(graph, graph.n_nodes or None).n_communities == graph.n_nodes


def test_progress_can_stop_it():
    def halt(label, fraction):
        raise TimeoutError

    with pytest.raises(TimeoutError):
        mo.block_model(mo.karate(), trials=10**6, progress=halt)


@pytest.mark.parametrize(
    ("graph", "options", "message"),
    [
        (graph_of("0-1:2 1-2:0.5"), {}, "from 1 to 2 weighs 0.5"),
        (graph_of("0-1"), {"n_blocks": 3}, "`n_blocks=`"),
        (graph_of(""), {"n_blocks": 1}, "no nodes"),
        (graph_of("0-1"), {"trials": 0}, "`trials=`"),
    ],
)
def test_bad_input(graph, options, message):
    with pytest.raises(mo.InputError, match=message):
        mo.block_model(graph, **options)
