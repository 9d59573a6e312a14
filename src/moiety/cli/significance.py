"""moiety significance"""

from typing import Any

import click

import moiety as mo
from moiety.cli import options
from moiety.cli.command import Command, emit, summarize
from moiety.core.errors import InputError

_METHODS = ("leiden", "louvain", "infomap", "cnm", "girvan-newman", "block-model")


@click.command(cls=Command)
@options.reads_graph
@options.output
@click.option(
    "--test",
    type=click.Choice(["bootstrap", "rewiring"]),
    default="bootstrap",
    show_default=True,
    help="Find the cores that survive resampling, or test the modularity against rewired graphs.",
)
@click.option("--method", type=click.Choice(_METHODS), default="leiden", show_default=True)
@click.option("--resolution", type=float, help="For the method.")
@click.option("--flow", metavar="MODEL", help="infomap: the flow model.")
@click.option("--markov-time", type=float, help="infomap: longer gives fewer modules.")
@click.option("--two-level", is_flag=True, default=None, help="infomap: no modules within modules.")
@click.option("--replicas", type=int, help="[default: 200, or 100 for rewiring]")
@click.option("--confidence", type=float, help="bootstrap: how often a core must hold. [default: 0.95]")
@click.option("--resample", type=click.Choice(["counts", "edges"]), help="bootstrap: what is redrawn.")
@click.option("--seed", type=int, help="[default: 0]")
@options.threads
@options.as_json
def significance(
    source: options.Source,
    output: str | None,
    test: str,
    method: str,
    threads: int | None,
    as_json: bool,
    **given: Any,
) -> None:
    """Say how far to trust the communities of the network in FILE ('-' for stdin)."""
    keywords = {name: value for name, value in given.items() if value is not None}
    if test == "rewiring" and keywords.keys() & {"confidence", "resample"}:
        raise InputError("--confidence and --resample do not apply to --test rewiring")
    graph, function = source.read(threads, output), method.replace("-", "_")
    if test == "rewiring":
        tested = mo.modularity_test(graph, function, n_threads=threads, **keywords)
        emit(tested, output)
        return summarize(graph, as_json, {"method": method} | tested.to_dict())
    found = mo.significance(graph, function, n_threads=threads, **keywords)
    emit(found, output)
    counts = {"stand_alone": int(found.stands_alone.sum()), "nodes_in_cores": int(found.core.sum())}
    facts = {"method": method, "resample": found.resample, "communities": found.n_communities}
    return summarize(graph, as_json, facts | counts)
