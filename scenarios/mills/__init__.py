"""The built-in mill files, and loading any mill file."""

from pathlib import Path

from millbench.records.errors import InputError, did_you_mean
from millbench.records.validation import read_toml, validated
from millbench.simulator.spec import MillSpec

_FOLDER = Path(__file__).parent


def built_in_mills() -> list[str]:
    return sorted(path.stem for path in _FOLDER.glob("*.toml"))


def load_mill(name_or_path: str | Path, relative_to: Path = Path()) -> MillSpec:
    """A built-in mill by name, or else the mill file at this path."""
    built_in = name_or_path in built_in_mills()
    path = _FOLDER / f"{name_or_path}.toml" if built_in else relative_to / name_or_path
    if not path.suffix and not path.exists():
        raise InputError(f"there is no mill {str(name_or_path)!r}. {did_you_mean(str(name_or_path), built_in_mills())}")
    return validated(MillSpec, read_toml(path), path)
