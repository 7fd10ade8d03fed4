"""A test bench for hot strip mill diagnosis: a simulated mill, labelled faults and reproducible scorecards.

Each command is a function here, beside the types that they take and give. The algorithms are in ``millbench.methods``.
A name loads on first use, so importing this takes no time.
"""

from importlib.metadata import version
from typing import TYPE_CHECKING

from millbench.records.lazy import lazy_names

if TYPE_CHECKING:
    from millbench.benchmarks.blind import export as blind_export
    from millbench.benchmarks.blind import score as blind_score
    from millbench.benchmarks.calibration.folder import calibrate_to_folder as calibrate
    from millbench.benchmarks.cases import load_case as load_case
    from millbench.benchmarks.cases import load_cases as load_cases
    from millbench.benchmarks.comparison.compare import compare as compare
    from millbench.benchmarks.conformance import check_method as check_method
    from millbench.benchmarks.conformance import checks_for as checks_for
    from millbench.benchmarks.diagnosis.diagnoser import Diagnoser as Diagnoser
    from millbench.benchmarks.diagnosis.pages import diagnose as diagnose
    from millbench.benchmarks.diagnosis.pages import diagnose_all as diagnose_all
    from millbench.benchmarks.experiment import experiment as experiment
    from millbench.benchmarks.export import export as export
    from millbench.benchmarks.leaderboard import leaderboard as leaderboard
    from millbench.benchmarks.plots.advice import plot_fits as plot_fits
    from millbench.benchmarks.plots.attributions import plot_summaries as plot_summaries
    from millbench.benchmarks.plots.attributions import plot_waterfalls as plot_waterfalls
    from millbench.benchmarks.roll_stack import roll_stack as roll_stack
    from millbench.benchmarks.run import run as run
    from millbench.benchmarks.validation.run import validate as validate
    from millbench.benchmarks.vetting.shadow import vet_alarm_log as vet_alarm_log
    from millbench.benchmarks.vetting.vet import vet as vet
    from millbench.live.line import LiveLine as LiveLine
    from millbench.live.vetting.service import Service as Service
    from millbench.methods.answers import Advice as Advice
    from millbench.methods.answers import Detection as Detection
    from millbench.methods.answers import Isolation as Isolation
    from millbench.methods.catalogue import DoesNotApplyError as DoesNotApplyError
    from millbench.methods.causes import Causes as Causes
    from millbench.methods.causes import Ledger as Ledger
    from millbench.methods.causes import PastCase as PastCase
    from millbench.methods.windows import Windows as Windows
    from millbench.records.channels import stand_of as stand_of
    from millbench.records.coil import Coil as Coil
    from millbench.records.data_set import DataSet as DataSet
    from millbench.records.errors import InputError as InputError
    from millbench.records.gaps import hold_readings as hold_readings
    from millbench.records.importing.exports import import_exports as import_exports
    from millbench.records.line import Line as Line
    from millbench.records.truth import Truth as Truth
    from millbench.records.views.alignment import align as align
    from millbench.records.views.shape import feature_stages as feature_stages
    from millbench.records.views.shape import segment_table as segment_table
    from millbench.records.views.temperature import temperature_view as temperature_view
    from millbench.scenarios.mills import load_mill as load_mill
    from millbench.scenarios.plant.added_faults import add_faults as add_faults
    from millbench.scenarios.rerolling import reroll as reroll
    from millbench.scenarios.scenario import Scenario as Scenario
    from millbench.scenarios.simulation import simulate as simulate
    from millbench.scenarios.suite import load_suite as load_suite
    from millbench.simulator.faults import FaultType as FaultType
    from millbench.simulator.slab import SetPoints as SetPoints

    # A type checker takes a renamed import for a private one, unless it is listed.
    __all__ = ["blind_export", "blind_score", "calibrate"]

__version__ = version("millbench")
__all__, __getattr__, __dir__ = lazy_names(__name__)
