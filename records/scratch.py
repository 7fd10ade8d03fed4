"""Folders for unfinished work. One that a killed process has left goes when the next is made beside it."""

import errno
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from uuid import uuid4

from filelock import FileLock

_PREFIX, _LOCK = ".millbench-", ".lock"


@contextmanager
def scratch_folder(parent: Path | None = None) -> Iterator[Path]:
    """In ``parent``, or else among the system's temporary files. It goes with the block."""
    parent = parent or Path(tempfile.gettempdir())
    folder = parent / f"{_PREFIX}{uuid4().hex[:12]}"
    _clear_abandoned(parent)
    try:
        with FileLock(folder.with_suffix(_LOCK), thread_local=False):  # the system releases it if we are killed
            try:
                folder.mkdir(mode=0o700)
                yield folder
            finally:
                shutil.rmtree(folder, ignore_errors=True)
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT) and error.filename is None:  # a failed write knows no path
            raise OSError(error.errno, os.strerror(error.errno), str(parent)) from None
        raise
    finally:
        _clear_abandoned(parent)


def _clear_abandoned(parent: Path) -> None:
    for lock in parent.glob(f"{_PREFIX}*{_LOCK}"):
        with suppress(OSError):  # it is in use, or another user's
            with FileLock(lock, blocking=False):
                shutil.rmtree(lock.with_suffix(""), ignore_errors=True)
            lock.unlink()
