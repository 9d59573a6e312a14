"""moiety info"""

import click

import moiety as mo
from moiety.cli import options
from moiety.cli.command import Command, summarize


@click.command(cls=Command)
@options.reads_graph
@options.threads
@options.as_json
def info(source: options.Source, threads: int | None, as_json: bool) -> None:
    """Describe the network in FILE ('-' for stdin), and how it was read."""
    graph = source.read(threads)
    degrees, components = graph.degrees(), mo.components(graph, n_threads=threads)
    facts = {
        "loops": graph.n_loops,
        "isolated_nodes": int((degrees == 0).sum()),
        "mean_degree": float(degrees.mean()) if graph.n_nodes else 0.0,
        "max_degree": int(degrees.max(initial=0)),
        "components": components.n_communities,
        "largest_component": int(components.sizes.max(initial=0)),
    }
    if graph.directed:
        facts["strong_components"] = mo.components(graph, strong=True, n_threads=threads).n_communities
    if graph.weighted:
        facts["total_weight"] = float(graph.edge_weights().sum())
    summarize(graph, as_json, facts, to_stdout=True)
