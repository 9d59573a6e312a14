from moiety.core._rows import Rows
from moiety.core._team import Team
from moiety.core.arrays import Floats

class Factor:
    def __init__(self, rows: Rows, roots: Floats, seed: int, team: Team) -> None: ...
    def solve(self, vectors: Floats) -> None: ...
