"""Tracks, metrics, the runner, the scorecard and reports."""
