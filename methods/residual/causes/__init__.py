"""Naming a coil's root cause from its pattern of residuals and a ledger of past cases."""

from millbench.methods.residual.causes.diagnosis import CauseDiagnosis
from millbench.methods.residual.causes.finder import ResidualCauses, ResidualClassifier

__all__ = ["CauseDiagnosis", "ResidualCauses", "ResidualClassifier"]
