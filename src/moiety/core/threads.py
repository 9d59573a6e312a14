"""The one place that decides how many threads a call uses."""

import functools
import math
import os
import sys

from moiety.core._team import Team, usable_cores
from moiety.core.checks import check_integer
from moiety.core.progress import Progress, make_reporter

MAX_THREADS = 1024

_serial_only = usable_cores() == 0


def _stay_serial() -> None:
    # GNU OpenMP hangs in a forked child if any library in the parent has started a team.
    global _serial_only
    _serial_only = True


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_stay_serial)


def thread_count(n_threads: int | None = None) -> int:
    """Return the number of threads that a call with this `n_threads` uses.

    The default is 1 in a multiprocessing worker, else `OMP_NUM_THREADS` if it is set, else the least of
    the CPU affinity, the cgroup quota and `SLURM_CPUS_PER_TASK`. A forked child and a build without
    OpenMP always use 1.
    """
    if n_threads is not None:
        n_threads = check_integer(n_threads, "n_threads", 1, MAX_THREADS)
    if _serial_only:
        return 1
    if n_threads is not None:
        return n_threads
    processes = sys.modules.get("multiprocessing.process")
    if processes is not None and processes.parent_process() is not None:
        return 1
    count = _count_from_environment("OMP_NUM_THREADS") or min(
        usable_cores(), _cgroup_cores(), _count_from_environment("SLURM_CPUS_PER_TASK") or MAX_THREADS
    )
    return min(count, MAX_THREADS)


def start_team(
    n_threads: int | None = None, progress: Progress = False, label: str = "", *, steady: bool = False
) -> Team:
    """Return the threads for one call. Use it in a `with` block if it reports progress.

    If the fraction done grows at a `steady` rate, a bar also shows the time that is left.
    """
    return Team(thread_count(n_threads), make_reporter(progress, label, steady))


def _count_from_environment(variable: str) -> int:
    # OpenMP allows a list, one count for each level of nesting.
    text = os.environ.get(variable, "").partition(",")[0].strip()
    return int(text) if text.isdecimal() else 0


def _words(path: str) -> list[str]:
    try:
        with open(path, encoding="utf-8", errors="surrogateescape") as file:
            return file.read().split()
    except OSError:
        return []


@functools.cache
def _cgroup_cores(membership: str = "/proc/self/cgroup", mount: str = "/sys/fs/cgroup") -> int:
    """Return the tightest CPU quota on this process's group or its ancestors, rounded up."""
    cores = MAX_THREADS
    for line in _words(membership):
        controllers, _, group = line.partition(":")[2].partition(":")
        if controllers and "cpu" not in controllers.split(","):
            continue
        parts = group.split("/")
        for depth in range(len(parts)):
            folder = os.path.join(mount, controllers, *parts[1 : depth + 1])
            limit = _words(f"{folder}/cpu.max") or (
                _words(f"{folder}/cpu.cfs_quota_us") + _words(f"{folder}/cpu.cfs_period_us")
            )
            if len(limit) == 2 and limit[0].isdecimal():
                cores = min(cores, max(1, math.ceil(int(limit[0]) / int(limit[1]))))
    return cores
