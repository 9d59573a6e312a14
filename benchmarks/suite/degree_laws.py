"""Time and peak memory of benchmark generators and power-law fits, at a million nodes."""

import numpy as np

import moiety as mo

N_NODES = 10**6


class _Case:
    number, repeat, rounds, warmup_time, timeout = 1, 3, 1, 0, 300

    def run(self, kind: str) -> object:
        raise NotImplementedError

    def time_run(self, kind: str) -> None:
        self.run(kind)

    def peakmem_run(self, kind: str) -> None:
        self.run(kind)


class Lfr(_Case):
    params = ("plain", "directed", "weighted", "overlapping")
    param_names = ("kind",)

    def run(self, kind: str) -> object:
        n_overlapping = N_NODES // 10 if kind == "overlapping" else 0
        options = {"directed": kind == "directed", "weighted": kind == "weighted"}
        return mo.lfr(N_NODES, 0.3, n_overlapping=n_overlapping, seed=1, **options)


class Configuration(_Case):
    params = ("regular", "scale-free")
    param_names = ("degrees",)

    def setup(self, kind: str) -> None:
        is_regular = kind == "regular"
        self.degrees = (
            np.full(N_NODES, 10) if is_regular else mo.barabasi_albert(N_NODES, 5, seed=1).degrees()
        )

    def run(self, kind: str) -> object:
        return mo.configuration_model(self.degrees, seed=1)


class PowerLaw(_Case):
    params = ("discrete", "continuous")
    param_names = ("values",)

    def setup(self, kind: str) -> None:
        random = np.random.default_rng(0)
        self.values = random.zipf(2.5, N_NODES) if kind == "discrete" else 1 + random.pareto(1.5, N_NODES)

    def run(self, kind: str) -> object:
        return mo.fit_power_law(self.values).p_value(2500 if kind == "discrete" else 25)
