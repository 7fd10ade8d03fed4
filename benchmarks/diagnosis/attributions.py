"""Which process values a model of shape defects holds a coil's defects against."""

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from millbench.benchmarks.diagnosis.part import Finding
from millbench.benchmarks.diagnosis.words import quantity_words
from millbench.benchmarks.output.blocks import Block, Chart
from millbench.benchmarks.output.charts import bars
from millbench.benchmarks.tracks.shape.tables import balanced_segments
from millbench.methods.explanation.explainers import CausalShap
from millbench.methods.prediction.boosting import BoostedTrees
from millbench.records.errors import InputError
from millbench.records.line import Line
from millbench.records.views.shape import feature_stages

LEAST_DEFECTIVE_COILS = 4
VALIDATION_EVERY = 4  # campaigns
_MOST_EXPLAINED = 4  # segments of a coil: neighbours are alike, and each takes thousands of predictions
_MOST_SHOWN, _LEAST_SHOWN = 6, 0.0005
_ORDER = ["ordered_width_mm", "ordered_thickness_mm"]


class Attributions:
    def __init__(self, line: Line, table: pd.DataFrame, seed: int) -> None:
        held_out, defective_coils = _held_out(table), table.loc[table["defective"], "coil"].nunique()
        if defective_coils < LEAST_DEFECTIVE_COILS or any(
            table["defective"][each].nunique() < 2 for each in (held_out, ~held_out)
        ):
            raise InputError(
                f"They are not attributed, as that takes at least {LEAST_DEFECTIVE_COILS} reference coils with shape "
                f"defects, from two campaigns or more, beside sound ones. The reference has {defective_coils}."
            )
        features, rng = list(feature_stages(line)), np.random.default_rng(seed)
        training, validation = (balanced_segments(table[each], features, rng) for each in (~held_out, held_out))
        self._sound_orders = set(training.features.loc[~training.defective, _ORDER].itertuples(index=False, name=None))
        self._predictor = BoostedTrees(seed)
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

    def explain(self, defective: pd.DataFrame) -> Finding:
        """``defective`` has the features of a coil's defective segments."""
        parts = np.array_split(np.arange(len(defective)), min(_MOST_EXPLAINED, len(defective)))
        values = self._explainer.explain(defective.iloc[[part[len(part) // 2] for part in parts]]).mean(axis=0)
        ranked = pd.Series(values, defective.columns).sort_values(ascending=False, kind="stable")
        chance, blocks = float(self._predictor.predict(defective).mean()), list[Block]()
        summary = "The model learned from no sound strip of this size, so other sizes stand in. " * (
            tuple(defective[_ORDER].iloc[0]) not in self._sound_orders
        )
        if chance > 0.5:
            summary += f"They are attributed most to {quantity_words(ranked.index[0])}."
            shown = ranked[ranked >= _LEAST_SHOWN][:_MOST_SHOWN]
            option = bars(list(map(quantity_words, shown.index)), shown, "added probability of a defect")
            blocks.append(Chart(option, "What the defects are attributed to. Read it only as a ranking."))
        else:
            summary += f"The model gives them a probability of only {chance:.2f}, so it does not explain them."
        answer = {"probability": chance, "attributions": ranked.to_dict()}
        return Finding("bad", summary, answer, [summary, *blocks, self._basis])


def _held_out(table: pd.DataFrame) -> pd.Series:
    """Campaigns with defects and those without are dealt apart, so that both sides get some of each."""
    has_defects = table.groupby("campaign", sort=False)["defective"].any()
    turns = has_defects.groupby(has_defects).cumcount()
    return table["campaign"].map(turns % VALIDATION_EVERY == 1).eq(True)
