"""What was merged or assumed while a graph was made."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Report:
    """How a graph came to be. `str(report)` says it in words, one point a line."""

    collapsed_repeats: int = 0
    """Unweighted repeats that were dropped by default, and not at the caller's request."""
    added_repeats: int = 0
    dropped_repeats: int = 0
    both_ways: bool = False
    """The input gave every edge in both directions, and each counts once."""
    direction_assumed: bool = False
    """The file did not say whether it is directed, and was taken as undirected."""
    seed: int | None = None
    """The seed that generates this graph again."""
    notes: tuple[str, ...] = ()
    """The reader's other decisions: header, skipped lines, columns."""

    def lines(self) -> list[str]:
        points = [
            (self.direction_assumed, "assumed undirected, as the file does not say; `directed=` settles it"),
            (self.both_ways, "every edge is given both ways, and counts once"),
            (self.collapsed_repeats, f"repeated edges collapsed: {self.collapsed_repeats:,}"),
            (self.added_repeats, f"repeated edges added to the weight: {self.added_repeats:,}"),
            (self.dropped_repeats, f"repeated edges dropped: {self.dropped_repeats:,}"),
            (self.seed is not None, f"generated with seed {self.seed}"),
        ]
        return [*self.notes, *(text for applies, text in points if applies)]

    def __str__(self) -> str:
        return "\n".join(self.lines()) or "nothing was merged or assumed"
