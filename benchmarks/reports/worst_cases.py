"""The faulty coils that a method did worst on, each beside its twin."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import pandas as pd

from millbench.benchmarks.output.blocks import Block, Chart, Folded, Heading
from millbench.benchmarks.output.charts import Curve, Panel, trends
from millbench.benchmarks.plots.twin import body_range, telling_channels, twin_of
from millbench.benchmarks.reports.missed_coils import Answer, fault_spans, score_panel
from millbench.benchmarks.reports.scorecard import Scorecard
from millbench.benchmarks.reports.wording import featured
from millbench.benchmarks.runner.sources import PreparedData
from millbench.benchmarks.scoring.metric import Metric
from millbench.benchmarks.tracks import TRACKS
from millbench.records.data_set import DataSet
from millbench.records.truth import Truth

MOST_METHODS, MOST_CASES, MOST_CHANNELS = 3, 3, 4  # of a track, of a method, and of a case


def worst_case_blocks(
    scorecard: Scorecard, track: str, answers: pd.DataFrame, prepared: Sequence[PreparedData]
) -> Iterator[Block]:
    """From ``worst_answers``. No fault is shown twice, and no coil on which the oracle did no better."""
    data_sets = {each.source.data.line.name: each.source.data for each in prepared if track in each.family.tracks}
    for method in featured(scorecard, track)[:MOST_METHODS] if len(answers) else ():
        own = answers[(answers["method"] == method) & ~(answers["loss"] <= answers["bound"])]
        if len(own):
            yield Heading(f"Worst cases of {method}, with the mill's signals", 3)
        for answer in own.drop_duplicates("fault").head(MOST_CASES).to_dict("records"):
            yield _case(answer, TRACKS[track].headline, data_sets[answer["mill"]])


def _case(answer: Answer, metric: Metric, data: DataSet) -> Folded:
    coil, faults = answer["coil"], Truth(data.folder).faults
    faults = faults[faults["coil"] == coil]
    signals, twin = data.coil(coil).signals, twin_of(data, coil)
    healthy = signals if twin is None else twin
    entered = [channel for channels in faults["channels"].dropna() for channel in channels]
    first_s, last_s = signals["time_s"].min(), signals["time_s"].max()
    spans = fault_spans(
        [(max(start, first_s), min(end, last_s)) for active_s in faults["active_s"].dropna() for start, end in active_s]
    )
    panels = [panel] if (panel := score_panel(answer)) else []
    for channel in telling_channels(data.line, entered, signals, healthy)[:MOST_CHANNELS]:
        curves = [Curve("with the fault", signals["time_s"], signals[channel])]
        if twin is not None:
            curves.append(Curve("its twin, without the fault", twin["time_s"], twin[channel], "reference"))
        shaded = [replace(span, name="") for span in spans] if panels else spans
        panels.append(Panel(channel, curves, spans=shaded, y_range=body_range(signals[channel], healthy[channel])))
    stands = "".join(f" at F{stand:.0f}" for stand in sorted(set(faults["stand"].dropna())))
    severity = f", severity {answer['severity']:g}" if pd.notna(answer["severity"]) else ""
    outcome = "failed" if answer["failed"] else f"{metric.name} {answer[metric.name]:.2f}"
    fault = f"{answer['fault']}{stands}{severity}{', harmful' * answer['harmed']}"
    best = "No method does better on it."
    if pd.notna(answer["rival"]):
        best = f"The best on it is {answer['rival']}, with {answer['rivals_figure']:.2f}."
    chart = Chart(trends(panels, "time (s)"), best) if panels else best
    return Folded(f"{fault}: {outcome}. Coil {coil} of {answer['mill']}", [chart])
