"""moiety infomap"""

import os
from functools import partial
from typing import Any

import click

import moiety as mo
from moiety.cli.command import Command, as_options, summarize
from moiety.core.errors import InputError
from moiety.io.tree_export import TREE_FORMATS

_FLOW_MODELS = ("undirected", "directed", "undirdir", "outdirdir", "rawdir")
# By whether teleportation is recorded, and whether it is to nodes.
_TELEPORTING = {(0, 0): "directed", (1, 0): "recorded", (0, 1): "eigenfactor", (1, 1): "pagerank"}
_NETWORK_OUTPUTS = ("network", "states", "flow")
_FLAGS = {
    "teleportation=": "--teleportation-probability",
    "trials=": "--num-trials",
    "n_threads=": "--num-threads",
    "preferred_modules=": "--preferred-number-of-modules",
    "relax_rate=": "--multilayer-relax-rate",
    "min_weight=": "--weight-threshold",
    "initial=": "--cluster-data",
    "partition=": "--cluster-data",
    "level=": "--clu-level",
}


@click.command(cls=Command)
@click.argument("network")
@click.argument("out_dir")
@click.option("-d", "--directed", is_flag=True, help="Short for --flow-model directed.")
@click.option("-f", "--flow-model", type=click.Choice(_FLOW_MODELS))
@click.option("-e", "--recorded-teleportation", is_flag=True)
@click.option("--to-nodes", is_flag=True, help="Teleport to nodes, by their weights, and not to links.")
@click.option("-p", "--teleportation-probability", default=0.15, show_default=True)
@click.option("--regularized", is_flag=True)
@click.option("--markov-time", default=1.0, show_default=True)
@click.option("--no-self-links", is_flag=True)
@click.option("--weight-threshold", default=0.0, help="Leave out links that weigh less.")
@click.option("--skip-adjust-bipartite-flow", is_flag=True)
@click.option("--multilayer-relax-rate", default=0.15, show_default=True)
@click.option("--multilayer-relax-limit", default=-1, help="[default: none]")
@click.option("-2", "--two-level", is_flag=True)
@click.option("-N", "--num-trials", type=click.IntRange(1), default=1, show_default=True)
@click.option("-s", "--seed", default=123, show_default=True)
@click.option("-c", "--cluster-data", metavar="PATH", help="Start from this .clu or .tree file.")
@click.option("--no-infomap", is_flag=True, help="Only score --cluster-data.")
@click.option("--preferred-number-of-modules", default=0)
@click.option("--num-threads", "--threads", default="auto", show_default=True)
@click.option(
    "--parallel-trials", is_flag=True, help="Changes nothing: each trial already uses every thread."
)
@click.option("--tree", is_flag=True, help="The default output.")
@click.option("--ftree", is_flag=True)
@click.option("--clu", is_flag=True)
@click.option("--clu-level", default=1, show_default=True, help="-1 is the bottom.")
@click.option("-o", "--output", default="", help="Any of tree,ftree,clu,csv,json,newick,network,states,flow.")
@click.option("--out-name", metavar="NAME", help="[default: the network's]")
@click.option("--silent", is_flag=True)
def infomap(network: str, out_dir: str, **flags: Any) -> None:
    """Take the place of the Infomap program: the same flags, file names and columns."""
    try:
        outputs = _outputs(network, out_dir, flags)
        graph, tree = _run(network, flags)
        os.makedirs(out_dir, exist_ok=True)
        for kind, path in outputs:
            level = flags["clu_level"] if kind == "clu" else None
            has_states = graph.physical is not None and kind not in _NETWORK_OUTPUTS
            mo.write(tree, path, format=kind, level=level, physical=has_states)
            if has_states:
                mo.write(tree, "_states".join(os.path.splitext(path)), format=kind, level=level)
    except InputError as error:
        raise InputError(as_options(str(error), _FLAGS)) from None
    if not flags["silent"]:
        facts = {"top_modules": tree.n_communities, "levels": tree.depth + 1, "codelength": tree.codelength}
        summarize(graph, False, facts, to_stdout=True)


def _outputs(network: str, out_dir: str, flags: dict[str, Any]) -> list[tuple[str, str]]:
    kinds = [kind for kind in ("tree", "ftree", "clu") if flags[kind]] + flags["output"].split(",")
    stem = flags["out_name"] or os.path.splitext(os.path.basename(network))[0]
    outputs = []
    for name in dict.fromkeys(filter(None, kinds)) or ["tree"]:
        kind = "infomap-csv" if name == "csv" else name
        if kind not in TREE_FORMATS:
            raise InputError(f"--output {name} is not supported")
        path = os.path.join(out_dir, stem + TREE_FORMATS[kind][0])
        if os.path.realpath(path) == os.path.realpath(network):
            raise InputError(f"{path}: the output would overwrite the input")
        outputs.append((kind, path))
    return outputs


def _run(network: str, flags: dict[str, Any]) -> tuple["mo.Graph", "mo.Hierarchy"]:
    model = "directed" if flags["directed"] else flags["flow_model"] or "undirected"
    threads, limit = flags["num_threads"], flags["multilayer_relax_limit"]
    threads = None if threads == "auto" else int(threads) if threads.isdecimal() else threads
    read = partial(
        mo.read,
        network,
        format="infomap",
        relax_rate=flags["multilayer_relax_rate"],
        relax_limit=None if limit < 0 else limit,
        n_threads=threads,
    )
    graph = read(directed=True)
    has_layers = "layer" in graph.node_data
    if has_layers and model == "undirected":
        graph = read(directed=False)
    if has_layers and flags["weight_threshold"]:
        raise InputError("--weight-threshold is not supported for multilayer networks")
    was_linked = graph.degrees() > 0
    # The threshold applies to links as they are listed, before opposite ones are added.
    graph = graph.filtered(loops=not flags["no_self_links"], min_weight=flags["weight_threshold"])
    if not {"label", "weight", "node_id"} & set(graph.node_data):
        # Infomap never sees a node that only the dropped links name.
        kept = ~was_linked | (graph.degrees() > 0)
        graph = graph if kept.all() else graph.subgraph(graph.names[kept])
    # Joining layers makes a directed network, whatever the flags say.
    if model == "directed" or (model == "undirected" and has_layers and graph.directed):
        kind = flags["recorded_teleportation"], flags["to_nodes"]
        model = "directed" if flags["regularized"] else _TELEPORTING[kind]
    teleports = model in _TELEPORTING.values() and not flags["regularized"]
    start: Any = flags["cluster_data"] and mo.read_result(flags["cluster_data"])
    flow = mo.flow(
        graph,
        model,
        teleportation=flags["teleportation_probability"] if teleports else 0.15,
        node_weights=graph.node_data.get("weight") if model in ("pagerank", "eigenfactor") else None,
        markov_time=flags["markov_time"],
        regularized=flags["regularized"],
        bipartite=not flags["skip_adjust_bipartite_flow"],
        n_threads=threads,
    )
    return graph, mo.infomap(
        graph,
        flow=flow,
        two_level=flags["two_level"],
        initial=[0] * graph.n_nodes if start is None and flags["no_infomap"] else start,
        preferred_modules=flags["preferred_number_of_modules"] or None,
        trials=0 if flags["no_infomap"] else flags["num_trials"],
        seed=flags["seed"],
        n_threads=threads,
        progress=False if flags["silent"] else None,
    )
