"""Starting processes: workers that run tasks, and the children that hold methods."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Iterator
from concurrent.futures import Executor, ProcessPoolExecutor
from contextlib import contextmanager
from multiprocessing import context
from multiprocessing.process import BaseProcess
from types import ModuleType

from millbench.records.errors import InputError

ONE_THREAD = {f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL", "NUMBA")}
MOST_JOBS = 256
# Imported once by the fork server, so that a child starts in milliseconds.
_PRELOADED = ["millbench.benchmarks.runner.child", "millbench.methods.line_monitoring"]
_starting = threading.Lock()


class _Detached(BaseProcess):
    """A process that learns nothing of how its parent was called, and does not outlive it."""

    def start(self) -> None:
        # multiprocessing would run the caller's script again in the child, hand on the command line with its paths,
        # and let a file in the current folder shadow a library.
        settings = ONE_THREAD | {"PYTHONSAFEPATH": "1"}
        with _starting:
            main, arguments = sys.modules["__main__"], sys.argv
            replaced = {name: os.environ[name] for name in settings if name in os.environ}
            sys.modules["__main__"], sys.argv = ModuleType("__main__"), ["millbench"]
            os.environ.update(settings)
            try:
                super().start()
            finally:
                sys.modules["__main__"], sys.argv = main, arguments
                for name in settings:
                    del os.environ[name]
                os.environ.update(replaced)

    def run(self) -> None:
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C ends it at once, with no traceback
        threading.Thread(target=_exit_with_parent, daemon=True).start()
        super().run()


def _exit_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)


class _SpawnedProcess(_Detached, context.SpawnProcess):
    pass


class _Spawning(context.SpawnContext):
    Process = _SpawnedProcess


if sys.platform == "win32":
    CHILDREN = _Spawning()
else:

    class _ForkedProcess(_Detached, context.ForkServerProcess):
        pass

    class _Forking(context.ForkServerContext):
        Process = _ForkedProcess

    CHILDREN = _Forking()
    CHILDREN.set_forkserver_preload(_PRELOADED)


@contextmanager
def workers(jobs: int) -> Iterator[Executor | None]:
    """An executor with this many processes, or None for one job, which the caller does itself."""
    if not 1 <= jobs <= MOST_JOBS:
        raise InputError(f"--jobs must be from 1 to {MOST_JOBS}, not {jobs}.")
    if jobs == 1:
        yield None
        return
    executor = ProcessPoolExecutor(jobs, _Spawning())
    try:
        yield executor
    finally:
        executor.shutdown(cancel_futures=True)
