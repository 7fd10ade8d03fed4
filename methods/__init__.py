"""Diagnosis methods and baselines. They see records only, never the simulator."""

from typing import TYPE_CHECKING

from millbench.records.lazy import lazy_names

if TYPE_CHECKING:
    from millbench.methods.explanation import CausalShapley as CausalShapley
    from millbench.methods.explanation import causal_shapley as causal_shapley
    from millbench.methods.graph.notears import NotearsMLP as NotearsMLP
    from millbench.methods.monitoring import KPLSMonitor as KPLSMonitor
    from millbench.methods.monitoring import PCAMonitor as PCAMonitor
    from millbench.methods.monitoring import PLSMonitor as PLSMonitor
    from millbench.methods.monitoring import ResidualMonitor as ResidualMonitor
    from millbench.methods.monitoring import TPLSMonitor as TPLSMonitor
    from millbench.methods.monitoring import WKPLSMonitor as WKPLSMonitor
    from millbench.methods.temperature.kg_bayes import KGBayes as KGBayes
    from millbench.methods.temperature.lcss import lcss_risk as lcss_risk

# A family loads on first use, because the libraries behind each take seconds to import.
__all__, __getattr__, __dir__ = lazy_names(__name__)
