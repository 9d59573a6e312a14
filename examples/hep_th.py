"""Ranks and maps the hep-th citation network, and recommends papers from the map.

Usage: python examples/hep_th.py FOLDER, which holds cit-HepTh.net.gz and cit-HepTh-year.vec.
"""

import sys
from pathlib import Path

import numpy as np

import moiety as mo

folder = Path(sys.argv[1])
papers = mo.read(folder / "cit-HepTh.net.gz")
years = mo.read_result(folder / "cit-HepTh-year.vec").values
rankings = {
    "(all papers)": np.ones(papers.n_nodes),
    "citations": papers.degrees("in"),
    "PageRank": mo.pagerank(papers).values,
    "ALEF": mo.alef(papers).values,
    "CiteRank": mo.citerank(papers, years=years).values,
}
print("| score | share held by papers up to 1995 | from 2000 on | median year of the top 100 |")
print("|---|--:|--:|--:|")
for name, scores in rankings.items():
    old, new = (scores[chosen].sum() / scores.sum() for chosen in (years <= 1995, years >= 2000))
    top = years if scores.min() == scores.max() else years[np.argsort(-scores)[:100]]
    print(f"| {name} | {old:.0%} | {new:.0%} | {np.median(top):.0f} |")

tree = mo.infomap(papers, flow="undirdir")
print(f"\n{tree}")
maldacena = "9711200"
for kind in ("expert", "classic", "serendipity"):
    print(kind, *mo.recommend(papers, maldacena, kind, n=4, hierarchy=tree).names)
