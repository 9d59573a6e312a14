"""Array types and helpers shared by the Python layer."""

from collections.abc import Collection
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Floats = NDArray[np.float64]
Offsets = NDArray[np.int64]
Positions = NDArray[np.int32]

_ArrayT = TypeVar("_ArrayT", bound=Array)


def read_only(array: _ArrayT) -> _ArrayT:
    """Return a view that cannot be written, leaving the flags of a caller's array alone."""
    view = array.view()
    view.setflags(write=False)
    return view


def object_array(items: Collection[Any]) -> Array:
    """Return one element for each item, even if the items are tuples."""
    return np.fromiter(items, dtype=object, count=len(items))


def plain(value: Any) -> Any:
    """Return a NumPy scalar as the Python one, for messages and dictionaries."""
    return value.item() if isinstance(value, np.generic) else value


def is_missing(value: Any) -> bool:
    # NaN differs from itself, and pandas.NA cannot say.
    return value is None or (value != value) is not False


def as_int64(ids: Array) -> Offsets | None:
    """Return an array of whole numbers as int64, or None if it holds anything else."""
    kind = ids.dtype.kind
    if kind == "f":
        exact = 2.0 ** (np.finfo(ids.dtype).nmant + 1)
        fits = bool(np.all((np.abs(ids) < exact) & (ids == np.floor(ids))))
    else:
        fits = kind == "i" or (kind == "u" and ids.max(initial=0) < 2**63)
    return ids.astype(np.int64, copy=False) if fits else None


def has_fractions(values: Array) -> bool:
    """Return whether any value is a float that is not whole, which marks scores as against labels."""
    return values.dtype.kind == "f" and bool(np.any(np.floor(values) < values))


def first_invalid(values: Floats) -> int | None:
    """Return the position of the first value that is negative, infinite or NaN."""
    if len(values) == 0 or (values.min() >= 0 and values.max() < np.inf):
        return None
    return int(np.argmin((values >= 0) & (values < np.inf)))


def row_blocks(work: Array, most: int = 1 << 22) -> list[Array]:
    """Cut rows into runs of about so much work, so that a sparse product stays small and hears Ctrl-C."""
    return np.split(np.arange(len(work)), np.flatnonzero(np.diff(np.cumsum(work) // most)) + 1)
