"""From attributions to changes of set-points."""

from millbench.methods.advice.piecewise import PiecewiseLine, fit_piecewise
from millbench.methods.advice.steps import PiecewiseSteps

__all__ = ["PiecewiseLine", "PiecewiseSteps", "fit_piecewise"]
