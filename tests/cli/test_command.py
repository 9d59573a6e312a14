import json
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

import moiety as mo
from moiety.cli import moiety
from tests.helpers import edge_set


def run(line, stdin=None):
    return CliRunner().invoke(moiety, line, input=stdin, catch_exceptions=False)


def table(text, delimiter="\t"):
    return dict(line.split(delimiter) for line in text.splitlines())


@pytest.fixture(autouse=True)
def _files(_scratch_folder):
    mo.write(mo.karate(), "karate.csv", nodes="members.csv")
    Path("plain.txt").write_text("a b\nb c\n")


@pytest.mark.parametrize(
    ("arguments", "method", "options"),
    [
        ("", mo.leiden, {}),
        ("--method louvain --seed 3 --resolution 2", mo.louvain, {"seed": 3, "resolution": 2}),
        ("--objective cpm --trials 3 --threads 2", mo.leiden, {"objective": "cpm", "trials": 3}),
        (
            "--nodes members.csv --initial club --iterations 1",
            mo.leiden,
            {"initial": "club", "iterations": 1},
        ),
    ],
)
def test_communities_match_the_library(arguments, method, options):
    result, expected = (
        run(f"communities karate.csv -o out.csv --json {arguments}"),
        method(mo.karate(), **options),
    )
    rows = {str(name): str(label) for name, label in expected.to_dict().items()}
    assert table(Path("out.csv").read_text(), ",") == {"node": "community", **rows}
    assert json.loads(result.stderr)[expected.objective] == expected.quality
    assert result.stdout == ""


def test_rank_from_stdin_to_stdout():
    result = run("rank - --directed", "0 1\n1 2\n")
    rows = table(result.stdout)
    assert (rows["node"], float(rows["2"])) == ("score", pytest.approx(0.474412, abs=1e-6))
    assert "pagerank" in result.stderr


@pytest.mark.parametrize(
    ("arguments", "method", "options"),
    [
        ("--flow eigenfactor --node-weights size", mo.flow, {"model": "eigenfactor", "node_weights": "size"}),
        ("--method flow --regularized", mo.flow, {"regularized": True}),
        ("--method eigenfactor --articles size", mo.eigenfactor, {"articles": "size"}),
        ("--method alef", mo.alef, {}),
        ("--method citerank --years year --decay-years 1", mo.citerank, {"years": "year", "decay_years": 1}),
    ],
)
def test_rank_matches_the_library(arguments, method, options):
    Path("papers.csv").write_text("id,year,size\na,2003,1\nb,2001,5\nc,2000,2\n")
    expected = method(mo.read("plain.txt", directed=True, nodes="papers.csv"), **options)
    _, *scores = table(run(f"rank plain.txt --directed --nodes papers.csv {arguments}").stdout).values()
    assert list(map(float, scores)) == expected.values.tolist()


def test_infomap_and_recommend():
    run("generate citations -n 400 -m 4 --topic-size 40 --seed 1 -o papers.csv")
    graph = mo.read("papers.csv")
    summary = run("communities papers.csv --method infomap --flow undirdir -o map.tree --json").stderr
    assert json.loads(summary)["codelength"] == mo.infomap(graph, flow="undirdir").codelength
    expected = ["node", *map(str, mo.recommend(graph, 300, n=3).names)]
    assert list(table(run("recommend papers.csv --paper 300 -n 3").stdout)) == expected
    assert list(table(run("recommend papers.csv --paper 300 -n 3 --hierarchy map.tree").stdout)) == expected
    assert run("communities papers.csv --method infomap").stdout.startswith("node\tcommunity\tpath\tflow\n")


def test_info():
    facts = json.loads(run("info karate.csv --json").stdout)
    assert (facts["nodes"], facts["max_degree"], facts["components"], facts["total_weight"]) == (
        34,
        17,
        1,
        231,
    )
    assert "--directed or --undirected" in run("info plain.txt").stdout
    assert json.loads(run("info - --json", "").stdout)["nodes"] == 0


def test_generate_and_convert():
    seed = json.loads(run("generate barabasi-albert -n 300 -m 2 -o ba.txt.gz --json").stderr)["seed"]
    assert run("convert ba.txt.gz ba.parquet").exit_code == 0
    assert edge_set(mo.read("ba.parquet")) == edge_set(mo.barabasi_albert(300, 2, seed=seed))
    assert run("convert karate.csv --unweighted").stdout.startswith(
        "source\ttarget\ttype\n0\t1\tUndirected\n"
    )
    assert run("generate karate").stdout == run("convert karate.csv").stdout


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("rank plain.txt", "--directed or --undirected"),
        ("rank karate.csv --method alef", "undirected: make it with --directed"),
        ("rank karate.csv --flow sideways", "--flow must be one of"),
        ("rank karate.csv --method citerank", "needs --years"),
        ("rank karate.csv --method alef --damping 0.5", "--damping does not apply"),
        ("communities missing.txt", "missing.txt: No such file"),
        ("communities bad.txt", "bad.txt: line 2: the weight 'x'"),
        ("communities years.txt", "--unweighted to ignore it, or --weight 2"),
        ("communities plain.txt --threads 0", "--threads must be"),
        ("communities plain.txt --resolution nan", "--resolution must be"),
        ("communities plain.txt -o out.xlsx", "cannot write a .xlsx"),
        ("communities plain.txt -o nowhere/out.csv", "does not exist"),
        ("communities karate.csv -o karate.csv", "overwrite the input"),
        ("convert karate.csv out.csv --nodes 40", "--write-nodes"),
        ("generate barabasi-albert -n 3 -m 3", "--m must be"),
    ],
)
def test_bad_input_exits_2_with_one_line(line, message):
    Path("bad.txt").write_text("1 2 1\n2 3 x\n")
    Path("years.txt").write_text("1 2 1999\n")
    result = run(line)
    assert (result.exit_code, result.stdout, result.stderr.count("\n")) == (2, "", 1)
    assert message in result.stderr
    assert not list(Path().glob("out.*"))


def test_a_closed_pipe_is_quiet():
    command = [sys.executable, "-m", "moiety", "generate", "barabasi-albert", "-n", "200000", "-m", "3"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as child:
        assert child.stdout.readline() == b"source\ttarget\ttype\n"
        child.stdout.close()
        assert child.stderr.read() == b""


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("cnm --resolution 2", lambda g: mo.cnm(g, 2).best()),
        ("cnm --n-communities 6", lambda g: mo.cnm(g).cut(6)),
        ("girvan-newman --n-communities 3 --ties all", lambda g: mo.girvan_newman(g, ties="all").cut(3)),
        ("similarity --linkage single", lambda g: mo.similarity_clustering(g, linkage="single").best()),
    ],
)
def test_trees_are_cut_and_kept(arguments, expected):
    result = run(f"communities karate.csv --dendrogram tree.nwk --method {arguments}")
    assert list(table(result.stdout).values())[1:] == list(map(str, expected(mo.karate()).labels))
    assert Path("tree.nwk").read_text().count(",") == 33


def test_betweenness_of_nodes_and_edges():
    assert table(run("rank plain.txt --method betweenness --normalized").stdout)["b"] == "1"
    result = run("rank karate.csv --method edge-betweenness --lengths hops --samples 9 --json")
    assert result.stdout.startswith("source\ttarget\tscore\n0\t1\t")
    assert json.loads(result.stderr)["samples"] == 9


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("rank karate.csv --method betweenness", "--lengths inverse"),
        ("communities karate.csv --n-communities 2", "--n-communities does not apply to --method leiden"),
        ("communities karate.csv --dendrogram tree.nwk", "--dendrogram needs"),
        ("communities karate.csv --method cnm --dendrogram a.csv -o ./a.csv", "a file of its own"),
        ("communities karate.csv --method cnm --directed", "--undirected"),
    ],
)
def test_path_and_tree_options_are_checked(line, message):
    result = run(line)
    assert (result.exit_code, message in result.stderr) == (2, True)


@pytest.mark.parametrize(
    ("arguments", "facts"),
    [
        ("spectral --n-communities 3", {"communities": 3}),
        ("leaders", {"leaders": [33, 0], "unreached": 0}),
        ("leaders --leader 0 --leader 33 --rule cut", {"leaders": [0, 33]}),
        ("percolation -k 3", {"communities": 3, "largest": 25}),
        ("block-model --n-communities 2", {"communities": 2}),
    ],
)
def test_the_other_methods(arguments, facts):
    summary = json.loads(run(f"communities karate.csv --json --method {arguments}").stderr)
    assert {key: summary[key] for key in facts} == facts


def test_cores_and_degrees_rank():
    assert table(run("rank karate.csv --method core").stdout)["0"] == "4"
    assert table(run("rank plain.txt --directed --method degree --mode in").stdout)["a"] == "0"


def test_results_are_compared_from_their_files():
    def compared(arguments):
        return json.loads(run(f"compare {arguments} --json").stdout)

    for line in ("-o a.csv", "--method percolation -k 3 -o b.tsv", "--method infomap -o c.tree"):
        run(f"communities karate.csv {line}")
    run("rank karate.csv -o rank.csv")
    run("rank karate.csv --method core -o cores.parquet")
    club, found = mo.karate(), mo.leiden(mo.karate())
    assert compared("a.csv members.csv --column club")["nmi"] == mo.compare(found, club.node_data["club"]).nmi
    assert compared("b.tsv a.csv")["omega"] == mo.compare(mo.clique_percolation(club, 3), found).omega
    assert compared("c.tree a.csv")["ari"] == mo.compare(mo.infomap(club), found).ari
    expected = mo.compare(mo.pagerank(club), mo.core_numbers(club))
    assert compared("rank.csv cores.parquet --top 5")["top_5"] == expected.top_overlap(5)
    assert run("compare a.csv rank.csv").exit_code == run("compare a.csv karate.csv").exit_code == 2


def test_significance():
    result = run("significance karate.csv --replicas 20 --resolution 0.5 --json")
    assert result.stdout.startswith("node\tcommunity\tcore\tsupport\tattached_to\n")
    assert json.loads(result.stderr)["communities"] == 2
    assert json.loads(run("significance karate.csv --test rewiring --unweighted --json").stderr)["z"] > 3
