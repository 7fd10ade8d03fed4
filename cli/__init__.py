"""The millbench command."""
