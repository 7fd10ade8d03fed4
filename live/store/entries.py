"""A ledger entry, as a person or a program gives it."""

from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field

from millbench.records.importing.names import folded
from millbench.records.validation import validated

LONGEST_NAME, LONGEST_NOTE, MOST_CAUSES = 200, 2000, 20
_Name = Annotated[str, Field(max_length=LONGEST_NAME)]


class _Entry(BaseModel):
    model_config = ConfigDict(extra="forbid")

    coil: str
    symptom: _Name = ""
    causes: Annotated[list[Annotated[_Name, Field(pattern=r"\w")]], Field(max_length=MOST_CAUSES)]
    note: Annotated[str, Field(max_length=LONGEST_NOTE)] = ""
    by: _Name = ""


def checked_entry(keys: object) -> dict[str, Any]:
    """The arguments of ``Store.enter``. Names are folded as the importer's are, so a cause has one spelling."""
    entry = validated(_Entry, keys, "the entry")
    return entry.model_dump() | {"symptom": folded(entry.symptom), "causes": list(map(folded, entry.causes))}
