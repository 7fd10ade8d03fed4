"""Fit weighted kernel PLS on healthy coils, then find a fault in a new one and draw what it saw.

python examples/thickness_monitoring.py [FOLDER]
"""

import sys
import tempfile
from pathlib import Path

from millbench import Scenario, simulate
from millbench.methods import LineMonitor, plot_contributions, plot_control_charts, plot_influence

PRODUCT = "q345b-3.00x866"
MILL = {"mill": "hsm1580", "product": PRODUCT, "sample_period_s": 0.1}
FAULT = {"name": "temperature_dip", "severity": 1.0, "start_s": 25.0}


def main(out: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        healthy = simulate(Scenario(**MILL, campaigns=6, coils=8), Path(scratch, "healthy"))
        faulty = simulate(Scenario(**MILL, coils=1, faults=[FAULT]), Path(scratch, "faulty"), seed=1)
        coils, (coil,) = list(healthy.read()), faulty.read()

    method = LineMonitor("wkpls")
    method.fit(healthy.line, training=coils[:32], limits=coils[32:])  # four campaigns, and two others

    detection = method.detect(coil)
    print(f"Injected: {FAULT['name']} at {FAULT['start_s']} s. Alarms on {detection.alarm.mean():.0%} of the samples.")
    diagnosis = method.diagnose(coil)
    print(diagnosis)

    out.mkdir(parents=True, exist_ok=True)
    plot_control_charts(method, coil).savefig(out / "control_charts.png")
    plot_contributions(diagnosis).savefig(out / "contributions.png")
    plot_influence(method, PRODUCT).savefig(out / "influence.png")
    print(f"Figures are in {out}")


if __name__ == "__main__":
    main(Path(sys.argv[1] if len(sys.argv) > 1 else "millbench-out"))
