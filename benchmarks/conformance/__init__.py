"""Checks that a method keeps the rules of its tracks, for its author's own tests."""

from millbench.benchmarks.conformance.kit import Check, check_method, checks_for

__all__ = ["Check", "check_method", "checks_for"]
