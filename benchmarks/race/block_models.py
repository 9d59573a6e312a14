"""Contestants in block models."""

from collections.abc import Callable
from math import lgamma, log
from typing import Any

import numpy as np

from benchmarks.race.job import Entry, Input, Job, moiety_graph


def log_factorials(counts: Any) -> float:
    return sum(lgamma(count + 1) for count in np.ravel(counts).tolist())


def log_choose(n: int, k: int) -> float:
    return lgamma(n + 1) - log_factorials([k, n - k])


def log_partitions(totals: Any, sizes: Any) -> float:
    """Add up the logs of the exact numbers of ways to write each total as a sum of at most so many parts."""
    ways, found = np.zeros(totals.max() + sizes.max() + 1, np.longdouble), 0.0
    ways[0] = 1
    for n in range(1, sizes.max() + 1):
        rows = ways[: len(ways) // n * n].reshape(-1, n)
        np.cumsum(rows, axis=0, out=rows)
        found += float(np.log(ways[totals[sizes == n]]).sum())
    return found


def description_length(data: Input, labels: Any) -> float:
    """Score a partition of a graph without repeats (Peixoto, 2017), with none of the contestants' code."""
    _, labels, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    n, m, n_blocks = data.n_nodes, len(data.ends), len(sizes)
    blocks = labels[data.ends] if data.directed else np.sort(labels[data.ends], axis=1)
    n_pairs = n_blocks**2 if data.directed else n_blocks * (n_blocks + 1) // 2
    total = log_choose(n_pairs + m - 1, m) - log_factorials(np.bincount(blocks @ [n_blocks, 1]))
    total += log(n) + log_choose(n - 1, n_blocks - 1) + lgamma(n + 1) - log_factorials(sizes)
    if not data.directed:
        total -= log(2) * np.count_nonzero((blocks[:, 0] == blocks[:, 1]) & (np.diff(data.ends)[:, 0] != 0))
    for ends in data.ends.T if data.directed else [data.ends.ravel()]:
        degrees, totals = np.bincount(ends, minlength=n), np.bincount(labels[ends], minlength=n_blocks)
        alike = np.unique(degrees * n_blocks + labels, return_counts=True)[1]
        total += log_factorials(totals) - log_factorials(degrees)
        total += log_factorials(sizes) - log_factorials(alike) + log_partitions(totals, sizes)
    return total


def moiety_blocks(data: Input) -> Entry:
    import moiety as mo

    graph = moiety_graph(data._replace(weights=None))
    return Entry(
        lambda seed: mo.block_model(graph, seed=seed), lambda found: description_length(data, found.labels)
    )


def graph_tool_blocks(data: Input) -> Entry:
    # Without Cairo, importing graph_tool.inference by itself fails.
    import graph_tool.all as gt

    graph = gt.Graph(data.n_nodes, directed=data.directed)
    graph.add_edge_list(data.ends)

    def run(seed: int) -> Any:
        gt.seed_rng(seed + 1)  # 0 would ask for a new seed
        return gt.minimize_blockmodel_dl(graph)

    return Entry(run, lambda state: description_length(data, state.b.a))


JOBS = {
    "block-model": Job(
        [
            "karate",
            "football",
            ">polblogs",
            ">email-Eu-core",
            "power",
            ">wiki-Vote",
            "ca-CondMat",
            "email-Enron",
        ],
        {"moiety": moiety_blocks, "graph-tool": graph_tool_blocks},
        "description length",
    )
}
GENERATED: dict[str, Callable[[], Input]] = {}
