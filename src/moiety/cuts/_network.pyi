from moiety.core._rows import Rows
from moiety.core._team import Team
from moiety.core.arrays import Array, Floats, Offsets, Positions

class Network:
    def __init__(
        self, indptr: Offsets, heads: Positions, forward: Floats | None, backward: Floats | None
    ) -> None: ...
    def capacity_at(
        self, nodes: Positions, entering: bool, bound: int = 0, clipped: bool = False
    ) -> float: ...
    def n_arcs_at(self, nodes: Positions) -> int: ...
    def reverse_arcs(self, team: Team) -> Array: ...

def add_reverses(
    rows: Rows, transpose: Rows, team: Team
) -> tuple[Offsets, Positions, Floats, Floats, Array]: ...
