"""Two threads against one, in alternation, so that both meet the machine in the same mood.

Usage: python -m benchmarks.race.threads INPUTS_FOLDER
"""

import sys
import time
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np

import moiety as mo
from benchmarks.race import judge
from benchmarks.race.job import moiety_graph

CASES = [
    ("PageRank", "ba1m", mo.pagerank, 15),
    ("Leiden", "ba1m", mo.leiden, 3),
    ("Leiden", "lfr1m", mo.leiden, 5),
    ("two-level map", "lfr1m", partial(mo.infomap, two_level=True), 3),
    ("betweenness", "ba20k", mo.betweenness, 5),
    ("betweenness", "4elt", mo.betweenness, 5),
]

if __name__ == "__main__":
    print("\n### threads: two against one\n")
    print("| job | input | median gain | range | identical |\n|---|---|--:|--:|---|")
    for job, name, method, n_pairs in CASES:
        graph = moiety_graph(judge.load(Path(sys.argv[1], f"{name}.npz"), directed=False))
        gains, identical = [], True
        for _ in range(n_pairs):
            times, results = [], []
            for n_threads in (1, 2):
                started = time.perf_counter()
                results.append(method(graph, n_threads=n_threads))
                times.append(time.perf_counter() - started)
            gains.append(times[0] / times[1])
            identical = identical and np.array_equal(*results)
        spread = f"{min(gains):.2f} to {max(gains):.2f}"
        print(
            f"| {job} | {name} | {median(gains):.2f}x | {spread} | {'yes' if identical else 'NO'} |",
            flush=True,
        )
