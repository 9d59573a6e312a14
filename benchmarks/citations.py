"""Ranks, maps and recommends on a generated citation network, and prints times and peak memory.

Usage: python benchmarks/citations.py [N_PAPERS]
"""

import resource
import sys
import time
from collections.abc import Callable
from typing import TypeVar

import moiety as mo

Result = TypeVar("Result")


def timed(step: str, work: Callable[[], Result]) -> Result:
    started, result = time.perf_counter(), work()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
    print(f"{step}: {time.perf_counter() - started:.1f} s, peak {peak:.2f} GB, {result}", flush=True)
    return result


if __name__ == "__main__":
    n_papers = int(sys.argv[1]) if len(sys.argv) > 1 else 10_000_000
    graph = timed("generate", lambda: mo.citation_network(n_papers, 11, seed=1))
    timed("ALEF", lambda: mo.alef(graph))
    tree = timed("hierarchy", lambda: mo.infomap(graph, flow="undirdir"))
    timed("recommend", lambda: mo.recommend(graph, hierarchy=tree))
