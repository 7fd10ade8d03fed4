"""A detector that judges from the past alone answers the start of a coil alike, whether or not the rest follows."""

from dataclasses import replace

import numpy as np

from millbench.methods.answers import Detection
from millbench.records.coil import Coil

LOOKS_AHEAD = "its answers depend on later samples"
USUAL_CAUSES = "Look for centred windows, backward fills and whole-coil figures"
CUT_SHARES = (0.2, 0.4, 0.6, 0.8, 0.95)
# Matrix products round differently for fewer rows. This is a share of the scores' spread, so no offset hides a change.
_ROUNDING = 1e-4


def cut_short(coil: Coil, share: float) -> Coil:
    return replace(coil, signals=coil.signals.iloc[: max(1, round(share * len(coil.signals)))].copy())


def share_to_first_alarm(whole: Detection) -> float:
    """A cut here shows an alarm that was dated back to where the fault began, or spread over the coil."""
    return max(CUT_SHARES[0], (int(whole.alarm.argmax()) + 1) / len(whole.alarm))


def first_change(whole: Detection, cut: Detection, rounding: float = _ROUNDING, slack: float = 0.0) -> int | None:
    """The first sample that is answered otherwise once the coil is cut short. ``slack`` is in the score's unit."""
    samples, finite = len(cut.score), cut.score[np.isfinite(cut.score)]
    middle = np.median(finite) if len(finite) else 0.0
    spread = np.median(np.abs(finite - middle)) if len(finite) else 0.0
    alike = np.isclose(whole.score[:samples] - middle, cut.score - middle, rounding, rounding * spread + slack)
    alike &= whole.alarm[:samples] == cut.alarm
    if whole.quality_related is not None:
        alike &= whole.quality_related[:samples] == cut.quality_related
    return None if alike.all() else int(alike.argmin())
