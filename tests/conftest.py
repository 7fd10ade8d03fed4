import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("millbench", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("millbench")


@pytest.fixture(scope="session")
def reference_data():
    folder = os.environ.get("MILLBENCH_REFERENCE_DATA")
    if not folder:
        pytest.skip("set MILLBENCH_REFERENCE_DATA to a folder that holds tennessee-eastman/")
    return Path(folder)
