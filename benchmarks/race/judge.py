"""Scores every contestant's answer in the same way, with none of the contestants' own code."""

from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.race.contestants import DAMPING
from benchmarks.race.job import Input, scipy_graph


def load(path: Path, directed: bool) -> Input:
    kind = "arcs" if directed else "edges"
    with np.load(path) as arrays:
        return Input(
            int(arrays["n_nodes"]),
            arrays[kind],
            arrays.get(f"{kind}_weights"),
            directed,
            arrays.get("physical"),
        )


def modularity(data: Input, labels: Any) -> float:
    weights = np.ones(len(data.ends)) if data.weights is None else data.weights
    communities = np.unique(labels, return_inverse=True)[1][data.ends]
    strengths = np.bincount(communities.ravel(), np.repeat(weights, 2))
    inside = weights[communities[:, 0] == communities[:, 1]].sum()
    return float(inside / weights.sum() - np.sum((strengths / strengths.sum()) ** 2))


def true_pagerank(path: Path, directed: bool) -> Any:
    """Return PageRank to about 1e-14, from a plain series. It is kept beside the input."""
    kept = path.with_suffix(".pagerank.npy")
    if not kept.exists():
        links = scipy_graph(load(path, directed))
        strengths = links @ np.ones(links.shape[0])
        rates = np.divide(DAMPING, strengths, out=np.zeros_like(strengths), where=strengths > 0)
        visits = np.ones(len(rates))
        for _ in range(220):
            visits = 1 + links.T @ (visits * rates)
        np.save(kept, visits / visits.sum())
    return np.load(kept)
