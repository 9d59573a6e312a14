from moiety.core._rows import Rows
from moiety.core._team import Team
from moiety.core.arrays import Positions

def label_components(
    rows: Rows, directed: bool, strong: bool, team: Team, within: Positions | None = None
) -> Positions: ...
