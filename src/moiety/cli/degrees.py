"""moiety degrees"""

from typing import Any

import click

import moiety as mo
from moiety.cli import options
from moiety.cli.command import Command, emit, summarize
from moiety.structure.rival_laws import RIVALS


@click.command(cls=Command)
@options.reads_graph
@options.output
@click.option("--mode", type=click.Choice(["all", "in", "out"]), default="all", show_default=True)
@click.option("--ratio", type=float, help="Count in logarithmic bins that grow by this ratio, such as 2.")
@click.option("--fit", is_flag=True, help="Fit a power law, as each of the next three options also does.")
@click.option("--xmin", type=int, help="The least degree to fit. [default: the best by KS distance]")
@click.option("--replicas", type=int, help="Find the fit's p-value from this many samples, such as 2500.")
@click.option("--compare", is_flag=True, help="Test it against a log-normal, an exponential and a cut-off.")
@click.option("--seed", type=int, default=0, show_default=True, help="For the replicas.")
@options.threads
@options.as_json
def degrees(
    source: options.Source,
    output: str | None,
    mode: str,
    ratio: float | None,
    fit: bool,
    xmin: int | None,
    replicas: int | None,
    compare: bool,
    seed: int,
    threads: int | None,
    as_json: bool,
) -> None:
    """Count the nodes of each degree in FILE ('-' for stdin), and fit a power law."""
    graph = source.read(threads, output)
    distribution = mo.degree_distribution(graph, mode)
    table = distribution if ratio is None else distribution.log_bins(ratio)
    facts: dict[str, Any] = {"mode": mode, "max_degree": int(distribution.degrees.max(initial=0))}
    if fit or compare or xmin is not None or replicas is not None:
        law = mo.fit_power_law(distribution, xmin=xmin, n_threads=threads)
        facts |= {key: getattr(law, key) for key in ("alpha", "standard_error", "xmin", "n_tail", "ks")}
        if replicas is not None:
            facts["p_value"] = law.p_value(replicas, seed=seed, n_threads=threads)
        for rival in RIVALS if compare else ():
            test = law.compare(rival)
            facts |= {f"{rival}_log_ratio": test.log_ratio, f"{rival}_p_value": test.p_value}
    emit(table, output)
    summarize(graph, as_json, facts)
