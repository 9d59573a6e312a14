from moiety.core._rows import Rows
from moiety.core._team import Team
from moiety.core.arrays import Floats, Offsets, Positions

def draw_edges(
    probabilities: Rows,
    block_starts: Offsets,
    piece_starts: Offsets,
    piece_blocks: Positions,
    sources: Positions,
    giving: Floats,
    targets: Positions,
    taking: Floats,
    apart: Positions,
    directed: bool,
    key: int,
    work: int,
    team: Team,
) -> Positions: ...
