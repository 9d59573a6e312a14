"""moiety communities"""

from os.path import realpath
from typing import Any

import click
import numpy as np

import moiety as mo
from moiety.cli import options
from moiety.cli.command import Command, emit, summarize
from moiety.core.errors import InputError

_METHODS = {
    "leiden": "leiden",
    "louvain": "louvain",
    "infomap": "infomap",
    "cnm": "cnm",
    "girvan-newman": "girvan_newman",
    "similarity": "similarity_clustering",
    "spectral": "spectral_clustering",
    "leaders": "leader_split",
    "percolation": "clique_percolation",
    "block-model": "block_model",
}
_TREES = ("cnm", "girvan-newman", "similarity")


@click.command(cls=Command)
@options.reads_graph
@options.output
@click.option("--method", type=click.Choice(list(_METHODS)), default="leiden", show_default=True)
@click.option("--objective", type=click.Choice(["modularity", "cpm"]), help="[default: modularity]")
@click.option("--resolution", type=float, help="Higher gives smaller communities. [default: 1]")
@click.option("--iterations", type=int, help="leiden and louvain: passes through the levels.")
@click.option("--flow", metavar="MODEL", help="infomap: the flow model, such as directed or undirdir.")
@click.option("--two-level", is_flag=True, default=None, help="infomap: no modules within modules.")
@click.option("--markov-time", type=float, help="infomap: longer gives fewer modules. [default: 1]")
@click.option("--preferred-modules", type=int, help="infomap: the number of top modules to aim for.")
@click.option("--initial", metavar="COLUMN|PATH", help="Start from a column of --nodes, or a .clu or .tree.")
@click.option("--trials", type=int, help="Independent searches; the best is kept. [default: 1]")
@click.option("--n-communities", type=int, help="How many to find. [default for a tree: its best cut]")
@click.option("--dendrogram", metavar="PATH", help="Also write the tree, as Newick (.nwk) or as a table.")
@click.option("--ties", type=click.Choice(["first", "all"]), help="girvan-newman: which tied edges go.")
@click.option("--samples", type=int, help="girvan-newman: estimate from this many sources.")
@click.option("--similarity", type=click.Choice(["jaccard", "cosine", "common", "weight"]))
@click.option("--linkage", type=click.Choice(["average", "single", "complete"]), help="For similarity.")
@click.option("--leaders", type=int, help="leaders: take this many nodes of highest degree. [default: 2]")
@click.option("--leader", multiple=True, metavar="NAME", help="leaders: name one; repeat it for each.")
@click.option("--rule", type=click.Choice(["vote", "cut"]), help="leaders: how to divide. [default: vote]")
@click.option("-k", "--k", "k", type=int, help="percolation: the size of the cliques.")
@click.option("--seed", type=int, help="[default: 0]")
@options.threads
@options.as_json
def communities(
    source: options.Source,
    output: str | None,
    dendrogram: str | None,
    leader: tuple[str, ...],
    rule: str | None,
    method: str,
    threads: int | None,
    as_json: bool,
    **given: Any,
) -> None:
    """Find the communities of the network in FILE ('-' for stdin)."""
    if dendrogram is not None and (method not in _TREES or realpath(dendrogram) == realpath(output or "-")):
        raise InputError(f"--dendrogram needs a file of its own, and one of the methods {', '.join(_TREES)}")
    if (leader or rule) and method != "leaders":
        raise InputError(f"--leader and --rule do not apply to --method {method}")
    if leader and given["leaders"] is not None:
        raise InputError("--leader and --leaders contradict each other")
    count = (
        given.pop("n_communities")
        if method in ("cnm", "similarity", "block-model")
        else given["n_communities"]
    )
    keywords = options.keywords_for(method, given, _METHODS[method])
    graph = source.read(threads, output, dendrogram)
    renamed = {
        "leaders": options.node_names(graph, leader),
        "method": rule,
        "n_blocks": count if method == "block-model" else None,
    }
    keywords |= {keyword: value for keyword, value in renamed.items() if value is not None}
    result = getattr(mo, _METHODS[method])(graph, n_threads=threads, **keywords)
    found = result if method not in _TREES else result.best() if count is None else result.cut(count)
    emit(found, output)
    if dendrogram is not None:
        emit(result, dendrogram)
    summarize(graph, as_json, {"method": method, "communities": found.n_communities} | _facts(method, found))


def _facts(method: str, found: Any) -> dict[str, Any]:
    if method == "percolation":
        return {"largest": int(found.sizes.max(initial=0))}
    facts = {} if found.objective is None else {found.objective: found.quality}
    if method == "leaders":
        return facts | {
            "leaders": np.asarray(found.leaders, object).tolist(),
            "unreached": len(found.unreached),
        }
    return facts | ({"levels": found.depth} if method == "infomap" else {})
