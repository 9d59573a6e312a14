from moiety.core._rows import Rows
from moiety.core._team import Team
from moiety.core.arrays import Positions

def peel(rows: Rows, more_rows: Rows | None, degrees: Positions, team: Team) -> Positions: ...
