"""A stand's roll stack under the loads that it has now."""

import asyncio

import numpy as np
from nicegui import ui

from millbench.benchmarks.output.charts import Curve, Option, Panel, trends
from millbench.benchmarks.roll_stack import LoadedStack, roll_stack
from millbench.live.room.line.layout import Station
from millbench.live.room.shown import Chart
from millbench.live.room.strip import Strip
from millbench.live.room.words import reading
from millbench.records.arrays import Floats
from millbench.records.errors import InputError
from millbench.simulator.spec import MillSpec

_LOADS = ("force_kn", "bending_kn", "shift_mm")
_MEAN_S = 2.0
_BEND_SHOWN = 500  # times its size
_PX_PER_MM, _FLATTENED = 0.1, 0.42  # diameters are drawn smaller than lengths


class StackPanel:
    def __init__(self, mill: MillSpec | None) -> None:
        self._mill = mill
        self._drawing, self._note = ui.html(sanitize=False).classes("stack"), ui.label().classes("soft small")
        self._chart = Chart()

    async def draw(self, strip: Strip | None, station: Station) -> None:
        loads = {name: _latest(strip, f"{station.id}_{name}") for name in _LOADS}
        width_mm, loaded = strip.fact("width_mm") if strip else None, None
        if self._mill is None:
            note = "This line has no mill file, so the rolls have usual sizes, and their bending is not worked out."
        elif not width_mm or loads["force_kn"] is None:
            note = "The stand has had no strip of this coil yet."
        else:
            try:
                loaded = await asyncio.to_thread(_solved, self._mill, station.place, width_mm, loads)
                note = (
                    f"A model of warm, unworn rolls at the measured loads, with the bend drawn {_BEND_SHOWN} times "
                    f"larger. Its gap has a crown of {loaded.solution.gap.crown_um:z.0f} µm."
                )
            except InputError:
                note = "These loads lie outside what the model of the rolls can solve."
        self._note.set_text(note)
        self._drawing.set_content(_drawing(station, loads, width_mm, loaded))
        self._chart.show(loaded and _profiles(loaded))


def _latest(strip: Strip | None, channel: str) -> float | None:
    """The median of the last seconds with strip."""
    if not strip or channel not in strip.coil.signals:
        return None
    known = np.isfinite(values := strip.readings(channel))
    time_s = strip.time_s[known]
    return float(np.median(values[known][time_s > time_s[-1] - _MEAN_S])) if known.any() else None


def _solved(mill: MillSpec, stand: int, width_mm: float, loads: dict[str, float | None]) -> LoadedStack:
    """A reading may lie a little past its actuator's end."""
    limits = mill.stands[stand - 1]
    bending_kn, shift_mm = loads["bending_kn"], loads["shift_mm"] or 0.0
    loaded = roll_stack(
        mill,
        stand,
        width_mm,
        force_kn=loads["force_kn"],
        bending_kn=None if bending_kn is None else float(np.clip(bending_kn, 0, limits.bending_max_kn)),
        shift_mm=float(np.clip(shift_mm, -limits.shift_limit_mm, limits.shift_limit_mm)),
    )
    _ = loaded.solution
    return loaded


def _profiles(loaded: LoadedStack) -> Option:
    solution, gap = loaded.solution, loaded.solution.gap
    profile = Curve("Gap", gap.from_centre_mm, 1000 * (gap.thickness_mm - gap.at(np.zeros(1))))
    pressures = [
        Curve("On the strip", gap.from_centre_mm, solution.strip_kn_per_mm),
        Curve("Between the top rolls", solution.top.places_mm, solution.top.contact_kn_per_mm, "reference"),
    ]
    panels = [Panel("Gap, less its middle (µm)", [profile]), Panel("Load (kN/mm)", pressures)]
    return trends(panels, "From the centre line towards the operator (mm)", zoom=False, panel_px=80)


def _drawing(
    station: Station, loads: dict[str, float | None], width_mm: float | None, loaded: LoadedStack | None
) -> str:
    """From the front. It holds numbers alone, and no text of a user's."""
    work, backup = (_FLATTENED * _PX_PER_MM * (mm or 0) / 2 for mm in (station.work_roll_mm, station.backup_roll_mm))
    shift, along = _PX_PER_MM * (loads["shift_mm"] or 0), np.linspace(-1, 1, 21)
    barrel = 80.0 if loaded is None else _PX_PER_MM * float(np.ptp(loaded.solution.top.places_mm)) / 2
    parts = []
    for way, half in ((-1, loaded and loaded.solution.top), (1, loaded and loaded.solution.bottom)):
        bend = np.zeros(len(along))
        if half:
            middle_mm = np.interp(0.0, half.places_mm, half.work_axis_mm)
            bend_mm = np.interp(along * barrel / _PX_PER_MM, half.places_mm, half.work_axis_mm) - middle_mm
            bend = _BEND_SHOWN * _PX_PER_MM * bend_mm
        for radius, centre, x, fill in (
            (backup, 4 + 2 * work + backup, along * barrel, "#9aa4ad"),
            (work, 4 + work, along * (barrel + 15) - way * shift, "#cfd6dc"),
        ):
            y = way * (centre + bend)
            parts.append(_roll(np.r_[x[0] - 26, x, x[-1] + 26], np.r_[y[0], y, y[-1]], 0.55 * radius, "#7b8691"))
            parts.append(_roll(x, y, radius, fill))
    half_width, top, side = _PX_PER_MM * (width_mm or 1000) / 2, -4 - 2 * work - 1.6 * backup, barrel + 14
    parts.append(f'<rect x="{-half_width:.0f}" y="-2" width="{2 * half_width:.0f}" height="4" fill="#e8731a"/>')
    parts += [f'<path d="M{x:.0f} {top - 26:.0f}v20m-5-7l5 7l5-7" class="arrow"/>' for x in (-side, side)]
    parts += [f'<path d="M{x:.0f} -7v14m-3-11l3-3l3 3m-6 8l3 3l3-3" class="arrow"/>' for x in (-side - 22, side + 22)]
    said = {name: reading(name, value) for name, value in loads.items()}
    low = 4 + 2 * (work + backup)
    parts.append(f'<text y="{-low - 8:.0f}">Force {said["force_kn"]} kN</text>')
    parts.append(f'<text y="{low + 18:.0f}">Bending {said["bending_kn"]} kN, shift {said["shift_mm"]} mm</text>')
    reach = max(side + 50, 170)
    frame = f"{-reach:.0f} {-low - 26:.0f} {2 * reach:.0f} {2 * low + 52:.0f}"
    return f'<svg viewBox="{frame}" role="img" aria-label="The roll stack from the front">{"".join(parts)}</svg>'


def _roll(x: Floats, y: Floats, radius: float, fill: str) -> str:
    outline = zip(np.r_[x, x[::-1]], np.r_[y - radius, y[::-1] + radius], strict=True)
    return f'<polygon points="{" ".join(f"{a:.1f},{b:.1f}" for a, b in outline)}" fill="{fill}"/>'
