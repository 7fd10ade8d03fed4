"""A call with the files that it names, for a worker that shares no disk with the caller."""

import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePath, PurePosixPath
from typing import Any
from urllib.parse import quote, unquote

from millbench.benchmarks.code_version import installation
from millbench.benchmarks.runner.processes import Environment
from millbench.records.errors import InputError


@dataclass(frozen=True)
class RemoteCall:
    """An argument may be a ``Path``, or have ``with_paths``. The worker finds those paths under a temporary root.

    A file is copied there, and a folder is made empty. A path that does not exist yet is a folder for the call to
    fill, and comes back with the result.
    """

    function: Callable[..., object]
    arguments: list[Any]
    installation: dict[str, str]
    files: list[PurePosixPath]
    folders: list[PurePosixPath]
    outputs: list[PurePosixPath]


def remote_call(function: Callable[..., object], arguments: Sequence[object]) -> RemoteCall:
    named: dict[PurePosixPath, Path] = {}

    def noted(path: Path) -> PurePosixPath:
        named[place := place_of(path.absolute())] = path
        return place

    # The caller's variables may hold secrets, and mean nothing on another machine.
    sent = _moved(arguments, noted, Environment())
    kinds = (Path.is_file, Path.is_dir, lambda path: not path.exists())
    files, folders, outputs = ([place for place, path in named.items() if is_kind(path)] for is_kind in kinds)
    return RemoteCall(function, sent, installation(), files, folders, outputs)


def place_of(path: PurePath) -> PurePosixPath:
    """A relative path that any system can read. Its first folder stands for the caller's root or drive."""
    return PurePosixPath(quote(path.anchor, safe=""), *path.parts[1:])


def caller_path(place: PurePath) -> Path:
    return Path(unquote(place.parts[0]), *place.parts[1:])


def carry_out(call: RemoteCall, root: Path) -> tuple[object, dict[PurePosixPath, bytes]]:
    """On the worker, once the files are under ``root``. Gives the result, and the files that the call wrote."""
    for name, wanted in call.installation.items():
        if (found := installation().get(name)) != wanted:
            raise InputError(
                f"--scheduler: a worker has {name} {found}, and this machine {wanted}. "
                "Install the same on every worker, and restart them."
            )
    for place in call.folders:
        (root / place).mkdir(parents=True, exist_ok=True)
    result = call.function(*_moved(call.arguments, root.joinpath, Environment(os.environ)))
    written = (path for place in call.outputs for path in (root / place).rglob("*") if path.is_file())
    return result, {PurePosixPath(*path.relative_to(root).parts): path.read_bytes() for path in written}


def write_file(path: Path, pieces: Iterable[bytes]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        file.writelines(pieces)


def _moved(arguments: Sequence[Any], moved: Callable[[Any], Any], environment: Environment) -> list[Any]:
    def one(argument: Any) -> Any:
        if isinstance(argument, PurePath):
            return moved(argument)
        if isinstance(argument, Environment):
            return environment
        return argument.with_paths(moved) if hasattr(argument, "with_paths") else argument

    return list(map(one, arguments))
