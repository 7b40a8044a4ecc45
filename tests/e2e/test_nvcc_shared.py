"""`nvcc -shared`, which compiles and links in one command, gives nvcc's own library.

`make soak` runs the random test at length: SOAK_PROGRAM_CASES is the number of cases.
"""

import random
import sys
import tempfile
from collections import Counter
from pathlib import Path

import pytest
from harness import run, shared_library, write
from nvcc import NVCC
from programs import EARLIER_OUTPUTS, SEED, Programs, case_count

pytestmark = pytest.mark.slow

SHARED = (NVCC, "-shared", "-Xcompiler=-fPIC")
SOURCE = """extern "C" int outside();
extern "C" __global__ void k(int *p) { *p = 1; }
extern "C" int answer() { return outside() + %s; }
"""


@pytest.fixture
def programs(warmjit, sanitizer_runtime, tmp_path):
    """A direct run gets the process id that a served run has, which a library's build id covers."""
    chosen_pid = shared_library("chosen_pid.c", tmp_path / "chosen_pid.so")
    # nvcc would number its temporary files past those of any other run with that id.
    (tmp_path / "tmp").mkdir()
    direct_env = {"LD_PRELOAD": chosen_pid, "CHOSEN_PID": 7654321, "TMPDIR": tmp_path / "tmp"}
    instance = Programs(warmjit, tmp_path / "work", direct_env)
    write(instance.place / "k.cu", SOURCE % 1)
    make_archive(instance.place, 10)
    return instance


def make_archive(place, value):
    write(place / "outside.c", f"int outside(void) {{ return {value}; }}\n")
    run("sh", "-c", "cc -fPIC -c outside.c && ar rcD liboutside.a outside.o", cwd=place)


def test_a_library_is_a_hit_under_any_name_until_what_it_links_changes(programs):
    command = (*SHARED, "k.cu", "-L.", "-loutside")
    assert programs.check(*command, "-o", "out/nvcc.tmp.1.so") == "miss"
    expected = programs.last.files["out/nvcc.tmp.1.so"]
    effects, outcome = programs.served(*command)
    assert (effects.files, outcome) == ({"a.out": expected}, "hit")
    from_mkstemp = [("a.out", "an empty file")]
    assert programs.served(*command, earlier=from_mkstemp)[1] == "hit"
    with_gold = (*command, "-Xcompiler=-fuse-ld=gold")
    assert programs.served(*with_gold, earlier=from_mkstemp)[1].endswith("miss, bypass")
    assert "an empty file" in programs.warmjit.reason()
    make_archive(programs.place, 20)
    assert programs.served(*command)[1] == "miss"
    assert "liboutside.a changed" in programs.warmjit.reason()
    assert programs.served(*command, "-o", "liboutside.so")[1] == "hit, bypass"
    assert programs.served(NVCC, "-shared", "outside.o")[1] == ""
    assert programs.served(*SHARED, "outside.c", "-MD")[1] == "bypass"
    assert programs.served(*SHARED, "outside.c", "-Xlinker", "-Map=map")[1] == "handed back"


def test_a_library_from_a_scratch_directory_is_a_hit_unless_it_sees_its_path(programs, tmp_path):
    def build_and_call(expression):
        place = Path(tempfile.mkdtemp(dir=tmp_path))
        source = write(place / "k.cu", SOURCE % expression)
        libraries = (f"-L{programs.place}", "-loutside")
        outcome = programs.served(*SHARED, source, *libraries, "-o", place / "k.so")[1]
        call = f"import ctypes; print(ctypes.CDLL('{place}/k.so').answer())"
        return outcome, int(run(sys.executable, "-c", call)) - 10, len(str(source))

    assert [build_and_call(5)[:2] for _ in range(2)] == [("miss", 5), ("hit", 5)]
    outcome, answer, length = build_and_call("sizeof __FILE__")
    assert (outcome, answer) == ("miss", length + 1)


def test_a_library_travels(programs, node):
    programs.check_elsewhere(node, (*SHARED, "k.cu", "-L.", "-loutside", "-o", "k.so"))


def test_a_library_is_a_hit_in_a_moved_tree(programs):
    outcomes = []
    for tree in (programs.place / "first", programs.place / "second"):
        write(tree / "include/h.h", "#define V 1\n")
        write(tree / "k.cpp", "#include <h.h>\nint answer() { return V; }\n")
        command = (*SHARED, f"-I{tree}/include", tree / "k.cpp", "-o", "k.so")
        outcomes.append(programs.check(*command, cwd=tree, env={"WARMJIT_BASE_DIRS": tree}))
    assert outcomes == ["miss", "hit"]


def test_random_libraries(programs):
    generator = random.Random(f"shared {SEED}")
    options = ["", "", "-O2", "-rdc=true", "-lineinfo", "-Xlinker -s", "-Xlinker -soname=libk.so"]
    seen = Counter()
    count = case_count(1)
    for _ in range(count):
        write(programs.place / "k.cu", SOURCE % generator.choice([1, 2, "sizeof __FILE__", "what"]))
        make_archive(programs.place, generator.choice([10, 20]))
        source = generator.choice(["k.cu", programs.place / "k.cu"])
        output = generator.choice(["k.so", "out/lib k.so", "out/x.y.z"])
        command = (*SHARED, *generator.choice(options).split(), source, "-L.", "-loutside")
        earlier = [(output, generator.choice(EARLIER_OUTPUTS))]
        seen[programs.check(*command, "-o", output, earlier=earlier, status=None)] += 1
    print(f"\nnvcc -shared: no difference in {count} commands: {dict(seen)}")
    assert seen["miss"]


def test_compressed_debug_information_from_a_wrapper_has_the_sources_own_path(programs, tmp_path):
    script = write(tmp_path / "script/g++", '#!/bin/sh\nexec g++ -g -gz "$@"\n')
    script.chmod(0o755)
    scratch = Path(tempfile.mkdtemp(dir=tmp_path))
    for place in (tmp_path / "first", tmp_path / "second", scratch):
        source = write(place / "k.cu", SOURCE % 1)
        command = (NVCC, "-ccbin", script, "-c", source, "-o", place / "k.o")
        programs.served(*command)
        assert str(place) in run("readelf", "--debug-dump=rawline", place / "k.o")
