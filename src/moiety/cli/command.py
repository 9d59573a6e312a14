"""What every command does around its work: errors, the output file and the summary."""

import math
import os
import re
import sys
import time
from typing import TYPE_CHECKING, Any

import click

import moiety as mo
from moiety.core.errors import ConvergenceError, InputError

if TYPE_CHECKING:
    from moiety.core.results import TableResult
    from moiety.core.summary import Summary

# The library's keywords whose options are not simply `--keyword`.
_OPTIONS = {
    "directed=": "--directed or --undirected",
    "directed=True": "--directed",
    "directed=False": "--undirected",
    "header=True": "--header",
    "weight=False": "--unweighted",
    "weight=True": "--weight",
    "n_threads=": "--threads",
    "model=": "--flow",
    "n_blocks=": "--n-communities",
    "regularized=True": "--regularized",
}
_BAD_PATHS = FileNotFoundError, PermissionError, IsADirectoryError, NotADirectoryError
_WRITING = {"nodes=": "--write-nodes", "nodes=False": "--drop-isolated"}


def as_options(message: str, overrides: dict[str, str] | None = None) -> str:
    """Turn the keywords that a message cites, as `directed=True`, into options."""
    known = _OPTIONS | (overrides or {})

    def option(match: re.Match[str]) -> str:
        keyword, value = match[1], match[2].strip('"')
        return known.get(f"{keyword}={value}") or f"--{keyword.replace('_', '-')} {value}".rstrip()

    return re.sub(r"`(\w+)=([^`]*)`", option, message)


class _Failure(click.ClickException):
    def __init__(self, message: str, exit_code: int) -> None:
        super().__init__(" ".join(message.splitlines()))
        self.exit_code = exit_code  # type: ignore[misc]


class Command(click.Command):
    """Reports a failure in one line. Bad input exits with 2, and anything else with 1."""

    def invoke(self, ctx: click.Context) -> Any:
        ctx.meta["moiety.started"] = time.perf_counter()
        try:
            return super().invoke(ctx)
        except InputError as error:
            raise _Failure(as_options(str(error)), 2) from None
        except ConvergenceError as error:
            raise _Failure(as_options(str(error)), 1) from None
        except MemoryError as error:
            raise _Failure(f"out of memory: {error}".rstrip(": "), 1) from None
        except BrokenPipeError:
            raise
        except OSError as error:
            cause = f"{error.filename}: {error.strerror}" if error.filename and error.strerror else str(error)
            raise _Failure(cause, 2 if isinstance(error, _BAD_PATHS) else 1) from None
        except KeyboardInterrupt:
            raise _Failure("interrupted", 130) from None


def check_output(output: str | None, *inputs: str | None) -> None:
    """Refuse a bad output path before the work, not after it."""
    if output is None or output == "-":
        return
    from moiety.io.formats import TREE_SUFFIXES, find_format
    from moiety.io.streams import suffixes

    if suffixes(output)[0] not in TREE_SUFFIXES:
        find_format(output, None, writing=True)
    if not os.path.isdir(os.path.dirname(output) or "."):
        raise InputError(f"{output}: the folder does not exist")
    if os.path.isfile(output) and any(
        p and os.path.isfile(p) and os.path.samefile(p, output) for p in inputs
    ):
        raise InputError(f"{output}: the output would overwrite the input")


def emit(result: "mo.Graph | TableResult | Summary", output: str | None, **keywords: Any) -> None:
    """Write to the output file, or as TSV to standard output."""
    try:
        if output is None or output == "-":
            mo.write(result, sys.stdout.buffer, format="tsv", **keywords)
            sys.stdout.buffer.flush()
        else:
            mo.write(result, output, **keywords)
    except InputError as error:
        raise InputError(as_options(str(error), _WRITING)) from None


def summarize(graph: "mo.Graph", as_json: bool, facts: dict[str, Any], *, to_stdout: bool = False) -> None:
    shape = {
        "nodes": graph.n_nodes,
        "edges": graph.n_edges,
        "directed": graph.directed,
        "weighted": graph.weighted,
    }
    print_facts(shape | facts, as_json, [as_options(line) for line in graph.report.lines()], to_stdout)


def print_facts(facts: dict[str, Any], as_json: bool, notes: list[str], to_stdout: bool) -> None:
    seconds = time.perf_counter() - click.get_current_context().meta["moiety.started"]
    summary = facts | {"seconds": round(seconds, 3)}
    if as_json:
        import json

        # JSON has no infinity.
        finite = {key: None if value in (math.inf, -math.inf) else value for key, value in summary.items()}
        lines = [json.dumps(finite | {"notes": notes})]
    else:
        width = max(map(len, summary))
        lines = [f"{key.replace('_', ' '):{width}}  {_shown(value)}" for key, value in summary.items()]
        lines += [f"note: {note}" for note in notes]
    click.echo("\n".join(lines), err=not to_stdout)


def _shown(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list):
        # repr keeps a name's control characters away from the terminal.
        return ", ".join(map(repr, value))
    if isinstance(value, float):
        return f"{value:.6g}"
    return f"{value:,}" if isinstance(value, int) else str(value)
