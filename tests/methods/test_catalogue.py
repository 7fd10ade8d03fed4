import subprocess
import sys


def test_listing_methods_loads_no_numerical_library():
    code = "import sys, millbench.methods.catalogue; print('numpy' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"
