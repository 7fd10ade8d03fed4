"""What the bench asks of a method's class, and how it builds, seeds and fits one."""

import inspect
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from millbench.benchmarks.tracks import TRACKS
from millbench.benchmarks.tracks.track import seed_global_generators
from millbench.methods.line_monitoring.outliers import OutlierDetector, adapted
from millbench.records.line import Line


def as_method(given: Any) -> Any:
    """A class or an object. A scikit-learn outlier detector gets the adapter."""
    if isinstance(given, type):
        return adapted(given)
    return given if adapted(type(given)) is type(given) else OutlierDetector(given)


def offered_tracks(method: object) -> list[str]:
    return [name for name, track in TRACKS.items() if hasattr(method, name) and hasattr(method, track.fit or name)]


def needed_functions(tracks: Iterable[str]) -> str:
    needs = "; or ".join(" and ".join(filter(None, (TRACKS[track].fit, track))) for track in tracks)
    return f"It needs a function {needs}."


def check_parameters(method: object, parameters: dict[str, Any]) -> None:
    """Raises ``TypeError`` unless the constructor takes them."""
    if isinstance(method, type):
        inspect.signature(method).bind(**_arguments(method, parameters, 0))
    elif parameters:
        raise TypeError(f"an object is built already, and takes no {next(iter(parameters))!r}. Give its class")


def construct(method: object, parameters: dict[str, Any], random_state: int) -> Any:
    seed_global_generators(random_state)
    return method(**_arguments(method, parameters, random_state)) if isinstance(method, type) else method


def fit_method(method: object, function: str | None, line: Line, training_data: Sequence[object]) -> None:
    if function is not None:
        getattr(method, function)(line.model_copy(deep=True), *training_data)


def _arguments(method_class: Callable[..., Any], parameters: dict[str, Any], random_state: int) -> dict[str, Any]:
    seeded = "random_state" in inspect.signature(method_class).parameters
    return ({"random_state": random_state} if seeded else {}) | parameters
