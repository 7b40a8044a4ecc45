"""GCC and Clang give their own answers through warmjit, and leave an ordinary build as it was."""

import os
import pty
import shutil
import subprocess

import pytest
from harness import cc, run, write
from programs import Programs

BOTH = pytest.mark.parametrize("compiler", ["gcc", "clang-14"])
SOURCE = '#include "h.h"\nint f(void) { return V; }\n'


@pytest.fixture
def programs(warmjit, sanitizer_runtime, tmp_path):
    instance = Programs(warmjit, tmp_path / "work")
    write(instance.place / "a.c", SOURCE)
    write(instance.place / "h.h", "#define V 7001\n")
    return instance


def twice(programs, *command, **options):
    return [programs.check(*command, **options) for _ in range(2)]


def test_a_driver_is_served_under_each_of_its_names_and_behind_wrappers(programs, tmp_path):
    target = run("gcc", "-dumpmachine").strip()
    script = write(tmp_path / "CC", '#!/bin/sh\nexec g++ -DSITE=$SITE "$@"\n')
    script.chmod(0o755)
    for name in ("cc", "c++", f"{target}-g++", "clang++-14", "mpicxx", script):
        assert programs.check(name, "-c", "a.c", env={"SITE": 1}) == "miss", name
        path = shutil.which(name)
        assert programs.check(path, "-c", "a.c", env={"SITE": 1}, launcher=()) == "hit", name
    assert programs.check(script, "-c", "a.c", env={"SITE": 2}) == "miss"
    (tmp_path / "c++").symlink_to(programs.warmjit.program)
    assert programs.check(tmp_path / "c++", "-c", "a.c", launcher=("run", "--")) == "hit"
    for name in ("cc", "clang-14"):
        assert programs.check(name, "-c", "a.c", env={"WARMJIT_SKIP": "host"}) == ""


def test_the_command_starts_a_static_wrapper_that_has_a_drivers_name(programs, tmp_path):
    wrapper = cc("host_compiler.c", tmp_path / "gcc", "-static")
    assert twice(programs, wrapper, "-c", "a.c", launcher=()) == ["miss", "hit"]


def test_a_link_starts_its_own_daemon_and_not_the_one_beside_the_compiler(programs, tmp_path):
    prefix, link = tmp_path / "prefix", tmp_path / "gcc"
    write(prefix / "warmjitd", "#!/bin/sh\nexit 1\n").chmod(0o755)
    cc("host_compiler.c", prefix / "gcc")
    link.symlink_to(programs.warmjit.program)
    programs.warmjit.stop()
    env = {"PATH": f"{prefix}:{os.environ['PATH']}"}
    effects = programs.effects([link, "-c", "a.c"], env=env)
    assert (effects.status, effects.log, programs.warmjit.stats()["compiles"]) == (0, b"", 1)


@BOTH
def test_the_names_of_the_outputs_are_not_in_the_key(programs, compiler):
    write(programs.place / "a.c", "#include <stdio.h>\n" + SOURCE)
    command = (compiler, "-c", "a.c", "-MD", "-MP")
    assert programs.check(*command) == "miss"
    for length in range(1, 70, 9):  # the depfile's lines break elsewhere each time
        assert programs.check(*command, "-o", f"out/{'b' * length}.o") == "hit"
    assert programs.check(*command, "-MQ", "t", "-MFout/x", "-o", "b.obj") == "hit"
    for odd in (("-o", "./b.o"), ("-o", "b $c#.o"), ("-MT", "x y"), ("-o", "plain")):
        assert twice(programs, *command, *odd) == ["miss", "hit"]


@BOTH
def test_a_failure_does_to_an_earlier_output_what_the_compiler_does(programs, compiler):
    write(programs.place / "a.c", "int f(void) { return undeclared; }\n")
    options = {"status": 1, "earlier": [("a.o", "a file"), ("a.d", "a file")]}
    assert twice(programs, compiler, "-c", "a.c", "-MD", **options) == ["miss", "hit"]
    write(programs.place / "a.c", '#include "absent.h"\n')
    twice(programs, compiler, "-c", "a.c", "-MD", **options)
    write(programs.place / "a.c", '__asm__("zork");\n')
    twice(programs, compiler, "-c", "a.c", "-MD", **options)
    programs.check(compiler, "-c", "a.c", "-o", "nowhere/a.o", status=1)


@BOTH
def test_every_input_is_a_dependency(programs, compiler):
    place = programs.place
    write(place / "a.c", '#include <h.h>\nint v = V + W;\n__asm__(".incbin \\"data\\"");\n')
    write(place / "data", "one")
    write(place / "first.h", "#define W 1\n")
    write(place / "options", "-Iout -I.\n")
    command = (compiler, "-c", "a.c", "@options", "-include", "first.h")
    assert twice(programs, *command) == ["miss", "hit"]
    for name, text in [
        ("data", "two"),
        ("first.h", "#define W 2\n"),
        ("h.h", "#define V 7002\n"),
        ("out/h.h", "#define V 7003\n"),
        ("options", "-I. -Iout\n"),
    ]:
        write(place / name, text)
        assert programs.check(*command) == "miss", name
    write(place / "options", "\n")
    for directory in ("out", "."):
        assert programs.check(*command, env={"CPATH": directory}) == "miss"


def test_a_precompiled_header_is_a_dependency(programs):
    command = ("gcc", "-c", "a.c")
    assert programs.check(*command) == "miss"
    for value in (1, 2):
        write(programs.place / "other.h", f"#define V {value}\n")
        run("gcc", "other.h", "-o", "h.h.gch", cwd=programs.place)
        assert programs.check(*command) == "miss"


@BOTH
def test_the_time_is_never_stored(programs, compiler):
    write(programs.place / "a.c", "#define T(a, b) a##b\nconst char *d = T(__DA, TE__);\n")
    assert "hit" not in "".join(twice(programs, compiler, "-c", "a.c"))


@BOTH
def test_debug_information_has_the_working_directory_as_it_is_spelled(programs, compiler):
    (programs.place / "link").symlink_to("out")
    command = (compiler, "-g", "-c", programs.place / "a.c")
    places = [programs.place / name for name in ("", "out", "link", "out")]
    outcomes = [programs.check(*command, cwd=place) for place in places]
    assert outcomes == ["miss", "miss", "miss", "hit"]


UNCACHED = """-march=native|-mtune=native|-fprofile-use|-g -gsplit-dwarf|-fstack-usage|-save-temps
|-Wp,-MD,x.d|-Wa,-W|-Xpreprocessor -DA|-fmodules|-o -|-MD -MF -|-MD -MT a -MT b|a.c|-D @x
|-fplugin=absent.so|-specs=absent|-fzork"""


def test_an_option_that_is_not_known_to_be_safe_runs_the_real_compiler(programs):
    for options in UNCACHED.split("|"):
        command = ("gcc", "-c", *options.split(), "a.c")
        assert programs.check(*command, status=None) == "bypass", options
    for options in ("-flto", "--coverage", "-x c-header"):  # these differ from run to run
        assert programs.served("gcc", "-c", *options.split(), "a.c")[1] == "bypass", options
    shutil.copy(programs.place / "a.c", programs.place / ".hidden")
    assert programs.check("gcc", "-c", "-x", "c", ".hidden") == "bypass"
    assert programs.check("gcc", "-c", "a.c", "-x", "c++") == "bypass"
    assert programs.check("gcc", "-c", "a.c", env={"DEPENDENCIES_OUTPUT": "x.d"}) == "bypass"
    override = {"CCC_OVERRIDE_OPTIONS": "+-march=native"}
    assert programs.check("clang-14", "-c", "a.c", env=override) == "bypass"
    for query in ("--version", "-E a.c", "-S a.c", "-c -M a.c", "-shared a.c"):
        assert programs.check("gcc", *query.split()) == ""


def test_a_native_target_that_is_not_on_the_command_line_is_not_cached(programs, tmp_path):
    clang = os.path.realpath(shutil.which("clang-14"))
    wrapping = (f'-DREAL_PTXAS="{clang}"', '-DEXTRA_OPTION="-march=native"')
    wrapper = cc("ptxas_wrapper.c", tmp_path / "clang", *wrapping)
    assert twice(programs, wrapper, "-c", "a.c") == ["handed back"] * 2
    assert "this machine's processor" in programs.warmjit.reason()

    (tmp_path / "site").mkdir()
    name = run(clang, "-dumpmachine").strip() + "-clang"
    shutil.copy(clang, tmp_path / "site" / name)
    write(tmp_path / "site" / f"{name}.cfg", "-march=native\n")
    assert programs.check(tmp_path / "site" / name, "-c", "a.c") == "miss, bypass"
    assert ".cfg" in programs.warmjit.reason()


def test_a_profile_that_a_specs_file_asks_for_is_used(programs):
    loop = "for (int i = 0; i < 999; i++) if (i % 99 == c) s += i * 3; else s--;"
    write(programs.place / "a.c", f"volatile int s;\nint main(int c) {{ {loop} }}\n")
    script = "gcc -O2 -fprofile-arcs -c a.c && gcc -fprofile-arcs a.o && ./a.out && rm a.o"
    run("sh", "-c", script, cwd=programs.place)
    write(programs.place / "out/specs", "*cc1:\n+ -fbranch-probabilities -Wno-missing-profile\n")
    assert programs.check("gcc", "-Bout/", "-O2", "-c", "a.c") == "handed back"
    assert "a profile" in programs.warmjit.reason()


def test_an_output_over_the_file_size_limit_gets_the_compilers_own_error(programs):
    write(programs.place / "a.c", "char large[1 << 20] = {1};\n")
    assert programs.check("gcc", "-c", "a.c") == "miss"
    limited = ("sh", "-c", "ulimit -c 0; ulimit -f 100; gcc -c a.c")
    assert programs.check(*limited, status=None) == "hit, bypass"
    assert b"File size limit exceeded" in programs.last.log


def test_a_command_with_closed_standard_error_runs_the_real_compiler(programs):
    write(programs.place / "a.c", "void f(void) { int unused; }\n")
    assert programs.check("sh", "-c", "gcc -Wall -c a.c 2>&-", status=None) == "bypass"


def test_a_program_that_only_has_a_drivers_name_is_not_taken_for_a_compile(programs, tmp_path):
    shutil.copy(shutil.which("true"), tmp_path / "gcc")
    assert programs.check(tmp_path / "gcc", "-c", "a.c") == "miss, bypass"
    assert "has not written all of its outputs" in programs.warmjit.reason()
    wrapper = cc("host_compiler.c", tmp_path / "g++")
    assert twice(programs, wrapper, "-c", "a.c") == ["miss", "hit"]


def test_nothing_is_printed_when_the_daemon_cannot_start(programs, tmp_path):
    broken = {"WARMJIT_BINDIR": tmp_path, "WARMJIT_DIR": tmp_path / "other", "WARMJIT_STRICT": 0}
    command = ("gcc", "-c", "a.c")
    served = programs.effects([programs.warmjit.program, *command], env=broken)
    assert served == programs.effects(command)


@BOTH
def test_a_moved_tree_gets_a_hit_with_its_own_paths(programs, compiler):
    def compile_in(name, text):
        tree = programs.place / name
        write(tree / "a.c", text)
        for header in ("h.h", "another header.h"):
            write(tree / "include" / header, "#define V 1\n")
        command = (compiler, "-MD", f"-I{tree}/include", "-c", tree / "a.c", "-o", "b.o")
        return programs.check(*command, cwd=tree, env={"WARMJIT_BASE_DIRS": tree})

    text = '#include <stdio.h>\n#include "another header.h"\n#warning here\n' + SOURCE
    assert [compile_in(name, text) for name in ("a", "a much longer name")] == ["miss", "hit"]
    text += "const char *where = __FILE__;\n"
    assert [compile_in(name, text) for name in "aba"] == ["miss", "miss", "hit"]


def test_a_result_travels(programs, node):
    programs.check_elsewhere(node, ("g++", "-O2", "-MMD", "-c", "a.c"))


def test_cmake_configures_and_builds_as_it_does_alone(programs):
    lists = """cmake_minimum_required(VERSION 3.16)
        project(p C)
        include(CheckCCompilerFlag)
        include(CheckIncludeFile)
        check_c_compiler_flag(-Wzork ZORK)
        check_include_file(absent.h ABSENT)
        check_include_file(stdio.h STDIO)
        add_library(a SHARED a.c)
        target_compile_definitions(a PRIVATE "FOUND=${ZORK}_${ABSENT}_${STDIO}")
    """
    write(programs.place / "CMakeLists.txt", lists)
    script = "cmake -G Ninja -B out . >/dev/null && ninja -v -C out && ninja -C out -t deps"
    script += "| grep -v mtime && cksum out/liba.so && rm -r out/*  out/.ninja*"
    said = [
        subprocess.run(
            [*launcher, "sh", "-c", script],
            cwd=programs.place,
            env=programs.warmjit.env,
            capture_output=True,
            check=True,
        ).stdout
        for launcher in ((), (programs.warmjit.program, "run"))
    ]
    assert said[0] == said[1] and b"-DFOUND=__1" in said[0]
    assert programs.warmjit.stats()["compiles"] > 1


def test_a_compile_that_reads_its_own_output_is_left_to_the_compiler(programs):
    write(programs.place / "a.c", '#include "h.h"\n')
    (programs.place / "link").symlink_to("a.o")
    options = {"earlier": [("a.o", "a file"), ("b.d", "a file")], "status": None}
    for name in ("a.o", "link"):
        write(programs.place / "h.h", f'asm(".incbin \\"{name}\\"");\n')
        assert programs.check("gcc", "-c", "a.c", "-o", "ba.o", **options) == "miss"
        assert programs.check("gcc", "-c", "a.c", "-o", "a.o", **options) == "hit, bypass"
    write(programs.place / "h.h", 'asm(".incbin \\"b.d\\"");\n')
    for earlier in ([("b.d", "a file")], []):
        command = ("gcc", "-c", "a.c", "-MD", "-o", "b.o")
        assert programs.check(*command, earlier=earlier) == "miss, bypass"


def test_a_depfile_that_is_a_stream_is_left_to_the_compiler(programs):
    write(programs.place / "a.c", "#warning first\n" + SOURCE)
    programs.check("sh", "-c", "clang-14 -c a.c -MD -MF /dev/stdout 2>&1")


@BOTH
def test_messages_on_a_terminal_are_the_compilers_own(programs, compiler):
    def messages(*launcher):
        reader, terminal = pty.openpty()
        command = (*launcher, compiler, "-c", "a.c")
        env = programs.warmjit.env | {"TERM": "xterm"}
        subprocess.run(command, cwd=programs.place, env=env, stderr=terminal, check=True)
        text = os.read(reader, 4096)
        os.close(reader)
        os.close(terminal)
        return text

    write(programs.place / "a.c", "#warning coloured\n")
    expected = messages()
    assert b"\x1b[" in expected and messages(programs.warmjit.program, "run", "--") == expected
