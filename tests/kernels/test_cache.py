import os
import subprocess
import sys

import pytest

PROGRAM = """
from sparse_core.kernels.polling import poll
print(poll(0) > 0, sum(poll.stats.cache_hits.values()))
"""
FULL_DISK = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))"


def run_kernel(cache_directory, preamble=""):
    """Whether the result is right, and the number of cache hits."""
    environment = os.environ | {"NUMBA_CACHE_DIR": str(cache_directory), "PYTHONDONTWRITEBYTECODE": "1"}
    return subprocess.check_output(
        [sys.executable, "-c", preamble + PROGRAM], env=environment, text=True
    ).split()


@pytest.mark.parametrize(("pattern", "kept_bytes"), [("*.nbi", 0), ("*.nbc", 200)])
def test_a_damaged_cache_is_rebuilt(tmp_path, pattern, kept_bytes):
    run_kernel(tmp_path)
    for path in tmp_path.rglob(pattern):
        path.write_bytes(path.read_bytes()[:kept_bytes])
    assert [run_kernel(tmp_path), run_kernel(tmp_path)] == [["True", "0"], ["True", "1"]]


def test_a_full_cache_costs_only_time(tmp_path):
    assert run_kernel(tmp_path, FULL_DISK) == ["True", "0"]


def test_a_cache_directory_that_cannot_be_created_costs_only_time(tmp_path):
    (tmp_path / "file").touch()
    assert run_kernel(tmp_path / "file" / "cache")[0] == "True"
