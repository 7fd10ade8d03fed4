"""Which causes are taken for which."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

_MOST_ROWS = 40  # that the picture grows for


def plot_confusion(cases: Mapping[str, pd.DataFrame]) -> Figure:
    """A panel per method, from its coils with one cause: the true ``fault`` against the one ``named`` first."""
    rows = max((answers["fault"].nunique() for answers in cases.values()), default=0)
    figure = Figure(figsize=(8, 0.6 + (0.7 + 0.18 * min(rows, _MOST_ROWS)) * len(cases)), layout="constrained")
    for place, (method, answers) in enumerate(cases.items(), start=1):
        true = sorted(set(answers["fault"]))
        named = answers["named"].where(answers["named"].isin(true), "any other")
        counts = pd.crosstab(answers["fault"], named).reindex(index=true, columns=[*true, "any other"], fill_value=0)
        shares = counts.div(counts.sum(axis=1), axis=0).to_numpy()
        axes = figure.add_subplot(len(cases), 1, place)
        axes.imshow(shares, cmap="Blues", vmin=0, vmax=1, aspect="auto")
        for row, column in np.argwhere(shares):
            colour = "white" if shares[row, column] > 0.5 else "black"
            axes.text(column, row, str(counts.iat[row, column]), ha="center", va="center", size="small", color=colour)
        numbers = [str(number) for number in range(1, len(true) + 1)]
        axes.set_xticks(range(len(true) + 1), [*numbers, "other"], fontsize="small")
        numbered = [f"{name}  {number}" for name, number in zip(true, numbers, strict=True)]
        axes.set_yticks(range(len(true)), numbered, fontsize="small", parse_math=False)
        axes.set_title(method, loc="left", fontsize="medium", parse_math=False)
    figure.supxlabel("cause named first, by its number", fontsize="medium")
    figure.supylabel("true cause", fontsize="medium")
    return figure
