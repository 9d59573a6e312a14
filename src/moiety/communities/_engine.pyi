from moiety.communities._link_graph import LinkGraph
from moiety.communities._objective import Objective
from moiety.core._team import Team
from moiety.core.arrays import Positions

class Engine:
    def __init__(self, links: LinkGraph, objective: Objective, refines: bool, team: Team) -> None: ...
    def search(
        self, initial: Positions | None, iterations: int, seed: int, trial: int, progress_end: float
    ) -> Positions: ...
