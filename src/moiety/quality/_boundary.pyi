from moiety.core._rows import Rows
from moiety.core._team import Team
from moiety.core.arrays import Floats, Positions

def split_strengths(rows: Rows, labels: Positions, scale: float, loop_count: int, team: Team) -> Floats: ...
