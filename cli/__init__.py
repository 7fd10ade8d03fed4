"""The millbench command. Each command imports its libraries when it runs, which keeps ``--help`` quick."""

from millbench.cli.app import main

__all__ = ["main"]
