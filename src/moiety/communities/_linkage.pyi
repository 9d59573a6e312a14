from moiety.core._team import Team
from moiety.core.arrays import Floats, Positions
from moiety.structure._similarity import Similarities

def link_similar(similarities: Similarities, linkage: str, team: Team) -> tuple[Positions, Floats]: ...
