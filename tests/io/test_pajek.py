import io
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import moiety as mo
from tests.helpers import FLOW_EXAMPLE, edge_set, hierarchy_of, shared_file

VERTICES = '*Vertices 3\n1 "Ann Lee" 0.1 0.2\n2 "b"\n3 c\n'


def read(text, name="graph.net", **options):
    Path(name).write_bytes(text.encode())
    return mo.read(name, **options)


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    "links",
    [
        "*Arcs\n1 2\n2 3 c Blue\n*Edges\n",
        "*edges\n*ARCS :1\n  1\t2 1\n% note\n2 3",
        "*Arcslist\n1 2\n2 3\n3\n",
        "*Matrix\n0 1 0\n0 0 1\n0 0 0\n",
    ],
)
def test_arcs(links, ending):
    graph = read(("\ufeff% title\n" + VERTICES + links).replace("\n", ending), "graph.txt")
    assert edge_set(graph) == {("Ann Lee", "b"): 1, ("b", "c"): 1}


def test_direction():
    assert not read(VERTICES + "*Arcs\n*Edges\n1 2\n").directed
    assert set(edge_set(read("*Vertices 3\n*Arcs\n1 2\n*Edges\n2 3\n"))) == {(1, 2), (2, 3), (3, 2)}
    assert read(VERTICES + "*Links\n1 2\n").report.direction_assumed
    assert edge_set(read(VERTICES + "*Arcs\n1 2\n2 1\n", format="infomap")) == {(1, 2): 2, (2, 1): 2}


def test_one_label_on_two_nodes():
    graph = read('*Vertices 2\n1 "x"\n2 "x"\n*Edges\n1 2\n')
    assert (graph.names.tolist(), graph.node_data["label"].tolist()) == ([1, 2], ["x", "x"])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("*Vertices 1000000000000\n", "line 1: .* limit"),
        ("*Vertices 2\n*Arcs\n1 2\n1 3\n", "line 4: there are only 2"),
        ("*Vertices 2\n*Arcs\n1 2\n1\n", "line 4: a link needs 2"),
        ("*Vertices 2\n*Arcs\n1 x\n", "line 3: 'x'"),
        ("*Vertices 2\n*Arcs\n1 2 heavy\n", "line 3: the weight 'heavy'"),
        ("*Vertices 2\n*Arcs\n1 2 -1\n", "line 3: the weight -1"),
        ("*Vertices 2\n1 a\n1 b\n", "line 3: .* twice"),
        ("*Vertices 2\n*Matrix\n0 1 0\n", "3 entries"),
        ("*Vertices 2\n*Arcs\n*Vertices 2\n", "second network"),
        ("*Vertices 2\n*Events\n", "events is not supported"),
        ("*States\n1 1\n*Links\n1 2\n", "state 2"),
        ("*Vertices 2\n*Inter\n1 1 2\n", "needs"),
    ],
)
def test_refusals(text, message):
    with pytest.raises(mo.InputError, match=message):
        read(text)


@settings(max_examples=1500)
@given(
    st.lists(
        st.sampled_from(
            [
                f"\n*{name}"
                for name in [
                    "Vertices",
                    "Arcs",
                    "Edges",
                    "Arcslist",
                    "Matrix",
                    "States",
                    "Intra",
                    "Inter",
                    "Multilayer",
                    "Bipartite",
                    "Paths",
                ]
            ]
            + [" 0", " 1", " 1", " 2", " 2", " -1", " 0.5", ' "a"', ' "', " x", "\n", "\n1 2", "\n1 2 1"]
        )
    ).map("".join)
)
def test_any_text_is_read_or_refused(text):
    try:
        graph = mo.read(io.BytesIO(text.encode()), format="pajek")
    except mo.InputError:
        return
    assert len(set(graph.names.tolist())) == graph.n_nodes > graph.indices.max(initial=-1)


@pytest.mark.parametrize(
    ("name", "shape"),
    [
        ("graphs/cit-HepTh.net.gz", (27770, 352807, True)),
        ("graphs/journals_social_work.net", (36, 99, True)),
        ("formats/pajek/pajek_arcslist.net", (18, 55, True)),
        ("formats/pajek/pajek_bip.net", (15, 25, False)),
        ("formats/pajek/divorce.net", (59, 225, False)),
        ("formats/pajek/USAir97.net", (332, 2126, False)),
        ("formats/pajek/Chesapeake.paj", (39, 177, True)),
        ("formats/pajek/Davis.paj", (32, 89, False)),
        ("formats/infomap/ninetriangles.net", (27, 39, False)),
        ("formats/infomap/multilayer_intra.net", (6, 16, True)),
    ],
)
def test_real_files(name, shape):
    graph = mo.read(shared_file(name))
    assert (graph.n_nodes, graph.n_edges, graph.directed) == shape


def test_a_vector_is_matched_by_id():
    graph = mo.read(shared_file("graphs/cit-HepTh.net.gz"))
    years = mo.read_result(shared_file("graphs/cit-HepTh-year.vec"))
    assert np.array_equal(mo.citerank(graph, years=years), mo.citerank(graph, years=years.values))


@pytest.mark.parametrize("suffix", ["tree", "ftree", "tree.gz"])
def test_a_tree_reads_back(suffix):
    graph = mo.as_graph(FLOW_EXAMPLE, names=["a", 'say "b"', "c c", "d", "e", "f"])
    paths = [(0, 0), (0, 0), (0, 1), (1,), (1,), (1,)]
    tree = mo.infomap(graph, initial=hierarchy_of(graph, paths), trials=0)
    mo.write(tree, f"out.{suffix}")
    back = mo.read_result(f"out.{suffix}")
    assert [back.path(number) for number in range(1, 7)] == paths
    assert back.flow == pytest.approx(tree.flow, rel=1e-5)
    assert mo.codelength(graph, back) == tree.codelength == pytest.approx(back.codelength, rel=1e-5)
    mo.write(tree, "out.clu", level=-1)
    assert mo.read_result("out.clu").to_sets() == [{4, 5, 6}, {1, 2}, {3}]


def test_a_tree_is_matched_by_its_names_and_keeps_them():
    pairs = [tuple(pair) for pair in ["ab", "bc", "ca", "cd", "de", "ef", "fd"]]
    tree = mo.infomap(mo.Graph.from_edges(pairs))
    mo.write(tree, "first.tree")
    back = mo.read_result("first.tree")
    assert mo.codelength(mo.Graph.from_edges(pairs, nodes=list("dabecf")), back) == pytest.approx(
        tree.codelength
    )
    mo.write(back, "second.tree")
    assert (
        Path("second.tree").read_text().splitlines()[-6:] == Path("first.tree").read_text().splitlines()[-6:]
    )


def test_a_flat_partition_goes_to_clu():
    mo.write(mo.leiden(mo.karate()), "out.clu")
    assert mo.read_result("out.clu").to_sets() == mo.leiden(mo.karate()).to_sets()
    with pytest.raises(mo.InputError, match="holds a Hierarchy"):
        mo.write(mo.karate(), "out.tree")
