"""Whether the finishing temperature is off specification, and the path to its cause."""

from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import get_args

import numpy as np

from millbench.benchmarks.diagnosis.part import Cause, Finding, Reference, known_facts, named, recorded, require
from millbench.benchmarks.diagnosis.past_cases import PastCases, ledger_entries
from millbench.benchmarks.diagnosis.words import counted, sentence, worth_naming
from millbench.benchmarks.output.blocks import Block, Chart, Table
from millbench.benchmarks.output.charts import Edge, Node, node_graph
from millbench.methods.causes import PastCase
from millbench.methods.residual.causes import CauseDiagnosis
from millbench.methods.temperature.balances import force_channels
from millbench.methods.temperature.diagnosis import TemperatureDiagnosis, chance_words
from millbench.methods.temperature.graph_file import load_graph
from millbench.methods.temperature.kg_bayes import KGBayes
from millbench.methods.temperature.references import TooFewReferencesError, profile_of
from millbench.methods.temperature.risks import EvidenceKind
from millbench.records import truth
from millbench.records.coil import Coil
from millbench.records.errors import InputError
from millbench.records.scratch import scratch_folder
from millbench.records.views.fdt_symptoms import USUAL_TOLERANCE_K, fdt_errors, is_off_spec
from millbench.records.views.temperature import curve_channels, number_fact
from millbench.simulator.spec import MillSpec

SIMULATED_CASES, SIMULATED_GOOD_CAMPAIGNS = 70, 12
_FACTS = ("grade", "width_mm", "thickness_mm", "fdt_target_c")
_LEAST_READ_SHARE = 0.5
_STEPS_IN_A_ROW = 4  # of a path, so that their words fit a narrow page


@dataclass(frozen=True)
class _Taught:
    method: KGBayes
    cases: Counter[str]  # of the plant's ledger, by cause
    basis: str


class TemperaturePart:
    """The cause is that of the ledger's most alike cases. Where there are none, the graph reasons it out.

    The graph learns from the reference's ledger; or else from one that is rolled on the mill; or else from none. It
    does so when a coil first needs it.
    """

    def __init__(
        self, reference: Reference, past: PastCases, mill: MillSpec | None, graph: Path | None, seed: int
    ) -> None:
        data, self._line = reference.data, reference.data.line
        require("The reference has", data.line.channels, ["fdt_c"])
        require("The reference's table of coils has", known_facts(data.coils), _FACTS)
        if not data.line.stand_count:
            raise InputError("The reference has no stands. Map their channels, or give stand_count, and import again.")
        self._data, self._past, self._mill, self._graph_file, self._seed = data, past, mill, graph, seed
        self._graph = load_graph(graph, data.line)
        described = data.coils.index[data.coils[list(_FACTS)].notna().all(axis=1)]
        self._healthy = described.intersection(reference.healthy)
        known = {coil: tuple(filter(self._graph.causes.__contains__, own)) for coil, own in past.entries.items()}
        self._entries = {coil: own for coil, own in known.items() if own and coil in described}
        self._ledger = "plant" if self._entries else "none" if mill is None else "mill"
        if mill and self._ledger == "mill" and len(mill.stands) != data.line.stand_count:
            raise InputError(
                f"The mill {mill.name} has {len(mill.stands)} stands, and the reference {data.line.stand_count}. "
                "Give a mill that was calibrated to it."
            )
        self._read = {*curve_channels(data.line.stand_count), *force_channels(data.line)}

    def learn(self) -> None:
        _ = self._with_network, self._fdt_causes

    def measure(self, coil: Coil) -> Finding:
        require("This coil has", recorded(coil), ["fdt_c"])
        symptoms = profile_of(self._line, coil).symptoms
        answer = {"symptoms": symptoms, "causes": {}, "path": [], "ledger": self._ledger, "by": "graph"}
        if symptoms:
            return Finding("bad", f"FDT is off specification ({', '.join(symptoms)}).", answer)
        return Finding("good", "FDT is within its tolerance.", answer)

    def diagnose(self, coil: Coil) -> Finding:
        if not (symptoms := (measured := self.measure(coil)).answer["symptoms"]):
            return measured
        # A curve is bridged over its gaps, and one that is mostly gap would show signs that were never there.
        sparse = [name for name, read in coil.signals.notna().mean().items() if read < _LEAST_READ_SHARE]
        if sparse := [name for name in sparse if name in self._read and name in recorded(coil)]:
            return _untraced(measured, f"Most readings of {named(sparse)} are missing.")
        match = self._past.match(coil)
        found = [cause for cause in match.causes if cause in self._fdt_causes] if match else []
        try:
            diagnosis = (self._with_signs if found else self._with_network).method.diagnose(coil)
        except TooFewReferencesError as error:
            if match and found:
                return self._by_past_cases(match, found, symptoms, None)
            return _untraced(measured, str(error))
        usual_c = np.mean([each.curves["fdt_c"] for each in diagnosis.references.profiles])
        target_c = number_fact(coil, "fdt_target_c")
        if abs(target_c - usual_c) > self._line.tolerances.get("fdt_k", USUAL_TOLERANCE_K):
            reason = f"Its target is {target_c:.0f} C, and its references finish at {usual_c:.0f} C. Check the target."
            return _untraced(measured, reason)
        if match and found:
            return self._by_past_cases(match, found, symptoms, diagnosis)
        finding = self._by_graph(diagnosis)
        unmatched = " No past case of an FDT fault is like it, so this is the graph's reasoning." * bool(match)
        return replace(finding, summary=finding.summary + unmatched)

    def _by_past_cases(
        self, match: CauseDiagnosis, found: list[str], symptoms: list[str], diagnosis: TemperatureDiagnosis | None
    ) -> Finding:
        """The graph still explains a cause that it has, if that can lead to these symptoms."""
        graph, cause = self._graph, found[0]
        chances = {name: chance for name, chance in match.probabilities.items() if name in self._fdt_causes}
        path: list[str] = []
        blocks: list[Block] = []
        if diagnosis and cause in graph.roots and cause in graph.subgraph(symptoms):
            blocks.append(self._path_chart(path := graph.path(cause, diagnosis.seen), diagnosis.seen))
        because = graph.nodes[cause].text if cause in graph.causes else f"of {cause}"
        summary = (
            f"FDT is off specification ({', '.join(symptoms)}), because {because}. Probability "
            f"{chance_words(chances[cause])}, by {counted(self._past.count(cause), 'past case')}."
        )
        summary += "".join(f" Also at work: {name}." for name in found[1:])
        answer = {"symptoms": symptoms, "causes": chances, "path": path, "ledger": "plant", "by": "past cases"}
        return Finding("bad", summary, answer, blocks)

    def _by_graph(self, diagnosis: TemperatureDiagnosis) -> Finding:
        summary, graph, taught = f"{diagnosis.sentence}.", self._graph, self._with_network
        answer = {"symptoms": diagnosis.profile.symptoms, "causes": {}, "path": [], "ledger": self._ledger}
        if not diagnosis.is_explained:
            return Finding("bad", summary, answer | {"by": "graph"}, [summary])
        (name, chance), seen = next(iter(diagnosis.posteriors.items())), diagnosis.seen
        learned = {"plant": "", "mill": ", by a simulated ledger", "none": ", with no ledger"}[self._ledger]
        own = [sign for sign in graph.causal.succ[diagnosis.path[0]] if graph.nodes[sign].variable]
        guess = f" This is a guess: the record cannot show whether {graph.nodes[own[0]].text}." if own else ""
        guess *= not seen.keys() & own
        basis = {
            "plant": f"{counted(taught.cases[name], 'ledger case')} of this cause",
            "mill": "simulated cases, and on none of your ledger",
            "none": "the graph's prior beliefs, and on no ledger case",
        }[self._ledger]
        grounds = (
            "The graph of temperature causes reasoned this out, and knows no other kind of cause. The probability, "
            f"{chance_words(chance)}, rests on {basis}.{guess}"
        )
        likely = worth_naming(diagnosis.posteriors)
        rows = [[sentence(graph.nodes[each].text), chance_words(own), taught.cases[each]] for each, own in likely]
        return Finding(
            "bad",
            f"{summary} Probability {chance_words(chance)}{learned}.{guess}",
            answer | {"causes": diagnosis.posteriors, "path": diagnosis.path, "by": "graph"},
            [
                Table(["Cause", "Probability", "Ledger cases"], rows),
                taught.basis,
                self._path_chart(diagnosis.path, seen),
            ],
            cause=Cause([name], diagnosis.posteriors, taught.cases[name], grounds),
        )

    def _path_chart(self, path: Sequence[str], seen: Mapping[str, bool]) -> Chart:
        """It runs down and up its columns, so that no arrow is long."""
        rows = -(-len(path) // _STEPS_IN_A_ROW)
        nodes = [
            Node(name, self._graph.nodes[name].text, "alarm" if seen.get(name, not step) else "reference", step // rows)
            for step, name in enumerate(path)
        ]
        caption = "The graph's path from the cause to the symptom. A grey step was not seen, or is not measured."
        return Chart(node_graph(nodes, [Edge(*pair) for pair in pairwise(path)], label_px=150), caption)

    @cached_property
    def _fdt_causes(self) -> set[str]:
        """Those of the ledger that bear on FDT: the graph's, and any that put it off in most of their cases."""
        votes: Counter[str] = Counter()
        for case in self._past.cases():
            with suppress(InputError):
                votes.update(dict.fromkeys(case.causes, 1 if is_off_spec(fdt_errors(self._line, case.coil)) else -1))
        return {cause for cause, vote in votes.items() if vote > 0 or cause in self._graph.causes}

    @cached_property
    def _with_signs(self) -> _Taught:
        """Enough to trace a cause that is known. The network's library takes seconds to load."""
        return vars(self).get("_with_network") or self._taught(network=False)

    @cached_property
    def _with_network(self) -> _Taught:
        return self._taught(network=True)

    def _taught(self, network: bool) -> _Taught:
        data, entries = self._data, self._entries
        method = KGBayes(self._graph_file, get_args(EvidenceKind), network=network, random_state=self._seed)
        method.fit_cases(data.line, data.read(self._healthy), (PastCase(c, entries[c.id]) for c in data.read(entries)))
        used = [own for coil, own in entries.items() if coil not in method.skipped_]
        if self._ledger == "plant":
            basis = f"The probabilities are learned from {counted(len(used), 'case')} of the ledger."
        elif self._mill and network:
            basis = self._learn_from(self._mill, method)
        else:
            basis = (
                "The reference has no ledger of temperature faults, and no mill was given to simulate one, so the "
                "probabilities are the graph's prior beliefs. Import a ledger, or give a calibrated mill with --mill."
            )
        if unknown := sorted({cause for own in self._past.entries.values() for cause in own} - {*self._graph.causes}):
            basis += f" The graph lacks these causes of the ledger, and passes over them: {named(unknown)}."
        return _Taught(method, Counter(cause for own in used for cause in own), basis)

    def _learn_from(self, mill: MillSpec, method: KGBayes) -> str:
        """Its cases are held against simulated good coils, so that the model's own error is not taken for a sign."""
        from millbench.scenarios.cause_study import CauseStudy, simulate_causes

        study = CauseStudy(
            training_campaigns=SIMULATED_GOOD_CAMPAIGNS, ledger_coils=SIMULATED_CASES, test_campaigns=1, products=1
        )
        facts, bank = known_facts(self._data.coils), method.bank_

        def as_recorded(coil: Coil) -> Coil:
            signals = coil.signals[coil.signals.columns.intersection(["time_s", *self._line.channels])]
            return replace(coil, signals=signals, facts={name: coil.facts.get(name) for name in facts})

        with scratch_folder() as scratch:
            data = simulate_causes(study, mill, scratch, self._seed)
            roles = truth.Truth(scratch).coils["role"]
            entries = ledger_entries(data, roles.index[roles == "ledger"])
            causes = {coil: own for coil, own in entries.items() if set(own) <= set(self._graph.causes)}
            cases = (PastCase(as_recorded(coil), causes[coil.id]) for coil in data.read(causes))
            method.fit_cases(self._line, map(as_recorded, data.read(roles.index[roles == "train"])), cases)
        method.bank_ = bank
        return (
            f"The reference has no ledger of temperature faults, so the probabilities are learned from "
            f"{len(causes) - len(method.skipped_)} cases simulated on the mill {mill.name}. They do not know "
            "how often each cause occurs at your plant."
        )


def _untraced(measured: Finding, reason: str) -> Finding:
    words = f"The cause is not known. {reason}"
    return replace(measured, summary=f"{measured.summary} {words}", blocks=[words])
