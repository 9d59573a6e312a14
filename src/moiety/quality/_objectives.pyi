from moiety.core._rows import Rows
from moiety.core._team import Team
from moiety.core.arrays import Floats, Positions

def weight_inside(rows: Rows, directed: bool, labels: Positions, team: Team) -> float: ...
def expected_inside(
    labels: Positions, n_communities: int, outgoing: Floats, incoming: Floats
) -> tuple[float, float]: ...
