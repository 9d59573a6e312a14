from moiety.communities._objective import Objective
from moiety.core._rows import Rows
from moiety.core._team import Team
from moiety.core.arrays import Positions

class Engine:
    def __init__(self, rows: Rows, scale: float, objective: Objective, refines: bool, team: Team) -> None: ...
    def search(
        self, initial: Positions | None, iterations: int, seed: int, trial: int, progress_end: float
    ) -> Positions: ...
