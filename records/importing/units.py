"""Units as the trade spells them, converted by Pint."""

import re
from functools import cache, lru_cache
from typing import Any, NamedTuple

from millbench.records.importing.names import REMEMBERED_NAMES, tidy

# Pint's name, then the spellings that Pint lacks or would take for something else: C is no coulomb in a mill.
_SPELLINGS = {
    "kN": "kn 千牛",
    "MN": "mn",
    "N": "n",
    "tf": "tf tonne-force tonnes-force tonneforce tonnesforce",
    "kgf": "kgf",
    "kN*m": "knm kn·m kn.m kn-m kn*m",
    "N*m": "nm n·m n.m n*m",
    "tf*m": "tfm tf·m tf.m",
    "m": "m 米",
    "cm": "cm",
    "mm": "mm 毫米",
    "um": "um μm micron microns 微米",
    "inch": "in inch",
    "thou": "mil mils thou",
    "m/s": "m/s mps m/sec",
    "m/min": "m/min mpm",
    "ft/min": "ft/min fpm",
    "m/s**2": "m/s2 mps2",
    "MPa": "mpa n/mm2",
    "kgf/mm**2": "kgf/mm2",
    "bar": "bar",
    "m**3/h": "m3/h m3h m3/hr m3/hour",
    "m**3/min": "m3/min",
    "m**3/s": "m3/s m3/sec",
    "gallon/min": "gpm",  # US gallons
    "l/min": "l/min lpm",
    "degC": "c °c degc oc gradc",
    "degF": "f °f degf",
    "K": "k",
    "deg": "deg ° grad",
    "i_unit": "iu i i-unit i-units iunit iunits",
    "percent": "% pct wt%",
    "ms": "ms msec",
    "us": "us μs",
    "ns": "ns",
    "s": "s sec secs 秒",
    "min": "min",
    "h": "h hr",
    "rpm": "rpm 1/min",
}
_PINT_NAMES = {spelling: name for name, spellings in _SPELLINGS.items() for spelling in spellings.split()}
_WEIGHTS = ("t", "ton", "tons", "tonne", "tonnes", "tonf", "kg", "吨")  # tons differ by 10 % from country to country
_PLAIN_UNIT = re.compile(r"[A-Za-z_]{1,30}(\^[23])?([*/][A-Za-z_]{1,30}(\^[23])?){0,3}")
_POWER = re.compile(r"(?<=[A-Za-z])([23])(?=$|[*/])")


class Conversion(NamedTuple):
    factor: float = 1.0
    offset: float = 0.0


def _key(unit: str) -> str:
    return tidy(unit).strip("[]()").casefold().replace(" ", "")


@lru_cache(REMEMBERED_NAMES)
def is_unit(text: str) -> bool:
    """Whether it is one of the trade's usual units."""
    return _key(text) in _PINT_NAMES or _key(text) in _WEIGHTS


def same_unit(one: str, other: str) -> bool:
    return _PINT_NAMES.get(_key(one), _key(one)) == _PINT_NAMES.get(_key(other), _key(other))


@cache
def conversion(unit: str, wanted: str) -> Conversion:
    """Raises ``ValueError``, with the remedy, unless the first unit is sure to mean an amount of the second."""
    if _key(unit) in _WEIGHTS:
        raise ValueError(f'{unit!r} is not a sure unit of force. Write "tf" for metric tonnes-force, or "kgf" or "kip"')
    name, wanted_name = _PINT_NAMES.get(_key(unit), _POWER.sub(r"^\1", tidy(unit))), _PINT_NAMES[_key(wanted)]
    if name == wanted_name:
        return Conversion()
    import pint

    try:
        if name in _SPELLINGS or _PLAIN_UNIT.fullmatch(name):
            zero, one = (float(_registry().Quantity(value, name).to(wanted_name).magnitude) for value in (0.0, 1.0))
            return Conversion(one - zero, zero)
    except pint.DimensionalityError:
        raise ValueError(f"{unit!r} cannot be converted to {wanted}. Give a unit of the same kind") from None
    except (pint.PintError, ValueError):
        pass
    raise ValueError(f"{unit!r} is no unit that millbench knows. Give one that converts to {wanted}")


def sure_conversion(unit: str, wanted: str) -> Conversion | None:
    try:
        return conversion(unit, wanted) if unit else None
    except ValueError:
        return None


@cache
def _registry() -> Any:
    import pint

    registry: Any = pint.UnitRegistry()
    registry.define("i_unit = [flatness]")
    return registry
