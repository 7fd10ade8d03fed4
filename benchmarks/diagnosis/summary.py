"""What a diagnosis comes to, in plain sentences and numbers that can be stored. Pages and screens show the same."""

from typing import Literal

from pydantic import BaseModel, ConfigDict

Verdict = Literal["out of tolerance", "fault", "instrument", "no verdict", "sound"]  # the first that holds


class _Frozen(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Stretch(_Frozen):
    """Where one gauge read out of tolerance, in one way. Places count from the head, in the summary's ``unit``."""

    gauge: str
    trouble: str  # such as "too thin" or "edge wave"
    start: float
    end: float
    outside: float  # the length that is out, as short gaps are bridged
    worst: float  # the reading less its target, in the gauge's unit
    tolerance: float
    minor: bool  # as sound coils have them too: within the head or the tail, or so brief that it may be noise


class Setting(_Frozen):
    """A set-point to change for the next coil."""

    channel: str
    now: float
    advised: float
    limits: tuple[float, float] | None
    sentence: str


class Evidence(_Frozen):
    channel: str
    times_limit: float
    sentence: str


class BrokenRelation(_Frozen):
    name: str
    channel: str | None  # the first suspect
    stand: int | None
    times_limit: float
    start: float
    end: float


class Summary(_Frozen):
    """``print`` gives what ``millbench diagnose`` prints."""

    coil: str
    verdict: Verdict
    headline: str
    what: str
    where: str  # empty for a coil without trouble
    metres: str  # a line for each trouble
    actions: list[str]
    settings: list[Setting]
    doubts: list[str]  # what could not be checked

    cause: str | None  # as the ledger or the graph names it
    causes: dict[str, float]  # with their probabilities, the likeliest first
    cases: int  # of ``cause`` in the ledger
    grounds: str  # what the cause and its probability rest on
    stand: int | None
    channel: str | None
    evidence: list[Evidence]  # the strongest first
    relations: list[BrokenRelation]  # the likeliest origin first

    unit: Literal["m", "s"]  # seconds, where no speed gives metres
    length_m: float | None
    bad_m: float | None  # without minor stretches, and those of a gauge that cannot be believed
    stretches: list[Stretch]

    @property
    def tone(self) -> Literal["good", "bad", "open"]:
        return "bad" if self.verdict == "out of tolerance" else "good" if self.verdict == "sound" else "open"

    def answers(self) -> dict[str, list[str]]:
        """The reader's questions, in their order, with the sentences that answer each."""
        together = "Make these changes together." * (len(self.settings) > 1)
        found = {
            "What": [self.what, self.grounds],
            "Where": [self.where],
            "Metres" if self.unit == "m" else "When": self.metres.splitlines(),
            "Do": self.actions,
            "Until it is mended": [together, *(setting.sentence for setting in self.settings)],
            "Not checked": self.doubts,
        }
        return {question: said for question, sentences in found.items() if (said := list(filter(None, sentences)))}

    def __str__(self) -> str:
        answers = (f"{question}: {' '.join(sentences)}" for question, sentences in self.answers().items())
        return "\n  ".join([f"Coil {self.coil}: {self.headline}", *answers])
