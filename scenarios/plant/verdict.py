"""Whether a mill stands for a plant: its errors on coils that it did not fit, against limits."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from millbench.simulator.spec import CalibrationVerdict

# Root mean square, over coils and stands. A plant's own set-up model misses force by 4 to 6 %.
FORCE_LIMIT_PCT, FDT_LIMIT_K = 6.0, 10.0
# A fit can take up a force that is twice too large by making the steel twice as hard, and then predict it well.
# The thickness paper's steel needs about 1.6 times the force of plain steel. A grade moves all stands alike.
_USUAL_FORCE_RATIOS, _MOST_STAND_RATIO, MOST_FDT_OFFSET_K = (0.57, 1.8), 1.6, 100.0
_LEAST_COMPARED_SHARE = 0.5


@dataclass(frozen=True)
class Evidence:
    where: str  # starts a sentence
    errors: pd.DataFrame  # model less plant, a row per coil
    coil_count: int  # of the healthy coils that were read, compared or not
    planned: Sequence[str]  # readings for which the plant's set-up or target stood in


def judged(
    evidence: Sequence[Evidence], unfitted_errors: pd.DataFrame | None = None, least_coils: int = 0
) -> CalibrationVerdict:
    """The worst of the evidence counts. ``unfitted_errors`` are those of a mill with usual constants.

    Fewer than ``least_coils`` in all can show that a mill does not fit, but not that it does.
    """
    misses = [] if unfitted_errors is None else list(_implausible(unfitted_errors))
    misses += [_figures(each) for each in evidence if not _within_limits(each)]
    limits = f"The limits are {FORCE_LIMIT_PCT:g} % and {FDT_LIMIT_K:g} K."
    if misses:
        return CalibrationVerdict(
            outcome="fail", reason=" ".join(["The mill does not fit the plant.", *misses, limits])
        )
    if gaps := [gap for each in evidence for gap in _unmeasured(each)]:
        return CalibrationVerdict(
            outcome="undecided", reason=" ".join(["The mill is not shown to fit the plant.", *gaps])
        )
    figures = [*map(_figures, evidence), limits]
    if (coil_count := sum(each.coil_count for each in evidence)) < least_coils:
        more = f"A pass needs {least_coils} coils, and there were {coil_count}. Add coils, or --check."
        return CalibrationVerdict(outcome="provisional", reason=" ".join(["The mill fits so far.", *figures, more]))
    return CalibrationVerdict(outcome="pass", reason=" ".join(["The mill fits the plant.", *figures]))


def rms(errors: pd.DataFrame, kind: str) -> float:
    """Over all readings of this kind, and NaN if there is none."""
    return float(np.sqrt((errors.filter(like=kind) ** 2).mean().astype(float).mean()))


def _within_limits(evidence: Evidence) -> bool:
    return not (rms(evidence.errors, "force") > FORCE_LIMIT_PCT or rms(evidence.errors, "fdt") > FDT_LIMIT_K)


def _figures(evidence: Evidence) -> str:
    force_pct, fdt_k = rms(evidence.errors, "force"), rms(evidence.errors, "fdt")
    fdt = "" if np.isnan(fdt_k) else f", and FDT by {fdt_k:.1f} K rms"
    return f"{evidence.where}, it misses force by {force_pct:.1f} % rms over the stands{fdt}."


def _unmeasured(evidence: Evidence) -> Iterator[str]:
    for kind, name in (("force", "force"), ("fdt", "FDT")):
        compared = min(evidence.errors.filter(like=kind).count(), default=0)
        if any(kind in reading for reading in evidence.planned):
            yield f"{evidence.where}, {name} is a set-up value or a target. Import the measured {name}."
        elif compared < max(_LEAST_COMPARED_SHARE * evidence.coil_count, 1):
            yield (
                f"{evidence.where}, {name} could be compared on {compared} of {evidence.coil_count} coils, and half "
                "are needed. A coil counts if it has that reading in the right unit, and a grade that was fitted."
            )


def force_ratios(errors: pd.DataFrame) -> tuple[pd.Series, pd.Series]:
    """Each stand's force over what a mill with usual constants needs, and those of them that no steel explains."""
    ratios = 1 / (1 + errors.median().filter(like="force") / 100)
    least, most = _USUAL_FORCE_RATIOS
    apart = np.abs(np.log(ratios / ratios.median())) > np.log(_MOST_STAND_RATIO)
    return ratios, ratios[apart] if least < ratios.median() < most else ratios


def _implausible(errors: pd.DataFrame) -> Iterator[str]:
    if len(far := force_ratios(errors)[1]):
        stands = ", ".join(name.split("_")[0].upper() for name in far.index)
        yield (
            f"The forces of {stands} are {' to '.join(dict.fromkeys(f'{x:.2g}' for x in (far.min(), far.max())))} "
            "times what such passes need. Check their unit, and that each is the sum of both sides. If the steel "
            "really is so, give its hardness in the starting mill."
        )
    if abs(offset_k := errors.median().get("fdt_k", 0.0)) > MOST_FDT_OFFSET_K:
        yield f"FDT is {abs(offset_k):.0f} K from what such passes give. Check the temperatures and their units."
