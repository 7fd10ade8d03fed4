"""From what a user types after ``--method`` to the methods that take part in a run."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from millbench.benchmarks.runner.child import Host, Trouble
from millbench.benchmarks.runner.keys import digest, file_digest
from millbench.benchmarks.runner.session import Session
from millbench.benchmarks.tracks import TRACKS
from millbench.methods.catalogue import METHODS
from millbench.records.errors import InputError, did_you_mean
from millbench.scenarios.suite import Suite

ORACLE = "oracle"


@dataclass(frozen=True)
class Entrant:
    name: str
    target: str  # module:Class or /path/file.py:Class; the oracle has none
    tracks: tuple[str, ...]
    parameters: dict[str, Any] = field(default_factory=dict)
    origin: str | None = None  # a digest of where a user's class comes from; None for a built-in one

    def on(self, tracks: Sequence[str]) -> "Entrant":
        """With only these of its tracks, which share an exam, and the class that it has for them."""
        kept = tuple(track for track in self.tracks if track in tracks)
        targets = METHODS[self.name].targets if self.name in METHODS else {}
        return replace(self, tracks=kept, target=targets.get(tracks[0], self.target))


def enter(given: Sequence[str], suite: Suite, tracks: Sequence[str]) -> list[Entrant]:
    """The given methods, or else the suite's, with the baselines and the oracle, in order of name.

    A track that none of the given methods takes part in is left out.
    """
    asked = given or suite.methods
    baselines = [name for track in tracks for name in TRACKS[track].baselines]
    names = _names([*(asked or METHODS), *baselines, ORACLE])
    known = [*METHODS, *names.values(), *_names(suite.methods).values()]
    for pattern in suite.parameters:
        if not any(fnmatchcase(name, pattern) for name in known):
            raise InputError(f"{suite.name}: parameters.{pattern}: fits no method. {did_you_mean(pattern, known)}")
    entrants, wanted = [], set[str]()
    for spec, name in sorted(names.items(), key=lambda item: item[1]):
        entrant = _entrant(spec, name, suite, tracks)
        if entrant.tracks:
            entrants.append(entrant)
            wanted.update(entrant.tracks if spec in given or not given else ())
        elif spec in given:
            needs = "; or ".join(" and ".join(filter(None, (TRACKS[track].fit, track))) for track in tracks)
            raise InputError(f"{spec}: takes part in no track of this run. It needs a function {needs}.")
    narrowed = (replace(each, tracks=tuple(track for track in each.tracks if track in wanted)) for each in entrants)
    return [entrant for entrant in narrowed if entrant.tracks]


def _names(specs: Sequence[str]) -> dict[str, str]:
    """A class goes by its own name or, where that is taken, by all that was typed."""
    short = {spec: spec.rpartition(":")[2] for spec in specs}
    uses = Counter([*METHODS, ORACLE, *(name for spec, name in short.items() if name != spec)])
    return {spec: name if uses[name] == 1 else spec for spec, name in short.items()}


def _entrant(spec: str, name: str, suite: Suite, tracks: Sequence[str]) -> Entrant:
    if spec == ORACLE:
        return Entrant(ORACLE, "", tuple(tracks))
    tables = [table for pattern, table in suite.parameters.items() if fnmatchcase(name, pattern)]
    parameters = {key: value for table in tables for key, value in table.items()}
    if spec in METHODS:
        entry = METHODS[spec]
        target, offered, parameters, origin = entry.target, entry.tracks, entry.parameters | parameters, None
    else:
        target = _target(spec)
        offered, origin = _inspect(spec, target, parameters, suite.fit_timeout_s)
    return Entrant(
        name, target, tuple(track for track in TRACKS if track in tracks and track in offered), parameters, origin
    )


def _target(spec: str) -> str:
    source, _, name = spec.rpartition(":")
    if not source or not name.isidentifier():
        remedy = f"Add its class: {spec}:MyDetector." if spec.endswith(".py") else did_you_mean(spec, METHODS)
        raise InputError(f"{spec}: is not a built-in method, module:Class or file.py:Class. {remedy}")
    if not source.endswith(".py"):
        return spec
    path = Path(source).expanduser()
    if not path.is_file():
        raise InputError(f"{source}: there is no such file. Give its path from the current folder.")
    return f"{path.resolve()}:{name}"


def _inspect(spec: str, target: str, parameters: dict[str, Any], timeout_s: float) -> tuple[tuple[str, ...], str]:
    """Loads a class in a process of its own, so that a slip shows before any coil is rolled."""
    with Session() as session:
        found = session.call(Host.load, target, dict(os.environ), True, timeout_s=timeout_s)
        found = found or session.call(Host.describe, parameters, timeout_s=timeout_s)
    if isinstance(found, Trouble):
        raise InputError(f"{spec}: cannot be loaded: {found.summary}")
    offered, source = found
    return tuple(offered), digest(Path.cwd(), source, source and file_digest(Path(source)))
