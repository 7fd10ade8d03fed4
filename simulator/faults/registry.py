"""The built-in faults, and those that other installed packages declare."""

from functools import cache
from importlib.metadata import entry_points

from millbench.records.errors import InputError
from millbench.simulator.faults.catalogue import BUILT_IN
from millbench.simulator.faults.fault_type import FaultType

ENTRY_POINT_GROUP = "millbench.faults"


@cache
def fault_types() -> dict[str, FaultType]:
    types = {kind.name: kind for kind in BUILT_IN}
    for entry in sorted(entry_points(group=ENTRY_POINT_GROUP), key=lambda entry: entry.name):
        what = f"the {ENTRY_POINT_GROUP} entry point {entry.name} = {entry.value!r}"
        try:
            kind = entry.load()
        except Exception as error:
            raise InputError(f"{what} does not load: {error!r}. Repair or uninstall its package.") from None
        if not isinstance(kind, FaultType):
            raise InputError(f"{what} is not a FaultType. Point it at one.")
        if kind.name in types:
            raise InputError(f"{what} is named {kind.name!r}, as another fault is. Rename it.")
        types[kind.name] = kind
    return types
