from moiety.core._team import Team
from moiety.core.arrays import Array, Offsets, Positions
from moiety.cuts._network import Network

class Preflow:
    def __init__(
        self,
        network: Network,
        reverse: Array,
        sources: Positions,
        targets: Positions,
        shift: int,
        bound: int,
        interleaved: bool,
        team: Team,
    ) -> None: ...
    @property
    def value(self) -> int: ...
    def flows(self, team: Team) -> Offsets: ...
    def side(self, team: Team) -> Array: ...
