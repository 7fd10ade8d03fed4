"""Making a method repeat that takes no ``random_state``."""

import random
import sys

import numpy as np


def seed_global_generators(random_state: int) -> None:
    random.seed(random_state)
    np.random.seed(random_state)
    if torch := sys.modules.get("torch"):
        torch.manual_seed(random_state)
