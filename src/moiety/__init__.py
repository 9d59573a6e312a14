"""Fast, repeatable community detection and node ranking for networks."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

# A name is imported on first use, so that a program pays only for what it calls.
_NAMES_BY_MODULE = {
    "core.convert": ["as_graph"],
    "core.errors": ["ConvergenceError", "InputError"],
    "core.graph": ["Graph"],
    "core.report": ["Report"],
    "core.results": ["Partition", "Scores"],
    "core.threads": ["thread_count"],
    "io.files": ["read", "write"],
    "generators.preferential": ["barabasi_albert"],
    "generators.zachary": ["karate"],
    "structure.connectivity": ["components"],
    "ranking.citations": ["JournalScores", "alef", "citerank", "eigenfactor"],
    "ranking.flows": ["Flow", "flow"],
    "ranking.walks": ["pagerank"],
    "quality.agreement": ["Comparison", "compare"],
    "quality.objectives": ["modularity"],
    "communities.multilevel": ["leiden", "louvain"],
}
_MODULE_OF = {name: module for module, names in _NAMES_BY_MODULE.items() for name in names}

if TYPE_CHECKING:
    from moiety.communities.multilevel import leiden as leiden
    from moiety.communities.multilevel import louvain as louvain
    from moiety.core.convert import as_graph as as_graph
    from moiety.core.errors import ConvergenceError as ConvergenceError
    from moiety.core.errors import InputError as InputError
    from moiety.core.graph import Graph as Graph
    from moiety.core.report import Report as Report
    from moiety.core.results import Partition as Partition
    from moiety.core.results import Scores as Scores
    from moiety.core.threads import thread_count as thread_count
    from moiety.generators.preferential import barabasi_albert as barabasi_albert
    from moiety.generators.zachary import karate as karate
    from moiety.io.files import read as read
    from moiety.io.files import write as write
    from moiety.quality.agreement import Comparison as Comparison
    from moiety.quality.agreement import compare as compare
    from moiety.quality.objectives import modularity as modularity
    from moiety.ranking.citations import JournalScores as JournalScores
    from moiety.ranking.citations import alef as alef
    from moiety.ranking.citations import citerank as citerank
    from moiety.ranking.citations import eigenfactor as eigenfactor
    from moiety.ranking.flows import Flow as Flow
    from moiety.ranking.flows import flow as flow
    from moiety.ranking.walks import pagerank as pagerank
    from moiety.structure.connectivity import components as components
else:
    __all__ = sorted(_MODULE_OF)

    def __getattr__(name: str) -> Any:
        if name not in _MODULE_OF:
            raise AttributeError(f"module 'moiety' has no attribute {name!r}")
        value = globals()[name] = getattr(import_module(f"moiety.{_MODULE_OF[name]}"), name)
        return value

    def __dir__() -> list[str]:
        return sorted({*globals(), *_MODULE_OF})
