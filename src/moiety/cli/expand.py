"""moiety expand"""

import csv
from contextlib import suppress
from pathlib import Path
from typing import Any

import click

import moiety as mo
from moiety.cli import options
from moiety.cli.command import Command, check_output, emit, summarize
from moiety.core.errors import InputError


@click.command(cls=Command)
@options.reads_graph
@options.output
@click.option("--seeds", metavar="NAMES", multiple=True, help="Nodes to start from, parted by commas.")
@click.option("--seed-sets", metavar="PATH", help="A file with a set of seeds on each line.")
@click.option("--max-size", type=int, help="The most members that a community may have.")
@click.option(
    "--sweep",
    type=click.Choice(["first", "best"]),
    help="Stop at the first clear minimum of conductance, or the lowest. [default: best if --max-size]",
)
@click.option("--improve", is_flag=True, help="Then keep the best subset, found by maximum flows.")
@click.option("--damping", default=0.85, show_default=True, help="The chance that the walk goes on.")
@click.option("--tol", type=float, help="Lower reaches further. [default: 1e-4, or less if large or dense]")
@options.threads
@options.as_json
def expand(
    source: options.Source,
    output: str | None,
    seeds: tuple[str, ...],
    seed_sets: str | None,
    threads: int | None,
    as_json: bool,
    **keywords: Any,
) -> None:
    """List the community around some seeds in the network in FILE ('-' for stdin)."""
    if bool(seeds) == (seed_sets is not None):
        raise InputError("give either `seeds=` or `seed_sets=`")
    check_output(output, seed_sets)
    lines = {} if seed_sets is None else _lines(seed_sets, source.keywords["encoding"])
    graph = source.read(threads, output)
    sets = [_names(graph, line, place) for place, line in lines.items()]
    if [] in sets:
        raise InputError(f"{list(lines)[sets.index([])]}: there are no seeds")
    sets = sets or [[name for text in seeds for name in _names(graph, text, "`seeds=`")]]
    found = mo.expand_seeds(graph, sets, n_threads=threads, **keywords)
    emit(found, output)
    if seed_sets is None:
        facts = {"size": int(found.sizes[0]), "value": found[0].value, "conductance": found[0].conductance}
    else:
        means = {"mean_size": float(found.sizes.mean()), "mean_conductance": float(found.conductances.mean())}
        facts = {"communities": len(found)} | means
    summarize(graph, as_json, facts)


def _lines(path: str, encoding: str) -> dict[str, str]:
    """Return the lines that are neither blank nor comments, by their place."""
    try:
        lines = [line.strip() for line in Path(path).read_text(encoding).split("\n")]
    except (UnicodeError, LookupError) as error:
        raise InputError(f"{path}: cannot be read with this `encoding=`: {error}") from None
    found = {f"{path}, line {i}": line for i, line in enumerate(lines, 1) if line and line[0] not in "#%"}
    if not found:
        raise InputError(f"{path}: there are no seeds")
    return found


def _names(graph: "mo.Graph", text: str, place: str) -> list[Any]:
    """Split at tabs, or else at commas, or else at blanks, unless the whole text is a name."""
    delimiter = next((mark for mark in "\t," if mark in text), " ")
    try:
        fields = next(csv.reader([text], delimiter=delimiter, skipinitialspace=True))
    except csv.Error:
        fields = [text]
    with suppress(InputError):
        if graph.names.dtype == object and len(graph.index([text])):
            return [text]
    names = options.node_names(graph, [field.strip() for field in fields if field.strip()]) or []
    try:
        graph.index(names)
    except InputError as error:
        raise InputError(f"{place}: {error}") from None
    return names
