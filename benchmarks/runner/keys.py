"""Digests of everything that a result depends on."""

import hashlib
import json
import platform
import re
import sys
import time
from functools import cache
from importlib import import_module
from pathlib import Path

_IMPORTED_NS = time.time_ns()
_PACKAGES = ("benchmarks", "methods", "records", "scenarios", "simulator")
_IMPORT = re.compile(r"^ *from (millbench[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)
# They only show results, or list methods, whose own entries are part of their keys.
_NO_BEARING = ("millbench.benchmarks.plots.", "millbench.benchmarks.reports.", "millbench.methods.catalogue")


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=str).encode()).hexdigest()[:32]


def derived_seed(seed: int, name: str) -> int:
    return int(digest(seed, name), 16) % 2**31


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@cache
def code_digest(*modules: str) -> str:
    """Of the sources that these millbench modules need, Python's version and that of every installed library."""
    return digest([file_digest(path) for path in sources(*modules)], _libraries(), sys.version, platform.machine())


def whole_code_digest() -> str:
    return digest([file_digest(path) for path in sources(*_modules())])


def code_was_edited() -> bool:
    """Whether millbench changed under this process, so that its children may run other code than the keys name."""
    return any(
        not path.exists() or _IMPORTED_NS < path.stat().st_mtime_ns <= time.time_ns() for path in sources(*_modules())
    )


def sources(*modules: str) -> list[Path]:
    """These modules, all that they import at any depth, even within functions, and the TOML files beside them."""
    found, waiting = set[str](), set(modules) & _modules().keys()
    while waiting:
        found |= waiting
        waiting = {name for module in waiting for name in _imported(module)} - found
    paths = [_modules()[name] for name in sorted(found)]
    return paths + [table for folder in dict.fromkeys(path.parent for path in paths) for table in _tables(folder)]


@cache
def _modules() -> dict[str, Path]:
    modules = {}
    for package in (f"millbench.{name}" for name in _PACKAGES):
        folder = Path(import_module(package).__path__[0])
        for path in filter(Path.is_file, folder.rglob("*.py")):
            modules[".".join((package, *path.relative_to(folder).with_suffix("").parts))] = path
    return {name.removesuffix(".__init__"): path for name, path in modules.items()}


@cache
def _imported(module: str) -> set[str]:
    """Parsing every file would take longer than a cached run. A test holds this pattern against the parser."""
    statements = _IMPORT.findall(_modules()[module].read_text(encoding="utf-8"))
    names = {
        name
        for source, taken in statements
        for word in re.findall(r"\w+", taken)
        for name in (source, f"{source}.{word}")
    }
    return {name for name in names if name in _modules() and not name.startswith(_NO_BEARING)}


@cache
def _tables(folder: Path) -> list[Path]:
    return sorted(folder.glob("*.toml"))


@cache
def _libraries() -> list[str]:
    return sorted({path.name for entry in sys.path for path in Path(entry).glob("*.dist-info")})
