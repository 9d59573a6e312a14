"""Results that are a few numbers, or a table that is not about nodes."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from moiety.core.arrays import Array

if TYPE_CHECKING:
    import pandas as pd


class Summary:
    """By default, one row of the attributes named in `_measures`."""

    _measures: ClassVar[tuple[str, ...]] = ()

    def to_dict(self) -> dict[str, Any]:
        return {measure: getattr(self, measure) for measure in self._measures}

    def to_frame(self) -> pd.DataFrame:
        """Return a pandas table. Needs the `pandas` extra."""
        import pandas as pd

        return pd.DataFrame(self._columns())

    def _columns(self) -> dict[str, Array]:
        return {measure: np.array([value]) for measure, value in self.to_dict().items()}

    def __repr__(self) -> str:
        shown = (f"{measure} {getattr(self, measure):.4g}" for measure in self._measures)
        return f"<{type(self).__name__}: {', '.join(shown)}>"
