from moiety.core._team import Team
from moiety.core.arrays import Floats, Offsets, Positions

def match_stubs(
    nodes: Positions,
    starts: Offsets,
    out_degrees: Positions,
    in_degrees: Positions | None,
    firsts: Offsets | None,
    labels: Positions | None,
    outside: bool,
    n_nodes: int,
    seed: int,
    team: Team,
) -> tuple[Positions, Positions, int]: ...
def link_greedily(offered: Positions, wanted: Positions, ends: Positions, team: Team) -> None: ...
def take_seats(
    seats: Positions,
    sizes: Offsets,
    needs: Positions,
    nodes: Positions,
    firsts: Offsets | None,
    rows: Offsets,
    seed: int,
    team: Team,
) -> Positions | None: ...
def fit_weights(ends: Positions, strengths: Floats, offset: int, n_rounds: int, team: Team) -> Floats: ...
