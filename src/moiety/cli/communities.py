"""moiety communities"""

from typing import Any

import click

import moiety as mo
from moiety.cli import options
from moiety.cli.command import Command, emit, summarize


@click.command(cls=Command)
@options.reads_graph
@options.output
@click.option("--method", type=click.Choice(["leiden", "louvain"]), default="leiden", show_default=True)
@click.option(
    "--objective", type=click.Choice(["modularity", "cpm"]), default="modularity", show_default=True
)
@click.option("--resolution", default=1.0, show_default=True, help="Higher gives smaller communities.")
@click.option("--initial", metavar="COLUMN", help="Start from this column of the --nodes table.")
@click.option("--trials", default=1, show_default=True, help="Independent searches; the best is kept.")
@click.option("--iterations", type=int, help="Passes through the levels in each trial.")
@click.option("--seed", default=0, show_default=True)
@options.threads
@options.as_json
def communities(
    source: options.Source,
    output: str | None,
    method: str,
    threads: int | None,
    as_json: bool,
    **keywords: Any,
) -> None:
    """Find the communities of the network in FILE ('-' for stdin)."""
    graph = source.read(threads, output)
    partition = getattr(mo, method)(graph, n_threads=threads, **keywords)
    emit(partition, output)
    facts = {"method": method, "communities": partition.n_communities, partition.objective: partition.quality}
    summarize(graph, as_json, facts)
