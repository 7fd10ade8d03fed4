"""The runner's handle on one method's process."""

from collections.abc import Callable
from concurrent.futures import BrokenExecutor
from typing import Any, Self

import pebble

from millbench.benchmarks.runner.child import Trouble, serve
from millbench.benchmarks.runner.processes import CHILDREN

# A pool takes one of these to close, and a run closes a pool for each method and mill.
pebble.CONSTS.sleep_unit = 0.02


class Session:
    """Once the process has hung or died, its fitted method is gone, and every later call gives the same trouble."""

    def __init__(self) -> None:
        self._pool = pebble.ProcessPool(1, context=CHILDREN)
        self.ended_by: Trouble | None = None

    def call(self, function: Callable[..., object], *arguments: object, timeout_s: float) -> Any:
        """The result of a function of ``Host``, or a ``Trouble``."""
        if self.ended_by is None:
            try:
                return self._pool.schedule(serve, (function, *arguments), timeout=timeout_s).result()
            except TimeoutError:
                self.ended_by = Trouble("timeout", f"took more than {timeout_s:g} s")
            except (pebble.ProcessExpired, BrokenExecutor) as error:
                self.ended_by = Trouble("died", "its process ended", f"exit code {getattr(error, 'exitcode', None)}")
        return self.ended_by

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._pool.stop()
        self._pool.join()
