"""Turns the race's networks into plain arrays. Runs among the peers, whose readers and generators it uses.

Usage: python -m benchmarks.race.inputs DATA_FOLDER OUT_FOLDER
"""

import gzip
import io
import sys
import tempfile
import warnings
from collections.abc import Callable, Iterable
from functools import partial
from importlib.metadata import version
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import igraph
import networkit
import numpy as np
import scipy.io
import scipy.sparse

from benchmarks.race.jobs import GENERATED

MILLION = 10**6


class Edges(NamedTuple):
    n_nodes: int
    ends: Any
    weights: Any = None


def from_named(rows: Iterable[Any], weights: Any = None) -> Edges:
    names, ends = np.unique(np.array(list(rows)), return_inverse=True)
    return Edges(len(names), ends.reshape(-1, 2), weights)


def fields(text: str, delimiter: str | None = None, skip: int = 0) -> list[list[str]]:
    lines = [line for line in text.splitlines()[skip:] if line.strip() and line[0] not in "#%"]
    return [[field.strip() for field in line.split(delimiter)] for line in lines]


def edge_list(text: str, delimiter: str | None = None, skip: int = 0, first: int = 0) -> Edges:
    rows = [row[first:] for row in fields(text, delimiter, skip)]
    name = int if rows[0][0].isdecimal() else str
    weights = [float(row[2]) for row in rows] if len(rows[0]) > 2 else None
    return from_named(([name(row[0]), name(row[1])] for row in rows), weights)


def two_mode(text: str) -> Edges:
    return from_named([2 * int(row[0]), 2 * int(row[1]) + 1] for row in fields(text))


def cast_lists(text: str) -> Edges:
    casts = enumerate(fields(text))
    return from_named([2 * film, 2 * int(actor) + 1] for film, cast in casts for actor in cast)


def comma_paths(text: str) -> Edges:
    return from_named(step for path in fields(text, ",") for step in pairwise(path))


def counted_paths(text: str) -> Edges:
    paths = fields(text[text.lower().index("*paths") :], skip=1)
    counts = [float(path[-1]) for path in paths for _ in path[2:]]
    return from_named((step for path in paths for step in pairwise(path[:-1])), counts)


def arcs_list(text: str) -> Edges:
    # igraph takes this file for undirected, because of the empty section that ends it.
    rows = fields(text[text.lower().index("*arcslist") : text.lower().index("*edgeslist")], skip=1)
    return from_named([int(row[0]), int(target)] for row in rows for target in row[1:])


def matrix_market(text: str) -> Edges:
    matrix = scipy.sparse.triu(scipy.io.mmread(io.StringIO(text)))
    return Edges(matrix.shape[0], np.column_stack((matrix.row, matrix.col)))


def from_networkit(graph: Any) -> Edges:
    return Edges(graph.numberOfNodes(), np.array(list(graph.iterEdges())))


def with_peer(text: str, kind: str) -> Edges:
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        path = Path(folder, "graph")
        path.write_text(text, "latin-1")
        if kind == "metis":
            return from_networkit(networkit.readGraph(str(path), networkit.Format.METIS))
        graph = igraph.Graph.Read(str(path), kind)
    weights = [graph.es[key] for key in ("weight", "value") if key in graph.es.attributes()]
    return Edges(graph.vcount(), graph.get_edgelist(), *weights[:1])


# A file's reader, by the first pattern that matches it. Files that match none hold no network.
READERS: dict[str, Callable[[str], Edges]] = {
    "*.gml*": partial(with_peer, kind="gml"),
    "*.graphml": partial(with_peer, kind="graphml"),
    "*.graph*": partial(with_peer, kind="metis"),
    "*.mtx*": matrix_market,
    "*_paths.net.gz": counted_paths,
    "*.ngram.gz": comma_paths,
    "*_multiplex.edges": partial(edge_list, first=1),
    "web-NotreDame*": arcs_list,
    "karate_weighted.net": edge_list,
    "*.net*": partial(with_peer, kind="pajek"),
    "actor_movies*": cast_lists,
    "crime_bipartite*": two_mode,
    "flavor_ingr_comp*": two_mode,
    "flavor_backbone*": partial(edge_list, delimiter=",", skip=1),
    "tube*": partial(edge_list, delimiter=";"),
    "ca-CondMat*": partial(edge_list, skip=1),
    **dict.fromkeys(
        ["*.txt.gz", "*.tsv.gz", "*.konect.gz", "*.cites", "ca-GrQc*", "email-Eu-core.txt", "*citations.tsv"],
        edge_list,
    ),
}


def barabasi_albert() -> Edges:
    return from_networkit(networkit.generators.BarabasiAlbertGenerator(5, MILLION).generate())


def lfr(n_nodes: int) -> Edges:
    generator = networkit.generators.LFRGenerator(n_nodes)
    generator.generatePowerlawDegreeSequence(15, 100, -2)
    generator.generatePowerlawCommunitySizeSequence(20, 1000, -1)
    generator.setMu(0.3)
    return from_networkit(generator.generate())


def save(path: Path, edges: Edges, **more: Any) -> None:
    """Store the distinct arcs, and the distinct edges that they make without direction."""
    ends, n = np.asarray(edges.ends, np.int64), edges.n_nodes
    arrays = {"n_nodes": n, **more}
    for kind, pairs in (("arcs", ends), ("edges", np.sort(ends, axis=1))):
        keys, places = np.unique(pairs[:, 0] * n + pairs[:, 1], return_inverse=True)
        arrays[kind] = np.column_stack(np.divmod(keys, n))
        if edges.weights is not None:
            arrays[f"{kind}_weights"] = np.bincount(places, edges.weights)
    np.savez(path, **arrays)


def save_second_order(path: Path, content: bytes) -> None:
    """Store the network of (previous, current) states, with each one's physical node."""
    paths = fields(content.decode("latin-1"), ",")
    triples = [step for nodes in paths for step in zip(nodes, nodes[1:], nodes[2:], strict=False)]
    names, steps = np.unique(triples, return_inverse=True)
    steps, n = steps.reshape(-1, 3), len(names)
    states, ends = np.unique(steps[:, :2] * n + steps[:, 1:], return_inverse=True)
    save(path, Edges(len(states), ends.reshape(-1, 2), np.ones(len(steps))), physical=states % n)


def main(data: Path, out: Path) -> None:
    out.mkdir(parents=True, exist_ok=True)
    peers = Path(__file__).with_name("requirements.txt").read_text().split()
    print(", ".join(f"{peer} {version(peer)}" for peer in peers))
    networkit.setNumberOfThreads(1)
    generated = {
        "ba1m": barabasi_albert,
        "lfr1m": partial(lfr, MILLION),
        "lfr100k": partial(lfr, MILLION // 10),
    }
    for name, generate in generated.items():
        if not (out / f"{name}.npz").exists():
            print(f"generating {name}", file=sys.stderr)
            networkit.setSeed(1, False)
            edges = generate()
            np.savetxt(out / f"{name}.txt", edges.ends, "%d", "\t")
            save(out / f"{name}.npz", edges)
    for name, make in GENERATED.items():
        if not (out / f"{name}.npz").exists():
            save(out / f"{name}.npz", Edges(*make()[:3]))
    for path in sorted(data.glob("*")):
        reader = next((reader for pattern, reader in READERS.items() if path.match(pattern)), None)
        target = out / f"{path.name.split('.')[0]}.npz"
        if reader and not target.exists():
            print(f"converting {path.name}", file=sys.stderr)
            content = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
            save(target, reader(content.decode("latin-1")))
    if (data / "wikispeedia.ngram.gz").exists() and not (out / "wikispeedia-2.npz").exists():
        save_second_order(
            out / "wikispeedia-2.npz", gzip.decompress((data / "wikispeedia.ngram.gz").read_bytes())
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
