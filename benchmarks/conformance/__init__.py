"""Checks that a method keeps the rules of its tracks, for its author's own tests."""

from millbench.benchmarks.conformance.kit import RuleCheck, check_method, checks_for

__all__ = ["RuleCheck", "check_method", "checks_for"]
