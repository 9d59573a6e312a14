from moiety.core._team import Team
from moiety.core.arrays import Array, Floats, Offsets, Positions

def sort_edges(
    sources: Array,
    targets: Array,
    weights: Floats | None,
    n_nodes: int,
    mirror: bool,
    add_repeats: bool,
    team: Team,
) -> tuple[Offsets, Positions, Floats | None, int]: ...
