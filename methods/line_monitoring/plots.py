"""Figures of a line monitor's work. Each function returns a figure and leaves pyplot's global state alone."""

from math import ceil

import numpy as np
from matplotlib.figure import Figure

from millbench.methods.line_monitoring.diagnosis import Diagnosis
from millbench.methods.line_monitoring.line_monitor import LineMonitor
from millbench.methods.monitoring.kernel_monitors import WKPLSMonitor
from millbench.methods.plot_style import BLUE, RED, draw_ratio, titled
from millbench.records.coil import Coil
from millbench.records.errors import InputError, did_you_mean
from millbench.records.views.thickness import stand_variables

PRIMARY_COLOUR, SECONDARY_COLOUR, PLAIN_COLOUR = RED, "#e69f00", BLUE
MOST_BARS = 10
MARKERS = "osD^v<>PX"


def plot_control_charts(method: LineMonitor, coil: Coil) -> Figure:
    """A row of panels per stand and a column per statistic, each over its limit. Alarms are marked."""
    charts = method.charts(coil)
    sections, statistics = (charts.columns.unique(level) for level in (0, 1))
    figure = Figure(figsize=(2 + 4 * len(statistics), 1.3 + 1.15 * len(sections)), layout="constrained")
    panels = figure.subplots(len(sections), len(statistics), sharex=True, sharey=True, squeeze=False)
    for axes, (section, statistic) in zip(panels.flat, charts, strict=True):
        draw_ratio(axes, charts[section, statistic])
        titled(axes, f"{section} {statistic.upper().replace('_', ' ')}")
    panels[0, 0].set_ylim(0.01, 2 * max(charts.max(axis=None), 2))
    figure.supxlabel("time (s)", fontsize="medium")
    figure.supylabel("statistic over its limit", fontsize="medium")
    figure.suptitle(f"{method.monitor} on coil {coil.id}", parse_math=False)
    return figure


def plot_contributions(diagnosis: Diagnosis) -> Figure:
    """Bars per stand, on one scale. Stands over their limit have their primary and secondary variables coloured."""
    columns = min(len(diagnosis.findings), 3)
    rows = ceil(len(diagnosis.findings) / columns)
    figure = Figure(figsize=(2 + 3.4 * columns, 0.9 + 2.2 * rows), layout="constrained")
    for place, finding in enumerate(diagnosis.findings):
        axes = figure.add_subplot(rows, columns, place + 1, sharex=figure.axes[0] if place else None)
        channels = list(finding.contributions)[:MOST_BARS]
        blamed = {finding.primary: PRIMARY_COLOUR} | dict.fromkeys(finding.secondary, SECONDARY_COLOUR)
        colours = [blamed.get(channel, PLAIN_COLOUR) if finding.score > 1 else PLAIN_COLOUR for channel in channels]
        axes.barh(range(len(channels)), [finding.contributions[channel] for channel in channels], color=colours)
        axes.set_yticks(range(len(channels)), channels, fontsize="small", parse_math=False)
        axes.invert_yaxis()
        titled(axes, f"{finding.place}: " + (f"from {finding.start_s:.1f} s" if finding.score > 1 else "stable"))
    figure.supxlabel("contribution (red: primary, orange: secondary)", fontsize="medium")
    figure.suptitle(str(diagnosis).partition("\n")[0], parse_math=False, fontsize="medium", wrap=True)
    return figure


def plot_influence(method: LineMonitor, product: str) -> Figure:
    """One product's stiffness and influence coefficients by stand, and the weights of a fitted per-stand WKPLS."""
    line = method.line_
    if product not in line.influence:
        raise InputError(
            f"Line {line.name!r} has no coefficients for {product!r}. {did_you_mean(product, line.influence)}"
        )
    stands = dict(enumerate(line.influence[product], start=1))
    weights = {}
    for each in method.sections_:
        if not isinstance(each.monitor, WKPLSMonitor) or each.section.stand is None:
            raise InputError("Weights by stand need a monitor 'wkpls' or 'wkpls-published' with scope='stand'.")
        weights[each.section.stand] = dict(zip(each.section.places, each.monitor.weights_, strict=True))

    figure = Figure(figsize=(11, 7.5), layout="constrained")
    stiffness, phi, coefficient, weight = figure.subplots(2, 2, sharex=True).flat
    for label, field in (
        ("mill modulus M", "modulus_kn_per_mm"),
        ("equivalent modulus M / (1 - alpha)", "equivalent_modulus_kn_per_mm"),
        ("plasticity W", "plasticity_kn_per_mm"),
    ):
        stiffness.plot(list(stands), [getattr(each, field) for each in stands.values()], marker="o", label=label)
    stiffness.legend(frameon=False)
    phi.plot(list(stands), [1e3 * each.phi_mm_per_kn for each in stands.values()], marker="o")
    phi.set_ylim(bottom=0)

    variables = {stand: stand_variables(line, stand) for stand in stands}
    roles = dict.fromkeys(role for by_role in variables.values() for role in by_role)
    coefficients = {stand: each.coefficients for stand, each in stands.items()}
    for axes, by_stand in ((coefficient, coefficients), (weight, weights)):
        for role, marker in zip(roles, MARKERS, strict=False):
            sizes = [abs(table.get(variables[stand].get(role, ""), 0)) or np.nan for stand, table in by_stand.items()]
            axes.semilogy(list(by_stand), sizes, marker=marker, label=role)
        axes.set_xticks(list(stands), [f"F{stand}" for stand in stands])
    figure.legend(handles=weight.lines, loc="outside lower center", ncols=5, frameon=False)
    titled(stiffness, "Stiffness (kN/mm)")
    titled(phi, "phi = 1 / (equivalent modulus + W) (um/kN)")
    titled(coefficient, "|Influence coefficient| (mm per unit of the channel)")
    titled(weight, f"Weight in {method.monitor}")
    figure.suptitle(f"{line.name}, {product}", parse_math=False)
    return figure
