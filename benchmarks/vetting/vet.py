"""Vetting methods from start to finish."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from millbench.benchmarks.reports.folder import check_out_folder, staged_out_folder
from millbench.benchmarks.runner.cache import working_cache
from millbench.benchmarks.runner.entrants import ORACLE, Entrant, enter, narrowed
from millbench.benchmarks.runner.keys import digest, file_digest
from millbench.benchmarks.runner.preparation import OnProgress, known_tracks, quietly
from millbench.benchmarks.runner.processes import workers
from millbench.benchmarks.subjects.monitoring import MONITORING_TRACKS
from millbench.benchmarks.vetting.chance import against_chance, blind_rivals
from millbench.benchmarks.vetting.criteria import ALARM_LOAD_METRICS, CONDITIONS, Condition, Criteria, load_criteria
from millbench.benchmarks.vetting.exams import Recorded
from millbench.benchmarks.vetting.findings import Vetting
from millbench.benchmarks.vetting.judging import Verdict, judge, on_unfit_mill
from millbench.benchmarks.vetting.own_coils import OwnCoils, try_own_coils
from millbench.benchmarks.vetting.ranking import compare_rankings
from millbench.benchmarks.vetting.report import FILES, write_report
from millbench.benchmarks.vetting.trials import Bench, Trial
from millbench.records.data_set import DataSet
from millbench.records.errors import InputError
from millbench.scenarios.mills import load_mill
from millbench.scenarios.plant.calibration import calibrate, verdict_on
from millbench.scenarios.plant.healthy import roles_in_time
from millbench.scenarios.scenario import LONGEST_PERIOD_S
from millbench.scenarios.suite import Suite
from millbench.simulator.samples import SCAN_S, scans
from millbench.simulator.spec import CalibrationVerdict, MillSpec


def vet(
    criteria: str | Path,
    methods: Sequence[str],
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

    ``mill`` replaces the file's. If neither names one, a mill is calibrated on the plant's data set ``data``, or else
    the suite's first is taken. Bad input raises ``InputError``.
    """
    if not methods:
        raise InputError("Name the method to vet: --method NAME, module:Class or file.py:Class.")
    wishes, suite = load_criteria(path := Path(criteria), data is not None)
    check_out_folder(out := Path(out), FILES)
    if wishes.stress.other_mill:
        load_mill(wishes.stress.other_mill)
    recorded = None
    if data is not None:
        roles_in_time(plant := DataSet(data))
        suite, recorded = _at_period(suite, plant), Recorded(sorted(plant.line.channels), sorted(plant.coils))
    wanted = {each: _tracks_under(each, wishes, data is not None) for each in CONDITIONS}
    tracks = known_tracks([criterion.track for criterion in wishes.criteria], suite)
    entrants, names = _entrants(methods, wishes.references if wanted["own_coils"] else (), suite, tracks, parameters)
    wanted["nominal"] |= wanted["own_coils"]  # to rank methods on
    everywhere = {*names, ORACLE, *(rival for criterion in wishes.criteria for rival in blind_rivals(criterion))}

    with working_cache(cache) as (store, scratch), workers(jobs) as executor, threadpool_limits(1):
        spec = _mill(mill or wishes.mill, data, suite, seed, on_progress)
        fit = _fit_to_plant(spec, data)
        bench = Bench(suite, seed, store, scratch, executor, on_progress)
        trials: dict[Condition, Trial] = {}
        own = None
        if data is not None and wanted["own_coils"]:  # first, as it is the likeliest to meet bad input
            own = try_own_coils(bench, data, spec, narrowed(entrants, wanted["own_coils"]))
        for condition in CONDITIONS:
            sitting = [each for each in entrants if condition == "nominal" or each.name in everywhere]
            if condition == "own_coils" and own:
                trials[condition] = own.added_faults
            elif wanted[condition]:
                trials[condition] = bench.simulated(
                    condition, spec, wishes.stress, recorded, narrowed(sitting, wanted[condition])
                )

    verdicts = [verdict for name in names for verdict in _verdicts(name, wishes, data is not None, trials, own)]
    if fit and not fit.passed:
        verdicts = list(map(on_unfit_mill, verdicts))
    rankings = [
        compare_rankings(track, trials["nominal"].cases[track], cases)
        for track, cases in (own.added_faults.cases if own else {}).items()
        if track in MONITORING_TRACKS and track in trials["nominal"].cases
    ]
    provenance = {
        "criteria": f"{path.name}, SHA-256 {file_digest(path)}",
        "mill": f"{spec.name}: {spec.description}. Digest {digest(spec.model_dump_json())[:16]}",
        "suite": f"{suite.name}, held-out split, seed {seed}",
        **{f"method {each.name}": _identity(each) for each in entrants if each.name in names},
    }
    vetting = Vetting(wishes, names, fit, verdicts, trials, own, rankings, provenance)
    with staged_out_folder(out, FILES) as staged:
        write_report(staged, vetting)
    return vetting


def _verdicts(
    method: str, wishes: Criteria, has_data: bool, trials: Mapping[Condition, Trial], own: OwnCoils | None
) -> Iterator[Verdict]:
    for number, criterion in enumerate(wishes.criteria, start=1):
        groups = {"all", *(each.group for each in wishes.criteria if each.track == criterion.track)}
        for condition in wishes.conditions_of(criterion, has_data):
            is_replayed = condition == "own_coils" and criterion.metric in ALARM_LOAD_METRICS
            trial = own.replay if own and is_replayed else trials[condition]
            chance = against_chance(method, criterion, groups, trials[condition])
            yield judge(method, number, criterion, condition, trial, chance)


def _fit_to_plant(mill: MillSpec, data: str | Path | None) -> CalibrationVerdict | None:
    """The mill's own verdict and then, if that is no bar, how it fits these coils. None if neither can be had."""
    if data is None or (mill.calibration and not mill.calibration.passed):
        return mill.calibration
    try:
        return verdict_on(mill, data)
    except InputError as error:
        return CalibrationVerdict(outcome="undecided", reason=f"The mill is not shown to fit the plant. {error}")


def _tracks_under(condition: Condition, wishes: Criteria, has_data: bool) -> set[str]:
    return {each.track for each in wishes.criteria if condition in wishes.conditions_of(each, has_data)}


def _at_period(suite: Suite, plant: DataSet) -> Suite:
    """Simulated coils are recorded as often as the plant's, so that a method meets the same noise."""
    period_s = round(float(np.clip(scans(plant.line.sample_period_s) * SCAN_S, SCAN_S, LONGEST_PERIOD_S)), 2)
    tables = {name: table for name in ("data", "cause") if (table := getattr(suite, name))}
    changed = {name: table.model_copy(update={"sample_period_s": period_s}) for name, table in tables.items()}
    return suite.model_copy(update=changed)


def _entrants(
    methods: Sequence[str],
    references: Sequence[str],
    suite: Suite,
    tracks: Sequence[str],
    parameters: Mapping[str, Mapping[str, Any]] | None,
) -> tuple[list[Entrant], list[str]]:
    """All who take part, and the names of those on trial."""
    entered = {each.name: each for each in enter(methods, suite, tracks, parameters or {})}
    names = list(dict.fromkeys(spec if spec in entered else spec.rpartition(":")[2] for spec in methods))
    if references and (monitored := [track for track in MONITORING_TRACKS if track in entered[ORACLE].tracks]):
        entered = {each.name: each for each in enter(references, suite, monitored, {})} | entered
    return list(entered.values()), names


def _mill(named: str | None, data: str | Path | None, suite: Suite, seed: int, on_progress: OnProgress) -> MillSpec:
    if named is None and data is not None:
        return calibrate(data, seed=seed, on_progress=partial(on_progress, "Fitting the mill")).mill
    return load_mill(named or suite.mills[0])


def _identity(entrant: Entrant) -> str:
    source = "built in"
    if entrant.own is not None:
        source = f"its main file has the SHA-256 {entrant.own.source}, which covers nothing that it imports or loads"
    return f"{source}; parameters {entrant.parameters}" if entrant.parameters else source
