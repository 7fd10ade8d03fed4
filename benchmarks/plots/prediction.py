"""ROC and precision-recall curves of defect predictors, and one's confusion matrix."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from sklearn.metrics import precision_recall_curve, roc_curve

from millbench.benchmarks.scoring.classification import confusion
from millbench.methods.plot_style import as_plain_text, open_frame
from millbench.records.arrays import Flags, Floats


def plot_prediction(defective: Flags, probabilities: Mapping[str, Floats]) -> Figure:
    """Each method's probabilities for the same segments. The confusion matrix is the first method's."""
    figure = Figure(figsize=(9.5, 3.4), layout="constrained")
    roc, precise, counts = figure.subplots(1, 3)
    for said in probabilities.values():
        roc.plot(*roc_curve(defective, said)[:2])
        precision, recall, _ = precision_recall_curve(defective, said)
        precise.plot(recall, precision, drawstyle="steps-post")
    roc.plot([0, 1], [0, 1], ":", color="grey")
    precise.axhline(float(defective.mean()), linestyle=":", color="grey")
    roc.set(title="ROC", xlabel="sound segments flagged", ylabel="defective segments flagged")
    precise.set(title=f"Precision: {defective.mean():.1%} defective", xlabel="recall", ylabel="precision")
    for axes in (roc, precise):
        axes.set(xlim=(-0.01, 1.01), ylim=(-0.01, 1.01))
        open_frame(axes)
    as_plain_text(roc.legend(roc.lines, [*probabilities, "chance"], frameon=False, loc="lower right", fontsize="small"))
    method, said = next(iter(probabilities.items()))
    _draw_confusion(counts, defective, said)
    counts.set_title(method, parse_math=False)
    return figure


def _draw_confusion(axes: Axes, defective: Flags, probabilities: Floats) -> None:
    counts = confusion(defective, probabilities)
    shares = counts / counts.sum(axis=1, keepdims=True)
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    for (row, column), share in np.ndenumerate(shares):
        colour = "white" if share > 0.55 else "black"
        axes.text(column, row, f"{counts[row, column]:,}\n{share:.0%}", ha="center", va="center", color=colour)
    axes.set_xticks([0, 1], ["passed", "flagged"])
    axes.set_yticks([0, 1], ["sound", "defective"])
