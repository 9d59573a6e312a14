"""Runs one contestant in a process of its own, and prints its figures as JSON.

Usage: python -m benchmarks.race.worker JOB CONTESTANT INPUT.npz DIRECTED [TEXT_FILE]
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import mean
from typing import Any

PAGERANK_ERROR = 1e-10
TOLERANCES = (1e-9, 3e-10, 1e-10, 3e-11, 1e-11, 3e-12, 1e-12, 1e-13)
REPEAT_SECONDS = float(os.environ.get("RACE_SECONDS", "1"))
QUALITY_SEEDS = 5


def peak_megabytes() -> float:
    status = Path("/proc/self/status").read_text()
    return int(status.split("VmHWM:")[1].split()[0]) * 1024 / 1e6


def race_call(job: str, name: str, path: Path, directed: bool) -> dict[str, Any]:
    from benchmarks.race import judge
    from benchmarks.race.jobs import JOBS

    entry = JOBS[job].contestants[name](judge.load(path, directed))
    tolerance = error = None
    if job == "pagerank":
        # A peer gets the loosest tolerance at which it happens to be accurate enough.
        for tolerance in TOLERANCES:
            error = float(abs(entry.answer(entry.run(tolerance)) - judge.true_pagerank(path, directed)).sum())
            if not PAGERANK_ERROR <= error < 1e-6:
                break
    Path("/proc/self/clear_refs").write_text("5")  # the peak now starts from the loaded graph
    times, answers, peak = [], [], 0.0
    while sum(times) < REPEAT_SECONDS or (job == "quality" and len(times) < QUALITY_SEEDS):
        started = time.perf_counter()
        found = entry.run(tolerance or (len(times) % QUALITY_SEEDS if job == "quality" else 0))
        times.append(time.perf_counter() - started)
        peak = peak or peak_megabytes()
        if len(answers) < (QUALITY_SEEDS if job == "quality" else 1):
            answers.append(entry.answer(found))
        del found
        if job == "quality" and len(times) >= QUALITY_SEEDS and sum(times) > REPEAT_SECONDS / 10:
            break
    if job in ("quality", "communities"):
        data = judge.load(path, directed)
        quality = mean(judge.modularity(data, labels) for labels in answers)
    else:
        quality = answers[0] if error is None else error
    return {"seconds": sorted(times)[len(times) // 2], "megabytes": peak, "quality": quality}


def race_command(name: str, path: Path, text_file: str) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder:
        out = os.path.join(folder, "out.csv")
        if name == "moiety":
            command = [Path(sys.executable).with_name("moiety"), "communities", text_file, "-o", out]
        else:
            command = [sys.executable, Path(__file__).with_name("scripts.py"), name, text_file, out]
        # A child's peak counts its parent's memory at the fork, so nothing large is imported before this.
        started = time.perf_counter()
        child = subprocess.Popen(command, stderr=subprocess.DEVNULL)
        _, child.returncode, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - started

        import numpy as np

        from benchmarks.race import judge

        nodes, labels = np.loadtxt(out, np.int64, delimiter=",", skiprows=1, unpack=True)
    linked = np.isin(nodes, np.loadtxt(text_file, np.int64))
    quality = judge.modularity(judge.load(path, False), labels[linked])
    return {"seconds": seconds, "megabytes": usage.ru_maxrss * 1024 / 1e6, "quality": quality}


def race_import(name: str) -> dict[str, Any]:
    import numpy  # noqa: F401

    started = time.perf_counter()
    exec(name.partition(": ")[2])
    return {"seconds": time.perf_counter() - started, "megabytes": peak_megabytes(), "quality": 0}


def main(job: str, name: str, path: str, directed: str, text_file: str = "") -> None:
    if job == "import":
        figures = race_import(name)
    elif job == "command":
        figures = race_command(name, Path(path), text_file)
    else:
        figures = race_call(job, name, Path(path), directed == "True")
    print(json.dumps(figures))


if __name__ == "__main__":
    main(*sys.argv[1:])
