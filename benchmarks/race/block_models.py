"""Contestants in block models and link prediction."""

from collections.abc import Callable

from benchmarks.race.job import Input, Job

JOBS: dict[str, Job] = {}
GENERATED: dict[str, Callable[[], Input]] = {}
