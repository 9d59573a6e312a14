import json
from pathlib import Path

import pytest

import moiety as mo
from tests.cli.test_command import run
from tests.helpers import edge_set


@pytest.mark.parametrize(
    ("arguments", "options"),
    [
        ("", {}),
        ("--directed --weight-mu 0.1", {"directed": True, "weight_mu": 0.1}),
        ("--n-overlapping 20 --memberships 3", {"n_overlapping": 20, "memberships": 3}),
    ],
)
def test_lfr(arguments, options):
    result = run(f"generate lfr -n 300 --mu 0.2 {arguments} -o lfr.csv --write-truth truth.csv --json")
    facts = json.loads(result.stderr)
    graph, truth = mo.lfr(300, 0.2, seed=facts["seed"], **options)
    assert edge_set(mo.read("lfr.csv")) == edge_set(graph)
    assert facts["communities"] == truth.n_communities
    mo.write(truth, "expected.csv")
    assert Path("truth.csv").read_text() == Path("expected.csv").read_text()


def test_configuration():
    Path("in.txt").write_text("0\n1\n2\n0\n")
    run("generate configuration --degrees 2,1,0,0 --in-degrees in.txt -o arcs.csv --write-nodes nodes.csv")
    assert mo.read("arcs.csv", nodes="nodes.csv").degrees("in").tolist() == [0, 1, 2, 0]
    assert run("generate configuration --degrees 1,0,1 --drop-isolated").stdout.endswith("0\t2\tUndirected\n")


@pytest.mark.parametrize(
    ("arguments", "probabilities", "options"),
    [
        ("0.9,0.2", [0.9, 0.2], {}),
        ("'0.1 1;0.8 0' --directed", [[0.1, 1], [0.8, 0]], {"directed": True}),
        ("0.9,0.5 --propensities 1,2,3,4,5", [0.9, 0.5], {"propensities": [1, 2, 3, 4, 5]}),
    ],
)
def test_planted_blocks(arguments, probabilities, options):
    files = "-o blocks.csv --write-nodes nodes.csv --write-truth truth.csv"
    run(f"generate planted-blocks --sizes 3,2 --seed 1 {files} --probabilities {arguments}")
    graph, _ = mo.planted_blocks([3, 2], probabilities, seed=1, **options)
    assert edge_set(mo.read("blocks.csv", nodes="nodes.csv")) == edge_set(graph)
    assert Path("truth.csv").read_text().split()[1:] == ["0,0", "1,0", "2,0", "3,1", "4,1"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("lfr -n 1000 --mu 0.1 --max-size 30", "which --max-size 30 cannot hold"),
        ("lfr -n 1000 --mu 0.1 -o out.csv --write-truth ./out.csv", "a file of their own"),
        ("lfr -n 1000 --mu 0.1 -o out.csv --write-truth nowhere/truth.csv", "does not exist"),
        ("planted-blocks --sizes 2,2 --probabilities '0.1,0.2;0.3'", "--probabilities must be a matrix"),
        ("configuration --degrees 1,1,1", "--degrees add up to 3"),
        ("configuration --degrees missing.txt", "--degrees must be numbers, or a file"),
        ("configuration --degrees 1,0,1", "--drop-isolated"),
    ],
)
def test_bad_input_exits_2_with_one_line(line, message):
    result = run(f"generate {line}")
    assert (result.exit_code, result.stdout, result.stderr.count("\n")) == (2, "", 1)
    assert message in result.stderr
    assert not Path("out.csv").exists()
