"""moiety generate"""

import os
from collections.abc import Callable
from typing import Any

import click

import moiety as mo
from moiety.cli import options
from moiety.cli.command import Command, check_output, emit, summarize
from moiety.core.errors import InputError

_seed = click.option("--seed", type=int, help="[default: a new one, shown in the summary]")
_directed = click.option("--directed/--undirected", default=False, help="[default: undirected]")
_write_truth = click.option("--write-truth", metavar="PATH", help="Also write the planted communities.")


def _summarize_seeded(graph: "mo.Graph", as_json: bool, facts: dict[str, Any] | None = None) -> None:
    # In words, the graph's report already gives the seed.
    summarize(graph, as_json, (facts or {}) | ({"seed": graph.report.seed} if as_json else {}))


def _rows(text: str, keyword: str) -> list[list[float]]:
    """Return the numbers in a text, or in the file that it names. A semicolon or a new line ends a row."""
    from moiety.io.streams import naming, read_text

    if os.path.exists(text):
        with naming(text):
            text = read_text(text, "utf-8-sig").decode(errors="replace")
    try:
        lines = text.replace(",", " ").replace(";", "\n").splitlines()
        return [list(map(float, line.split())) for line in lines if line.strip()]
    except ValueError as error:
        word = str(error).partition(": ")[2]
        raise InputError(f"`{keyword}=` must be numbers, or a file of them, but has {word}") from None


def _numbers(text: str | None, keyword: str) -> Any:
    return None if text is None else [number for row in _rows(text, keyword) for number in row]


def _model_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add the options that `_make` takes, and the seed."""
    write_nodes = click.option("--write-nodes", metavar="PATH", help="Also write a table of all the nodes.")
    drop_isolated = click.option("--drop-isolated", is_flag=True, help="Leave out nodes without edges.")
    for option in options.as_json, options.threads, drop_isolated, write_nodes, options.output, _seed:
        command = option(command)
    return command


def _make(
    model: Callable[..., Any],
    output: str | None,
    write_nodes: str | None,
    drop_isolated: bool,
    threads: int | None,
    as_json: bool,
    write_truth: str | None = None,
    **keywords: Any,
) -> None:
    """Write what a model returns: a graph, or a graph and its communities."""
    if drop_isolated and (write_nodes or write_truth):
        raise click.UsageError(
            "--write-nodes and --write-truth list every node, so --drop-isolated cannot apply"
        )
    paths = [os.path.realpath(path) for path in (output, write_nodes, write_truth) if path]
    if len(set(paths)) < len(paths) or write_truth == "-":
        raise InputError("the edges, the nodes and the truth each need a file of their own")
    check_output(output)
    check_output(write_truth)
    made = model(n_threads=threads, **keywords)
    graph, truth = made if isinstance(made, tuple) else (made, None)
    emit(graph, output, nodes=False if drop_isolated else write_nodes)
    if truth is not None and write_truth:
        emit(truth, write_truth)
    _summarize_seeded(graph, as_json, {} if truth is None else {"communities": truth.n_communities})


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
@click.option("--degrees", required=True, metavar="LIST|PATH", help="Each node's degree, such as 3,2,2,1.")
@click.option("--in-degrees", metavar="LIST|PATH", help="Make it directed; --degrees are then out-degrees.")
@_model_options
def configuration(degrees: str, in_degrees: str | None, **keywords: Any) -> None:
    """A random simple network with given degrees."""
    sequences = {"degrees": _numbers(degrees, "degrees"), "in_degrees": _numbers(in_degrees, "in_degrees")}
    _make(mo.configuration_model, **sequences, **keywords)


@generate.command(cls=Command)
@click.option("-n", "--n", "n", type=int, required=True, help="The number of nodes.")
@click.option("--mu", type=float, required=True, help="The share of links that leave a community.")
@click.option("--mean-degree", default=20.0, show_default=True)
@click.option("--max-degree", type=int, help="[default: 2.5 times the mean]")
@click.option("--degree-exponent", default=2.0, show_default=True)
@click.option("--min-size", type=int, help="Of a community. [default: the mean degree]")
@click.option("--max-size", type=int, help="Of a community. [default: twice --max-degree]")
@click.option("--size-exponent", default=1.0, show_default=True)
@_directed
@click.option("--weighted", is_flag=True, help="Add weights, as each of the next two options also does.")
@click.option("--weight-mu", type=float, help="The share of weight that leaves a community. [default: --mu]")
@click.option("--weight-exponent", type=float, help="Strength is degree to this power. [default: 1.5]")
@click.option("--n-overlapping", default=0, help="How many nodes are in several communities.")
@click.option("--memberships", default=2, show_default=True, help="The communities of each such node.")
@_write_truth
@_model_options
def lfr(**keywords: Any) -> None:
    """The LFR benchmark, with power laws of degree and of community size."""
    _make(mo.lfr, **keywords)


@generate.command(cls=Command)
@options.output
@click.option("--write-nodes", metavar="PATH", help="Also write a node table, with each member's club.")
@options.as_json
def karate(output: str | None, write_nodes: str | None, as_json: bool) -> None:
    """Zachary's karate club."""
    graph = mo.karate()
    emit(graph, output, nodes=write_nodes)
    summarize(graph, as_json, {})


@generate.command("planted-blocks", cls=Command)
@click.option("--sizes", required=True, metavar="LIST|PATH", help="Each block's size, such as 50,50,100.")
@click.option(
    "--probabilities",
    required=True,
    metavar="LIST|PATH",
    help="Of a link: INSIDE,BETWEEN, or a matrix with ';' between its rows.",
)
@click.option("--propensities", metavar="LIST|PATH", help="Correct for degree, with a number for each node.")
@click.option("--in-propensities", metavar="LIST|PATH", help="The same for the targets of arcs.")
@_directed
@_write_truth
@_model_options
def planted_blocks(probabilities: str, **keywords: Any) -> None:
    """A stochastic block model."""
    for keyword in "sizes", "propensities", "in_propensities":
        keywords[keyword] = _numbers(keywords[keyword], keyword)
    rows = _rows(probabilities, "probabilities")
    is_pair = [len(row) for row in rows] == [2]
    _make(mo.planted_blocks, probabilities=rows[0] if is_pair else rows, **keywords)
