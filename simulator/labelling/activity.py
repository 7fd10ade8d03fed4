"""When, on a coil's own clock, a fault was at work, and when spoilt strip was in the mill."""

import numpy as np

from millbench.records.arrays import Flags, Floats
from millbench.records.channels import EXIT_GAUGES
from millbench.records.truth import Intervals
from millbench.simulator.compiled import columns
from millbench.simulator.faults import Fault
from millbench.simulator.rolled import STRIP_POSITIONS, RolledCoil
from millbench.simulator.samples import scan_times_s


def active_intervals(coil: RolledCoil, fault: Fault, strengths: Floats, stand_count: int) -> Intervals:
    """While it is switched on and there is strip at its place. A fault in the strip lasts until that strip is out."""
    heads, tails = (_padded(scans, len(strengths), stand_count) for scans in (coil.head_scans, coil.tail_scans))
    first, last = _stations(fault, stand_count)
    scans = np.arange(len(strengths))
    active = (strengths != 0.0) & (scans >= heads[first]) & (scans < tails[last])
    return _intervals(_held(active, heads[-1]) if fault.kind.travels else active)


def harmed_intervals(coil: RolledCoil, twin: RolledCoil, spoilt: Flags) -> Intervals:
    """``spoilt`` goes by strip position.

    A piece counts from about when it enters the first stand, but not while every reading is still the twin's.
    """
    if not spoilt.any():
        return []
    volumes = columns(coil.delivered)["volume"]
    at_gauges = np.zeros(len(coil.readings), bool)
    positions = np.minimum((volumes / coil.volume * len(STRIP_POSITIONS)).astype(int), len(STRIP_POSITIONS) - 1)
    at_gauges[len(at_gauges) - len(volumes) :] = spoilt[positions]
    at_gauges[-1] |= coil.cobble is not None
    transit_scans = len(at_gauges) - len(volumes)
    in_mill = _held(at_gauges[::-1], transit_scans)[::-1]
    shared = min(len(coil.readings), len(twin.readings))
    in_mill[:shared] &= np.logical_or.accumulate((coil.readings[:shared] != twin.readings[:shared]).any(axis=1))
    return _intervals(in_mill)


def _stations(fault: Fault, stand_count: int) -> tuple[int, int]:
    """The stations whose head and tail bound the time in which the fault can act."""
    stand, channel = fault.stand_on(stand_count), fault.entry_channels(stand_count)[0]
    if stand is not None:
        return stand - 1, stand - 1
    if channel in (*EXIT_GAUGES, "fdt_c") or "monitor_loss" in fault.kind.injections:
        return stand_count, stand_count
    if fault.kind.travels or (channel in ("rdt_c", "fet_c") and fault.kind.in_bar):
        return 0, 0
    return 0, stand_count


def _padded(scans: list[int], scan_count: int, stand_count: int) -> list[int]:
    """After a cobble, what did not happen is put at the end of the recording."""
    return scans + [scan_count] * (stand_count + 1 - len(scans))


def _held(mask: Flags, scan_count: int) -> Flags:
    """True also for this many scans after each true one."""
    scans = np.arange(len(mask))
    return scans - np.maximum.accumulate(np.where(mask, scans, -np.inf)) <= scan_count


def _intervals(mask: Flags) -> Intervals:
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False))
    return list(zip(scan_times_s(edges[::2]).tolist(), scan_times_s(edges[1::2] - 1).tolist(), strict=True))
