import platform
import subprocess
import sys

import pytest

SCRIPT = """
import resource
from services.processes.allocation import tune_allocation

tune_allocation()
before = resource.getrusage(resource.RUSAGE_SELF).ru_minflt
for _ in range(100):
    batch = [b"x" * size for size in [2**20] * 8]
    del batch
print((resource.getrusage(resource.RUSAGE_SELF).ru_minflt - before) * resource.getpagesize())
"""


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="the allocator is not glibc's")
def test_the_memory_of_one_batch_serves_the_next():
    faulted_bytes = int(subprocess.check_output([sys.executable, "-c", SCRIPT]))
    assert faulted_bytes < 3 * 8 * 2**20
