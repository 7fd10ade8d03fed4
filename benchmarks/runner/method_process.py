"""The runner's handle on one method's process."""

from collections.abc import Callable
from concurrent.futures import BrokenExecutor, wait
from contextlib import ExitStack, suppress
from dataclasses import replace
from time import monotonic
from typing import Any, Self

import pebble
import psutil

from millbench.benchmarks.runner.method_host import MethodError, MethodHost, serve
from millbench.benchmarks.runner.processes import CHILDREN
from millbench.records.scratch import scratch_folder

# A pool takes one of these to close, and a run closes a pool for each method and mill.
pebble.CONSTS.sleep_unit = 0.02
_WATCH_S = 0.1
_START_S = 600.0
_LAST_WORDS_S = 0.5  # for a process that is being stopped to write where it was


class MethodProcess:
    """Once the process has hung or died, its fitted method is gone, and every later call gives the same error."""

    def __init__(self, memory_gb: float) -> None:
        self._memory_gb = memory_gb
        self._pool = pebble.ProcessPool(1, context=CHILDREN)
        self._opened = ExitStack()
        self._stack_path = self._opened.enter_context(scratch_folder()) / "stack.txt"
        self._stack_path.touch()
        self._process: psutil.Process | None = None
        self._offspring: set[psutil.Process] = set()
        self.ended_by: MethodError | None = None

    def call(self, function: Callable[..., object], *arguments: object, timeout_s: float) -> Any:
        """The result of a function of ``MethodHost``, or a ``MethodError``."""
        if self.ended_by is None:
            try:
                future, deadline_s = self._pool.schedule(serve, (function, *arguments)), monotonic() + timeout_s
                while True:
                    done = wait([future], min(_WATCH_S, timeout_s)).done
                    if self._used_gb(look_for_offspring=not done) > self._memory_gb:
                        return self._end(MethodError("memory", f"used more than {self._memory_gb:g} GB of memory"))
                    if done:
                        return future.result()
                    if monotonic() > deadline_s:
                        return self._end(MethodError("timeout", f"took more than {timeout_s:g} s"))
            except (pebble.ProcessExpired, BrokenExecutor) as error:
                self._end(MethodError("died", "its process ended", f"exit code {getattr(error, 'exitcode', None)}"))
        return self.ended_by

    def kill(self) -> None:
        """Any thread may do so. A call that is under way then gives its error."""
        if self._process is not None:
            with suppress(psutil.Error):
                self._process.kill()

    def _used_gb(self, look_for_offspring: bool) -> float:
        """Looking goes through all processes of the machine, which would slow down quick answers."""
        if self._process is None:
            return 0.0
        with suppress(psutil.Error):
            self._offspring.update(self._process.children(recursive=True) if look_for_offspring else ())
        self._offspring = {process for process in self._offspring if process.is_running()}
        used_bytes = 0
        for process in (self._process, *self._offspring):
            with suppress(psutil.Error):
                used_bytes += process.memory_info().rss
        return used_bytes / 1e9

    def _end(self, error: MethodError) -> MethodError:
        if self._process is not None:
            with suppress(psutil.Error):
                self._process.terminate()
                self._process.wait(_LAST_WORDS_S)
        self.kill()
        self._kill_offspring()
        self.ended_by = replace(error, trace=self._stack_path.read_text(errors="replace"))
        return self.ended_by

    def _kill_offspring(self) -> None:
        for process in self._offspring:
            with suppress(psutil.Error):
                process.kill()

    def __enter__(self) -> Self:
        pid = self.call(MethodHost.start, self._stack_path, self._stack_path.parent, timeout_s=_START_S)
        if not isinstance(pid, MethodError):
            self._process = psutil.Process(pid)
        return self

    def __exit__(self, *_: object) -> None:
        self._used_gb(look_for_offspring=True)
        self._pool.stop()
        self._pool.join()
        self._kill_offspring()
        self._opened.close()
