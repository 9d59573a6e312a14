from moiety.core._team import Team
from moiety.core.arrays import Array, Floats, Offsets, Positions

def find_cores(
    labels: Positions, weights: Floats, starts: Offsets, n_excused: int, team: Team
) -> tuple[Array, Positions]: ...
