from moiety.core._rows import Rows
from moiety.core._team import Team
from moiety.core.arrays import Array, Floats, Offsets, Positions

def aggregate(
    rows: Rows, volumes: Floats, counts: Offsets, sides: Array, most_count: int, key: int, team: Team
) -> Positions: ...
