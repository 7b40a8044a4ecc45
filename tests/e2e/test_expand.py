"""`warmjit expand`, and the hint that goes with an undefined name."""

import ctypes
import os
import platform
import re
import shutil
import struct
import subprocess

import pytest
from changes import CHANGES
from conftest import RELEASES
from harness import ROOT, Warmjit, cc, kernel, write
from nvrtc import Request

EXAMPLE = ROOT / "examples/expand"
# To GCC, two headers with the same bytes and mtime are the same file, whether links or copies.
ABOUT_PRAGMA_ONCE = {"a_link_becomes_a_copy", "a_copy_becomes_a_link"}


@pytest.fixture(scope="module")
def tools(build, tmp_path_factory, installed):
    instance = Warmjit(build, tmp_path_factory.mktemp("expand"), installed.path, SNAPSHOT_SIZE=0)
    yield instance
    instance.close()


def code(text):
    return " ".join(re.sub(r"(?m)^#line .*", "", text).split())


def test_the_example(tools, arch):
    def run(command, *arguments, **options):
        return tools.run(command, "kernel.cu", *arch, *arguments, cwd=EXAMPLE, **options)

    log = run("compile", status=1).stderr
    assert "my_lib.cuh:4-9: #ifdef MY_LIB_ENABLED" in log
    assert 'try -DMY_LIB_ENABLED, which brings in "my_lib_square_float"' in log
    assert run("compile", "-DMY_LIB_ENABLED").stderr == ""
    assert run("expand", "--skipped").stdout.endswith("my_lib.cuh:4-9: #ifdef MY_LIB_ENABLED\n")
    assert run("expand", "--skipped", "-DMY_LIB_ENABLED").stdout == ""
    text = run("expand", "-DMY_LIB_ENABLED").stdout
    assert "float my_lib_square_float(float x)" in text and "MY_LIB_FUNCTION" not in text
    assert len(text) < 600  # nothing of the compiler's own header


def test_the_hint_tries_each_macro_and_blames_no_wrong_one(tools):
    source = (
        "#ifdef OTHER\nint other;\n#endif\n"
        "#if defined(A) && LEVEL >= 2\n#define VALUE 1\n#endif\n"
        "__global__ void k(int *p) { *p = NAME; }\n"
    )

    def log(text):
        arguments = ("compile", "-", "--arch", "sm_90", "--emit", "ptx")
        return tools.run(*arguments, stdin=text.encode(), status=1).stderr

    assert "try -DA -DLEVEL=2, which" in log(source.replace("NAME", "VALUE"))
    typo = log(source.replace("NAME", "typo"))
    assert "-:1-3: #ifdef OTHER  (kept by -DOTHER)" in typo and "try" not in typo
    assert "warmjit:" not in log(source.replace("NAME", "1 +"))
    assert "warmjit:" not in log(kernel("typo", "#define X").source)


@pytest.fixture(scope="module")
def names_in_nvrtc(releases):
    """The macro names in all releases: a release may define a name without holding it as text."""
    pattern = re.compile(rb"__(?:CUDA|cpp_|NVCC|NVRTC|EDG|STDC|USE_)\w*")
    files = [path for name in RELEASES for path in (releases(name).path, releases(name).builtins)]
    return {name.decode() for path in files for name in pattern.findall(path.read_bytes())}


def test_the_predefined_macros_are_nvrtcs_own(tools, nvrtc, installed, names_in_nvrtc):
    """Checks each name that NVRTC's libraries hold, and some that only the host's compiler has."""
    names = set(names_in_nvrtc)
    names |= {"__cplusplus", "__LP64__", "NULL", "__GNUC__", "__x86_64__", "linux", "_GNU_SOURCE"}
    names -= {"__CUDACC_VER__", "__CUDART_API_PTDS", "__CUDART_API_PTSZ"}  # withdrawn, or internal
    prologue = "#define T(...) #__VA_ARGS__\n#define S(...) T(__VA_ARGS__)\n"

    def probe(line):
        return prologue + "".join(f"#ifdef {n}\n{line.format(n)}\n#endif\n" for n in sorted(names))

    newest = ("-arch=sm_90a", "-std=c++20") if nvrtc.version >= (12, 0) else ("-arch=sm_90",)
    choices = [(*newest, "--use_fast_math", "-G", "-rdc=true")]
    choices += [("-arch=compute_75", "-std=c++14"), ("-arch=sm_100f",)] * (nvrtc is installed)
    for options in choices:
        log = nvrtc.compile(Request(probe('#pragma message("{0}=" S({0}))'), options)).log
        expected = dict(re.findall(r'message: "(\w+)=(.*)"', log.decode()))
        source, env = probe('"{0}" S({0})').encode(), {"WARMJIT_NVRTC": str(nvrtc.path)}
        text = tools.run("expand", "-", "--", *options, stdin=source, env=env).stdout
        assert dict(re.findall(r'(?m)^"(\w+)" "(.*)"', text)) == expected
        assert len(expected) > (40 if nvrtc.version >= (12, 0) else 30)


def test_headers_are_found_where_nvrtc_finds_them(tools, installed, tmp_path):
    for path in ("src/a.h", "src/b.h", "src/c.h", "inc/a.h", "inc/b.h", "b.h", "up.h", "pre.h"):
        write(tmp_path / path, f'#pragma message "{path}"\n')
    write(tmp_path / "other/nested.h", '#include "b.h"\n')
    write(tmp_path / "memory", '#pragma message "memory"\n')
    names = ("c.h", "/absolute/d.h", "../../e.h")
    includes = ('"a.h"', "<a.h>", "<nested.h>", '"../up.h"', *(f'"{name}"' for name in names))
    source = "".join(f"#include {name}\n" for name in includes)
    write(tmp_path / "src/k.cu", source)
    options = ("-Iinc", "--include-path=other", "--pre-include", "pre.h")
    headers = tuple((name, '#pragma message "memory"\n') for name in names)
    request = Request(source, options, "src/k.cu", headers, cwd=tmp_path)
    expected = re.findall(r'message: "(.*)"', installed.compile(request).log.decode())
    arguments = (*(f"--header={name}=memory" for name in names), "--", *options)
    text = tools.run("expand", "src/k.cu", *arguments, cwd=tmp_path).stdout
    assert re.findall(r'message "(.*)"', text) == expected and len(expected) == 8
    assert '#line 1 "src/a.h"' in text and '#line 1 "/absolute/d.h"' in text


def test_lines_and_names_are_the_users(tools, arch, tmp_path):
    source = (
        '#include "a.h"\n/* a\ncomment */\nint i = __LINE__;\n' + "\n" * 20 + "int j = nothing;\n"
    )
    write(tmp_path / 'd "é"/k.cu', source.replace("int ", "__device__ int "))
    write(tmp_path / 'd "é"/a.h', "__device__ const char *name = __FILE__;\n")
    tools.run("expand", 'd "é"/k.cu', *arch, "-o", "out.cu", cwd=tmp_path)
    text = (tmp_path / "out.cu").read_text()
    assert "i = 4;" in text and not re.search("/tmp|/proc|comgr", text)
    log = tools.run("compile", "out.cu", *arch, cwd=tmp_path, status=1).stderr
    assert re.search(r'd "é"/k.cu[(:]25', log)


def test_a_raw_string_moves_no_line(tools, arch, tmp_path):
    source = (
        'auto s = R"(\n\n\n\n)"; int on_5;\nint on_6;\n#ifdef OFF\nint a;\nint b;\nint c;\n#endif\n'
    )
    write(tmp_path / "k.cu", source + "int on_12;\n")
    line, found = 0, {}
    for text in tools.run("expand", "k.cu", *arch, cwd=tmp_path).stdout.splitlines():
        line = int(text.split()[1]) - 1 if text.startswith("#line") else line + 1
        found |= dict.fromkeys(re.findall(r"on_\d+", text), line)
    assert found == {"on_5": 5, "on_6": 6, "on_12": 12}
    skipped = tools.run("expand", "k.cu", "--skipped", *arch, cwd=tmp_path).stdout
    assert skipped == "k.cu:7-11: #ifdef OFF\n"


def test_the_toolkits_headers_are_shown_only_if_asked_for(tools, toolkit):
    source = b"""#include <cuda_fp16.h>
#include <math_constants.h>
__global__ void k(__half *x) { *x = CUDART_PI_F; }
"""
    arguments = ("expand", "-", "--arch", "sm_90", f"-I{toolkit}/include")
    own = tools.run(*arguments, stdin=source).stdout
    assert code(own).startswith("#include <cuda_fp16.h> #include <math_constants.h> __global__")
    assert "3.14159" in own
    assert tools.run(*arguments, "--skipped", stdin=source).stdout == ""
    whole = tools.run(*arguments, "--all", stdin=source).stdout
    assert "__half2float" in whole and "#include" not in whole
    tools.run("compile", "-", "--arch", "sm_90", stdin=whole.encode())


def test_skipped_regions_are_those_never_taken(tools, arch, tmp_path):
    header = """#if ROUND == 1
#elif ROUND == 2
#else
#endif
#if __has_include("twice.h")
int found;
#endif
"""
    source = """#define ROUND 1
#include "sub/twice.h"
#undef ROUND
#define ROUND 2
#include "sub/twice.h"
#define NOTHING()
#ifdef GIVEN /* taken, and prints nothing */
NOTHING()
#  if defined(A) && \\
      B > 1 // why
#    ifdef NEVER_REACHED
#    endif
#  endif
#endif
const char *text = R"(
#ifdef IN_A_STRING
)";
#line 100 "generated.cu"
#ifndef GIVEN
int i;
#endif
#undef GIVEN
#ifdef GIVEN
#endif
"""
    write(tmp_path / "sub/twice.h", header)
    write(tmp_path / "k.cu", source)
    text = tools.run("expand", "k.cu", *arch, "-DGIVEN", "--skipped", cwd=tmp_path).stdout
    assert text.replace("./", "").splitlines() == [
        "k.cu:9-13: #if defined(A) && B > 1",
        "generated.cu:100-102: #ifndef GIVEN",
        "generated.cu:104-105: #ifdef GIVEN",
        "sub/twice.h:3-4: #else of #if ROUND == 1",
    ]


def expand_twice(tools, *arguments, **options):
    """Returns the expanded code. The first run must be a miss, and the second a hit."""
    before = tools.stats()
    first, second = (tools.run("expand", *arguments, **options).stdout for _ in range(2))
    after = tools.stats()
    assert [after[count] - before[count] for count in ("compiles", "hits")] == [1, 1]
    assert first == second
    return code(first)


@pytest.mark.parametrize("name", sorted(CHANGES.keys() - ABOUT_PRAGMA_ONCE))
def test_a_change_is_seen(tools, tmp_path, name):
    steps = CHANGES[name](tmp_path)
    source = f"#include <top.h>\n{name} V\n".encode()
    for value in (1, 2):
        next(steps, None)
        text = expand_twice(tools, "-", "-Iearly", "-Ilate", stdin=source, cwd=tmp_path)
        assert text == f"{name} {value}"


def test_equal_headers_that_cease_to_share_an_mtime_are_seen(tools, tmp_path):
    for name in ("first.h", "second.h"):
        os.utime(write(tmp_path / name, "#pragma once\nint once;\n"), (1e9, 1e9))
    write(tmp_path / "k.cu", '#include "first.h"\n#include "second.h"\n')
    assert expand_twice(tools, "k.cu", cwd=tmp_path) == "int once;"
    os.utime(tmp_path / "second.h", (2e9, 2e9))
    assert expand_twice(tools, "k.cu", cwd=tmp_path) == "int once; int once;"


def test_a_header_that_appears_beside_the_source_is_seen(tools, arch, tmp_path):
    write(tmp_path / "src/k.cu", '#if __has_include("v.h")\n#include "v.h"\n#endif\nV\n')
    for value in ("V", "1", "2"):
        assert expand_twice(tools, "src/k.cu", *arch, cwd=tmp_path) == value
        write(tmp_path / "src/v.h", f"#define V {1 if value == 'V' else 2}\n")


def test_an_entry_outlives_the_daemon_and_its_scratch_directory(tools, tmp_path):
    write(tmp_path / "src/k.cu", '#define NAME "v.h"\n#include NAME\n#include <m.h>\nV M FLAG\n')
    write(tmp_path / "src/v.h", "#define V 1\n")
    write(tmp_path / "memory", "#define M 2\n")
    arguments = ("src/k.cu", "--header=m.h=memory")
    options = {"cwd": tmp_path, "env": {"NVRTC_APPEND_FLAGS": "-DFLAG=3"}}
    assert expand_twice(tools, *arguments, **options) == "1 2 3"
    tools.stop()
    hits = tools.stats()["hits"]
    assert code(tools.run("expand", *arguments, **options).stdout) == "1 2 3"
    assert tools.stats()["hits"] == hits + 1


def test_the_preprocessor_is_in_the_manifest_and_its_lack_is_an_error(warmjit, tmp_path):
    warmjit.env["PATH"] = str(tmp_path / "bin")
    log = warmjit.run("expand", "-", stdin=b"V", status=3).stderr
    assert "need the host's cpp, which is not on the PATH" in log
    for value in "12":
        script = f'#!/bin/sh\nexec {shutil.which("cpp")} -DV={value} "$@"\n'
        write(tmp_path / "bin/cpp", script).chmod(0o755)
        assert expand_twice(warmjit, "-", stdin=b"V") == value
    write(tmp_path / "bin/cpp", "#!/bin/sh\necho no cc1plus >&2; exit 1\n")
    log = warmjit.run("expand", "-", stdin=b"V", status=3).stderr
    assert "cannot preprocess C++ (no cc1plus)" in log
    proper = subprocess.check_output(["cpp", "-print-prog-name=cc1plus"], text=True).strip()
    shutil.copy(proper, tmp_path / "bin/cc1plus")
    script = f'#!/bin/sh\nexec {shutil.which("cpp")} -B{tmp_path}/bin/ "$@"\n'
    write(tmp_path / "bin/cpp", script).chmod(0o755)
    assert expand_twice(warmjit, "-", stdin=b"V") == "V"
    with (tmp_path / "bin/cc1plus").open("ab") as program:
        program.write(b"another release")
    assert expand_twice(warmjit, "-", stdin=b"V") == "V" and "cc1plus" in warmjit.reason()


def forbid_ptrace():
    """Makes ptrace fail in this process and its children, as a container's seccomp profile may."""
    number = {"x86_64": 101, "aarch64": 117}[platform.machine()]
    steps = [(0x20, 0, 0, 0), (0x15, 0, 1, number), (0x06, 0, 0, 0x50001), (0x06, 0, 0, 0x7FFF0000)]
    program = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
    libc, no_new_privileges, set_seccomp = ctypes.CDLL(None), 38, 22
    assert libc.prctl(no_new_privileges, 1, 0, 0, 0) == 0
    assert libc.prctl(set_seccomp, 2, struct.pack("HP", len(steps), ctypes.addressof(program))) == 0


def test_results_are_stored_where_ptrace_is_forbidden(warmjit, tmp_path):
    warmjit.env["ASAN_OPTIONS"] += ":detect_leaks=0"  # the leak check needs ptrace
    warmjit.run("start", preexec_fn=forbid_ptrace)
    for value in "12":
        write(tmp_path / "v.h", value)
        assert expand_twice(warmjit, "-", stdin=b'#include "v.h"') == value


@pytest.mark.parametrize("static_program", ["cpp", "child of cpp"])
def test_nothing_is_stored_where_the_tracer_cannot_see(warmjit, tmp_path, static_program):
    """The tracer cannot be preloaded into a static program. This program only runs g++."""
    static = cc("host_compiler.c", tmp_path / "static", "-static")
    first = write(tmp_path / "bin/cpp", f'#!/bin/sh\n{static} "$@"\n')
    first.chmod(0o755)
    if static_program == "cpp":
        shutil.copy(static, first)
    write(tmp_path / "bin/g++", f'#!/bin/sh\nexec {shutil.which("cpp")} "$@"\n').chmod(0o755)
    warmjit.env["PATH"] = f"{first.parent}:{os.environ['PATH']}"
    for value in "12":
        write(tmp_path / "v.h", value)
        run = warmjit.run("expand", "-", stdin=b'#include "v.h"')
        assert code(run.stdout) == value
        assert re.search("handed back: .* cannot be traced", warmjit.reason())
    assert warmjit.stats()["entries"] == 0


def test_a_link_that_comes_to_lead_to_another_gcc_is_seen(warmjit, tmp_path):
    """Both drivers have the same bytes, and each finds the cc1plus of its own installation."""
    cc1plus = subprocess.check_output(["cpp", "-print-prog-name=cc1plus"], text=True).strip()
    driver = os.path.realpath(shutil.which("cpp"))
    below_prefix = os.path.relpath(cc1plus, os.path.dirname(os.path.dirname(driver)))
    for value in "12":
        script = f'#!/bin/sh\nexec {cc1plus} -DV={value} "$@"\n'
        write(tmp_path / value / below_prefix, script).chmod(0o755)
        (tmp_path / value / "bin").mkdir()
        shutil.copy(driver, tmp_path / value / "bin/cpp")
    link = tmp_path / "bin/cpp"
    link.parent.mkdir()
    warmjit.env["PATH"] = str(link.parent)
    for value in "12":
        link.unlink(missing_ok=True)
        link.symlink_to(tmp_path / value / "bin/cpp")
        assert expand_twice(warmjit, "-", stdin=b"V") == value


def test_a_preprocessor_that_cannot_start_is_an_error(warmjit, tmp_path):
    write(tmp_path / "bin/cpp", f"#!{tmp_path}/no-such-shell\n").chmod(0o755)
    warmjit.env["PATH"] = str(tmp_path / "bin")
    run = warmjit.run("expand", "-", stdin=b"V", status=3)
    assert f"cannot run {tmp_path}/bin/cpp" in run.stderr and run.stdout == ""


def test_it_works_without_a_daemon_and_on_nothing(tools, arch):
    env = {"WARMJIT_DISABLE": "1"}
    assert code(tools.run("expand", "-", *arch, "-DV=7", stdin=b"V", env=env).stdout) == "7"
    assert tools.run("expand", "-", *arch, stdin=b"").stdout == ""


@pytest.mark.parametrize(
    ("source", "arguments", "status", "words"),
    [
        ('\n#include "gone.h"\n', "--arch sm_90", 1, "k.cu:2:10: fatal error: gone.h"),
        ("\n\n#if 1\n", "--skipped", 1, "k.cu:3: error: unterminated #if"),
        ("", "--arch sm_11", 2, "unknown target sm_11"),
        ("", "-- --nonsense", 2, "--nonsense"),
        ("", "k.cu", 2, "only one FILE"),
        ("", "-o k.cu", 2, "would overwrite"),
    ],
)
def test_failures_name_their_cause(tools, tmp_path, source, arguments, status, words):
    write(tmp_path / "k.cu", source)
    run = tools.run("expand", "k.cu", *arguments.split(), status=status, cwd=tmp_path)
    assert words in run.stderr and run.stdout == "" and "/tmp" not in run.stderr
