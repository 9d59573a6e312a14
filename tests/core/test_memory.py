from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import moiety as mo
from tests.helpers import edge_set, graph_of, shared_file


@given(st.lists(st.lists(st.sampled_from("abc"), max_size=7)), st.integers(1, 4))
def test_links_count_runs_of_nodes(paths, order):
    runs = Counter(tuple(path[i : i + order + 1]) for path in paths for i in range(len(path) - order))
    assume(runs)
    graph = mo.memory_network(paths, order, [2] * len(paths))
    assert edge_set(graph) == {(run if order == 1 else (run[:-1], run[1:])): 2 * n for run, n in runs.items()}
    assert order == 1 or graph.physical.tolist() == [state[-1] for state in graph.names]
    rates = mo.Paths.from_lists(paths).entropy_rates(order)
    histories = Counter(run[:-1] for run in runs.elements())
    assert rates[order] == pytest.approx(
        sum(n * np.log2(histories[run[:-1]] / n) for run, n in runs.items()) / runs.total()
    )
    assert np.all(np.diff(list(rates.values())) <= 1e-12)
    assert "entropy rate" in str(graph.report)


def test_events():
    table = {"who": ["y", "x", "x", "y", "x", "y"], "when": [3, 2, 1, 1, 3, 2], "where": list("cbadeb")}
    graph = mo.memory_network(mo.Paths.from_events(table, id="who", time="when", node="where"))
    assert set(edge_set(graph)) == {(("a", "b"), ("b", "e")), (("d", "b"), ("b", "c"))}
    with pytest.raises(mo.InputError, match="numbers or dates"):
        mo.Paths.from_events(table, id="who", time="where", node="where")


def test_a_counter_gives_the_counts():
    assert mo.memory_network(Counter({("a", "b", "c"): 5, ("a", "b", "d"): 1})).edge_weights().tolist() == [
        5,
        1,
    ]


def test_names_with_escapes_and_blanks():
    Path("trips.txt").write_text("% a comment\n%E2%82%AC2,New York\nBoston\nDenver\n")
    assert mo.read("trips.txt", format="paths").names.tolist() == [
        "%E2%82%AC2",
        "New York",
        "Boston",
        "Denver",
    ]


def test_citations():
    paths = mo.Paths.from_citations(graph_of("0>2 1>2 2>3 2>4 3>4"), list("AABCD"))
    expected = {("AB", "BC"): 1, ("AB", "BD"): 1, ("BC", "CD"): 1}
    assert edge_set(mo.memory_network(paths)) == {(tuple(a), tuple(b)): w for (a, b), w in expected.items()}


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("a,b,c\nd,b\n", {}),
        ("\ufeff# trips\r\na ; b;c\r\n\r\nd;b;\r\n", {}),
        ("a  b c\nd b", {}),
        ("a\tb\tc\t1\nd\tb\t1\n", {"counts": True}),
        ('*Vertices 4\n5 "a"\n6 "b"\n7 "c"\n9 "d"\n*Paths\n5 6 7 1\n9 6 1\n', {}),
    ],
)
def test_files(text, options):
    Path("trips.txt").write_bytes(text.encode())
    graph = mo.memory_network(mo.read_paths("trips.txt", **options), order=1)
    assert edge_set(graph) == {("a", "b"): 1, ("b", "c"): 1, ("d", "b"): 1}


@pytest.mark.parametrize(
    ("name", "shape"), [("air2015_1_paths.net.gz", (313, 4916)), ("us_flights.ngram.gz", (175, 1551))]
)
def test_real_paths(name, shape):
    graph = mo.read(shared_file(f"graphs/{name}"))
    assert (graph.n_nodes, graph.n_edges) == shape


def test_relaxation_and_its_limit():
    layers = [graph_of("0>1:2"), graph_of("0>2:6"), graph_of("0>3:2")]
    links = edge_set(mo.multilayer_network(layers, 0.5, relax_limit=1))
    assert {to: w for (source, to), w in links.items() if source == (0, 0)} == {(1, 0): 0.625, (2, 1): 0.375}
    assert edge_set(mo.multilayer_network(layers, 0.5))[(0, 0), (3, 2)] == pytest.approx(0.1)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: mo.memory_network([[1, 2]]), "no path has the 3 nodes"),
        (lambda: mo.memory_network(["abc"]), "not a list of names"),
        (lambda: mo.memory_network("trips.txt"), "read_paths"),
        (lambda: mo.memory_network([[1, 2, 3]], counts=[-1]), "path 0"),
        (lambda: mo.memory_network([[1, 2, 3]], order=0), "order="),
        (lambda: mo.multilayer_network([]), "at least one layer"),
        (lambda: mo.multilayer_network([mo.karate()], 2), "relax_rate="),
    ],
)
def test_refusals(call, message):
    with pytest.raises(mo.InputError, match=message):
        call()
