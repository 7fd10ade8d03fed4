"""Watching a coil with a calibrated mill and only a few real coils, which are too few to learn relations from.

No simulated coil passes for a real one, so neither is trusted alone. A channel may change along the body by a few
times the most that it does in either. Levels are held against the mill's steady model.
"""

import re
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import pandas as pd

from millbench.benchmarks.diagnosis.body_charts import body_charts
from millbench.benchmarks.diagnosis.part import Origin, Overrun, named
from millbench.methods.answers import Detection
from millbench.methods.line_monitoring.sections import nearest_stand
from millbench.records.coil import Coil
from millbench.records.data_set import DataSet
from millbench.records.errors import InputError
from millbench.records.line import Line
from millbench.scenarios.plant.coil_table import require_same_stands
from millbench.scenarios.plant.look_alikes import rolled_alike
from millbench.scenarios.plant.practice import with_practice
from millbench.scenarios.plant.starting_mill import usable_coils, with_stand_ins
from millbench.scenarios.plant.steady_coils import SteadyCoils
from millbench.scenarios.plant.summaries import summarised
from millbench.simulator.spec import MillSpec

SIMULATED_COILS = 12
# Between two healthy coils of a real line, these figures differ by up to a factor of two.
MARGINS = {"jump": 3.0, "step": 3.0, "drift": 4.0, "noise": 3.0, "rest": 3.0}
_UNRULY = re.compile("side_force|rdt_c|wedge|_iu$|crown")  # steering, scale and steam double that again
_MOVED_ON_PURPOSE = re.compile("_flow_|_shift_|_command_")
_TRIMS = {"_bending_kn": 100.0, "_speed_mps": 0.006, "_shift_mm": 1.0}  # an operator's, unrecorded. Speed's is a share
_LEAST_REST_S, _TOGETHER_S = 2.0, 1.0
_FORCE_SHARE, _FDT_K = 0.25, 30.0  # about three times what a calibrated mill may miss by


class FewReferences:
    def __init__(self, data: DataSet, line: Line, coils: Sequence[Coil], mill: MillSpec, seed: int) -> None:
        require_same_stands(mill, data)
        self._line, self._mill, self.dead_channels = line, mill, list[str]()
        spec, steady = self._steady(coils)
        orders = steady.table.iloc[np.arange(SIMULATED_COILS) % len(steady.table)]
        if not (simulated := list(rolled_alike(with_practice(spec, steady)[0], data, orders, seed))):
            raise InputError(f"The mill {mill.name} cannot roll the reference's orders. Calibrate it to them.")
        self.channels = [name for name in line.channels if name in simulated[0].signals]
        real, modelled = (pd.DataFrame([self._charts(coil).max() for coil in each]) for each in (coils, simulated))
        usual = np.fmax(real.max(), modelled.quantile(0.75).drop("rest")).unstack(0)
        # What one stand did, the others of its kind may do.
        usual = np.fmax(usual, usual.groupby(partial(re.sub, r"\d", "")).transform("median"))
        for kind, trim in _TRIMS.items():
            if kind != "_bending_kn" or not any("_operator_trim_" in name for name in line.channels):
                usual.loc[usual.index.str.endswith(kind), ["jump", "step", "drift"]] = usual.clip(lower=trim)
        usual["rest"] = usual["rest"].clip(lower=_LEAST_REST_S)
        usual.loc[usual.index.str.contains(_MOVED_ON_PURPOSE), ["noise", "rest"]] = np.inf
        usual.loc[usual.index.str.contains(_UNRULY)] *= 2
        self._limits = (usual * pd.Series(MARGINS)).unstack().clip(lower=np.finfo(float).eps)
        self.basis = (
            f"The reference has only {len(coils)} healthy coil{'s' * (len(coils) > 1)}, so the limits come from "
            f"{'those' if len(coils) > 1 else 'it'} and from {len(simulated)} coils simulated on the mill {mill.name}. "
            "They are wide, and only a large fault passes them."
        )

    def doubts(self, coil: Coil) -> list[str]:
        ratios = self._ratios(coil).max().groupby(level=1).max()
        moved = [name for name in ratios.index[ratios > 1] if _MOVED_ON_PURPOSE.search(name)]
        return [f"{named(moved)} moved far more than in the reference, which may have been meant"] if moved else []

    def examine(self, coil: Coil) -> tuple[Detection, Callable[[], Origin]]:
        ratios = self._ratios(coil)
        ratios = ratios.loc[:, ~ratios.columns.get_level_values(1).str.contains(_MOVED_ON_PURPOSE)]
        for name, ratio in self._levels(coil).items():
            if name in self.channels:
                ratios["level", name] = ratio
        ratios = ratios.reindex(coil.signals["time_s"]).fillna(0.0)
        score = ratios.max(axis=1).to_numpy()
        return Detection(score, score > 1), partial(self._origin, ratios)

    def _origin(self, ratios: pd.DataFrame) -> Origin:
        """Of the channels that passed their limits first, the one that went furthest."""
        overruns = [
            Overrun(f"{name} {'keeps moving' if ratios['rest', name].max() > 1 else 'is usual'}", name, own)
            for name, own in ratios.T.groupby(level=1).max().T.items()
            if own.max() > 1
        ]
        in_time = sorted(overruns, key=_start_s)
        overruns.sort(key=lambda each: (_start_s(each) > _start_s(in_time[0]) + _TOGETHER_S, -each.ratios.max()))
        first, *path = (nearest_stand(self._line, each.channel or "") or None for each in (overruns[0], *in_time))
        return Origin(first, list(dict.fromkeys(path)), overruns, is_held=False)

    def _charts(self, coil: Coil) -> pd.DataFrame:
        return body_charts(coil, self.channels, self._line.sample_period_s)

    def _ratios(self, coil: Coil) -> pd.DataFrame:
        return self._charts(coil) / self._limits

    def _levels(self, coil: Coil) -> dict[str, float]:
        """The steady model's errors over their limits. What all forces share may be the grade, and does not count."""
        try:
            spec, steady = self._steady([coil])
        except InputError:  # a dead sensor can leave the model nothing to roll, and shows in the charts
            return {}
        predicted = steady.predict(spec)
        errors = pd.Series(np.log(steady.force_kn[0] / predicted.force_kn[0]))
        found = {f"f{n}_force_kn": abs(each) / _FORCE_SHARE for n, each in enumerate(errors - errors.median(), 1)}
        return found | {"fdt_c": abs(steady.fdt_c[0] - predicted.fdt_c[0]) / _FDT_K}

    def _steady(self, coils: Sequence[Coil]) -> tuple[MillSpec, SteadyCoils]:
        table, unusable = usable_coils(summarised(self._line, coils), self._line.stand_count, "The reference")
        if not len(table):
            raise InputError(f"The mill cannot roll the reference's coils, which {' or '.join(unusable)}.")
        spec = with_stand_ins(self._mill, table)
        return spec, SteadyCoils(spec, table)


def _start_s(overrun: Overrun) -> float:
    return float((overrun.ratios > 1).idxmax())
