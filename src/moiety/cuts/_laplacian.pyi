from moiety.core._rows import Rows
from moiety.core._team import Team
from moiety.core.arrays import Floats

class Laplacian:
    def __init__(self, rows: Rows, inverse_roots: Floats, loop_shares: Floats | None, team: Team) -> None: ...
    def apply(
        self, polynomial: Floats, vectors: Floats, images: Floats, offset: float = 0, slope: float = 1
    ) -> None: ...

def fill_random(vectors: Floats, seed: int, first_stream: int) -> None: ...
