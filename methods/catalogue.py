"""The built-in methods by name. Importing this loads none of them."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from importlib.metadata import entry_points
from typing import Any

ENTRY_POINT_GROUP = "millbench.methods"


class DoesNotApplyError(Exception):
    """Raised by `fit` when a method is not meant for this line. It is a skip, and the message is the reason."""


@dataclass(frozen=True)
class MethodEntry:
    name: str
    target: str  # module:Class
    parameters: dict[str, Any]
    tracks: tuple[str, ...]
    description: str
    targets: dict[str, str] = field(default_factory=dict)  # by track, where it has another class there


_MONITORING = ("detect", "isolate")
_GRAPH, _PREDICTION = "millbench.methods.graph", "millbench.methods.prediction"
_EXPLANATION, _ADVICE = "millbench.methods.explanation", "millbench.methods.advice"
# It is told truth, so it is kept with its track.
_INFORMED = "millbench.benchmarks.tracks.shape.informed"
_TEMPERATURE = "millbench.methods.temperature"
_RESIDUAL = "millbench.methods.residual"
_CLASSIFICATION = "millbench.methods.classification"
_RANDOM = {
    "classify": f"{_CLASSIFICATION}.guessing:RandomFault",
    "cause": f"{_TEMPERATURE}.guessing:RandomCause",
    "graph": f"{_GRAPH}.baselines:RandomGraph",
    "predict": f"{_PREDICTION}.baselines:RandomProbability",
    "explain": f"{_EXPLANATION}.baselines:RandomAttributions",
    "prescribe": f"{_ADVICE}.baselines:RandomAdvice",
}
_PRIOR = {
    "classify": f"{_CLASSIFICATION}.guessing:CommonestFault",
    "cause": f"{_TEMPERATURE}.guessing:CommonestCause",
    "predict": f"{_PREDICTION}.baselines:AlwaysSound",
}
_EWMA = {"smoothing": 0.1}
_MONITORS = {
    "pca": "Principal component analysis",
    "pls": "Partial least squares",
    "kpls": "Kernel PLS",
    "tpls": "Total PLS",
    "wkpls": "Kernel PLS weighted by influence on thickness",
}


def plugged_in() -> dict[str, str]:
    """The methods that other installed packages declare: by name, ``module:Class``."""
    return {entry.name: f"{entry.module}:{entry.attr}" for entry in entry_points(group=ENTRY_POINT_GROUP)}


def _monitor(name: str, description: str, **parameters: Any) -> MethodEntry:
    # All draw the same training rows and landmarks, so that a difference between two is not a difference in luck.
    parameters |= {"random_state": 0}
    return MethodEntry(name, "millbench.methods.line_monitoring:LineMonitor", parameters, _MONITORING, description)


def _entries() -> Iterator[MethodEntry]:
    yield MethodEntry(
        "random",
        "millbench.methods.line_monitoring.baselines:RandomGuess",
        {},
        (*_MONITORING, *_RANDOM),
        "Answers drawn by lot",
        _RANDOM,
    )
    yield MethodEntry("prior", _PRIOR["predict"], {}, tuple(_PRIOR), "Always the most common answer", _PRIOR)
    zscore = {"monitor": "zscore", "inputs": "all"}
    yield _monitor("zscore", "The largest z-score of any channel", **zscore)
    yield _monitor("zscore-ewma", "The largest z-score of any channel, smoothed", **zscore, **_EWMA)
    for monitor, title in _MONITORS.items():
        for suffix, scope, where in (("", "stand", "per stand"), ("-line", "line", "for the whole line")):
            name, description = f"{monitor}{suffix}", f"{title}, {where}"
            yield _monitor(name, description, monitor=monitor, scope=scope)
            yield _monitor(f"{name}-ewma", f"{description}, smoothed", monitor=monitor, scope=scope, **_EWMA)
    for monitor in ("pca", "pls"):
        yield _monitor(
            f"{monitor}-all", f"{_MONITORS[monitor]}, per stand, on every channel", monitor=monitor, inputs="all"
        )
    yield _monitor(
        "wkpls-published", "Weighted kernel PLS with the published weights and sigma", monitor="wkpls-published"
    )


def _rival_entries() -> Iterator[MethodEntry]:
    """Their classes' defaults are the settings that won in results/studies/rivals.md."""
    for name, target, description in (
        ("channel-charts", "detector:ChannelCharts", "EWMA charts of each channel alone: the rivals without a model"),
        (
            "sparse-var",
            "sparse_var:SparseVAR",
            "Sparse regressions of each channel on the facts, the others and the past",
        ),
        ("dpca", "latent:DPCADetector", "Dynamic principal component analysis"),
        ("cva", "latent:CVADetector", "Canonical variate analysis"),
        ("sfa", "latent:SFADetector", "Slow feature analysis"),
        ("tcn", "neural:ForecastDetector", "A temporal convolutional network that foretells each sample"),
        ("autoencoder", "neural:AutoencoderDetector", "A neural network that rebuilds the last samples"),
        ("gdn", "neural:GraphAttentionDetector", "A graph-attention network that foretells each channel"),
        ("multiscale", "per_stand:MultiscaleDetector", "Our ResidualMonitor for tables, per stand, on every channel"),
        ("pyod", "per_stand:PyODDetector", "A PyOD detector, per stand. Choose another with --param detector=NAME"),
    ):
        yield MethodEntry(name, f"millbench.methods.rivals.{target}", {}, _MONITORING, description)


def _own_entry() -> MethodEntry:
    targets = {
        "classify": f"{_RESIDUAL}.causes:ResidualClassifier",
        "cause": f"{_RESIDUAL}.causes:ResidualCauses",
        "prescribe": f"{_RESIDUAL}.advice:ResidualAdviser",
    }
    description = "Our own: what the mill's fitted relations leave unexplained"
    return MethodEntry(
        "residual", f"{_RESIDUAL}.monitor:RelationMonitor", {}, (*_MONITORING, *targets), description, targets
    )


def _classification_entries() -> Iterator[MethodEntry]:
    for name, target, description in (
        ("nearest-mean", "NearestMean", "The fault whose labelled coils are nearest"),
        ("shuffled-labels", "ShuffledLabels", "The placebo: nearest-mean, with the coils' labels shuffled"),
        ("forest-classifier", "ForestClassifier", "Extremely randomised trees on summaries of the signals"),
        ("lightgbm-classifier", "BoostedClassifier", "LightGBM on the same summaries"),
        ("mlp-classifier", "NetworkClassifier", "A small neural network on the same summaries"),
    ):
        yield MethodEntry(name, f"{_CLASSIFICATION}.classifiers:{target}", {}, ("classify",), description)


def _cause_entries() -> Iterator[MethodEntry]:
    for name, target, parameters, description in (
        ("kg-bayes", "kg_bayes:KGBayes", {}, "Head and body risks, a knowledge graph and a Bayesian network"),
        ("kg-bayes-extended", "kg_bayes:KGBayes", {"evidence": ["head", "curve", "balance"]}, "With balances as well"),
        ("kg-bayes-head", "kg_bayes:KGBayes", {"evidence": ["head"]}, "With the head's risks only"),
        ("kg-bayes-body", "kg_bayes:KGBayes", {"evidence": ["curve"]}, "With the curves' risks only"),
        ("kg-bayes-unscreened", "kg_bayes:KGBayes", {"screening": False}, "With every head feature"),
        ("kg-bayes-no-network", "kg_bayes:KGBayes", {"network": False}, "With the graph, but no Bayesian network"),
        ("forest", "forest:CauseForest", {}, "A random forest from the temperature variables to the ledger's causes"),
        ("forest-extended", "forest:CauseForest", {"inputs": "extended"}, "With balances as well"),
        ("forest-all", "forest:CauseForest", {"inputs": "all"}, "With balances and every channel"),
    ):
        yield MethodEntry(name, f"{_TEMPERATURE}.{target}", dict(parameters), ("cause",), description)


def _graph_entries() -> Iterator[MethodEntry]:
    for name, target, parameters, description in (
        ("empty", "baselines:Empty", {}, "No edges"),
        ("line-order", "baselines:LineOrder", {}, "Every feature of a stage causes every feature of the next"),
        ("sort-variance", "baselines:SortAndRegress", {"by": "variance"}, "Sort by variance, then regress"),
        ("sort-r2", "baselines:SortAndRegress", {"by": "r2"}, "Sort by explained share, then regress"),
        ("notears-mlp", "hybrid:WholeTableNotears", {}, "NOTEARS-MLP on all features at once"),
        ("hybrid-notears", "hybrid:HybridNotears", {}, "Line order, and NOTEARS-MLP within each stand"),
        ("hybrid-notears-noise", "hybrid:HybridNotears", {"scaling": "noise"}, "The hybrid, scaled by estimated noise"),
        ("pc", "equivalence_class:StandPC", {}, "Line order, and pgmpy's PC within each stand"),
        ("ges", "equivalence_class:StandGES", {}, "Line order, and pgmpy's GES within each stand"),
    ):
        yield MethodEntry(name, f"{_GRAPH}.{target}", dict(parameters), ("graph",), description)


def _prediction_entries() -> Iterator[MethodEntry]:
    for name, target, description in (
        ("logistic", "baselines:Logistic", "Logistic regression"),
        ("lightgbm", "boosting:FlaggingTrees", "One LightGBM model"),
        ("lightgbm-shuffled", "boosting:ShuffledTrees", "A placebo: LightGBM, fitted on shuffled labels"),
        ("autogluon", "automl:AutoGluon", "AutoGluon's weighted ensemble of a fixed list of models"),
    ):
        yield MethodEntry(name, f"{_PREDICTION}.{target}", {}, ("predict",), description)


def _explanation_entries() -> Iterator[MethodEntry]:
    causal = f"{_EXPLANATION}.explainers:CausalShap"
    for name, target, parameters, description in (
        ("deviation", f"{_EXPLANATION}.baselines:Deviation", {}, "How far each feature is from its usual value"),
        ("temperature-residual", f"{_EXPLANATION}.baselines:TemperatureResidual", {}, "Where the heat first departs"),
        ("shap", f"{_EXPLANATION}.explainers:LibraryShap", {}, "SHAP values, with independent hidden inputs"),
        ("causal-shap", causal, {}, "Causal Shapley values over the learned graph"),
        ("causal-shap-line-order", causal, {"graph": "line"}, "Causal Shapley values over the line's order"),
        ("causal-shap-no-graph", causal, {"graph": "none"}, "Conditional Shapley values in any order"),
        ("causal-shap-independent", causal, {"hidden": "independent"}, "Causal orderings, independent hidden inputs"),
        ("causal-shap-true-graph", f"{_INFORMED}:TrueGraphShap", {}, "Causal Shapley values, told the true graph"),
        ("causal-shap-reversed", f"{_INFORMED}:ReversedGraphShap", {}, "A placebo: told the true graph, reversed"),
    ):
        yield MethodEntry(name, target, dict(parameters), ("explain",), description)


def _advice_entries() -> Iterator[MethodEntry]:
    for name, target, description in (
        ("do-nothing", "DoNothing", "No change"),
        ("back-to-usual", "BackToUsual", "Bending and shift back to their usual values"),
    ):
        yield MethodEntry(name, f"{_ADVICE}.baselines:{target}", {}, ("prescribe",), description)
    for kind, values in (("shap", "SHAP values"), ("causal", "causal Shapley values")):
        for suffix, reading in (("", "bounded"), ("-printed", "printed")):
            parameters = {"attributions": kind, "reading": reading}
            description = f"Steps along piecewise-linear fits of {values}{', as printed' if suffix else ''}"
            yield MethodEntry(
                f"plr-{kind}{suffix}", f"{_ADVICE}.advisers:PiecewiseAdvice", parameters, ("prescribe",), description
            )


METHODS: dict[str, MethodEntry] = {
    entry.name: entry
    for entry in (
        *_entries(),
        *_rival_entries(),
        *_classification_entries(),
        *_cause_entries(),
        *_graph_entries(),
        *_prediction_entries(),
        *_explanation_entries(),
        *_advice_entries(),
        _own_entry(),
    )
}
