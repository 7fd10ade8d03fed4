"""Digests of everything that a result depends on."""

import hashlib
import json
import platform
import sys
import time
from functools import cache
from importlib import import_module
from pathlib import Path

_IMPORTED_NS = time.time_ns()


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=str).encode()).hexdigest()[:32]


def derived_seed(seed: int, name: str) -> int:
    return int(digest(seed, name), 16) % 2**31


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@cache
def code_digest(*packages: str) -> str:
    """Of the sources of these millbench packages, Python's version and that of every installed library."""
    sources = [file_digest(path) for path in _sources(*packages)]
    libraries = sorted({path.name for entry in sys.path for path in Path(entry).glob("*.dist-info")})
    return digest(sources, libraries, sys.version, platform.machine())


def code_was_edited() -> bool:
    """Whether millbench changed under this process, so that its children may run other code than the keys name."""
    sources = _sources("benchmarks", "methods", "records", "scenarios", "simulator")
    return any(_IMPORTED_NS < path.stat().st_mtime_ns <= time.time_ns() for path in sources)


def _sources(*packages: str) -> list[Path]:
    folders = [Path(import_module(f"millbench.{package}").__path__[0]) for package in packages]
    return [path for folder in folders for path in sorted(folder.rglob("*.py")) if path.is_file()]
