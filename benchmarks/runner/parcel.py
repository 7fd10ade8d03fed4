"""A call with the files that it names, packed for a worker that shares no disk with the caller."""

import io
import os
import pickle
import platform
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from pathlib import Path, PurePath
from typing import Any
from urllib.parse import quote, unquote

from millbench.benchmarks.runner.keys import whole_code_digest
from millbench.benchmarks.runner.processes import Environment
from millbench.records.errors import InputError

_LIBRARIES = (
    *("autogluon.tabular", "lightgbm", "networkx", "numba", "numpy", "pandas"),
    *("pgmpy", "pyarrow", "scikit-learn", "scipy", "shap", "torch"),
)
Place = tuple[str, ...]  # the parts of an absolute path on the caller's machine, its root or drive as a folder's name


@cache
def installation() -> dict[str, str]:
    """What must be alike on both sides for the figures to be."""
    ours = {"millbench": f"{version('millbench')} with sources {whole_code_digest()[:8]}"}
    return ours | {"Python": platform.python_version()} | {name: version(name) for name in _LIBRARIES}


@dataclass(frozen=True)
class Parcel:
    """On the worker, every ``Path`` in the call, at any depth, becomes the same path under a temporary root.

    A file is copied there, and a folder is made empty. An argument that does not exist yet is a folder for the call to
    fill, and comes back with the result.
    """

    call: bytes
    installation: dict[str, str]
    files: list[Place]
    folders: list[Place]
    outputs: list[Place]


def pack(function: Callable[..., object], arguments: Sequence[object]) -> Parcel:
    call, places = _dumps((function, arguments), lambda path: place_of(path.absolute()))
    new = [each for each in arguments if isinstance(each, Path) and not each.exists()]
    return Parcel(
        call,
        installation(),
        [place for place in places if caller_path(place).is_file()],
        [place for place in places if caller_path(place).is_dir()],
        [place_of(path.absolute()) for path in new],
    )


def place_of(path: PurePath) -> Place:
    return quote(path.anchor, safe=""), *path.parts[1:]


def caller_path(place: Place) -> Path:
    return Path(unquote(place[0]), *place[1:])


def worker_root(parcel: Parcel, contents: Sequence[Sequence[bytes]], home: str) -> "tempfile.TemporaryDirectory[str]":
    """``contents`` are the pieces of each of the parcel's files."""
    root = tempfile.TemporaryDirectory(prefix="millbench-", dir=Path(home).resolve())
    for place in parcel.folders:
        Path(root.name, *place).mkdir(parents=True, exist_ok=True)
    for place, pieces in zip(parcel.files, contents, strict=True):
        _write(Path(root.name, *place), pieces)
    return root


def carry_out(parcel: Parcel, root: Path) -> tuple[bytes, dict[Place, bytes]]:
    """On the worker. Gives the result, and the files that the call wrote."""
    for name, wanted in parcel.installation.items():
        if (found := installation().get(name)) != wanted:
            raise InputError(
                f"--scheduler: a worker has {name} {found}, and this machine {wanted}. "
                "Install the same on every worker, and restart them."
            )
    function, arguments = _loads(parcel.call, lambda place: root.joinpath(*place))

    def place_here(path: Path) -> Place | None:
        return path.relative_to(root).parts if root in path.parents else None

    result, _ = _dumps(function(*arguments), place_here)
    written = (path for place in parcel.outputs for path in root.joinpath(*place).rglob("*") if path.is_file())
    return result, {path.relative_to(root).parts: path.read_bytes() for path in written}


def unpack(result: bytes, written: dict[Place, bytes]) -> Any:
    for place, content in written.items():
        _write(caller_path(place), [content])
    return _loads(result, caller_path)


def _write(path: Path, pieces: Sequence[bytes]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        file.writelines(pieces)


def _dumps(item: object, place_for: Callable[[Path], Place | None]) -> tuple[bytes, list[Place]]:
    places: list[Place] = []

    class Packer(pickle.Pickler):
        def persistent_id(self, part: object) -> Place | str | None:
            if isinstance(part, Environment):  # it may hold secrets, and means nothing on another machine
                return "environment"
            if isinstance(part, Path) and (place := place_for(part)):
                places.append(place)
                return place
            return None

    Packer(packed := io.BytesIO(), pickle.HIGHEST_PROTOCOL).dump(item)
    return packed.getvalue(), list(dict.fromkeys(places))


def _loads(packed: bytes, path_for: Callable[[Place], Path]) -> Any:
    class Unpacker(pickle.Unpickler):
        def persistent_load(self, place: Place | str) -> Path | Environment:
            return Environment(os.environ) if isinstance(place, str) else path_for(place)

    return Unpacker(io.BytesIO(packed)).load()
