"""What runs inside a method's own process. It is sent coils, never truth nor the place where truth is kept."""

import faulthandler
import inspect
import os
import pickle
import random
import signal
import sys
import traceback
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from importlib import import_module, util
from pathlib import Path
from typing import Any, Literal

import numpy as np
from threadpoolctl import threadpool_limits

from millbench.benchmarks.runner.footprint import Footprint, Watcher
from millbench.benchmarks.runner.keys import file_digest
from millbench.benchmarks.runner.own_code import OwnCode
from millbench.benchmarks.runner.processes import ONE_THREAD
from millbench.benchmarks.tracks import TRACKS
from millbench.benchmarks.tracks.track import InvalidAnswer
from millbench.methods.catalogue import DoesNotApplyError
from millbench.records.errors import did_you_mean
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

    module: Any = None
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
        if own is None:
            self.module = import_module(source)
        else:
            self._import_own(own, environment)
        classes = [key for key, value in vars(self.module).items() if isinstance(value, type)]
        if not isinstance(getattr(self.module, name, None), type):
            raise ImportError(f"it has no class {name!r}. {did_you_mean(name, classes) if classes else ''}")
        self.method_class = getattr(self.module, name) if own is None else as_method(getattr(self.module, name))

    def describe(self, parameters: dict[str, Any]) -> tuple[list[str], str | None]:
        """The tracks that the class offers, and a digest of the file it came from."""
        inspect.signature(self.method_class).bind(**_arguments(self.method_class, parameters, 0))
        source = getattr(self.module, "__file__", None)
        return offered_tracks(self.method_class), source and file_digest(Path(source))

    def fit(self, parameters: dict[str, Any], random_state: int, function: str | None, learning: bytes) -> None:
        self.line, *lessons = pickle.loads(learning)
        threadpool_limits(1)
        self.method = construct(self.method_class, parameters, random_state)
        if function is not None:
            getattr(self.method, function)(self.line.model_copy(deep=True), *lessons)

    def answer(self, track: str, question: bytes) -> object:
        return TRACKS[track].ask(self.method, pickle.loads(question), self.line)

    def footprint(self) -> Footprint | None:
        return self.watcher.footprint()

    def _import_own(self, own: OwnCode, environment: dict[str, str]) -> None:
        os.chdir(own.folder)
        sys.path.insert(0, str(own.home))
        sys.dont_write_bytecode = True  # it is matched to its source by the second, which would miss a quick edit
        self.watcher = Watcher(environment, own.home)
        if isinstance(own.module, str):
            self.module = import_module(own.module)
            return
        spec = util.spec_from_file_location("millbench_user_method", own.module)
        assert spec is not None and spec.loader is not None
        self.module = sys.modules[spec.name] = util.module_from_spec(spec)
        spec.loader.exec_module(self.module)


def as_method(found: type) -> type:
    """A scikit-learn outlier detector gets the adapter."""
    if not hasattr(found, "score_samples"):
        return found
    # By name, so that it enters this method's footprint and not every result's key.
    method_class: type = import_module("millbench.methods.outliers").adapted(found)
    return method_class


def offered_tracks(method_class: type) -> list[str]:
    return [
        name
        for name, track in TRACKS.items()
        if hasattr(method_class, name) and hasattr(method_class, track.fit or name)
    ]


def construct(method_class: Callable[..., Any], parameters: dict[str, Any], random_state: int) -> Any:
    _seed_global_generators(random_state)
    return method_class(**_arguments(method_class, parameters, random_state))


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
    source = getattr(_HOST.module, "__file__", None)
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename == source]
    place = f" ({Path(frames[-1].filename).name}, line {frames[-1].lineno})" if frames else ""
    return f"{str(error)[:LONGEST_MESSAGE]}{place}"


def _seed_global_generators(random_state: int) -> None:
    """So that a method which takes no ``random_state`` repeats too."""
    random.seed(random_state)
    np.random.seed(random_state)
    if torch := sys.modules.get("torch"):
        torch.manual_seed(random_state)
