"""moiety rank"""

from typing import Any

import click

import moiety as mo
from moiety.cli import options
from moiety.cli.command import Command, emit, summarize

_METHODS = (
    "pagerank",
    "flow",
    "eigenfactor",
    "alef",
    "citerank",
    "betweenness",
    "edge-betweenness",
    "core",
    "degree",
)
_FUNCTIONS = {"edge-betweenness": "edge_betweenness", "core": "core_numbers", "degree": "degree_scores"}


@click.command(cls=Command)
@options.reads_graph
@options.output
@click.option("--method", type=click.Choice(_METHODS), help="[default: pagerank, or flow with --flow]")
@click.option("--damping", type=float, help="pagerank: the probability of following a link. [default: 0.85]")
@click.option("--personalization", metavar="COLUMN", help="pagerank: restart by this column of --nodes.")
@click.option("--tol", type=float, help="pagerank: a bound on the sum of the errors. [default: 1e-10]")
@click.option("--flow", "model", metavar="MODEL", help="flow: the model, such as directed or undirdir.")
@click.option("--node-weights", metavar="COLUMN", help="flow: teleport by this column of --nodes.")
@click.option("--regularized", is_flag=True, default=None, help="flow: add weak prior links.")
@click.option("--teleportation", type=float, help="flow and citerank. [default: 0.15 and 0.5]")
@click.option("--articles", metavar="COLUMN", help="eigenfactor: the column of --nodes that counts articles.")
@click.option("--years", metavar="COLUMN|PATH", help="citerank: a column of --nodes, or a .vec file.")
@click.option("--decay-years", type=float, help="citerank: how fast interest fades. [default: 2.6]")
@click.option(
    "--lengths", type=click.Choice(["hops", "weights", "inverse"]), help="betweenness: what weights mean."
)
@click.option("--normalized", is_flag=True, default=None, help="betweenness: divide by the number of pairs.")
@click.option("--samples", type=int, help="betweenness: estimate from this many sources.")
@click.option("--epsilon", type=float, help="betweenness: estimate to this error in the normalised scores.")
@click.option("--confidence", type=float, help="betweenness: how surely --epsilon holds. [default: 0.9]")
@click.option("--seed", type=int, help="betweenness: for an estimate. [default: 0]")
@click.option("--mode", type=click.Choice(["all", "in", "out"]), help="core and degree: which arcs count.")
@options.threads
@options.as_json
def rank(
    source: options.Source,
    output: str | None,
    method: str | None,
    threads: int | None,
    as_json: bool,
    **given: Any,
) -> None:
    """Score the nodes of the network in FILE ('-' for stdin)."""
    method = method or ("pagerank" if given["model"] is None else "flow")
    function = _FUNCTIONS.get(method, method)
    keywords = options.keywords_for(method, given, function)
    graph = source.read(threads, output)
    scores = getattr(mo, function)(graph, n_threads=threads, **keywords)
    emit(scores, output)
    facts = {"method": scores.method, "top": [name for name, _ in scores.top(5)]}
    if getattr(scores, "samples", None):
        promise = {"epsilon": scores.epsilon, "confidence": scores.confidence} if scores.epsilon else {}
        facts |= {"samples": scores.samples} | promise
    summarize(graph, as_json, facts)
