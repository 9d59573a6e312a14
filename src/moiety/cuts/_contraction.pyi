from moiety.core._rows import Rows
from moiety.core._team import Team
from moiety.core.arrays import Array

def lightest_cut(rows: Rows, team: Team) -> tuple[float, Array]: ...
