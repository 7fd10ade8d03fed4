"""What a user's method read while it ran: modules, files and environment variables. Its result hangs on them all."""

import os
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from millbench.benchmarks.runner.keys import digest

_NOT_FILES = ("/proc/", "/sys/", "/dev/")
_CLOCK_SLACK_NS = 20_000_000  # file systems stamp with a coarser clock than time_ns


@dataclass(frozen=True)
class Footprint:
    files: dict[str, list[int] | None]
    variables: dict[str, str]  # digests, as a value may be a secret

    def holds(self) -> bool:
        """Whether all of it is still as the method found it."""
        return all(_stamp(path) == stamp for path, stamp in self.files.items()) and all(
            digest(os.environ.get(name)) == value for name, value in self.variables.items()
        )


def _stamp(path: str) -> list[int] | None:
    try:
        status = Path(path).stat()
    except (OSError, ValueError):
        return None
    return [status.st_size, status.st_mtime_ns, status.st_ctime_ns]


class Watcher:
    """Notes what this process reads from now on. It cannot be stopped, so it belongs in a method's own process."""

    def __init__(self, environment: dict[str, str]) -> None:
        """``environment`` is the one that a later run will be held against."""
        self._environment = environment
        self._start_ns = time.time_ns()
        self._modules = set(sys.modules)
        self._paths: set[str] = set()
        self._variables: set[str] = set()
        sys.addaudithook(self._note_opened)
        look_up: Any = type(os.environ).__getitem__

        def noted(environ: object, name: str) -> object:
            self._variables.add(os.fsdecode(name))
            return look_up(environ, name)

        os.environ.__class__ = type("Environ", (type(os.environ),), {"__getitem__": noted})

    def _note_opened(self, event: str, arguments: tuple[Any, ...]) -> None:
        read = event == "open" and not arguments[2] & os.O_WRONLY
        if not (read or event in ("os.listdir", "os.scandir")) or not isinstance(
            arguments[0], str | bytes | os.PathLike
        ):
            return
        # The import system lists whole folders, and what it takes from them shows in sys.modules.
        if "importlib" not in sys._getframe(1).f_code.co_filename:
            self._paths.add(str(Path(os.fsdecode(arguments[0])).absolute()))

    def footprint(self) -> Footprint | None:
        """None if a file changed during the run, so that it is unknown which content the method saw."""
        modules = [module for name, module in list(sys.modules.items()) if name not in self._modules]
        sources = [getattr(module, "__dict__", {}).get("__file__") for module in modules]
        paths = self._paths | {source for source in sources if isinstance(source, str)}
        files = {path: _stamp(path) for path in sorted(paths) if not path.startswith(_NOT_FILES)}
        if any(stamp and max(stamp[1:]) > self._start_ns - _CLOCK_SLACK_NS for stamp in files.values()):
            return None
        return Footprint(files, {name: digest(self._environment.get(name)) for name in sorted(self._variables)})
