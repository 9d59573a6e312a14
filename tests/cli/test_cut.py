import json
from pathlib import Path

import pytest
from click.testing import CliRunner

import moiety as mo
from moiety.cli import moiety
from tests.helpers import edge_set


def run(line):
    Path("pipes.txt").write_text("a b 3\nc b 1\nc d 4\nd e 5\n")
    return CliRunner().invoke(moiety, line.split())


def test_a_flow_between_named_nodes():
    result = run("cut pipes.txt --source d --source e --target a --flows flows.csv --json")
    assert result.stdout == "node\tside\na\t0\nb\t0\nc\t1\nd\t1\ne\t1\n"
    assert json.loads(result.stderr).items() >= {"value": 1, "members": 3, "cut_edges": 1}.items()
    assert edge_set(mo.read("flows.csv")) == {("d", "c"): 1, ("c", "b"): 1, ("b", "a"): 1}


def test_a_dimacs_file_names_its_terminals():
    assert run("convert pipes.txt pipes.max --source c --target e").exit_code == 0
    assert json.loads(run("cut pipes.max --json").stderr)["value"] == 4
    assert json.loads(run("cut pipes.max --source 4 --json").stderr)["value"] == 5


def test_flows_in_a_dimacs_file_keep_their_terminals():
    assert run("cut pipes.txt --source c --target e --flows flows.max").exit_code == 0
    assert run("cut flows.max --flows again.max").exit_code == 0
    assert mo.max_flow(mo.read("again.max")).value == 4


def test_the_seed_of_a_spectral_cut():
    mo.write(mo.Graph.from_edges([(u, (u + 1) % 200) for u in range(200)]), "ring.csv")
    first, again, other = (run(f"cut ring.csv --method spectral --seed {seed}").stdout for seed in (1, 1, 2))
    assert first == again != other


def test_the_global_cut():
    assert run("cut pipes.txt --method min-cut").stdout.split()[3::2] == list("11000")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("", "needs --source"),
        ("--source a --target a", "both a --source and a --target"),
        ("--source a --target z", "no node named 'z'"),
        ("--method min-cut --source a", "--source does not apply to --method min-cut"),
        ("--method min-cut --flows f.csv", "--flows does not apply"),
        ("--method min-cut --directed", "--undirected"),
        ("--imbalance 0.1", "--imbalance does not apply"),
        ("--flows f.csv -o f.csv", "other than the output"),
        ("--flows ./f.csv -o f.csv", "other than the output"),
        ("--method min-cut --seed 1", "--seed does not apply"),
    ],
)
def test_refusals(options, message):
    result = run(f"cut pipes.txt {options}")
    assert result.exit_code == 2
    assert message in result.stderr
