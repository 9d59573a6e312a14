from moiety.core._rows import Rows
from moiety.core._team import Team

def heaviest_matching(table: Rows, team: Team) -> float: ...
