"""Citation networks in order of time."""

import math

import numpy as np

from moiety.core.adjacency import Adjacency
from moiety.core.arrays import Array
from moiety.core.checks import MAX_NODES, check_integer, check_probability, seed_or_new
from moiety.core.graph import Graph
from moiety.core.names import Names
from moiety.core.progress import Progress
from moiety.core.report import Report
from moiety.core.threads import start_team

_BLOCK_CITATIONS = 1 << 20


def citation_network(
    n: int,
    m: int,
    *,
    topic_size: int = 500,
    mixing: float = 0.2,
    seed: int | None = None,
    n_threads: int | None = None,
    progress: Progress = None,
) -> Graph:
    """Generate `n` papers that each cite about `m` earlier ones, in O(nm) time. The graph is acyclic.

    Papers take turns among topics of `topic_size`, and topics make up fields. A share `mixing` of citations
    leaves the topic, and that share of those leaves the field. Recent papers are cited more, and a few
    landmarks far more. A paper that draws one reference twice cites it once, so there are somewhat fewer than
    nm arcs. `node_data` has `topic`, `field` and `year`, which runs from 1970 to 2020.

    >>> citation_network(1000, 5, seed=1).directed
    True
    """
    n, m = check_integer(n, "n", 2, MAX_NODES), check_integer(m, "m", 1, 10**6)
    n_topics = max(n // check_integer(topic_size, "topic_size", 2, MAX_NODES), 1)
    mixing = check_probability(mixing, "mixing")
    seed, field_size = seed_or_new(seed), math.isqrt(n_topics)
    random, block = np.random.default_rng(seed), max(_BLOCK_CITATIONS // m, 1)
    # The first paper of each topic has nothing before it.
    sources = np.repeat(np.arange(n_topics, n, dtype=np.int32), m)
    targets = np.empty_like(sources)
    with start_team(n_threads, progress, "Generating") as team:
        for first in range(0, len(sources), block * m):
            turns, topics = np.divmod(sources[first : first + block * m], n_topics)
            kinds, places, ages, fame = random.random((4, len(turns)))
            field_starts = topics - topics % field_size
            in_field = field_starts + places * np.minimum(field_size, n_topics - field_starts)
            topics = np.where(
                kinds < mixing, np.where(kinds < mixing**2, places * n_topics, in_field), topics
            )
            cited = (np.sqrt(ages) * turns).astype(np.int32)
            # Rounding down to a power of two, drawn with a heavy tail, makes the landmarks.
            cited &= -1 << np.minimum(-np.log(1 - fame) * 0.7, 30).astype(np.int32)
            targets[first : first + block * m] = cited * n_topics + topics.astype(np.int32)
            team.advance(0.8 * first / len(sources))
        adjacency = Adjacency.from_edges(sources, targets, None, n, team, mirror=False)
    topics = np.arange(n, dtype=np.int32) % n_topics
    node_data: dict[str, Array] = {
        "topic": topics,
        "field": topics // field_size,
        "year": np.linspace(1970, 2020, n),
    }
    return Graph(adjacency, Names(n), True, Report(seed=seed), node_data)
