"""The commands, and what each kind of error exits with."""

import signal
import sys
from concurrent.futures import BrokenExecutor
from concurrent.futures.process import BrokenProcessPool

import typer

from millbench.cli.blind import blind
from millbench.cli.calibrate import calibrate
from millbench.cli.check import check
from millbench.cli.compare import compare
from millbench.cli.diagnose import diagnose
from millbench.cli.gallery import gallery
from millbench.cli.importing import import_files
from millbench.cli.listing import list_things
from millbench.cli.output import complain
from millbench.cli.run import run
from millbench.cli.simulate import simulate
from millbench.cli.speed import speed
from millbench.cli.validate import validate
from millbench.cli.vet import vet
from millbench.records.errors import InputError

app = typer.Typer(
    help="A test bench for hot strip mill diagnosis.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command("run")(run)
app.command("compare")(compare)
app.command("check")(check)
app.add_typer(blind, name="blind")
app.command("simulate")(simulate)
app.command("list")(list_things)
app.command("import")(import_files)
app.command("calibrate")(calibrate)
app.command("vet")(vet)
app.command("diagnose")(diagnose)
app.command("validate")(validate)
app.command("speed")(speed)
app.command("gallery")(gallery)


def main() -> None:
    """Exits with 0 when done, 1 if a check or method failed, and 2 on bad input."""
    # Unwinding, as after Ctrl-C, removes half-written folders.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        app(prog_name="millbench")
    except (InputError, OSError) as error:
        complain(str(error))
        sys.exit(2)
    except BrokenExecutor as error:
        killed = "A worker process was killed, perhaps for lack of memory. Run again to resume, with fewer --jobs."
        complain(killed if isinstance(error, BrokenProcessPool) else str(error))
        sys.exit(1)
