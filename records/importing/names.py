"""The names that a file's columns may be given, and how a file's own names are compared with them."""

import re
import unicodedata
from functools import lru_cache

from millbench.records.channels import CHANNELS, NUMBER_FACTS, ORDERED_THICKNESS, TEXT_FACTS

TIMES = ("time", "date", "start", "end")
TRUTHS = ("label", "symptom", "causes")  # no method may see them

KNOWN = {
    "signals": ("coil", "time", "date", "label", *TEXT_FACTS, *CHANNELS, *NUMBER_FACTS, ORDERED_THICKNESS),
    "coils": ("coil", "start", "end", "date", *TRUTHS, "stand", *TEXT_FACTS, *CHANNELS, *NUMBER_FACTS),
    "ledger": ("coil", "symptom", "causes"),
}
LONG_ROLES = ("tag", "value", "quality", "unit")  # of the columns of a file with a row for each tag and time
TEXTS = ("coil", "stand", *TRUTHS, *TEXT_FACTS)

REMEMBERED_NAMES = 2**14  # file after file has the same headings
_BRACKETED_UNIT = re.compile(r"(.*\S)\s*[(\[]([^()\[\]]*)[)\]]", re.DOTALL)


@lru_cache(REMEMBERED_NAMES)
def tidy(text: str) -> str:
    """Without the differences that a reader does not see: width of letters, composed accents, spacing."""
    return " ".join(unicodedata.normalize("NFKC", text).replace("\0", "").replace("\ufeff", "").split())


@lru_cache(REMEMBERED_NAMES)
def folded(name: str) -> str:
    """``f1_roll_force`` for ``F1 Roll-Force``. Names that fold alike are the same name."""
    name = tidy(name).casefold()
    return re.sub(r"[\W_]+", "_", name).strip("_") or name


def split_unit(heading: str) -> tuple[str, str]:
    """``Force`` and ``kN`` for ``Force [kN]``. Whether the second is a unit is not judged here."""
    found = _BRACKETED_UNIT.fullmatch(heading)
    return (found[1], found[2].strip()) if found else (heading, "")
