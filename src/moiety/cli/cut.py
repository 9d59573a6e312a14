"""moiety cut"""

import os

import click

import moiety as mo
from moiety.cli import options
from moiety.cli.command import Command, emit, summarize
from moiety.core.errors import InputError

_FUNCTIONS = {"max-flow": "max_flow", "min-cut": "min_cut", "spectral": "spectral_bisection"}


@click.command(cls=Command)
@options.reads_graph
@options.output
@click.option("--method", type=click.Choice(list(_FUNCTIONS)), default="max-flow", show_default=True)
@options.sources
@options.targets
@click.option(
    "--flows", metavar="PATH", help="max-flow: also write the edges in use, weighted by their flow."
)
@click.option("--imbalance", type=float, help="spectral: how far a side may exceed half, such as 0.03.")
@click.option("--seed", type=int, help="spectral: for the random start. [default: 0]")
@options.threads
@options.as_json
def cut(
    source: options.Source,
    output: str | None,
    method: str,
    sources: tuple[str, ...],
    targets: tuple[str, ...],
    flows: str | None,
    imbalance: float | None,
    seed: int | None,
    threads: int | None,
    as_json: bool,
) -> None:
    """Cut the network in FILE ('-' for stdin) in two. A DIMACS file names its own source and target."""
    given = {"source": sources or None, "target": targets or None, "imbalance": imbalance, "seed": seed}
    keywords = options.keywords_for(method, given, _FUNCTIONS[method])
    if flows and method != "max-flow":
        raise InputError(f"`flows=` does not apply to --method {method}")
    if flows and os.path.realpath(flows) == os.path.realpath(output or "-"):
        raise InputError("`flows=` must name a file other than the output")
    graph = source.read(threads, output, flows)
    keywords |= {
        key: options.node_names(graph, keywords[key]) for key in keywords.keys() & {"source", "target"}
    }
    found = getattr(mo, _FUNCTIONS[method])(graph, n_threads=threads, **keywords)
    emit(found, output)
    if flows:
        from moiety.io.formats import FORMATS, find_format

        # Only a DIMACS file names its terminals, which are all that `keywords` holds for a flow.
        is_dimacs = find_format(flows, None, writing=True) is FORMATS["dimacs"]
        emit(found.flow_graph(), flows, nodes=False, **(keywords if is_dimacs else {}))
    facts = {"method": method, "members": len(found.positions), "cut_edges": len(found.edges)}
    # A whole value is shown in full, and not to six digits.
    whole = {"value": int(found.value)} if found.value < 2**63 and found.value % 1 == 0 else {}
    summarize(graph, as_json, facts | found._details() | whole)
