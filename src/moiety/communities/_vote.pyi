from moiety.core._rows import Rows
from moiety.core._team import Team
from moiety.core.arrays import Positions

def follow_leaders(rows: Rows, leaders: Positions, team: Team) -> Positions: ...
