from moiety.core._team import Team
from moiety.core.arrays import Floats, Offsets

def fit_tail(
    values: Floats, counts: Offsets, discrete: bool, choose: bool, team: Team
) -> tuple[int, float, float, float, float]: ...
def count_worse(
    values: Floats,
    counts: Offsets,
    alpha: float,
    rest_from: float,
    discrete: bool,
    choose: bool,
    distance: float,
    seed: int,
    team: Team,
) -> int: ...
