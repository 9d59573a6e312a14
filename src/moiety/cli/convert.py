"""moiety convert"""

import click

from moiety.cli import options
from moiety.cli.command import Command, emit, summarize


@click.command(cls=Command)
@options.reads_graph
@options.output
@click.option("--write-nodes", metavar="PATH", help="Also write a node table, which keeps isolated nodes.")
@click.option("--drop-isolated", is_flag=True, help="Leave out the nodes that have no edge.")
@options.sources
@options.targets
@options.threads
@options.as_json
@click.argument("destination", required=False)
def convert(
    source: options.Source,
    destination: str | None,
    output: str | None,
    write_nodes: str | None,
    drop_isolated: bool,
    sources: tuple[str, ...],
    targets: tuple[str, ...],
    threads: int | None,
    as_json: bool,
) -> None:
    """Write the network in FILE ('-' for stdin) to DESTINATION, in the format that its suffix names."""
    if destination and output:
        raise click.UsageError("give DESTINATION or --output, not both")
    if write_nodes and drop_isolated:
        raise click.UsageError("--write-nodes and --drop-isolated contradict each other")
    graph = source.read(threads, destination or output, write_nodes)
    ends = {"source": options.node_names(graph, sources), "target": options.node_names(graph, targets)}
    emit(graph, destination or output, nodes=False if drop_isolated else write_nodes, **ends)
    summarize(graph, as_json, {})
