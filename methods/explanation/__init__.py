"""Which inputs made a prediction what it is."""

from millbench.methods.explanation.shapley import CausalShapley, Explanation, causal_shapley

__all__ = ["CausalShapley", "Explanation", "causal_shapley"]
