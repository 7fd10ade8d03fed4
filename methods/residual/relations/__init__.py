"""The textbook relations of a finishing mill. They hold no constant of any mill: all are fitted."""

from millbench.methods.residual.relations.actuators import actuator_relations
from millbench.methods.residual.relations.controllers import controller_relations
from millbench.methods.residual.relations.heat import heat_relations
from millbench.methods.residual.relations.ripple import ripple_relations
from millbench.methods.residual.relations.rolling import rolling_relations
from millbench.methods.residual.relations.telling import bar_relations, stand_relations

FAMILIES = {
    "actuators": actuator_relations,
    "controllers": controller_relations,
    "rolling": rolling_relations,
    "ripple": ripple_relations,
    "heat": heat_relations,
}
TELLING = {"bar": bar_relations, "stands": stand_relations}
