"""From what a user types after ``--method`` to the methods that take part in a run."""

import os
import sys
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from millbench.benchmarks.runner.child import Host, Trouble
from millbench.benchmarks.runner.keys import digest
from millbench.benchmarks.runner.method_class import needed_functions
from millbench.benchmarks.runner.own_code import OwnCode, files_in, locate
from millbench.benchmarks.runner.session import Session
from millbench.benchmarks.tracks import TRACKS
from millbench.methods.catalogue import ENTRY_POINT_GROUP, METHODS, plugged_in
from millbench.records.errors import InputError, did_you_mean
from millbench.scenarios.suite import Suite

ORACLE = "oracle"
EVERY_GIVEN = ""  # in place of a method's name in the parameters


@dataclass(frozen=True)
class Entrant:
    name: str
    target: str  # module:Class if built in, or the name of a user's class; the oracle has none
    tracks: tuple[str, ...]
    parameters: dict[str, Any] = field(default_factory=dict)
    own: OwnCode | None = None  # None for a built-in method

    def on(self, tracks: Sequence[str]) -> "Entrant":
        """With only these of its tracks, which share an exam, and the class that it has for them."""
        kept = tuple(track for track in self.tracks if track in tracks)
        targets = METHODS[self.name].targets if self.name in METHODS else {}
        return replace(self, tracks=kept, target=targets.get(tracks[0], self.target))


def enter(
    given: Sequence[str],
    suite: Suite,
    tracks: Sequence[str],
    overrides: Mapping[str, Mapping[str, Any]],
    send: Sequence[str | Path] = (),
) -> list[Entrant]:
    """The given methods, or else the suite's, with the baselines and the oracle, in order of name.

    A track that none of the given methods takes part in is left out. ``overrides`` win over the suite's parameters.
    """
    asked = given or suite.methods
    baselines = [name for track in tracks for name in TRACKS[track].baselines]
    names = _names([*(asked or METHODS), *baselines, ORACLE])
    known = [*METHODS, *names.values(), *_names(suite.methods).values()]
    places = dict.fromkeys(suite.parameters, f"{suite.name}: parameters.") | dict.fromkeys(overrides, "--param ")
    if places.pop(EVERY_GIVEN, None) and not given:
        raise InputError("--param: without --method, say whose parameter it is: --param NAME.KEY=VALUE.")
    for pattern, place in places.items():
        choices = list(names.values()) if pattern in overrides else known
        if not any(fnmatchcase(name, pattern) for name in choices):
            raise InputError(f"{place}{pattern}: fits no method. {did_you_mean(pattern, choices)}")
    if taken := sorted(plugged_in().keys() & {*METHODS, ORACLE} & names.keys()):
        raise InputError(f"the {ENTRY_POINT_GROUP} entry point {taken[0]} has a built-in method's name. Rename it.")
    entrants, wanted = [], set[str]()
    for spec, name in sorted(names.items(), key=lambda item: item[1]):
        of_suite = (table for pattern, table in suite.parameters.items() if fnmatchcase(name, pattern))
        typed = [
            table
            for pattern, table in overrides.items()
            if fnmatchcase(name, pattern) or (pattern == EVERY_GIVEN and spec in given)
        ]
        parameters = {key: value for table in of_suite for key, value in table.items()} | merged(name, typed)
        entrant = _entrant(spec, name, parameters, suite, tracks, send)
        if entrant.tracks:
            entrants.append(entrant)
            wanted.update(entrant.tracks if spec in given or not given else ())
        elif spec in given:
            raise InputError(f"{spec}: takes part in no track of this run. {needed_functions(tracks)}")
    return narrowed(entrants, wanted)


def merged(name: str, tables: Iterable[Mapping[str, Any]]) -> dict[str, Any]:
    """One method's parameters. To let the last of two win would look like a sweep that was never run."""
    parameters: dict[str, Any] = {}
    for key, value in (item for table in tables for item in table.items()):
        if parameters.setdefault(key, value) is not value and parameters[key] != value:
            raise InputError(f"--param: {name}.{key} is set to {parameters[key]!r} and to {value!r}. Give one value.")
    return parameters


def narrowed(entrants: Sequence[Entrant], tracks: Collection[str]) -> list[Entrant]:
    """Those who take part in any of these tracks, with no others."""
    kept = (replace(each, tracks=tuple(track for track in each.tracks if track in tracks)) for each in entrants)
    return [entrant for entrant in kept if entrant.tracks]


def _names(specs: Sequence[str]) -> dict[str, str]:
    """A class goes by its own name or, where that is taken, by all that was typed."""
    short = {spec: spec.rpartition(":")[2] for spec in specs}
    uses = Counter([*METHODS, *plugged_in(), ORACLE, *(name for spec, name in short.items() if name != spec)])
    return {spec: name if uses[name] == 1 else spec for spec, name in short.items()}


def _entrant(
    spec: str, name: str, parameters: dict[str, Any], suite: Suite, tracks: Sequence[str], send: Sequence[str | Path]
) -> Entrant:
    if spec == ORACLE:
        return Entrant(ORACLE, "", tuple(tracks))
    if spec in METHODS:
        entry = METHODS[spec]
        entrant = Entrant(name, entry.target, entry.tracks, entry.parameters | parameters)
    else:
        entrant = _inspected(spec, name, parameters, suite, send)
    return replace(entrant, tracks=tuple(track for track in TRACKS if track in tracks and track in entrant.tracks))


def _inspected(spec: str, name: str, parameters: dict[str, Any], suite: Suite, send: Sequence[str | Path]) -> Entrant:
    """Loads a class in a process of its own, so that a slip shows before any coil is rolled."""
    target, own = locate(spec, send)
    with Session(suite.memory_gb) as session:
        found = session.call(Host.load, target, own, dict(os.environ), timeout_s=suite.fit_timeout_s)
        found = found or session.call(Host.describe, parameters, timeout_s=suite.fit_timeout_s)
    if isinstance(found, Trouble):
        raise InputError(f"{spec}: cannot be loaded: {found.summary}")
    files = (*own.files, *(file for given in found.input_files for file in files_in(given)))
    libraries = digest(sorted(path.name for entry in sys.path for path in Path(entry).glob("*.dist-info")))
    own = replace(own, source=found.source, inputs=found.inputs, libraries=libraries, files=files)
    return Entrant(name, target, tuple(found.tracks), parameters, own)
