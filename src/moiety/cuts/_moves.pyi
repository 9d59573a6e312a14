from moiety.core._rows import Rows
from moiety.core._team import Team
from moiety.core.arrays import Array, Floats, Offsets, Positions

class Sides:
    def __init__(
        self,
        rows: Rows,
        volumes: Floats,
        counts: Offsets | None,
        sides: Array,
        by_conductance: bool,
        team: Team,
    ) -> None: ...
    def is_better(self, cut: float, score: float) -> bool: ...
    def refine(self, least: int, most: int, lighter_only: bool) -> None: ...
    def drain(self, side: int, most: int) -> Positions: ...
