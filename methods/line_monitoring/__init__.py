"""The process monitors put to work on whole coils, for the detect and isolate tracks."""

from millbench.methods.line_monitoring.diagnosis import Diagnosis, Finding
from millbench.methods.line_monitoring.line_monitor import LineMonitor

__all__ = ["Diagnosis", "Finding", "LineMonitor"]
