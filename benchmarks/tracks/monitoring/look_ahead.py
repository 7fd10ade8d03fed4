"""A detector that judges from the past alone answers the start of a coil alike, whatever follows."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from copy import deepcopy
from dataclasses import replace
from typing import Any

import numpy as np

from millbench.benchmarks.tracks.monitoring.detect import ask
from millbench.benchmarks.tracks.track import seed_global_generators
from millbench.methods.answers import Detection
from millbench.records.arrays import Flags, Floats
from millbench.records.coil import Coil
from millbench.records.line import Line

LOOKS_AHEAD = "its answers depend on later samples"
CUT_SHARES = (0.2, 0.4, 0.6, 0.8, 0.95)
# Other rows round differently: an ill-conditioned product in single precision by half a per cent of the scores' spread,
# and an FFT in proportion to their range, even where most are zero. Neither share lets an offset hide a change.
_SHARE_OF_SPREAD, _SHARE_OF_RANGE = 0.02, 1e-6
# Whether each repeat is of the whole coil. In this order neither a drift nor the coil before favours one side.
_REPEATS = np.tile([True, False, False, True], 8)
_STANDARD_ERRORS = 10  # that chance gives on one sample in 10^10
MOST_ANSWERS = 3 + 2 * (1 + len(_REPEATS)) * 2  # for one coil and share


def check_look_ahead(method: Any, line: Line, coil: Coil, shares: Sequence[float]) -> str | None:
    """Says where the method's answer hangs on what follows these shares of the coil, or its first alarm.

    Copies of the fitted method answer, so that what it learns or draws from one coil to the next plays no part.
    """

    def of_fresh_copy(question: Coil) -> Detection:
        seed_global_generators(0)
        return ask(copied(method), deepcopy(question), line)

    try:
        whole = of_fresh_copy(coil)
    except (Exception, SystemExit):
        return None  # scoring has counted that
    starts = {len(cut_short(coil, share).signals) for share in shares}
    if whole.alarm.any():  # this shows an alarm that was dated back to where the fault began, or spread over the coil
        starts.add(max(len(cut_short(coil, CUT_SHARES[0]).signals), int(whole.alarm.argmax()) + 1))
    for start in sorted(starts - {len(coil.signals)}):
        for verb, variant, questions in _variants(coil, start):
            with suppress(Exception, SystemExit):  # a method may refuse such a coil
                if not _changes(whole, _start_of(of_fresh_copy(variant), start)).any():
                    continue
                if (changed := _changes_beyond_scatter(list(map(of_fresh_copy, questions)), start)).any():
                    at_s, end_s = coil.signals["time_s"].iloc[[changed.argmax(), start - 1]]
                    return (
                        f"the answer at {at_s:g} s of coil {coil.id} changes when the samples after {end_s:g} s are "
                        f"{verb}. Look for centred windows, backward fills and whole-coil figures"
                    )
    return None


def cut_short(coil: Coil, share: float) -> Coil:
    return _first(coil, max(1, round(share * len(coil.signals))))


def first_change(whole: Detection, cut: Detection) -> int | None:
    """The first sample that is answered otherwise once the coil is cut short."""
    return int(changed.argmax()) if (changed := _changes(whole, cut)).any() else None


def copied(method: Any) -> Any:
    try:
        return deepcopy(method)
    except Exception:  # it holds a lock or a handle, and its state then shows as scatter between repeats
        return method


def _variants(coil: Coil, start: int) -> Iterator[tuple[str, Coil, Iterator[Coil]]]:
    """What becomes of the samples after the start, such a coil, and the questions of ``_REPEATS`` for it."""
    mirrored, samples = _mirrored_after(coil, start), len(coil.signals)
    yield "replaced", mirrored, (coil if is_whole else mirrored for is_whole in _REPEATS)
    # Another length may shuffle a method's random draws, but then so does one sample more or less.
    if samples - start >= len(_REPEATS):
        lengths = (samples - turn // 2 if is_whole else start + turn // 2 for turn, is_whole in enumerate(_REPEATS))
        yield "cut off", _first(coil, start), (_first(coil, length) for length in lengths)


def _first(coil: Coil, samples: int) -> Coil:
    return replace(coil, signals=coil.signals.iloc[:samples].copy())


def _mirrored_after(coil: Coil, start: int) -> Coil:
    """As long as the coil, but all that follows its start is that start again, backwards and forwards."""
    rows = np.pad(np.arange(start), (0, len(coil.signals) - start), "symmetric")
    return replace(
        coil, signals=coil.signals.iloc[rows].set_axis(coil.signals.index).assign(time_s=coil.signals["time_s"])
    )


def _start_of(answer: Detection, samples: int) -> Detection:
    return Detection(*(None if part is None else part[:samples] for part in vars(answer).values()))  # type: ignore[arg-type]


def _table(answer: Detection, samples: int) -> Floats:
    """Score and flags x samples."""
    related = np.zeros(samples) if answer.quality_related is None else answer.quality_related[:samples]
    return np.array([answer.score[:samples].clip(-1e100, 1e100), answer.alarm[:samples], related], np.float64)


def _slack(whole: Detection, start: Detection) -> Floats:
    """What rounding may change in ``_table``."""
    finite = start.score[np.isfinite(start.score)]
    middle = np.median(finite) if len(finite) else 0.0
    spread = np.median(np.abs(finite - middle)) if len(finite) else 0.0
    span = np.ptp(np.append(whole.score[np.isfinite(whole.score)], middle))
    slack = np.zeros((3, len(start.score)))
    slack[0] = (
        _SHARE_OF_SPREAD * (spread + np.abs(_table(start, len(start.score))[0] - middle)) + _SHARE_OF_RANGE * span
    )
    return slack


def _changes(whole: Detection, start: Detection) -> Flags:
    samples = len(start.score)
    return np.asarray((np.abs(_table(whole, samples) - _table(start, samples)) > _slack(whole, start)).any(axis=0))


def _changes_beyond_scatter(answers: Sequence[Detection], start: int) -> Flags:
    """For a method that differs from itself, as when it draws from an unseeded generator."""
    tables = np.array([_table(each, start) for each in answers])
    of_whole, of_variant = tables[_REPEATS], tables[~_REPEATS]
    error = np.sqrt((of_whole.var(axis=0, ddof=1) + of_variant.var(axis=0, ddof=1)) / len(of_whole))
    allowed = _slack(answers[0], _start_of(answers[1], start)) + _STANDARD_ERRORS * error
    changed: Flags = (np.abs(of_whole.mean(axis=0) - of_variant.mean(axis=0)) > allowed).any(axis=0)
    return changed
