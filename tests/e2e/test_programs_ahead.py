"""GCC, hipcc and ptxas compile ahead, and `warmjit doctor` tries every program."""

import json
import re
import shutil
import sys

import pytest
from harness import write
from programs import HIP_KERNEL, PTXAS, TILEIRAS, Programs, ptx
from test_ahead import SCRIPT

pytestmark = pytest.mark.slow

HIPCC = "hipcc -nogpuinc -nogpulib -c --offload-arch="
# The source for a number, its extension, and a command before and after a change.
CASES = {
    "gcc": (lambda i: f"#include <w.h>\nint v = {i} + W;", "c", "gcc -c -I./a", "gcc -c -I./b"),
    "hipcc": (lambda i: f"#define V {i}\n{HIP_KERNEL}", "hip", HIPCC + "gfx90a", HIPCC + "gfx906"),
    "ptxas": (ptx, "ptx", f"{PTXAS} -arch=sm_80", f"{PTXAS} -arch=sm_90"),
}
CASES["wrappers"] = (*CASES["gcc"][:2], "env ./hipcc.pl -c -I./a", "env ./hipcc.pl -c -I./b")
# Each wrapper starts the next in a process of its own, as ROCm 5's hipcc and MPICH's mpicc do.
WRAPPERS = {
    "hipcc.pl": '#!/usr/bin/env perl\nexit(system("./mpicc @ARGV; exit") >> 8);\n',
    "mpicc": '#!/usr/bin/env bash\ngcc "$@"\nexit\n',
}


@pytest.mark.parametrize("name", CASES)
def test_a_changed_command_is_compiled_ahead(warmjit, sanitizer_runtime, tmp_path, name):
    source_of, extension, before, after = CASES[name]
    if not shutil.which(before.split()[0]):
        pytest.skip(f"there is no {name}")
    warmjit.set(AHEAD=1, JOBS=2, SNAPSHOT_SIZE=0)
    programs = Programs(warmjit, tmp_path / "work")
    for directory, value in (("a", 1), ("b", 2)):
        write(programs.place / directory / "w.h", f"#define W {value}\n")
    for wrapper, text in WRAPPERS.items():
        write(programs.place / wrapper, text).chmod(0o755)
    sources = [write(programs.place / f"k{i}.{extension}", source_of(i)).name for i in range(3)]

    def job(command, predicted):
        commands = [("", f"{command} {source} -o out/{source}.o") for source in sources]
        return sys.executable, "-c", SCRIPT, warmjit.program, str(predicted), json.dumps(commands)

    programs.served(*job(before, 0))
    effects, outcomes = programs.served(*job(after, 1))
    assert (outcomes, warmjit.stats()["ahead_used"]) == ("hit, hit, miss", 2)
    assert len(effects.files) == 3 and effects == programs.effects(job(after, 0))


def test_doctor_tries_each_program_that_is_not_skipped(warmjit, sanitizer_runtime):
    env = {"WARMJIT_PTXAS": str(PTXAS), "WARMJIT_TILEIRAS": str(TILEIRAS), "WARMJIT_SKIP": "nvcc"}
    env |= {"WARMJIT_CLANG": shutil.which("clang-14"), "CUDA_HOME": str(TILEIRAS.parents[1])}
    warmjit.set(SNAPSHOT_SIZE=0)
    report = warmjit.run("doctor", env=env).stdout
    tried = set(re.findall(r"ok +(\S+) +it builds a test kernel, which is then a hit", report))
    expected = {"ptxas", "tileiras", "gcc", "clang"} | (
        {"hipcc"} if shutil.which("hipcc") else set()
    )
    assert expected <= tried and "nvcc" not in tried, report
