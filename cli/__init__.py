"""The millbench command. Each command imports its libraries when it runs, which keeps ``--help`` quick."""

import signal
import sys


def main() -> None:
    """Exits with 0 when done, 1 if a check or method failed, and 2 on bad input."""
    # Unwinding, as after Ctrl-C, removes half-written folders.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        from millbench.cli.app import run_command

        run_command()
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
