"""The output folder. A run replaces only files that an earlier run wrote and nobody has changed since."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from millbench.records.digests import file_digest
from millbench.records.errors import InputError
from millbench.records.scratch import scratch_folder
from millbench.records.writing import check_writable

# In the format of sha256sum, so that `sha256sum --check` can verify published results.
CHECKSUMS = "millbench.sha256"


def check_out_folder(out: Path, names: Collection[str]) -> None:
    """Raises ``InputError`` unless files of these names can be written there without loss."""
    check_writable(out)
    ours = _listed(out)
    for path in (out / name for name in names):
        if path.exists() and not (path.is_file() and _checksum(path) in ours):
            raise InputError(
                f"{path}: was not written by millbench, or has been changed since, so it is not overwritten. "
                "Move it, or choose another place with --out."
            )


@contextmanager
def staged_out_folder(out: Path, names: Collection[str]) -> Iterator[Path]:
    """A folder to fill with some of these names. They then replace all of an earlier run's files in ``out``."""
    out.mkdir(parents=True, exist_ok=True)
    with scratch_folder(out) as staged:
        yield staged
        check_out_folder(out, names)
        new = [_checksum(path) for path in sorted(staged.iterdir())]
        _list(out, staged, _listed(out) + new)  # both, in case the run is killed before all have moved
        for name in names:
            if (staged / name).exists():
                (staged / name).replace(out / name)
            else:
                (out / name).unlink(missing_ok=True)
        others = [line for line in _listed(out) if line.partition(b"  ")[2] not in map(str.encode, names)]
        _list(out, staged, others + new)  # another command may share the folder


@contextmanager
def new_folder(path: Path) -> Iterator[Path]:
    """It appears whole or not at all."""
    if path.exists() and (not path.is_dir() or any(path.iterdir())):
        raise InputError(f"{path}: is not empty, and an export replaces nothing. Choose a new folder.")
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    with scratch_folder(path.parent) as scratch:
        (staged := scratch / path.name).mkdir()
        yield staged
        if path.exists():
            path.rmdir()
        staged.rename(path)


def written_names(out: Path) -> list[str]:
    """Of the files in it that millbench wrote."""
    names = {line.partition(b"  ")[2] for line in _listed(out)}
    return [path.name for path in out.glob("*") if path.name.encode(errors="replace") in names]


def remove_written(out: Path) -> None:
    """Removes the files that millbench wrote and nobody has changed, and the folder if nothing else is in it."""
    ours = _listed(out)
    for path in (out / name for name in written_names(out)):
        if path.is_file() and _checksum(path) in ours:
            path.unlink()
    if [path.name for path in out.iterdir()] == [CHECKSUMS]:
        (out / CHECKSUMS).unlink()
        out.rmdir()


def write_checksums(folder: Path) -> None:
    """Of every file in it, at any depth."""
    names = sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())
    (folder / CHECKSUMS).write_bytes("".join(f"{file_digest(folder / name)}  {name}\n" for name in names).encode())


def _checksum(path: Path) -> bytes:
    return f"{file_digest(path)}  {path.name}".encode()


def _listed(out: Path) -> list[bytes]:
    return (out / CHECKSUMS).read_bytes().splitlines() if (out / CHECKSUMS).is_file() else []


def _list(out: Path, staged: Path, checksums: list[bytes]) -> None:
    (staged / CHECKSUMS).write_bytes(b"\n".join(checksums) + b"\n")
    (staged / CHECKSUMS).replace(out / CHECKSUMS)
