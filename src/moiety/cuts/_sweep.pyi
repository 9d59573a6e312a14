from moiety.core._rows import Rows
from moiety.core._team import Team
from moiety.core.arrays import Floats, Positions

def sweep(rows: Rows, volumes: Floats, order: Positions, team: Team) -> tuple[Floats, Floats]: ...
