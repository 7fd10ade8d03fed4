"""Diagnosis methods and baselines. They see records only, never the simulator."""

from typing import TYPE_CHECKING

from millbench.records.lazy import lazy_names

if TYPE_CHECKING:
    from millbench.methods.advice import PiecewiseSteps as PiecewiseSteps
    from millbench.methods.answers import Scan as Scan
    from millbench.methods.answers import StreamingDetector as StreamingDetector
    from millbench.methods.explanation import CausalShapley as CausalShapley
    from millbench.methods.explanation import causal_shapley as causal_shapley
    from millbench.methods.graph.notears import NotearsMLP as NotearsMLP
    from millbench.methods.line_monitoring import LineMonitor as LineMonitor
    from millbench.methods.line_monitoring.outliers import OutlierDetector as OutlierDetector
    from millbench.methods.line_monitoring.plots import plot_contributions as plot_contributions
    from millbench.methods.line_monitoring.plots import plot_control_charts as plot_control_charts
    from millbench.methods.line_monitoring.plots import plot_influence as plot_influence
    from millbench.methods.monitoring.dynamic_monitors import CVAMonitor as CVAMonitor
    from millbench.methods.monitoring.dynamic_monitors import DPCAMonitor as DPCAMonitor
    from millbench.methods.monitoring.dynamic_monitors import SFAMonitor as SFAMonitor
    from millbench.methods.monitoring.kernel_monitors import KPLSMonitor as KPLSMonitor
    from millbench.methods.monitoring.kernel_monitors import WKPLSMonitor as WKPLSMonitor
    from millbench.methods.monitoring.linear_monitors import PCAMonitor as PCAMonitor
    from millbench.methods.monitoring.linear_monitors import PLSMonitor as PLSMonitor
    from millbench.methods.monitoring.linear_monitors import TPLSMonitor as TPLSMonitor
    from millbench.methods.monitoring.multiscale.monitor import ResidualMonitor as ResidualMonitor
    from millbench.methods.prediction.threshold import best_threshold as best_threshold
    from millbench.methods.prediction.threshold import centred as centred
    from millbench.methods.residual.advice import ResidualAdviser as ResidualAdviser
    from millbench.methods.residual.causes import ResidualCauses as ResidualCauses
    from millbench.methods.residual.causes import ResidualClassifier as ResidualClassifier
    from millbench.methods.residual.monitor import RelationMonitor as RelationMonitor
    from millbench.methods.residual.plots import plot_breaks as plot_breaks
    from millbench.methods.rivals.detector import ChannelCharts as ChannelCharts
    from millbench.methods.rivals.latent import CVADetector as CVADetector
    from millbench.methods.rivals.latent import DPCADetector as DPCADetector
    from millbench.methods.rivals.latent import SFADetector as SFADetector
    from millbench.methods.rivals.neural import AutoencoderDetector as AutoencoderDetector
    from millbench.methods.rivals.neural import ForecastDetector as ForecastDetector
    from millbench.methods.rivals.neural import GraphAttentionDetector as GraphAttentionDetector
    from millbench.methods.rivals.per_stand import MultiscaleDetector as MultiscaleDetector
    from millbench.methods.rivals.per_stand import PyODDetector as PyODDetector
    from millbench.methods.rivals.sparse_var import SparseVAR as SparseVAR
    from millbench.methods.temperature.export import to_cypher as to_cypher
    from millbench.methods.temperature.export import to_graphml as to_graphml
    from millbench.methods.temperature.kg_bayes import KGBayes as KGBayes
    from millbench.methods.temperature.lcss import lcss_risk as lcss_risk
    from millbench.methods.temperature.plots import plot_curves as plot_curves
    from millbench.methods.temperature.plots import plot_graph as plot_graph
    from millbench.methods.temperature.plots import plot_isolation_scores as plot_isolation_scores
    from millbench.methods.temperature.plots import plot_knee as plot_knee
    from millbench.methods.temperature.plots import plot_risks as plot_risks
    from millbench.methods.temperature.plots import plot_screening as plot_screening
    from millbench.methods.temperature.thread_speed import cooling_rate_mps as cooling_rate_mps
    from millbench.methods.temperature.thread_speed import finishing_temperature_c as finishing_temperature_c
    from millbench.methods.temperature.thread_speed import thread_speed_mps as thread_speed_mps
    from millbench.methods.temperature.xdsl import to_xdsl as to_xdsl

# A family loads on first use, because the libraries behind each take seconds to import.
__all__, __getattr__, __dir__ = lazy_names(__name__)
