"""Naming a coil's root cause from its pattern of residuals and a ledger of past cases."""

from millbench.methods.residual.causes.finder import ResidualCauses
from millbench.methods.residual.causes.verdict import Verdict

__all__ = ["ResidualCauses", "Verdict"]
