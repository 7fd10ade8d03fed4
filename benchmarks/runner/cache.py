"""Finished data sets and results, each a folder named by its key. An entry appears whole or not at all."""

import os
import re
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Self

from platformdirs import user_cache_path

from millbench.benchmarks.code_version import code_was_edited
from millbench.records.digests import content_digest
from millbench.records.errors import InputError
from millbench.records.scratch import scratch_folder

CACHE_VARIABLE = "MILLBENCH_CACHE_DIR"
MOST_BYTES = 10e9
_IN_USE_S = 6 * 3600  # another run may still be reading an entry that was touched this recently
_ENTRY = re.compile(r"[0-9a-f]{32}")
_CONTENT, _CHECKSUM = "content", "checksum"


def cache_folder() -> Path:
    return Path(os.environ.get(CACHE_VARIABLE) or user_cache_path("millbench")).expanduser().absolute()


class Cache:
    def __init__(self, folder: Path) -> None:
        self.folder = folder / "millbench-entries-1"
        self._added: list[str] = []
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=self.folder).close()
        except OSError as error:
            raise InputError(
                f"{folder}: cannot hold the cache: {error.strerror}. Set {CACHE_VARIABLE}, or pass --no-cache."
            ) from None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for key in self._added if code_was_edited() else ():
            self.discard(key)
        self.prune()

    def find(self, key: str) -> Path | None:
        """An entry that is no longer as it was written is dropped."""
        if not (entry := self.folder / key).exists():
            return None
        with suppress(OSError):
            os.utime(entry)
            if (entry / _CHECKSUM).read_bytes() == content_digest(entry / _CONTENT).encode():
                return entry / _CONTENT
        self.discard(key)
        return None

    def get(self, key: str, fill: Callable[[Path], object]) -> Path:
        """The entry, which ``fill`` writes if there is none."""
        if (found := self.find(key)) is None:
            with self.adding(key) as folder:
                fill(folder)
        return found or self.folder / key / _CONTENT

    @contextmanager
    def adding(self, key: str) -> Iterator[Path]:
        """A folder to fill, which becomes the entry. If another run got there first, its entry stays."""
        with scratch_folder(self.folder) as scratch:
            staged = scratch / key
            (staged / _CONTENT).mkdir(parents=True)
            yield staged / _CONTENT
            (staged / _CHECKSUM).write_bytes(content_digest(staged / _CONTENT).encode())
            try:
                staged.rename(self.folder / key)
                self._added.append(key)
            except OSError:
                if not self.find(key):
                    raise

    def discard(self, key: str) -> None:
        with scratch_folder(self.folder) as scratch, suppress(FileNotFoundError):
            (self.folder / key).rename(scratch / key)

    def prune(self, most_bytes: float = MOST_BYTES) -> None:
        """Drops the entries unused for longest, once all pass ``most_bytes``."""
        kept_bytes = 0
        with suppress(FileNotFoundError):  # another run is at work here, and will prune when it ends
            for used_s, entry in sorted(((path.stat().st_mtime, path) for path in self.folder.iterdir()), reverse=True):
                if _ENTRY.fullmatch(entry.name):
                    kept_bytes += sum(path.stat().st_size for path in entry.rglob("*"))
                    if time.time() - used_s > _IN_USE_S and kept_bytes > most_bytes:
                        self.discard(entry.name)


@contextmanager
def working_cache(keep: bool = True) -> Iterator[tuple[Cache, Path]]:
    """The user's cache, or else one that goes with the block, and a scratch folder on its disk."""
    with (
        scratch_folder() as throwaway,
        Cache(cache_folder() if keep else throwaway) as cache,
        scratch_folder(cache.folder) as scratch,
    ):
        yield cache, scratch
