"""Time and peak memory on Barabási-Albert graphs of a million nodes: a tree (m = 1), and m = 5."""

import os
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np

import moiety as mo

N_NODES = 1_000_000
LINKS = (1, 5)


def setup_cache() -> None:
    """Make the inputs once, in another process, so that making them counts in no peak."""
    for m in LINKS:
        graph = mo.barabasi_albert(N_NODES, m, seed=1)
        edges = np.random.default_rng(0).permutation(graph.edges())
        turned = np.random.default_rng(1).random(len(edges)) < 0.5
        directed = mo.Graph.from_edges(np.where(turned[:, None], edges[:, ::-1], edges), directed=True)
        inputs = {"graph": graph, "edges": edges, "directed": directed}
        inputs["partitions"] = mo.louvain(graph), mo.louvain(graph, seed=1)
        for name, value in inputs.items():
            Path(f"{name}-{m}.pickle").write_bytes(pickle.dumps(value, protocol=5))
        for suffix in ("txt", "parquet"):
            mo.write(graph, f"edges-{m}.{suffix}")


class _Case:
    """Loads the inputs that it `needs`, and measures `run`."""

    params = LINKS
    param_names = ("m",)
    number, repeat, rounds, warmup_time, timeout = 1, 3, 1, 0, 300
    needs: tuple[str, ...] = ("graph",)

    def setup(self, m: int) -> None:
        for name in self.needs:
            with open(f"{name}-{m}.pickle", "rb") as file:
                setattr(self, name, pickle.load(file))

    def run(self, m: int) -> object:
        raise NotImplementedError

    def time_run(self, m: int) -> None:
        self.run(m)

    def peakmem_run(self, m: int) -> None:
        self.run(m)


class Generate(_Case):
    needs = ()

    def run(self, m: int) -> object:
        return mo.barabasi_albert(N_NODES, m, seed=2)


class Build(_Case):
    needs = ("edges",)

    def run(self, m: int) -> object:
        return mo.Graph.from_edges(self.edges)


class ReadText(_Case):
    needs = ()

    def run(self, m: int) -> object:
        return mo.read(f"edges-{m}.txt")


class ReadParquet(_Case):
    needs = ()

    def run(self, m: int) -> object:
        return mo.read(f"edges-{m}.parquet")


class WriteText(_Case):
    def run(self, m: int) -> object:
        return mo.write(self.graph, os.devnull, format="text")


class Components(_Case):
    def run(self, m: int) -> object:
        return mo.components(self.graph)


class StrongComponents(_Case):
    needs = ("directed",)

    def run(self, m: int) -> object:
        return mo.components(self.directed, strong=True)


class Leiden(_Case):
    def run(self, m: int) -> object:
        return mo.leiden(self.graph)


class DirectedLeiden(_Case):
    needs = ("directed",)

    def run(self, m: int) -> object:
        return mo.leiden(self.directed)


class Louvain(_Case):
    def run(self, m: int) -> object:
        return mo.louvain(self.graph)


class PageRank(_Case):
    def run(self, m: int) -> object:
        return mo.pagerank(self.graph)


class DirectedPageRank(_Case):
    needs = ("directed",)

    def run(self, m: int) -> object:
        return mo.pagerank(self.directed)


class DirectedFlow(_Case):
    needs = ("directed",)

    def run(self, m: int) -> object:
        return mo.flow(self.directed)


class Alef(_Case):
    needs = ("directed",)

    def run(self, m: int) -> object:
        return mo.alef(self.directed)


class TwoLevelMap(_Case):
    def run(self, m: int) -> object:
        return mo.infomap(self.graph, two_level=True)


class MultilevelMap(_Case):
    repeat = 1

    def run(self, m: int) -> object:
        return mo.infomap(self.graph)


class Citations(_Case):
    """Generating, ALEF, the hierarchy, and every paper's recommendations."""

    needs, repeat = (), 1

    def run(self, m: int) -> object:
        graph = mo.citation_network(N_NODES, m, seed=1)
        return mo.alef(graph), mo.recommend(graph)


class SampledBetweenness(_Case):
    def run(self, m: int) -> object:
        return mo.betweenness(self.graph, samples=64)


class BetweennessToEpsilon(_Case):
    def run(self, m: int) -> object:
        return mo.betweenness(self.graph, epsilon=0.005)


class Cnm(_Case):
    repeat = 1

    def run(self, m: int) -> object:
        return mo.cnm(self.graph)


class LinkageByWeight(_Case):
    repeat = 1

    def run(self, m: int) -> object:
        return mo.similarity_clustering(self.graph, "weight")


class GirvanNewman(_Case):
    """A thousand nodes, as a million are out of any method's reach."""

    needs = ()

    def run(self, m: int) -> object:
        return mo.girvan_newman(mo.barabasi_albert(1000, m, seed=1), n_communities=10)


class Cores(_Case):
    def run(self, m: int) -> object:
        return mo.core_numbers(self.graph)


class Cliques(_Case):
    def run(self, m: int) -> object:
        return mo.maximal_cliques(self.graph)


class Percolation(_Case):
    def run(self, m: int) -> object:
        return mo.clique_percolation(self.graph, 3)


class Significance(_Case):
    repeat = 1

    def run(self, m: int) -> object:
        return mo.significance(self.graph, "louvain", replicas=4)


class Modularity(_Case):
    needs = ("graph", "partitions")

    def run(self, m: int) -> object:
        return mo.modularity(self.graph, self.partitions[0])


class Compare(_Case):
    needs = ("partitions",)

    def run(self, m: int) -> object:
        return mo.compare(*self.partitions).to_dict()


class Command:
    params = LINKS
    param_names = ("m",)
    number, repeat, rounds, warmup_time = 1, 3, 1, 0

    def time_communities(self, m: int) -> None:
        command = [sys.executable, "-m", "moiety", "communities", f"edges-{m}.txt", "-o", "out.csv"]
        subprocess.run(command, check=True, stderr=subprocess.DEVNULL)
