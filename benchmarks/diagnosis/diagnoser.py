"""The three parts, fitted on reference coils."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import tzinfo
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import pandas as pd

from millbench.benchmarks.diagnosis import page
from millbench.benchmarks.diagnosis.conclusion import Conclusion
from millbench.benchmarks.diagnosis.coverage import qualified
from millbench.benchmarks.diagnosis.gauges import read_gauges, standing_waves, unjudged, unmet_tolerances, with_targets
from millbench.benchmarks.diagnosis.likeness import Likeness
from millbench.benchmarks.diagnosis.part import (
    MOST_REFERENCE_COILS,
    Finding,
    Part,
    Reference,
    Unfitted,
    known_facts,
    named,
)
from millbench.benchmarks.diagnosis.past_cases import PastCases
from millbench.benchmarks.diagnosis.screening import Screen
from millbench.benchmarks.diagnosis.shape import ShapePart
from millbench.benchmarks.diagnosis.strip import Strip
from millbench.benchmarks.diagnosis.summary import Summary
from millbench.benchmarks.diagnosis.telling import summary_of
from millbench.benchmarks.diagnosis.temperature import TemperaturePart
from millbench.benchmarks.diagnosis.thickness import ThicknessPart
from millbench.benchmarks.diagnosis.usual import Usual
from millbench.benchmarks.diagnosis.watching import most_held, watched_line
from millbench.benchmarks.output import blocks
from millbench.methods.catalogue import METHODS
from millbench.methods.line_monitoring import LineMonitor
from millbench.methods.residual.monitor import RelationMonitor
from millbench.methods.temperature.graph_file import load_graph
from millbench.records.channels import SHAPE_GAUGES
from millbench.records.coil import Coil
from millbench.records.data_set import DataSet
from millbench.records.errors import InputError, did_you_mean
from millbench.records.line import Line
from millbench.scenarios.mills import load_mill
from millbench.scenarios.plant.healthy import evenly_spaced, healthy_coils

DEFAULT_MONITOR = "residual"
PAGE_TITLE = "Diagnosis of coil "
_GAUGES = {"temperature": ["fdt_c"], "shape": list(SHAPE_GAUGES)}


@dataclass(frozen=True)
class CoilDiagnosis:
    """``summary`` has the answers, which ``print`` gives too."""

    coil: Coil
    summary: Summary
    findings: dict[str, Finding]  # thickness, which has the monitor's alarm; temperature; and shape
    basis: str
    differences: Sequence[str]  # in what it is unlike its references
    details: Callable[[], Sequence[blocks.Block]] = field(repr=False)
    profile: pd.DataFrame | None = field(default=None, repr=False)  # as ``DataSet.profile`` gives it

    def __str__(self) -> str:
        return str(self.summary)

    def html(self, zone: tzinfo | None = None) -> bytes:
        """``zone`` is the plant's, for a coil whose start is stored in UTC."""
        facts, start = dict(self.coil.facts), self.coil.facts.get("start")
        if zone and isinstance(start, pd.Timestamp) and start.tzname() == "UTC":
            facts["start"] = start.tz_convert(zone)
        sections = {
            "Profile": [] if self.profile is None else page.profile_blocks(self.profile),
            "Method": [self.basis, *self.findings["thickness"].blocks],
        }
        content = [*page.answers(self.summary, facts), *self.details(), *page.sections(sections)]
        return blocks.page(f"{PAGE_TITLE}{self.coil.id}", content)


class Diagnoser:
    """Fits on the reference's coils, less those in ``without``. A part that lacks something keeps the reason.

    ``mill`` supplies what the reference may lack: a ledger, and influence coefficients for ``wkpls``. Coils that are
    ``vouched`` for are not set aside for looking faulty. With ``lazy``, it learns to explain a kind of trouble only
    when a coil first has it, so the reference's folder must stay as it is.
    """

    def __init__(
        self,
        reference: DataSet,
        *,
        without: Collection[str] = (),
        mill: str | Path | None = None,
        monitor: str = DEFAULT_MONITOR,
        graph: Path | None = None,
        seed: int = 0,
        vouched: Collection[str] = (),
        lazy: bool = False,
    ) -> None:
        if not reference.has_signals:
            raise InputError(
                f"{reference.folder}: is a table of coils without signals. Import their recordings with it."
            )
        line_monitor, spec = _monitor(monitor, seed), None if mill is None else load_mill(mill)
        self._cause_words = _cause_words(graph, reference.line)
        self.coils = [coil for coil in reference.coils.index if coil not in without][-MOST_REFERENCE_COILS:]
        if not self.coils:
            raise InputError(f"{reference.folder}: has no other coils to compare with. Give some with --reference.")
        unlabelled = set(healthy_coils(reference))
        healthy = [coil for coil in self.coils if coil in unlabelled]
        self.set_aside, line, sound = _screened(reference, healthy, vouched)
        self._likeness, self._usual = Likeness(line, sound), Usual(line, sound)
        self._standing_waves, self._unmet = standing_waves(line, sound), unmet_tolerances(reference.line, sound)
        self._judged = [
            name
            for name in with_targets(line, known_facts(reference.coils))
            if name not in self._standing_waves | self._unmet
        ]
        own = Reference(reference, self.coils, [coil for coil in healthy if coil not in self.set_aside])
        self.line, self._source = reference.line, reference.folder.resolve().name
        self._healthy_count = len(own.healthy)
        weighted = self.line
        if spec and isinstance(line_monitor, LineMonitor) and line_monitor.monitor == "wkpls":
            from millbench.scenarios.plant.added_faults import completed_line  # it loads the simulator

            weighted = completed_line(reference, spec)
        self._past = PastCases(own)
        self._parts = {
            "thickness": _fitted(lambda: ThicknessPart(own, weighted, monitor, line_monitor, spec, seed)),
            "temperature": _fitted(lambda: TemperaturePart(own, self._past, spec, graph, seed)),
            "shape": _fitted(lambda: ShapePart(own, seed)),
        }
        if not lazy:
            self.learn()

    def learn(self) -> None:
        """Whatever ``lazy`` has left for later."""
        self._past.learn()
        self._usual.learn()
        for part in self._parts.values():
            part.learn()

    def check_line(self, data: DataSet) -> None:
        theirs, ours = ((line.stand_count, line.sample_period_s) for line in (data.line, self.line))
        if theirs[0] != ours[0] or abs(theirs[1] - ours[1]) > 0.1 * ours[1]:
            raise InputError(
                f"{data.folder}: has {theirs[0]} stands sampled every {theirs[1]:g} s, and the reference {ours[0]} "
                f"every {ours[1]:g} s. Give a reference from the same mill, exported in the same way."
            )

    def diagnose(self, coil: Coil) -> CoilDiagnosis:
        differences = self._likeness.differences(coil)
        believed = replace(coil, signals=coil.signals.drop(columns=list(self._standing_waves), errors="ignore"))
        findings = self._findings(coil, believed, differences)
        strip, origin = Strip(self.line, believed), findings["thickness"].origin
        gauges = [gauge for gauge in read_gauges(strip) if gauge.channel not in self._unmet]
        off = {gauge.channel for gauge in gauges if gauge.is_out}
        doubts = [*_unlike(differences), *self._standing_waves.values(), *self._unmet.values()]
        doubts += (doubt for finding in findings.values() for doubt in finding.doubts)
        doubts += unjudged(strip, gauges, self._judged)
        doubts += (
            f"The cause of its {name} was not looked for. {findings[name].lack}"
            for name, own in _GAUGES.items()
            if findings[name].lack and off & set(own)
        )
        is_traced = bool(origin or off or findings["temperature"].tone == "bad") and not differences
        match = self._past.match(coil) if is_traced else None
        found = Conclusion(
            strip=strip,
            gauges=gauges,
            departures=self._usual.departures(strip) if is_traced else {},
            origin=origin,
            matched=self._past.cause(match) if match and match.causes else None,
            reasoned=findings["temperature"].cause,
            cause_words=self._cause_words,
            advice=findings["shape"].answer.get("advice", {}),
            doubts=list(dict.fromkeys(doubts)),
        )
        summary = summary_of(found)
        usual = {each.channel: self._usual.curve(strip, each.channel) for each in summary.evidence}
        sections = {
            "Past cases": self._past.blocks(match) if match else [],
            "Temperature": findings["temperature"].blocks,
            "Shape": findings["shape"].blocks,
        }
        details = partial(page.details, found, summary, usual, sections)
        return CoilDiagnosis(coil, summary, findings, self._basis(coil), differences, details)

    def _findings(self, coil: Coil, believed: Coil, differences: Sequence[str]) -> dict[str, Finding]:
        findings = {}
        for name, part in self._parts.items():
            own = believed if name == "shape" else coil
            wanted = [
                each for each in _GAUGES.get(name, [self.line.quality_channel]) if each not in self._standing_waves
            ]
            try:
                finding = _unexplained(part.measure(own)) if differences else part.diagnose(own)
                findings[name] = qualified(finding, self.line, own, wanted)
            except InputError as error:
                # The other parts only explain what the gauges show, and those are read without them.
                doubts = [f"No fault of the mill was looked for. {error}"] * (name == "thickness")
                findings[name] = Finding("open", f"Not judged. {error}", doubts=doubts, lack=str(error))
        return findings

    def _basis(self, coil: Coil) -> str:
        basis = (
            f"The reference is {len(self.coils):,} coils of {self._source}. Of those, {self._healthy_count:,} are "
            "taken for healthy."
        )
        if count := len(self.set_aside):
            basis += f" Left out for looking faulty, though not labelled so ({count:,}): {named(self.set_aside)}."
        if coil.id in self.coils and coil.id not in self.set_aside:
            basis += " One of them has this coil's id. If it is this coil, it will look more ordinary than it is."
        return basis


def _screened(data: DataSet, coils: list[str], vouched: Collection[str]) -> tuple[list[str], Line, list[Coil]]:
    """Those that look faulty; the channels to watch; and an even sample of the others."""
    sample = {coil.id: coil for coil in data.read(evenly_spaced(coils, most_held(data)))}
    screen = Screen(line := watched_line(data.line, list(sample.values())), list(sample.values()))
    every = chain(sample.values(), data.read([coil for coil in coils if coil not in sample]))
    faulty = {coil.id for coil in every if coil.id not in vouched and screen.looks_faulty(coil)}
    return [coil for coil in coils if coil in faulty], line, [coil for coil in sample.values() if coil.id not in faulty]


def _cause_words(graph: Path | None, line: Line) -> Mapping[str, str]:
    """A slip in the user's graph is theirs to mend, and no reason to skip a part."""
    graphs = [load_graph(each, line) for each in dict.fromkeys([None, graph]) if each or line.stand_count]
    return {name: each.nodes[name].text for each in graphs for name in each.causes}


def _unlike(differences: Sequence[str]) -> list[str]:
    words = (
        f"This coil is unlike its references: {'; '.join(differences)}. So the diagnosis does not know what is usual "
        "for it, and only reads its gauges. Give references from the same mill, rolled and recorded alike."
    )
    return [words] if differences else []


def _unexplained(measured: Finding) -> Finding:
    summary = {
        "good": measured.summary,
        "bad": f"{measured.summary} The cause is not known, as this coil is unlike its references.",
        "open": f"No verdict, as this coil is unlike its references. {measured.summary}",
    }[measured.tone]
    return replace(measured, summary=summary, answer={**measured.answer, "unlike_references": True})


def _fitted(fit: Callable[[], Part]) -> Part:
    try:
        return fit()
    except InputError as error:
        return Unfitted(str(error))


def _monitor(name: str, seed: int) -> LineMonitor | RelationMonitor:
    if name == "residual":
        return RelationMonitor()
    entries = {each.name: each for each in METHODS.values() if each.target.endswith(f":{LineMonitor.__name__}")}
    if name not in entries:
        raise InputError(f"{name!r} is no monitor. {did_you_mean(name, ['residual', *entries])}")
    parameters: dict[str, Any] = entries[name].parameters | {"random_state": seed}
    return LineMonitor(**parameters)
