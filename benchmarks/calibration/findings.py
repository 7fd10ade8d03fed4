"""A calibration in a few sentences."""

from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd

from millbench.benchmarks.output.blocks import Marked, Tone
from millbench.scenarios.plant.calibration import Calibration

_HEADLINES: dict[str, tuple[str, Tone]] = {
    "pass": ("Calibration passed.", "good"),
    "fail": ("Calibration failed.", "bad"),
    "provisional": ("Calibration is provisional.", "open"),
    "undecided": ("Calibration is undecided.", "open"),
}


@dataclass(frozen=True)
class Calibrated:
    calibration: Calibration

    @property
    def check_errors(self) -> pd.DataFrame | None:
        return self.calibration.check_errors

    def verdict(self) -> Marked:
        verdict = self.calibration.verdict
        headline, tone = _HEADLINES[verdict.outcome]
        consequence = "" if verdict.passed else " As it stands, vet passes nothing on this mill."
        return Marked(f"{headline} {verdict.reason}{consequence}", tone)

    def findings(self) -> Iterator[Marked]:
        found = self.calibration
        if undetermined := sum(not each.determined for each in found.constants):
            yield Marked(
                f"The coils leave {undetermined} of {len(found.constants)} constants undetermined. "
                "The report's table of constants says which, and what follows.",
                "open",
            )
        if (likeness := found.realism) is None:
            yield Marked("Too few simulated coils to compare them with the plant's.", "open")
        else:
            told = "tells" if likeness.low > 0.5 else "cannot be shown to tell"
            advice = " That is usual, so give your coils to vet too, with --data." if likeness.low > 0.5 else ""
            yield Marked(
                f"A classifier {told} simulated coils from the plant's: ROC AUC {likeness.roc_auc:.2f} "
                f"({likeness.low:.2f} to {likeness.high:.2f}), where 0.5 is guessing.{advice}",
                "open" if likeness.low > 0.5 else "good",
            )

    def omissions(self) -> Iterator[str]:
        if planned := self.calibration.planned:
            yield f"Not measured, so the fit and its errors are against set-up values or targets: {', '.join(planned)}."
        if assumed := self.calibration.assumed:
            yield f"Not given, so taken from {self.calibration.start}: {', '.join(assumed)}."
        for reason, count in self.calibration.left_out.items():
            yield f"Left out: coils that {reason} ({count})."
        for reason in self.calibration.refused_products:
            yield f"Not in the mill's mix: {reason}"


def error_sizes(errors: pd.DataFrame) -> pd.DataFrame:
    if errors.empty:
        return pd.DataFrame(columns=["rms", "bias", "p95", "coils"])
    rms = (errors**2).mean() ** 0.5
    return pd.DataFrame(
        {"rms": rms, "bias": errors.mean(), "p95": errors.abs().quantile(0.95), "coils": errors.count()}
    )
