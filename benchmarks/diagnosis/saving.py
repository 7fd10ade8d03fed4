"""Saving fitted methods. They are a pickle, which runs code when loaded, so only this user's own are loaded.

A file is signed with a key that stays in the user's settings folder. It is never part of a data set.
"""

import hmac
import os
import pickle
import secrets
from contextlib import suppress
from pathlib import Path

from platformdirs import user_config_path

from millbench.benchmarks.code_version import code_digest
from millbench.benchmarks.diagnosis.diagnoser import Diagnoser
from millbench.records.data_set import LINE_FILE
from millbench.records.errors import InputError
from millbench.records.scratch import scratch_folder

_MARK = b"millbench fitted methods, format 1\n"
LARGEST_BYTES = 2_000_000_000


def check_savable(path: Path) -> None:
    if (path.parent / LINE_FILE).exists():
        raise InputError(f"{path}: is in a data set, which must hold no code. Save the fitted methods elsewhere.")
    if path.exists() and not _is_saved(path):
        raise InputError(f"{path}: holds something else, so it is not overwritten. Choose another name.")


def save(diagnoser: Diagnoser, path: str | Path) -> None:
    check_savable(path := Path(path))
    content = _code() + b"\n" + pickle.dumps(diagnoser)
    write_whole(path, _MARK + _signature(content) + b"\n" + content)


def load(path: str | Path, trust: bool = False) -> Diagnoser:
    """``trust`` takes a file that someone else saved. It can then do anything that a program can."""
    if not _is_saved(path := Path(path)) or path.stat().st_size > LARGEST_BYTES:
        raise InputError(f"{path}: is no file of fitted methods. Make one with millbench diagnose --save.")
    signature, _, content = path.read_bytes().removeprefix(_MARK).partition(b"\n")
    if not (trust or hmac.compare_digest(signature, _signature(content))):
        raise InputError(
            f"{path}: was not saved by this user on this machine, or has changed since. Loading it would run any code "
            "in it. Fit again from the reference; or add --trust, if you would run a program from the same source."
        )
    code, _, pickled = content.partition(b"\n")
    if code != _code():
        raise InputError(f"{path}: was saved by another version of millbench or its libraries. Fit and save it again.")
    try:
        diagnoser: Diagnoser = pickle.loads(pickled)
    except (pickle.UnpicklingError, EOFError):
        raise InputError(f"{path}: is damaged. Copy it again, or fit and save it again.") from None
    return diagnoser


def write_whole(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with scratch_folder(path.parent) as scratch:
        (staged := scratch / "file").write_bytes(content)
        staged.replace(path)


def _is_saved(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(_MARK)) == _MARK


def _code() -> bytes:
    return code_digest().encode()


def _signature(content: bytes) -> bytes:
    path = user_config_path("millbench", ensure_exists=True) / "signing.key"
    with suppress(FileExistsError), open(path, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.write(secrets.token_bytes(32))
    if not (key := path.read_bytes()):
        raise InputError(f"{path}: is empty. Delete it, and a new key is made.")
    return hmac.new(key, content, "sha256").hexdigest().encode()
