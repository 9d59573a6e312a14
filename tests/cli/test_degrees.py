import json

import pytest

import moiety as mo
from tests.cli.test_command import run


@pytest.fixture(autouse=True)
def _files(_scratch_folder):
    mo.write(mo.karate(), "karate.csv")


def test_the_table():
    result = run("degrees karate.csv --json")
    assert result.stdout.startswith("degree\tcount\tprobability\tccdf\n1\t1\t")
    assert "alpha" not in json.loads(result.stderr)
    assert run("degrees karate.csv --ratio 2").stdout.splitlines()[2].startswith("2\t17\t2\t")


def test_the_fit():
    facts = json.loads(run("degrees karate.csv --xmin 3 --replicas 200 --seed 4 --compare --json").stderr)
    fit = mo.fit_power_law(mo.karate().degrees(), xmin=3)
    assert (facts["alpha"], facts["p_value"]) == (fit.alpha, fit.p_value(200, seed=4))
    assert facts["cutoff_log_ratio"] == fit.compare("cutoff").log_ratio


@pytest.mark.parametrize("option", ["--xmin 17", "--replicas 0", "--ratio 1"])
def test_bad_input_names_the_option(option):
    result = run(f"degrees karate.csv {option}")
    assert (result.exit_code, result.stdout) == (2, "")
    assert option.split()[0] in result.stderr
