"""The load that alarms put on an operator, by the measures of ISA-18.2."""

from dataclasses import dataclass
from math import ceil

import numpy as np
import pandas as pd

PERIOD_S = 600.0
FLOOD_STARTS_ABOVE, FLOOD_ENDS_BELOW = 10, 5  # alarms in a period
CHATTER_COUNT, CHATTER_S = 3, 60.0
STALE_S = 24 * 3600.0
WORST_COUNT = 10
USUAL_PAUSE_S = 60.0  # before a coil that does not say how long the mill had waited
ALARM_COLUMNS = ["tag", "start_s", "end_s"]


@dataclass(frozen=True)
class Offender:
    tag: str
    alarms: int
    share: float
    chatters: bool
    longest_s: float


@dataclass(frozen=True)
class AlarmLoad:
    hours: float
    alarms: int
    per_10_min: float
    most_in_10_min: int
    busy_share: float  # of the periods, with more alarms than start a flood
    floods: int
    flood_share: float  # of the periods
    chattering: int  # tags
    stale: int  # alarms
    worst: list[Offender]
    by_period: list[int]


def alarm_load(alarms: pd.DataFrame, start_s: float, end_s: float) -> AlarmLoad:
    """``alarms`` has a row for each time that a tag came on. Those that were on before the span count only as stale."""
    alarms = alarms[(alarms["start_s"] <= end_s) & (alarms["end_s"] >= start_s)]
    alarms = alarms.assign(lasted_s=alarms["end_s"].clip(upper=end_s) - alarms["start_s"])
    new, periods = alarms[alarms["start_s"] >= start_s], max(1, ceil((end_s - start_s) / PERIOD_S))
    places = ((new["start_s"].to_numpy(float) - start_s) // PERIOD_S).astype(int)
    counts = np.bincount(places.clip(max=periods - 1), minlength=periods)
    turns = pd.Series(np.select([counts > FLOOD_STARTS_ABOVE, counts < FLOOD_ENDS_BELOW], [1.0, 0.0], np.nan))
    in_flood = turns.ffill().fillna(0).to_numpy()
    offenders = [
        Offender(str(tag), len(own), len(own) / len(new), _chatters(own["start_s"]), float(own["lasted_s"].max()))
        for tag, own in new.groupby("tag")
    ]
    return AlarmLoad(
        hours=(end_s - start_s) / 3600,
        alarms=len(new),
        per_10_min=len(new) * PERIOD_S / max(end_s - start_s, PERIOD_S),
        most_in_10_min=int(counts.max()),
        busy_share=float((counts > FLOOD_STARTS_ABOVE).mean()),
        floods=int((np.diff(in_flood, prepend=0) > 0).sum()),
        flood_share=float(in_flood.mean()),
        chattering=sum(each.chatters for each in offenders),
        stale=int((alarms["lasted_s"] > STALE_S).sum()),
        worst=sorted(offenders, key=lambda each: -each.alarms)[:WORST_COUNT],
        by_period=counts.tolist(),
    )


def _chatters(starts_s: pd.Series) -> bool:
    return bool((starts_s.sort_values().diff(CHATTER_COUNT - 1) <= CHATTER_S).any())
