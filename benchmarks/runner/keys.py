"""Digests of everything that a result depends on."""

import hashlib
import json
import platform
import sys
import time
from collections.abc import Iterable
from functools import cache
from importlib import import_module
from importlib.metadata import version
from pathlib import Path

ROLLING_PACKAGES = ("records", "scenarios", "simulator")
PACKAGES = (*ROLLING_PACKAGES, "benchmarks", "methods")
# Those that can change a coil, and those that can change a score as well.
_ROLLING_LIBRARIES = ("llvmlite", "numba", "numpy", "pandas", "pyarrow", "scipy", "simpy")
_METHOD_LIBRARIES = ("autogluon.tabular", "catboost", "lightgbm", "networkx", "pgmpy", "scikit-learn", "shap", "torch")
LIBRARIES = (*_ROLLING_LIBRARIES, *_METHOD_LIBRARIES)
_IMPORTED_NS = time.time_ns()


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=str).encode()).hexdigest()[:32]


def derived_seed(seed: int, name: str) -> int:
    return int(digest(seed, name), 16) % 2**31


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def content_digest(path: Path) -> str:
    """Of a file, or of the names and contents of all files in a folder."""
    if not path.is_dir():
        return file_digest(path)
    files = sorted(each for each in path.rglob("*") if each.is_file() and "__pycache__" not in each.parts)
    return digest([(each.relative_to(path).as_posix(), file_digest(each)) for each in files])


@cache
def rolling_digest() -> str:
    """Of the code that rolls coils."""
    return _code_digest(ROLLING_PACKAGES, _ROLLING_LIBRARIES)


@cache
def code_digest() -> str:
    """Of the code that rolls coils, fits the built-in methods and scores them."""
    return _code_digest(PACKAGES, LIBRARIES)


def whole_code_digest() -> str:
    return digest([file_digest(path) for path in sources(PACKAGES)])


def _code_digest(packages: Iterable[str], libraries: Iterable[str]) -> str:
    contents = [file_digest(path) for path in sources(packages)]
    return digest(contents, [version(name) for name in libraries], sys.version, platform.machine())


def code_was_edited() -> bool:
    """Whether millbench changed under this process, so that its children may run other code than the keys name."""
    return any(_IMPORTED_NS < path.stat().st_mtime_ns <= time.time_ns() for path in sources(PACKAGES))


def sources(packages: Iterable[str]) -> list[Path]:
    folders = (Path(import_module(f"millbench.{name}").__path__[0]) for name in packages)
    paths = (path for folder in folders for path in sorted(folder.rglob("*")))
    return [path for path in paths if path.suffix in (".py", ".toml") and path.is_file()]
