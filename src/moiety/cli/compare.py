"""moiety compare"""

from typing import Any

import click

import moiety as mo
from moiety.cli import options
from moiety.cli.command import Command, print_facts
from moiety.core.errors import InputError


@click.command(cls=Command)
@click.argument("first")
@click.argument("second")
@click.option("--column", metavar="NAME", help="SECOND's column, if it is a node table with several.")
@click.option("--top", type=int, help="For rankings: also the overlap of this many best nodes.")
@click.option("--encoding", default="utf-8-sig", metavar="NAME", help="[default: UTF-8]")
@options.threads
@options.as_json
def compare(
    first: str,
    second: str,
    column: str | None,
    top: int | None,
    encoding: str,
    threads: int | None,
    as_json: bool,
) -> None:
    """Measure how far two results agree: partitions, covers, hierarchies or rankings.

    Each is a table with a row for each node, or a .clu, .tree, .ftree or .vec file.
    """
    results: Any = (
        mo.read_result(first, encoding=encoding),
        mo.read_result(second, column=column, encoding=encoding),
    )
    found: Any = mo.compare(*results, n_threads=threads)
    facts = found.to_dict()
    if top is not None:
        if not isinstance(found, mo.RankComparison) or top < 1:
            raise InputError("--top needs two rankings, and a number from 1")
        facts[f"top_{top}"] = found.top_overlap(top)
    if isinstance(found, mo.Comparison) and len(found.levels) > 1:
        facts["nmi_by_level"] = [round(level.nmi, 6) for level in found.levels]
    print_facts(facts, as_json, [], to_stdout=True)
