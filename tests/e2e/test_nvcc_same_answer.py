"""What a build sees of nvcc: objects that link, real names, and the files that a failure leaves."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from containers import as_another_user, unshared
from harness import NOBODY, kernel, needs_mounts, needs_root, run, write
from nvcc import NVCC, TEMPORARY, Nvcc

pytestmark = pytest.mark.slow

UUID = "40917263-55e1-4c0a-9b1d-7f3a90c2d6e8"
HIDDEN = "namespace { __global__ void j() {} }\nstatic void *volatile kept = (void *)j;\n"
TYPE_NAME = "#include <typeinfo>\nnamespace { struct A {}; }\nauto *a = &typeid(A);\n"
TEMPLATE = "template <class T> __global__ void k(T *p) {}\ntemplate __global__ void k(int *);\n"


@pytest.fixture
def nvcc(warmjit, tmp_path):
    return Nvcc(warmjit, tmp_path / "work")


def through_warmjit(nvcc, *arguments, **options):
    return nvcc.warmjit.run(NVCC, *arguments, cwd=nvcc.place, **options)


# ---- Linking. ----


@pytest.mark.parametrize(("mode", "source"), [("-dc", "// nothing here\n"), ("-c", HIDDEN)])
def test_two_objects_from_one_source_link(nvcc, mode, source):
    write(nvcc.place / "k.cu", source)
    for name in ("a.o", "b.o"):
        through_warmjit(nvcc, mode, "k.cu")
        (nvcc.place / "k.o").rename(nvcc.place / name)
    assert "a new module id each time" in nvcc.warmjit.reason()
    main = write(nvcc.place / "main.c", "int main(void) { return 0; }")
    run(NVCC, "a.o", "b.o", main, "-o", "program", cwd=nvcc.place)
    run(nvcc.place / "program")


def test_each_object_keeps_its_own_private_constants(nvcc):
    source = """#include <stdio.h>
        #include <h.h>
        namespace { struct Config { static constexpr int shape[2] = {V, 2}; }; }
        __attribute__((constructor)) static void report() {
            volatile int index = 0;
            printf("%d\\n", Config::shape[index]);
        }"""
    write(nvcc.place / "k.cu", source)
    for value in ("1", "2"):
        write(nvcc.place / "h.h", f"#define V {value}\n")
        through_warmjit(nvcc, "-c", "-I.", "k.cu", "-o", f"{value}.o")
    main = write(nvcc.place / "main.c", "int main(void) { return 0; }")
    run(NVCC, "--no-device-link", "1.o", "2.o", main, "-o", "program", cwd=nvcc.place)
    assert run(nvcc.place / "program") == "1\n2\n"


def test_ranks_that_ask_at_once_get_objects_of_their_own(nvcc):
    write(nvcc.place / "k.cu", "")
    ranks = [nvcc.warmjit.spawn(NVCC, "-dc", "k.cu", "-o", n, cwd=nvcc.place) for n in "ab"]
    assert all(rank.communicate() and rank.returncode == 0 for rank in ranks)
    first, second = (set(run("nm", "-g", "--defined-only", nvcc.place / n).split()) for n in "ab")
    assert [name for name in first - second if "fatbinwrap" in name]


@pytest.mark.parametrize(
    ("line", "source"),
    [
        ("-dc", kernel(1).source),
        ("-dc -frandom-seed=1", ""),
        ("-cubin -rdc=true", TEMPLATE),
        # Only an empty constant has the id in its name, as in FlashInfer's objects.
        ("-c -rdc=false", f"#include <cuda/std/tuple>\n{TEMPLATE}"),
    ],
)
def test_what_needs_no_new_module_id_hits(nvcc, line, source):
    write(nvcc.place / "k.cu", source)
    assert [nvcc.served(*line.split(), "k.cu")[1] for _ in range(2)] == ["miss", "hit"]


def test_an_object_from_ptx_is_left_to_nvcc(nvcc):
    run(NVCC, "-ptx", "-rdc=true", write(nvcc.place / "k.cu", kernel(1).source), cwd=nvcc.place)
    assert nvcc.served("-dc", "k.ptx", "-o", "a.o")[1] == "bypass"
    assert nvcc.check("-cubin", "k.ptx") == "miss"


# ---- Scratch directories. ----


def scratch(nvcc):
    (nvcc.place / UUID).mkdir(mode=0o700)
    return nvcc.place / UUID


@pytest.mark.parametrize(
    ("mode", "text"),
    [
        ("-ptx", kernel("sizeof(WHERE)").source),
        ("-ptx", kernel("sizeof(PASTE(__FI, LE__))").source),
        ("-ptx", kernel("depth()").source),
        ("-ptx", kernel("STAMP[20] + STAMP[22]").source),
        ("-fatbin", "__global__ void k(int *p) { assert(*p); }"),
        ("-c", "const char *where = WHERE;"),
        ("-c", kernel(1).source + TYPE_NAME),
    ],
)
def test_a_program_that_could_see_the_stand_in_gets_the_real_name(nvcc, mode, text):
    header = """#include <assert.h>
        #define WHERE __FILE__
        #define PASTE(a, b) a##b
        #ifdef DEEP
        constexpr int depth(const char *p = __builtin_FILE()) { return *p ? 1 + depth(p + 1) : 0; }
        #endif"""
    write(nvcc.place / "h.h", header + "\n#define STAMP __TIMESTAMP__" * ("STAMP" in text))
    source = write(scratch(nvcc) / "k.cu", f"#include <h.h>\n{text}\n")
    deep = ["-DDEEP", "--expt-relaxed-constexpr"] * ("depth" in text)
    assert nvcc.check(mode, "-isystem", nvcc.place, *deep, source) == "miss, miss"


@pytest.mark.parametrize("option", ["-I{}-include", "-Xcompiler=-I{}-include", "-I{}/../other"])
def test_an_option_that_names_a_neighbour_finds_it(nvcc, option):
    source = write(scratch(nvcc) / "k.cu", kernel("V", "#include <h.h>").source)
    for place, value in ((f"{UUID}-include", 7001), ("other", 7002), ("default", 7003)):
        write(nvcc.place / place / "h.h", f"#define V {value}\n")
    line = ("-ptx", option.format(source.parent), "-isystem", nvcc.place / "default", source)
    assert b"7003" not in nvcc.directly(*line).files["k.ptx"]
    assert "miss" in nvcc.check(*line)


def test_a_neighbour_with_the_outputs_name_is_no_output(nvcc):
    source = write(scratch(nvcc) / "k.cu", kernel("V", '#include "kernel/h.h"').source)
    write(source.parent / "kernel/h.h", "#define V 7001\n")
    assert nvcc.check("-ptx", source, "-o", "kernel") == "miss"


def test_a_link_to_a_source_has_its_own_neighbours(nvcc):
    source = write(scratch(nvcc) / "k.cu", kernel("V", '#include "h.h"').source)
    write(nvcc.place / "project/h.h", "#define V 7001\n")
    (nvcc.place / "project/k.cu").symlink_to(source)
    assert nvcc.check("-ptx", nvcc.place / "project/k.cu") == "miss"


def test_a_private_umask_makes_no_project_a_scratch_directory(nvcc):
    earlier = os.umask(0o077)
    try:
        for name in ("Solver", "tmpq8z_3x1a", UUID):
            source = write(nvcc.place / name / "k.cu", kernel(1).source)
            assert nvcc.check("-ptx", "-lineinfo", source) == "miss"
        for outcome in ("miss", "hit"):
            source = write(Path(tempfile.mkdtemp(dir=nvcc.place)) / "k.cu", kernel(1).source)
            assert nvcc.served("-ptx", "-lineinfo", source, TMPDIR=str(nvcc.place))[1] == outcome
    finally:
        os.umask(earlier)


# ---- What the steps depend on. ----


def test_equal_headers_are_one_only_while_their_times_are_equal(nvcc):
    for name in "ab":
        os.utime(write(nvcc.place / name / "once.h", "#pragma once\n+1\n"), (1000, 1000))
    write(nvcc.place / "k.c", 'int n = 0\n#include "a/once.h"\n#include "b/once.h"\n;\n')
    assert nvcc.check("-c", "k.c") == "miss"
    os.utime(nvcc.place / "b/once.h", (2000, 2000))
    assert nvcc.check("-c", "k.c") == "miss"
    assert "the mtime of a header with the same contents" in nvcc.warmjit.reason()
    os.utime(nvcc.place / "a/once.h", (2000.5, 2000.5))
    assert nvcc.check("-c", "k.c") == "hit"


@pytest.mark.parametrize("watch", "01")
def test_a_system_header_has_its_present_real_path(nvcc, watch):
    nvcc.warmjit.set(WATCH=watch)
    link = write(nvcc.place / "current_version/h.h", "const char *where = __FILE__;\n").parent
    write(nvcc.place / "k.c", "#include <h.h>\n")
    line = ("-c", "-MD", "-isystem", link, "k.c")
    assert nvcc.check(*line) == "miss"
    link.rename(nvcc.place / "v1")
    link.symlink_to("v1")
    assert nvcc.check(*line) == "miss"
    assert nvcc.warmjit.reason().endswith("h.h has another real path")
    shutil.copytree(nvcc.place / "v1", nvcc.place / "v2", copy_function=os.link)
    link.unlink()
    link.symlink_to("v2")
    assert [nvcc.check(*line), nvcc.check(*line)] == ["miss", "hit"]


def test_a_compiler_on_the_path_that_becomes_executable_is_used(nvcc):
    write(nvcc.place / "k.c", "const char *version = __VERSION__;\n")
    (nvcc.place / "bin").mkdir()
    script = write(nvcc.place / "bin/gcc", '#!/bin/sh\nexec clang-14 "$@"\n')
    path = f"{script.parent}:{os.environ['PATH']}"
    before, outcome = nvcc.served("-c", "k.c", PATH=path)
    assert outcome == "miss"
    script.chmod(0o755)
    after = nvcc.served("-c", "k.c", PATH=path)[0]
    assert before != after == nvcc.directly("-c", "k.c", PATH=path)


def test_a_variable_that_a_shell_expands_is_left_to_nvcc(nvcc):
    write(nvcc.place / "k.c", "int n = 1\n#ifdef V\n+ V\n#endif\n;")
    assert "bypass" in nvcc.check("-c", "k.c", OTHER="42", INCLUDES='"-DV=1$OTHER"')


@pytest.mark.parametrize("option", ["-gtoggle", "-Xassembler,--gen-debug"])
def test_any_debug_option_of_a_step_brings_in_the_directory(nvcc, option):
    source = write(nvcc.place / "k.c", "int f(void) { return 1; }")
    (nvcc.place / "other").mkdir()
    line = ("-c", "-Xcompiler", option, source)
    for place in (nvcc.place, nvcc.place / "other"):
        assert nvcc.served(*line, cwd=place)[1] == "miss"


def test_a_date_that_is_pasted_together_is_not_stored(nvcc):
    write(nvcc.place / "k.c", "#define P(a, b, c, d) a##b##c##d\nchar *c = P(__D, A, T, E__);\n")
    assert [nvcc.check("-c", "k.c"), nvcc.check("-c", "k.c")] == ["miss", "miss"]
    assert "uses the date or time" in nvcc.warmjit.reason()


def compiles_after_each(nvcc, set_up, *changes, **variables):
    """Compiles k.c in a mount namespace, first and after each change, and counts the compiles."""
    step = f'"$0" {NVCC} -c k.c; "$0" stats --json'
    script = "; ".join([step, *(f"{change}; {step}" for change in changes), '"$0" stop'])
    command = [*unshared(set_up), "sh", "-ec", script, nvcc.warmjit.program]
    said = run(*command, cwd=nvcc.place, env=nvcc.warmjit.env | variables)
    return [int(part.split(",")[0]) for part in said.split('"compiles":')[1:]]


@needs_mounts
def test_the_loaders_cache_counts_for_the_libraries_that_nvcc_uses(nvcc):
    write(nvcc.place / "k.c", "int n;\n")
    (nvcc.place / "lib").mkdir()
    used = run("cc", "-print-file-name=libgcc_s.so.1").strip()
    write(nvcc.place / "ld.so.conf", f"{nvcc.place}/lib\ninclude /etc/ld.so.conf\n")
    rebuild = "/sbin/ldconfig -X -f ld.so.conf -C new && cat new >cache"
    unrelated = "cc -shared k.c -Wl,-soname,libdriver.so.1 -o lib/libdriver.so.1"
    set_up = "cp /etc/ld.so.cache cache; mount --bind cache /etc/ld.so.cache"
    changes = (f"{unrelated}; {rebuild}", f"cp -L {used} lib; {rebuild}")
    assert compiles_after_each(nvcc, set_up, *changes) == [1, 1, 2]


@needs_mounts
def test_a_message_is_quoted_as_the_installed_locales_have_it(nvcc):
    write(nvcc.place / "k.c", "#warning look\n")
    set_up = "cp -r /usr/lib/locale locales; mount --bind locales /usr/lib/locale"
    changes = ("true", "cp -r locales/C.utf8 locales/en_ZW.utf8")
    assert compiles_after_each(nvcc, set_up, *changes, LC_ALL="en_ZW.UTF-8") == [1, 1, 2]


@needs_root
def test_a_directory_that_the_user_may_not_enter_is_passed_over(warmjit, build, tmp_path):
    with as_another_user(warmjit, build, NOBODY, NOBODY) as other:
        shutil.copytree(build / "lib", other.directory / "lib")
        closed = other.directory / "closed"
        closed.mkdir(mode=0)
        write(other.directory / "k.c", "int n;\n")
        other.env |= {"PATH": f"{closed}:/usr/bin:/bin", "LD_LIBRARY_PATH": f"{closed}/lib"}
        for _ in range(2):
            other.run(NVCC, "-c", "k.c")
        assert other.json("stats")["hits"] == 1


# ---- Output files. ----


def both_ways(nvcc, set_up, *arguments, **variables):
    """Runs `set_up` and the compile twice, served and direct. Returns each status and the files."""
    outcomes = []
    for way in ([], [nvcc.warmjit.program]) * 2:
        shutil.rmtree(nvcc.place)
        nvcc.place.mkdir()
        run("sh", "-ec", set_up, cwd=nvcc.place)
        options = {"cwd": nvcc.place, "env": nvcc.warmjit.env | variables, "capture_output": True}
        status = subprocess.run([*way, NVCC, *arguments], **options).returncode
        files = {path.name: TEMPORARY.sub(b"", path.read_bytes()) for path in nvcc.place.iterdir()}
        outcomes.append((status, files))
    assert outcomes[1:] == outcomes[:1] * 3
    return outcomes[0]


@pytest.mark.parametrize("output", ["k.c", "./k.c", "link"])
def test_an_output_never_replaces_the_source(nvcc, output):
    status, files = both_ways(nvcc, "echo 'int n;' >k.c; ln -s k.c link", "-c", "k.c", "-o", output)
    assert status != 0 and files["k.c"] == b"int n;\n"


@pytest.mark.parametrize(("source", "stays"), [("what", True), ('asm("zork");', False)])
def test_an_earlier_object_stays_or_goes_as_with_nvcc(nvcc, source, stays):
    status, files = both_ways(nvcc, f"echo '{source}' >k.c; echo old >k.o", "-c", "k.c")
    assert status != 0 and ("k.o" in files) == stays


def test_another_file_never_takes_the_outputs_name(nvcc):
    line = ("-c", "k.c", "-Xcompiler", "-fcallgraph-info,-fsyntax-only", "-o", "x.o")
    assert "x.o" not in both_ways(nvcc, "echo 'int n;' >k.c", *line)[1]


def test_a_file_that_a_step_appends_to_is_written_once(nvcc):
    _, files = both_ways(nvcc, "echo 'int n;' >k.c", "-c", "k.c", DEPENDENCIES_OUTPUT="made")
    assert files["made"].count(b"k.c") == 1


# ---- Launchers, and WARMJIT_VERIFY. ----


def test_a_host_compiler_works_and_any_other_program_runs_untouched(nvcc):
    write(nvcc.place / "k.c", "int n;\n")
    env = {"CCACHE_DIR": str(nvcc.place / "ccache"), "CCACHE_PREFIX": str(nvcc.warmjit.program)}
    run("ccache", "cc", "-c", "k.c", cwd=nvcc.place, env=nvcc.warmjit.env | env)
    assert " n" in run("nm", nvcc.place / "k.o")
    said = nvcc.warmjit.run("/bin/sh", "-c", "echo $0 $LD_PRELOAD; exit 7", "a b", status=7)
    assert said.stdout == "a b\n"
    assert "cannot run /absent/cc" in nvcc.warmjit.run("/absent/cc", status=127).stderr


@pytest.mark.parametrize("line", ["-c -G -g", "-fatbin"])
def test_verification_tells_a_stale_output_from_a_sound_one(nvcc, line):
    header = write(nvcc.place / "include/h.h", "#define V 7001\n")
    write(nvcc.place / "k.cu", f"#include <h.h>\n{TEMPLATE.replace('{}', '{ *p = V; }')}")
    nvcc.warmjit.set(IMMUTABLE=header.parent)
    arguments = (*line.split(), "-I", header.parent, "k.cu", "-o", "out")

    def compile_once(verify):
        said = through_warmjit(nvcc, *arguments, env={"WARMJIT_VERIFY": verify}).stderr
        return said, (nvcc.place / "out").read_bytes()

    first = compile_once("0")
    assert compile_once("1") == first
    header.write_text("#define V 7002\n")
    said, fresh = compile_once("1")
    assert "differs from a fresh compile's" in said and fresh != first[1]
    assert compile_once("0") == ("", fresh)


def test_verification_keeps_an_object_from_a_moved_tree(nvcc):
    """The module id has a hash of the path at which the source was compiled."""
    for name, verify in (("first", "0"), ("second", "1"), ("third", "0")):
        source = write(nvcc.place / name / "k.cu", kernel(1).source)
        env = {"WARMJIT_BASE_DIRS": str(source.parent), "WARMJIT_VERIFY": verify}
        assert through_warmjit(nvcc, "-dc", source, env=env).stderr == ""
    assert nvcc.warmjit.stats()["compiles"] == 1


def test_verification_keeps_an_entry_whose_source_was_touched(nvcc):
    """A module id with a process id also has a hash of the source's mtime."""
    source = write(nvcc.place / "k.cu", HIDDEN)
    for moment, verify in ((1000, "0"), (2000, "1"), (2000, "0")):
        os.utime(source, (moment, moment))
        assert (
            through_warmjit(nvcc, "-ptx", "-w", source, env={"WARMJIT_VERIFY": verify}).stderr == ""
        )
    assert nvcc.warmjit.stats()["compiles"] == 1


@pytest.mark.parametrize("option", ["-G", "-Xptxas=-g"])
def test_a_cubin_that_names_itself_gets_the_callers_name(nvcc, option):
    write(nvcc.place / "k.cu", "__global__ void k(int *p) { *p = 1; }\n")
    (nvcc.place / "out").mkdir()
    command = ("-cubin", option, "k.cu")
    assert b" -o other.bin " in nvcc.directly(*command, "-o", "other.bin").files["other.bin"]
    names = ("out/k.cubin", "other.bin", "k.cubin", "other.bin")
    assert [nvcc.check(*command, "-o", name) for name in names] == ["miss", "miss", "hit", "hit"]
    assert nvcc.check(*command, "-MD", "-o", "out/other.bin") == "miss"
