"""What runs inside a method's own process. It is sent coils, never truth nor the place where truth is kept."""

import faulthandler
import os
import pickle
import signal
import sys
import tempfile
import traceback
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any, Literal

from threadpoolctl import threadpool_limits

from millbench.benchmarks.runner.method_class import as_method, check_parameters, construct, fit_method, offered_tracks
from millbench.benchmarks.runner.processes import ONE_THREAD
from millbench.benchmarks.runner.user_code import UserCode, class_in, declared_inputs, load_user_code
from millbench.benchmarks.tracks import TRACKS
from millbench.benchmarks.tracks.monitoring.look_ahead import check_look_ahead, copied
from millbench.benchmarks.tracks.track import InvalidAnswer
from millbench.methods.catalogue import DoesNotApplyError
from millbench.records.digests import content_digest, digest, file_digest
from millbench.records.line import Line

LONGEST_MESSAGE = 500


@dataclass(frozen=True)
class MethodError:
    """Why a call gave no answer."""

    kind: Literal["crash", "invalid", "timeout", "memory", "died", "skip"]
    reason: str  # the same on every run, so no paths, times or messages of the method's
    message: str = ""
    trace: str = ""

    @property
    def summary(self) -> str:
        return f"{self.reason}: {self.message}" if self.message else self.reason


@dataclass(frozen=True)
class Description:
    tracks: list[str]  # that a class offers
    source: str | None  # a digest of its file
    inputs: str | None  # a digest of its declared inputs and of the files of its base classes; None if undeclared
    input_files: list[Path]


class MethodHost:
    """Holds one method between calls."""

    file: Path | None = None  # that the class comes from
    given: Any
    method: Any  # a class until it is fitted
    line: Line

    def start(self, stack_path: Path, scratch: Path) -> int:
        """From now on, a fatal signal writes the Python stack to this file, and temporary files go into ``scratch``."""
        # This process is ended by a signal, so no finaliser runs, and the runner clears that folder.
        self._scratch, tempfile.tempdir = scratch, str(scratch)
        self._stack_file = stack_path.open("w")
        faulthandler.enable(self._stack_file, all_threads=False)
        if sys.platform != "win32":
            faulthandler.register(signal.SIGTERM, self._stack_file, all_threads=False, chain=True)
        with suppress(OSError):  # should Linux run out of memory first, it is to end this process and no other
            Path("/proc/self/oom_score_adj").write_text("1000")
        return os.getpid()

    def load(self, target: str, code: UserCode | None, environment: dict[str, str]) -> None:
        os.environ.clear()  # a fork server keeps the environment of its first run
        os.environ.update(environment | ONE_THREAD | {"TMPDIR": str(self._scratch)})
        module, _, name = target.rpartition(":")
        self.is_users = code is not None
        if code is not None:
            os.chdir(code.folder)
            self.file = code.module if isinstance(code.module, Path) else None  # in case the import itself fails
        self.given = class_in(import_module(module), name) if code is None else load_user_code(code, name)
        self.files = _source_files(self.given) if name else []  # what was pickled has no file to tell of edits
        self.file = self.file or next(iter(self.files), None)
        self.method = as_method(self.given)

    def describe(self, parameters: dict[str, Any]) -> Description:
        check_parameters(self.method, parameters)
        declared = declared_inputs(self.given) if self.files else None
        inputs = None if declared is None else digest([content_digest(path) for path in (*declared, *self.files)])
        source = file_digest(self.file) if self.file else None
        return Description(offered_tracks(self.method), source, inputs, declared or [])

    def fit(self, parameters: dict[str, Any], random_state: int, function: str | None, training_data: bytes) -> None:
        self.line, *arguments = pickle.loads(training_data)
        threadpool_limits(1)
        self.method = construct(self.method, parameters, random_state)
        fit_method(self.method, function, self.line, arguments)
        if self.is_users and any(TRACKS[track].from_past_only for track in offered_tracks(self.method)):
            self.as_fitted = copied(self.method)  # before it can remember a test coil

    def answer(self, track: str, question: bytes) -> object:
        return TRACKS[track].ask(self.method, pickle.loads(question), self.line)

    def check_look_ahead(self, question: bytes, share: float) -> str | None:
        return check_look_ahead(self.as_fitted, self.line, pickle.loads(question), [share])


_HOST = MethodHost()


def serve(function: Callable[..., object], *arguments: object) -> object:
    """Calls a function of ``MethodHost``. Whatever the method raises comes back as a ``MethodError``."""
    try:
        return function(_HOST, *arguments)
    except InvalidAnswer as error:
        return MethodError("invalid", str(error))
    except BaseException as error:
        if isinstance(error, DoesNotApplyError) and function is MethodHost.fit:
            return MethodError("skip", str(error))
        return MethodError("crash", f"raised {type(error).__name__}", _message(error), traceback.format_exc())


def _source_files(method_class: type) -> list[Path]:
    """Of the class and its bases."""
    files = (getattr(sys.modules.get(base.__module__), "__file__", None) for base in method_class.__mro__)
    return [Path(file) for file in files if file]


def _message(error: BaseException) -> str:
    """With the last place in the method's own code that the error passed through."""
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(_HOST.file)]
    place = f" ({Path(frames[-1].filename).name}, line {frames[-1].lineno})" if frames else ""
    return f"{str(error)[:LONGEST_MESSAGE]}{place}"
