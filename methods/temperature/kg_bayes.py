"""The temperature paper's whole method: risks for head and body, then reasoning on a knowledge graph."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Self, get_args

import networkx as nx
import numpy as np
import pandas as pd

from millbench.methods.catalogue import DoesNotApplyError
from millbench.methods.causes import Causes, Ledger, PastCase
from millbench.methods.temperature.diagnosis import TemperatureDiagnosis
from millbench.methods.temperature.graph import Explanation
from millbench.methods.temperature.graph_file import load_graph
from millbench.methods.temperature.references import Profile, ReferenceBank, TooFewReferencesError, profile_of
from millbench.methods.temperature.risks import EvidenceKind, assess
from millbench.methods.temperature.screening import Screening, screen
from millbench.records.coil import Coil
from millbench.records.errors import InputError, did_you_mean
from millbench.records.line import Line
from millbench.records.views.temperature import NoStripError, head_feature_names

LEAST_CASES_TO_SCREEN = 10


class UnknownCauseError(InputError, DoesNotApplyError):
    """A user's ledger with such a cause is bad input. On the bench, it is a group that this graph does not cover."""


@dataclass(eq=False, repr=False)
class KGBayes:
    """Call ``fit_cases`` with good coils and the ledger, and then ``diagnose`` for each off-spec coil.

    ``graph`` is a plant's own TOML file. ``evidence`` chooses among ``head``, ``curve`` and ``balance``; the paper has
    the first two. Without the ``network``, a cause ranks by its usual effects: those seen, less those absent.
    """

    graph: str | Path | None = None
    evidence: Sequence[str] = ("head", "curve")
    screening: bool = True
    network: bool = True
    random_state: int = 0

    def __post_init__(self) -> None:
        for source in self.evidence:
            if source not in get_args(EvidenceKind):
                raise InputError(f"evidence: there is no {source!r}. {did_you_mean(source, get_args(EvidenceKind))}")

    def fit_cases(self, line: Line, good: Iterable[Coil], ledger: Ledger | Iterable[PastCase] = ()) -> Self:
        """Cobbles and off-spec coils among the ``good`` are passed over, so a plant can hand in all that it rolled.

        ``skipped_`` lists the cases that are cobbles or have too few references. With none, the graph's priors stand.
        """
        self.line_, self.graph_ = line, load_graph(self.graph, line)
        if isinstance(ledger, Ledger):
            if unknown := [cause for cause in ledger.causes if cause not in self.graph_.causes]:
                raise UnknownCauseError(
                    f"Its graph lacks {len(unknown)} causes of {ledger.name}, such as {unknown[0]!r}."
                )
            ledger = ledger.cases
        self.bank_ = ReferenceBank(self._profiles(good))
        cases, self.skipped_ = [], []
        for case in ledger:
            causes = self._causes_of(case)
            try:
                profile = self._profile(case.coil)
                cases.append((causes, profile, self.bank_.like(profile)))
            except (NoStripError, TooFewReferencesError):
                self.skipped_.append(case.coil.id)

        self.screening_ = self._screen([profile for _, profile, _ in cases])
        self.variables_ = [
            variable
            for variable in self.graph_.variables
            if variable.source in self.evidence
            and (variable.source != "head" or self.screening_ is None or variable.name in self.screening_.kept)
        ]
        settled = []
        for causes, profile, references in cases:
            risks = self.graph_.sign_risks(assess(profile, references, self.variables_))
            roots = tuple(dict.fromkeys(self._root(cause, risks) for cause in causes))
            settled.append((roots, self.graph_.settle(risks, profile.symptoms)))
        if self.network:
            from millbench.methods.temperature.network import CauseNetwork  # pgmpy takes seconds to import

            self.network_ = CauseNetwork(self.graph_, self.graph_.judged(self.variables_), settled)
        return self

    def diagnose(self, coil: Coil) -> TemperatureDiagnosis:
        """Raises ``TooFewReferencesError`` where it would have to guess."""
        graph, profile = self.graph_, self._profile(coil)
        references = self.bank_.like(profile)
        risks = assess(profile, references, self.variables_)
        seen, subgraph = graph.settle(graph.sign_risks(risks), profile.symptoms), graph.subgraph(profile.symptoms)
        roots = [root for root in graph.roots if root in subgraph]
        if not roots:
            return TemperatureDiagnosis(profile, references, graph, risks, seen, {}, [])
        chances = self.network_.posterior(subgraph, seen) if self.network else self._by_counting(roots, seen)
        posteriors = _marginals(chances, graph.roots)
        first = next(iter(posteriors))
        root = next(root for root in _marginals(chances, {}) if graph.roots[root] == first)
        return TemperatureDiagnosis(profile, references, graph, risks, seen, posteriors, graph.path(root, seen))

    def cause(self, coil: Coil) -> Causes:
        try:
            diagnosis = self.diagnose(coil)
        except (NoStripError, TooFewReferencesError) as error:
            return Causes({}, [str(error)])
        return Causes(diagnosis.posteriors, [diagnosis.sentence, *diagnosis.evidence])

    def _profile(self, coil: Coil) -> Profile:
        return profile_of(self.line_, coil, [name for source, name in self.graph_.variables if source == "curve"])

    def _profiles(self, coils: Iterable[Coil]) -> Iterator[Profile]:
        for coil in coils:
            with suppress(NoStripError):
                yield self._profile(coil)

    def _causes_of(self, case: PastCase) -> tuple[str, ...]:
        causes = (case.causes,) if isinstance(case.causes, str) else case.causes
        for cause in causes:
            if cause not in self.graph_.causes:
                remedy = did_you_mean(cause, self.graph_.causes)
                raise InputError(f"The ledger's coil {case.coil.id!r} names {cause!r}, which the graph lacks. {remedy}")
        return causes

    def _screen(self, cases: Sequence[Profile]) -> Screening | None:
        if not self.screening or "head" not in self.evidence or len(cases) < LEAST_CASES_TO_SCREEN:
            return None
        names = head_feature_names(self.line_.stand_count)

        def z_scores(profiles: Sequence[Profile]) -> Iterator[list[float]]:
            for profile in profiles:
                with suppress(TooFewReferencesError):
                    references = self.bank_.like(profile)
                    yield [references.z_score(name, profile.values[name]) for name in names]

        good = list(z_scores(self.bank_.good))
        table = pd.DataFrame([*good, *z_scores(cases)], columns=names)
        if not good or not (table.std() > 0).any():
            return None
        return screen(table, np.arange(len(table)) >= len(good), self.random_state)

    def _root(self, cause: str, sign_risks: Mapping[str, float]) -> str:
        """An entry that names a group of causes counts for the member whose signs were strongest."""
        return max(self.graph_.members.get(cause, [cause]), key=lambda root: self._mean_risk(root, sign_risks))

    def _mean_risk(self, root: str, sign_risks: Mapping[str, float]) -> float:
        risks = [sign_risks[name] for name in self._usual_effects(root) if name in sign_risks]
        return fmean(risks) if risks else 0.0

    def _usual_effects(self, root: str) -> set[str]:
        causal = self.graph_.causal
        usual = nx.subgraph_view(causal, filter_edge=lambda *edge: causal.edges[edge]["relation"] == "results_in")
        return set(nx.descendants(usual, root))

    def _by_counting(self, roots: Sequence[str], seen: Mapping[str, bool]) -> dict[Explanation, float]:
        """Each usual effect that was seen doubles a cause's weight, and each that was found absent halves it."""
        votes = {root: sum(2 * seen[name] - 1 for name in self._usual_effects(root) if name in seen) for root in roots}
        total = sum(2.0**vote for vote in votes.values())
        return {(root,): 2.0**vote / total for root, vote in votes.items()}


def _marginals(chances: Mapping[Explanation, float], reported_as: Mapping[str, str]) -> dict[str, float]:
    """Most likely first."""
    totals: dict[str, float] = {}
    for explanation, chance in chances.items():
        for name in dict.fromkeys(reported_as.get(root, root) for root in explanation):
            totals[name] = min(totals.get(name, 0.0) + chance, 1.0)
    return dict(sorted(totals.items(), key=lambda item: -item[1]))
