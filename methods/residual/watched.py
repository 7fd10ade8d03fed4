"""One relation at one place on the line."""

from dataclasses import dataclass

from millbench.methods.residual.relations.relation import Link, Relation
from millbench.records.line import Line


@dataclass(frozen=True)
class Watched:
    """The fields are those of its `Relation`."""

    name: str
    suspects: tuple[str, ...]  # those that the line records
    stand: int | None = None  # None for a relation that the line has once
    charts: tuple[str, ...] = ()
    link: Link = Link.PHYSICAL
    any_product: bool = False
    resolution: float = 0.0

    @classmethod
    def of(cls, relation: Relation, column: int, line: Line) -> "Watched":
        stand = column + 1 if "{}" in relation.suspects[0] and relation.link is not Link.LEFTOVER else None
        names = [name.format(stand) if stand else name for name in relation.suspects]
        suspects = tuple(name for name in names if name in line.channels)
        kept = (relation.charts, relation.link, relation.any_product, relation.resolution)
        return cls(relation.name, suspects, stand, *kept)

    def __str__(self) -> str:
        return self.name if self.stand is None else f"F{self.stand}: {self.name}"
