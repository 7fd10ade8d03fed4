"""The commands, and what each kind of error exits with."""

import sys
from concurrent.futures import BrokenExecutor
from concurrent.futures.process import BrokenProcessPool
from typing import Annotated

import typer

import millbench
from millbench.cli.blind import blind
from millbench.cli.calibrate import calibrate
from millbench.cli.check import check
from millbench.cli.compare import compare
from millbench.cli.diagnose import diagnose
from millbench.cli.experiment import experiment, leaderboard
from millbench.cli.importing import import_files
from millbench.cli.listing import examples, list_things
from millbench.cli.live import live
from millbench.cli.options import Command
from millbench.cli.output import complain, say
from millbench.cli.roll_stack import roll_stack
from millbench.cli.run import export, run
from millbench.cli.simulate import gallery, simulate
from millbench.cli.speed import speed
from millbench.cli.validate import validate
from millbench.cli.vet import vet
from millbench.records.errors import InputError

app = typer.Typer(
    help="A test bench for hot strip mill diagnosis. Start with: millbench run",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
_METHODS, _PLANT, _MILL, _OTHER = "Score methods", "Use a plant's data", "Look at the simulated mill", "Other"
app.command("run", cls=Command, rich_help_panel=_METHODS)(run)
app.command("check", cls=Command, rich_help_panel=_METHODS)(check)
app.command("compare", cls=Command, rich_help_panel=_METHODS)(compare)
app.command("experiment", cls=Command, rich_help_panel=_METHODS)(experiment)
app.command("leaderboard", cls=Command, rich_help_panel=_METHODS)(leaderboard)
app.command("export", cls=Command, rich_help_panel=_METHODS)(export)
app.add_typer(blind, name="blind", rich_help_panel=_METHODS)
app.command("import", cls=Command, rich_help_panel=_PLANT)(import_files)
app.command("calibrate", cls=Command, rich_help_panel=_PLANT)(calibrate)
app.command("diagnose", cls=Command, rich_help_panel=_PLANT)(diagnose)
app.command("vet", cls=Command, rich_help_panel=_PLANT)(vet)
app.command("live", cls=Command, rich_help_panel=_PLANT)(live)
app.command("simulate", cls=Command, rich_help_panel=_MILL)(simulate)
app.command("gallery", cls=Command, rich_help_panel=_MILL)(gallery)
app.command("roll-stack", cls=Command, rich_help_panel=_MILL)(roll_stack)
app.command("validate", cls=Command, rich_help_panel=_MILL)(validate)
app.command("examples", cls=Command, rich_help_panel=_OTHER)(examples)
app.command("list", cls=Command, rich_help_panel=_OTHER)(list_things)
app.command("speed", cls=Command, rich_help_panel=_OTHER)(speed)


@app.callback(invoke_without_command=True)
def _options(show_version: Annotated[bool, typer.Option("--version", help="Show the version.")] = False) -> None:
    if show_version:
        say(f"millbench {millbench.__version__}")
        raise typer.Exit


def run_command() -> None:
    try:
        app(prog_name="millbench")
    except InputError as error:
        complain(str(error))
        sys.exit(2)
    except OSError as error:
        complain(f"{error.filename}: {error.strerror}." if error.filename else str(error))
        sys.exit(2)
    except BrokenExecutor as error:
        killed = "A worker process was killed, perhaps for lack of memory. Run again to resume, with fewer --jobs."
        complain(killed if isinstance(error, BrokenProcessPool) else str(error))
        sys.exit(1)
