from moiety.core._team import Team
from moiety.core.arrays import Positions

def switch_edges(ends: Positions, directed: bool, n_attempts: int, seed: int, team: Team) -> int: ...
