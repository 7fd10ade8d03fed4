"""Calibrating a mill, and writing its file and its report."""

import json
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from threadpoolctl import threadpool_limits

from millbench.benchmarks.plant.page import Block, Heading, Marked, Plot, Table, page
from millbench.benchmarks.reports.folder import check_out_folder, staged_out_folder
from millbench.records.errors import InputError
from millbench.scenarios.plant.calibration import FOLDS, Calibration, calibrate, errors_on
from millbench.scenarios.plant.mill_file import mill_file_text

FILES = ("mill.toml", "calibration.html", "calibration.json")
GOOD_FORCE_PCT, GOOD_FDT_K = 3.0, 5.0  # root mean square, of the worst stand and of the exit temperature
_UNITS = {"pct": "%", "k": "K", "um": "um"}


@dataclass(frozen=True)
class Calibrated:
    calibration: Calibration
    check_errors: pd.DataFrame | None  # on the coils of another data set

    def findings(self) -> Iterator[Marked]:
        found = self.calibration
        yield _fit_finding("On coils that it did not fit", found.held_out_errors)
        if self.check_errors is not None:
            yield _fit_finding("On the second data set", self.check_errors)
        if open_names := [each.name for each in found.constants if not each.determined]:
            yield Marked(f"The coils cannot determine: {', '.join(open_names)}.", "open")
        if (likeness := found.realism) is None:
            yield Marked("Too few simulated coils to compare them with the plant's.", "open")
        else:
            told = "tells" if likeness.low > 0.5 else "cannot be shown to tell"
            yield Marked(
                f"A classifier {told} simulated coils from the plant's: ROC AUC {likeness.roc_auc:.2f} "
                f"({likeness.low:.2f} to {likeness.high:.2f}), where 0.5 is guessing.",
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


def calibrate_to_folder(
    data: str | Path,
    out: str | Path,
    start: str | Path | None = None,
    name: str = "plant",
    check: str | Path | None = None,
    seed: int = 0,
    on_progress: Callable[[int, int], None] = lambda done, total: None,
) -> Calibrated:
    """Writes ``FILES`` into the folder ``out``. ``check`` is a second data set, which is only predicted."""
    if (out := Path(out)).suffix == ".toml":
        raise InputError(f"{out}: --out names a folder, which will hold {FILES[0]} and its report. Leave out .toml.")
    check_out_folder(out, FILES)
    with threadpool_limits(1):
        found = calibrate(data, start, name, seed, on_progress)
        done = Calibrated(found, None if check is None else errors_on(found.mill, check))
    errors = {"start": found.start_errors, "held_out": found.held_out_errors, "check": done.check_errors}
    content = {
        "format": 1,
        "seed": seed,
        "start": found.start,
        "errors": {
            key: json.loads(_sizes(each).to_json(orient="index")) for key, each in errors.items() if each is not None
        },
        "constants": list(map(asdict, found.constants)),
        "noise": list(map(asdict, found.noise)),
        "realism": found.realism and asdict(found.realism),
        "planned": found.planned,
        "assumed": found.assumed,
        "left_out": found.left_out,
        "refused_products": found.refused_products,
    }
    with staged_out_folder(out, FILES) as staged:
        (staged / FILES[0]).write_text(mill_file_text(found.mill), encoding="utf-8")
        (staged / FILES[1]).write_bytes(page(f"Calibration of {found.mill.name}", _blocks(done)))
        (staged / FILES[2]).write_text(json.dumps(content, indent=1) + "\n", encoding="utf-8")
    return done


def _sizes(errors: pd.DataFrame) -> pd.DataFrame:
    rms = (errors**2).mean() ** 0.5
    return pd.DataFrame(
        {"rms": rms, "bias": errors.mean(), "p95": errors.abs().quantile(0.95), "coils": errors.count()}
    )


def _fit_finding(where: str, errors: pd.DataFrame) -> Marked:
    if errors.empty:
        return Marked(f"{where}, nothing could be predicted: no grade occurs in two runs of coils.", "open")
    rms = _sizes(errors)["rms"]
    force_pct, fdt_k = rms.filter(like="force").max(), rms.get("fdt_k", np.nan)
    fdt = "FDT is not recorded" if np.isnan(fdt_k) else f"FDT to {fdt_k:.1f} K rms"
    return Marked(
        f"{where}, the mill predicts force to {force_pct:.1f} % rms at the worst stand, and {fdt}.",
        "bad" if force_pct > GOOD_FORCE_PCT or fdt_k > GOOD_FDT_K else "good",
    )


def _title(reading: str) -> str:
    *words, unit = reading.split("_")
    return f"{' '.join([words[0].upper(), *words[1:]])}, {_UNITS[unit]}"


def _blocks(done: Calibrated) -> Iterator[Block]:
    found = done.calibration
    yield f"{found.mill.description}. It rolls {len(found.mill.products)} products of {len(found.mill.grades)} grades."
    yield from done.findings()
    yield from done.omissions()

    yield Heading("Errors on coils that were not fitted")
    yield (
        f"The coils are cut into {FOLDS} runs in rolling order, and each is predicted by a fit to the others. The "
        "model is given the bar, its entry temperature, exit thickness, speeds, tensions and spray flows, as means "
        "over the coil's body, and for a gap the measured force. An error is model less plant."
    )
    if not found.held_out_errors.empty:
        yield Plot(_error_plot(found), "Errors in force and exit temperature, coil by coil")
        before, checked = _sizes(found.start_errors)["rms"], done.check_errors
        second = {} if checked is None else {"rms, second data set": _sizes(checked)["rms"]}
        sizes = _sizes(found.held_out_errors).rename(columns={"p95": "95 % within"})
        shown = sizes.assign(**{f"rms of {found.start}": before}, **second)
        yield Table(
            ("", *shown.drop(columns="coils"), "coils"),
            [
                (_title(reading), *(f"{value:z.2f}" for value in row.drop("coils")), f"{row['coils']:.0f}")
                for reading, row in shown.iterrows()
            ],
        )

    yield Heading("Constants")
    yield (
        "A constant is determined if the coils at least halve the doubt about it. One that is not stays near its "
        "start, or trades off against another. Predictions for these products hold even so, but a fault that acts "
        "through it has an uncertain size. The intervals allow for biased instruments, and assume that the "
        "model's form is right."
    )
    yield Table(
        ("constant", "start", "fitted", "95 % interval", "determined", "trades off against"),
        [
            (
                each.name,
                f"{each.start:.5g}",
                f"{each.value:.5g}",
                f"± {each.uncertainty:.0%}",
                "yes" if each.determined else Marked("no", "open"),
                each.confused_with or "",
            )
            for each in found.constants
        ],
    )
    yield (
        f"Not fitted, and taken from {found.start}: roll diameters, layout, controller gains, actuator lags, loopers, "
        "eccentricity, shape coefficients, furnace, drift and tolerances. Put the plant's own into the starting mill."
    )

    yield Heading("Sensor noise")
    yield "Standard deviations of one reading; a share of the reading where the name has no unit."
    yield Table(
        ("sensor", "start", "fitted", "determined"),
        [
            (each.name, f"{each.start:.3g}", f"{each.value:.3g}", "yes" if each.determined else Marked("no", "open"))
            for each in found.noise
        ],
    )

    if (likeness := found.realism) is not None:
        yield Heading("Simulated coils against the plant's")
        yield (
            f"The mill rolled the orders of {likeness.pairs} of the plant's coils, and a random forest tried to tell "
            "them apart by each channel's level, spread and noise. The more easily it does, the less a simulated score "
            "says about this plant, and the more it matters to vet on real coils. These give the simulation away most:"
        )
        yield Table(
            ("feature", "plant's median", "simulated median", "ROC AUC alone"),
            [(e.feature, f"{e.real:.4g}", f"{e.simulated:.4g}", f"{e.roc_auc:.2f}") for e in likeness.giveaways],
        )


def _error_plot(found: Calibration) -> Figure:
    figure = Figure(figsize=(9.5, 3.0), layout="constrained")
    panels = [("force", "force, worst stand, %", GOOD_FORCE_PCT), ("fdt", "FDT, K", GOOD_FDT_K)]
    panels = [panel for panel in panels if not found.held_out_errors.filter(like=panel[0]).empty]
    for axes, (kind, label, good) in zip(figure.subplots(1, len(panels), squeeze=False)[0], panels, strict=True):
        axes.axhspan(-good, good, color="#dcf1e0")
        for errors, name, colour in ((found.start_errors, "start", "#a0a8b4"), (found.held_out_errors, "fitted", "C0")):
            values = errors.filter(like=kind).fillna(0.0).to_numpy()
            worst = np.take_along_axis(values, np.abs(values).argmax(axis=1, keepdims=True), axis=1)
            axes.plot(np.arange(1, len(worst) + 1), worst, ".", color=colour, label=name)
        axes.set(xlabel="coil, in rolling order", ylabel=f"error in {label}")
    figure.legend(*axes.get_legend_handles_labels(), loc="outside right upper", frameon=False)
    return figure
