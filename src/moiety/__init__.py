"""Fast, repeatable community detection and node ranking for networks."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

# A name is imported on first use, so that a program pays only for what it calls.
_NAMES_BY_MODULE = {
    "core.convert": ["as_graph"],
    "core.cover": ["Cover"],
    "core.cut": ["Cut"],
    "core.dendrogram": ["Dendrogram"],
    "core.errors": ["ConvergenceError", "InputError"],
    "core.flow": ["Flow"],
    "core.graph": ["Graph"],
    "core.hierarchy": ["Hierarchy"],
    "core.memory": ["memory_network"],
    "core.multilayer": ["multilayer_network"],
    "core.path_scores": ["EdgeScores", "PathScores"],
    "core.paths": ["Paths"],
    "core.report": ["Report"],
    "core.results": ["Partition", "Scores"],
    "core.threads": ["thread_count"],
    "io.path_files": ["read_paths"],
    "io.reading": ["read"],
    "io.result_files": ["read_result"],
    "io.writing": ["write"],
    "generators.citations": ["citation_network"],
    "generators.configuration": ["configuration_model"],
    "generators.lfr": ["lfr"],
    "generators.planted": ["planted_blocks"],
    "generators.preferential": ["barabasi_albert"],
    "generators.rewiring": ["rewire"],
    "generators.zachary": ["karate"],
    "structure.cliques": ["count_cliques", "iter_cliques", "max_clique", "maximal_cliques"],
    "structure.connectivity": ["components"],
    "structure.cores": ["core_numbers", "degree_scores", "k_core"],
    "structure.degrees": ["DegreeBins", "DegreeDistribution", "degree_distribution"],
    "structure.power_law": ["PowerLawFit", "fit_power_law"],
    "structure.projection": ["project"],
    "structure.rival_laws": ["LikelihoodRatio"],
    "ranking.betweenness": ["betweenness", "edge_betweenness"],
    "ranking.citations": ["JournalScores", "alef", "citerank", "eigenfactor"],
    "ranking.flows": ["flow"],
    "ranking.walks": ["pagerank"],
    "quality.agreement": ["Comparison", "compare"],
    "quality.boundaries": ["conductance", "normalized_cut", "ratio_cut"],
    "quality.cover_agreement": ["CoverComparison"],
    "quality.description": ["Description", "describe"],
    "quality.map_equation": ["codelength"],
    "quality.objectives": ["modularity"],
    "quality.rank_agreement": ["RankComparison"],
    "cuts.bisection": ["SpectralCut", "spectral_bisection"],
    "cuts.clustering": ["spectral_clustering"],
    "cuts.expansion": ["Expansions", "expand_seeds"],
    "cuts.maximum_flow": ["max_flow"],
    "cuts.minimum_cut": ["min_cut"],
    "cuts.profile": ["Profile", "community_profile"],
    "communities.blocks": ["block_model", "description_length"],
    "communities.dendrograms": ["cnm", "girvan_newman", "similarity_clustering"],
    "communities.flow_modules": ["infomap"],
    "communities.leaders": ["LeaderSplit", "leader_split"],
    "communities.multilevel": ["leiden", "louvain"],
    "communities.percolation": ["clique_percolation"],
    "studies.bootstrap": ["Significance", "significance"],
    "studies.consensus": ["consensus"],
    "studies.link_prediction": ["Links", "predict_links"],
    "studies.null_model": ["ModularityTest", "modularity_test"],
    "studies.recommendation": ["Recommendations", "recommend"],
    "studies.sweeps": ["Sweep", "sweep"],
}
_MODULE_OF = {name: module for module, names in _NAMES_BY_MODULE.items() for name in names}

if TYPE_CHECKING:
    from moiety.communities.blocks import block_model as block_model
    from moiety.communities.blocks import description_length as description_length
    from moiety.communities.dendrograms import cnm as cnm
    from moiety.communities.dendrograms import girvan_newman as girvan_newman
    from moiety.communities.dendrograms import similarity_clustering as similarity_clustering
    from moiety.communities.flow_modules import infomap as infomap
    from moiety.communities.leaders import LeaderSplit as LeaderSplit
    from moiety.communities.leaders import leader_split as leader_split
    from moiety.communities.multilevel import leiden as leiden
    from moiety.communities.multilevel import louvain as louvain
    from moiety.communities.percolation import clique_percolation as clique_percolation
    from moiety.core.convert import as_graph as as_graph
    from moiety.core.cover import Cover as Cover
    from moiety.core.cut import Cut as Cut
    from moiety.core.dendrogram import Dendrogram as Dendrogram
    from moiety.core.errors import ConvergenceError as ConvergenceError
    from moiety.core.errors import InputError as InputError
    from moiety.core.flow import Flow as Flow
    from moiety.core.graph import Graph as Graph
    from moiety.core.hierarchy import Hierarchy as Hierarchy
    from moiety.core.memory import memory_network as memory_network
    from moiety.core.multilayer import multilayer_network as multilayer_network
    from moiety.core.path_scores import EdgeScores as EdgeScores
    from moiety.core.path_scores import PathScores as PathScores
    from moiety.core.paths import Paths as Paths
    from moiety.core.report import Report as Report
    from moiety.core.results import Partition as Partition
    from moiety.core.results import Scores as Scores
    from moiety.core.threads import thread_count as thread_count
    from moiety.cuts.bisection import SpectralCut as SpectralCut
    from moiety.cuts.bisection import spectral_bisection as spectral_bisection
    from moiety.cuts.clustering import spectral_clustering as spectral_clustering
    from moiety.cuts.expansion import Expansions as Expansions
    from moiety.cuts.expansion import expand_seeds as expand_seeds
    from moiety.cuts.maximum_flow import max_flow as max_flow
    from moiety.cuts.minimum_cut import min_cut as min_cut
    from moiety.cuts.profile import Profile as Profile
    from moiety.cuts.profile import community_profile as community_profile
    from moiety.generators.citations import citation_network as citation_network
    from moiety.generators.configuration import configuration_model as configuration_model
    from moiety.generators.lfr import lfr as lfr
    from moiety.generators.planted import planted_blocks as planted_blocks
    from moiety.generators.preferential import barabasi_albert as barabasi_albert
    from moiety.generators.rewiring import rewire as rewire
    from moiety.generators.zachary import karate as karate
    from moiety.io.path_files import read_paths as read_paths
    from moiety.io.reading import read as read
    from moiety.io.result_files import read_result as read_result
    from moiety.io.writing import write as write
    from moiety.quality.agreement import Comparison as Comparison
    from moiety.quality.agreement import compare as compare
    from moiety.quality.boundaries import conductance as conductance
    from moiety.quality.boundaries import normalized_cut as normalized_cut
    from moiety.quality.boundaries import ratio_cut as ratio_cut
    from moiety.quality.cover_agreement import CoverComparison as CoverComparison
    from moiety.quality.description import Description as Description
    from moiety.quality.description import describe as describe
    from moiety.quality.map_equation import codelength as codelength
    from moiety.quality.objectives import modularity as modularity
    from moiety.quality.rank_agreement import RankComparison as RankComparison
    from moiety.ranking.betweenness import betweenness as betweenness
    from moiety.ranking.betweenness import edge_betweenness as edge_betweenness
    from moiety.ranking.citations import JournalScores as JournalScores
    from moiety.ranking.citations import alef as alef
    from moiety.ranking.citations import citerank as citerank
    from moiety.ranking.citations import eigenfactor as eigenfactor
    from moiety.ranking.flows import flow as flow
    from moiety.ranking.walks import pagerank as pagerank
    from moiety.structure.cliques import count_cliques as count_cliques
    from moiety.structure.cliques import iter_cliques as iter_cliques
    from moiety.structure.cliques import max_clique as max_clique
    from moiety.structure.cliques import maximal_cliques as maximal_cliques
    from moiety.structure.connectivity import components as components
    from moiety.structure.cores import core_numbers as core_numbers
    from moiety.structure.cores import degree_scores as degree_scores
    from moiety.structure.cores import k_core as k_core
    from moiety.structure.degrees import DegreeBins as DegreeBins
    from moiety.structure.degrees import DegreeDistribution as DegreeDistribution
    from moiety.structure.degrees import degree_distribution as degree_distribution
    from moiety.structure.power_law import PowerLawFit as PowerLawFit
    from moiety.structure.power_law import fit_power_law as fit_power_law
    from moiety.structure.projection import project as project
    from moiety.structure.rival_laws import LikelihoodRatio as LikelihoodRatio
    from moiety.studies.bootstrap import Significance as Significance
    from moiety.studies.bootstrap import significance as significance
    from moiety.studies.consensus import consensus as consensus
    from moiety.studies.link_prediction import Links as Links
    from moiety.studies.link_prediction import predict_links as predict_links
    from moiety.studies.null_model import ModularityTest as ModularityTest
    from moiety.studies.null_model import modularity_test as modularity_test
    from moiety.studies.recommendation import Recommendations as Recommendations
    from moiety.studies.recommendation import recommend as recommend
    from moiety.studies.sweeps import Sweep as Sweep
    from moiety.studies.sweeps import sweep as sweep
else:
    __all__ = sorted(_MODULE_OF)

    def __getattr__(name: str) -> Any:
        if name not in _MODULE_OF:
            raise AttributeError(f"module 'moiety' has no attribute {name!r}")
        value = globals()[name] = getattr(import_module(f"moiety.{_MODULE_OF[name]}"), name)
        return value

    def __dir__() -> list[str]:
        return sorted({*globals(), *_MODULE_OF})
