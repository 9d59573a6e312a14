"""Time and peak memory of drawing planted blocks, fitting them and predicting links."""

import numpy as np

import moiety as mo


class _Planted:
    number, repeat, rounds, warmup_time, timeout = 1, 3, 1, 0, 300
    n_nodes = 10**6

    def setup(self) -> None:
        self.propensities = np.random.default_rng(0).pareto(2.5, self.n_nodes) + 1
        self.graph = self.draw(self.propensities)

    def draw(self, propensities: np.ndarray | None) -> mo.Graph:
        chances = 1000 / self.n_nodes, 4 / self.n_nodes
        return mo.planted_blocks([self.n_nodes // 100] * 100, chances, propensities=propensities, seed=1)[0]


class Generate(_Planted):
    def time_plain(self) -> None:
        self.draw(None)

    def time_degree_corrected(self) -> None:
        self.draw(self.propensities)


class Fit(_Planted):
    repeat, n_nodes = 1, 10**5

    def time_block_model(self) -> None:
        mo.block_model(self.graph)

    def peakmem_block_model(self) -> None:
        mo.block_model(self.graph)


class Predict(_Planted):
    def time_adamic_adar(self) -> None:
        mo.predict_links(self.graph, "adamic_adar")

    def peakmem_adamic_adar(self) -> None:
        mo.predict_links(self.graph, "adamic_adar")
