"""Progress bars and callbacks."""

import sys
import time
from collections.abc import Callable
from typing import Any, Protocol

from moiety.core.errors import InputError

Progress = bool | Callable[[str, float], object] | None
"""None: a bar on a terminal, after a second. True: a bar. False: none. Or `callback(label, fraction)`."""

_DELAY_SECONDS = 1.0


class Reporter(Protocol):
    def update(self, fraction: float) -> None: ...
    def close(self, finished: bool) -> None: ...


class _Callback:
    def __init__(self, label: str, callback: Callable[[str, float], object]) -> None:
        self._label = label
        self._callback = callback

    def update(self, fraction: float) -> None:
        self._callback(self._label, fraction)

    def close(self, finished: bool) -> None:
        if finished:
            self.update(1.0)


class _Bar:
    """Touches neither tqdm nor the terminal until it is due, so that quick calls pay nothing."""

    def __init__(self, label: str, always: bool, steady: bool) -> None:
        self._label = label
        self._steady = steady
        self._first: tuple[float, float] | None = None
        self._always = always
        self._due = time.monotonic() + (0 if always else _DELAY_SECONDS)
        self._bar: Any = None

    def update(self, fraction: float) -> None:
        if self._first is None and fraction > 0:
            # The clock starts here, since setting up says nothing about the rate.
            self._first = time.monotonic(), fraction
        if self._bar is None:
            if time.monotonic() < self._due or not (self._always or (sys.stderr and sys.stderr.isatty())):
                return
            from tqdm import tqdm

            layout = "{desc} {percentage:3.0f}%|{bar}|{postfix}"
            self._bar = tqdm(total=1.0, desc=self._label, leave=False, bar_format=layout)
        self._bar.n = fraction
        if self._steady and self._first and fraction > self._first[1]:
            left = (time.monotonic() - self._first[0]) / (fraction - self._first[1]) * (1 - fraction)
            self._bar.set_postfix_str(f"{self._bar.format_interval(left)} left", refresh=False)
        self._bar.refresh()

    def close(self, finished: bool) -> None:
        if self._bar is not None:
            self._bar.close()


def make_reporter(progress: Progress, label: str, steady: bool = False) -> Reporter | None:
    if progress is False:
        return None
    if progress is None or progress is True:
        return _Bar(label, progress is True, steady)
    if not callable(progress):
        raise InputError(f"`progress=` must be None, True, False or a function, not {progress!r}")
    return _Callback(label, progress)
