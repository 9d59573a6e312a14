"""Options that mean the same in every command."""

import functools
import inspect
import re
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import click

import moiety as mo
from moiety.cli.command import check_output
from moiety.core.errors import InputError

output = click.option(
    "-o", "--output", metavar="PATH", help="Write here, in the suffix's format. [default: TSV to stdout]"
)
threads = click.option("--threads", type=int, help="Threads to use. [default: all that are allowed]")
as_json = click.option("--json", "as_json", is_flag=True, help="Print the summary as JSON.")
sources = click.option(
    "--source", "sources", multiple=True, metavar="NAME", help="Where flow starts; repeat it for several."
)
targets = click.option("--target", "targets", multiple=True, metavar="NAME", help="Where flow ends.")

_RESULT_FILES = (".clu", ".tree", ".ftree", ".vec")
_READING = {
    "directed": click.option("--directed/--undirected", default=None, help="Overrule the file's direction."),
    "weight": click.option(
        "--weight", metavar="COLUMN", help="The weight column: a name, or a position from 0."
    ),
    "unweighted": click.option("--unweighted", is_flag=True, help="Ignore any weights."),
    "columns": click.option("--columns", nargs=2, metavar="SOURCE TARGET", help="The columns of the ends."),
    "nodes": click.option("--nodes", metavar="PATH|N", help="A node table, or the number of nodes."),
    "two_mode": click.option(
        "--two-mode/--one-mode", default=None, help="Whether the columns number their nodes separately."
    ),
    "repeats": click.option("--repeats", type=click.Choice(["sum", "first"]), help="How to merge repeats."),
    "format": click.option(
        "--format", metavar="NAME", help="text, csv, tsv, parquet, pajek, paths or dimacs."
    ),
    "encoding": click.option("--encoding", default="utf-8-sig", metavar="NAME", help="[default: UTF-8]"),
    "delimiter": click.option("--delimiter", metavar="CHAR", help="Between fields; ' ' is any blanks."),
    "header": click.option("--header/--no-header", default=None, help="Whether the first row is a header."),
    "decimal": click.option("--decimal", type=click.Choice([".", ","]), help="The weights' decimal mark."),
    "order": click.option("--order", type=int, help="For paths: how many nodes a state remembers."),
    "relax_rate": click.option("--relax-rate", default=0.15, help="For layers: how often to switch."),
}


@dataclass
class Source:
    """A command's input file, and how to read it."""

    path: str
    keywords: dict[str, Any]

    def read(self, n_threads: int | None, *outputs: str | None) -> "mo.Graph":
        nodes = self.keywords["nodes"]
        for path in outputs:
            check_output(path, self.path, nodes if isinstance(nodes, str) else None)
        return mo.read(
            sys.stdin.buffer if self.path == "-" else self.path, n_threads=n_threads, **self.keywords
        )


def keywords_for(method: str, given: dict[str, Any], function: str | None = None) -> dict[str, Any]:
    """Return the options that were given, and refuse any that the method lacks or needs."""
    parameters = inspect.signature(getattr(mo, function or method)).parameters
    for name, value in given.items():
        if value is not None and name not in parameters:
            raise InputError(f"`{name}=` does not apply to --method {method}")
        if value is None and name in parameters and parameters[name].default is inspect.Parameter.empty:
            raise InputError(f"--method {method} needs `{name}=`")
    return {
        name: mo.read_result(value) if isinstance(value, str) and value.endswith(_RESULT_FILES) else value
        for name, value in given.items()
        if value is not None
    }


def number_or_text(text: str | None) -> int | str | None:
    return int(text) if text and text.isascii() and text.isdecimal() else text


def node_names(graph: "mo.Graph", texts: Sequence[str]) -> list[int | str] | None:
    """Return the names that an option lists, typed as the graph's are, or None if it lists none."""
    are_numbers = graph.names.dtype != object
    return [int(t) if are_numbers and re.fullmatch(r"-?[0-9]{1,19}", t) else t for t in texts] or None


def reads_graph(command: Callable[..., None]) -> Callable[..., None]:
    """Add FILE and the reading options to a command, which receives them as `source`."""

    @functools.wraps(command)
    def with_source(file: str, **options: Any) -> None:
        keywords = {name: options.pop(name) for name in _READING}
        if keywords["unweighted"] and keywords["weight"] is not None:
            raise click.UsageError("--weight and --unweighted contradict each other")
        keywords["weight"] = False if keywords.pop("unweighted") else number_or_text(keywords["weight"])
        keywords["nodes"] = number_or_text(keywords["nodes"])
        keywords["columns"] = keywords["columns"] and [number_or_text(name) for name in keywords["columns"]]
        keywords["delimiter"] = "\t" if keywords["delimiter"] == r"\t" else keywords["delimiter"]
        command(source=Source(file, keywords), **options)

    # Click lists options in the reverse of this order, so a command's own come first.
    own = with_source.__dict__.pop("__click_params__", [])
    for option in reversed(_READING.values()):
        option(with_source)
    with_source.__dict__["__click_params__"] += own
    return click.argument("file")(with_source)
