"""What runs inside a method's own process. It is sent coils, never truth nor the place where truth is kept."""

import faulthandler
import inspect
import os
import pickle
import random
import signal
import sys
import traceback
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any, Literal

import numpy as np
from threadpoolctl import threadpool_limits

from millbench.benchmarks.runner.footprint import Footprint, Watcher
from millbench.benchmarks.runner.keys import file_digest
from millbench.benchmarks.runner.own_code import OwnCode, class_in, import_own
from millbench.benchmarks.runner.processes import ONE_THREAD
from millbench.benchmarks.tracks import TRACKS
from millbench.benchmarks.tracks.track import InvalidAnswer
from millbench.methods.catalogue import DoesNotApplyError
from millbench.records.line import Line

LONGEST_MESSAGE = 500


@dataclass(frozen=True)
class Trouble:
    """Why a call gave no answer."""

    kind: Literal["crash", "invalid", "timeout", "memory", "died", "skip"]
    reason: str  # the same on every run, so no paths, times or messages of the method's
    message: str = ""
    trace: str = ""

    @property
    def summary(self) -> str:
        return f"{self.reason}: {self.message}" if self.message else self.reason


class Host:
    """Holds one method between calls."""

    file: str | Path | None = None  # that the class comes from
    method: Any
    line: Line
    watcher: Watcher

    def start(self, stack_path: Path) -> int:
        """From now on, a fatal signal writes the Python stack to this file."""
        self._stack_file = stack_path.open("w")
        faulthandler.enable(self._stack_file, all_threads=False)
        if sys.platform != "win32":
            faulthandler.register(signal.SIGTERM, self._stack_file, all_threads=False, chain=True)
        with suppress(OSError):  # should Linux run out of memory first, it is to end this process and no other
            Path("/proc/self/oom_score_adj").write_text("1000")
        return os.getpid()

    def load(self, target: str, own: OwnCode | None, environment: dict[str, str]) -> None:
        os.environ.clear()  # a fork server keeps the environment of its first run
        os.environ.update(environment | ONE_THREAD)
        source, _, name = target.rpartition(":")
        if own is not None:
            os.chdir(own.folder)
            self.file = own.module  # in case the import itself fails
            self.watcher = Watcher(environment, own.home)
        module = import_module(source) if own is None else import_own(own)
        self.file = getattr(module, "__file__", None)
        self.method_class = as_method(class_in(module, name))

    def describe(self, parameters: dict[str, Any]) -> tuple[list[str], str | None]:
        """The tracks that the class offers, and a digest of the file it came from."""
        check_parameters(self.method_class, parameters)
        return offered_tracks(self.method_class), file_digest(Path(self.file)) if self.file else None

    def fit(self, parameters: dict[str, Any], random_state: int, function: str | None, learning: bytes) -> None:
        self.line, *lessons = pickle.loads(learning)
        threadpool_limits(1)
        if hasattr(self, "watcher"):
            self.watcher.note_parameters(parameters)
        self.method = construct(self.method_class, parameters, random_state)
        teach(self.method, function, self.line, lessons)

    def answer(self, track: str, question: bytes) -> object:
        return TRACKS[track].ask(self.method, pickle.loads(question), self.line)

    def footprint(self) -> Footprint | None:
        return self.watcher.footprint()


def as_method(found: type) -> type:
    """A scikit-learn outlier detector gets the adapter."""
    if not hasattr(found, "score_samples"):
        return found
    # By name, so that it enters this method's footprint and not every result's key.
    method_class: type = import_module("millbench.methods.line_monitoring.outliers").adapted(found)
    return method_class


def offered_tracks(method_class: type) -> list[str]:
    return [
        name
        for name, track in TRACKS.items()
        if hasattr(method_class, name) and hasattr(method_class, track.fit or name)
    ]


def needed_functions(tracks: Iterable[str]) -> str:
    needs = "; or ".join(" and ".join(filter(None, (TRACKS[track].fit, track))) for track in tracks)
    return f"It needs a function {needs}."


def check_parameters(method_class: type, parameters: dict[str, Any]) -> None:
    """Raises ``TypeError`` unless the constructor takes them."""
    inspect.signature(method_class).bind(**_arguments(method_class, parameters, 0))


def construct(method_class: Callable[..., Any], parameters: dict[str, Any], random_state: int) -> Any:
    seed_global_generators(random_state)
    return method_class(**_arguments(method_class, parameters, random_state))


def teach(method: object, function: str | None, line: Line, lessons: Sequence[object]) -> None:
    if function is not None:
        getattr(method, function)(line.model_copy(deep=True), *lessons)


def _arguments(method_class: Callable[..., Any], parameters: dict[str, Any], random_state: int) -> dict[str, Any]:
    seeded = "random_state" in inspect.signature(method_class).parameters
    return ({"random_state": random_state} if seeded else {}) | parameters


_HOST = Host()


def serve(function: Callable[..., object], *arguments: object) -> object:
    """Calls a function of ``Host``. Whatever the method raises comes back as a ``Trouble``."""
    try:
        return function(_HOST, *arguments)
    except InvalidAnswer as error:
        return Trouble("invalid", str(error))
    except BaseException as error:
        if isinstance(error, DoesNotApplyError) and function is Host.fit:
            return Trouble("skip", str(error))
        return Trouble("crash", f"raised {type(error).__name__}", _message(error), traceback.format_exc())


def _message(error: BaseException) -> str:
    """With the last place in the method's own code that the error passed through."""
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(_HOST.file)]
    place = f" ({Path(frames[-1].filename).name}, line {frames[-1].lineno})" if frames else ""
    return f"{str(error)[:LONGEST_MESSAGE]}{place}"


def seed_global_generators(random_state: int) -> None:
    """So that a method which takes no ``random_state`` repeats too."""
    random.seed(random_state)
    np.random.seed(random_state)
    if torch := sys.modules.get("torch"):
        torch.manual_seed(random_state)
