"""Trying faults and cures on the simulated mill."""
