"""Prints every method's accuracy and time, on LFR graphs and on two networks with known groups, as Markdown.

Usage: python benchmarks/which_method.py [DATA_FOLDER]
"""

import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import networkx
import numpy as np

import moiety as mo

MIXINGS = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8)
N_NODES = 1000

# Each takes the graph and the true number of groups, which only those marked * may use.
METHODS: dict[str, Callable[[mo.Graph, int], Any]] = {
    "`leiden`": lambda graph, k: mo.leiden(graph),
    "`louvain`": lambda graph, k: mo.louvain(graph),
    "`cnm`": lambda graph, k: mo.cnm(graph).best(),
    "`clique_percolation`, k = 4": lambda graph, k: mo.clique_percolation(graph, 4),
    "`girvan_newman`, 100 samples": lambda graph, k: mo.girvan_newman(graph, samples=100).best(),
    "`spectral_clustering` \\*": mo.spectral_clustering,
    "`leader_split` \\*": mo.leader_split,
    "`block_model`": lambda graph, k: mo.block_model(graph),
    "`similarity_clustering`": lambda graph, k: mo.similarity_clustering(graph).best(),
    "`infomap`": lambda graph, k: mo.infomap(graph, two_level=True),
}


def largest_communities(cover: mo.Cover) -> list[int]:
    """Put each node in the largest of its communities, or alone, so that one measure serves every method."""
    return [
        min(cover.memberships(name), default=-1 - place) for place, name in enumerate(cover.names.tolist())
    ]


def real_networks(folder: Path) -> dict[str, tuple[mo.Graph, Any]]:
    lines = (folder / "football.gml").read_text().replace("[", "[ multigraph 1", 1)
    football = networkx.parse_gml(lines, label="id")
    email = mo.read(folder / "email-Eu-core.txt", directed=True).to_undirected("max").filtered(loops=False)
    return {
        "football": (
            mo.Graph.from_edges(football.edges(), nodes=list(football)),
            dict(football.nodes(data="value")),
        ),
        "email-Eu-core": (email, mo.read_result(folder / "email-Eu-core-department-labels.txt")),
    }


def main(folder: Path) -> None:
    inputs = {
        f"μ {mu}": mo.lfr(N_NODES, mu, max_degree=50, min_size=20, max_size=100, seed=1) for mu in MIXINGS
    }
    inputs |= real_networks(folder)
    accuracies, times = [], []
    for name, method in METHODS.items():
        method(mo.karate(), 2)
        accuracies.append([name])
        times.append([name])
        for graph, truth in inputs.values():
            n_groups = len(np.unique(list(truth.values()) if isinstance(truth, dict) else truth))
            started = time.perf_counter()
            found = method(graph, n_groups)
            milliseconds = 1000 * (time.perf_counter() - started)
            times[-1].append(format(milliseconds, ",.0f" if milliseconds >= 10 else ".1f"))
            found = largest_communities(found) if isinstance(found, mo.Cover) else found
            named = dict(zip(graph.names.tolist(), np.asarray(found).tolist(), strict=True))
            accuracies[-1].append(f"{max(mo.compare(named, truth).ami, 0):.2f}")
    for title, rows in (("Adjusted mutual information", accuracies), ("Milliseconds", times)):
        print(f"| {title} | {' | '.join(inputs)} |\n|---|{'--:|' * len(inputs)}")
        print("".join(f"| {' | '.join(row)} |\n" for row in rows))


if __name__ == "__main__":
    main(Path(sys.argv[1] if len(sys.argv) > 1 else "../shared/data/graphs"))
