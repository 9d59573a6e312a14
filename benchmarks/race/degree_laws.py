"""Contestants in power-law fits and benchmark generators."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from benchmarks.race.job import Entry, Input, Job

MU = 0.3
MEAN_DEGREE, MAX_DEGREE, MIN_SIZE, MAX_SIZE = 15, 100, 20, 1000


def degrees_of(data: Input) -> Any:
    """Return the degrees, or the in-degrees, that are above 0."""
    degrees = np.bincount(data.ends[:, 1] if data.directed else data.ends.ravel())
    return degrees[degrees > 0]


def moiety_fit(data: Input, replicas: int) -> Entry:
    import moiety as mo

    degrees = degrees_of(data)

    def run(seed: int) -> Any:
        fit = mo.fit_power_law(degrees)
        return fit, fit.p_value(replicas, seed=seed)

    return Entry(run, lambda found: found[0].alpha)


def igraph_fit(data: Input, replicas: int) -> Entry:
    import igraph

    # It draws 0.25 / precision ** 2 replicas, rounded down.
    degrees, precision = degrees_of(data).tolist(), 0.5 / (replicas + 0.01) ** 0.5
    return Entry(lambda seed: igraph.power_law_fit(degrees, p_precision=precision), lambda fit: fit.alpha)


def fit_job(inputs: list[str], replicas: int) -> Job:
    loaders = {"moiety": moiety_fit, "igraph": igraph_fit}
    return Job(inputs, {name: partial(load, replicas=replicas) for name, load in loaders.items()}, "alpha")


def mixing(ends: Any, labels: Any) -> float:
    sources, targets = np.asarray(labels)[ends].T
    return float(np.mean(sources != targets))


def moiety_lfr(data: Input) -> Entry:
    import moiety as mo

    n_nodes = data.n_nodes
    laws = {"mean_degree": MEAN_DEGREE, "max_degree": MAX_DEGREE, "min_size": MIN_SIZE, "max_size": MAX_SIZE}
    return Entry(
        lambda seed: mo.lfr(n_nodes, MU, seed=seed, **laws), lambda made: mixing(made[0].edges(), made[1])
    )


def networkit_lfr(data: Input) -> Entry:
    import networkit

    n_nodes = data.n_nodes

    def run(seed: int) -> Any:
        networkit.setSeed(seed, True)
        generator = networkit.generators.LFRGenerator(n_nodes)
        generator.generatePowerlawDegreeSequence(MEAN_DEGREE, MAX_DEGREE, -2)
        generator.generatePowerlawCommunitySizeSequence(MIN_SIZE, MAX_SIZE, -1)
        generator.setMu(MU)
        return generator.generate(), generator.getPartition()

    return Entry(run, lambda made: 1 - networkit.community.Coverage().getQuality(made[1], made[0]))


def moiety_configuration(data: Input) -> Entry:
    import moiety as mo

    degrees = degrees_of(data)
    return Entry(lambda seed: mo.configuration_model(degrees, seed=seed), lambda graph: graph.n_edges)


def igraph_configuration(data: Input) -> Entry:
    import igraph

    degrees = degrees_of(data).tolist()
    make = igraph.Graph.Degree_Sequence
    return Entry(lambda seed: make(degrees, method="edge_switching_simple"), lambda graph: graph.ecount())


def networkit_configuration(data: Input) -> Entry:
    from networkit.generators import EdgeSwitchingMarkovChainGenerator

    degrees = degrees_of(data).tolist()
    return Entry(
        lambda seed: EdgeSwitchingMarkovChainGenerator(degrees).generate(), lambda g: g.numberOfEdges()
    )


JOBS = {
    "power-law": fit_job(["karate", "power", "ca-CondMat"], replicas=2500),
    "power-law-large": fit_job([">web-NotreDame", "ba1m"], replicas=250),
    # An input gives only the number of nodes.
    "lfr": Job(["power", "lfr100k", "lfr1m"], {"moiety": moiety_lfr, "NetworKit": networkit_lfr}, "mixing"),
    "configuration": Job(
        ["karate", "email-Enron", "lfr100k"],
        {
            "moiety": moiety_configuration,
            "igraph": igraph_configuration,
            "NetworKit": networkit_configuration,
        },
        "edges",
    ),
}
GENERATED: dict[str, Callable[[], Input]] = {}
