"""A calibration in a few sentences."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from millbench.benchmarks.reports.blocks import Marked
from millbench.scenarios.plant.calibration import Calibration

GOOD_FORCE_PCT, GOOD_FDT_K = 3.0, 5.0  # root mean square, of the worst stand and of the exit temperature


@dataclass(frozen=True)
class Calibrated:
    calibration: Calibration
    check_errors: pd.DataFrame | None  # on the coils of another data set

    def findings(self) -> Iterator[Marked]:
        found = self.calibration
        yield _fit_finding("On coils that it did not fit", found.held_out_errors)
        if self.check_errors is not None:
            yield _fit_finding("On the second data set", self.check_errors)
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
    rms = (errors**2).mean() ** 0.5
    return pd.DataFrame(
        {"rms": rms, "bias": errors.mean(), "p95": errors.abs().quantile(0.95), "coils": errors.count()}
    )


def _fit_finding(where: str, errors: pd.DataFrame) -> Marked:
    if errors.empty:
        return Marked(f"{where}, nothing could be predicted: no grade occurs in two runs of coils.", "open")
    rms = error_sizes(errors)["rms"]
    force_pct, fdt_k = rms.filter(like="force").max(), rms.get("fdt_k", np.nan)
    fdt = "FDT is not recorded" if np.isnan(fdt_k) else f"FDT to {fdt_k:.1f} K rms"
    return Marked(
        f"{where}, the mill predicts force to {force_pct:.1f} % rms at the worst stand, and {fdt}.",
        "bad" if force_pct > GOOD_FORCE_PCT or fdt_k > GOOD_FDT_K else "good",
    )
