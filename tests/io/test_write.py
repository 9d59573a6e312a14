import csv
import io
import os
from itertools import pairwise
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import moiety as mo
from tests.helpers import degenerate, edge_set, graph_of

SUFFIXES = ["txt", "csv", "tsv", "parquet"]
PIECES = [*"ab1 ,;|\t\"'#%=+-@{}.\r\n\\é名\xa0\ufeff\u2028", "source", "target", "id", "from", "to", "weight"]


def same(a, b):
    return (edge_set(a), a.directed, a.weighted) == (edge_set(b), b.directed, b.weighted)


@degenerate
@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_graph_reads_back_with_its_node_table(graph, suffix):
    mo.write(graph, f"edges.{suffix}", nodes=f"nodes.{suffix}")
    back = mo.read(f"edges.{suffix}", nodes=f"nodes.{suffix}")
    assert (edge_set(back), back.names.tolist()) == (edge_set(graph), graph.names.tolist())
    assert graph.n_edges == 0 or same(back, graph)
    assert not back.report.direction_assumed


@pytest.mark.parametrize("suffix", SUFFIXES)
@settings(max_examples=250)
@given(
    st.lists(st.lists(st.sampled_from(PIECES), min_size=1, max_size=3).map("".join), min_size=1, unique=True),
    st.booleans(),
)
def test_any_names_survive(suffix, names, weighted):
    edges = [*pairwise(names), (names[-1], "last")]
    graph = mo.Graph.from_edges(edges, np.arange(len(edges)) / 7 if weighted else None, directed=True)
    mo.write(graph, f"edges.{suffix}", nodes=f"nodes.{suffix}")
    assert same(mo.read(f"edges.{suffix}"), graph)
    assert mo.read(f"edges.{suffix}", nodes=f"nodes.{suffix}").names.tolist() == graph.names.tolist()


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("text", ["0>1 1>0", "3-2 7-8 8-9", "0-1:1999 1-2:2001", "0-1:1.234 1-2:5"])
def test_our_files_leave_nothing_to_guess(text, suffix):
    mo.write(graph_of(text), f"edges.{suffix}")
    assert same(mo.read(f"edges.{suffix}"), graph_of(text))


@pytest.mark.parametrize(
    "suffix", ["csv.gz", "txt.bz2", "tsv.xz", "csv.zst", "csv.lz4", "csv.zip", "parquet.gz"]
)
def test_compression_and_node_data(suffix):
    mo.write(mo.karate(), f"edges.{suffix}", nodes=f"nodes.{suffix}")
    back = mo.read(f"edges.{suffix}", nodes=f"nodes.{suffix}")
    assert same(back, mo.karate())
    assert back.node_data["club"].tolist() == mo.karate().node_data["club"].tolist()


def test_names_that_look_like_a_header():
    graph = mo.Graph.from_edges([("from", "to"), ("to", "fro")])
    mo.write(graph, "edges.txt")
    assert same(mo.read("edges.txt"), graph)


def test_a_guessed_direction_stays_a_guess():
    mo.write(mo.read(io.BytesIO(b"1 2\n")), "edges.csv")
    assert mo.read("edges.csv").report.direction_assumed


def test_results():
    graph = mo.Graph.from_edges([("a", "b"), ("b", "c")])
    mo.write(mo.components(graph), "parts.csv")
    assert Path("parts.csv").read_text() == "node,community\na,0\nb,0\nc,0\n"
    scores = mo.pagerank(graph)
    mo.write(scores, "scores.parquet")
    mo.write(scores, "scores.tsv")
    assert pq.read_table("scores.parquet").to_pydict() == {
        "node": list("abc"),
        "score": scores.values.tolist(),
    }
    assert np.array_equal(np.loadtxt("scores.tsv", skiprows=1, usecols=1), scores.values)


def test_a_name_never_becomes_a_formula():
    mo.write(mo.components(mo.Graph.from_edges([("=1+1", "@x"), ("+a", "-b"), ("-5", "\t=c")])), "parts.csv")
    with open("parts.csv", newline="") as file:
        assert [row[0] for row in csv.reader(file)][1:] == ["'=1+1", "'@x", "'+a", "'-b", "-5", "'\t=c"]


def test_isolated_nodes_are_not_lost_silently():
    graph = graph_of("0-1", nodes=3)
    with pytest.raises(mo.InputError, match=r"such as 2.*nodes="):
        mo.write(graph, "edges.csv")
    mo.write(graph, "edges.csv", nodes=False)
    assert mo.read("edges.csv").n_nodes == 2


def test_a_failure_leaves_the_old_file():
    Path("edges.csv").write_text("old")
    with pytest.raises(mo.InputError, match="spelt alike"):
        mo.write(mo.Graph.from_edges([(1, "1")]), "edges.csv")
    with pytest.raises(FileNotFoundError, match="missing"):
        mo.write(mo.karate(), "edges.csv", nodes="missing/nodes.csv")
    with pytest.raises(mo.InputError, match=r"cannot write a \.gml"):
        mo.write(mo.karate(), "edges.gml")
    assert (os.listdir(), Path("edges.csv").read_text()) == (["edges.csv"], "old")


def test_a_link_and_a_mode_are_kept():
    Path("real.csv").touch(0o600)
    Path("link.csv").symlink_to("real.csv")
    mo.write(mo.karate(), "link.csv")
    assert Path("link.csv").is_symlink()
    assert (mo.read("real.csv").n_edges, Path("real.csv").stat().st_mode & 0o777) == (78, 0o600)
