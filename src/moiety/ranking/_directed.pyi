from moiety.core._rows import Rows
from moiety.core._team import Team
from moiety.core.arrays import Floats

def solve_directed(
    out_links: Rows,
    in_links: Rows,
    strengths: Floats,
    sources: Floats,
    damping: float,
    tolerance: float,
    most_rounds: int,
    team: Team,
) -> Floats | None: ...
