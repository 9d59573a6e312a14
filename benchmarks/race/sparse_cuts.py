"""Contestants in spectral cuts and seed expansion."""

import gzip
import json
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.race.job import Entry, Input, Job, moiety_graph, networkit_graph, scipy_graph

# Peers stop at our residual, relative to the eigenvalue, or at their floor if that is looser.
RESIDUAL, LANCZOS_FLOOR, LOBPCG_FLOOR = 1e-3, 1e-4, 1e-6
SHIFT = 1e-8
N_QUERIES, N_SEEDS = 1000, 3
DAMPING, PUSH_TOLERANCE = 0.85, 1e-4
DATA = Path("../shared/data/graphs")


def _conductance(data: Input, side: Any) -> float:
    inside = side[data.ends]
    volume = inside.sum()
    return float(np.count_nonzero(inside[:, 0] != inside[:, 1]) / min(volume, inside.size - volume))


def _sweep(data: Input, degrees: Any, vector: Any) -> Any:
    """Return the side of least conductance among the prefixes of the sorted vector."""
    order = np.argsort(vector)
    ranks = np.empty(data.n_nodes, np.int32)
    ranks[order] = np.arange(data.n_nodes, dtype=np.int32)
    closed = np.bincount(np.maximum(ranks[data.ends[:, 0]], ranks[data.ends[:, 1]]), minlength=data.n_nodes)
    volumes = np.cumsum(degrees[order])[:-1]
    cuts = volumes - 2 * np.cumsum(closed)[:-1]
    return ranks <= np.argmin(cuts / np.minimum(volumes, 2 * len(data.ends) - volumes))


def moiety_bisection(data: Input) -> Entry:
    import moiety as mo

    graph = moiety_graph(data)
    return Entry(lambda seed: mo.spectral_bisection(graph), lambda cut: _conductance(data, cut.side))


def scipy_bisection(data: Input, solver: str) -> Entry:
    """Loads the normalised matrices untimed, though ours has to work from the plain graph."""
    import pyamg
    from scipy.sparse import diags, identity
    from scipy.sparse.linalg import eigsh, lobpcg

    links = scipy_graph(data)
    degrees = links @ np.ones(data.n_nodes)
    roots = np.sqrt(degrees)
    normalized = (diags(1 / roots) @ links @ diags(1 / roots)).tocsr()
    laplacian = (identity(data.n_nodes) - normalized).tocsr()

    # A rough eigenvalue is too high, which only loosens the tolerances.
    rough = 1 - eigsh(normalized, 2, which="LA", tol=0.02, v0=np.cos(np.arange(data.n_nodes)))[0][0]

    def second_vector(start: Any) -> Any:
        if solver == "lanczos":
            tol = max(RESIDUAL * rough / (1 - rough), LANCZOS_FLOOR)
            return eigsh(normalized, 2, which="LA", tol=tol, v0=start)[1][:, 0]
        if solver == "shift-invert":
            return eigsh(laplacian, 2, sigma=-SHIFT, tol=RESIDUAL, v0=start, ncv=8)[1][:, 1]
        null, cycle = roots[:, None], None
        if solver == "amg":
            shifted = laplacian + SHIFT * identity(data.n_nodes)
            cycle = pyamg.smoothed_aggregation_solver(shifted, B=null).aspreconditioner()
        tol = RESIDUAL * rough if rough > 0.05 else LOBPCG_FLOOR
        return lobpcg(laplacian, start[:, None], M=cycle, Y=null, tol=tol, maxiter=10**5, largest=False)[1][
            :, 0
        ]

    def run(seed: int) -> Any:
        start = np.random.default_rng(seed).standard_normal(data.n_nodes)
        return _sweep(data, degrees, second_vector(start) / roots)

    return Entry(run, partial(_conductance, data))


def sklearn_bisection(data: Input, solver: str) -> Entry:
    from sklearn.manifold import spectral_embedding

    links = scipy_graph(data)
    degrees = links @ np.ones(data.n_nodes)

    def run(seed: int) -> Any:
        with warnings.catch_warnings(action="ignore"):
            vectors = spectral_embedding(links, n_components=1, eigen_solver=solver, random_state=seed)
        return _sweep(data, degrees, vectors[:, 0])

    return Entry(run, partial(_conductance, data))


def _queries() -> tuple[list[list[int]], Callable[[Any], float]]:
    """Return a few members from each of many listed communities, and a judge of the sets found from them."""
    listed = json.loads(gzip.decompress((DATA / "com-dblp-communities.json.gz").read_bytes()))["communities"]
    names = np.unique(np.loadtxt(DATA / "com-dblp.tsv.gz", np.int64))
    random = np.random.default_rng(0)
    wanted = [
        names.searchsorted(listed[i]).tolist() for i in random.choice(len(listed), N_QUERIES, replace=False)
    ]

    def mean_f1(found: Any) -> float:
        pairs = zip(map(set, found), wanted, strict=True)
        return float(np.mean([2 * len(a.intersection(b)) / (len(a) + len(b)) for a, b in pairs]))

    return [random.choice(members, N_SEEDS, replace=False).tolist() for members in wanted], mean_f1


def moiety_expansion(data: Input, together: bool = True, **options: Any) -> Entry:
    import moiety as mo

    (queries, mean_f1), graph = _queries(), moiety_graph(data)
    expand = partial(mo.expand_seeds, graph, damping=DAMPING, tol=PUSH_TOLERANCE, **options)
    return Entry(
        lambda seed: expand(queries) if together else [expand(seeds) for seeds in queries],
        lambda cuts: mean_f1(cut.members.tolist() for cut in cuts),
    )


def networkit_expansion(data: Input) -> Entry:
    import networkit

    (queries, mean_f1), graph = _queries(), networkit_graph(data)
    # Its walk is lazy, so this rate of restarts gives the same PageRank vector.
    nibble = networkit.scd.PageRankNibble(graph, (1 - DAMPING) / (1 + DAMPING), PUSH_TOLERANCE)
    return Entry(lambda seed: [nibble.expandOneCommunity(seeds) for seeds in queries], mean_f1)


JOBS = {
    "bisection": Job(
        ["karate", "4elt", "road-luxembourg-osm", "com-dblp", "lfr1m"],
        {
            "moiety": moiety_bisection,
            **{
                f"SciPy {solver}": partial(scipy_bisection, solver=solver)
                for solver in ("lanczos", "shift-invert", "lobpcg", "amg")
            },
            **{
                f"scikit-learn {solver}": partial(sklearn_bisection, solver=solver)
                for solver in ("arpack", "lobpcg", "amg")
            },
        },
        "conductance",
    ),
    "expansion": Job(
        ["com-dblp"],
        {
            "moiety": moiety_expansion,
            "moiety, a call for each": partial(moiety_expansion, together=False),
            "moiety, whole sweep": partial(moiety_expansion, sweep="best"),
            "moiety, improved by flow": partial(moiety_expansion, improve=True),
            "NetworKit": networkit_expansion,
        },
        "mean F1",
    ),
}
GENERATED: dict[str, Callable[[], Input]] = {}
