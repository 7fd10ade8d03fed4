"""Which rules apply to a class, and the cases to try them on."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, partial
from itertools import islice
from pathlib import Path
from typing import Any

from millbench.benchmarks.cases import LoadedCase, load_cases
from millbench.benchmarks.conformance.rules import RULES, never_looks_ahead
from millbench.benchmarks.runner.method_class import as_method, needed_functions, offered_tracks
from millbench.benchmarks.tracks import TRACKS
from millbench.benchmarks.tracks.track import InvalidAnswer
from millbench.records.errors import InputError

SUITE = Path(__file__).with_name("suite.toml")
MOST_CASES = 6


@dataclass(frozen=True)
class RuleCheck:
    """Calling it raises ``AssertionError`` if the rule is broken. What the method raises passes through."""

    method_class: type
    parameters: Mapping[str, Any]
    suite: str | Path
    track: str
    rule: str

    def __str__(self) -> str:
        return f"{self.track}-{self.rule}"

    def __call__(self) -> None:
        cases = _cases(self.suite, self.track)
        try:
            RULES[self.rule](partial(cases[0].fit, **self.parameters), self.method_class, cases)
        except InvalidAnswer as error:
            raise AssertionError(str(error)) from None


def checks_for(
    method_class: type, parameters: Mapping[str, Any] | None = None, suite: str | Path = SUITE
) -> list[RuleCheck]:
    """A check for each rule of each track that the class offers. No coil is rolled until one is called."""
    if not isinstance(method_class, type):
        raise InputError(f"Give the class {type(method_class).__name__} and its parameters, not an object.")
    if not (tracks := offered_tracks(as_method(method_class))):
        raise InputError(f"{method_class.__name__}: takes part in no track. {needed_functions(TRACKS)}")
    return [
        RuleCheck(method_class, parameters or {}, suite, track, name)
        for track in tracks
        for name, rule in RULES.items()
        if track == "detect" or rule is not never_looks_ahead
    ]


def check_method(method_class: type, parameters: Mapping[str, Any] | None = None, suite: str | Path = SUITE) -> None:
    """Raises one ``AssertionError`` that lists every broken rule."""
    broken = []
    for check in checks_for(method_class, parameters, suite):
        try:
            check()
        except AssertionError as error:
            broken.append(f"{check}: {error}")
    if broken:
        raise AssertionError("\n".join(broken))


@cache
def _cases(suite: str | Path, track: str) -> list[LoadedCase]:
    """Of one evaluation set, so that one fit serves them all."""
    if not (cases := list(islice(load_cases(suite, track), MOST_CASES))):
        raise InputError(f"{suite}: has no case of {track}. Give it more test campaigns.")
    return [case for case in cases if case.training_data is cases[0].training_data]
