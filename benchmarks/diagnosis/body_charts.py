"""How much each channel changes along the body of one coil. Levels differ from coil to coil, and these do less."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from millbench.benchmarks.diagnosis.part import roll_forces
from millbench.records.coil import Coil
from millbench.records.errors import InputError
from millbench.records.views.alignment import LOADED_KN

_HEAD_S, _TAIL_S = 6.0, 1.0  # the loopers and the monitor AGC settle; stations log the tail on their own clocks
_LAST_BITE_S, _FIRST_TAIL_S = 3.0, 15.0  # at most, from that of the neighbouring stand
_LEAST_BODY_S = 12.0
_STILL_SHARE = 0.1  # of a channel's mean move from one sample to the next; less is rounding
_RELATIVE = re.compile(r"f\d+_(force_kn|torque_knm|speed_mps)")


def body_charts(coil: Coil, channels: Sequence[str], period_s: float) -> pd.DataFrame:
    """By ``time_s``, with a column for each chart and channel."""
    signals = _body(coil, period_s)
    values = pd.DataFrame({name: _comparable(signals, name) for name in channels})

    def samples(seconds: float) -> int:
        return max(round(seconds / period_s), 1)

    def mean(table: pd.DataFrame, seconds: float, ago_s: float = 0.0) -> pd.DataFrame:
        means = table.rolling(samples(seconds), min_periods=(samples(seconds) + 1) // 2).mean()
        return means.shift(samples(ago_s)) if ago_s else means

    read = signals[list(channels)]
    moves = read.ffill().diff().abs()
    moved_s = (~(moves <= _STILL_SHARE * moves.mean())).mul(read.index, axis=0).cummax()
    charts = {
        "jump": mean(values, 0.6) - mean(values, 2, ago_s=1),
        "step": mean(values, 2) - mean(values, 4, ago_s=4),
        "drift": mean(values, 4) - values.iloc[: samples(8)].mean(),
        "noise": mean((values - mean(values, 1)) ** 2, 4).clip(lower=0) ** 0.5,
        "rest": moved_s.rsub(read.index, axis=0).where(read.notna()),
    }
    return pd.concat(charts, axis=1).abs()


def _body(coil: Coil, period_s: float) -> pd.DataFrame:
    """One stand may seem empty throughout, as its load cell may be dead."""
    signals = coil.signals.set_index("time_s").astype(float)
    empty = (~(roll_forces(coil).ffill(limit=round(1 / period_s) + 1) > LOADED_KN)).sum(axis=1).to_numpy()
    whole_s, nearly_s = signals.index[empty == 0], signals.index[empty <= 1]
    start_s = np.fmin(whole_s.min(), nearly_s.min() + _LAST_BITE_S) + _HEAD_S
    end_s = np.fmax(whole_s.max(), nearly_s.max() - _FIRST_TAIL_S) - _TAIL_S
    if not end_s - start_s >= _LEAST_BODY_S:
        raise InputError(f"Coil {coil.id!r}: has under {_LEAST_BODY_S:g} s of body with all stands rolling.")
    return signals.loc[start_s:end_s]


def _comparable(signals: pd.DataFrame, name: str) -> pd.Series:
    """Without what is done on purpose, which is the operator's trim and the whole mill's change of speed."""
    values = signals[name]
    if name.endswith("_bending_kn"):
        return values - signals.get(name.replace("bending", "operator_trim"), 0.0)
    if name.endswith("_speed_mps"):
        speeds = np.log(signals.filter(regex=r"^f\d+_speed_mps$").clip(lower=1e-3))
        return speeds[name] - (speeds - speeds.iloc[: len(speeds) // 10].mean()).median(axis=1)
    return np.log(values.clip(lower=1e-3)) if _RELATIVE.fullmatch(name) else values
