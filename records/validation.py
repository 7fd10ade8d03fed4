"""Turning a file's content into a checked model, or into a message that names file, place and remedy."""

import json
import tomllib
from collections.abc import Iterable
from pathlib import Path
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ValidationError

from millbench.records.errors import InputError, did_you_mean

_Model = TypeVar("_Model", bound=BaseModel)
LARGEST_TOML_BYTES = 2_000_000
_MOST_REPORTED = 5


def read_toml(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            content = file.read(LARGEST_TOML_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}.") from None
    return parsed_toml(content, path)


def parsed_toml(content: bytes, source: object) -> dict[str, Any]:
    if len(content) > LARGEST_TOML_BYTES:
        raise InputError(f"{source}: a TOML file may hold at most {LARGEST_TOML_BYTES:,} bytes.")
    try:
        return tomllib.loads(content.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise InputError(f"{source}: is not UTF-8 text. Save it with the encoding UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{source}: is not valid TOML: {error}.") from None
    except RecursionError:
        raise InputError(f"{source}: its arrays or tables are nested too deeply.") from None


def read_json(path: Path) -> object:
    try:
        return json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: is not valid JSON: {error}.") from None


def validated(model: type[_Model], content: object, source: object) -> _Model:
    """``source`` is what messages call the content, usually its path."""
    try:
        return model.model_validate(content)
    except ValidationError as error:
        # A misspelt key also shows up as a missing one, and is the more useful of the two.
        problems = sorted(error.errors(), key=lambda problem: problem["type"] != "extra_forbidden")
        lines = [f"{source}: {_explained(model, problem)}" for problem in problems[:_MOST_REPORTED]]
        raise InputError("\n".join(lines)) from None


def _explained(model: type[BaseModel], problem: Any) -> str:
    steps = problem["loc"]
    place = "".join(f"[{step + 1}]" if isinstance(step, int) else f".{step}" for step in steps).lstrip(".")
    if problem["type"] == "extra_forbidden":
        return f"{place}: unknown key. {did_you_mean(str(steps[-1]), _keys_at(model, steps[:-1]))}"
    if problem["type"] == "missing":
        return f"{place}: is missing. Add it."
    if steps == ("format",) and isinstance(problem["input"], int):
        return f"format: this millbench reads {problem['ctx']['expected']}, not {problem['input']!r}. Upgrade it."
    message = problem["msg"].removeprefix("Value error, ")
    given = "" if isinstance(problem["input"], dict | list) else f", not {problem['input']!r}"
    return f"{place}{': ' if place else ''}{message[0].lower()}{message[1:]}{given}."


def _keys_at(model: type[BaseModel], steps: tuple[int | str, ...]) -> list[str]:
    for step in steps:
        if step in model.model_fields:
            model = _model_in(model.model_fields[str(step)].annotation) or model
    return list(model.model_fields)


def _model_in(annotation: Any) -> type[BaseModel] | None:
    if not get_args(annotation) and isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation
    return next(filter(None, map(_model_in, get_args(annotation))), None)


def as_list(given: str | Path | Iterable[str | Path]) -> list[str]:
    """One name or several. A text would otherwise be taken letter by letter."""
    return [str(given)] if isinstance(given, str | Path) else [str(each) for each in given]
