"""hipcc gives its own answers through warmjit, which serves the Clang that hipcc would start."""

import os
import shutil
import tempfile
import time
from pathlib import Path

import pytest
from harness import SETTLING_SECONDS, cc, write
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


def starts_hipcc(programs, *command, env=None, **options):
    """Asserts a hit, and returns whether any process but the first has been started for it."""
    marks = Path(tempfile.mkdtemp(dir=programs.place.parent))
    env = {"LD_DEBUG": "statistics", "LD_DEBUG_OUTPUT": marks / "process"} | (env or {})
    assert programs.served(*command, env=env, **options)[1] == "hit"
    return len(os.listdir(marks)) > 1


def test_a_hit_needs_no_hipcc_until_a_variable_of_hipccs_changes(programs):
    write(programs.place / "h.h", "#ifndef V\n#define V 7001\n#endif\n")
    command = (*QUICK, "-c", "k.cpp")
    assert programs.check(*command) == "miss"
    assert not starts_hipcc(programs, *command, env={"RANK": 1})
    assert programs.served(*command, launcher=()) == (programs.last, "hit")
    assert not starts_hipcc(programs, *command, launcher=())
    assert starts_hipcc(programs, *command, env={"HIP_LIB_PATH": "/absent"})
    assert programs.check(*command, env={"HIPCC_VERBOSE": 1}) == "hit"
    for value in (1, 2):
        env = {"HIPCC_COMPILE_FLAGS_APPEND": "-DV=$VALUE", "VALUE": value}
        assert programs.check(*command, env=env) == "miss"
    write(programs.place / "h.h", "#error now\n")
    assert programs.check(*command, status=1) == "miss"


def test_a_damaged_rehearsal_is_made_again(programs):
    command = (*QUICK, "--genco", "k.cpp", "-o", "k.hsaco")
    assert programs.check(*command) == "miss"
    (stored,) = (programs.warmjit.cache / "rehearsals").iterdir()
    key, field, driver = stored.read_bytes().partition(b"driver")
    assert b"gfx90a" in driver
    stored.write_bytes(key + field + driver.replace(b"gfx90a", b"gfx90c"))
    assert programs.check(*command) == "hit"
    assert not starts_hipcc(programs, *command)


def test_a_hipcc_that_is_a_program_is_spared_too_and_keeps_its_own_messages(programs, tmp_path):
    hipcc = tmp_path / "hipcc"
    cc("binary_hipcc.c", hipcc, f'-DCLANG="{shutil.which("clang++-15")}"')
    command = (hipcc, *QUICK[1:], "-c", "k.cpp")
    write(programs.place / "h.h", "#error now\n")
    assert programs.check(*command, status=1) == "miss"
    assert b"failed to execute" in programs.last.log
    time.sleep(SETTLING_SECONDS)  # a rehearsal of a younger file is not kept
    assert programs.check(*command, status=1) == "hit"
    assert not starts_hipcc(programs, *command)
    assert programs.check(*command, env={"HIPCC_COMPILE_FLAGS_APPEND": "-w"}, status=1) == "miss"


# Each is a line of a site's own hipcc, which may change $value or $end, and a change that it sees.
SITE_LINES = {
    "$value = $ENV{'SITE'};": {"SITE": 2},
    "$name = 'SITE'; $value = $ENV{$name};": {"SITE": 2},
    "$value = `printenv SITE`; chomp $value;": {"SITE": 2},
    "$value = 2 if -e 'switch';": {},
    "$end = ' 2>/dev/null';": {},
    "$end = ' && test -s k.o';": {},
    "$end = '; echo done';": {},
    "$value = length $ENV{CCACHE_DIR} . $ENV{TMPDIR};": {"TMPDIR": "/tmp"},
    "$value = length <<END;\n#$ENV{SITE}\nEND": {"SITE": 22},
    "$launch = 'um' . 'ask 077;';": {},
}


def test_whatever_a_sites_own_hipcc_does_is_done_each_time(programs, tmp_path):
    write(programs.place / "k.cpp", "#warning look\n__attribute__((device)) int value = VALUE;\n")
    clang = f"$launch {shutil.which('clang++-15')} --cuda-device-only -x hip"
    scripts = {}
    by_process_id, by_time = "$value = $$ % 1000;", "$value = 1 + (0-time > 0);"
    for number, line in enumerate([*SITE_LINES, by_process_id, by_time]):
        text = f"""#!/usr/bin/env perl
            $value = 1; {line}
            exit(system("{clang} -DVALUE=$value @ARGV $end") >> 8);\n"""
        scripts[line] = write(tmp_path / str(number) / "hipcc", text)
        scripts[line].chmod(0o755)
    time.sleep(SETTLING_SECONDS)  # a rehearsal of a younger file is not kept
    words = (*QUICK[1:], "-c", "k.cpp", "-o", "k.o")
    for line, changes in SITE_LINES.items():
        assert programs.check(scripts[line], *words, env={"SITE": 1}) in ("hit", "miss")
        switch = write(programs.place / "switch", "")
        programs.check(scripts[line], *words, env={"SITE": 1} | changes)
        switch.unlink()
    command = (scripts[by_process_id], *words)
    assert programs.served(*command)[0] != programs.served(*command)[0]
    programs.check(scripts[by_time], *words)
    assert starts_hipcc(programs, scripts[by_time], *words)


def test_an_output_that_clang_writes_by_its_absolute_path_is_cached(programs, tmp_path):
    command = (cc("absolute_clang.c", tmp_path / "clang"), "-x", "hip", "-c", "k.cpp", "-o", "k.o")
    assert [programs.check(*command), programs.check(*command)] == ["miss", "hit"]
    assert list(programs.last.files) == ["k.o"]


def test_a_result_travels(programs, node):
    programs.check_elsewhere(node, (*QUICK, "-c", "k.cpp"))
