from moiety.communities._objective import Objective
from moiety.core.arrays import Floats

class Potts(Objective):
    @staticmethod
    def modularity(outgoing: Floats, incoming: Floats, directed: bool, resolution: float) -> Potts: ...
    @staticmethod
    def cpm(n: int, pair_cost: float, total_weight: float) -> Potts: ...
