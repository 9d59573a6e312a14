"""What a user of each peer would write to go from an edge list to a file of communities.

Usage: python scripts.py NAME EDGES OUT. The peers are spared a renumbering: to them, a gap in the ids is an
isolated node.
"""

import gzip
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any


def unpacked(path: str, scratch: Any) -> str:
    if not path.endswith(".gz"):
        return path
    with gzip.open(path) as packed:
        shutil.copyfileobj(packed, scratch)
    scratch.flush()
    return scratch.name


def networkit_script(path: str, scratch: Any, method: str, arrow: bool = False) -> Iterable[int]:
    import networkit

    if arrow:
        ends = columns(path)
        graph = networkit.GraphFromCoo(ends, int(max(ends[0].max(), ends[1].max())) + 1)
    else:
        graph = networkit.graphio.EdgeListReader("\t", 0).read(unpacked(path, scratch))
    return getattr(networkit.community, method)(graph).run().getPartition().getVector()


def igraph_script(path: str, scratch: Any) -> Iterable[int]:
    import igraph

    graph = igraph.Graph.Read_Edgelist(unpacked(path, scratch), directed=False)
    return graph.community_leiden("modularity").membership


def sknetwork_script(path: str, scratch: Any) -> Iterable[int]:
    import numpy as np
    from scipy.sparse import csr_matrix
    from sknetwork.clustering import Louvain

    sources, targets = np.loadtxt(path, np.int32, unpack=True)
    n = max(sources.max(), targets.max()) + 1
    matrix = csr_matrix((np.ones(len(sources), bool), (sources, targets)), shape=(n, n))
    return Louvain(return_probs=False, return_aggregate=False).fit_predict(matrix + matrix.T).tolist()


def columns(path: str) -> tuple[Any, Any]:
    from pyarrow import csv

    table = csv.read_csv(path, csv.ReadOptions(column_names=["a", "b"]), csv.ParseOptions(delimiter="\t"))
    return table["a"].to_numpy().astype("uint64"), table["b"].to_numpy().astype("uint64")


SCRIPTS: dict[str, Callable[[str, Any], Iterable[int]]] = {
    "NetworKit Leiden": partial(networkit_script, method="ParallelLeiden"),
    "NetworKit Leiden, Arrow reader": partial(networkit_script, method="ParallelLeiden", arrow=True),
    "NetworKit Louvain": partial(networkit_script, method="PLM"),
    "igraph Leiden": igraph_script,
    "scikit-network Louvain": sknetwork_script,
}

if __name__ == "__main__":
    with tempfile.NamedTemporaryFile() as scratch_file, open(sys.argv[3], "w") as out:
        labels = SCRIPTS[sys.argv[1]](sys.argv[2], scratch_file)
        out.write("node,community\n" + "".join([f"{node},{label}\n" for node, label in enumerate(labels)]))
