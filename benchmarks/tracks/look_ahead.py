"""A detector that judges from the past alone answers the start of a coil alike, whether or not the rest follows."""

from dataclasses import replace

import numpy as np

from millbench.methods.answers import Detection
from millbench.records.coil import Coil

LOOKS_AHEAD = "its answers depend on later samples"
USUAL_CAUSES = "Look for centred windows, backward fills and whole-coil figures"
CUT_SHARES = (0.2, 0.4, 0.6, 0.8, 0.95)
# Fewer rows round differently: an ill-conditioned product in single precision by half a per cent of the scores' spread,
# and an FFT in proportion to their range, even where most are zero. Neither share lets an offset hide a change.
_SHARE_OF_SPREAD, _SHARE_OF_RANGE = 0.02, 1e-6


def cut_short(coil: Coil, share: float) -> Coil:
    return replace(coil, signals=coil.signals.iloc[: max(1, round(share * len(coil.signals)))].copy())


def share_to_first_alarm(whole: Detection) -> float:
    """A cut here shows an alarm that was dated back to where the fault began, or spread over the coil."""
    return max(CUT_SHARES[0], (int(whole.alarm.argmax()) + 1) / len(whole.alarm))


def first_change(whole: Detection, cut: Detection) -> int | None:
    """The first sample that is answered otherwise once the coil is cut short."""
    samples, finite = len(cut.score), cut.score[np.isfinite(cut.score)]
    middle = np.median(finite) if len(finite) else 0.0
    spread = np.median(np.abs(finite - middle)) if len(finite) else 0.0
    span = np.ptp(np.append(whole.score[np.isfinite(whole.score)], middle))
    slack = _SHARE_OF_SPREAD * spread + _SHARE_OF_RANGE * span
    alike = np.isclose(whole.score[:samples] - middle, cut.score - middle, _SHARE_OF_SPREAD, slack)
    alike &= whole.alarm[:samples] == cut.alarm
    if whole.quality_related is not None:
        alike &= whole.quality_related[:samples] == cut.quality_related
    return None if alike.all() else int(alike.argmin())
