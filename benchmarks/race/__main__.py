"""Races moiety against its peers, and prints time, peak memory and quality as Markdown. Linux only."""

import argparse
import json
import os
import signal
import subprocess
import sys
from pathlib import Path
from statistics import mean, median
from typing import NamedTuple

from benchmarks.race.contestants import MAPPED
from benchmarks.race.jobs import JOBS
from benchmarks.race.scripts import SCRIPTS
from benchmarks.race.worker import PAGERANK_ERROR

DIRECTED = (
    "air2015",
    "cora",
    "eigenfactor",
    "email-Eu",
    "journals_social",
    "polblogs",
    "tube_od",
    "us_f",
    "wiki",
)
INPUTS = {
    **{name: job.inputs for name, job in JOBS.items()},
    "command": ["com-dblp", "ba1m"],
    "import": ["ba1m"],
    "threads": [],
    "codelength": [],
}
NAMES = {
    **{name: list(job.contestants) for name, job in JOBS.items()},
    "command": ["moiety", *SCRIPTS],
    "import": [
        "moiety: import moiety",
        "moiety: from moiety import leiden, pagerank",
        "igraph: import igraph",
        "NetworKit: import networkit",
    ],
}
QUALITY_HEADINGS = {name: job.quality for name, job in JOBS.items()} | {"command": "Q", "import": ""}
SLOW_SECONDS = 3  # a contestant this slow runs only once


class Figures(NamedTuple):
    seconds: float
    megabytes: float
    quality: float


def run_once(settings: argparse.Namespace, job: str, name: str, graph: str) -> Figures | str:
    stem = graph.lstrip(">")
    text_file = next(settings.data.glob(f"{stem}.*"), settings.inputs / f"{stem}.txt")
    pythons = {"moiety": sys.executable, "graph-tool": settings.graph_tool}
    python = next((path for prefix, path in pythons.items() if name.startswith(prefix)), settings.peers)
    arguments = [job, name, settings.inputs / f"{stem}.npz", str(graph != stem), text_file]
    limit = f'ulimit -v {settings.gigabytes << 20}; exec "$@"'
    with subprocess.Popen(
        ["sh", "-c", limit, "sh", python, "-m", "benchmarks.race.worker", *arguments],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        env=os.environ | {"OMP_NUM_THREADS": str(settings.threads)},
        start_new_session=True,
    ) as worker:
        try:
            output, errors = worker.communicate(timeout=settings.limit)
        except subprocess.TimeoutExpired:
            return f"over {settings.limit} s"
        finally:
            if worker.poll() is None:
                os.killpg(worker.pid, signal.SIGKILL)
    if worker.returncode:
        return f"failed: {(errors.strip().splitlines() or [worker.returncode])[-1]}"
    return Figures(**json.loads(output.splitlines()[-1]))


def run_heat(settings: argparse.Namespace, job: str, graph: str, rounds: int) -> dict[str, Figures | str]:
    """Take turns, so that a slow spell of the machine falls on everyone, and keep each one's median."""
    runs: dict[str, list[Figures]] = {name: [] for name in NAMES[job] if name not in settings.skip}
    failures = {}
    for _ in range(rounds):
        for name, done in runs.items():
            if name not in failures and not (done and done[0].seconds > SLOW_SECONDS):
                figures = run_once(settings, job, name, graph)
                if isinstance(figures, str):
                    failures[name] = figures
                else:
                    done.append(figures)
    return {
        name: failures.get(name)
        or Figures(
            median(r.seconds for r in done), median(r.megabytes for r in done), mean(r[2] for r in done)
        )
        for name, done in runs.items()
    }


def is_as_good(job: str, peer: Figures, ours: Figures) -> bool:
    if job == "pagerank":
        return peer.quality < PAGERANK_ERROR
    return job not in ("communities", "command") or peer.quality >= 0.99 * ours.quality


def duration(seconds: float) -> str:
    unit, scale = ("s", 1) if seconds >= 1 else ("ms", 1e3) if seconds >= 1e-3 else ("µs", 1e6)
    return f"{seconds * scale:.3g} {unit}"


def print_heat(job: str, graph: str, results: dict[str, Figures | str]) -> None:
    ours = next(iter(results.values()))
    print(f"\n### {job}: {graph.lstrip('>')}\n")
    print(f"| contestant | time | over ours | peak MB | {QUALITY_HEADINGS[job]} |")
    print("|---|--:|--:|--:|--:|")
    for name, figures in results.items():
        if isinstance(figures, str) or isinstance(ours, str):
            print(f"| {name} | {figures} | | | |")
            continue
        quality = format(figures.quality, ".1e" if job == "pagerank" else ".7g")
        quality += "" if is_as_good(job, figures, ours) else " (worse)"
        ratio = f"{figures.seconds / ours.seconds:.2f}x"
        print(f"| {name} | {duration(figures.seconds)} | {ratio} | {figures.megabytes:.0f} | {quality} |")
    sys.stdout.flush()


def print_quality(settings: argparse.Namespace) -> None:
    print("\n### quality: mean Q of Leiden over 5 seeds\n")
    print("| network | moiety | igraph | difference | igraph's time over ours |\n|---|--:|--:|--:|--:|")
    for path in sorted(settings.inputs.glob("*.npz"), key=lambda path: path.stat().st_size):
        if path.stem in ("ba1m", "lfr1m", "lfr100k", "wikispeedia-2") or (
            settings.only and path.stem not in settings.only
        ):
            continue
        ours, theirs = run_heat(settings, "quality", path.stem, rounds=1).values()
        if isinstance(ours, str) or isinstance(theirs, str):
            print(f"| {path.stem} | {ours} | {theirs} | | |")
            continue
        gain, ratio = round(ours.quality - theirs.quality, 9) + 0.0, theirs.seconds / ours.seconds
        print(
            f"| {path.stem} | {ours.quality:.6f} | {theirs.quality:.6f} | {gain:+.6f} | {ratio:.1f}x |",
            flush=True,
        )


def print_codelengths(settings: argparse.Namespace) -> None:
    """Compare one trial each, on the networks that are too small for a heat of their own."""
    print("\n### codelength: ours against Infomap's\n\n| network | two-level | multilevel |\n|---|--:|--:|")
    os.environ["RACE_SECONDS"] = "1e-9"
    for path in sorted(settings.inputs.glob("*.npz"), key=lambda path: path.stat().st_size):
        if (
            path.stat().st_size > 8e6
            or f">{path.stem}" in MAPPED
            or path.stem not in (settings.only or [path.stem])
        ):
            continue
        graph, cells = ">" * path.stem.startswith(DIRECTED) + path.stem, []
        for job in ("two-level", "multilevel"):
            ours, theirs = (run_once(settings, job, name, graph) for name in ("moiety", "Infomap"))
            failed = isinstance(ours, str) or isinstance(theirs, str)
            cells.append(f"{ours} {theirs}" if failed else f"{ours.quality / theirs.quality - 1:+.2%}")
        print(f"| {path.stem} | {' | '.join(cells)} |", flush=True)
    del os.environ["RACE_SECONDS"]


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.race", description=__doc__)
    parser.add_argument("jobs", nargs="*", default=list(INPUTS), help=f"any of: {', '.join(INPUTS)}")
    parser.add_argument("--only", nargs="+", metavar="INPUT", help="race on these inputs alone")
    parser.add_argument("--skip", nargs="+", default=[], metavar="NAME", help="leave these contestants out")
    parser.add_argument("--peers", default=".venv-peers/bin/python", help="the peers' Python")
    parser.add_argument("--graph-tool", default=".conda-peers/bin/python", help="a Python that has it")
    parser.add_argument("--data", type=Path, default="../shared/data/graphs", help="the real networks")
    parser.add_argument("--inputs", type=Path, default="build/race", help="where converted inputs are kept")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--limit", type=int, default=120, help="seconds for each process")
    parser.add_argument("--gigabytes", type=int, default=16, help="address space for each process")
    settings = parser.parse_args()
    if unknown := set(settings.jobs) - set(INPUTS):
        parser.error(f"no such job: {', '.join(unknown)}")
    subprocess.run(
        [settings.peers, "-m", "benchmarks.race.inputs", settings.data, settings.inputs], check=True
    )
    for job in settings.jobs:
        for graph in INPUTS[job]:
            stem = graph.lstrip(">")
            if not (settings.inputs / f"{stem}.npz").exists():
                print(f"\n### {job}: {stem} is not in {settings.data}")
            elif not settings.only or stem in settings.only:
                print_heat(job, graph, run_heat(settings, job, graph, settings.rounds))
        if job == "threads":
            subprocess.run([sys.executable, "-m", "benchmarks.race.threads", settings.inputs], check=True)
        if job == "quality":
            print_quality(settings)
        if job == "codelength":
            print_codelengths(settings)


if __name__ == "__main__":
    main()
