"""The look that the figures of methods and of the bench share."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.legend import Legend

BLUE, RED = "#0072b2", "#d55e00"  # Okabe and Ito's, which colour-blind readers can tell apart


def open_frame(axes: Axes) -> None:
    axes.spines[["top", "right"]].set_visible(False)


def titled(axes: Axes, text: str) -> None:
    """An open frame under a small title."""
    axes.set_title(text, loc="left", fontsize="medium", parse_math=False)
    open_frame(axes)


def draw_ratio(axes: Axes, ratio: pd.Series) -> None:
    """A statistic over its limit, with its alarms marked."""
    axes.semilogy(ratio.where(ratio > 0), color=BLUE, linewidth=0.8)
    axes.plot(ratio[ratio > 1], ".", color=RED, markersize=3)
    axes.axhline(1, color="black", linewidth=0.7, linestyle="--")


def as_plain_text(legend: Legend) -> None:
    """A dollar sign in a user's name must not start a formula."""
    for text in legend.get_texts():
        text.set_parse_math(False)
