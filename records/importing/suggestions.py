"""Which of millbench's names a plant's heading probably means, in English, German or Chinese. The user confirms it."""

import re

from millbench.records.channels import unit_of
from millbench.records.importing.mapping import Kind
from millbench.records.importing.names import KNOWN, folded, generic

_STAND = re.compile(r"(?<![a-z\d])(?:f|isc|stand|std|gerüst|looper)_?0?([1-9])(?!\d)|([1-9])号?机架")
_COMMAND = re.compile(
    r"command|cmd|(?<![a-z])(ref|reference|set|setup|sp|target|aim|ordered)(?![a-z])|setpoint|soll|设定|给定|目标"
)
_DEVIATION = re.compile(r"dev(iation)?(?![a-z])|error|diff|abweichung|偏差")

# The first that fits wins, so the narrower come first.
_OF_STAND = {
    "fn_side_force_kn": r"side_force|force_diff",
    "fn_bending_kn": r"bend|bieg|弯辊",
    "fn_force_kn": r"force|load|kraft|轧制力",
    "fn_gap_mm": r"gap|spalt|辊缝",
    "fn_speed_mps": r"speed|geschw|速度",
    "fn_shift_mm": r"shift|verschieb|窜辊",
    "fn_torque_knm": r"torque|moment|力矩|扭矩",
    "fn_tension_mpa": r"tension|zug|张力",
    "fn_looper_deg": r"looper|schlinge|活套",
    "iscn_flow_m3h": r"flow|spray|wasser|流量",
    "fn_entry_thickness_mm": r"entry_thick|einlaufdicke|入口厚度",
    "fn_thickness_mm": r"thick|dicke|厚度",
    "fn_temperature_c": r"temp|温度",
}
_OF_LINE = {
    "coil": r"^(coil|bund|strip|slab|piece)_?(id|no|nr|number|nummer)?$|^id$|^unnamed_index_of_text$|卷号",
    "time": r"^(date_?)?time(_?stamp)?(_m?s|_sec)?$|^zeit|^uhrzeit|^t$|^时间$",
    "date": r"^(date|datum|日期)$",
    "furnace_time_min": r"furnace_time|liegezeit|在炉时间",
    "start": r"start|begin|^(date_?)?time(_?stamp)?$|rolled_at|^zeit|开始时间|轧制时间|^时间$",
    "end": r"^end|结束时间",
    "grade": r"grade|güte|guete|钢种",
    "product": r"^produ[ck]t$",
    "campaign": r"campaign|walzreise|轧制单元",
    "label": r"^(label|defective|defect|class|y|target|标签)$",
    "stand": r"^(stand|gerüst|机架)(_no)?$",
    "symptom": r"symptom|defect|fehler|缺陷|现象",
    "causes": r"cause|ursache|原因",
    "furnace_exit_c": r"furnace_exit|discharge|ziehtemp|出炉温度",
    "rdt_c": r"(?<![a-z])rdt|粗轧出口温度",
    "fet_c": r"(?<![a-z])fet|精轧入口温度",
    "fdt_c": r"(?<![a-z])fdt|endwalztemp|终轧温度",
    "crown_um": r"crown|profil|凸度",
    "wedge_um": r"wedge|keil|楔形",
    "quarter_wave_iu": r"quarter",
    "one_sided_wave_iu": r"one_sided",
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


def suggest(heading: str, kind: Kind) -> str | None:
    words = folded(heading)
    for name in KNOWN[kind]:
        if unit_of(name) and name.rpartition("_")[0] == generic(words):
            return f"{words}_{name.rpartition('_')[2]}"
    stand, commanded = _STAND.search(words), _COMMAND.search(words) is not None
    for name, pattern in (_OF_STAND if stand else _OF_LINE).items():
        if re.search(pattern, words) and (name == "fn_side_force_kn" or not _DEVIATION.search(words)):
            name = _commanded(name, kind) if commanded else name
            if generic(name) in KNOWN[kind]:
                return name.replace("n_", f"{stand[1] or stand[2]}_", 1) if stand else name
    return None


def _commanded(name: str, kind: Kind) -> str:
    """A recording has commands, where a table of coils has set-up values."""
    if not name.startswith(("fn_", "iscn_")):
        return "thickness_target_mm" if (name, kind) == ("thickness_mm", "signals") else _TARGETS.get(name, name)
    if kind == "coils":
        return name.replace("n_", "n_setup_", 1)
    quantity, _, unit = name.replace("_flow", "").rpartition("_")
    return f"{quantity}_command_{unit}"
