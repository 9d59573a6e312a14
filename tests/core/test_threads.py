import multiprocessing
import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import moiety as mo
from moiety.core import threads
from moiety.core.threads import start_team
from tests.helpers import planted

GRAPH = planted(30_000, 50, 8)
needs_openmp = pytest.mark.skipif(mo.thread_count(2) == 1, reason="a build without OpenMP")


@needs_openmp
@pytest.mark.parametrize(
    ("cores", "quota", "variables", "expected"),
    [
        (64, 1024, {}, 64),
        (64, 3, {}, 3),
        (64, 8, {"SLURM_CPUS_PER_TASK": "4"}, 4),
        (2, 8, {"SLURM_CPUS_PER_TASK": "4"}, 2),
        (2, 2, {"OMP_NUM_THREADS": "6,2", "SLURM_CPUS_PER_TASK": "4"}, 6),
        (5, 8, {"OMP_NUM_THREADS": "", "SLURM_CPUS_PER_TASK": "many"}, 5),
    ],
)
def test_the_default_count(monkeypatch, cores, quota, variables, expected):
    monkeypatch.setattr(threads, "usable_cores", lambda: cores)
    monkeypatch.setattr(threads, "_cgroup_cores", lambda: quota)
    monkeypatch.setattr(os, "environ", variables)
    assert mo.thread_count() == expected


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="needs CPU affinity")
def test_affinity(monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(allowed)})
    try:
        assert mo.thread_count() == 1
    finally:
        os.sched_setaffinity(0, allowed)


@pytest.mark.parametrize(
    ("membership", "files", "expected"),
    [
        ("0::/job/step", {"job/cpu.max": "250000 100000", "job/step/cpu.max": "max 100000"}, 3),
        ("0::/", {"cpu.max": "10000 100000"}, 1),
        (
            "3:cpu,cpuacct:/a\n2:memory:/b",
            {"cpu,cpuacct/cpu.cfs_quota_us": "400", "cpu,cpuacct/cpu.cfs_period_us": "100"},
            4,
        ),
        ("3:cpu:/", {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100"}, threads.MAX_THREADS),
    ],
)
def test_cgroup_quotas(tmp_path, membership, files, expected):
    for name, text in {"membership": membership, **files}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert threads._cgroup_cores(str(tmp_path / "membership"), str(tmp_path)) == expected


@pytest.mark.parametrize("n_threads", [0, -1, 1.5, True, 10**6])
def test_bad_counts(n_threads):
    with pytest.raises(mo.InputError, match="n_threads="):
        mo.leiden(GRAPH, n_threads=n_threads)


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.parametrize(
    "start", [m for m in ("fork", "spawn") if m in multiprocessing.get_all_start_methods()]
)
def test_a_worker_process_is_serial_and_does_not_hang(start):
    expected = mo.leiden(GRAPH, n_threads=2)
    with multiprocessing.get_context(start).Pool(1) as pool:
        assert pool.apply_async(mo.thread_count).get(60) == 1
        found = pool.apply_async(mo.leiden, (GRAPH,), {"n_threads": 2}).get(60)
    assert np.array_equal(found.labels, expected.labels)


def test_python_threads_share_a_graph():
    graph = planted(20_000, 50, 8, directed=True)
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda method: np.asarray(method(graph)), [mo.pagerank, mo.leiden] * 3))
    assert all(np.array_equal(result, results[i % 2]) for i, result in enumerate(results))


def test_the_gil_is_released():
    ticks, stop = [], threading.Event()

    def tick():
        while not stop.wait(0.001):
            ticks.append(None)

    def halt(label, fraction):
        raise TimeoutError

    # The first report comes a tenth of a second into one call of the kernel.
    ticker = threading.Thread(target=tick)
    ticker.start()
    with pytest.raises(TimeoutError):
        mo.leiden(GRAPH, iterations=10**6, n_threads=1, progress=halt)
    stop.set()
    ticker.join()
    assert len(ticks) > 10


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGINT")
@pytest.mark.parametrize(
    "call",
    [
        "mo.leiden(ring, iterations=10**6)",
        "mo.louvain(mo.karate(), trials=10**6)",
        "mo.pagerank(ring, damping=1 - 1e-9, personalization={0: 1}, tol=1e-5)",
    ],
)
def test_ctrl_c(call):
    script = f"""
import signal, numpy as np, moiety as mo
signal.signal(signal.SIGINT, signal.default_int_handler)
ring = mo.Graph.from_edges(np.column_stack((np.arange(300_000), np.roll(np.arange(300_000), 1))))
try:
    print("started", flush=True)
    {call}
except KeyboardInterrupt:
    print("stopped", mo.leiden(mo.karate()).n_communities, flush=True)
"""
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE, text=True) as child:
        try:
            assert child.stdout.readline() == "started\n"
            time.sleep(0.4)
            child.send_signal(signal.SIGINT)
            assert child.communicate(timeout=5)[0] == "stopped 4\n"
        finally:
            child.kill()


def test_progress_rises_to_one():
    reports = []
    mo.leiden(GRAPH, trials=20, progress=lambda label, fraction: reports.append((label, fraction)))
    labels, fractions = zip(*reports, strict=True)
    assert set(labels) == {"Leiden"}
    assert list(fractions) == sorted(fractions)
    assert 0 <= fractions[0] <= fractions[-1] == 1


def test_a_bar_is_shown_on_request_and_not_in_a_pipe(capsys, monkeypatch):
    monkeypatch.setattr("moiety.core.progress._DELAY_SECONDS", 0)
    mo.leiden(GRAPH, trials=30)
    assert capsys.readouterr().err == ""
    mo.leiden(GRAPH, trials=30, progress=True)
    assert "Leiden" in capsys.readouterr().err


@pytest.mark.parametrize("n_threads", [1, 2, 7])
def test_a_team_maps_a_python_function_and_passes_on_its_error(n_threads):
    team = start_team(n_threads)
    assert team.map(lambda item, own: item * own.n_threads, list(range(40)), 1 << 30, 1) == list(range(40))
    with pytest.raises(ZeroDivisionError):
        team.map(lambda item, own: 1 / (item - 30), list(range(40)), 1 << 30, 1)
