"""What a user's method read while it ran: modules, files and environment variables. Its result hangs on them all."""

import ast
import os
import sys
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from millbench.benchmarks.runner.keys import digest, file_digest
from millbench.benchmarks.runner.processes import ONE_THREAD

_NOT_FILES = ("/proc/", "/sys/", "/dev/")
_CLOCK_SLACK_NS = 20_000_000  # file systems stamp with a coarser clock than time_ns


@dataclass(frozen=True)
class Footprint:
    """By content and not by date, so that it holds for a fresh checkout, or for a copy on a cluster's worker."""

    files: dict[Path, str | None] = field(default_factory=dict)
    variables: dict[str, str] = field(default_factory=dict)  # digests, as a value may be a secret
    looked_for: dict[Path, bool] = field(default_factory=dict)  # whether it was there

    def holds(self) -> bool:
        """Whether all of it is still as the method found it."""
        return (
            all(digest(os.environ.get(name)) == value for name, value in self.variables.items())
            and all(os.access(path, os.F_OK) == found for path, found in self.looked_for.items())
            and all(_content(path) == content for path, content in self.files.items())
        )


def _content(path: Path) -> str | None:
    try:
        return file_digest(path) if path.is_file() else digest(sorted(entry.name for entry in path.iterdir()))
    except (OSError, ValueError):
        return None


class Watcher:
    """Notes what this process reads from now on. It cannot be stopped, so it belongs in a method's own process."""

    def __init__(self, environment: dict[str, str], home: Path, scratch: Path) -> None:
        """A later run is held against ``environment``. ``home`` is where the method's imports look first.

        What it finds in ``scratch`` it has put there itself.
        """
        self._environment, self._home, self._scratch = environment, home, scratch
        self._start_ns = time.time_ns()
        self._modules = set(sys.modules)
        self._paths: set[Path] = set()
        self._written: set[Path | None] = set()
        self._texts: set[str] = set()
        self._looked_for: dict[Path, bool] = {}
        self._variables: set[str] = set()
        sys.addaudithook(self._note_event)
        look_up: Any = type(os.environ).__getitem__
        stat = os.stat

        def noted(environ: object, name: str) -> object:
            self._variables.add(os.fsdecode(name))
            return look_up(environ, name)

        def noted_stat(path: Any, **options: Any) -> os.stat_result:
            self._note_looked_for(path)
            return stat(path, **options)

        os.environ.__class__ = type("Environ", (type(os.environ),), {"__getitem__": noted})
        os.stat = noted_stat

    def _note_event(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "import" and "." not in arguments[0]:  # a helper that is missing today may be there tomorrow
            self._note_looked_for(self._home / f"{arguments[0]}.py")
            self._note_looked_for(self._home / arguments[0] / "__init__.py")
        if event == "open" and arguments[2] & os.O_WRONLY:
            self._written.add(_absolute(arguments[0]))
        read = (event == "open" and not arguments[2] & os.O_WRONLY) or event in ("os.listdir", "os.scandir")
        # The import system lists whole folders, and what it takes from them shows in sys.modules.
        if read and "importlib" not in sys._getframe(1).f_code.co_filename and (path := _absolute(arguments[0])):
            self._paths.add(path)

    def _note_looked_for(self, given: object) -> None:
        if (path := _absolute(given)) and not path.is_relative_to(self._scratch):
            self._looked_for.setdefault(path, os.access(path, os.F_OK))

    def note_parameters(self, parameters: dict[str, Any]) -> None:
        self._texts.update(value for value in parameters.values() if isinstance(value, str))

    def _named_files(self, sources: set[Path]) -> set[Path]:
        """A compiled library opens files unseen. So any file that the method's own text could mean counts as read."""
        texts = self._texts | {self._environment.get(name, "") for name in self._variables - ONE_THREAD.keys()}
        own = [path for path in sources if path.suffix == ".py" and "site-packages" not in path.parts]
        for source in (path for path in own if path.is_relative_to(self._home)):
            constants = (
                node.value for node in ast.walk(ast.parse(source.read_bytes())) if isinstance(node, ast.Constant)
            )
            texts.update(value for value in constants if isinstance(value, str))
        folders = {Path.cwd(), self._home}
        folders |= {folder / text for folder in folders for text in texts if os.path.isdir(folder / text)}  # noqa: PTH112
        named = {_absolute(folder / text) for folder in folders for text in texts} - self._written
        return {path for path in named if path and os.path.isfile(path)}  # noqa: PTH113 (a long text is no error here)

    def footprint(self) -> Footprint | None:
        """None if a file changed during the run, so that it is unknown which content the method saw."""
        modules = [module for name, module in list(sys.modules.items()) if name not in self._modules]
        sources = set(filter(None, (_absolute(getattr(module, "__dict__", {}).get("__file__")) for module in modules)))
        named = self._named_files(sources)
        paths = sorted(path for path in self._paths | sources | named if not path.is_relative_to(self._scratch))
        # What it has itself removed since, such as a lock file, need not be there next time.
        looked_for = {path: found and os.access(path, os.F_OK) for path, found in list(self._looked_for.items())}
        files = {path: _content(path) for path in paths}
        statuses = (path.stat() for path in paths if files[path])
        if any(max(each.st_mtime_ns, each.st_ctime_ns) > self._start_ns - _CLOCK_SLACK_NS for each in statuses):
            return None
        names = sorted(self._variables - ONE_THREAD.keys())
        return Footprint(files, {name: digest(self._environment.get(name)) for name in names}, looked_for)


def _absolute(given: object) -> Path | None:
    if not isinstance(given, str | bytes | os.PathLike):
        return None
    path = Path(os.fsdecode(given)).absolute()
    return None if str(path).startswith(_NOT_FILES) else path
