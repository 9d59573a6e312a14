"""moiety generate"""

from typing import Any

import click

import moiety as mo
from moiety.cli import options
from moiety.cli.command import Command, check_output, emit, summarize

_seed = click.option("--seed", type=int, help="[default: a new one, shown in the summary]")


def _summarize_seeded(graph: "mo.Graph", as_json: bool) -> None:
    # In words, the graph's report already gives the seed.
    summarize(graph, as_json, {"seed": graph.report.seed} if as_json else {})


@click.group()
def generate() -> None:
    """Make a network from a model."""


@generate.command("barabasi-albert", cls=Command)
@click.option("-n", "--n", "n", type=int, required=True, help="The number of nodes.")
@click.option("-m", "--m", "m", type=int, required=True, help="The links that each new node makes.")
@_seed
@options.output
@options.threads
@options.as_json
def barabasi_albert(
    n: int, m: int, seed: int | None, output: str | None, threads: int | None, as_json: bool
) -> None:
    """A scale-free network, grown by preferential attachment."""
    check_output(output)
    graph = mo.barabasi_albert(n, m, seed=seed, n_threads=threads)
    emit(graph, output)
    _summarize_seeded(graph, as_json)


@generate.command(cls=Command)
@click.option("-n", "--n", "n", type=int, required=True, help="The number of papers.")
@click.option("-m", "--m", "m", type=int, required=True, help="The references that each paper draws.")
@click.option("--topic-size", default=500, show_default=True)
@click.option("--mixing", default=0.2, show_default=True, help="The share of citations that leave a topic.")
@_seed
@options.output
@click.option("--write-nodes", metavar="PATH", help="Also write each paper's topic, field and year.")
@options.threads
@options.as_json
def citations(
    output: str | None, write_nodes: str | None, threads: int | None, as_json: bool, **keywords: Any
) -> None:
    """Papers in topics and fields, which cite earlier ones."""
    check_output(output)
    graph = mo.citation_network(n_threads=threads, **keywords)
    emit(graph, output, nodes=write_nodes)
    _summarize_seeded(graph, as_json)


@generate.command(cls=Command)
@options.output
@click.option("--write-nodes", metavar="PATH", help="Also write a node table, with each member's club.")
@options.as_json
def karate(output: str | None, write_nodes: str | None, as_json: bool) -> None:
    """Zachary's karate club."""
    graph = mo.karate()
    emit(graph, output, nodes=write_nodes)
    summarize(graph, as_json, {})
