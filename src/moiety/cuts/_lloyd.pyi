from moiety.core._team import Team
from moiety.core.arrays import Floats, Positions

def assign_points(points: Floats, centers: Floats, team: Team) -> tuple[Positions, Floats]: ...
