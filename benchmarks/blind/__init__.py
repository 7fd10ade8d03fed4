"""Vetting a closed algorithm: tasks without truth go out as files, and answers come back as files."""

from millbench.benchmarks.blind.export import export
from millbench.benchmarks.blind.score import score

__all__ = ["export", "score"]
