"""Time and peak memory of flows, cuts and leaders, with one case for each algorithm."""

import pickle
from pathlib import Path

import numpy as np

import moiety as mo

N_NODES = 1_000_000


def _small_world(random: np.random.Generator) -> mo.Graph:
    edges = mo.barabasi_albert(N_NODES, 5, seed=1).edges()
    return mo.Graph.from_edges(edges, random.integers(1, 100, len(edges)))


def _torus(size: int) -> np.ndarray:
    nodes = np.arange(size * size).reshape(size, size)
    return np.concatenate([np.stack((nodes, np.roll(nodes, 1, axis)), -1).reshape(-1, 2) for axis in (0, 1)])


def _image(random: np.random.Generator) -> mo.Graph:
    """Each pixel is tied to node 0 or to node 1."""
    links = np.column_stack((random.integers(0, 2, N_NODES), np.arange(N_NODES) + 2))
    edges = np.concatenate([_torus(1000) + 2, links])
    return mo.Graph.from_edges(edges, random.integers(1, 100, len(edges)))


def _layers(random: np.random.Generator) -> mo.Graph:
    tails = np.repeat(np.arange(N_NODES - 1000), 3)
    arcs = np.column_stack((tails, tails - tails % 1000 + random.integers(1000, 2000, len(tails))))
    return mo.Graph.from_edges(arcs, random.integers(1, 10_000, len(arcs)), directed=True, nodes=N_NODES)


_INPUTS = {
    "small-world": _small_world,
    "image": _image,
    "layers": _layers,
    "torus": lambda random: mo.Graph.from_edges(_torus(1000)),
}
_CASES = {
    "flow between hubs": ("small-world", lambda graph: mo.max_flow(graph, 0, 1)),
    "1,000 flows": (
        "small-world",
        lambda graph: [mo.max_flow(graph, u, u + 1) for u in range(999, N_NODES - 1, 1000)],
    ),
    "flow in an image": ("image", lambda graph: mo.max_flow(graph, 0, 1)),
    "flow through layers": (
        "layers",
        lambda graph: mo.max_flow(graph, range(1000), range(N_NODES - 1000, N_NODES)),
    ),
    "minimum cut": ("small-world", mo.min_cut),
    "minimum cut of a torus": ("torus", mo.min_cut),
    "vote": ("small-world", lambda graph: mo.leader_split(graph, 10)),
    "isolating cuts": ("small-world", lambda graph: mo.leader_split(graph, 10, "cut")),
}


class FlowsAndCuts:
    """Each run has a newly loaded graph, so it includes the set-up."""

    params = tuple(_CASES)
    param_names = ("case",)
    number, repeat, rounds, warmup_time, timeout = 1, 3, 1, 0, 300

    def setup_cache(self) -> None:
        for name, make in _INPUTS.items():
            Path(f"{name}.pickle").write_bytes(pickle.dumps(make(np.random.default_rng(0)), protocol=5))

    def setup(self, case: str) -> None:
        with open(f"{_CASES[case][0]}.pickle", "rb") as file:
            self.graph = pickle.load(file)

    def time_run(self, case: str) -> None:
        _CASES[case][1](self.graph)

    def peakmem_run(self, case: str) -> None:
        _CASES[case][1](self.graph)
