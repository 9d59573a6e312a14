"""Shows what memory changes in a map of air travel.

Usage: python examples/airlines.py air2015_1_paths.net.gz
"""

import sys

import moiety as mo

trips = mo.read_paths(sys.argv[1])
print(trips)
print("entropy rates:", {order: round(bits, 2) for order, bits in trips.entropy_rates(2).items()})
for order in (1, 2):
    tree = mo.infomap(mo.memory_network(trips, order), two_level=True)
    print(f"order {order}: {tree}")

cover = tree.cover()
print(cover)
for airport in cover.names:
    if airport.startswith(("Las Vegas", "Atlanta", "Honolulu")):
        shares = cover.memberships(airport).values()
        print(
            f"{airport.split(':')[0]}: {len(shares)} modules, the largest with {max(shares):.0%} of its flow"
        )
