"""Which of millbench's names a plant's heading means, in English, German or Chinese. The user confirms it.

A name is offered only if it accounts for every word of the heading, and the values could be its own.
"""

import re
from collections.abc import Collection
from functools import lru_cache

import numpy as np

from millbench.records.arrays import Floats
from millbench.records.channels import generic, is_fact, unit_of
from millbench.records.importing.mapping import Kind
from millbench.records.importing.names import KNOWN, REMEMBERED_NAMES, folded
from millbench.records.importing.ranges import possible_range
from millbench.records.importing.units import is_unit, sure_conversion

_STAND = re.compile(r"(?<![a-z\d])(?:f|isc|stand|std|gerüst|looper)_?0?([1-9])(?!\d)|([1-9])号?机架")
# Words that say nothing of what is measured.
_PLAIN = re.compile(
    r"(?<![a-z])(act|actual|ist|measured|selected|feedback|fbk|pv|value"
    r"|total|roll|rolling|wr|strip|coil|steel|no|nr)(?![a-z])|实际|值"
)
_COMMAND = re.compile(
    r"command|cmd|(?<![a-z])(ref|reference|set|setup|sp|target|aim|ordered)(?![a-z])|setpoint|soll|设定|给定|目标"
)
_DEVIATION = re.compile(r"dev(iation)?(?![a-z])|error|diff|abweichung|偏差")

# The first that fits wins, so the narrower come first.
_OF_STAND = {
    "fn_side_force_kn": r"side_force|force_diff|diff(erential)?_(rolling_)?force",
    "fn_bending_kn": r"bend(ing)?(_force)?|bieg|弯辊力?",
    "fn_force_kn": r"force|load|kraft|轧制力",
    "fn_gap_mm": r"gap(_pos)?|spalt|辊缝",
    "fn_speed_mps": r"speed|geschw|速度",
    "fn_shift_mm": r"shift(ing)?(_pos)?|verschieb|窜辊",
    "fn_torque_knm": r"torque|moment|力矩|扭矩",
    "fn_tension_mpa": r"(looper_?\d?_)?(unit_)?tension|zug|张力",
    "fn_looper_deg": r"looper_?\d?(_angle)?|schlinge|活套(角度)?",
    "iscn_flow_m3h": r"isc_?\d?_(actual_)?flow|spray(_water)?(_flow)?|wasser|水流量",
    "fn_entry_thickness_mm": r"entry_thick|einlaufdicke|入口厚度",
    "fn_thickness_mm": r"thick|dicke|厚度",
    "fn_temperature_c": r"temp|温度",
}
_OF_LINE = {
    "coil": r"^(coil|bund|strip|slab|piece)_?(id|no|nr|number|nummer)?$|^id$|^unnamed_index_of_text$|卷号",
    "time": r"^(date_?)?time(_?stamp)?(_m?s|_sec)?$|^zeit|^uhrzeit|^t$|^时间$",
    "date": r"^(date|datum|日期)$",
    "furnace_time_min": r"furnace_time|liegezeit|在炉时间",
    "start": r"(start|begin)(_time)?|^(date_?)?time(_?stamp)?$|rolled_at|^zeit|开始时间|轧制时间|^时间$",
    "end": r"^end(_time)?|结束时间",
    "grade": r"grade|güte|guete|钢种",
    "product": r"^produ[ck]t$",
    "campaign": r"campaign|walzreise|轧制单元",
    "label": r"^(label|defective|defect|class|y|target|标签)$",
    "stand": r"^(stand|gerüst|机架)(_no)?$",
    "symptom": r"symptom|defect|fehler|缺陷|现象",
    "causes": r"(root_)?cause|ursache|原因",
    "furnace_exit_c": r"(furnace_exit|discharge)(_temp)?|ziehtemp|出炉温度",
    "rdt_c": r"(?<![a-z])rdt(?![a-z\d])(_temp)?|粗轧出口温度",
    "fet_c": r"(?<![a-z])fet(?![a-z\d])(_temp)?|精轧入口温度",
    "fdt_c": r"(?<![a-z])fdt(?![a-z\d])(_temp)?|endwalztemp|终轧温度",
    "crown_um": r"(profile?_)?crown|^profil$|凸度",
    "wedge_um": r"(profile?_)?wedge|keil|楔形",
    "quarter_wave_iu": r"quarter(_wave)?",
    "one_sided_wave_iu": r"one_sided(_wave)?",
    "flatness_iu": r"flatness|planheit|平直度",
    "slab_thickness_mm": r"slab_thick|板坯厚度",
    "slab_length_m": r"slab_length|板坯长度",
    "bar_mm": r"bar_thick|vorband|中间坯厚度",
    "thickness_mm": r"thick|dicke|厚度",
    "width_mm": r"width|breite|宽度",
    "carbon_equivalent_pct": r"carbon_eq|^ceq|碳当量",
    "carbon_pct": r"^carbon|碳含量",
}
_TARGETS = {"fdt_c": "fdt_target_c", "crown_um": "crown_target_um", "fet_c": "setup_fet_c"}


def suggest(heading: str, kind: Kind, shared_words: Collection[str] = ()) -> str | None:
    """``shared_words`` are in most of a file's headings, as the plant's own name is."""
    return next((name for name, rest in _readings(heading, kind) if rest <= set(shared_words)), None)


def resembles_a_name(heading: str, kind: Kind) -> bool:
    """Whether the user should be asked about it, even if no name can be offered."""
    return bool(_readings(heading, kind))


@lru_cache(REMEMBERED_NAMES)
def stand_named_in(text: str) -> str | None:
    found = _STAND.search(words_of(text))
    return found and (found[1] or found[2])


@lru_cache(REMEMBERED_NAMES)
def words_of(heading: str) -> str:
    return folded(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading))


@lru_cache(REMEMBERED_NAMES)
def _readings(heading: str, kind: Kind) -> list[tuple[str, set[str]]]:
    """Each name that fits, with the words that it leaves unexplained."""
    words, found = words_of(heading), []
    for name in KNOWN[kind]:
        if unit_of(name) and name.rpartition("_")[0] == generic(words):
            return [(f"{words}_{name.rpartition('_')[2]}", set())]
    stand = _STAND.search(words)
    for name, pattern in (_OF_STAND if stand else _OF_LINE).items():
        if not (quantity := re.search(pattern, words)) or (name != "fn_side_force_kn" and _DEVIATION.search(words)):
            continue
        command = None if name == "label" else _COMMAND.search(words)
        if generic(name := _commanded(name, kind) if command else name) in KNOWN[kind]:
            rest = list(words)
            for match in filter(None, (quantity, stand, command, *_PLAIN.finditer(words))):
                start, end = match.start(), match.start() + len(match[0].rstrip("_"))
                # A word of letters counts whole, as German joins them: Walzkraft.
                start -= len(re.split(r"[^a-zäöü]", words[:start])[-1])
                end += len(re.split(r"[^a-zäöü]", words[end:])[0])
                rest[start:end] = "_" * (end - start)
            unexplained = {word for word in "".join(rest).split("_") if word and not is_unit(word)}
            found.append((name.replace("n_", f"{stand[1] or stand[2]}_", 1) if stand else name, unexplained))
    return found


def could_be(name: str, values: Floats | None, unit: str, kind: Kind) -> bool:
    """Whether these values, in this unit if it is known, could be those of the name."""
    if not (wanted := unit_of(name)):
        return True
    if values is None or not len(given := values[np.isfinite(values)]):
        return False
    if len(given) > 2 and set(np.unique(given)) <= {0, 1} and not (is_unit(unit) and not given.any()):
        return False  # a switch
    if (found := sure_conversion(unit, wanted)) is None:
        return not is_unit(unit) or (wanted == "kN" and not sure_conversion(unit, "mm") and unit != "%")
    lowest, highest = possible_range(name, kind == "coils" or is_fact(name))
    return bool(
        lowest <= np.median(given[given != 0] if given.any() else given) * found.factor + found.offset <= highest
    )


def _commanded(name: str, kind: Kind) -> str:
    """A recording has commands, where a table of coils has set-up values."""
    if not name.startswith(("fn_", "iscn_")):
        return "thickness_target_mm" if (name, kind) == ("thickness_mm", "signals") else _TARGETS.get(name, name)
    if kind == "coils":
        return name.replace("n_", "n_setup_", 1)
    quantity, _, unit = name.replace("_flow", "").rpartition("_")
    return f"{quantity}_command_{unit}"
