from moiety.core._rows import Rows
from moiety.core._team import Team
from moiety.core.arrays import Offsets

class PathSampler:
    def __init__(self, forward: Rows, backward: Rows, by_edge: bool, seed: int, team: Team) -> None: ...
    def add_paths(self, n_samples: int, counts: Offsets) -> int: ...
