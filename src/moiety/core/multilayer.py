"""Networks in layers, between which a walker can switch."""

from collections.abc import Hashable, Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from moiety.core.adjacency import Adjacency
from moiety.core.arrays import Array, Floats, object_array
from moiety.core.checks import MAX_NODES, check_integer, check_probability
from moiety.core.convert import GraphLike, borrow
from moiety.core.errors import InputError
from moiety.core.graph import Graph
from moiety.core.names import Names, file_ids, name_array
from moiety.core.numbering import number_names
from moiety.core.threads import start_team


class StateLinks(NamedTuple):
    """Weighted arcs between states, each of which is a layer's number << 32 | a node's position."""

    sources: Array
    targets: Array
    weights: Floats

    def both_ways(self) -> "StateLinks":
        back = self.sources != self.targets
        reverse = self.targets[back], self.sources[back], self.weights[back]
        return StateLinks(*map(np.concatenate, zip(self, reverse, strict=True)))


def multilayer_network(
    layers: Iterable[GraphLike] | Mapping[Hashable, GraphLike],
    relax_rate: float = 0.15,
    *,
    relax_limit: int | None = None,
) -> Graph:
    """Join layers, whose nodes are matched by name, into one directed network of states.

    A state is a (node, layer) pair; a layer is a key of the mapping, or a position. With probability
    `relax_rate` the walker follows any of its node's links in any layer, or in those at most `relax_limit`
    places away (De Domenico, Lancichinetti, Arenas and Rosvall, 2015). The result has a link for each link
    of a node in each of that node's layers.
    """
    if not isinstance(layers, Iterable):
        raise InputError(f"`layers=` must be a list or mapping of graphs, not {layers!r}")
    keyed = dict(layers) if isinstance(layers, Mapping) else dict(enumerate(layers))
    graphs = [borrow(layer, None) for layer in keyed.values()]
    if not any(graph.n_edges for graph in graphs):
        raise InputError("a multilayer network needs at least one layer with an edge")
    positions, names = number_names(name_array([name for graph in graphs for name in graph.names.tolist()]))
    parts = []
    for layer, (graph, nodes) in enumerate(
        zip(
            graphs,
            np.split(positions, np.cumsum([graph.n_nodes for graph in graphs[:-1]], dtype=int)),
            strict=True,
        )
    ):
        states = layer << 32 | nodes.astype(np.int64)
        weights = np.ones(len(graph.indices)) if graph.weights is None else graph.weights
        parts.append(StateLinks(states[graph._adjacency.sources()], states[graph.indices], weights))
    within = StateLinks(*map(np.concatenate, zip(*parts, strict=True)))
    states, adjacency = join_layers(within, None, relax_rate, relax_limit)
    return state_graph(states, adjacency, names, list(keyed), directed=True)


def join_layers(
    within: StateLinks, couplings: StateLinks | None, relax_rate: float, relax_limit: int | None
) -> tuple[Array, Adjacency]:
    """Return the states and their links. `couplings`, between a node's own states, replace relaxation."""
    from scipy import sparse

    relax_rate = check_probability(relax_rate, "relax_rate")
    limit = MAX_NODES if relax_limit is None else check_integer(relax_limit, "relax_limit", 0, MAX_NODES)
    given = [within] if couplings is None else [within, couplings]
    states = np.unique(np.concatenate([ends for links in given for ends in links[:2]]))
    n = len(states)
    links, *coupled = (
        sparse.csr_array((part.weights, np.searchsorted(states, part[:2])), shape=(n, n)) for part in given
    )
    strengths = links.sum(1)
    inverse = sparse.diags_array(np.divide(1, strengths, out=np.zeros(n), where=strengths > 0))
    if coupled:
        mixing = sparse.eye_array(n) + coupled[0] @ inverse
    else:
        # In order of node and then layer, the states within reach of one are a run.
        turned = (states & 0xFFFFFFFF) << 32 | states >> 32
        order = np.argsort(turned)
        lows = np.searchsorted(turned[order], turned - np.minimum(states >> 32, limit))
        sizes = np.searchsorted(turned[order], turned + limit, "right") - lows
        ends = np.cumsum(sizes)
        reached = order[np.repeat(lows + sizes - ends, sizes) + np.arange(sizes.sum())]
        reach = sparse.csr_array((np.ones(len(reached)), reached, np.r_[0, ends]), shape=(n, n))
        totals = reach @ strengths
        relaxing = sparse.diags_array(np.divide(relax_rate, totals, out=np.zeros(n), where=totals > 0))
        mixing = (1 - relax_rate) * inverse + relaxing @ reach
    joined = (mixing @ links).tocoo()
    return states, Adjacency.from_edges(joined.row, joined.col, joined.data, n, start_team(), mirror=False)


def state_graph(states: Array, adjacency: Adjacency, names: Names, layers: Any, *, directed: bool) -> Graph:
    """`layers` gives the name of each layer's number."""
    nodes = (states & 0xFFFFFFFF).astype(np.int32)
    layer_names = [layers[layer] for layer in (states >> 32).tolist()]
    pairs = object_array(list(zip(names.values[nodes].tolist(), layer_names, strict=True)))
    given = name_array(layer_names)
    layer_ids = given if given.dtype != object and given.min() >= 0 else (states >> 32) + 1
    node_data = {"layer": given, "layer_id": layer_ids, "node_id": file_ids(names.values)[nodes]}
    return Graph(adjacency, Names.of(pairs), directed, None, node_data, physical=(names, nodes))
