"""Limits and lags, shared by actuators, sensors and controllers."""

from millbench.simulator.compiled import inlined


@inlined
def clip(value: float, low: float, high: float) -> float:
    return min(max(value, low), high)


@inlined
def within(value: float, limit: float) -> float:
    return clip(value, -limit, limit)


@inlined
def remaining(lost_share: float) -> float:
    return max(1.0 - lost_share, 0.0)


@inlined
def lagged(value: float, target: float, lag_s: float, step_s: float) -> float:
    """One step of a first-order lag. The Pade form of 1 - exp(-step / lag) never overshoots."""
    ratio = step_s / lag_s
    growth = ratio * (1.0 + 0.5 * ratio)
    return value + (target - value) * growth / (1.0 + growth)
