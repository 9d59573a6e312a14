"""The nodes of a Pajek or Infomap file."""

import re
from dataclasses import dataclass

import numpy as np

from moiety.core.arrays import Array, Offsets, Positions, object_array
from moiety.core.checks import MAX_NODES
from moiety.core.errors import InputError
from moiety.core.names import Names
from moiety.io.headings import is_number
from moiety.io.sections import Section, whole_number

_LABEL = re.compile(r'"(.*?)"(?=\s|$)|\S*')


@dataclass
class Vertices:
    """Sorted ids, with what their lines say of them."""

    ids: Offsets
    labels: dict[int, str]
    weights: dict[int, float]

    @classmethod
    def of(cls, section: Section | None, used: Array, as_infomap: bool = False) -> "Vertices":
        """Return the nodes that a section lists or counts, and any others that are `used`."""
        if section is None:
            return cls(np.unique(used), {}, {})
        labels, weights = {}, {}
        for line, text in section.lines:
            word, *rest = text.split(None, 1)
            number = whole_number(word, line)
            if number in labels:
                raise InputError(f"line {line}: the id {number} is listed twice")
            labels[number], weight = label_and_weight("".join(rest), number, as_infomap)
            if weight is not None:
                weights[number] = weight
        ids, count = np.fromiter(labels, np.int64, len(labels)), section.count(0) or 0
        if count > MAX_NODES:
            raise InputError(f"line {section.line}: {count:,} nodes are more than the limit, {MAX_NODES:,}")
        # Pajek may leave out the lines of nodes 1 to n. Infomap's ids can be anything, and start at 0.
        if (
            not as_infomap
            and len(ids) < count
            and all(np.all((given >= 1) & (given <= count)) for given in (ids, used))
        ):
            return cls(np.arange(1, count + 1), labels, weights)
        return cls(np.unique(np.concatenate([ids, used.ravel()])), labels, weights)

    def positions(self, ids: Array) -> Positions:
        if len(self.ids) and self.ids[-1] - self.ids[0] == len(self.ids) - 1:
            return (ids - int(self.ids[0])).astype(np.int32)
        return np.searchsorted(self.ids, ids).astype(np.int32)

    def named(self, by_id: bool) -> tuple[Names, dict[str, Array]]:
        """Return the labels as names or, if they clash or `by_id`, the ids; and the other columns."""
        node_data: dict[str, Array] = {"id": self.ids}
        ids = self.ids.tolist() if self.labels else []
        if self.weights:
            node_data["weight"] = np.array([self.weights.get(number, 1.0) for number in ids])
        labels = [self.labels.get(number) or str(number) for number in ids]
        if not self.labels or (not by_id and labels == list(map(str, ids))):
            return Names.of(self.ids), node_data
        if by_id or len(set(labels)) < len(labels):
            return Names.of(self.ids), node_data | {"label": object_array(labels)}
        return Names.of(object_array(labels)), node_data


def label_and_weight(text: str, number: int, as_infomap: bool) -> tuple[str, float | None]:
    """One number after the label is Infomap's weight. More are Pajek's coordinates."""
    match = _LABEL.match(text)
    assert match is not None
    rest = text[match.end() :].split()[: 1 if as_infomap else None]
    weight = float(rest[0]) if len(rest) == 1 and is_number(rest[0]) and "," not in rest[0] else None
    return (match[0] if match[1] is None else match[1]) or str(number), weight
