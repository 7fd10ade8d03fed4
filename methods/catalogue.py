"""The built-in methods by name. Importing this loads none of them."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any


class DoesNotApplyError(Exception):
    """Raised by `fit` when a method is not meant for this line. It is a skip, and the message is the reason."""


@dataclass(frozen=True)
class MethodEntry:
    name: str
    target: str  # module:Class
    parameters: dict[str, Any]
    tracks: tuple[str, ...]
    description: str


_MONITORING = ("detect", "isolate")
_EWMA = {"smoothing": 0.1}
_MONITORS = {
    "pca": "Principal component analysis",
    "pls": "Partial least squares",
    "kpls": "Kernel PLS",
    "tpls": "Total PLS",
    "wkpls": "Kernel PLS weighted by influence on thickness",
}


def _monitor(name: str, description: str, **parameters: Any) -> MethodEntry:
    return MethodEntry(name, "millbench.methods.line_monitoring:LineMonitor", parameters, _MONITORING, description)


def _entries() -> Iterator[MethodEntry]:
    yield MethodEntry("random", "millbench.methods.guessing:RandomGuess", {}, _MONITORING, "Random scores and rankings")
    zscore = {"monitor": "zscore", "inputs": "all"}
    yield _monitor("zscore", "The largest z-score of any channel", **zscore)
    yield _monitor("zscore-ewma", "The largest z-score of any channel, smoothed", **zscore, **_EWMA)
    for monitor, title in _MONITORS.items():
        for suffix, scope, where in (("", "stand", "per stand"), ("-line", "line", "for the whole line")):
            name, description = f"{monitor}{suffix}", f"{title}, {where}"
            yield _monitor(name, description, monitor=monitor, scope=scope)
            yield _monitor(f"{name}-ewma", f"{description}, smoothed", monitor=monitor, scope=scope, **_EWMA)
    for monitor in ("pca", "pls"):
        yield _monitor(
            f"{monitor}-all", f"{_MONITORS[monitor]}, per stand, on every channel", monitor=monitor, inputs="all"
        )
    yield _monitor(
        "wkpls-published", "Weighted kernel PLS with the published weights and sigma", monitor="wkpls-published"
    )


METHODS: dict[str, MethodEntry] = {entry.name: entry for entry in _entries()}
