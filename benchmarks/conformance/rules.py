"""The rules. Each takes a function that fits a class, the class, and some cases."""

import pickle
from collections.abc import Callable, Mapping, Sequence
from copy import deepcopy
from dataclasses import is_dataclass
from functools import wraps
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd
from pydantic import BaseModel

from millbench.benchmarks.cases import LoadedCase
from millbench.benchmarks.runner.method_class import as_method
from millbench.benchmarks.tracks import TRACKS
from millbench.benchmarks.tracks.monitoring.look_ahead import CUT_SHARES, check_look_ahead

Fit = Callable[[type], Any]


def gives_valid_answers(fit: Fit, method_class: type, cases: Sequence[LoadedCase]) -> None:
    _answers(fit(method_class), cases)


def repeats(fit: Fit, method_class: type, cases: Sequence[LoadedCase]) -> None:
    if not _same(_answers(fit(method_class), cases), _answers(fit(method_class), cases)):
        raise AssertionError("two fits with one seed answer differently. Take random_state, and seed all draws with it")


def leaves_inputs_alone(fit: Fit, method_class: type, cases: Sequence[LoadedCase]) -> None:
    track, base = TRACKS[cases[0].track], as_method(method_class)

    def watched(name: str) -> Callable[..., Any]:
        @wraps(getattr(base, name))
        def call(self: Any, *arguments: Any, **options: Any) -> Any:
            before = deepcopy(arguments)
            answer = getattr(super(watching, self), name)(*arguments, **options)
            for place, (was, now) in enumerate(zip(before, arguments, strict=True), 1):
                if not _same(was, now):
                    raise AssertionError(f"{name} changes its argument {place}. Work on a copy")
            return answer

        return call

    watching: Any = type(
        method_class.__name__, (base,), {name: watched(name) for name in (track.fit, track.name) if name}
    )
    _answers(fit(watching), cases)


def never_looks_ahead(fit: Fit, method_class: type, cases: Sequence[LoadedCase]) -> None:
    method = fit(method_class)
    for case in cases:
        if found := check_look_ahead(method, case.line, case.question, CUT_SHARES):
            raise AssertionError(found)


RULES = {rule.__name__: rule for rule in (gives_valid_answers, repeats, leaves_inputs_alone, never_looks_ahead)}


def _answers(method: object, cases: Sequence[LoadedCase]) -> list[Any]:
    return [case.ask(method) for case in cases]


def _same(one: Any, other: Any) -> bool:
    if isinstance(one, pd.DataFrame):
        return bool(one.equals(other))
    if isinstance(one, np.ndarray):
        return np.array_equal(one, other, equal_nan=one.dtype.kind == "f")
    if isinstance(one, nx.DiGraph):
        return bool(one.edges == other.edges)
    if is_dataclass(one) or isinstance(one, BaseModel):
        return _same(vars(one), vars(other))
    if isinstance(one, Mapping):
        return _same(list(one.items()), list(other.items()))
    if isinstance(one, list | tuple):
        return len(one) == len(other) and all(map(_same, one, other))
    # Such as NaN or the shared predictor, which have no useful ==. Copying both evens out what pickle would share.
    return bool(one == other) or pickle.dumps(deepcopy(one)) == pickle.dumps(deepcopy(other))
