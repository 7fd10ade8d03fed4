"""The answer for one coil, and its wording."""

from dataclasses import dataclass, field

from millbench.methods.temperature.graph import KnowledgeGraph
from millbench.methods.temperature.references import Profile, References
from millbench.methods.temperature.risks import RISK_LIMIT, Risk, Variable

_RIVALS, _LEAST_RIVAL = 3, 0.005
_PLACES = {"head": "at the head", "middle": "in the middle", "tail": "at the tail"}


@dataclass(frozen=True)
class TemperatureDiagnosis:
    """``print`` gives the sentence, its probability, the rival causes, the path and the evidence."""

    profile: Profile = field(repr=False)
    references: References = field(repr=False)
    graph: KnowledgeGraph = field(repr=False)
    risks: dict[Variable, Risk]
    seen: dict[str, bool]  # by sign and symptom; one that could not be judged is left out
    posteriors: dict[str, float]  # by root cause, most likely first; empty if there is nothing to explain
    path: list[str]  # from the most likely cause to a symptom

    @property
    def is_explained(self) -> bool:
        """The network assumes that one of its causes is at work, so its favourite counts only if it left a sign."""
        return bool(self.path) and any(self.seen[sign] for sign in self.graph.first_signs(self.path[0], self.seen))

    @property
    def sentence(self) -> str:
        if not self.profile.symptoms:
            return "FDT is within its tolerance"
        symptoms = f"FDT {_symptom_words(self.profile.symptoms)}"
        if not self.path:
            return f"{symptoms}, for which the graph knows no cause"
        if not self.is_explained:
            return f"{symptoms}, and the cause is not known: the likeliest one left none of its signs"
        nodes = self.graph.nodes
        signs = [name for name in self.path if nodes[name].kind == "sign" and self.seen.get(name)]
        return ", because ".join([symptoms, *(nodes[name].text for name in (*signs[-1:], self.path[0]))])

    @property
    def evidence(self) -> list[str]:
        """Each variable whose risk is over the limit, the greatest first."""
        ordered = sorted(self.risks.items(), key=lambda item: -item[1].risk)
        return [
            f"{variable} {risk.direction}: {risk.value:.4g} against {risk.usual:.4g}, risk {risk.risk:.2f}"
            for variable, risk in ordered
            if risk.risk > RISK_LIMIT
        ]

    @property
    def path_line(self) -> str:
        """Steps that were not seen are in brackets."""
        steps = (name if self.seen.get(name, name == self.path[0]) else f"({name})" for name in self.path)
        return f"Path: {' -> '.join(steps)}"

    def __str__(self) -> str:
        lines = [f"Coil {self.profile.coil!r}: {self.sentence}."]
        if self.posteriors:
            (cause, chance), *others = self.posteriors.items()
            rivals = [f"{name} {other:.2f}" for name, other in others[:_RIVALS] if other >= _LEAST_RIVAL]
            named = f"Root cause: {cause}, with probability {chance_words(chance)}"
            lines.append(named if self.is_explained else f"Best guess: {cause}")
            lines += [f"Also possible: {', '.join(rivals)}"] * bool(rivals)
            lines.append(self.path_line)
        lines.append(f"Evidence, against {len(self.references.profiles)} good coils:")
        return "\n".join(lines + [f"  {line}" for line in self.evidence or [f"no risk is over {RISK_LIMIT}"]])


def chance_words(chance: float) -> str:
    return f"{chance:.2f}" if chance < 0.995 else "over 0.99"


def _symptom_words(symptoms: list[str]) -> str:
    sides: dict[str, list[str]] = {}  # by where, so that a place that is both low and high is named once
    for side in ("low", "high"):
        places = [place for part, place in _PLACES.items() if f"fdt_{part}_{side}" in symptoms]
        if f"fdt_{side}" in symptoms or len(places) == len(_PLACES):
            sides.setdefault("", []).append(side)
        elif places:
            sides.setdefault(f" {' and '.join(places)}", []).append(side)
    words = [" and ".join(names) + where for where, names in sides.items()]
    return " and ".join(words + ["fluctuating"] * ("fdt_fluctuating" in symptoms))
