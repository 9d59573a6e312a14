"""Splits Zachary's karate club, then clusters and ranks a network of a million nodes."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

import moiety as mo


@contextmanager
def timed(step: str) -> Iterator[None]:
    started = time.perf_counter()
    yield
    print(f"  {step:<9} {time.perf_counter() - started:5.2f} s  ", end="")


def karate_club() -> None:
    club = mo.karate()
    print(f"Zachary's karate club: {club.n_nodes} members, {club.n_edges} ties")
    groups = mo.leiden(club)
    print(f"  Leiden finds {groups.n_communities} communities, with modularity {groups.quality:.4f}:")
    for community in range(groups.n_communities):
        print("   ", *groups.members(community))
    halves = mo.leiden(club, resolution=0.5)
    agreement = mo.compare(halves, club.node_data["club"]).accuracy
    print(
        f"  At resolution 0.5 it finds {halves.n_communities}, and puts {agreement * club.n_nodes:.0f} "
        f"of the {club.n_nodes} on the side that they took when the club split."
    )


def million_nodes() -> None:
    bars = sys.stderr.isatty()
    print(f"\nA Barabási-Albert network (threads: {mo.thread_count()})")
    with timed("generate"):
        graph = mo.barabasi_albert(1_000_000, 5, seed=1, progress=bars)
    print(f"{graph.n_nodes:,} nodes, {graph.n_edges:,} edges")
    with timed("Leiden"):
        partition = mo.leiden(graph, progress=bars)
    print(f"{partition.n_communities} communities, modularity {partition.quality:.4f}")
    with timed("PageRank"):
        scores = mo.pagerank(graph, progress=bars)
    print("top nodes:", ", ".join(f"{name} ({score:.2e})" for name, score in scores.top(3)))


if __name__ == "__main__":
    karate_club()
    million_nodes()
