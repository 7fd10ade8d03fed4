"""Whether the finishing temperature is off specification, and the path to its cause."""

import tempfile
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import get_args

import numpy as np
import pandas as pd

from millbench.benchmarks.diagnosis.part import Finding, Reference, known_facts, named, recorded, require
from millbench.benchmarks.output.blocks import Block, Plot, Table
from millbench.methods import KGBayes
from millbench.methods.causes import Ledger, PastCase
from millbench.methods.residual.causes import CauseDiagnosis, ResidualCauses
from millbench.methods.temperature.balances import force_channels
from millbench.methods.temperature.diagnosis import TemperatureDiagnosis, chance_words
from millbench.methods.temperature.graph import KnowledgeGraph
from millbench.methods.temperature.graph_file import load_graph
from millbench.methods.temperature.plots import plot_curves, plot_graph
from millbench.methods.temperature.references import TooFewReferencesError, profile_of
from millbench.methods.temperature.risks import EvidenceKind
from millbench.records import truth
from millbench.records.coil import Coil
from millbench.records.data_set import TRUTH_FOLDER, DataSet
from millbench.records.errors import InputError
from millbench.records.views.fdt_symptoms import USUAL_TOLERANCE_K, fdt_errors, is_off_spec
from millbench.records.views.temperature import NoStripError, curve_channels, number_fact
from millbench.simulator.spec import MillSpec

SIMULATED_CASES, SIMULATED_GOOD_CAMPAIGNS = 70, 12
GOOD_COILS, GOOD_COILS_OF_A_PRODUCT, LEDGER_CASES = 300, 40, 300  # the last of each are held in memory together
_FACTS = ("grade", "width_mm", "thickness_mm", "fdt_target_c")
_LEAST_READ_SHARE = 0.5
_MOST_CAUSES, _MOST_UNUSUAL, _LEAST_CHANCE = 5, 3, 0.005


class TemperaturePart:
    """The cause is that of the ledger's most alike cases. Where there are none, the graph reasons it out.

    The graph learns from the reference's ledger; or else from one that is rolled on the mill; or else from none.
    """

    def __init__(self, reference: Reference, mill: MillSpec | None, graph: Path | None, seed: int) -> None:
        data = reference.data
        require("The reference has", data.line.channels, ["fdt_c"])
        require("The reference's table of coils has", known_facts(data.coils), _FACTS)
        if not data.line.stand_count:
            raise InputError("The reference has no stands. Map their channels, or give stand_count, and import again.")
        described = data.coils.index[data.coils[list(_FACTS)].notna().all(axis=1)]
        known = load_graph(graph, data.line).causes
        entries = _ledger(data, described.intersection(reference.coils))
        causes = {coil: kept for coil, own in entries.items() if (kept := tuple(filter(known.__contains__, own)))}
        cases = (PastCase(coil, causes[coil.id]) for coil in data.read(causes))
        self._method = method = KGBayes(graph, evidence=get_args(EvidenceKind), random_state=seed)
        method.fit_cases(data.line, data.read(healthy := described.intersection(reference.healthy)), cases)
        self._read = {*curve_channels(data.line.stand_count), *force_channels(data.line)}
        self._finder, self._fdt_causes = _fitted_finder(data, healthy, entries, known)
        if used := len(causes) - len(method.skipped_):
            self._ledger, self._basis = "plant", f"The probabilities are learned from {used} cases of the ledger."
        elif mill is not None:
            self._ledger, self._basis = "mill", self._learn_from(mill, data, known, seed)
        else:
            self._ledger = "none"
            self._basis = (
                "The reference has no ledger of temperature faults, and no mill was given to simulate one, so the "
                "probabilities are the graph's prior beliefs. Import a ledger, or give a calibrated mill with --mill."
            )
        if unknown := sorted({cause for own in entries.values() for cause in own} - set(known)):
            self._basis += f" The graph lacks these causes of the ledger, and passes over them: {', '.join(unknown)}."

    def measure(self, coil: Coil) -> Finding:
        require("This coil has", recorded(coil), ["fdt_c"])
        symptoms = profile_of(self._method.line_, coil).symptoms
        answer = {"symptoms": symptoms, "causes": {}, "path": [], "ledger": self._ledger, "by": "graph"}
        if symptoms:
            return Finding("bad", f"FDT is off specification ({', '.join(symptoms)}).", answer)
        return Finding("good", "FDT is within its tolerance.", answer)

    def diagnose(self, coil: Coil) -> Finding:
        symptoms = (measured := self.measure(coil)).answer["symptoms"]
        # A curve is bridged over its gaps, and one that is mostly gap would show signs that were never there.
        sparse = [name for name, read in coil.signals.notna().mean().items() if read < _LEAST_READ_SHARE]
        if symptoms and (sparse := [name for name in sparse if name in self._read and name in recorded(coil)]):
            return _untraced(measured, f"Most readings of {named(sparse)} are missing.")
        verdict = self._finder.diagnose(coil) if self._finder and symptoms else None
        found = [cause for cause in verdict.causes if cause in self._fdt_causes] if verdict else []
        try:
            diagnosis = self._method.diagnose(coil)
        except TooFewReferencesError as error:
            if verdict and found:
                return self._by_past_cases(verdict, found, symptoms, None)
            return _untraced(measured, str(error)) if symptoms else measured
        usual_c = np.mean([each.curves["fdt_c"] for each in diagnosis.references.profiles])
        target_c, tolerances = number_fact(coil, "fdt_target_c"), self._method.line_.tolerances
        if symptoms and abs(target_c - usual_c) > tolerances.get("fdt_k", USUAL_TOLERANCE_K):
            reason = f"Its target is {target_c:.0f} C, and its references finish at {usual_c:.0f} C. Check the target."
            return _untraced(measured, reason)
        if verdict and found:
            return self._by_past_cases(verdict, found, symptoms, diagnosis)
        finding = self._by_graph(diagnosis)
        if verdict:
            summary = f"{finding.summary} No past case of an FDT fault is like it, so this is the graph's reasoning."
            return replace(finding, summary=summary, blocks=[*finding.blocks, _signs(verdict)])
        return finding

    def _by_past_cases(
        self, verdict: CauseDiagnosis, found: list[str], symptoms: list[str], diagnosis: TemperatureDiagnosis | None
    ) -> Finding:
        """The graph still explains a cause that it has, if that can lead to these symptoms."""
        graph = self._method.graph_
        chances = {cause: chance for cause, chance in verdict.probabilities.items() if cause in self._fdt_causes}
        sentence = f"FDT is off specification ({', '.join(symptoms)}), because of {found[0]}"
        path: list[str] = []
        blocks: list[Block] = [f"{verdict.sentence}.", _chances(graph, chances), _signs(verdict)]
        if diagnosis:
            if found[0] in graph.roots and found[0] in graph.subgraph(symptoms):
                diagnosis = replace(diagnosis, posteriors=chances, path=(path := graph.path(found[0], diagnosis.seen)))
                sentence = diagnosis.sentence
                blocks += _path(diagnosis)
            blocks += _curves(diagnosis)
        second = "".join(f" Also at work: {cause}." for cause in found[1:])
        summary = f"{sentence}. Probability {chance_words(chances[found[0]])}, by past cases.{second}"
        answer = {"symptoms": symptoms, "causes": chances, "path": path, "ledger": "plant", "by": "past cases"}
        return Finding("bad", summary, answer, blocks)

    def _by_graph(self, diagnosis: TemperatureDiagnosis) -> Finding:
        symptoms, summary, blocks = diagnosis.profile.symptoms, f"{diagnosis.sentence}.", _curves(diagnosis)
        answer = {"symptoms": symptoms, "causes": diagnosis.posteriors, "path": diagnosis.path, "ledger": self._ledger}
        if not symptoms and (unusual := diagnosis.evidence[:_MOST_UNUSUAL]):
            summary += f" Unusual all the same: {', '.join(line.partition(':')[0] for line in unusual)}."
        if symptoms and not diagnosis.is_explained:
            answer |= {"causes": {}, "path": []}
        elif diagnosis.path:
            learned = {"plant": "", "mill": ", by a simulated ledger", "none": ", with no ledger"}[self._ledger]
            summary += f" Probability {chance_words(next(iter(diagnosis.posteriors.values())))}{learned}."
            graph, seen = diagnosis.graph, diagnosis.seen
            own = [sign for sign in graph.causal.succ[diagnosis.path[0]] if graph.nodes[sign].variable]
            if own and not seen.keys() & own:
                summary += f" This is a guess: the record cannot show whether {graph.nodes[own[0]].text}."
            blocks = [_chances(diagnosis.graph, diagnosis.posteriors), self._basis, *_path(diagnosis), *blocks]
        return Finding("bad" if symptoms else "good", summary, answer | {"by": "graph"}, blocks)

    def _learn_from(self, mill: MillSpec, plant: DataSet, known: Sequence[str], seed: int) -> str:
        """Its cases are held against simulated good coils, so that the model's own error is not taken for a sign."""
        from millbench.scenarios.cause_study import CauseStudy, simulate_causes

        if len(mill.stands) != plant.line.stand_count:
            raise InputError(
                f"The mill {mill.name} has {len(mill.stands)} stands, and the reference {plant.line.stand_count}. "
                "Give a mill that was calibrated to it."
            )
        study = CauseStudy(
            training_campaigns=SIMULATED_GOOD_CAMPAIGNS, ledger_coils=SIMULATED_CASES, test_campaigns=1, products=1
        )
        facts, bank = known_facts(plant.coils), self._method.bank_

        def as_recorded(coil: Coil) -> Coil:
            signals = coil.signals[coil.signals.columns.intersection(["time_s", *plant.line.channels])]
            return replace(coil, signals=signals, facts={name: coil.facts.get(name) for name in facts})

        with tempfile.TemporaryDirectory() as scratch:
            data = simulate_causes(study, mill, scratch, seed)
            roles = truth.Truth(scratch).coils["role"]
            entries = _ledger(data, roles.index[roles == "ledger"])
            causes = {coil: own for coil, own in entries.items() if set(own) <= set(known)}
            cases = (PastCase(as_recorded(coil), causes[coil.id]) for coil in data.read(causes))
            self._method.fit_cases(plant.line, map(as_recorded, data.read(roles.index[roles == "train"])), cases)
        self._method.bank_ = bank
        return (
            f"The reference has no ledger of temperature faults, so the probabilities are learned from "
            f"{len(causes) - len(self._method.skipped_)} cases simulated on the mill {mill.name}. They do not know "
            "how often each cause occurs at your plant."
        )


def _untraced(measured: Finding, reason: str) -> Finding:
    return replace(measured, summary=f"{measured.summary} The cause is not known. {reason}")


def _fitted_finder(
    data: DataSet, healthy: pd.Index, entries: Mapping[str, tuple[str, ...]], graph_causes: Sequence[str]
) -> tuple[ResidualCauses | None, set[str]]:
    """It learns every cause, so that a second fault does not make a coil strange.

    Also gives those that bear on FDT: the graph's, and any that put it off specification in most of their cases.
    """
    latest = data.coils.index.intersection(list(entries))[-LEDGER_CASES:]
    cases = [PastCase(coil, entries[coil.id]) for coil in data.read(latest)]
    votes: Counter[str] = Counter()
    for case in cases:
        with suppress(NoStripError):
            off_spec = is_off_spec(fdt_errors(data.line, case.coil))
            votes.update(dict.fromkeys(case.causes, 1 if off_spec else -1))
    if fdt_causes := {cause for cause, vote in votes.items() if vote > 0 or cause in graph_causes}:
        good = data.coils.loc[healthy].groupby(["grade", "width_mm", "thickness_mm"]).tail(GOOD_COILS_OF_A_PRODUCT)
        with suppress(InputError):  # too few good coils, which the graph's answer will say
            ledger = Ledger(cases, ())
            return ResidualCauses().fit_cases(data.line, data.read(good.index[-GOOD_COILS:]), ledger), fdt_causes
    return None, fdt_causes


def _ledger(data: DataSet, coils: pd.Index) -> dict[str, tuple[str, ...]]:
    """An imported ledger's causes are among the faults, as a simulation's are."""
    if not (data.folder / TRUTH_FOLDER / truth.FAULTS).exists():
        return {}
    faults = truth.Truth(data.folder).faults
    own = faults["coil"].isin(coils) & faults["inherited"].ne(True) & faults["severity"].ne(0)
    return dict(faults[own & faults["fault"].ne("defective")].groupby("coil")["fault"].agg(tuple))


def _chances(graph: KnowledgeGraph, chances: Mapping[str, float]) -> Table:
    likely = [(cause, chance) for cause, chance in chances.items() if chance >= _LEAST_CHANCE][:_MOST_CAUSES]
    return Table(
        ["Cause", "Meaning", "Probability"],
        [
            [cause, graph.nodes[cause].text if cause in graph.causes else "", chance_words(each)]
            for cause, each in likely
        ],
    )


def _path(diagnosis: TemperatureDiagnosis) -> list[Block]:
    return [
        f"{diagnosis.path_line}. The graph's own check did not see a step in brackets, or could not measure it.",
        Plot(plot_graph(diagnosis), "The path in the graph"),
    ]


def _curves(diagnosis: TemperatureDiagnosis) -> list[Block]:
    return [_evidence(diagnosis), Plot(plot_curves(diagnosis), "Curves over those of good coils")]


def _signs(verdict: CauseDiagnosis) -> Table:
    return Table(
        ["Figure", "Is", "Standard deviations from usual", "In the nearest past cases"],
        [[sign.name, sign.reading, f"{sign.z:+.0f}", f"{sign.expected_z:+z.0f}"] for sign in verdict.signs],
    )


def _evidence(diagnosis: TemperatureDiagnosis) -> Table:
    head = f"Evidence, against {len(diagnosis.references.profiles)} good coils"
    return Table([head], [[line] for line in diagnosis.evidence])
