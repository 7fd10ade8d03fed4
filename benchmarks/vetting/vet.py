"""Vetting methods from start to finish."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from millbench.benchmarks.output.folder import check_out_folder, staged_out_folder
from millbench.benchmarks.runner.cache import working_cache
from millbench.benchmarks.runner.method_specs import Methods, MethodSpec, method_specs, named_methods, narrowed
from millbench.benchmarks.runner.preparation import OnProgress, known_tracks, quietly
from millbench.benchmarks.runner.processes import workers
from millbench.benchmarks.tracks.monitoring import MONITORING_TRACKS
from millbench.benchmarks.tracks.track import ORACLE
from millbench.benchmarks.vetting.black_box import BlackBox
from millbench.benchmarks.vetting.chance import against_chance, blind_rivals
from millbench.benchmarks.vetting.changed_sets import Recorded
from millbench.benchmarks.vetting.conditions import ConditionScores, Vetter
from millbench.benchmarks.vetting.criteria import (
    ALARM_LOAD_METRICS,
    CONDITIONS,
    Condition,
    Criteria,
    Tested,
    load_criteria,
)
from millbench.benchmarks.vetting.findings import Vetting
from millbench.benchmarks.vetting.judging import Verdict, judge, on_unfit_mill
from millbench.benchmarks.vetting.own_coils import OwnCoils, try_own_coils
from millbench.benchmarks.vetting.provenance import date_and_data
from millbench.benchmarks.vetting.ranking import compare_rankings
from millbench.benchmarks.vetting.report import FILES, write_report
from millbench.records.data_set import DataSet
from millbench.records.digests import digest, file_digest
from millbench.records.errors import InputError
from millbench.scenarios.mills import load_mill
from millbench.scenarios.plant.calibration import FITTED, calibrate, verdict_on
from millbench.scenarios.plant.healthy import roles_in_time
from millbench.scenarios.scenario import LONGEST_PERIOD_S
from millbench.scenarios.suite import Suite
from millbench.simulator.samples import SCAN_S, scans
from millbench.simulator.spec import CalibrationVerdict, MillSpec


def vet(
    criteria: str | Path,
    methods: Methods,
    out: str | Path = "millbench-out",
    *,
    mill: str | None = None,
    data: str | Path | None = None,
    parameters: Mapping[str, Mapping[str, Any]] | None = None,
    seed: int = 0,
    jobs: int = 1,
    cache: bool = True,
    on_progress: OnProgress = quietly,
) -> Vetting:
    """Holds each method to the criteria in a TOML file, and writes the report into the folder ``out``.

    A method may be a ``Service``, alone or in a list.

    ``mill`` replaces the file's. If neither names one, a mill is calibrated on the plant's data set ``data``, or else
    the suite's first is taken. Bad input raises ``InputError``.
    """
    methods, boxes = _black_boxes_apart(methods)
    if not named_methods(methods) and not boxes:
        raise InputError("Name what to vet: --method NAME, module:Class or file.py:Class; --service; or --alarm-log.")
    acceptance, suite = load_criteria(path := Path(criteria), data is not None)
    check_out_folder(out := Path(out), FILES)
    if acceptance.stress.other_mill:
        load_mill(acceptance.stress.other_mill)
    if boxes and suite.data:  # a service gets the coils in rolling order, and could count the faulty ones
        suite = suite.model_copy(update={"data": suite.data.model_copy(update={"independent_labels": True})})
    recorded = None
    if data is not None:
        roles_in_time(plant := DataSet(data))
        suite, recorded = _at_period(suite, plant), Recorded(sorted(plant.line.channels), sorted(plant.coils))
    wanted = {each: _tracks_under(each, acceptance, data is not None) for each in CONDITIONS}
    tracks = known_tracks([criterion.track for criterion in acceptance.criteria], suite)
    specs, names = _method_specs(
        methods, acceptance.references if wanted["own_coils"] else (), suite, tracks, parameters
    )
    specs += narrowed([MethodSpec(name, "", box.tracks) for name, box in boxes.items()], tracks)
    if taken := [name for name in boxes if sum(each.name == name for each in specs) != 1]:
        raise InputError(f"{taken[0]}: a service needs a name of its own, and criteria on detect or isolate.")
    names += boxes
    wanted["nominal"] |= wanted["own_coils"]  # to rank methods on
    everywhere = {*names, ORACLE, *(rival for criterion in acceptance.criteria for rival in blind_rivals(criterion))}

    with (
        working_cache(cache) as (store, scratch),
        workers(jobs) as executor,
        threadpool_limits(1),
        ExitStack() as opened,
    ):
        for box in boxes.values():
            opened.enter_context(box)
        rolled_on = _mill(mill or acceptance.mill, data, suite, seed, on_progress)
        fit = _fit_to_plant(rolled_on, data)
        vetter = Vetter(suite, seed, store, scratch, executor, on_progress, boxes)
        by_condition: dict[Tested, ConditionScores] = {}
        own_coils = None
        if data is not None and wanted["own_coils"]:  # first, as it is the likeliest to meet bad input
            own_coils = try_own_coils(vetter, data, rolled_on, narrowed(specs, wanted["own_coils"]))
        for condition in CONDITIONS:
            taking_part = [each for each in specs if condition == "nominal" or each.name in everywhere]
            if condition == "own_coils" and own_coils:
                by_condition[condition] = own_coils.added_faults
            elif wanted[condition]:
                by_condition[condition] = vetter.simulated(
                    condition, rolled_on, acceptance.stress, recorded, narrowed(taking_part, wanted[condition])
                )

    verdicts = [
        verdict for name in names for verdict in _verdicts(name, acceptance, data is not None, by_condition, own_coils)
    ]
    if fit and not fit.passed:
        verdicts = list(map(on_unfit_mill, verdicts))
    rankings = [
        compare_rankings(track, by_condition["nominal"].cases[track], cases)
        for track, cases in (own_coils.added_faults.cases if own_coils else {}).items()
        if track in MONITORING_TRACKS and track in by_condition["nominal"].cases
    ]
    provenance = {
        **date_and_data(None if data is None else DataSet(data)),
        "criteria": f"{path.name}, SHA-256 {file_digest(path)}",
        "mill": f"{rolled_on.name}: {rolled_on.description}. Digest {digest(rolled_on.model_dump_json())[:16]}",
        "suite": f"{suite.name}, held-out split, seed {seed}",
        **{f"method {each.name}": _identity(each) for each in specs if each.name in names},
        **{f"method {name}": box.identity for name, box in boxes.items()},
    }
    vetting = Vetting(acceptance, names, fit, verdicts, by_condition, own_coils, rankings, provenance)
    with staged_out_folder(out, FILES) as staged:
        write_report(staged, vetting)
    return vetting


def _black_boxes_apart(methods: Methods) -> tuple[Methods, dict[str, BlackBox]]:
    listed = list(methods) if isinstance(methods, list | tuple) else [methods]
    if not (boxes := [each for each in listed if isinstance(each, BlackBox)]):
        return methods, {}
    if len(by_name := {box.name: box for box in boxes}) < len(boxes):
        raise InputError("Two services have the same name. Give each its own.")
    return [each for each in listed if not isinstance(each, BlackBox)], by_name


def _verdicts(
    method: str,
    acceptance: Criteria,
    has_data: bool,
    by_condition: Mapping[Tested, ConditionScores],
    own_coils: OwnCoils | None,
) -> Iterator[Verdict]:
    for number, criterion in enumerate(acceptance.criteria, start=1):
        groups = {each.group for each in acceptance.criteria if each.track == criterion.track}
        for condition in acceptance.conditions_of(criterion, has_data):
            is_replayed = condition == "own_coils" and criterion.metric in ALARM_LOAD_METRICS
            scores = own_coils.replay if own_coils and is_replayed else by_condition[condition]
            chance = against_chance(method, criterion, groups, by_condition[condition])
            yield judge(method, number, criterion, condition, scores, chance)


def _fit_to_plant(mill: MillSpec, data: str | Path | None) -> CalibrationVerdict | None:
    """The mill's own verdict and then, if that is no bar, how it fits these coils. None if neither can be had."""
    if data is None and mill.calibration is None and mill.description.startswith(FITTED):
        return CalibrationVerdict(outcome="undecided", reason="This mill was fitted before calibration gave a verdict.")
    if data is None or (mill.calibration and mill.calibration.outcome in ("fail", "undecided")):
        return mill.calibration
    try:
        return verdict_on(mill, data)
    except InputError as error:
        return CalibrationVerdict(outcome="undecided", reason=f"The mill is not shown to fit the plant. {error}")


def _tracks_under(condition: Condition, acceptance: Criteria, has_data: bool) -> set[str]:
    return {each.track for each in acceptance.criteria if condition in acceptance.conditions_of(each, has_data)}


def _at_period(suite: Suite, plant: DataSet) -> Suite:
    """Simulated coils are recorded as often as the plant's, so that a method meets the same noise."""
    period_s = round(float(np.clip(scans(plant.line.sample_period_s) * SCAN_S, SCAN_S, LONGEST_PERIOD_S)), 2)
    tables = {name: table for name in ("data", "cause") if (table := getattr(suite, name))}
    changed = {name: table.model_copy(update={"sample_period_s": period_s}) for name, table in tables.items()}
    return suite.model_copy(update=changed)


def _method_specs(
    methods: Methods,
    references: Sequence[str],
    suite: Suite,
    tracks: Sequence[str],
    parameters: Mapping[str, Mapping[str, Any]] | None,
) -> tuple[list[MethodSpec], list[str]]:
    """All who take part, and the names of those being vetted."""
    given = methods if named_methods(methods) else ["random"]  # none would mean all of the suite's
    by_name = {each.name: each for each in method_specs(given, suite, tracks, parameters or {})}
    if references and (monitored := [track for track in MONITORING_TRACKS if track in by_name[ORACLE].tracks]):
        by_name = {each.name: each for each in method_specs(references, suite, monitored, {})} | by_name
    return list(by_name.values()), list(named_methods(methods))


def _mill(named: str | None, data: str | Path | None, suite: Suite, seed: int, on_progress: OnProgress) -> MillSpec:
    if named is None and data is not None:
        return calibrate(data, seed=seed, on_progress=partial(on_progress, "Fitting the mill")).mill
    return load_mill(named or suite.mills[0])


def _identity(spec: MethodSpec) -> str:
    source = "built in" if spec.user_code is None else "a class or object of the calling program"
    if spec.user_code and spec.user_code.source:
        source = f"its main file has the SHA-256 {spec.user_code.source}, which covers nothing that it imports or loads"
    return f"{source}; parameters {spec.parameters}" if spec.parameters else source
