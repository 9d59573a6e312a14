from moiety.core._rows import Rows
from moiety.core._team import Team
from moiety.core.arrays import Floats, Offsets, Positions

def link_pairs(
    rows: Rows, directed: bool, pairs: Positions, outgoing: Floats, incoming: Floats, team: Team
) -> tuple[Floats, Offsets, Positions, Positions, Floats, Floats]: ...
