import os
import subprocess
import sys

SCRIPT = """
import sys
import numpy as np
from services.numerics.kernels import kernel

@kernel
def doubled(values):
    return values * 2

assert doubled(np.arange(3)).tolist() == [0, 2, 4]
print(len(doubled.stats.cache_hits), "numba.np.linalg" in sys.modules)
assert doubled(np.ones(1, sys.argv[1])).tolist() == [2]
"""


def test_a_kept_kernel_loads_without_the_compiler_which_still_works_afterwards(tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT)

    def run(new_type):
        command = [sys.executable, tmp_path / "script.py", new_type]
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
        return subprocess.check_output(command, env=environment, text=True).split()

    assert run("int64") == ["0", "True"]
    assert run("float32") == ["1", "False"]
