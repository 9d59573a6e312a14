"""What a column's name or first values say that it holds."""

import re
from collections.abc import Sequence
from itertools import pairwise

_ENDS = [
    ("source", "target"),
    ("citing", "cited"),
    ("from", "to"),
    ("src", "dst"),
    ("src", "dest"),
    ("source", "destination"),
    ("origin", "destination"),
    ("origin", "dest"),
    ("sender", "receiver"),
    ("sender", "recipient"),
]
_WEIGHTS = ["weight", "weights", "edgeweight", "value", "count", "strength", "citations", "frequency", "w"]
_LETTER_PAIRS = ("uv", "ij", "ab")
_OTHER_ATTRIBUTES = ["time", "timestamp", "year", "date", "id"]
_ROW_NUMBERS = ("", "index", "unnamed0", "edgeid")
_IDS = ["id", "nodeid", "node", "name", "label"]

_INTEGER = re.compile(r"[+-]?[0-9]+")
_PLAIN_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,14}")
_NUMBER = re.compile(r"[+-]?([0-9][0-9.,]*|[.,][0-9]+)(e[+-]?[0-9]+)?|[+-]?(nan|inf|infinity)", re.IGNORECASE)


def is_integer(text: str) -> bool:
    return _INTEGER.fullmatch(text) is not None


def is_plain_integer(text: str) -> bool:
    return _PLAIN_INTEGER.fullmatch(text) is not None


def is_number(text: str) -> bool:
    return _NUMBER.fullmatch(text) is not None


def key_of(heading: str) -> str:
    return re.sub(r"[\W_]", "", heading.casefold())


def find_named(header: Sequence[str], names: Sequence[str]) -> int | None:
    """Return the column with the earliest of these names, ignoring case and punctuation."""
    keys = [key_of(heading) for heading in header]
    return next((keys.index(name) for name in names if name in keys), None)


def find_ends(header: Sequence[str]) -> tuple[int, int] | None:
    keys = [key_of(heading) for heading in header]
    # Exact names first, so that `source` is preferred to `source_id`.
    for names in (keys, [re.sub(r"(node|paper)?(id|name)?$", "", key) for key in keys]):
        for source, target in _ENDS:
            if source in names and target in names:
                return names.index(source), names.index(target)
    return None


def find_pair(header: Sequence[str]) -> tuple[int, int] | None:
    """Return two adjacent columns that are named as a pair, such as u and v, or gene1 and gene2."""
    for column, (first, second) in enumerate(pairwise(header)):
        if shared_stem(first, second) or key_of(first) + key_of(second) in _LETTER_PAIRS:
            return column, column + 1
    return None


def may_hold_nodes(heading: str) -> bool:
    return key_of(heading) not in (*_ROW_NUMBERS, *_WEIGHTS)


def names_attributes(header: Sequence[str]) -> bool:
    return find_named(header[2:], [*_WEIGHTS, *_OTHER_ATTRIBUTES]) is not None


def is_dictionary(text: str) -> bool:
    return text == "{}" or (text.startswith("{'") and text.endswith("}"))


def find_weight(header: Sequence[str]) -> int | None:
    return find_named(header, _WEIGHTS)


def find_id(header: Sequence[str]) -> int | None:
    return find_named(header, _IDS)


def names_citations(heading: str) -> bool:
    return key_of(heading).startswith("citing")


def shared_stem(first: str, second: str) -> str | None:
    """Return `gene` for `gene1` and `gene2`, or for `GeneA` and `GeneB`."""
    a, b = key_of(first), key_of(second)
    paired = len(a) > 3 and a[:-1] == b[:-1] and a[-1] + b[-1] in ("12", "ab") and a[-2].isalpha()
    return a[:-1] if paired else None
