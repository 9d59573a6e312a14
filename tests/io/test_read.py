import bz2
import gzip
import io
import lzma
import zipfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import moiety as mo
from tests.helpers import THREAD_COUNTS, edge_set, shared_file

PLAIN = {(1, 2): 1, (2, 3): 1, (3, 4): 1}
WEIGHTED = {(1, 2): 0.5, (2, 3): 2, (3, 4): 3}


def read(content, name="edges.txt", **options):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return mo.read(name, **options)


def arcs(content, **options):
    return edge_set(read(content, directed=True, **options))


@pytest.mark.parametrize(
    "text",
    [
        "1 2\n2 3\n3 4",
        "\ufeff1\t2\r\n2\t3\r\n3\t4\r\n",
        "1,2\r2,3\r3,4\r",
        "\n\n1;2\n\n2;3\n  \n3;4\n;\n",
        "  1   2 \n\t2\t\t3\n3 \t4\n",
        "1\t2\n2 3\n3\t4\n",
        "1 , 2,\n2 , 3,\n3 , 4,\n",
        "1.0,2\n2.0,3\n3.0,4\n",
        "1\xa0,\xa02\n2,3\n3,4\xa0\n",
        '"a" "b"\n"1" 1 2\n"2" 2 3\n"3" 3 4\n',
        " a b\n0 1 2\n1 2 3\n2 3 4\n",
        "id,node1,node2\n7,1,2\n8,2,3\n9,3,4\n",
        "Unnamed: 0,who,whom\n0,1,2\n1,2,3\n2,3,4\n",
        "# u v time\n1 2 5\n2 3 6\n3 4 7\n",
        "source,target\n1,2\n\ufeffsource,target\n2,3\n3,4\n",
        "1|2\n2|3\n3|4\n",
        '"1","2"\n"2", "3"\n"3","4"\n',
        "# a, comment; here\n% another\n1 2\n # between\n2 3\n3 4\n",
        "Source,TARGET\n1,2\n2,3\n3,4\n",
        "to\tfrom\n2\t1\n3\t2\n4\t3\n",
        "cited;year;citing\n2;1999;1\n3;2000;2\n4;2001;3\n",
        "id,source,target,time\n7,1,2,5\n8,2,3,6\n9,3,4,7\n",
        ",source,target\n0,1,2\n1,2,3\n2,3,4\n",
        ",0,1\n0,1,2\n1,2,3\n2,3,4\n",
        "author,reader\n1,2\n2,3\n3,4\n",
        "My network,,\nexported today,,\n,,\nsource,target,\n1,2,\n2,3,\n3,4,\n",
        "My network\nsource target\n1 2\n2 3\n3 4\n",
        "A long title above\n1 2\n2 3\n3 4\n",
        "sep=;\nsource;target\n1;2\n2;3\n3;4\n",
        "source,target\n1,2\nsource,target\n2,3\n3,4\n",
        'source,target,note\n1,2,"two\nlines, quoted"\n2,3\n3,4,x\n',
        "1 2 {}\n2 3 {}\n3 4 {}\n",
        "# source target time\n1 2 5\n2 3 6\n3 4 7\n",
    ],
)
def test_unweighted_files_as_people_save_them(text):
    graph = read(text, directed=True)
    assert (edge_set(graph), graph.weighted) == (PLAIN, False)


@pytest.mark.parametrize(
    "text",
    [
        "1 2 0.5\n2 3 2\n3 4 3e0\n",
        "1;2;0,5\n2;3;2\n3;4;3,0\n",
        "1;2;0.5\n2;3;2\n3;4;3\n",
        "1 2 0,5\n2 3 2,0\n3 4 3,0\n",
        "1\t2\t0,5\n2\t3\t2\n3\t4\t3\n",
        '1,2,"0,5"\n2,3,2\n3,4,3\n',
        "Weight,Target,Source\n.5,2,1\n2,3,2\n3,4,3\n",
        "from,to,year,count\n1,2,1999,0.5\n2,3,1999,2\n3,4,1999,3\n",
        "source\ttarget\tlabel\tvalue\n1\t2\t\t0.5\n2\t3\t\t2\n3\t4\t\t3\n",
        "1 2 {'weight': 0.5}\n2 3 {'kind': 'a b', 'weight': 2}\n3 4 {'weight': np.float64(3.0), 'x': 1}\n",
        "source,target,more,weight\n1,2,{},0.5\n2,3,{b} c,2\n3,4,{},3\n",
        "1 2 {'a': {'weight': 9}, 'weight': 0.5}\n2 3 {'weight': 2}\n3 4 {'weight': 3}\n",
        "% asym posweighted\n1 2 0.5 1200000000\n2 3 2 1200000001\n3 4 3 1200000002\n",
    ],
)
def test_weighted_files_as_people_save_them(text):
    assert arcs(text) == WEIGHTED


@pytest.mark.parametrize("delimiter", ",;\t")
def test_names_are_kept_as_written(delimiter):
    names = [
        "C#",
        "NA",
        "null",
        "nan",
        "1e5",
        "Île-de-France",
        "Smith, J.",
        'the "x"',
        "007",
        "7",
        "5% a",
        "9" * 25,
    ]
    cells = [f'"{name}"' if "," in name else name for name in names]
    graph = read("".join(f"hub{delimiter}{cell}\n" for cell in cells))
    assert graph.names.tolist() == ["hub", *names]


def test_names_that_look_like_structure():
    assert arcs("id,source,target,label\n1,{A},{B},x\n") == {("{A}", "{B}"): 1}
    assert arcs("221 2 B\tC\n10 5 x\tA\n", name="edges.tsv") == {("221 2 B", "C"): 1, ("10 5 x", "A"): 1}
    assert arcs("sep=;\na,x;b\n") == {("a,x", "b"): 1}


def test_large_integers_stay_apart():
    assert read(f"{2**53} {2**53 + 1}\n-5 {2**63 - 1}\n").names.tolist() == [-5, 2**53, 2**53 + 1, 2**63 - 1]
    assert read(f"1 {2**63}\n").names.tolist() == ["1", str(2**63)]


@pytest.mark.parametrize(
    ("text", "n_edges", "note"),
    [
        ("gene1,gene2\nx,y\ny,z\n", 2, "line 1 was taken as a header"),
        ("who,whom,times\nx,y,1\ny,z,2\n", 2, "line 1 was taken as a header"),
        ("who,whom\nx,y\ny,z\n", 3, "line 1 was taken as data"),
        ("node1,node2\nnode3,node4\n", 2, "line 1 was taken as data"),
        ("0,1\n5,6\n", 2, "line 1 was taken as data"),
        ("3 2\n7 8\n8 9\n", 2, "taken as counts"),
        ("3 2\n7 8 0.5\n8 9 1.5\n", 2, "taken as counts"),
        ("3 2\na b\nb c\n", 2, "taken as counts"),
        ("3 2\n1 2\n1 3\n", 3, "taken as an edge"),
        ("1,2\n2,3\nTotal,5\n", 3, "text, as 'Total'"),
        ("source,target\n#N/A,b\n#x,y\nb,c\n", 1, "skipped: 2"),
        ("4 2\n7 8\n8 9\n", 3, "taken as an edge"),
    ],
)
def test_a_doubtful_row_is_reported(text, n_edges, note):
    graph = read(text)
    assert graph.n_edges == n_edges
    assert note in str(graph.report)


def test_words_that_look_like_a_header_further_down_are_edges():
    assert read("going from\nfrom to\nto town\n").n_edges == 3


def test_options_overrule_the_reader():
    assert arcs("who,whom\nx,y\n", header=True) == {("x", "y"): 1}
    assert len(arcs("x,y\nann,bob\n1,2\n", header=True)) == 2
    assert arcs("from,to\nto,fro\n", header=False) == {("from", "to"): 1, ("to", "fro"): 1}
    assert arcs("a;b,c\n", delimiter=",") == {("a;b", "c"): 1}
    assert arcs("9 1 2 5\n", columns=(2, 1), weight=3) == {(2, 1): 5}
    assert arcs("t,a,b,km\n9,x,y,5\n", columns=("b", "a"), weight="km") == {("y", "x"): 5}
    assert arcs("1 2 1999\n", weight=2) == {(1, 2): 1999}
    assert arcs("1 2 1999\n", weight=False) == {(1, 2): 1}
    assert arcs("1 2 {'weight': 2, 'km': 7}\n", weight="km") == {(1, 2): 7}
    assert arcs("1;2;1.234\n2;3;1.234,5\n", decimal=",") == {(1, 2): 1234, (2, 3): 1234.5}
    assert arcs("é ü\n".encode("cp1252"), encoding="cp1252") == arcs(
        "é ü\n".encode("utf-16"), encoding="utf-16"
    )


@pytest.mark.parametrize(
    ("text", "directed", "assumed"),
    [
        ("1 2\n2 3\n", False, True),
        ("1 2\n2 1\n", False, False),
        ("# Directed graph: x.txt\n1 2\n2 1\n2 3\n", True, False),
        ("# Directed graph: x.txt\n1 2\n2 1\n", False, False),
        ("# Undirected graph: x.txt\n1 2\n", False, False),
        ("citing,cited\n1,2\n2,1\n", True, False),
        ("Source,Target,Type\n1,2,Directed\n2,1,Directed\n", True, False),
        ("Source,Target,Type\n1,2,Undirected\n", False, False),
        ("Source,Target,Type\n1,2,friend\n", False, True),
        ("# directed=False\n1 2\n", False, False),
        ("# Undirected: no\n1 2\n", True, False),
        ("% asym unweighted\n1 2\n", True, False),
    ],
)
def test_direction(text, directed, assumed):
    graph = read(text)
    assert (graph.directed, graph.report.direction_assumed) == (directed, assumed)
    for wanted in (False, True):
        assert read(text, directed=wanted).directed == wanted


def test_flow_refuses_a_guessed_direction():
    with pytest.raises(mo.InputError, match="directed="):
        mo.pagerank(read("1 2\n2 3\n").unweighted().subgraph([1, 2]))
    assert mo.pagerank(read("1 2\n", directed=False))[1] == pytest.approx(0.5)


def test_mixed_types_go_both_ways():
    graph = read("source,target,type,weight\n1,2,Directed,1\n2,3,Undirected,5\n")
    assert edge_set(graph) == {(1, 2): 1, (2, 3): 5, (3, 2): 5}


def test_two_modes():
    graph = read("% bip unweighted\n1 1\n1 2\n2 1\n")
    assert graph.names.tolist() == ["row:1", "row:2", "column:1", "column:2"]
    assert (graph.side.tolist(), graph.node_data["label"].tolist()) == ([0, 0, 1, 1], [1, 2, 1, 2])
    assert graph.edges().tolist() == [[0, 2], [0, 3], [1, 2]]
    assert read("ann x\nbob x\n", two_mode=True).side.tolist() == [0, 1, 0]


def test_a_node_table():
    Path("nodes.csv").write_text("Label;Id;age;zip\nZed;z;1,5;007\nBee;b;;010\nAy;a;3;9\n")
    graph = read("a b\n", nodes="nodes.csv")
    assert (graph.names.tolist(), graph.degrees().tolist()) == (["z", "b", "a"], [0, 1, 1])
    assert graph.node_data["label"].tolist() == ["Zed", "Bee", "Ay"]
    assert graph.node_data["zip"].tolist() == ["007", "010", "9"]
    np.testing.assert_array_equal(graph.node_data["age"], [1.5, np.nan, 3])
    Path("nodes.txt").write_text("2\n1\nspare\n")
    assert read("1 2\n", nodes="nodes.txt").names.tolist() == ["2", "1", "spare"]
    Path("people.csv").write_text("person,club\na,x\nb,y\n")
    assert read("a b\n", nodes="people.csv").node_data["club"].tolist() == ["x", "y"]
    Path("floats.csv").write_text("id\n2.0\n1.0\n")
    assert read("1 2\n", nodes="floats.csv").names.tolist() == [2, 1]
    assert read("1 2\n", nodes=4).n_nodes == 4
    with pytest.raises(mo.InputError, match=r"nodes\.csv: .*'c'"):
        read("a c\n", nodes="nodes.csv")


@pytest.mark.parametrize("text", ["", "\n\n", "# nothing\n", "source,target,weight\n"])
def test_a_file_without_edges(text):
    assert read(text).n_nodes == 0


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("# c\n1 2\n\n3\n4 5\n", "line 4: '3' has 1 field"),
        ("1 2 1\r\n2 3 1\r\n3 4\r\n", "line 3: .* too few"),
        ("a,b\nSmith, J.,c\nc,d\n", "line 2: .* needs quotes"),
        ("source,target\na,b\n,c\n", "line 3: the node in column 'source' is missing"),
        ('a,b\nb,"c\nc,d\n', "line 2: a quotation mark"),
        ("1 2 1\n2 3 heavy\n", "line 2: the weight 'heavy' is not a number"),
        ("a b\tc\t\nc\td\t2\nd\te\t3\n", "line 1: .* too few"),
        ("gi|1 gi|2\ngi|2 gi|3\n", "delimiter="),
        ("Ann Lee E1 {}\nBo Day E2 {}\n", "names hold blanks"),
        ("(0, 0) (1, 0) {}\n", "names hold blanks"),
        ("1 2 1600000000.5\n", "timestamps"),
        (gzip.compress(b"1 2", mtime=0), "compressed"),
        ("1 2 heavy\n2 3 1\n", "line 1: the weight 'heavy'"),
        ("source,target,weight\n1,2,1\n2,3,\n", "line 3"),
        ("a b 1\nb c -2\n", r"line 2: the edge \('b', 'c'\)"),
        ("1 2 1\n2 3 nan\n", r"line 2: the edge \(2, 3\)"),
        ("1 2 1e999\n", r"line 1: the edge \(1, 2\)"),
        ("1 2 1999\n2 3 2004\n", "years.*weight="),
        ("1 2 1082040961\n", "timestamps.*weight="),
        ("1\t2\t1,234\n2\t3\t5\n", "line 1 has 1,234.*decimal="),
        ("1;2;1.234\n2;3;5\n", "line 1 has 1.234.*decimal="),
        ("1;2;1,5\n2;3;2.5\n", "mix commas and points"),
        ("source,target,type\n1,2,Directed\n2,3,Sideways\n", "line 3: the type 'Sideways'"),
        ("é ü\n".encode("cp1252"), "encoding="),
        ("1 2\n".encode("utf-16-le"), "encoding="),
        ("%%MatrixMarket matrix coordinate pattern general\n2 2 1\n1 2\n", "Matrix Market"),
    ],
)
def test_refusals(content, message):
    with pytest.raises(mo.InputError, match=rf"edges\.txt: .*{message}"):
        read(content)


@pytest.mark.parametrize(
    "options",
    [
        {"columns": ("a", "nope")},
        {"columns": (0, 0)},
        {"columns": (0, 9)},
        {"columns": "ab"},
        {"weight": "nope"},
        {"weight": 0},
        {"encoding": "hex"},
        {"format": "gexf"},
        {"delimiter": "::"},
        {"delimiter": 5},
        {"encoding": None},
        {"decimal": "'"},
    ],
)
def test_bad_options(options):
    with pytest.raises(mo.InputError, match=f"{next(iter(options))}="):
        read("a,b\n1,2\n", **options)


def zipped(content):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("edges.txt", content)
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("suffix", "compress"),
    [
        ("gz", gzip.compress),
        ("bz2", bz2.compress),
        ("xz", lzma.compress),
        ("zip", zipped),
        ("zst", lambda content: pa.compress(content, "zstd", asbytes=True)),
    ],
)
def test_archives_whole_and_truncated(suffix, compress):
    packed = compress("".join(f"{i} {i + 1}\n" for i in range(5000)).encode())
    assert read(packed, f"edges.txt.{suffix}").n_edges == 5000
    with pytest.raises(mo.InputError, match="truncated"):
        read(packed[: len(packed) // 2], f"edges.txt.{suffix}")


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_a_file_of_many_blocks(ending):
    n = 250_000
    rows = [f'{i},{i + 1},{i % 7},"a{ending}b"' for i in range(n)] + ["007,0,1.5,c"]
    text = ending.join(["source,target,weight,note", *rows])
    for n_threads in THREAD_COUNTS:
        graph = read(text, n_threads=n_threads, directed=True)
        assert graph.names.tolist() == [*map(str, range(n + 1)), "007"]
        assert graph.edge_weights().tolist() == [i % 7 for i in range(n)] + [1.5]
    with pytest.raises(mo.InputError, match=f"line {2 * n + 3}: the weight 'x'"):
        read(f"{text}{ending}1,2,x,c")


@settings(max_examples=1500)
@given(
    st.lists(st.sampled_from([*'12a ,;\t"#{}.-\r\n\n\né', "source", "target", "weight", "0 1\n"])).map(
        "".join
    )
)
def test_any_text_is_read_or_refused(text):
    try:
        graph = mo.read(io.BytesIO(text.encode()))
    except mo.InputError:
        return
    assert graph.n_edges <= text.count("\n") + text.count("\r") + 1
    assert len(set(graph.names.tolist())) == graph.n_nodes


def test_parquet_types():
    def arcs_in(**columns):
        pq.write_table(pa.table(columns), "edges.parquet")
        return edge_set(mo.read("edges.parquet", directed=True))

    assert arcs_in(dst=pa.array([2, 3, 4], pa.uint8()), src=[1.0, 2.0, 3.0], weight=[0.5, 2, 3]) == WEIGHTED
    assert arcs_in(a=pa.array(["7"]).dictionary_encode(), b=pa.array(["8"], pa.large_string())) == {
        ("7", "8"): 1
    }
    with pytest.raises(mo.InputError, match="row 2: the node in column 'b' is missing"):
        arcs_in(a=[1, 2], b=[2, None])
    with pytest.raises(mo.InputError, match="row 1: the weight is missing"):
        arcs_in(a=[1], b=[2], weight=pa.array([None], pa.float32()))
    with pytest.raises(mo.InputError, match="Parquet"):
        read(Path("edges.parquet").read_bytes()[:-9], "cut.parquet")


@pytest.mark.parametrize(
    ("name", "options", "shape"),
    [
        ("graphs/ca-GrQc.txt", {}, (5242, 14496, False, False)),
        ("graphs/ca-CondMat.txt.gz", {}, (23133, 93497, False, False)),
        ("graphs/wiki-Vote.txt.gz", {}, (7115, 103689, True, False)),
        ("graphs/cora.cites", {"columns": (1, 0), "directed": True}, (2708, 5429, True, False)),
        ("graphs/crime_bipartite.konect", {}, (1380, 1476, False, False)),
        ("graphs/eigenfactor_example_citations.tsv", {}, (6, 16, True, True)),
        ("graphs/flavor_backbone.csv", {}, (203, 735, False, True)),
        ("graphs/flavor_ingr_comp.tsv", {"two_mode": True}, (2632, 36781, False, False)),
        ("graphs/tube.edges", {}, (308, 370, False, False)),
        ("graphs/tube_od.csv.gz", {"directed": True}, (268, 32918, True, True)),
        ("formats/snap/as20graph.txt", {}, (6474, 13895, False, False)),
        ("formats/konect/foodweb-baydry.konect", {}, (128, 2137, True, True)),
        ("formats/gephi_csv/asoiaf-book1-edges.csv", {}, (187, 684, False, True)),
        ("formats/gephi_csv/edges_table_with_timeset_intervals.csv", {}, (3, 3, True, False)),
    ],
)
def test_real_files(name, options, shape):
    graph = mo.read(shared_file(name), **options)
    assert (graph.n_nodes, graph.n_edges, graph.directed, graph.weighted) == shape


def test_real_node_tables():
    folder = "formats/gephi_csv"
    quakers = mo.read(
        shared_file(f"{folder}/quaker-edges.csv"), nodes=shared_file(f"{folder}/quaker-nodes.csv")
    )
    assert (quakers.n_nodes, quakers.node_data["birthdate"][0]) == (96, 1638)
    labels = shared_file("graphs/email-Eu-core-department-labels.txt")
    assert (
        len(set(mo.read(shared_file("graphs/email-Eu-core.txt"), nodes=labels).node_data["column 1"])) == 42
    )
