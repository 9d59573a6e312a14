"""Checks of scalar arguments."""

import math
import numbers
import os
from collections.abc import Collection

from moiety.core.errors import InputError

MAX_NODES = 2**31 - 2


def check_integer(value: object, keyword: str, low: int, high: int) -> int:
    # `int` comes first because the abstract test is slow, and tiny graphs notice.
    if isinstance(value, int | numbers.Integral) and not isinstance(value, bool):
        number = int(value)
        if low <= number <= high:
            return number
    raise InputError(f"`{keyword}=` must be a whole number from {low:,} to {high:,}, not {value!r}")


def check_seed(seed: object) -> int:
    return check_integer(seed, "seed", 0, 2**64 - 1)


def seed_or_new(seed: object) -> int:
    # 48 bits survive JSON readers and spreadsheets, which hold numbers as floats.
    return int.from_bytes(os.urandom(6)) if seed is None else check_seed(seed)


def check_probability(value: object, keyword: str, *, positive: bool = False) -> float:
    number = check_number(value, keyword, positive=positive)
    if number > 1:
        raise InputError(f"`{keyword}=` is a probability, so it cannot be {value!r}")
    return number


def check_number(value: object, keyword: str, *, below: float = math.inf, positive: bool = False) -> float:
    """Return a finite number that is not negative."""
    if isinstance(value, float | numbers.Real):
        number = float(value)
        if 0 <= number < below and (number > 0 or not positive):
            return number
    lower = "above 0" if positive else "at least 0"
    upper = "finite" if below == math.inf else f"below {below:g}"
    raise InputError(f"`{keyword}=` must be a number, {lower} and {upper}, not {value!r}")


def check_choice(value: object, keyword: str, choices: Collection[str | None]) -> None:
    if not (value is None or isinstance(value, str)) or value not in choices:
        options = ", ".join(repr(choice) for choice in choices if choice is not None)
        raise InputError(f"`{keyword}=` must be one of {options}, not {value!r}")
