"""Which causes are taken for which, and what a larger or a flawed ledger does."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from millbench.methods.plot_style import as_plain_text, titled


def plot_confusion(cases: Mapping[str, pd.DataFrame]) -> Figure:
    """A panel per method, from its coils with one cause: the true ``fault`` against the one ``named`` first."""
    side_in = min(5.5, 1.5 + 0.3 * max((answers["fault"].nunique() for answers in cases.values()), default=0))
    figure = Figure(figsize=(2 + side_in * len(cases), 1.5 + side_in), layout="constrained")
    for place, (method, answers) in enumerate(cases.items(), start=1):
        true = sorted(set(answers["fault"]))
        named = answers["named"].where(answers["named"].isin(true), "any other")
        counts = pd.crosstab(answers["fault"], named).reindex(index=true, columns=[*true, "any other"], fill_value=0)
        shares = counts.div(counts.sum(axis=1), axis=0).to_numpy()
        axes = figure.add_subplot(1, len(cases), place)
        axes.imshow(shares, cmap="Blues", vmin=0, vmax=1, aspect="auto")
        for row, column in np.argwhere(shares):
            colour = "white" if shares[row, column] > 0.5 else "black"
            axes.text(column, row, str(counts.iat[row, column]), ha="center", va="center", size="small", color=colour)
        axes.set_xticks(range(len(true) + 1), counts.columns, rotation=90, fontsize="small", parse_math=False)
        axes.set_yticks(range(len(true)), true if place == 1 else [""] * len(true), fontsize="small", parse_math=False)
        axes.set_title(method, loc="left", fontsize="medium", parse_math=False)
    figure.supxlabel("cause named first", fontsize="medium")
    figure.supylabel("true cause", fontsize="medium")
    return figure


def plot_ledgers(table: pd.DataFrame) -> Figure:
    """A panel for each ``wrong_share``, with each ``method``'s ``value`` and interval against ``cases``."""
    shares, sizes = table["wrong_share"].unique(), sorted(table["cases"].unique())
    figure = Figure(figsize=(2 + 4 * len(shares), 4.5), layout="constrained")
    panels = figure.subplots(1, len(shares), sharey=True, squeeze=False)[0]
    for axes, share in zip(panels, shares, strict=True):
        for _, answers in table[table["wrong_share"] == share].groupby("method"):
            (line,) = axes.semilogx(answers["cases"], answers["value"], marker="o", markersize=4)
            axes.fill_between(
                answers["cases"], *answers[["low", "high"]].to_numpy(float).T, color=line.get_color(), alpha=0.12
            )
        axes.set_xticks(sizes, map(str, sizes))
        axes.minorticks_off()
        axes.set(ylim=(0, 1), xlabel="cases in the ledger")
        titled(axes, f"{100 * share:.0f} % of the entries wrong")
    panels[0].set_ylabel("true cause first, on coils with one cause")
    legend = figure.legend(panels[0].lines, sorted(set(table["method"])), loc="outside right center", frameon=False)
    as_plain_text(legend)
    return figure
