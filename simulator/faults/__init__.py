"""Faults: what kinds there are, and one fault at a place, a time and a severity."""

from millbench.simulator.faults.fault import Fault
from millbench.simulator.faults.fault_type import FaultType
from millbench.simulator.faults.registry import fault_types

__all__ = ["Fault", "FaultType", "fault_types"]
