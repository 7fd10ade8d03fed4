"""The methods that learn from coils, on a usual number of simulated ones and on ten times as many."""

from collections.abc import Callable
from functools import partial
from typing import Any

import pandas as pd

from millbench.benchmarks.speed.functions import COIL_ROWS, SEED, Work, growth
from millbench.benchmarks.speed.rows import TIMES, Growth
from millbench.methods.causes import Ledger, PastCase
from millbench.methods.prediction.labelled import LabelledSegments
from millbench.methods.residual.advice import ResidualAdviser
from millbench.methods.residual.causes import ResidualCauses
from millbench.methods.residual.monitor import RelationMonitor
from millbench.methods.temperature.kg_bayes import KGBayes
from millbench.records.coil import Coil
from millbench.records.data_set import DataSet
from millbench.records.line import Line
from millbench.records.scratch import scratch_folder
from millbench.records.views.shape import feature_stages, segment_table
from millbench.scenarios import Scenario, simulate

GOOD_COILS, ASKED_COILS, CASES_OF_A_CAUSE = 25, 12, 4
_CAUSES = ("temperature_dip", "fdt_pyrometer_steamed", "wrong_thread_speed")


def on_coils() -> list[Growth]:
    with scratch_folder() as scratch:

        def roll(name: str, **settings: Any) -> DataSet:
            scenario = Scenario.model_validate({"mill": "hsm2150", "product": "q235b-3.50x1350"} | settings)
            return simulate(scenario, scratch / name, SEED)

        data = roll("good", campaigns=TIMES, coils=GOOD_COILS, sample_period_s=0.1)
        line, good = data.line, list(data.read())
        cases = [
            PastCase(coil, (name,))
            for name in _CAUSES
            for coil in roll(name, coils=CASES_OF_A_CAUSE, sample_period_s=0.1, faults=[{"name": name}]).read()
        ]
        bent = roll("bent", coils=CASES_OF_A_CAUSE, sample_period_s=0.1, faults=[{"name": "bending_error"}])
        table = pd.concat([segment_table(bent), segment_table(data)], ignore_index=True)
    return [*_monitor(line, good), *_finders(line, good, Ledger(cases, _CAUSES)), _adviser(line, table)]


def _each(answer: Callable[[Any], object], questions: list[Any], count: int) -> Work:
    def work() -> None:
        for place in range(count):
            answer(questions[place % len(questions)])

    return work


def _monitor(line: Line, good: list[Coil]) -> list[Growth]:
    monitor = RelationMonitor()
    rows = [growth("RelationMonitor.fit", GOOD_COILS, "coils", lambda count: partial(monitor.fit, line, good[:count]))]
    for name in ("detect", "isolate"):
        answers = partial(_each, getattr(monitor, name), good)
        rows.append(growth(f"RelationMonitor.{name}", ASKED_COILS, "coils", answers))
    samples = good[0].signals.to_dict("records")

    def streamed(count: int) -> Work:
        return lambda: _each(monitor.stream(good[0].facts).update, samples, count)()

    return [*rows, growth("RelationMonitor.stream", COIL_ROWS // TIMES, "samples", streamed)]


def _finders(line: Line, good: list[Coil], ledger: Ledger) -> list[Growth]:
    def rows(finder: KGBayes | ResidualCauses) -> list[Growth]:
        def fit(count: int) -> Work:
            return partial(finder.fit_cases, line, good[:count], ledger)

        name, answers = type(finder).__name__, partial(_each, finder.cause, [case.coil for case in ledger.cases])
        return [
            growth(f"{name}.fit_cases", GOOD_COILS, "good coils", fit),
            growth(f"{name}.cause", ASKED_COILS, "coils", answers),
        ]

    return [*rows(KGBayes()), *rows(ResidualCauses())]


def _adviser(line: Line, table: pd.DataFrame) -> Growth:
    coils = pd.factorize(table["coil"])[0]

    def fit(count: int) -> Work:
        rows, numbers = table[coils < count], coils[coils < count]
        training = LabelledSegments(rows[list(feature_stages(line))], rows["defective"].to_numpy(), numbers, numbers)
        return partial(ResidualAdviser().fit_to_predictor, line, training)

    return growth("ResidualAdviser.fit_to_predictor", GOOD_COILS, "coils", fit)
