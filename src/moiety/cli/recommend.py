"""moiety recommend"""

from typing import Any

import click

import moiety as mo
from moiety.cli import options
from moiety.cli.command import Command, emit, summarize


@click.command(cls=Command)
@options.reads_graph
@options.output
@click.option("--paper", metavar="NAME", help="The paper to recommend for. [default: every paper]")
@click.option(
    "--kind", type=click.Choice(["expert", "classic", "serendipity"]), default="expert", show_default=True
)
@click.option("-n", "--n", "n", default=10, show_default=True, help="The most to recommend for each.")
@click.option("--hierarchy", metavar="PATH", help="A .tree file to use, rather than finding one.")
@click.option("--seed", default=0, show_default=True)
@options.threads
@options.as_json
def recommend(
    source: options.Source,
    output: str | None,
    paper: str | None,
    hierarchy: str | None,
    threads: int | None,
    as_json: bool,
    **keywords: Any,
) -> None:
    """Recommend papers from the citation network in FILE ('-' for stdin)."""
    graph = source.read(threads, output)
    name = paper if graph.names.dtype == object else options.number_or_text(paper)
    keywords["hierarchy"] = hierarchy and mo.read_result(hierarchy)
    emit(mo.recommend(graph, name, n_threads=threads, **keywords), output)
    summarize(graph, as_json, {"kind": keywords["kind"]})
