"""The drop-in command, on its own and beside Infomap."""

import json
import os
from pathlib import Path

import pytest
from click.testing import CliRunner

import moiety as mo
from moiety.cli import moiety
from tests.helpers import shared_file

FLAGS = ["", "-d", "-d -e", "-d --to-nodes -p 0.3", "-d -e --to-nodes", "-f rawdir", "--markov-time 0.7"]
CASES = [
    *(
        ("modular_wd.net", flags)
        for flags in [*FLAGS, "-d --regularized", "--regularized", "--weight-threshold 3"]
    ),
    *(("states.net", flags) for flags in FLAGS),
    *((name, "") for name in ["ninetriangles.net", "twotriangles.net", "bipartite.net", "multilayer.net"]),
    ("Fonseca-Ganade-weighted.net", ""),
    ("Fonseca-Ganade-weighted.net", "--skip-adjust-bipartite-flow"),
    ("multilayer_intra.net", ""),
    ("multilayer_intra.net", "-d --multilayer-relax-rate 0.4"),
    ("multilayer_intra_inter.net", ""),
    ("multilayer_intra_inter.net", "-d"),
    ("temporal_clusters.state", "-d"),
    ("temporal_clusters.state", "-d --no-self-links"),
    ("canary_multilayer.txt", "-d"),
]


def run(*arguments):
    return CliRunner().invoke(moiety, ["infomap", *map(str, arguments)], catch_exceptions=False)


def rows(path):
    return [line for line in Path(path).read_text().splitlines() if not line.startswith("#")]


def peer(network, flags):
    engine = pytest.importorskip("infomap").Infomap(f"--silent {flags}")
    engine.read_file(str(network))
    engine.run()
    return engine


def codelength(*arguments):
    assert run(*arguments, "-o", "json,tree,clu", "--out-name", "ours", "--silent").exit_code == 0
    return json.loads(Path("ours.json").read_text())["codelength"]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(("name", "flags"), CASES)
def test_both_programs_score_each_other_alike(name, flags):
    network = shared_file(f"formats/infomap/{name}")
    theirs = peer(network, flags)
    ending = "_states" if theirs.have_memory else ""
    theirs.write_tree("theirs.tree", states=theirs.have_memory)
    assert codelength(network, ".", *flags.split(), "-c", "theirs.tree", "--no-infomap") == pytest.approx(
        theirs.codelength, abs=1e-9
    )
    for suffix, depth in (("tree", ""), ("clu", "-2")):
        ours = codelength(network, ".", *f"{flags} {depth}".split())
        assert depth or ours <= theirs.codelength * 1.005
        assert peer(network, f"{flags} -c ours{ending}.{suffix} --no-infomap").codelength == pytest.approx(
            ours, abs=1e-9
        )


def test_files_and_columns():
    Path("two.net").write_text('*Vertices\n1 "A"\n*Edges\n1 2\n1 3\n2 3\n3 4\n4 5\n4 6\n5 6\n')
    os.mkdir("out")
    assert run("two.net", "out", "--clu", "--ftree", "-o", "csv,newick,flow,network,states").exit_code == 0
    assert rows("out/two.clu")[:2] == ["3 1 0.214286", "1 1 0.142857"]
    assert rows("out/two.csv")[:3] == ["path,flow,name,node_id", '1:1,0.214286,"3",3', '1:2,0.142857,"A",1']
    assert rows("out/two.ftree")[5:11] == [
        '2:3 0.142857 "6" 6',
        "*Links undirected",
        "*Links root 0 0 1 2",
        "1 2 0.142857",
        "*Links 1 0.0714286 0.0714286 3 3",
        "1 2 0.142857",
    ]
    assert rows("out/two.nwk") == [
        "(((3:0.214286,1:0.142857,2:0.142857):0.5,(4:0.214286,5:0.142857,6:0.142857):0.5):1);"
    ]
    assert all(mo.read(f"out/two{ending}.net").n_edges == 7 for ending in ("", "_flow", "_states"))


def test_states_get_a_second_file():
    Path("layers.net").write_text("*Intra\n1 1 2\n1 2 3\n1 1 3\n2 1 4\n2 4 5\n2 1 5\n")
    run("layers.net", ".", "--clu")
    assert [row.split()[0] for row in rows("layers.clu")].count("1") == 2
    assert "# state_id module flow node_id layer_id" in Path("layers_states.clu").read_text()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--meta-data x", "--meta-data"),
        ("--variable-markov-time", "--variable-markov-time"),
        ("-o pdf", "--output pdf"),
        ("-d -p 2", "--teleportation-probability"),
        ("-o network", "overwrite the input"),
    ],
)
def test_what_is_unsupported_is_refused_by_name(flags, message):
    Path("pair.net").write_text("1 2\n")
    result = run("pair.net", ".", *flags.split())
    assert (result.exit_code, os.listdir()) == (2, ["pair.net"])
    assert message in result.stderr
