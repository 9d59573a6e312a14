"""Time and peak memory of sparse cuts, on a mesh and on a scale-free graph of a million nodes each."""

import numpy as np

import moiety as mo

SIDE = 1000


class _Case:
    params = ("mesh", "scale-free")
    param_names = ("graph",)
    number, repeat, rounds, warmup_time, timeout = 1, 3, 1, 0, 300

    def setup(self, kind: str) -> None:
        at = np.arange(SIDE * SIDE, dtype=np.int32).reshape(SIDE, SIDE)
        if kind == "mesh":
            sources, targets = np.r_[at[:-1], at.T[:-1]], np.r_[at[1:], at.T[1:]]
            self.graph = mo.Graph.from_edges(np.column_stack((sources.ravel(), targets.ravel())))
        else:
            self.graph = mo.barabasi_albert(at.size, 5, seed=1)
        self.labels = at.ravel() // SIDE
        self.seed_sets = at[:, -3:]

    def run(self) -> object:
        raise NotImplementedError

    def time_run(self, kind: str) -> None:
        self.run()

    def peakmem_run(self, kind: str) -> None:
        self.run()


class Bisection(_Case):
    def run(self) -> object:
        return mo.spectral_bisection(self.graph)


class BalancedBisection(_Case):
    repeat = 1

    def run(self) -> object:
        return mo.spectral_bisection(self.graph, imbalance=0.03)


class Clustering(_Case):
    repeat = 1

    def run(self) -> object:
        return mo.spectral_clustering(self.graph, 8)


class Expansion(_Case):
    def run(self) -> object:
        return mo.expand_seeds(self.graph, self.seed_sets)


class Profile(_Case):
    repeat = 1

    def run(self) -> object:
        return mo.community_profile(self.graph, trials=1)


class Rewire(_Case):
    repeat = 1

    def run(self) -> object:
        return mo.rewire(self.graph, seed=1)


class Describe(_Case):
    def run(self) -> object:
        return mo.describe(self.graph, self.labels)
