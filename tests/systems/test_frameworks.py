"""Tests `warmjit run` with real frameworks and no GPU. `make test-frameworks` runs this file."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
from harness import PROGRAMS, ROOT, Warmjit

HOME = ROOT / ".deps/frameworks"
# These programs' frameworks are in a second environment; see deploy/bootstrap.sh.
SECOND_HOME = ROOT / ".deps/frameworks-more"
IN_SECOND_HOME = {"cutile_add", "jax_softmax", "pycuda_scale", "tuner_sweep"}
TOOLKIT = (ROOT / ".deps/toolkits/cuda").resolve()
CASES = [path for path in Path(__file__).parent.glob("frameworks/*.py") if path.stem != "digests"]
CASES += [PROGRAMS / "cupy_kernels.py"]


@pytest.fixture
def warmjit(tmp_path):
    instance = Warmjit(Path(os.environ["BUILD"]), tmp_path, min(TOOLKIT.glob("lib*/libnvrtc.so.*")))
    (tmp_path / "libcuda.so.1").symlink_to(min(TOOLKIT.glob("lib*/stubs/libcuda.so")))
    instance.env |= {
        "CCACHE_DIR": f"{tmp_path}/work/ccache",  # PyTorch uses ccache wherever it finds it
        "CUDA_HOME": str(TOOLKIT),
        "CUPY_CACHE_IN_MEMORY": "1",  # or else CuPy names its programs at random
        "NVCC": f"{TOOLKIT}/bin/nvcc",  # CuPy would look only beside the wheel of NVRTC
        "PATH": f"{HOME}/bin:{TOOLKIT}/bin:{instance.env['PATH']}",
        "LD_LIBRARY_PATH": f"{tmp_path}:{TOOLKIT}/lib64",
        "PYTHONDONTWRITEBYTECODE": "1",
    }
    yield instance
    instance.stop()


def images_of(warmjit, program, *launcher):
    """Returns the digests that `program` prints. Its cache starts empty, at a fixed path."""
    work = warmjit.directory / "work"
    work.mkdir()
    home = SECOND_HOME if program.stem in IN_SECOND_HOME else HOME
    command = [*launcher, home / "bin/python", program]
    printed = subprocess.check_output(command, cwd=work, env=warmjit.env | {"PWD": str(work)})
    shutil.rmtree(work)
    return printed.splitlines()


@pytest.mark.parametrize("program", sorted(CASES), ids=lambda path: path.stem)
def test_it_has_the_same_images_and_a_second_run_compiles_nothing(warmjit, program):
    expected = images_of(warmjit, program)
    assert expected and images_of(warmjit, program, warmjit.program, "run") == expected
    first = warmjit.stats()
    assert first["compiles"] and not first["bypasses"] + first["errors"], warmjit.reason()
    assert images_of(warmjit, program, warmjit.program, "run") == expected
    second = warmjit.stats()
    assert second["compiles"] == first["compiles"], warmjit.reason()
    assert second["hits"] - first["hits"] == second["requests"] - first["requests"] > 0
