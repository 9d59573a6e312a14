from moiety.core._team import Team
from moiety.core.arrays import Array

def expected_information(
    sizes_a: Array, counts_a: Array, sizes_b: Array, counts_b: Array, n: float, team: Team
) -> float: ...
