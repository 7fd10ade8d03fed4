"""Shape defects along the coil, the process values that they are attributed to, and advice."""

from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from millbench.benchmarks.diagnosis.gauge_segments import gauge_segments
from millbench.benchmarks.diagnosis.part import Finding, Reference, known_facts, recorded, require
from millbench.benchmarks.output.blocks import Block
from millbench.methods.prediction.labelled import LabelledSegments
from millbench.records.coil import Coil
from millbench.records.errors import InputError
from millbench.records.views import shape as view

if TYPE_CHECKING:
    from millbench.benchmarks.diagnosis.attributions import Attributions
    from millbench.methods.residual.advice import ResidualAdviser


class ShapePart:
    """The gauges alone say whether a coil is defective. It learns to advise and to explain when a coil first is."""

    def __init__(self, reference: Reference, seed: int) -> None:
        self._line, self._reference, self._seed = reference.data.line, reference, seed
        self._features = list(view.feature_stages(self._line))

    def learn(self) -> None:
        _ = self._learned

    def measure(self, coil: Coil) -> Finding:
        return _measured(*self._segments(coil)[:2])

    def diagnose(self, coil: Coil) -> Finding:
        segments, unjudged, lacking = self._segments(coil)
        if (measured := _measured(segments, unjudged)).tone == "good":
            return measured
        adviser, attributions = self._learned
        if not (adviser is None or lacking or len(rows := segments[segments["defective"]][self._features].dropna())):
            lacking = "Some of their channels have no readings."
        if adviser is None or lacking:
            reason = f"They are not explained. {attributions if adviser is None else lacking}"
            return replace(measured, summary=f"{measured.summary} {reason}", blocks=[measured.summary, reason])
        advice, grounds = self._advice(adviser, segments)
        if isinstance(attributions, str):
            explained = Finding("bad", attributions, {}, [attributions])
        else:
            explained = attributions.explain(rows)
        answer = {**measured.answer, **explained.answer, "advice": advice}
        blocks = [measured.summary, grounds, *explained.blocks]
        return replace(measured, summary=f"{measured.summary} {explained.summary}", answer=answer, blocks=blocks)

    @cached_property
    def _learned(self) -> "tuple[ResidualAdviser | None, Attributions | str]":
        """The text says why there are no attributions, or no advice either."""
        # LightGBM and scipy.stats are slow to load, and most coils need neither.
        from millbench.benchmarks.diagnosis.attributions import Attributions
        from millbench.methods.residual.advice import ResidualAdviser

        data, adviser = self._reference.data, ResidualAdviser()
        try:
            require("The reference has", self._line.channels, view.segment_channels(self._line))
            require("The reference's table of coils has", known_facts(data.coils), view.SEGMENT_FACTS)
            described = data.coils.loc[self._reference.coils, list(view.SEGMENT_FACTS)].dropna().index
            table = view.segment_table(data, described)
            table = table[table["complete"] & np.isfinite(table[self._features]).all(axis=1)]
            features, codes = table[self._features], (pd.factorize(table[name])[0] for name in ("coil", "campaign"))
            labelled = LabelledSegments(features.reset_index(drop=True), table["defective"].to_numpy(), *codes)
            adviser.fit_to_predictor(self._line, labelled)
        except InputError as error:
            return None, str(error)
        try:
            return adviser, Attributions(self._line, table, self._seed)
        except InputError as error:
            return adviser, str(error)

    def _segments(self, coil: Coil) -> tuple[pd.DataFrame, list[str], str]:
        """With the gauges that are not judged, and the reason if defects cannot be explained."""
        try:
            require("This coil has", recorded(coil), view.segment_channels(self._line))
            if not len(segments := view.coil_segments(self._line, coil)):
                raise InputError("No segment has readings of all the shape gauges.")
        except InputError as error:
            return *gauge_segments(self._line, coil), str(error)
        return segments, [], ""

    def _advice(self, adviser: "ResidualAdviser", segments: pd.DataFrame) -> tuple[dict[str, float], Block]:
        """The kind of defect is a check on the adviser's reasoning."""
        found = adviser.reason(segments[[*self._features, "flatness_iu"]], segments["defective"].to_numpy())
        if not found.defects:
            return {}, f"No set-points are advised. {found.finding}"
        if not segments[list(found.defects)].any(axis=None):
            return {}, "No set-points are advised, as the stands' bending does not account for this kind of defect."
        if not found.changes:
            return {}, f"{found.finding} No change within the limits is expected to help."
        return found.changes, (
            f"{found.finding} The advised set-points are an estimate and no trial. They work round the fault, so take "
            "them back once it is mended."
        )


def _measured(segments: pd.DataFrame, unjudged: list[str]) -> Finding:
    caveat = f" Not judged, for lack of readings or a target: {', '.join(unjudged)}." if unjudged else ""
    counts = {name: count for name in view.DEFECTS if (count := int(segments[name].sum()))}
    if not counts:
        return Finding("good", f"No shape defect in {len(segments)} segments.{caveat}", {"defects": {}})
    kinds = ", ".join(f"{name.replace('_', ' ')} in {count}" for name, count in counts.items())
    summary = f"{segments['defective'].sum()} of {len(segments)} segments are defective: {kinds}.{caveat}"
    return Finding("bad", summary, {"defects": counts})
