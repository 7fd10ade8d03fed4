"""Shape advice as an operator sets it: from one value to another, within the actuator's limits."""

from collections.abc import Iterator, Mapping

import numpy as np

from millbench.benchmarks.diagnosis.strip import Strip
from millbench.benchmarks.diagnosis.summary import Setting
from millbench.benchmarks.diagnosis.usual import command_of, set_up_of
from millbench.benchmarks.diagnosis.words import amount, channel_words
from millbench.records.channels import generic
from millbench.records.views.temperature import number_fact

_DEED = {"fn_force_kn": "Share the load anew, to take {} from {} to {}", "fn_shift_mm": "Move {} from {} to {}"}


def settings(strip: Strip, changes: Mapping[str, float]) -> Iterator[Setting]:
    """The changes are added to what the set-up chooses, and the mill stops each at its limit. So does this."""
    for channel, change in sorted(changes.items(), key=lambda item: "_shift_" not in item[0]):
        limits, now = strip.line.limits.get(channel), round(_as_set(strip, channel))
        low, high = limits or (-np.inf, np.inf)
        advised = float(np.clip(now + change, min(low, now), max(high, now)))
        if abs(advised - now) >= 1:
            deed = _DEED.get(generic(channel), "Change the set-point of {} from {} to {}")
            words = deed.format(channel_words(channel), amount(channel, now, 10), amount(channel, advised, 10))
            words += ", its limit." if advised in (low, high) else "."
            yield Setting(channel=channel, now=now, advised=advised, limits=limits, sentence=words)


def _as_set(strip: Strip, channel: str) -> float:
    """Bending moves along the coil and may not follow its command, so its set-point is the set-up's."""
    planned = number_fact(strip.coil, set_up_of(channel))
    if generic(channel) == "fn_bending_kn" and np.isfinite(planned):
        return planned
    return float(strip.readings(command if (command := command_of(channel)) in strip.channels else channel).median())
