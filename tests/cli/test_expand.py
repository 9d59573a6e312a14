import json
from pathlib import Path

import pytest

import moiety as mo
from tests.cli.test_command import run


@pytest.fixture(autouse=True)
def _files(_scratch_folder):
    mo.write(mo.karate(), "karate.csv")
    Path("people.csv").write_text('source,target\n"Smith, J.",Ann Lee\nBo,Cy\nDi,Ed\n')


def members(result):
    return [line.split("\t")[0].strip('"') for line in result.stdout.splitlines()[1:]]


@pytest.mark.parametrize("seeds", ["--seeds 16,5", "--seeds 5 --seeds 16", "--seeds '5 16'"])
def test_one_set(seeds):
    result = run(f"expand karate.csv {seeds} --improve --max-size 9 --json")
    cut = mo.expand_seeds(mo.karate(), [5, 16], improve=True, max_size=9)
    assert sorted(map(int, members(result))) == cut.members.tolist()
    assert json.loads(result.stderr)["conductance"] == cut.conductance


def test_a_file_of_sets():
    Path("sets.txt").write_text("# two sets\nSmith, J.\n\nBo\tDi\r\n")
    result = run("expand people.csv --seed-sets sets.txt --json")
    assert members(result) == ["Smith, J.", "Ann Lee", "Bo", "Di", "Cy", "Ed"]
    assert json.loads(result.stderr)["communities"] == 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "give either --seeds or --seed-sets"),
        ("--seeds 1,x", "--seeds: there is no node named 'x'"),
        ("--seeds ''", "--seeds is empty"),
        ("--seed-sets bad.txt", "bad.txt, line 2: there is no node named 99"),
        ("--seed-sets comma.txt", "comma.txt, line 2: there are no seeds"),
        ("--seed-sets empty.txt", "empty.txt: there are no seeds"),
        ("--seed-sets binary.txt", "--encoding"),
        ("--seed-sets missing.txt", "missing.txt"),
        ("--seed-sets bad.txt -o bad.txt", "overwrite"),
        ("--seeds 1,2 --max-size 1", "--max-size is 1"),
        ("--seeds 1 --directed", "--undirected"),
    ],
)
def test_refusals(arguments, message):
    files = {"bad": b"1 2\n3 99\n", "comma": b"1\n,\n", "empty": b"\n", "binary": b"\xff"}
    for name, content in files.items():
        Path(f"{name}.txt").write_bytes(content)
    result = run(f"expand karate.csv {arguments}")
    assert (result.exit_code, len(result.stderr.splitlines())) == (2, 1)
    assert message in result.stderr
