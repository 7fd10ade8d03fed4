"""Explain shape defects with SHAP and with causal Shapley values, turn both into advice, and try it on the mill.

python examples/shape_advice.py [FOLDER]
"""

import sys
import tempfile
from pathlib import Path

import pandas as pd

from millbench.benchmarks.plots.advice import plot_fits
from millbench.benchmarks.plots.attributions import plot_summaries, plot_waterfalls
from millbench.benchmarks.tracks.shape.defective_coils import defective_coils
from millbench.benchmarks.tracks.shape.tables import shape_tables
from millbench.methods.advice.advisers import PiecewiseAdvice
from millbench.scenarios.mills import load_mill
from millbench.scenarios.shape_study import ShapeStudy, simulate_shape_study

STUDY = ShapeStudy(training_campaigns=20, limit_campaigns=6, test_campaigns=8, coils_per_campaign=12)


def main(out: Path, study: ShapeStudy = STUDY, rows: int = 300) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        data = simulate_shape_study(study, load_mill("hsm2150"), Path(scratch, "data"))
        tables = shape_tables(data)
        coils = list(defective_coils(data.folder, tables, study.segments))
    predictor = tables.shared_predictor()
    advisers = {"SHAP": PiecewiseAdvice("shap", rows), "causal Shapley": PiecewiseAdvice("causal", rows)}
    for adviser in advisers.values():
        adviser.fit_to_predictor(tables.line, tables.training, predictor)
    fits = {name: adviser.steps_ for name, adviser in advisers.items()}

    print("The paper's test: each defective training segment takes its own steps, and the predictor judges.")
    learnt = tables.training.features[tables.training.defective]
    for name, steps in fits.items():
        print(f"  {name}: {(predictor.predict(learnt + steps.changes(learnt)) > 0.5).mean():.1%} still defective")

    defects = sum(trial.as_rolled.defective.sum() for *_, trial in coils)
    print(f"On the mill: {len(coils)} new coils with {defects} defective segments, and one change for each coil.")
    for name, adviser in advisers.items():
        claimed = rolled = 0
        for _, coil, trial in coils:
            segments = coil[tables.features]
            changes = adviser.prescribe(segments, coil["defective"].to_numpy()).changes
            claimed += (predictor.predict(segments + pd.Series(changes)) > 0.5).sum()
            rolled += trial.roll(trial.move_for(changes, segments.mean())).defective.sum()
        print(f"  {name}: {claimed} defective by the predictor, {rolled} when rolled again")

    shown = list(sum(steps.importance_ for steps in fits.values()).filter(regex=r"^f\d").nlargest(4).index)
    for feature in shown:
        print(f"Change points of {feature}")
        for name, steps in fits.items():
            print(f"  {name}:", ", ".join(f"{x:.5g}" for x in steps.lines_[feature].change_points) or "none")

    out.mkdir(parents=True, exist_ok=True)
    intervals = pd.concat({name: steps.intervals() for name, steps in fits.items()}, names=["method"])
    intervals.droplevel(1).to_csv(out / "intervals.csv")
    plot_fits(fits, shown).savefig(out / "fits.png")
    attributions = {name: steps.attributions_.to_numpy() for name, steps in fits.items()}
    plot_summaries(fits["SHAP"].values_, attributions).savefig(out / "summaries.png")
    rejected = tables.test.loc[tables.test["defective"], tables.features]
    surest = rejected.iloc[[predictor.predict(rejected).argmax()]]
    attributions = {name: adviser.explainer_.explain(surest)[0] for name, adviser in advisers.items()}
    plot_waterfalls(surest.iloc[0], predictor.predict(surest)[0], attributions).savefig(out / "waterfalls.png")
    print(f"Figures and all intervals are in {out}")


if __name__ == "__main__":
    main(Path(sys.argv[1] if len(sys.argv) > 1 else "millbench-out"))
