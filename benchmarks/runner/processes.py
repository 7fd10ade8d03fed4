"""Starting processes: workers that run tasks, and the children that hold methods."""

import multiprocessing
import os
import signal
import sys
import tempfile
import threading
from collections.abc import Iterator
from concurrent.futures import Executor, ProcessPoolExecutor
from contextlib import ExitStack, contextmanager
from importlib.util import find_spec
from multiprocessing import context, resource_tracker
from multiprocessing.process import BaseProcess
from types import ModuleType

from millbench.records.errors import InputError

ONE_THREAD = {f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL", "NUMBA")}
MOST_JOBS = 256
# Imported once by the fork server, so that a child starts in milliseconds.
PRELOADED = ["millbench.benchmarks.runner.method_host"]
_LONGEST_SOCKET_FOLDER = 70  # bytes; a socket's whole path holds about 100
_starting = threading.RLock()


class Environment(dict[str, str]):
    """The variables to run a method with. A cluster's worker puts its own in their place."""


class _Detached(BaseProcess):
    """A process that learns nothing of how its parent was called, and does not outlive it."""

    def start(self) -> None:
        # multiprocessing would run the caller's script again in the child, hand on the command line with its paths,
        # and let a file in the current folder shadow a library.
        settings = ONE_THREAD | {"PYTHONSAFEPATH": "1", "PYTHONHASHSEED": "0"}
        # A cluster's workers are daemons, which may have no children lest these be orphaned. Ours end by themselves.
        multiprocessing.current_process().daemon = False
        with _starting:
            main, arguments = sys.modules["__main__"], sys.argv
            replaced = {name: os.environ[name] for name in settings if name in os.environ}
            sys.modules["__main__"], sys.argv = ModuleType("__main__"), ["millbench"]
            os.environ.update(settings)
            try:
                with _interrupt_held():
                    super().start()
            finally:
                sys.modules["__main__"], sys.argv = main, arguments
                for name in settings:
                    del os.environ[name]
                os.environ.update(replaced)

    def run(self) -> None:
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # no traceback
        threading.Thread(target=_exit_with_parent, daemon=True).start()
        super().run()


@contextmanager
def _interrupt_held() -> Iterator[None]:
    """A process that starts meanwhile does not hear Ctrl-C, and so prints no traceback from its imports."""
    with ExitStack() as stack:
        if sys.platform != "win32":
            resource_tracker.ensure_running()  # or its start would lift the block
            mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
            stack.callback(signal.pthread_sigmask, signal.SIG_SETMASK, mask)
        yield


def _exit_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)


class _SpawnedProcess(_Detached, context.SpawnProcess):
    pass


class _Spawning(context.SpawnContext):
    Process = _SpawnedProcess


WORKERS = _Spawning()
if sys.platform == "win32":
    CHILDREN = WORKERS
else:

    class _ForkedProcess(_Detached, context.ForkServerProcess):
        def start(self) -> None:
            with _starting:  # the fork server puts its socket in the temporary folder
                usual = tempfile.gettempdir()
                tempfile.tempdir = usual if len(os.fsencode(usual)) <= _LONGEST_SOCKET_FOLDER else "/tmp"
                try:
                    super().start()
                finally:
                    tempfile.tempdir = usual

        def run(self) -> None:
            signal.signal(signal.SIGINT, signal.SIG_DFL)
            signal.pthread_sigmask(signal.SIG_UNBLOCK, {signal.SIGINT})  # Ctrl-C is to reach what a method starts
            super().run()

    class _Forking(context.ForkServerContext):
        Process = _ForkedProcess

    CHILDREN = _Forking()
    CHILDREN.set_forkserver_preload(PRELOADED)


@contextmanager
def workers(jobs: int, scheduler: str | None = None) -> Iterator[Executor | None]:
    """The Dask cluster at this address, or else this many processes. None for one job, which the caller does itself."""
    if not 1 <= jobs <= MOST_JOBS:
        raise InputError(f"--jobs must be from 1 to {MOST_JOBS}, not {jobs}.")
    if jobs == 1 and scheduler is None:
        yield None
        return
    executor = ProcessPoolExecutor(jobs, WORKERS) if scheduler is None else _cluster(scheduler)
    try:
        yield executor
    except BaseException:
        if isinstance(executor, ProcessPoolExecutor):
            _terminate(executor)
        raise
    finally:
        executor.shutdown(cancel_futures=True)


def _terminate(pool: ProcessPoolExecutor) -> None:
    """A task could take minutes. The queue goes first, or Python 3.11 prints a traceback for each cancelled task."""
    processes = list(pool._processes.values())
    pool.shutdown(wait=False, cancel_futures=True)
    for process in processes:
        process.terminate()
        process.join()


def _cluster(address: str) -> Executor:
    if not address.strip():
        raise InputError("--scheduler is empty. Give the address that `dask scheduler` printed, or leave it out.")
    if not find_spec("distributed"):
        raise InputError("--scheduler needs Dask. Install millbench with its extra: millbench[dask].")
    from millbench.benchmarks.runner.cluster import Cluster

    return Cluster(address)
