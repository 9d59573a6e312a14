import io
from pathlib import Path

import pytest

import moiety as mo
from tests.cuts.test_maximum_flow import certified
from tests.helpers import edge_set, graph_of, shared_file

PROBLEM = "c an example\np max 4 3\nn 1 s\nn 3 t\na 1 2 5\nc more\na 2 3 1.5\na 2 3 2\n"


def read(text, **options):
    return mo.read(io.BytesIO(text.encode()), **options)


@pytest.mark.parametrize(
    "text",
    [
        PROBLEM,
        PROBLEM.replace("\n", "\r\n"),
        PROBLEM.replace("\n", "\r"),
        "\ufeff" + PROBLEM.replace(" ", "\t").rstrip(),
        PROBLEM.replace("\n", " \n\n  "),
        PROBLEM.upper(),
    ],
)
def test_a_problem_is_known_by_its_first_lines(text):
    graph = read(text)
    assert (graph.directed, graph.names.tolist()) == (True, [1, 2, 3, 4])
    assert edge_set(graph) == {(1, 2): 5, (2, 3): 3.5}
    assert (mo.max_flow(graph).value, mo.max_flow(graph, target=2).value) == (3.5, 5)


def test_reading_options():
    assert edge_set(read(PROBLEM, weight=False, directed=False)) == edge_set(graph_of("1-2 2-3"))
    assert edge_set(read(PROBLEM, repeats="first"))[2, 3] == 1.5
    assert read("p q\nq r\nc p\n", header=False).n_edges == 3


@pytest.mark.parametrize(
    ("name", "value"),
    [("max_flow.dat", 13), ("max_flow3.dat", 387), ("max_flow6.dat", 112), ("ak-4102.max", 8207)],
)
def test_the_samples(name, value):
    graph = mo.read(shared_file(f"formats/dimacs_maxflow/{name}"))
    marks = graph.node_data["terminal"]
    assert certified(graph, graph.names[marks > 0], graph.names[marks < 0]).value == value


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("max 4", f"max {10**12}", "line 2: 1,000,000,000,000 nodes are too many"),
        ("max 4", f"max {10**9}", "line 2: .* too many"),
        ("4 3", f"4 {10**12}", "line 2: .* declared, but 3 follow"),
        ("p max", "p sp", "line 2: only maximum-flow"),
        ("p max 4 3\n", "", "line 2: .* must begin with"),
        ("a 2 3 2\n", "", "3 arcs are declared, but 2 follow"),
        ("3 2\n", "3", "line 8: a link needs 2 ids and a weight"),
        ("2 5", "2 0 5", "line 5: .* and no more"),
        ("2 5", "2 c", "line 5"),
        ("2 5", "2 -5", "line 5: .* not negative"),
        ("a 1 2", "a 0 2", "line 5: .* from 1 to 4"),
        ("n 3 t", "n 5 t", "line 4: .* from 1 to 4"),
        ("n 3 t", "n 1 t", "line 4: .* both"),
        ("c more", "e 1 2", "line 6: expected"),
    ],
)
def test_refusals(old, new, message):
    with pytest.raises(mo.InputError, match=message):
        read(PROBLEM.replace(old, new), format="dimacs")


def test_a_round_trip():
    mo.write(read(PROBLEM), "copy.max.gz")
    copy = mo.read("copy.max.gz")
    assert (edge_set(copy), copy.node_data["terminal"].tolist()) == (edge_set(read(PROBLEM)), [1, 0, -1, 0])
    mo.write(graph_of("", nodes=2), "empty.max", source=0, target=1)
    assert mo.max_flow(mo.read("empty.max")).value == 0


def test_an_undirected_graph_is_written_as_numbered_arcs():
    graph = mo.Graph.from_edges([("x", "y")], [2**53])
    mo.write(graph, "a.txt", format="dimacs", source="y", target="x", nodes="nodes.csv")
    assert Path("a.txt").read_text() == f"p max 2 2\nn 2 s\nn 1 t\na 1 2 {2**53}\na 2 1 {2**53}\n"
    assert Path("nodes.csv").read_text().split() == ["id", "x", "y"]


@pytest.mark.parametrize(
    ("content", "path", "options", "message"),
    [
        (mo.karate(), "a.max", {}, "needs `source=`"),
        (mo.karate(), "a.csv", {"source": 0}, "only to DIMACS"),
        (mo.karate(), "a.csv", {"nodes": "nodes.max"}, "not a table of nodes"),
        (mo.karate(), "a.net", {"format": "pajek"}, "must be one of"),
        (mo.components(mo.karate()), "a.max", {}, "not a result"),
    ],
)
def test_refusals_to_write(content, path, options, message):
    with pytest.raises(mo.InputError, match=message):
        mo.write(content, path, **options)
    assert not list(Path().iterdir())
