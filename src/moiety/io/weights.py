"""A column of weights: numbers, text with either decimal mark, or NetworkX's dictionaries."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from moiety.core.arrays import Floats
from moiety.core.errors import InputError
from moiety.io.arrow import to_numpy
from moiety.io.table import Batch

# Ranges of numbers that are more likely dates than strengths.
_DATES = {
    "years": (1800, 2100),
    "dates": (18000101, 21001231),
    "timestamps": (3e8, 4.2e9),
    "timestamps in milliseconds": (3e11, 4.2e12),
    "timestamps in microseconds": (3e14, 4.2e15),
    "timestamps in nanoseconds": (3e17, 4.2e18),
}


@dataclass
class Weights:
    """One batch's weights, and what they show of the file's decimal mark."""

    values: Floats
    comma: str | None = None
    """Where a value has a comma, and the value."""
    point: str | None = None
    proves_decimal: bool = False
    """Some value's mark cannot be a thousands separator."""
    has_plain: bool = False
    all_absent: bool = False


def read_weights(batch: Batch, column: int, attribute: str | None, decimal: str | None) -> Weights:
    array = batch.arrays[column]
    if array.null_count:
        raise InputError(f"{batch.where(array.to_pylist().index(None))}: the weight is missing")
    if pa.types.is_string(array.type):
        return _from_dictionaries(batch, array, attribute) if attribute else _from_text(batch, array, decimal)
    if array.type != pa.float64():
        kinds = pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal, pa.types.is_boolean
        if not any(is_kind(array.type) for is_kind in kinds):
            raise InputError(f"the weights must be numbers, not {array.type}")
        array = array.cast(pa.float64(), safe=False)
    values = to_numpy(array, np.float64)
    fractions = np.flatnonzero(values != np.floor(values))
    if len(fractions) == 0:
        return Weights(values, has_plain=True)
    return Weights(
        values, point=f"{batch.where(fractions[0])} has {values[fractions[0]]}", proves_decimal=True
    )


def join_weights(parts: list[Weights], delimiter: str | None, guessed: bool) -> Floats | None:
    """Join the batches, and refuse weights that can be read in two ways."""
    if all(part.all_absent for part in parts):
        return None
    comma = next((part.comma for part in parts if part.comma), None)
    point = next((part.point for part in parts if part.point), None)
    advice = "give the decimal mark with `decimal=`"
    if comma and point:
        raise InputError(f"the weights mix commas and points ({comma}, {point}): {advice}")
    # Semicolons go with decimal commas, and other delimiters with decimal points.
    foreign = point if delimiter == ";" and any(part.has_plain for part in parts) else None
    foreign = comma if delimiter != ";" else foreign
    if foreign and not any(part.proves_decimal for part in parts):
        raise InputError(f"{foreign}, which may or may not be in thousands: {advice}")
    values = np.concatenate([part.values for part in parts])
    if guessed:
        whole = np.array_equal(values, np.floor(values))
        for kind, (low, high) in _DATES.items():
            if values.min() >= low and values.max() <= high and (whole or "timestamps" in kind):
                raise InputError(
                    f"the unnamed third column looks like {kind} ({values[0]:.0f}): "
                    "say `weight=False` to ignore it, or `weight=2` to use it"
                )
    return values


def _from_text(batch: Batch, texts: Any, decimal: str | None) -> Weights:
    import pyarrow.compute as pc

    if decimal is not None:
        group = re.escape("." if decimal == "," else ",")
        # A separator is dropped only where it groups three digits, so 1,5 never becomes 15.
        grouped = pc.match_substring_regex(texts, rf"^\d{{1,3}}({group}\d{{3}})+({re.escape(decimal)}\d*)?$")
        plain = pc.if_else(
            grouped,
            pc.replace_substring_regex(texts, group, ""),
            pc.replace_substring_regex(texts, group, "?"),
        )
        return Weights(to_floats(batch, pc.replace_substring(plain, ",", "."), texts))
    weights = Weights(to_floats(batch, pc.replace_substring(texts, ",", "."), texts))
    marked = {mark: pc.indices_nonzero(pc.match_substring(texts, mark)) for mark in ",."}
    weights.comma, weights.point = (
        f"{batch.where(rows[0].as_py())} has {texts[rows[0].as_py()]}" if len(rows) else None
        for rows in marked.values()
    )
    n_marked = sum(map(len, marked.values()))
    weights.proves_decimal = n_marked > pc.match_substring_regex(texts, r"^[1-9]\d{0,2}[.,]\d{3}$").true_count
    weights.has_plain = n_marked < len(texts)
    return weights


def _from_dictionaries(batch: Batch, texts: Any, attribute: str) -> Weights:
    import pyarrow.compute as pc

    malformed = pc.indices_nonzero(pc.invert(pc.match_substring_regex(texts, r"^\{.*\}$")))
    if len(malformed):
        row = malformed[0].as_py()
        raise InputError(f"{batch.where(row)}: {texts[row].as_py()!r} is not a dictionary of attributes")
    before = r"^\{(?:[^{}]|\{[^{}]*\})*?"  # passes over nested dictionaries
    pattern = before + rf"""['"]{re.escape(attribute)}['"]\s*:\s*(?:np\.\w+\()?(?P<value>[^,)}}]*)"""
    found = pc.struct_field(pc.extract_regex(texts, pattern), [0])
    # As in NetworkX, an edge without the attribute weighs 1.
    values = np.ones(len(texts))
    rows = pc.indices_nonzero(found.is_valid())
    places = to_numpy(rows, np.uint64)
    present = Batch({}, lambda row: batch.where(int(places[row])))
    values[places] = to_floats(present, found.take(rows), found.take(rows))
    return Weights(values, all_absent=len(rows) == 0)


def to_floats(batch: Batch, texts: Any, originals: Any) -> Floats:
    try:
        return to_numpy(texts.cast(pa.float64()), np.float64)
    except pa.ArrowInvalid:
        pass
    low, high = 0, len(texts)
    while high - low > 1:
        middle = (low + high) // 2
        try:
            texts[low:middle].cast(pa.float64())
            low = middle
        except pa.ArrowInvalid:
            high = middle
    text = originals[low].as_py()
    advice = "; give the decimal mark with `decimal=`" if re.fullmatch(r"[0-9.,]+", text) else ""
    raise InputError(f"{batch.where(low)}: the weight {text!r} is not a number{advice}")
