from moiety.core._team import Team
from moiety.core.arrays import Positions

def fill_targets(targets: Positions, n: int, m: int, seed: int, team: Team) -> None: ...
