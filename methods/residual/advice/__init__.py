"""Advice on shape, from what the stands' bending gives away about an error that no feature measures."""

from millbench.methods.residual.advice.adviser import ResidualAdviser

__all__ = ["ResidualAdviser"]
