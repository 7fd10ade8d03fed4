"""The temperature paper's case: learn from good coils and a ledger, then trace a cold coil back to the furnace.

python examples/temperature_diagnosis.py [FOLDER]
"""

import sys
import tempfile
from pathlib import Path

from millbench.methods import KGBayes
from millbench.methods.causes import PastCase
from millbench.methods.temperature.export import to_cypher, to_graphml
from millbench.methods.temperature.plots import plot_curves, plot_graph, plot_knee, plot_risks, plot_screening
from millbench.records.truth import Truth
from millbench.scenarios import Scenario, simulate
from millbench.scenarios.cause_study import CauseStudy, simulate_causes
from millbench.scenarios.mills import load_mill

MILL, PRODUCT = "hsm2250", "dc04-4.00x1690"
FAULT = {"name": "short_furnace_time", "severity": 1.2}


def main(out: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        study = CauseStudy(training_campaigns=17, ledger_coils=70, test_campaigns=1, products=1)
        history = simulate_causes(study, load_mill(MILL), Path(scratch, "history"))
        truth = Truth(history.folder)
        roles, causes = truth.coils["role"], truth.faults.groupby("coil")["fault"].agg(tuple)
        good = list(history.read(roles.index[roles == "train"]))
        ledger = [PastCase(coil, causes[coil.id]) for coil in history.read(causes.index) if roles[coil.id] == "ledger"]
        scenario = {"mill": MILL, "product": PRODUCT, "coils": 1, "sample_period_s": 0.2, "faults": [FAULT]}
        (coil,) = simulate(Scenario.model_validate(scenario), Path(scratch, "case"), seed=3).read()

    method = KGBayes().fit_cases(history.line, good, ledger)
    diagnosis = method.diagnose(coil)
    print(diagnosis)

    out.mkdir(parents=True, exist_ok=True)
    if method.screening_:
        plot_screening(method.screening_).savefig(out / "screening.png")
    for name, plot in {"curves": plot_curves, "knee": plot_knee, "risks": plot_risks, "graph": plot_graph}.items():
        plot(diagnosis).savefig(out / f"fdt_{name}.png")
    (out / "fdt_graph.graphml").write_text(to_graphml(method.graph_), encoding="utf-8")
    (out / "fdt_graph.cypher").write_text(to_cypher(method.graph_), encoding="utf-8")
    print(f"Figures and the exported graph are in {out}")


if __name__ == "__main__":
    main(Path(sys.argv[1] if len(sys.argv) > 1 else "millbench-out"))
