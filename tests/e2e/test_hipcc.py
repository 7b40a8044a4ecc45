"""hipcc gives its own answers through warmjit, which serves the Clang that hipcc starts."""

import shutil

import pytest
from harness import write
from programs import HIP_KERNEL, Programs

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not shutil.which("hipcc"), reason="there is no hipcc"),
]

HIPCC = ("hipcc", "--offload-arch=gfx90a")
QUICK = (*HIPCC, "-nogpuinc", "-nogpulib")


@pytest.fixture
def programs(warmjit, sanitizer_runtime, tmp_path):
    instance = Programs(warmjit, tmp_path / "work")
    write(instance.place / "k.cpp", f'#include "h.h"\n{HIP_KERNEL}')
    write(instance.place / "h.h", "#define V 7001\n")
    return instance


def test_an_object_on_the_real_headers_is_hipccs_own(programs):
    source = "#include <hip/hip_runtime.h>\n__global__ void k(int *p) { *p = threadIdx.x; }\n"
    write(programs.place / "k.hip", source)
    command = (*HIPCC, "-MD", "-MF", "k.d", "-fPIC", "-c", "k.hip", "-o", "out/k.o")
    assert programs.check(*command) == "miss"
    expected = programs.last
    assert programs.served(shutil.which("hipcc"), *command[1:], launcher=()) == (expected, "hit")


def test_a_changed_header_is_seen_and_a_skipped_hipcc_is_left_alone(programs):
    command = (*QUICK, "--genco", "k.cpp", "-o", "k.hsaco")
    assert [programs.check(*command), programs.check(*command)] == ["miss", "hit"]
    chosen = {"WARMJIT_HIPCC": shutil.which("hipcc")}
    assert programs.served(*command, launcher=(), env=chosen)[1] == "hit"
    assert programs.served(*command, launcher=(), env={"WARMJIT_HIPCC": "/absent"})[0].status == 127
    write(programs.place / "h.h", "#define V 7002\n")
    assert programs.check(*command, env={"WARMJIT_SKIP": "host"}) == "miss"
    assert programs.check(*command, env={"WARMJIT_SKIP": "hipcc"}) == ""
    assert programs.check(*command, "--offload-arch=native", status=None) == "bypass"


def test_symbols_that_are_named_after_the_command_line_get_the_callers_names(programs):
    command = (*QUICK, "-fgpu-rdc", "-c", "k.cpp", "-o")
    objects = []
    for name, outcome in (("a.o", "miss"), ("b.o", "miss"), ("a.o", "hit")):
        assert programs.check(*command, name) == outcome
        objects.append(programs.last.files[name])
    assert objects[0] == objects[2] != objects[1]
    assert programs.check(*command, "a.o", earlier=[("a.o", "a link")]) == "hit, bypass"


def test_a_result_travels(programs, node):
    programs.check_elsewhere(node, (*QUICK, "-c", "k.cpp"))
