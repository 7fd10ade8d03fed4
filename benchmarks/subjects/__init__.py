"""The subjects. Each module says how its tracks' data is rolled, put to methods and shown."""

from millbench.benchmarks.subjects.causes import CAUSES
from millbench.benchmarks.subjects.monitoring import MONITORING
from millbench.benchmarks.subjects.shape import SHAPE

SUBJECTS = (MONITORING, CAUSES, SHAPE)
PICTURES = {name: picture for subject in SUBJECTS for name, picture in subject.pictures.items()}
