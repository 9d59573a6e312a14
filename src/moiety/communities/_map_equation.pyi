from moiety.communities._objective import Objective
from moiety.communities._shared_codes import SharedCodes
from moiety.core.arrays import Floats, Positions

class MapEquation(Objective):
    def __init__(
        self,
        flows: Floats,
        parents: Positions,
        parent_exits: Floats,
        total_teleported: float,
        total_flow: float,
        codes: SharedCodes | None,
        n_preferred: int,
        n_threads: int,
    ) -> None: ...
