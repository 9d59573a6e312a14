"""Runs a method, given by name or as a function, on many graphs or with many seeds."""

import inspect
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, TypeAlias, TypeVar

import numpy as np

import moiety as mo
from moiety.core._team import Team
from moiety.core.checks import check_choice
from moiety.core.cover import Cover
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
# These go to `flow`, or to the cut of a dendrogram.
_FLOW_KEYWORDS = ("teleportation", "node_weights")
_EXTRA_KEYWORDS = {
    "infomap": _FLOW_KEYWORDS,
    **dict.fromkeys(("cnm", "similarity_clustering"), ("n_communities",)),
}
# Up to this many edges, runs gain more from going side by side than from sharing threads.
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
        self._parameters = inspect.signature(self._function).parameters
        self._extra_keywords = _EXTRA_KEYWORDS.get(self.name, ()) if self._is_ours else ()
        self._options = dict(options or {})
        self.check(self._options)

    def check(self, keywords: Mapping[str, Any]) -> None:
        takes_any = any(known.kind is known.VAR_KEYWORD for known in self._parameters.values())
        for keyword in keywords:
            if not (takes_any or keyword in self._parameters or keyword in self._extra_keywords):
                raise InputError(f"`{keyword}=` does not apply to {self.name}")

    def run(self, graph: Graph, seed: int, team: Team, **settings: Any) -> Partition | Scores:
        keywords = self._options | settings
        of_flow = {
            key: keywords[key] for key in _FLOW_KEYWORDS if key in keywords and key in self._extra_keywords
        }
        if of_flow:
            of_flow |= {"model": keywords.get("flow"), "markov_time": keywords.pop("markov_time", 1.0)}
            keywords["flow"] = mo.flow(graph, **of_flow, n_threads=team.n_threads, progress=False)
        count = keywords.get("n_communities")
        keywords = {key: value for key, value in keywords.items() if key not in self._extra_keywords}
        common = {
            "seed": seed,
            "n_threads": team.n_threads,
            "progress": relay(team) if self._is_ours else False,
        }
        found = self._function(
            graph, **{k: v for k, v in common.items() if k in self._parameters}, **keywords
        )
        if isinstance(found, Dendrogram):
            found = found.best() if count is None else found.cut(count)
        if isinstance(found, Cover):
            raise InputError(f"`method=` must put each node in one community, but {self.name} gives a Cover")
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


def relay(team: Team) -> Callable[[str, float], None]:
    """Return a `progress` for an inner call, which stops it when the study is stopped."""
    return lambda label, fraction: team.advance(team.fraction)


def seeds_from(seed: int, count: int, stream: int = 0) -> list[int]:
    seeds: list[int] = np.random.SeedSequence([seed, stream]).generate_state(count, np.uint64).tolist()
    return seeds
