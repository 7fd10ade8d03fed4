"""A calibration's page."""

from collections.abc import Iterator
from math import inf

from millbench.benchmarks.calibration.charts import error_charts, implausible_charts
from millbench.benchmarks.calibration.findings import Calibrated, error_sizes
from millbench.benchmarks.output.blocks import Block, Heading, Marked, Table
from millbench.scenarios.plant.calibration import FOLDS
from millbench.scenarios.plant.verdict import FDT_LIMIT_K, FORCE_LIMIT_PCT

_UNITS = {"pct": "%", "k": "K", "um": "um"}


def _title(reading: str) -> str:
    *words, unit = reading.split("_")
    return f"{' '.join([words[0].upper(), *words[1:]])}, {_UNITS[unit]}"


def _name(reading: str, rms: float) -> str | Marked:
    limit = FORCE_LIMIT_PCT if "force" in reading else FDT_LIMIT_K if "fdt" in reading else inf
    return Marked(_title(reading), "bad") if rms > limit else _title(reading)


def report_blocks(done: Calibrated) -> Iterator[Block]:
    found = done.calibration
    yield done.verdict()
    yield f"{found.mill.description}. Products: {len(found.mill.products)}. Grades: {len(found.mill.grades)}."
    yield from done.findings()
    yield from done.omissions()

    yield from implausible_charts(found.usual_errors)

    yield Heading("Errors on coils that were not fitted")
    yield (
        f"The coils are cut into up to {FOLDS} runs in rolling order, and each is predicted by a fit to the others. "
        "The model is given the bar, its entry temperature, exit thickness, speeds, tensions and spray flows, as means "
        "over the coil's body, and for a gap the measured force. An error is model less plant."
    )
    if found.held_out_errors.empty:
        yield "No coil could be predicted so: that needs two coils of one grade."
    else:
        yield from error_charts(found.held_out_errors, "of coils that were not fitted")
        if done.check_errors is not None:
            yield from error_charts(done.check_errors, "of the second data set")
        before, checked = error_sizes(found.start_errors)["rms"], done.check_errors
        second = {} if checked is None else {"rms, second data set": error_sizes(checked)["rms"]}
        sizes = error_sizes(found.held_out_errors).rename(columns={"p95": "95 % within"})
        shown = sizes.assign(**{f"rms of {found.start}": before}, **second)
        yield Table(
            ("", *shown.drop(columns="coils"), "coils"),
            [
                (_name(reading, row["rms"]), *(f"{value:z.2f}" for value in row.drop("coils")), f"{row['coils']:.0f}")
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
