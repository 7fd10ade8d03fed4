"""Digests of values, files and folders."""

import hashlib
import json
from pathlib import Path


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
