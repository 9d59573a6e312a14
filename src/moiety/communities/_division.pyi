from moiety.core._team import Team
from moiety.core.arrays import Floats, Positions

def remove_edges(
    n_nodes: int,
    ends: Positions,
    factors: Floats,
    directed: bool,
    n_parts: int,
    all_ties: bool,
    n_samples: int,
    seed: int,
    team: Team,
) -> tuple[Positions, Positions, int]: ...
