"""How far modules move with the teleportation rate, when it is recorded and when it is not.

Usage: python examples/teleportation.py cit-HepTh.net.gz
"""

import sys

import moiety as mo

RATES = [0.01, 0.05, 0.15, 0.3, 0.5, 0.8]
MODELS = {
    "pagerank": "recorded, to nodes",
    "recorded": "recorded, to links",
    "eigenfactor": "unrecorded, to nodes",
    "directed": "unrecorded, to links",
}

citations = mo.read(sys.argv[1], directed=True)
print(f"| Teleportation | {' | '.join(map(str, RATES))} |\n|---|{'--:|' * len(RATES)}")
for model, description in MODELS.items():
    found = mo.sweep(citations, "infomap", flow=model, teleportation=RATES, two_level=True, runs=1)
    counts, agreements = found.to_dict()["communities"], found.agreement[RATES.index(0.15)]
    cells = (f"{nmi:.2f} ({count:,})" for nmi, count in zip(agreements, counts, strict=True))
    print(f"| {description} | {' | '.join(cells)} |")
