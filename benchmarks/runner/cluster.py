"""A Dask cluster as an ordinary executor."""

import logging
import threading
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Future, ThreadPoolExecutor
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any

import pebble
from distributed import Client, KilledWorker, get_worker
from distributed.client import FutureCancelledError

from millbench.benchmarks.runner.processes import WORKERS
from millbench.benchmarks.runner.remote import RemoteCall, caller_path, carry_out, remote_call, write_file
from millbench.records.errors import InputError
from millbench.records.scratch import scratch_folder

MOST_TASKS_AT_ONCE = 256
_CONNECT_S = 10
_PIECE_BYTES = 8_000_000
_of_this_thread = threading.local()


class Cluster(ThreadPoolExecutor):
    """Each call waits in a thread here while a worker carries it out. Dask repeats the calls of a worker that dies."""

    def __init__(self, address: str) -> None:
        super().__init__(MOST_TASKS_AT_ONCE)
        try:
            self._client = Client(address, timeout=_CONNECT_S, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(
                f"--scheduler {address}: {error}. Give the address that `dask scheduler` printed, as tcp://HOST:PORT."
            ) from None
        self._pieces: dict[PurePosixPath, list[object]] = {}
        self._sending = threading.Lock()

    def submit(self, function: Callable[..., Any], /, *arguments: Any, **options: Any) -> Future[Any]:
        return super().submit(self._call, remote_call(partial(function, **options), arguments))

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        super().shutdown(wait=False, cancel_futures=cancel_futures)
        log = logging.getLogger("distributed.client")  # it would print a traceback if the scheduler is gone
        was_disabled, log.disabled = log.disabled, True
        self._client.close()  # which cancels what is left, and frees the files
        log.disabled = was_disabled
        super().shutdown(wait)

    def _call(self, call: RemoteCall) -> Any:
        contents = [self._sent(place) for place in call.files]
        try:
            result, written = self._client.submit(_on_worker, call, contents, pure=False).result()
        except (KilledWorker, FutureCancelledError, pebble.ProcessExpired) as error:
            raise BrokenExecutor(f"The cluster lost a task: {error}\nRun again to resume.") from None
        for place, content in written.items():
            write_file(caller_path(place), [content])
        return result

    def _sent(self, place: PurePosixPath) -> list[object]:
        """As tasks, which the scheduler keeps. Scattered data would be lost with the worker that held it."""
        with self._sending:
            if place not in self._pieces:
                with caller_path(place).open("rb") as file:
                    pieces = iter(partial(file.read, _PIECE_BYTES), b"")
                    self._pieces[place] = [self._client.submit(bytes, piece, pure=False) for piece in pieces]
            return self._pieces[place]


def _on_worker(call: RemoteCall, contents: list[list[bytes]]) -> Any:
    """Each of the worker's threads has a process like those of ``--jobs``, so its own settings play no part."""
    if not hasattr(_of_this_thread, "pool"):
        _of_this_thread.pool = pebble.ProcessPool(1, context=WORKERS)
    with scratch_folder(Path(get_worker().local_directory).resolve()) as root:
        for place, pieces in zip(call.files, contents, strict=True):
            write_file(root / place, pieces)
        return _of_this_thread.pool.schedule(carry_out, (call, root)).result()
