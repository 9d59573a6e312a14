from collections.abc import Callable
from types import TracebackType
from typing import TypeVar

from moiety.core.progress import Reporter

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")

def usable_cores() -> int: ...

class Team:
    fraction: float
    def __init__(self, n_threads: int, reporter: Reporter | None = None) -> None: ...
    @property
    def n_threads(self) -> int: ...
    def __enter__(self) -> Team: ...
    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None: ...
    def advance(self, fraction: float) -> None: ...
    def map(
        self, function: Callable[[_Item, Team], _Result], items: list[_Item], work: int, progress_end: float
    ) -> list[_Result]: ...
