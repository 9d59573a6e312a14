"""The search for a hierarchy of modules (Rosvall and Bergstrom, 2011).

A module is split by finding two-level modules inside it, then modules of those for as long as that shortens
the code. Only the top level is kept, and each of its modules is split in turn. One run of the engine splits
a whole batch of modules, and batches go to different threads.
"""

from copy import copy
from dataclasses import dataclass, replace
from itertools import chain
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
_FLOW, _BOUNDARY, _SURPLUS, _TELEPORTED, _LANDING = range(5)


@dataclass(frozen=True)
class _Units:
    """Nodes or modules, with the links among those that have the same parent."""

    links: LinkGraph
    flows: Array
    """A row for each of the five entries named above."""
    parents: Positions
    physical: Positions | None = None
    is_top: bool = False


class _Split(NamedTuple):
    labels: Positions
    exits: Floats
    """Of each of the new modules."""
    is_better: Array
    """For each parent, whether its split shortens the code."""


class _Branch(NamedTuple):
    """Some whole modules of a split, as places among its units and as nodes of the graph."""

    units: _Units
    split: _Split
    kept: Positions
    nodes: Positions
    depth: int


_Found = list[tuple[int, Positions, Positions]]


class MapSearch:
    def __init__(self, flow: Flow, seed: int, team: Team) -> None:
        self._flow, self._seed, self._team, self._n_runs = flow, seed, team, 0
        self._has_all_threads = True
        self._total_flow = self._total_teleported = 0.0
        self._progress_end = 1.0
        self._batch_size = max(_LEAST_BATCH, len(flow) // _MOST_BATCHES + 1)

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
        branches = self._branches(units, split, np.arange(len(modules), dtype=np.int32), 1)
        levels, first_labels = [split.labels], [0]
        del units
        for depth, nodes, labels in self._descend(branches):
            if depth == len(levels):
                levels.append(np.full(len(modules), -1, np.int32))
                first_labels.append(0)
            levels[depth][nodes] = labels + first_labels[depth]
            first_labels[depth] += len(nodes)
        return [levels, [modules]]

    def _branches(self, units: _Units, split: _Split, nodes: Positions, depth: int) -> list[_Branch]:
        """Return the new modules that may be worth splitting, in batches, the largest first."""
        sizes = np.bincount(split.labels, split.is_better[units.parents] | (depth == 1)).astype(np.int64)
        order = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes > 2)]
        batch_of = np.full(len(sizes), _MOST_BATCHES + 1, np.uint8)
        batch_of[order] = (np.cumsum(sizes[order]) - sizes[order]) // self._batch_size
        ends = np.cumsum(np.bincount(batch_of[order], sizes[order])).astype(np.int64)
        batches = np.split(np.argsort(batch_of[split.labels], kind="stable").astype(np.int32), ends)[:-1]
        return [
            _Branch(units, split, kept, nodes[kept], depth)
            for kept in sorted(filter(len, batches), key=len, reverse=True)
        ]

    def _descend(self, branches: list[_Branch]) -> _Found:
        """Return the depth, nodes and labels of each split that pays, after the splits above it."""
        found: _Found = []
        while branches:
            # A large branch needs all the threads. A small one goes all the way down on one.
            n_large = sum(len(branch.kept) > 4 * self._batch_size for branch in branches)
            if self._has_all_threads and n_large < len(branches):
                branches.sort(key=lambda branch: -len(branch.kept))
                work = _NODE_WORK * sum(len(branch.kept) for branch in branches[n_large:])
                end = self._team.fraction if n_large else self._progress_end
                found += chain(*self._team.map(self._descend_alone, branches[n_large:], work, end))
                del branches[n_large:]
            else:
                branches += self._split_branch(branches.pop(), found)
        return found

    def _descend_alone(self, branch: _Branch, team: Team) -> _Found:
        search = copy(self)
        search._team, search._has_all_threads = team, False
        search._n_runs += int(branch.nodes[0]) + 1 << 32
        return search._descend([branch])

    def _split_branch(self, branch: _Branch, found: _Found) -> list[_Branch]:
        units, exits = self._inside(branch)
        split = self._split(units, exits, self._optimise(units, exits, None, 0, 0.2))
        if (is_split := split.is_better[units.parents]).any():
            labels = np.unique(split.labels[is_split], return_inverse=True)[1].astype(np.int32)
            found.append((branch.depth, branch.nodes[is_split], labels))
        return self._branches(units, split, branch.nodes, branch.depth + 1)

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
        return _Units(links, flows, np.zeros(n, np.int32), physical_codes(graph), is_top=True)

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
        is_large = (len(units.parents) if units.is_top else len(self._flow)) >= _LARGE
        # Refinement is blind to shared codewords, and the levels that it adds are dear with them.
        refines = not (is_large and units.is_top and codes is not None)
        # Inside modules, one pass is enough: a second gains about a tenth of a percent.
        iterations = 1 if is_large and not units.is_top else -1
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
        return _Units(units.links, flows, parents, is_top=units.is_top)

    def _rates(self, modules: _Units) -> tuple[Floats, Floats]:
        _, boundary, surplus, teleported, landing = modules.flows
        link_rates = np.maximum(boundary + surplus, 0) / 2, np.maximum(boundary - surplus, 0) / 2
        return crossing_rates(*link_rates, teleported, landing, self._total_teleported)

    def _inside(self, branch: _Branch) -> tuple[_Units, Floats]:
        """Return a branch's units, and its modules' exits."""
        units, split, kept = branch[:3]
        labels, physical = split.labels, None
        if units.physical is not None:
            # States under different parents can never share a codeword.
            pairs = labels[kept].astype(np.int64) << 32 | units.physical[kept]
            physical = np.unique(pairs, return_inverse=True)[1].astype(np.int32)
        links = units.links.inside(labels, kept, self._team)
        modules, parents = np.unique(labels[kept], return_inverse=True)
        inside = _Units(links, units.flows.take(kept, axis=1), parents.astype(np.int32), physical)
        return inside, split.exits[modules]


def _is_uniform(rates: Floats, indptr: Array) -> bool:
    linked = rates[indptr[1:] > indptr[:-1]]
    return bool(linked.min() >= (1 - 1e-12) * rates.max())


def _is_shorter(new: Floats, old: Floats, parents: Positions, scale: Floats) -> Array:
    """Return, for each parent, whether it has several children and their code is clearly shorter."""
    return (new < old - _LEAST_SAVING * scale) & (np.bincount(parents, minlength=len(old)) > 1)
