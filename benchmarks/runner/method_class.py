"""What the bench asks of a method's class, and how it builds, seeds and fits one."""

import inspect
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from millbench.benchmarks.tracks import TRACKS
from millbench.benchmarks.tracks.seeding import seed_global_generators
from millbench.methods.line_monitoring.outliers import adapted
from millbench.records.line import Line


def as_method(found: type) -> type:
    """A scikit-learn outlier detector gets the adapter."""
    if not hasattr(found, "score_samples"):
        return found
    return adapted(found)


def offered_tracks(method_class: type) -> list[str]:
    return [
        name
        for name, track in TRACKS.items()
        if hasattr(method_class, name) and hasattr(method_class, track.fit or name)
    ]


def needed_functions(tracks: Iterable[str]) -> str:
    needs = "; or ".join(" and ".join(filter(None, (TRACKS[track].fit, track))) for track in tracks)
    return f"It needs a function {needs}."


def check_parameters(method_class: type, parameters: dict[str, Any]) -> None:
    """Raises ``TypeError`` unless the constructor takes them."""
    inspect.signature(method_class).bind(**_arguments(method_class, parameters, 0))


def construct(method_class: Callable[..., Any], parameters: dict[str, Any], random_state: int) -> Any:
    seed_global_generators(random_state)
    return method_class(**_arguments(method_class, parameters, random_state))


def teach(method: object, function: str | None, line: Line, lessons: Sequence[object]) -> None:
    if function is not None:
        getattr(method, function)(line.model_copy(deep=True), *lessons)


def _arguments(method_class: Callable[..., Any], parameters: dict[str, Any], random_state: int) -> dict[str, Any]:
    seeded = "random_state" in inspect.signature(method_class).parameters
    return ({"random_state": random_state} if seeded else {}) | parameters
