"""A calibration's page."""

from collections.abc import Iterator

import numpy as np
from matplotlib.figure import Figure

from millbench.benchmarks.calibration.findings import Calibrated, error_sizes
from millbench.benchmarks.output.blocks import Block, Heading, Marked, Plot, Table
from millbench.scenarios.plant.calibration import FOLDS, Calibration
from millbench.scenarios.plant.verdict import FDT_LIMIT_K, FORCE_LIMIT_PCT

_UNITS = {"pct": "%", "k": "K", "um": "um"}


def _title(reading: str) -> str:
    *words, unit = reading.split("_")
    return f"{' '.join([words[0].upper(), *words[1:]])}, {_UNITS[unit]}"


def report_blocks(done: Calibrated) -> Iterator[Block]:
    found = done.calibration
    yield done.verdict()
    yield f"{found.mill.description}. Products: {len(found.mill.products)}. Grades: {len(found.mill.grades)}."
    yield from done.findings()
    yield from done.omissions()

    yield Heading("Errors on coils that were not fitted")
    yield (
        f"The coils are cut into up to {FOLDS} runs in rolling order, and each is predicted by a fit to the others. "
        "The model is given the bar, its entry temperature, exit thickness, speeds, tensions and spray flows, as means "
        "over the coil's body, and for a gap the measured force. An error is model less plant."
    )
    if found.held_out_errors.empty:
        yield "No coil could be predicted so: that needs two coils of one grade."
    else:
        yield Plot(_error_plot(found), "Errors in force and exit temperature, coil by coil")
        before, checked = error_sizes(found.start_errors)["rms"], done.check_errors
        second = {} if checked is None else {"rms, second data set": error_sizes(checked)["rms"]}
        sizes = error_sizes(found.held_out_errors).rename(columns={"p95": "95 % within"})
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
    panels = [("force", "force, rms over the stands, %", FORCE_LIMIT_PCT), ("fdt", "FDT, K", FDT_LIMIT_K)]
    panels = [panel for panel in panels if not found.held_out_errors.filter(like=panel[0]).empty]
    for axes, (kind, label, good) in zip(figure.subplots(1, len(panels), squeeze=False)[0], panels, strict=True):
        axes.axhspan(0, good, color="#dcf1e0")
        for errors, name, colour in ((found.start_errors, "start", "#a0a8b4"), (found.held_out_errors, "fitted", "C0")):
            values = errors.filter(like=kind).fillna(0.0).to_numpy()
            sizes = np.sqrt((values**2).mean(axis=1))
            axes.plot(np.arange(1, len(sizes) + 1), sizes, ".", color=colour, label=name)
        axes.set(xlabel="coil, in rolling order", ylabel=f"error in {label}")
    figure.legend(*axes.get_legend_handles_labels(), loc="outside right upper", frameon=False)
    return figure
