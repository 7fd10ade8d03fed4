"""A run that loses a worker, its own life or its disk still ends with the scorecard of an undisturbed one."""

import errno
import json
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

import pandas as pd
import psutil
import pytest

from millbench.benchmarks.conformance.kit import SUITE
from millbench.benchmarks.experiment import experiment
from millbench.benchmarks.run import run
from millbench.benchmarks.runner import cache

# Where STALL names a file that is not there yet, `Stalling` writes its process id to it and waits to be killed.
METHODS = """
import os, time
from pathlib import Path
from millbench.methods.answers import Detection

class Steady:
    cache_inputs = ["helpers", "limit.txt"]

    def fit(self, line, training, limits):
        from helpers.forces import CHANNEL
        self.channel, self.limit = CHANNEL, float(Path("limit.txt").read_text())

    def detect(self, coil):
        score = coil.signals[self.channel].diff().abs().fillna(0)
        return Detection(score, score > self.limit)

class Stalling(Steady):
    def fit(self, line, training, limits):
        if "STALL" in os.environ and not (note := Path(os.environ["STALL"])).exists():
            note.write_text(f"{os.getpid()} {Path.cwd()}\\n")
            time.sleep(600)
        super().fit(line, training, limits)

class Tuned(Stalling):
    def __init__(self, span):
        self.span = span

    def detect(self, coil):
        score = super().detect(coil).score.ewm(span=self.span).mean()
        return Detection(score, score > self.limit)
"""
OPTIONS = {"tracks": ["detect"], "methods": ["mine.py:Steady", "mine.py:Stalling"]}
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """A user's folder, with the scorecard of a run with one job."""
    folder = tmp_path_factory.mktemp("project")
    (folder / "helpers").mkdir()
    (folder / "helpers/__init__.py").touch()
    (folder / "helpers/forces.py").write_text("CHANNEL = 'f7_force_kn'")
    (folder / "limit.txt").write_text("50")
    (folder / "mine.py").write_text(METHODS)
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        patch.setattr(cache, "code_was_edited", lambda: False)
        assert not run(SUITE, "one-job", cache=False, **OPTIONS).scorecard.failures
    return folder


def until(condition, timeout_s=240):
    deadline_s = time.monotonic() + timeout_s
    while not condition():
        assert time.monotonic() < deadline_s
        time.sleep(0.05)


def stalled(note):
    until(lambda: note.exists() and note.read_text().endswith("\n"))
    pid, folder = note.read_text().strip().split(" ", 1)
    return psutil.Process(int(pid)), Path(folder)


def has_ended(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


@contextmanager
def started(module, *arguments, **options):
    process = psutil.Popen([sys.executable, "-m", module, *map(str, arguments)], stdout=subprocess.DEVNULL, **options)
    try:
        yield process
    finally:
        with suppress(psutil.NoSuchProcess):
            for each in [process, *process.children(recursive=True)]:
                with suppress(psutil.NoSuchProcess):
                    each.kill()
        process.wait()


def scorecard(folder):
    return (folder / "scorecard.json").read_bytes()


@contextmanager
def cluster_that_loses_a_worker(tmp_path):
    """Gives the address. Of two workers, the first that fits `Stalling` is killed."""
    pytest.importorskip("distributed")
    (away := tmp_path / "workers").mkdir()
    found, note = away / "scheduler.json", tmp_path / "stalled"
    worker = ["worker", *LOOPBACK, "--scheduler-file", found, "--nthreads", 1, "--local-directory", away]
    there = {"cwd": away, "env": os.environ | {"STALL": str(note)}}
    with (
        ThreadPoolExecutor(1) as killer,
        started("dask", "scheduler", *LOOPBACK, "--port", 0, "--scheduler-file", found, cwd=away) as scheduler,
        started("dask", *worker, **there) as first,
        started("dask", *worker, **there) as second,
    ):

        def kill_the_busy_worker():
            method, folder = stalled(note)
            nanny = next(each for each in (first, second) if each in method.parents())
            for process in [nanny, *nanny.children()]:
                process.kill()
            return method, folder

        until(lambda: found.exists() and found.read_text().endswith("}"))
        killed, address = killer.submit(kill_the_busy_worker), json.loads(found.read_text())["address"]
        yield address
        method, folder = killed.result()
        assert {each.laddr.ip for each in scheduler.net_connections()} == {"127.0.0.1"}
    assert folder.is_relative_to(away) and has_ended(method)


def test_a_dask_cluster_that_loses_one_of_two_workers(project, tmp_path, monkeypatch):
    monkeypatch.chdir(project)
    with cluster_that_loses_a_worker(tmp_path) as address:
        done = run(SUITE, tmp_path / "out", scheduler=address, send=["limit.txt"], **OPTIONS)
    assert not done.scorecard.failures and scorecard(tmp_path / "out") == scorecard(project / "one-job")

    # What the cluster worked out is kept under the files of this machine.
    options = {"tracks": ["detect"], "methods": ["mine.py:Steady"]}
    assert all(result.cached for result in run(SUITE, tmp_path / "out", **options).results)


def test_a_grid_gives_the_same_bytes_on_a_cluster_that_loses_a_worker(project, tmp_path, monkeypatch):
    monkeypatch.chdir(project)
    grid = partial(experiment, SUITE, methods="mine.py:Tuned", grids={"Tuned": {"span": [1, 5]}}, fits=2)
    with cluster_that_loses_a_worker(tmp_path) as address:
        grid(tmp_path / "there", scheduler=address, send=["limit.txt"])
    monkeypatch.setenv("MILLBENCH_CACHE_DIR", str(tmp_path / "another cache"))
    assert not any(run.scorecard.failures for run in grid(tmp_path / "here").runs.values())
    there, here = (
        {
            path.relative_to(folder): path.read_bytes()
            for path in folder.rglob("*.*")
            if path.stem not in ("timings", "leaderboard", "millbench")  # these hold times, or their checksums
        }
        for folder in (tmp_path / "there", tmp_path / "here")
    )
    assert Path("held-out/cases.parquet") in here and there.keys() == here.keys()
    assert [name for name in here if there[name] != here[name]] == []


def test_a_run_that_is_killed_and_resumed(project, tmp_path, monkeypatch):
    monkeypatch.chdir(project)
    note, out = tmp_path / "stalled", tmp_path / "out"
    flags = [word for name, values in OPTIONS.items() for value in values for word in (f"--{name[:-1]}", value)]
    there = {"env": os.environ | {"STALL": str(note)}}
    with started("millbench.cli", "run", SUITE, *flags, "--jobs", 2, "--out", out, **there) as process:
        stalled(note)
        until(lambda: len(list((tmp_path / "cache").glob("*/*/*/result.json"))) >= 2)
        others = process.children(recursive=True)
        process.kill()
        until(lambda: all(map(has_ended, others)), timeout_s=30)
    assert not out.exists()
    cached = {result.method: result.cached for result in run(SUITE, out, **OPTIONS).results}
    assert not cached["Stalling"] and any(cached.values())
    assert scorecard(out) == scorecard(project / "one-job")


@pytest.mark.parametrize(("send", "number"), [(os.killpg, signal.SIGINT), (os.kill, signal.SIGTERM)])
def test_a_run_that_is_stopped_ends_its_tasks_silently_and_leaves_nothing(send, number, project, tmp_path):
    (temporary := tmp_path / ("too-long-for-a-socket" * 5)).mkdir()
    there = {"env": os.environ | {"STALL": str(tmp_path / "stalled"), "TMPDIR": str(temporary)}, "cwd": project}
    there["preexec_fn"] = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)  # a shell's background job ignores it
    flags = ["--track", "detect", "--method", "mine.py:Stalling", "--jobs", 2, "--no-cache", "--out", tmp_path / "out"]
    with started("millbench.cli", "run", SUITE, *flags, stderr=subprocess.PIPE, process_group=0, **there) as process:
        stalled(tmp_path / "stalled")
        send(process.pid, number)
        said = process.communicate(timeout=240)[1]
    assert process.returncode == 128 + number and b"Traceback" not in said
    assert not list(temporary.glob(".millbench-*")) and not (tmp_path / "out").exists()


def test_a_run_resumes_after_a_full_disk(toy_data, tmp_path, monkeypatch):
    options = {"data": toy_data(), "methods": ["random"], "tracks": ["detect"]}
    write, written = pd.DataFrame.to_parquet, []

    def filling_up(table, path):
        write(table, path)
        written.append(path)
        if len(written) > 1:
            path.write_bytes(path.read_bytes()[:100])
            raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr(pd.DataFrame, "to_parquet", filling_up)
        run("quick", tmp_path / "out", **options)
    assert [result.cached for result in run("quick", tmp_path / "out", **options).results] == [True, False, False]
