"""Multivariate process monitors: PCA, PLS, total PLS, kernel PLS, weighted kernel PLS and the residual monitor."""

from millbench.methods.monitoring.kernel_monitors import KPLSMonitor, WKPLSMonitor
from millbench.methods.monitoring.linear_monitors import PCAMonitor, PLSMonitor, TPLSMonitor
from millbench.methods.monitoring.monitor import Monitor, QualityMonitor
from millbench.methods.monitoring.multiscale.monitor import ResidualMonitor
from millbench.methods.monitoring.stream import ABNORMAL, QUALITY_RELATED, QUALITY_UNRELATED, STABLE

__all__ = [
    "ABNORMAL",
    "QUALITY_RELATED",
    "QUALITY_UNRELATED",
    "STABLE",
    "KPLSMonitor",
    "Monitor",
    "PCAMonitor",
    "PLSMonitor",
    "QualityMonitor",
    "ResidualMonitor",
    "TPLSMonitor",
    "WKPLSMonitor",
]
