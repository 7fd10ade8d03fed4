"""Root causes: the track that learns from good coils and from a ledger of past cases."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from millbench.benchmarks.plots.causes import plot_confusion
from millbench.benchmarks.reports.markup import table
from millbench.benchmarks.reports.scorecard import Scorecard
from millbench.benchmarks.reports.wording import figure
from millbench.benchmarks.runner.coil_exam import aliases_of, check_coil, labelled_case, shown_coil, under_aliases
from millbench.benchmarks.runner.entrants import ORACLE
from millbench.benchmarks.runner.exam import Exam, exam_of
from millbench.benchmarks.runner.keys import derived_seed
from millbench.benchmarks.runner.split import Split, split
from millbench.benchmarks.runner.subject import Material, Picture, Subject
from millbench.benchmarks.scoring.jackknife import blocks_of
from millbench.benchmarks.tracks.cause import CATALOGUE, CAUSE, METRICS, OFF_SPEC, true_causes
from millbench.benchmarks.tracks.track import Case
from millbench.methods.catalogue import METHODS
from millbench.methods.causes import Ledger, PastCase
from millbench.records.coil import Coil
from millbench.records.data_set import DataSet
from millbench.records.errors import InputError
from millbench.records.truth import Truth
from millbench.scenarios.cause_study import (
    CATALOGUE_ROLES,
    OFF_SPEC_ROLES,
    TEMPERATURE_CAUSES,
    CauseStudy,
    simulate_causes,
)
from millbench.scenarios.suite import Suite
from millbench.simulator.faults.catalogue import BUILT_IN

_ROLES = {OFF_SPEC: OFF_SPEC_ROLES, CATALOGUE: CATALOGUE_ROLES}
_SIMULATED_CAUSES = {OFF_SPEC: tuple(TEMPERATURE_CAUSES), CATALOGUE: tuple(kind.name for kind in BUILT_IN)}
_PANELS = 3


def prepare(data: DataSet, suite: Suite, seed: int) -> Material:
    assert suite.cause is not None
    if "ledger" not in set(Truth(data.folder).coils.get("role", ())):
        raise InputError(f"{data.folder}: has no past cases to learn from. Give them the role 'ledger' in its truth.")
    roles = split(data, seed, ("train", *OFF_SPEC_ROLES, *CATALOGUE_ROLES), healthy_roles=("train",))
    exams: dict[tuple[str, ...], partial[Exam]] = {
        (CAUSE.name, part): partial(_exam, data, roles, part, suite.cause, seed)
        for part, names in _ROLES.items()
        if all(any(coil in roles.labels for coil in roles.coils[role]) for role in names)
    }
    cases = {role: [coil for coil in roles.coils[role] if coil in roles.labels] for role in OFF_SPEC_ROLES}
    counted = replace(roles, coils={"train": roles.coils["train"], **cases})
    return Material(data, counted.census() | {"faulty_test_coils": len(cases["test"])}, exams)


def _exam(data: DataSet, roles: Split, part: str, study: CauseStudy, seed: int, path: Path) -> Exam:
    """The truth of each case is its part, as its causes are in the case itself."""
    line = data.line
    past, tested = ([coil for coil in roles.coils[role] if coil in roles.labels] for role in _ROLES[part])
    named = {coil: tuple(true_causes(roles.labels[coil].fault)) for coil in (*past, *tested)}
    simulated = _SIMULATED_CAUSES[part] if line.origin == "simulated" else ()
    causes = tuple(sorted({*simulated, *(cause for own in named.values() for cause in own)}))
    blocks = blocks_of(roles.campaigns[coil] for coil in tested)
    aliases = aliases_of([*roles.coils["train"], *past, *tested], line, seed)

    def shown(ids: Sequence[str]) -> Iterator[tuple[str, Coil]]:
        for coil in data.read(ids):
            check_coil(coil, data)
            yield coil.id, shown_coil(coil, aliases[coil.id], line.channels)

    def questions() -> Iterator[tuple[Case, Coil, str]]:
        for name, coil in shown(tested):
            case = Case(name, roles.campaigns[name], blocks[roles.campaigns[name]], len(coil.signals))
            yield labelled_case(case, roles.labels[name]), coil, part

    entries = [PastCase(coil, named[name]) for name, coil in shown(past[: study.ledger_shown])]
    rng = np.random.default_rng(derived_seed(seed, f"{line.name} {part} ledger"))
    ledger = Ledger(with_mistakes(entries, causes, study.wrong_share, rng), causes, f"the {part} group's ledger")
    exam = exam_of(path, (line, [coil for _, coil in shown(roles.coils["train"])], ledger), questions())
    return under_aliases(exam, aliases)


def with_mistakes(
    cases: Sequence[PastCase], causes: Sequence[str], share: float, rng: np.random.Generator
) -> list[PastCase]:
    """This share of the cases each name one cause that they do not have, and none that they do."""
    mistaken = list(cases)
    for place in rng.permutation(len(cases))[: round(share * len(cases))]:
        if others := [cause for cause in causes if cause not in cases[place].causes]:
            mistaken[place] = PastCase(cases[place].coil, (others[rng.integers(len(others))],))
    return mistaken


def _confusion(by_track: Mapping[str, pd.DataFrame], material: Material) -> Figure | None:
    """Users' methods first, then the paper's, ours and the forest, then the others by name."""
    if (cases := by_track.get(CAUSE.name)) is None:
        return None
    single = cases[(cases["part"] == OFF_SPEC) & (cases["causes"] == 1)]
    methods = {name: own for name, own in single.groupby("method") if name not in (ORACLE, *CAUSE.baselines)}
    first = sorted(methods, key=lambda name: (name in METHODS, name not in ("kg-bayes", "residual", "forest")))
    return plot_confusion({name: methods[name] for name in first[:_PANELS]}) if methods else None


def _by_kind_of_coil(scorecard: Scorecard) -> Iterator[str]:
    top1, top3 = METRICS[:2]
    columns = [
        (f"{title} ({row.n} coils): {metric.title}", group, metric)
        for title, group, metric in (
            ("one cause", "single", top1),
            ("two causes", "double", top1),
            ("two causes", "double", top3),
            ("catalogue", CATALOGUE, top1),
        )
        if (row := scorecard.row(CAUSE.name, ORACLE, group, metric.name))
    ]
    if columns:
        yield "## One cause, two causes and the whole catalogue"
        yield (
            "The temperature paper's 0.92 is agreement with one plant's staff on 50 coils. The catalogue group, where "
            "a suite has one, has its own ledger and every kind of fault, and is no part of the figures above. "
            "On this track, test coils always keep their exit gauges."
        )
        yield table(
            ("method", *(title for title, _, _ in columns)),
            [
                (name, *(figure(scorecard.row(CAUSE.name, name, group, each.name), each) for _, group, each in columns))
                for name in scorecard.ranking(CAUSE.name)
            ],
        )


CAUSES = Subject(
    "cause",
    (CAUSE.name,),
    simulate_causes,
    prepare,
    {"causes.png": Picture("Which causes are taken for which", _confusion)},
    (_by_kind_of_coil,),
    exam_settings=("ledger_shown", "wrong_share"),
)
