"""Scoring the alarm log of a shadow run against the data set of the coils that were rolled meanwhile."""

import pickle
from collections import Counter
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from millbench.benchmarks.output.folder import check_out_folder, staged_out_folder
from millbench.benchmarks.runner.cache import working_cache
from millbench.benchmarks.runner.method_specs import MethodSpec, narrowed
from millbench.benchmarks.runner.preparation import quietly
from millbench.benchmarks.runner.sources import DataSource, PreparedData
from millbench.benchmarks.tracks.evaluation_set import EvaluationSet, TrackData
from millbench.benchmarks.tracks.labels import NO_LABEL, labels_of
from millbench.benchmarks.tracks.monitoring import FAMILY, MONITORING_TRACKS
from millbench.benchmarks.tracks.monitoring.data import write_coil_set
from millbench.benchmarks.tracks.split import Split
from millbench.benchmarks.tracks.track import ORACLE
from millbench.benchmarks.vetting.alarm_load import USUAL_PAUSE_S, alarm_load
from millbench.benchmarks.vetting.alarm_log import LogFormat, read_alarm_log
from millbench.benchmarks.vetting.black_box import Answered, Answers, BlackBox, Conduct, Progress
from millbench.benchmarks.vetting.chance import against_chance
from millbench.benchmarks.vetting.conditions import Vetter
from millbench.benchmarks.vetting.criteria import load_criteria
from millbench.benchmarks.vetting.findings import Vetting
from millbench.benchmarks.vetting.judging import judge
from millbench.benchmarks.vetting.provenance import date_and_data
from millbench.benchmarks.vetting.report import FILES, write_report
from millbench.methods.answers import Detection, Isolation
from millbench.records import truth
from millbench.records.channels import stand_of
from millbench.records.data_set import DataSet
from millbench.records.digests import digest, file_digest
from millbench.records.errors import InputError
from millbench.records.importing.clocks import SAME_TIME_S
from millbench.records.importing.coil_table import id_key

_ROUNDING_S = 1e-3  # of a coil's start


def vet_alarm_log(
    criteria: str | Path, log: str | Path, data: str | Path, out: str | Path = "millbench-out"
) -> Vetting:
    """Holds a shadow run's alarm log to the criteria for detect and isolate, on the coils of ``data``.

    Every coil must have been watched. Those with no label count as healthy. Bad input raises ``InputError``.
    """
    acceptance, suite = load_criteria(path := Path(criteria), has_data=True)
    check_out_folder(out := Path(out), FILES)
    tracks = {criterion.track for criterion in acceptance.criteria}
    if others := sorted(tracks - set(MONITORING_TRACKS)):
        raise InputError(f"{path}: an alarm log says nothing on the track {others[0]}. Remove those criteria.")
    box, roles = _AlarmLog(Path(log), acceptance.alarm_log, plant := DataSet(data)), _all_tested(plant)
    write = partial(write_coil_set, plant, roles, 0, False)
    key = digest(str(plant.folder.resolve()))
    prepared = PreparedData(
        FAMILY, DataSource(plant, key, key), TrackData(plant, roles.summary(), {MONITORING_TRACKS: write})
    )
    specs = narrowed([MethodSpec(name, "", MONITORING_TRACKS) for name in (box.name, ORACLE)], tracks)
    with working_cache(False) as (cache, scratch):
        scores = Vetter(suite, 0, cache, scratch, None, quietly, {box.name: box}).scored("log", [prepared], specs)
    verdicts = []
    for number, criterion in enumerate(acceptance.criteria, start=1):
        groups = {each.group for each in acceptance.criteria if each.track == criterion.track}
        chance = against_chance(box.name, criterion, groups, scores)
        verdicts.append(judge(box.name, number, criterion, "shadow_run", scores, chance))
    provenance = {
        **date_and_data(plant),
        "criteria": f"{path.name}, SHA-256 {file_digest(path)}",
        "log": box.identity,
    }
    vetting = Vetting(acceptance, [box.name], None, verdicts, {"shadow_run": scores}, None, [], provenance)
    with staged_out_folder(out, FILES) as staged:
        write_report(staged, vetting)
    return vetting


def _all_tested(data: DataSet) -> Split:
    labels, reasons = labels_of(truth.Truth(data.folder)) if data.has_truth else ({}, {})
    reasons = {coil: reason for coil, reason in reasons.items() if reason != NO_LABEL}
    tested = [coil for coil in data.coils.index if coil not in reasons]
    campaigns = dict(data.coils["campaign"].astype(str))
    return Split({"train": [], "limits": [], "test": tested}, campaigns, labels, dict(Counter(reasons.values())))


class _AlarmLog(BlackBox):
    """An alarm is on at the samples from its start until its end. One that falls between two takes the later."""

    def __init__(self, path: Path, form: LogFormat, data: DataSet) -> None:
        self._alarms, is_zoned = read_alarm_log(path, form)
        self._path, self.name, self._is_by_coil = path, f"log {path.name}", is_zoned is None
        self.identity = f"{path.name}, SHA-256 {file_digest(path)}"
        starts = data.coils.get("start")
        if self._is_by_coil:
            ids = {id_key(coil): coil for coil in data.coils.index}
            if unknown := [coil for coil in self._alarms["coil"] if id_key(coil) not in ids]:
                raise InputError(f"{path}: has the coil {unknown[0]!r}, which {data.folder} lacks. Import it too.")
            self._alarms["coil"] = self._alarms["coil"].map(id_key).map(ids)
        elif starts is None or starts.isna().any():
            raise InputError(f"{data.folder}: does not say when each coil started. Give the log coil and seconds.")
        elif is_zoned != (starts.dt.tz is not None):
            raise InputError(
                f"{path}: its times {'have' if is_zoned else 'lack'} an offset from UTC, unlike {data.folder}'s. "
                + (
                    "Import the coils with a time_zone."
                    if is_zoned
                    else f'Set time_zone under [alarm_log] in the criteria. The coils have "{starts.dt.tz}".'
                )
            )
        is_timed = starts is not None and starts.notna().all()
        self._starts_s = {coil: start.timestamp() for coil, start in starts.items()} if is_timed else {}

    def answers(self, eval_set: EvaluationSet, data: DataSet, on_progress: Progress) -> tuple[Answers, Conduct]:
        cases, answers, timed = {case.coil: case for case in eval_set.cases}, {}, []
        ordered = [cases[coil] for coil in data.coils.index if coil in cases]
        first_s, end_s = np.inf, 0.0
        for case, (question, _) in zip(ordered, eval_set.questions(ordered), strict=True):
            coil = pickle.loads(question)
            time_s = coil.signals["time_s"].to_numpy(float)
            pause_s = np.nan_to_num(coil.facts.get("idle_s", np.nan), nan=USUAL_PAUSE_S)
            zero_s = self._starts_s.get(case.coil, end_s + pause_s) - time_s[0]
            own = self._alarms
            if self._is_by_coil:
                own = own[own["coil"] == case.coil]
                own = own.assign(
                    start_s=own["start_s"] + zero_s, end_s=own["end_s"].clip(upper=time_s[-1] + 1) + zero_s
                )
                timed.append(own)
            answers[case.coil] = _answered(own, zero_s + time_s, data.line.channels)
            first_s, end_s = min(first_s, zero_s + time_s[0]), max(end_s, zero_s + time_s[-1])
        if len(self._alarms) and not any(each.detection.alarm.any() for each in answers.values()):
            raise InputError(f"{self._path}: none of its alarms falls on a coil of {data.folder}. Check both clocks.")
        return answers, Conduct(alarm_load(pd.concat(timed) if timed else self._alarms, first_s, end_s))


def _answered(alarms: pd.DataFrame, stamps_s: np.ndarray, channels: list[str]) -> Answered:
    slack_s, alarm = _ROUNDING_S + SAME_TIME_S, np.zeros(len(stamps_s), bool)
    touches = (alarms["start_s"] <= stamps_s[-1] + slack_s) & (alarms["end_s"] >= stamps_s[0] - slack_s)
    own = alarms[touches & ((alarms["end_s"] > stamps_s[0] + slack_s) | (alarms["start_s"] >= stamps_s[0] - slack_s))]
    for first, end in stamps_s.searchsorted(own[["start_s", "end_s"]].to_numpy(float) - slack_s):
        alarm[first : max(end, first + 1)] = True
    named = [tag for tag in own.sort_values("start_s", kind="stable")["tag"].unique() if tag in channels]
    stands = [stand for stand in dict.fromkeys(map(stand_of, named)) if stand]
    return Answered(Detection(alarm.astype(float), alarm), Isolation(named, stands) if named else None)
