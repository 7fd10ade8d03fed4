"""What a cause or a broken relation means, and what to do about it. The words are in ``remedies.toml``."""

import re
import tomllib
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from millbench.benchmarks.diagnosis.words import channel_words

_STAND = re.compile(r"^F\d+: ")


@dataclass(frozen=True)
class Remedy:
    action: str
    what: str = ""  # it follows "Likely cause:". The graph of causes has the words for its own
    where: str = ""  # if that is not where the blamed channel is
    instrument: bool = False  # the record is wrong, which need not harm the strip
    record_only: bool = False  # no control reads what was wrong, so it accounts for no bad strip
    dead: bool = False  # the channel gave no true reading at all
    entering: bool = False  # the bar or its record was wrong as it entered F1, which nothing further on can do
    drifts: bool = False  # it differs between healthy campaigns too, so it yields to any stronger relation
    gauge: str = ""  # an exit gauge that cannot be believed


def remedy_for(relation: str, channel: str | None) -> Remedy:
    """For a relation as the monitor names it, with its first suspect. Any other alarm gets words for the channel."""
    table, words = _tables()["relations"], channel_words(channel) if channel else "a signal"
    name = _STAND.sub("", relation).replace(f"{channel} ", "{channel} ")
    remedy = table.get(name) or table["{channel} is usual"]
    gauge = remedy.gauge or (channel or "") * remedy.instrument
    what, action = (text.format(channel=words) for text in (remedy.what, remedy.action))
    return replace(remedy, what=what, action=action, gauge=gauge)


def only_reads(relation: str, channel: str | None) -> bool:
    """Whether the relation says no more than that its channel was unusual."""
    return relation == f"{channel} is usual"


def remedy_of_cause(cause: str) -> Remedy | None:
    """None for a plant's own name."""
    return _tables()["causes"].get(cause)


@cache
def _tables() -> dict[str, dict[str, Remedy]]:
    content = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    return {kind: {name: Remedy(**entry) for name, entry in entries.items()} for kind, entries in content.items()}
