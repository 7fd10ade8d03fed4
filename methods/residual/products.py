"""Which products have coils enough for laws of their own, and which of those is most like any other."""

from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence

from millbench.methods.line_monitoring.profiles import order_distance
from millbench.records.coil import Coil
from millbench.records.views.temperature import number_fact

LEAST_COILS = 4
EVERY_PRODUCT = ()
_SAME_SIZE = 1.02


def common_products(training: Sequence[Coil]) -> dict[Hashable, list[Coil]]:
    """If no product has enough coils, all are taken for one."""
    by_product = defaultdict(list)
    for coil in training:
        by_product[_name(coil)].append(coil)
    common: dict[Hashable, list[Coil]] = {
        name: coils for name, coils in by_product.items() if len(coils) >= LEAST_COILS
    }
    return common or {EVERY_PRODUCT: list(training)}


class Products:
    def __init__(self, by_product: Mapping[Hashable, Sequence[Coil]]) -> None:
        self._examples = {name: coils[0].facts for name, coils in by_product.items()}
        self._orders = {name: set(map(_order, coils)) for name, coils in by_product.items()}

    def covers(self, coil: Coil) -> bool:
        """Laws that pool several orders hold only for the grades that they saw, and between the sizes."""
        if (product := self.product_of(coil)) is None:
            return False
        (grade, *sizes), (grades, *seen) = _order(coil), zip(*self._orders[product], strict=True)
        beyond = (
            all(size > _SAME_SIZE * each for each in known) or all(_SAME_SIZE * size < each for each in known)
            for size, known in zip(sizes, seen, strict=True)
        )
        return grade in grades and not any(beyond)

    def product_of(self, coil: Coil) -> Hashable | None:
        return next((name for name in (_name(coil), EVERY_PRODUCT) if name in self._examples), None)

    def nearest_other(self, coil: Coil) -> Hashable | None:
        others = [name for name in self._examples if name != self.product_of(coil)]
        return min(others, key=lambda name: order_distance(coil.facts, self._examples[name]), default=None)


def _name(coil: Coil) -> str:
    return str(coil.facts.get("product"))


def _order(coil: Coil) -> tuple[str, float, float]:
    return str(coil.facts.get("grade")), number_fact(coil, "thickness_mm"), number_fact(coil, "width_mm")
