"""How a result changes with a method's parameters."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import combinations, pairwise, product
from typing import Any

import numpy as np

from moiety.core._team import Team
from moiety.core.arrays import Array, Floats, object_array, plain
from moiety.core.checks import MAX_NODES, check_integer, check_number, check_seed
from moiety.core.convert import GraphLike, borrow
from moiety.core.errors import InputError
from moiety.core.graph import Graph
from moiety.core.hierarchy import Hierarchy
from moiety.core.progress import Progress
from moiety.core.results import Partition, Scores
from moiety.core.summary import Summary
from moiety.core.threads import start_team
from moiety.quality.agreement import compare
from moiety.quality.rank_agreement import RankComparison
from moiety.studies.methods import Method, MethodLike, seeds_from

_MOST_HALVINGS = 24
_COUNTS = ("n_communities", "n_blocks", "preferred_modules")
_PER_NODE = ("initial", "node_weights", "personalization", "years", "sources", "targets", "leaders")

Result = Partition | Scores


@dataclass(frozen=True, eq=False, repr=False)
class Sweep(Summary):
    """A row for each setting of the parameters.

    Attributes
    ----------
    settings, results
        The swept keywords of each row, and the result of its first run.
    stability
        The mean NMI between the row's runs, which differ only in their seeds; NaN if there is one run.
    found
        With `wanted=`, the partition whose number of communities is nearest to it.
    """

    settings: list[dict[str, Any]]
    results: list[Result]
    stability: Floats
    found: Partition | None = None

    @cached_property
    def agreement(self) -> Floats:
        """The NMI between every two rows' partitions, or Kendall's tau between their scores."""
        table = np.ones((len(self.results),) * 2)
        for (i, a), (j, b) in combinations(enumerate(self.results), 2):
            table[i, j] = table[j, i] = _nmi(a, b) if isinstance(a, Partition) else _kendall(a, b)
        return table

    def to_dict(self) -> dict[str, Any]:
        """Return the table's columns as lists."""
        return {heading: column.tolist() for heading, column in self._columns().items()}

    def _columns(self) -> dict[str, Array]:
        first, steps = self.results[0], list(pairwise(self.results))
        columns = {key: _column([setting[key] for setting in self.settings]) for key in self.settings[0]}
        if isinstance(first, Partition):
            partitions = [result for result in self.results if isinstance(result, Partition)]
            columns["communities"] = np.array([found.n_communities for found in partitions])
            columns["quality"] = np.array([found.quality for found in partitions], np.float64)
            columns["stability"] = self.stability
            columns["nmi_to_previous"] = np.array([np.nan, *(_nmi(a, b) for a, b in steps)])
        if isinstance(first, Scores | Hierarchy):
            columns["kendall_to_previous"] = np.array([np.nan, *(_kendall(a, b) for a, b in steps)])
        return columns

    def __repr__(self) -> str:
        return f"<Sweep: {len(self.settings):,} settings of {', '.join(self.settings[0])}>"


def sweep(
    graph: GraphLike,
    method: MethodLike = "leiden",
    *,
    runs: int = 3,
    wanted: int | None = None,
    seed: int = 0,
    n_threads: int | None = None,
    progress: Progress = None,
    **ranges: Any,
) -> Sweep:
    """Run `method` at every combination of the keywords that are lists. Others are passed as they are.

    "infomap" also takes `teleportation`. A partition is found `runs` times at each setting, to see how far it
    hangs on the seed. Communities that last over a wide range, and from seed to seed, are the ones to trust.
    With `wanted`, and one list of numbers, more settings are tried between them, by halving, until one gives
    that many communities.

    >>> from moiety import karate
    >>> sweep(karate(), resolution=[0.5, 1, 2]).to_dict()["communities"]
    [2, 4, 7]
    >>> sweep(karate(), resolution=[0.1, 10], wanted=3).found.n_communities
    3
    """
    graph, seed = borrow(graph, n_threads), check_seed(seed)
    seeds = [seed, *seeds_from(seed, check_integer(runs, "runs", 1, 10**6) - 1)]
    swept = {key: [plain(item) for item in value] for key, value in ranges.items() if _is_range(key, value)}
    finder = Method(method, {key: value for key, value in ranges.items() if key not in swept})
    finder.check(swept)
    if not swept or not all(swept.values()):
        raise InputError("a sweep needs a list of values for some keyword, such as `resolution=[0.5, 1, 2]`")
    if wanted is not None:
        wanted = check_integer(wanted, "wanted", 1, MAX_NODES)
        if len(swept) > 1:
            raise InputError("`wanted=` searches along one keyword, so only one can be a list")
        swept = {key: sorted(values, key=partial(check_number, keyword=key)) for key, values in swept.items()}
    settings = [dict(zip(swept, values, strict=True)) for values in product(*swept.values())]

    def run(setting: dict[str, Any], team: Team) -> _Row:
        return _run_setting(finder, graph, setting, seeds, team)

    with start_team(n_threads, progress, "Sweep") as team:
        rows = finder.repeat(run, settings, graph, team, 1.0 if wanted is None else 0.5)
        if wanted is None:
            return Sweep(settings, [row.result for row in rows], np.array([row.stability for row in rows]))
        for _ in range(_MOST_HALVINGS):
            if (halfway := _halfway(rows, wanted)) is None:
                break
            rows.insert(halfway[0], run(halfway[1], team))
            team.advance((1 + team.fraction) / 2)
    nearest = min(rows, key=lambda row: abs(row.partition.n_communities - wanted)).partition
    stabilities = np.array([row.stability for row in rows])
    return Sweep([row.setting for row in rows], [row.result for row in rows], stabilities, nearest)


@dataclass
class _Row:
    setting: dict[str, Any]
    result: Result
    stability: float

    @property
    def partition(self) -> Partition:
        if not isinstance(self.result, Partition):
            raise InputError("`wanted=` counts communities, but the method gives scores")
        return self.result


def _run_setting(finder: Method, graph: Graph, setting: dict[str, Any], seeds: list[int], team: Team) -> _Row:
    results = [finder.run(graph, seeds[0], team, **setting)]
    if isinstance(results[0], Partition):
        results += [finder.run(graph, seed, team, **setting) for seed in seeds[1:]]
    agreements = [_nmi(a, b) for a, b in combinations(results, 2)]
    return _Row(setting, results[0], float(np.mean(agreements)) if agreements else math.nan)


def _halfway(rows: list[_Row], wanted: int) -> tuple[int, dict[str, float]] | None:
    """Return the place and the setting between two rows on either side of `wanted`, if it is still sought."""
    excess = [row.partition.n_communities - wanted for row in rows]
    for place in range(1, len(rows) if all(excess) else 0):
        if excess[place - 1] * excess[place] < 0:
            ((key, low),), high = rows[place - 1].setting.items(), *rows[place].setting.values()
            middle = math.sqrt(low * high) if low else high / 2
            middle = (low + high) // 2 if key in _COUNTS else middle
            return (place, {key: middle}) if low < middle < high else None
    return None


def _is_range(keyword: str, value: object) -> bool:
    return keyword not in _PER_NODE and isinstance(value, Iterable) and not isinstance(value, str | Mapping)


def _column(values: list[Any]) -> Array:
    return (
        np.array(values) if all(isinstance(value, int | float) for value in values) else object_array(values)
    )


def _nmi(a: Any, b: Any) -> float:
    return float(compare(a.labels, b.labels, n_threads=1).nmi)


def _kendall(a: Any, b: Any) -> float:
    return RankComparison(
        *(ranked.flow if isinstance(ranked, Hierarchy) else ranked.values for ranked in (a, b))
    ).kendall
