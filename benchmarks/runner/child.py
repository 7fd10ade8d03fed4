"""What runs inside a method's own process. It is sent coils, never truth nor the place where truth is kept."""

import inspect
import os
import pickle
import random
import sys
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module, util
from pathlib import Path
from typing import Any, Literal

import numpy as np
from threadpoolctl import threadpool_limits

from millbench.benchmarks.runner.footprint import Footprint, Watcher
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

    kind: Literal["crash", "invalid", "timeout", "died", "skip"]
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

    def load(self, target: str, environment: dict[str, str], watch: bool) -> None:
        os.environ.clear()  # a fork server keeps the environment of its first run
        os.environ.update(environment | ONE_THREAD)
        if watch:
            # Bytecode is matched to its source by the second, which would miss a quick edit.
            sys.dont_write_bytecode = True
            self.watcher = Watcher(environment)
        source, _, name = target.rpartition(":")
        if source.endswith(".py"):
            self._import_file(Path(source))
        else:
            sys.path[:0] = [str(Path.cwd())] if watch else []
            self.module = import_module(source)
        classes = [key for key, value in vars(self.module).items() if isinstance(value, type)]
        if not isinstance(getattr(self.module, name, None), type):
            raise ImportError(f"it has no class {name!r}. {did_you_mean(name, classes) if classes else ''}")
        self.method_class = getattr(self.module, name)

    def describe(self, parameters: dict[str, Any]) -> tuple[list[str], str | None]:
        """The tracks that the class offers, and the file it came from."""
        inspect.signature(self.method_class).bind(**self._arguments(parameters, 0))
        offered = [
            name
            for name, track in TRACKS.items()
            if hasattr(self.method_class, name) and hasattr(self.method_class, track.fit or name)
        ]
        return offered, getattr(self.module, "__file__", None)

    def fit(self, parameters: dict[str, Any], random_state: int, function: str | None, learning: bytes) -> None:
        self.line, *lessons = pickle.loads(learning)
        threadpool_limits(1)
        _seed_global_generators(random_state)
        self.method = self.method_class(**self._arguments(parameters, random_state))
        if function is not None:
            getattr(self.method, function)(self.line.model_copy(deep=True), *lessons)

    def answer(self, track: str, question: bytes) -> object:
        return TRACKS[track].ask(self.method, pickle.loads(question), self.line)

    def footprint(self) -> Footprint | None:
        return self.watcher.footprint()

    def _import_file(self, path: Path) -> None:
        sys.path.insert(0, str(path.parent))  # for its helper modules
        spec = util.spec_from_file_location("millbench_user_method", path)
        assert spec is not None and spec.loader is not None
        self.module = sys.modules[spec.name] = util.module_from_spec(spec)
        spec.loader.exec_module(self.module)

    def _arguments(self, parameters: dict[str, Any], random_state: int) -> dict[str, Any]:
        seeded = "random_state" in inspect.signature(self.method_class).parameters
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
