"""Which products have coils enough for laws of their own, and which of those is most like any other."""

from collections import defaultdict
from collections.abc import Sequence

from millbench.methods.arrays import evenly
from millbench.methods.line_monitoring.profiles import order_distance
from millbench.records.coil import Coil
from millbench.records.views.temperature import number_fact

LEAST_COILS = 4
STRANGER_MARGIN = 1.3  # a new product may lie further off than the known ones lie apart
_STRANGER_COILS, _SAME_SIZE = 40, 1.02


def common_products(coils: Sequence[Coil], most: int) -> list[Sequence[Coil]]:
    """The last coils of each. If no product has enough, all are taken for one."""
    by_product = defaultdict(list)
    for coil in coils:
        by_product[_name(coil)].append(coil)
    return [group[-most:] for group in by_product.values() if len(group) >= LEAST_COILS] or [coils[-most:]]


class Products:
    """A product goes by its place among the `groups` of `common_products`."""

    def __init__(self, groups: Sequence[Sequence[Coil]]) -> None:
        self._names = [_name(group[0]) for group in groups]
        self._is_pooled = len(groups[0]) < LEAST_COILS or len(set(map(_name, groups[0]))) > 1
        self._examples = [group[0].facts for group in groups]
        self._orders = [set(map(_order, group)) for group in groups]

    def has(self, coil: Coil) -> bool:
        return self._is_pooled or _name(coil) in self._names

    def covers(self, coil: Coil) -> bool:
        """Laws that pool several orders hold only for the grades that they saw, and between the sizes."""
        (grade, *sizes), (grades, *seen) = _order(coil), zip(*self._orders[self.place_of(coil)], strict=True)
        beyond = (
            all(size > _SAME_SIZE * each for each in known) or all(_SAME_SIZE * size < each for each in known)
            for size, known in zip(sizes, seen, strict=True)
        )
        return self.has(coil) and grade in grades and not any(beyond)

    def place_of(self, coil: Coil) -> int:
        return self._by_likeness(coil)[0]

    def as_strangers(self, coils: Sequence[Coil]) -> Sequence[tuple[Coil, int]]:
        """Some of them, each with the nearest product that is not its own. They show how a new product will differ."""
        others = ((coil, self._by_likeness(coil)[self.has(coil) :]) for coil in coils)
        return evenly([(coil, nearest[0]) for coil, nearest in others if nearest], _STRANGER_COILS)

    def _by_likeness(self, coil: Coil) -> list[int]:
        """Its own product, if it has one, and then the nearest in size."""
        apart = [order_distance(coil.facts, facts) for facts in self._examples]
        return sorted(range(len(apart)), key=lambda place: (self._names[place] != _name(coil), apart[place]))


def _name(coil: Coil) -> str:
    return str(coil.facts.get("product"))


def _order(coil: Coil) -> tuple[str, float, float]:
    return str(coil.facts.get("grade")), number_fact(coil, "thickness_mm"), number_fact(coil, "width_mm")
