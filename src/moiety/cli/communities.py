"""moiety communities"""

from typing import Any

import click

import moiety as mo
from moiety.cli import options
from moiety.cli.command import Command, emit, summarize

_METHODS = ("leiden", "louvain", "infomap")


@click.command(cls=Command)
@options.reads_graph
@options.output
@click.option("--method", type=click.Choice(_METHODS), default="leiden", show_default=True)
@click.option("--objective", type=click.Choice(["modularity", "cpm"]), help="[default: modularity]")
@click.option("--resolution", type=float, help="Higher gives smaller communities. [default: 1]")
@click.option("--iterations", type=int, help="leiden and louvain: passes through the levels.")
@click.option("--flow", metavar="MODEL", help="infomap: the flow model, such as directed or undirdir.")
@click.option("--two-level", is_flag=True, default=None, help="infomap: no modules within modules.")
@click.option("--markov-time", type=float, help="infomap: longer gives fewer modules. [default: 1]")
@click.option("--preferred-modules", type=int, help="infomap: the number of top modules to aim for.")
@click.option("--initial", metavar="COLUMN|PATH", help="Start from a column of --nodes, or a .clu or .tree.")
@click.option("--trials", default=1, show_default=True, help="Independent searches; the best is kept.")
@click.option("--seed", default=0, show_default=True)
@options.threads
@options.as_json
def communities(
    source: options.Source, output: str | None, method: str, threads: int | None, as_json: bool, **given: Any
) -> None:
    """Find the communities of the network in FILE ('-' for stdin)."""
    keywords = options.keywords_for(method, given)
    graph = source.read(threads, output)
    partition = getattr(mo, method)(graph, n_threads=threads, **keywords)
    emit(partition, output)
    facts = {"method": method, "communities": partition.n_communities, partition.objective: partition.quality}
    summarize(graph, as_json, facts | ({"levels": partition.depth} if method == "infomap" else {}))
