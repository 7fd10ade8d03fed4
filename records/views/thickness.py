"""The variables that bear on thickness, as in Table 3 of the weighted KPLS paper: 43 on a seven-stand mill."""

from millbench.records.line import Line


def stand_variables(line: Line, stand: int) -> dict[str, str]:
    """One stand's recorded variables, from what each is to that stand to its channel, in the paper's order."""
    variables = {
        "speed": f"f{stand}_speed_mps",
        "front tension": f"f{stand}_tension_mpa",
        "back tension": f"f{stand - 1}_tension_mpa",
        "entry thickness": f"f{stand}_entry_thickness_mm",
        "force": f"f{stand}_force_kn",
        "gap": f"f{stand}_gap_mm",
        "bending": f"f{stand}_bending_kn",
        "entry temperature": "fet_c" if stand == 1 else "",
        "exit temperature": "fdt_c" if stand == line.stand_count else "",
    }
    recorded = set(line.channels)
    return {role: channel for role, channel in variables.items() if channel in recorded}


def thickness_variables(line: Line) -> list[str]:
    """The channels of all stands. A tension is one stand's front and the next one's back, and is listed once."""
    stands = range(1, line.stand_count + 1)
    return list(dict.fromkeys(channel for stand in stands for channel in stand_variables(line, stand).values()))
