"""Contestants in power-law fits and benchmark generators."""

from collections.abc import Callable

from benchmarks.race.job import Input, Job

JOBS: dict[str, Job] = {}
GENERATED: dict[str, Callable[[], Input]] = {}
