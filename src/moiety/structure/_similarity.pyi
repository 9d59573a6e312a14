from moiety.core._rows import Rows
from moiety.core._team import Team

MEASURES: dict[str, int]
DISCOUNTED_MEASURES: dict[str, int]

class Similarities:
    def __init__(self, rows: Rows, measure: str, team: Team) -> None: ...
