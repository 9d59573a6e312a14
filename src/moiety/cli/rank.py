"""moiety rank"""

from typing import Any

import click

import moiety as mo
from moiety.cli import options
from moiety.cli.command import Command, emit, summarize


@click.command(cls=Command)
@options.reads_graph
@options.output
@click.option("--method", type=click.Choice(["pagerank"]), default="pagerank", show_default=True)
@click.option("--damping", default=0.85, show_default=True, help="The probability of following a link.")
@click.option("--personalization", metavar="COLUMN", help="Restart by this column of the --nodes table.")
@click.option("--tol", default=1e-10, show_default=True, help="A bound on the sum of the scores' errors.")
@options.threads
@options.as_json
def rank(
    source: options.Source,
    output: str | None,
    method: str,
    threads: int | None,
    as_json: bool,
    **keywords: Any,
) -> None:
    """Score the nodes of the network in FILE ('-' for stdin)."""
    graph = source.read(threads, output)
    scores = getattr(mo, method)(graph, n_threads=threads, **keywords)
    emit(scores, output)
    summarize(graph, as_json, {"method": method, "top": [name for name, _ in scores.top(5)]})
