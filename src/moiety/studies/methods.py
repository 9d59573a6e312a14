"""Runs a method, given by name or as a function, on many graphs or with many seeds."""

import inspect
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, TypeAlias, TypeVar

import numpy as np

import moiety as mo
from moiety.core._team import Team
from moiety.core.checks import check_choice
from moiety.core.dendrogram import Dendrogram
from moiety.core.errors import InputError
from moiety.core.graph import Graph
from moiety.core.per_node import community_labels
from moiety.core.results import Partition, Scores

MethodLike: TypeAlias = str | Callable[..., Any]

_NAMES = (
    *("leiden", "louvain", "infomap", "cnm", "girvan_newman", "similarity_clustering"),
    *("spectral_clustering", "leader_split", "block_model"),
    *("pagerank", "flow", "betweenness", "citerank"),
)
_FLOW_KEYWORDS = ("teleportation", "node_weights")
# Up to this many edges, runs are quick enough to go side by side and still hear Ctrl-C.
_SMALL_EDGES = 100_000

_Result = TypeVar("_Result")


class Method:
    """A function of a graph, which is given `seed`, `n_threads` and `progress` if it takes them."""

    def __init__(self, method: MethodLike, options: Mapping[str, Any] | None = None) -> None:
        if not callable(method):
            check_choice(method, "method", _NAMES)
        self._function = method if callable(method) else getattr(mo, method)
        inner = self._function.func if isinstance(self._function, partial) else self._function
        self.name: str = getattr(inner, "__name__", "the method")
        self._is_ours = getattr(inner, "__module__", "").startswith("moiety.")
        self._maps_flow = self._is_ours and self.name == "infomap"
        self._parameters = inspect.signature(self._function).parameters
        self._options = dict(options or {})
        self.check(self._options)

    def check(self, keywords: Mapping[str, Any]) -> None:
        takes_any = any(known.kind is known.VAR_KEYWORD for known in self._parameters.values())
        for keyword in keywords:
            if not (
                keyword in self._parameters or takes_any or (self._maps_flow and keyword in _FLOW_KEYWORDS)
            ):
                raise InputError(f"`{keyword}=` does not apply to {self.name}")

    def run(self, graph: Graph, seed: int, team: Team, **settings: Any) -> Partition | Scores:
        keywords = self._options | settings
        if self._maps_flow and (
            of_flow := {key: keywords.pop(key) for key in _FLOW_KEYWORDS if key in keywords}
        ):
            of_flow |= {"model": keywords.get("flow"), "markov_time": keywords.pop("markov_time", 1.0)}
            keywords["flow"] = mo.flow(graph, **of_flow, n_threads=team.n_threads, progress=False)
        common = {"seed": seed, "n_threads": team.n_threads, "progress": False}
        found = self._function(
            graph, **{k: v for k, v in common.items() if k in self._parameters}, **keywords
        )
        found = found.best() if isinstance(found, Dendrogram) else found
        if isinstance(found, Scores) or (isinstance(found, Partition) and found._names is graph._names):
            return found
        return Partition(graph._names, *community_labels(found, graph._names, graph.node_data, "method"))

    def partition(self, graph: Graph, seed: int, team: Team) -> Partition:
        found = self.run(graph, seed, team)
        if not isinstance(found, Partition):
            raise InputError(f"`method=` must find communities, but {self.name} gives scores")
        return found

    def repeat(
        self,
        step: Callable[[Any, Team], _Result],
        items: list[Any],
        graph: Graph,
        team: Team,
        end: float = 1.0,
    ) -> list[_Result]:
        """Return step(item, team) for each item. A caller's own function need not be safe for threads."""
        if self._is_ours and graph.n_edges <= _SMALL_EDGES:
            return team.map(step, items, 100 * len(items) * graph.n_edges, end)
        results, start = [], team.fraction
        for item in items:
            results.append(step(item, Team(team.n_threads)))
            team.advance(start + (end - start) * len(results) / len(items))
        return results


def seeds_from(seed: int, count: int, stream: int = 0) -> list[int]:
    seeds: list[int] = np.random.SeedSequence([seed, stream]).generate_state(count, np.uint64).tolist()
    return seeds
