from moiety.core._rows import Rows
from moiety.core._team import Team
from moiety.core.arrays import Floats, Positions
from moiety.structure._similarity import Similarities

def best_similar(similarities: Similarities, n_wanted: int, team: Team) -> tuple[Positions, Floats]: ...
def score_similar(similarities: Similarities, ends: Positions, team: Team) -> Floats: ...
def best_expected(
    rows: Rows,
    directed: bool,
    rates: Floats,
    labels: Positions,
    giving: Floats,
    taking: Floats,
    n_wanted: int,
    team: Team,
) -> tuple[Positions, Floats]: ...
