"""What the instruments read, and what the plant's computer works out from them.

A scan's row is first filled with unit noise, each channel from its own stream. Each reading then replaces its noise.
"""

from millbench.simulator.compiled import inlined
from millbench.simulator.kernel.records import Plant
from millbench.simulator.limits import lagged
from millbench.simulator.noise import unit_noise
from millbench.simulator.physics.housing import oil_lift_mm, stretch_mm
from millbench.simulator.physics.looper import looper_deg
from millbench.simulator.physics.roll_bite import torque_knm
from millbench.simulator.physics.shape import side_force_kn
from millbench.simulator.samples import SCAN_S

_IDLE_TORQUE_SHARE = 0.03  # bearings and gears, of the torque that the set-up expects


@inlined
def draw_noise(plant: Plant, scan: int) -> None:
    row = plant.readings[scan]
    for channel in range(len(row)):
        row[channel] = unit_noise(plant.channel_keys[channel], scan)


@inlined
def _settled(shown: float, true: float, lag_s: float, loaded_s: float) -> float:
    """An instrument that has only just seen strip starts from its first reading."""
    return true if loaded_s < 1.5 * SCAN_S else lagged(shown, true, lag_s, SCAN_S)


@inlined
def read_entry(plant: Plant, scan: int) -> None:
    sample, shown, sensors, station = plant.line_samples[scan], plant.lagging, plant.sensors, plant.stations[0]
    if not station.loaded:
        sample.rdt_c = sample.fet_c = 0.0
        return
    seen_fet_c = plant.master.fet_c + plant.line_condition.fet_bias_k
    shown.rdt_c = _settled(shown.rdt_c, plant.master.rdt_c, sensors.pyrometer_lag_s, station.loaded_s)
    shown.fet_c = _settled(shown.fet_c, seen_fet_c, sensors.pyrometer_lag_s, station.loaded_s)
    sample.rdt_c = shown.rdt_c + sensors.rdt_k * sample.rdt_c
    sample.fet_c = shown.fet_c + sensors.fet_k * sample.fet_c


@inlined
def read_exit(plant: Plant, scan: int) -> None:
    sample, shown, sensors, condition = plant.line_samples[scan], plant.lagging, plant.sensors, plant.line_condition
    gauges, true = plant.stations[len(plant.stands)], plant.delivered[scan]
    if not gauges.loaded:
        sample.fdt_c = sample.thickness_mm = sample.crown_um = sample.wedge_um = 0.0
        sample.flatness_iu = sample.quarter_wave_iu = sample.one_sided_wave_iu = 0.0
        return
    since_s, lag_s = gauges.loaded_s, sensors.shape_lag_s
    seen_mm = true.thickness_mm * (1.0 + condition.xray_gain)
    shown.thickness_mm = _settled(shown.thickness_mm, seen_mm, sensors.thickness_lag_s, since_s)
    shown.fdt_c = _settled(shown.fdt_c, true.fdt_c + condition.fdt_bias_k, sensors.pyrometer_lag_s, since_s)
    shown.crown_um = _settled(shown.crown_um, true.crown_um + condition.crown_bias_um, lag_s, since_s)
    shown.wedge_um = _settled(shown.wedge_um, true.wedge_um, lag_s, since_s)
    shown.flatness_iu = _settled(shown.flatness_iu, true.flatness_iu, lag_s, since_s)
    shown.quarter_wave_iu = _settled(shown.quarter_wave_iu, true.quarter_wave_iu, lag_s, since_s)
    shown.one_sided_wave_iu = _settled(shown.one_sided_wave_iu, true.one_sided_wave_iu, lag_s, since_s)
    sample.thickness_mm = shown.thickness_mm * (1.0 + sensors.thickness * sample.thickness_mm)
    sample.fdt_c = shown.fdt_c + sensors.fdt_k * sample.fdt_c
    sample.crown_um = shown.crown_um + sensors.crown_um * sample.crown_um
    sample.wedge_um = shown.wedge_um + sensors.crown_um * sample.wedge_um
    sample.flatness_iu = shown.flatness_iu + sensors.flatness_iu * sample.flatness_iu
    sample.quarter_wave_iu = shown.quarter_wave_iu + sensors.flatness_iu * sample.quarter_wave_iu
    sample.one_sided_wave_iu = shown.one_sided_wave_iu + sensors.flatness_iu * sample.one_sided_wave_iu


@inlined
def read_stand(plant: Plant, index: int, scan: int) -> None:
    sample, sensors, line = plant.stand_samples[scan][index], plant.sensors, plant.line
    stand, planned, condition = plant.stands[index], plant.passes[index], plant.conditions[index]
    sample.gap_mm = stand.gap_mm + sensors.gap_mm * sample.gap_mm
    sample.speed_mps = stand.speed_mps * (1.0 + sensors.speed * sample.speed_mps)
    sample.bending_kn = stand.bending_kn + sensors.bending * planned.bending_kn * sample.bending_kn
    sample.shift_mm = plant.rolls[index].shift_mm + sensors.shift_mm * sample.shift_mm

    cell_kn, side_kn, motor_knm = 0.0, 0.0, _IDLE_TORQUE_SHARE * planned.torque_knm
    if plant.stations[index].loaded:
        cell_kn = stand.force_kn * (1.0 + 0.5 * line.force_hysteresis * stand.housing_friction)
        side_kn = side_force_kn(line, stand.force_kn, plant.arriving[index].wedge)
        motor_knm += torque_knm(stand)
    force_noise_kn = sensors.force * planned.force_kn
    sample.force_kn = cell_kn * (1.0 + condition.load_cell_gain) + force_noise_kn * sample.force_kn
    sample.side_force_kn = side_kn + force_noise_kn * sample.side_force_kn
    motor_knm *= 1.0 + condition.bearing_drag
    sample.torque_knm = motor_knm + sensors.torque * planned.torque_knm * sample.torque_knm


@inlined
def read_span(plant: Plant, index: int, scan: int) -> None:
    sample, sensors, span = plant.stand_samples[scan][index], plant.sensors, plant.spans[index]
    sample.tension_mpa = span.tension_mpa + sensors.tension * plant.specs[index].tension_mpa * sample.tension_mpa
    sample.looper_deg = looper_deg(plant.line, span.loop_mm) + sensors.looper_deg * sample.looper_deg
    span.metered_level = span.spray_level * (1.0 + sensors.flow * sample.flow_m3h)
    sample.flow_m3h = plant.line.spray_flow_m3h * span.metered_level


@inlined
def calculate_unmeasured(plant: Plant, scan: int) -> None:
    """No gauge stands between stands. Thickness there is the gaugemeter's, and temperature the set-up's, corrected."""
    samples, last = plant.stand_samples[scan], len(plant.stands) - 1
    faster_mps = samples[last].speed_mps - plant.passes[last].speed_mps
    for index in range(last + 1):
        sample, planned, gains, piece = samples[index], plant.passes[index], plant.gains[index], plant.arriving[index]
        if plant.stations[index].loaded:
            model = plant.model_specs[index]
            lift_mm = oil_lift_mm(plant.line, model, sample.speed_mps, max(sample.force_kn, 0.0))
            gauged_mm = sample.gap_mm + planned.gap_zero_mm + stretch_mm(model, sample.force_kn) - lift_mm
            plant.stands[index].gauged_mm = gauged_mm
            noise = plant.sensors.thickness * sample.entry_thickness_mm if index == 0 else 0.0
            sample.entry_thickness_mm = piece.gauged_mm * (1.0 + noise)
            warmer_k = gains.entry_per_fet * piece.fet_deviation_k + gains.entry_k_per_mps * faster_mps
            warmer_k += gains.entry_k_per_spray * piece.extra_spray / max(index, 1)
            sample.temperature_c = planned.entry_c + warmer_k
        else:
            sample.entry_thickness_mm = sample.temperature_c = 0.0
