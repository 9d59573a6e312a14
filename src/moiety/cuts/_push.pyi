from moiety.core._rows import Rows
from moiety.core._team import Team
from moiety.core.arrays import Floats, Offsets, Positions

def push_and_sweep(
    rows: Rows,
    total_volume: float,
    seeds: Positions,
    seed_starts: Offsets,
    tolerances: Floats,
    damping: float,
    most_size: int,
    rise: float,
    whole: bool,
    team: Team,
) -> tuple[Offsets, Positions, Floats, Floats]: ...
