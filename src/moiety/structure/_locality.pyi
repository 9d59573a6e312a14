from moiety.core._rows import Rows
from moiety.core._team import Team
from moiety.core.arrays import Positions

class Oriented:
    def __init__(self, rows: Rows, ranks: Positions, team: Team) -> None: ...
    @property
    def most_later(self) -> int: ...
