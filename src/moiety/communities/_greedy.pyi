from moiety.core._rows import Rows
from moiety.core._team import Team
from moiety.core.arrays import Floats, Positions

def merge_greedily(rows: Rows, strengths: Floats, rate: float, team: Team) -> Positions: ...
