"""Shape defects along the coil, the process values that they are attributed to, and advice."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from sklearn.metrics import roc_auc_score

from millbench.benchmarks.diagnosis.gauge_segments import gauge_segments
from millbench.benchmarks.diagnosis.part import Finding, Reference, known_facts, recorded, require
from millbench.benchmarks.output.blocks import Block, Plot, Table
from millbench.benchmarks.plots.attributions import plot_waterfalls
from millbench.benchmarks.tracks.shape.tables import balanced_segments
from millbench.methods.explanation.explainers import CausalShap
from millbench.methods.explanation.sound_medians import SoundMedians
from millbench.methods.plot_style import BLUE, RED, titled
from millbench.methods.prediction.boosting import BoostedTrees
from millbench.methods.prediction.labelled import LabelledSegments
from millbench.methods.residual.advice import ResidualAdviser
from millbench.records.coil import Coil
from millbench.records.errors import InputError
from millbench.records.line import Line
from millbench.records.views import shape as view
from millbench.simulator.spec import Tolerances

LEAST_DEFECTIVE_COILS = 4
VALIDATION_EVERY = 4  # campaigns
_MOST_SHOWN = 8
_ORDER = ["ordered_width_mm", "ordered_thickness_mm"]
# Each plotted column, and the name of its tolerance.
_GAUGES = {"crown_error_um": "crown_um", "flatness_iu": "flatness_iu", "quarter_wave_iu": "flatness_iu"}


class ShapePart:
    """The gauges alone say whether a coil is defective. Explaining it takes reference coils with defects."""

    def __init__(self, reference: Reference, seed: int) -> None:
        self._line, self._lacking = reference.data.line, ""
        try:
            self._fit(reference, seed)
        except InputError as error:
            self._lacking = f"They are not explained. {error}"

    def _fit(self, reference: Reference, seed: int) -> None:
        line = self._line
        require("The reference has", line.channels, view.segment_channels(line))
        require("The reference's table of coils has", known_facts(reference.data.coils), view.SEGMENT_FACTS)
        self._features = list(view.feature_stages(line))
        described = reference.data.coils.loc[reference.coils, list(view.SEGMENT_FACTS)].dropna().index
        table = view.segment_table(reference.data, described)
        table = table[table["complete"] & np.isfinite(table[self._features]).all(axis=1)]
        held_out = _held_out(table)
        defective_coils = table.loc[table["defective"], "coil"].nunique()
        if defective_coils < LEAST_DEFECTIVE_COILS or any(
            table["defective"][each].nunique() < 2 for each in (held_out, ~held_out)
        ):
            self._lacking = (
                f"They are not explained, as that takes at least {LEAST_DEFECTIVE_COILS} reference coils with shape "
                f"defects, from two campaigns or more, beside sound ones. The reference has {defective_coils}."
            )
            return
        rng = np.random.default_rng(seed)
        training, validation = (balanced_segments(table[each], self._features, rng) for each in (~held_out, held_out))
        self._predictor, self._usual = BoostedTrees(seed), SoundMedians(training)
        self._sound_orders = set(training.features.loc[~training.defective, _ORDER].itertuples(index=False, name=None))
        self._adviser = ResidualAdviser()
        self._adviser.fit_to_predictor(line, self._labelled(table))
        self._predictor.fit_segments(line, training, validation)
        # A graph that is learned from a few defective coils changes with the last digit of the data.
        self._explainer = CausalShap("line", random_state=seed)
        self._explainer.fit_to_predictor(line, training, self._predictor)
        auc = roc_auc_score(validation.defective, self._predictor.predict(validation.features))
        self._basis = (
            f"Attributions are causal Shapley values over the line's order, of a LightGBM model that learned from "
            f"{len(table):,} segments; {defective_coils} of their coils had defects. Its ROC AUC is {auc:.2f} on the "
            "campaigns that it was stopped on, which flatters it."
        )

    def diagnose(self, coil: Coil) -> Finding:
        return self._finding(*self._segments(coil))

    def measure(self, coil: Coil) -> Finding:
        return self._finding(*self._segments(coil)[:2], None)

    def _finding(self, segments: pd.DataFrame, unjudged: list[str], lacking: str | None) -> Finding:
        """With ``lacking`` of None, no explanation is sought."""
        caveat = f" Not judged, for lack of readings or a target: {', '.join(unjudged)}." if unjudged else ""
        counts = {name: count for name in view.DEFECTS if (count := int(segments[name].sum()))}
        blocks: list[Block] = [Plot(_gauges(self._line, segments), "Crown and flatness along the strip")]
        if not counts:
            return Finding("good", f"No shape defect in {len(segments)} segments.{caveat}", {"defects": {}}, blocks)
        kinds = ", ".join(f"{name.replace('_', ' ')} in {count}" for name, count in counts.items())
        summary = f"{segments['defective'].sum()} of {len(segments)} segments are defective: {kinds}.{caveat}"
        if lacking is None:
            return Finding("bad", summary, {"defects": counts}, blocks)
        if lacking or not len(rows := segments.loc[segments["defective"], self._features].dropna()):
            lacking = lacking or "They are not explained, as some of their channels have no readings."
            return Finding("bad", f"{summary} {lacking}", {"defects": counts}, blocks)

        attributions = pd.Series(self._explainer.explain(rows).mean(axis=0), self._features)
        chance = float(self._predictor.predict(rows).mean())
        advice, grounds = self._advice(segments)
        if tuple(rows[_ORDER].iloc[0]) not in self._sound_orders:
            summary += " The model learned from no sound strip of this size, so other sizes stand in."
        if chance > 0.5:
            summary += f" They are attributed most to {attributions.idxmax()}."
        else:
            summary += f" The model gives them a probability of only {chance:.2f}, so it does not explain them."
        waterfall = plot_waterfalls(rows.mean(), chance, {"Mean of the defective segments": attributions.to_numpy()})
        waterfall.set_size_inches(10, 4)
        blocks += [Plot(waterfall, "Attributions"), self._table(rows, attributions), self._basis, *grounds]
        ranked = attributions.sort_values(ascending=False, kind="stable").to_dict()
        answer = {"defects": counts, "probability": chance, "attributions": ranked, "advice": advice}
        return Finding("bad", summary, answer, blocks)

    def _segments(self, coil: Coil) -> tuple[pd.DataFrame, list[str], str]:
        """With the gauges that are not judged, and the reason if defects cannot be explained."""
        try:
            require("This coil has", recorded(coil), view.segment_channels(self._line))
            if not len(segments := view.coil_segments(self._line, coil)):
                raise InputError("No segment has readings of all the shape gauges.")
        except InputError as error:
            return *gauge_segments(self._line, coil), self._lacking or f"They are not explained. {error}"
        return segments, [], self._lacking

    def _advice(self, segments: pd.DataFrame) -> tuple[dict[str, float], list[Block]]:
        """The adviser sees no gauge but for its verdict, so the kind of defect is a check on its reasoning."""
        found = self._adviser.reason(segments[self._features], segments["defective"].to_numpy())
        if not found.defects:
            return {}, [f"There is no advice. {found.finding}"]
        if not segments[list(found.defects)].any(axis=None):
            return {}, ["There is no advice, as the stands' bending does not account for this kind of defect."]
        if not found.changes:
            return {}, [f"{found.finding} No change within the limits is expected to help."]
        means = segments[self._features].mean()
        cells = [[name, f"{means[name]:,.0f}", f"{change:+,.0f}"] for name, change in found.changes.items()]
        return found.changes, [
            found.finding,
            Table(["Advice", "This coil", "Change by"], cells),
            "Bending and shift are added to what the set-up chooses, and a force stands for that stand's share of the "
            "load. This is an estimate and no trial. It works round the fault, which is still to be mended.",
        ]

    def _table(self, rows: pd.DataFrame, attributions: pd.Series) -> Table:
        values = rows.mean()
        usual = values - self._usual.departures(rows).mean()
        shown = attributions[attributions >= 0.0005].nlargest(_MOST_SHOWN)
        return Table(
            ["Toward a defect", "This coil", "Sound strip", "Attribution"],
            [[name, f"{values[name]:,.5g}", f"{usual[name]:,.5g}", f"{size:+.3f}"] for name, size in shown.items()],
        )

    def _labelled(self, table: pd.DataFrame) -> LabelledSegments:
        codes = [pd.factorize(table[name])[0] for name in ("coil", "campaign")]
        return LabelledSegments(table[self._features].reset_index(drop=True), table["defective"].to_numpy(), *codes)


def _held_out(table: pd.DataFrame) -> pd.Series:
    """Campaigns with defects and those without are dealt apart, so that both sides get some of each."""
    has_defects = table.groupby("campaign", sort=False)["defective"].any()
    turns = has_defects.groupby(has_defects).cumcount()
    return table["campaign"].map(turns % VALIDATION_EVERY == 1).eq(True)


def _gauges(line: Line, segments: pd.DataFrame) -> Figure:
    figure, tolerances = Figure(figsize=(10, 2.6), layout="constrained"), Tolerances().model_dump() | line.tolerances
    along, label = ("position_m", "from the head (m)") if "position_m" in segments else ("segment", "segment")
    for axes, (name, tolerance) in zip(figure.subplots(1, len(_GAUGES)), _GAUGES.items(), strict=True):
        outside = segments[segments[name].abs() > tolerances[tolerance]]
        axes.axhspan(-tolerances[tolerance], tolerances[tolerance], color="green", alpha=0.12, linewidth=0)
        axes.plot(segments[along], segments[name], ".-", color=BLUE, linewidth=0.9)
        axes.plot(outside[along], outside[name], "o", color=RED, markersize=4)
        titled(axes, name)
        axes.set_xlabel(label)
    return figure
