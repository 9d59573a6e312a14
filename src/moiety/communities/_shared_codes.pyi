from moiety.core.arrays import Floats, Positions

class SharedCodes:
    def __init__(self, physical: Positions, n_physical: int, flows: Floats) -> None: ...
