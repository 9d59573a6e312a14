"""The search for a hierarchy of modules (Rosvall and Bergstrom, 2011).

A module is split by finding two-level modules inside it, then modules of those for as long as that shortens
the code. Only the top level is kept, and each of its modules is split in turn. One run of the engine splits
a whole batch of modules, and batches go to different threads.
"""

from copy import copy
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from moiety.communities._engine import Engine
from moiety.communities._link_graph import LinkGraph
from moiety.communities._map_equation import MapEquation
from moiety.communities._shared_codes import SharedCodes
from moiety.core._labels import number_by_size
from moiety.core._team import Team
from moiety.core.adjacency import Adjacency
from moiety.core.arrays import Array, Floats, Positions
from moiety.core.flow import Flow, crossing_rates
from moiety.quality.map_equation import codebook_lengths, physical_codes, shared_flows

# A split must shorten its module's code by this share, which is above the rounding of link weights.
_LEAST_SAVING = 1e-6
_LARGE = 20_000
_LEAST_BATCH = 4096
_MOST_BATCHES = 64
_NODE_WORK = 1024
_ODD = 0x9E3779B97F4A7C15
_FLOW, _BOUNDARY, _SURPLUS, _TELEPORTED, _LANDING = range(5)


@dataclass(frozen=True)
class _Units:
    """Nodes or modules, with the links among those that have the same parent."""

    links: LinkGraph
    flows: Array
    """A row for each of the five entries named above."""
    parents: Positions
    physical: Positions | None = None


class _Split(NamedTuple):
    labels: Positions
    exits: Floats
    """Of each of the new modules."""
    is_better: Array
    """For each parent, whether its split shortens the code."""


class MapSearch:
    def __init__(self, flow: Flow, seed: int, team: Team) -> None:
        self._flow, self._seed, self._team, self._n_runs = flow, seed, team, 0
        self._is_root = True
        self._total_flow = self._total_teleported = 0.0
        self._progress_end, self._batch_size = 1.0, _LEAST_BATCH

    def trial(
        self, initial: Positions | None, two_level: bool, n_preferred: int, progress_end: float
    ) -> list[list[Positions]]:
        """Return candidate hierarchies, each as its levels' labels, with -1 where a branch has ended."""
        units, exits, self._progress_end = self._nodes(), np.zeros(1), progress_end
        modules = self._optimise(units, exits, initial, 0, 1.0 if two_level else 0.3)
        if n_preferred:
            # Merging suits too many modules. Too few would be mended with lone nodes, so start afresh.
            start = modules if modules.max() + 1 >= n_preferred else None
            modules = self._optimise(units, exits, start, n_preferred, 0.3)
        if two_level:
            return [[modules]]
        split = self._split(units, exits, modules, with_supers=not n_preferred)
        self._batch_size = max(_LEAST_BATCH, len(modules) // _MOST_BATCHES)
        return [[split.labels, *self._levels_below(units, split, np.ones(len(modules), bool))], [modules]]

    def _levels_below(self, units: _Units, split: _Split, splittable: Array) -> list[Positions]:
        """Split the modules in batches. A small batch goes all the way down on one thread."""
        sizes = np.bincount(split.labels, splittable).astype(np.int64)
        sizes[sizes <= 2] = 0
        batches = _batches(split.labels, sizes, self._batch_size)

        def descend(kept: Positions, team: Team) -> list[Positions]:
            search = copy(self)
            search._team, search._is_root = team, False
            search._seed = (self._seed * _ODD + (int(kept[0]) + 1 << 20) + self._n_runs) % 2**64
            search._progress_end = self._progress_end - (self._progress_end - team.fraction) / 2
            inside, exits = search._inside(units, split, kept)
            lower = search._split(inside, exits, search._optimise(inside, exits, None, 0, 0.4))
            is_better = lower.is_better[inside.parents]
            if not is_better.any():
                return []
            return [np.where(is_better, lower.labels, -1), *search._levels_below(inside, lower, is_better)]

        n_large = sum(len(kept) > max(4 * self._batch_size, sizes.sum() // 2) for kept in batches)
        found = [descend(kept, self._team) for kept in batches[:n_large]]
        work = _NODE_WORK * int(sizes.sum())
        found += self._team.map(descend, batches[n_large:], work, self._progress_end)
        levels = [np.full(len(splittable), -1, np.int32) for _ in range(max(map(len, found), default=0))]
        first_label = 0
        for kept, branch in zip(batches, found, strict=True):
            for level, labels in zip(levels, branch, strict=False):
                level[kept] = np.where(labels < 0, -1, labels + first_label)
            first_label += len(kept)
        return levels

    def _nodes(self) -> _Units:
        """Express the flow in the unit of the engine's link weights."""
        flow, graph, team = self._flow, self._flow._graph, self._team
        arcs, n = graph._adjacency, graph.n_nodes
        if not graph.directed and flow._rates.max() > 0 and _is_uniform(flow._rates, graph.indptr):
            # The graph's own weights serve, so an unweighted graph needs none.
            links, unit = LinkGraph.of_rows(arcs.rows, arcs.rows.scale, team), 2 * flow._rates.max()
        else:
            sources, unit = arcs.sources(), 1 / max(len(arcs.indices), 1)
            along = flow._arc_flow(sources, slice(None))
            along *= (2 if flow._mirrored else 1) / unit
            both = Adjacency.from_edges(sources, arcs.indices, along, n, team, mirror=True)
            del sources, along
            links = LinkGraph.of_rows(both.rows, 1.0, team)
            del both
        exits, entries = flow._link_boundaries(np.arange(n, dtype=np.int32), n, team)
        flows = np.zeros((5, n))
        flows[:_TELEPORTED] = flow.values / unit, (exits + entries) / unit, (exits - entries) / unit
        if flow.teleported is not None:
            flows[_TELEPORTED], flows[_LANDING] = flow.teleported / unit, flow.landing
        self._total_flow, self._total_teleported = 1 / unit, flows[_TELEPORTED].sum()
        return _Units(links, flows, np.zeros(n, np.int32), physical_codes(graph))

    def _optimise(
        self, units: _Units, exits: Floats, initial: Positions | None, n_preferred: int, share: float
    ) -> Positions:
        """Return the best two-level modules under each parent, without gaps in their labels."""
        team, codes = self._team, None
        if units.physical is not None:
            codes = SharedCodes(units.physical, units.physical.max() + 1, units.flows[_FLOW])
        objective = MapEquation(
            units.flows,
            units.parents,
            exits,
            self._total_teleported,
            self._total_flow,
            codes,
            n_preferred,
            team.n_threads,
        )
        self._n_runs += 1
        end = team.fraction + share * (self._progress_end - team.fraction)
        is_root = self._is_root
        is_large = (len(units.parents) if is_root else self._flow._graph.n_nodes) >= _LARGE
        # Refinement is blind to shared codewords, and the levels that it adds are dear with them.
        refines = not (is_large and is_root and codes is not None)
        # Inside modules, one pass is enough: a second gains about a tenth of a percent.
        iterations = 1 if is_large and not is_root else -1
        engine = Engine(units.links, objective, refines, team)
        labels = engine.search(initial, iterations, self._seed, self._n_runs, end)
        number_by_size(labels)
        return labels

    def _split(self, units: _Units, exits: Floats, labels: Positions, with_supers: bool = True) -> _Split:
        """Group two-level modules upwards while that pays, and return the top level."""
        n_parents = len(exits)
        flat = codebook_lengths(exits, *shared_flows(units.parents, units.flows[_FLOW], units.physical))
        modules = self._merged(units, labels)
        module_exits, entries = self._rates(modules)
        leaves = codebook_lengths(module_exits, *shared_flows(labels, units.flows[_FLOW], units.physical))
        below: Array = np.bincount(modules.parents, leaves, n_parents)
        index = codebook_lengths(exits, modules.parents, entries)
        grouping = labels
        while with_supers and np.bincount(modules.parents).max() > 2:
            modules = replace(modules, links=modules.links.contracted(grouping, self._team))
            modules.flows[_FLOW] = entries
            grouping = self._optimise(modules, exits, None, 0, 0.02)
            supers = self._merged(modules, grouping)
            super_exits, super_entries = self._rates(supers)
            middle = np.bincount(supers.parents, codebook_lengths(super_exits, grouping, entries), n_parents)
            upper = codebook_lengths(exits, supers.parents, super_entries)
            is_better = _is_shorter(middle + upper, index, supers.parents, flat)
            if not is_better.any():
                break
            below, index = below + is_better * middle, np.where(is_better, upper, index)
            alone = len(grouping) + np.arange(len(grouping))
            chosen = np.where(is_better[modules.parents], grouping, alone)
            grouping = np.unique(chosen, return_inverse=True)[1].astype(np.int32)
            modules, labels = self._merged(modules, grouping), grouping[labels]
            module_exits, entries = self._rates(modules)
        return _Split(labels, module_exits, _is_shorter(below + index, flat, modules.parents, flat))

    def _merged(self, units: _Units, labels: Positions) -> _Units:
        """Add up each module's flows. The links are still the units', until they are contracted."""
        n_modules = labels.max() + 1
        flows = np.array([np.bincount(labels, row, n_modules) for row in units.flows])
        flows[_BOUNDARY] -= np.bincount(labels, units.links.inner_weights(labels, self._team), n_modules)
        parents = np.empty(n_modules, np.int32)
        parents[labels] = units.parents
        return _Units(units.links, flows, parents)

    def _rates(self, modules: _Units) -> tuple[Floats, Floats]:
        _, boundary, surplus, teleported, landing = modules.flows
        link_rates = np.maximum(boundary + surplus, 0) / 2, np.maximum(boundary - surplus, 0) / 2
        return crossing_rates(*link_rates, teleported, landing, self._total_teleported)

    def _inside(self, units: _Units, split: _Split, kept: Positions) -> tuple[_Units, Floats]:
        """Return the units of some whole modules, and those modules' exits."""
        labels, physical = split.labels, None
        if units.physical is not None:
            # States under different parents can never share a codeword.
            pairs = labels[kept].astype(np.int64) << 32 | units.physical[kept]
            physical = np.unique(pairs, return_inverse=True)[1].astype(np.int32)
        links = units.links.inside(labels, kept, self._team)
        modules, parents = np.unique(labels[kept], return_inverse=True)
        inside = _Units(links, units.flows.take(kept, axis=1), parents.astype(np.int32), physical)
        return inside, split.exits[modules]


def _batches(labels: Positions, sizes: Array, batch_size: int) -> list[Positions]:
    """Return the nodes of the modules whose size is not 0, in batches of whole modules, the largest first."""
    order = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]
    batch_of = np.full(len(sizes), 2**16 - 1, np.uint16)
    batch_of[order] = (np.cumsum(sizes[order]) - sizes[order]) // batch_size
    nodes = np.argsort(batch_of[labels], kind="stable")[: sizes.sum()].astype(np.int32)
    ends = np.cumsum(np.bincount(batch_of[order], sizes[order])).astype(np.int64)
    return sorted(filter(len, np.split(nodes, ends)), key=len, reverse=True)


def _is_uniform(rates: Floats, indptr: Array) -> bool:
    linked = rates[indptr[1:] > indptr[:-1]]
    return bool(linked.min() >= (1 - 1e-12) * rates.max())


def _is_shorter(new: Floats, old: Floats, parents: Positions, scale: Floats) -> Array:
    """Return, for each parent, whether it has several children and their code is clearly shorter."""
    return (new < old - _LEAST_SAVING * scale) & (np.bincount(parents, minlength=len(old)) > 1)
