"""The look that the figures of methods and of the bench share."""

from matplotlib.axes import Axes
from matplotlib.legend import Legend

BLUE, RED = "#0072b2", "#d55e00"  # Okabe and Ito's, which colour-blind readers can tell apart


def open_frame(axes: Axes) -> None:
    axes.spines[["top", "right"]].set_visible(False)


def titled(axes: Axes, text: str) -> None:
    """An open frame under a small title."""
    axes.set_title(text, loc="left", fontsize="medium", parse_math=False)
    open_frame(axes)


def as_plain_text(legend: Legend) -> None:
    """A dollar sign in a user's name must not start a formula."""
    for text in legend.get_texts():
        text.set_parse_math(False)
