"""Tests compiling with hiprtc and linking with comgr."""

import os
import re
import signal
from dataclasses import replace
from pathlib import Path

import pytest
from changes import CHANGES
from elf import EM_AMDGPU, Elf
from harness import Warmjit, await_exit, kernel, sibling, until, write
from hiprtc import compile_directly, without_chance
from nvrtc import Request
from wire import socket_path

GFX90A = ("--offload-arch=gfx90a",)
MACHINES = {"gfx90a": 0x3F, "gfx942": 0x4C, "gfx1100": 0x41}
XNACK, XNACK_OFF = 0x300, 0x200
SOURCE = """#include <disk.h>
#include "memory.h"
template <class T> __global__ void scale(T *x) { x[threadIdx.x] *= ON_DISK + IN_MEMORY; }
"""
ENTRY = """extern "C" __device__ float f(float);
extern "C" __global__ void apply(float *x) { *x = f(*x); }
"""
FUNCTION = 'extern "C" __device__ float f(float x) { return x * 12345.0f; }\n'


@pytest.fixture(scope="module")
def hip(build, tmp_path_factory, hiprtc):
    instance = Warmjit(build, tmp_path_factory.mktemp("hip"), hiprtc, JOBS=2)
    yield instance
    instance.close()


def program(directory, *options):
    write(directory / "inc/disk.h", "#define ON_DISK 700.0f\n")
    headers = (("memory.h", "#define IN_MEMORY 77.0f\n"),)
    return Request(SOURCE, (*options, "-Iinc"), "k.hip", headers, ("scale<float>",), directory)


def scratch(warmjit):
    return Path(socket_path(warmjit.cache)).with_suffix(".tmp")


@pytest.mark.parametrize("target", [*MACHINES, "gfx90a:xnack-"])
def test_code_objects_are_hiprtcs_own(hip, hiprtc, tmp_path, target):
    request = program(tmp_path, f"--offload-arch={target}", "-cuid=given")
    expected = compile_directly(hiprtc, request)
    for cache in ("miss", "hit"):
        answer = hip.compile(request)
        assert (answer.cache, answer) == (cache, expected)
    elf = Elf.parse(answer.outputs["hsaco"])
    assert (elf.machine, elf.flags & 0xFF) == (EM_AMDGPU, MACHINES[target.partition(":")[0]])
    assert (elf.flags & XNACK == XNACK_OFF) == ("xnack-" in target)
    assert answer.lowered[0].decode() in elf.defined and elf.holds(777.0)

    assert hip.warm_snapshot(request) == expected


@pytest.mark.parametrize("options", [[], ["-fgpu-rdc"], ["-g"]], ids=str)
def test_the_same_request_gives_the_same_bytes(hip, tmp_path, options):
    source = "__global__ void k(const char **p) { *p = __FILE__; }\n"
    request = Request(source, (*GFX90A, *options), None, cwd=tmp_path)
    hip.stop()
    first = hip.compile(request)
    assert list(first.outputs) == ["bitcode" if "-fgpu-rdc" in options else "hsaco"]
    hip.stop()
    hip.ask("clear")
    assert hip.compile(request) == first
    hip.compile(sibling(request, "second"))
    hip.await_tests()
    hip.ask("gc", {"max_size": 0})
    again = hip.compile(request) if options else hip.compile_resumed(request)
    assert (again.cache, again) == ("miss", first)


def test_the_same_bytes_without_a_daemon(hip, tmp_path):
    write(tmp_path / "f.hip", FUNCTION)
    for disable in "01":
        arguments = ("f.hip", "--arch", "gfx90a", "--emit", "bitcode", "-o", disable)
        hip.run("compile", *arguments, cwd=tmp_path, env={"WARMJIT_DISABLE": disable})
    assert (tmp_path / "0").read_bytes() == (tmp_path / "1").read_bytes()


@pytest.mark.parametrize("value", ["1; int unused = 1 / 0", "undefined", "__shfl(1)"])
def test_logs_are_hiprtcs_own_from_a_snapshot_too(hip, hiprtc, value):
    request = kernel(value, options=(*GFX90A, "-cuid=logs"))
    hip.compile(kernel(1, options=request.options))
    hip.compile(kernel(2, options=request.options))
    answer = hip.compile(request)
    answer.log = without_chance(answer.log)
    assert answer == compile_directly(hiprtc, request) and b"k.cu:2:" in answer.log


def test_the_built_in_weak_functions_keep_their_order(hip, hiprtc):
    prefix = 'extern "C" __device__ void __cxa_pure_virtual();\n'
    value = "(long)&__cxa_pure_virtual + (long)&__assert_fail"
    request = kernel(value, prefix, options=(*GFX90A, "-cuid=weak"))
    hip.warm_snapshot(kernel(1, options=request.options))
    expected = compile_directly(hiprtc, request)
    assert expected.status == 0 and hip.compile(request) == expected


@pytest.mark.parametrize("name", CHANGES)
def test_a_change_is_seen(hip, tmp_path, name):
    steps = CHANGES[name](tmp_path)
    next(steps)
    source = f"#include <top.h>\n__global__ void {name}(float *x) {{ *x *= 7000.0f + V; }}\n"
    request = Request(source, (*GFX90A, "-Iearly", "-Ilate"), cwd=tmp_path)
    for value in (7001.0, 7002.0):
        answer = hip.compile(request)
        assert answer.cache == "miss" and Elf.parse(answer.outputs["hsaco"]).holds(value)
        assert hip.compile(request).cache == "hit"
        next(steps, None)


def test_a_header_in_the_directory_replaces_the_built_in_one(hip, tmp_path):
    request = kernel(1, options=(*GFX90A, "-DREPLACED"), cwd=tmp_path)
    hip.warm_snapshot(request)
    hip.compile(request)
    write(tmp_path / "hiprtc_runtime.h", "#error replaced\n")
    assert b"replaced" in hip.compile(request).log


def test_the_compilers_variables_reach_it_and_the_key(hip, tmp_path):
    write(tmp_path / "k.hip", "#include <v.h>\n__global__ void k(float *x) { *x *= A + B; }\n")
    write(tmp_path / "one/v.h", "#define B 100.0f\n")
    write(tmp_path / "two/v.h", "#define B 200.0f\n")
    for a, directory, device, cache, value in [
        (1, "one", "0", "miss", 101.0),
        (2, "one", "0", "miss", 102.0),
        (2, "two", "0", "miss", 202.0),
        (2, "two", "1", "hit", 202.0),
    ]:
        env = {"HIPRTC_COMPILE_OPTIONS_APPEND": f"-DA={a}", "CPATH": directory}
        env["HIP_VISIBLE_DEVICES"] = device
        report = hip.json(
            "compile", "k.hip", "--arch", "gfx90a", "-o", "out", cwd=tmp_path, env=env
        )
        assert report["cache"] == cache and Elf.parse((tmp_path / "out").read_bytes()).holds(value)


def test_the_cli_finds_headers_beside_the_file(hip, tmp_path):
    write(tmp_path / "src/k.hip", '#include "beside.h"\n')
    write(tmp_path / "src/beside.h", kernel(1).source)
    hip.run("compile", "src/k.hip", "--arch", "gfx90a", cwd=tmp_path)


@pytest.mark.parametrize(
    ("target", "words"),
    [
        ("gfx999", "unknown target gfx999; this hiprtc knows gfx600"),
        ("gfx999", "gfx90a, "),
        ("gfx1100:xnack-", "gfx1100 has no such feature"),
        ("gfx90a:xnack", "lacks its + or -"),
    ],
)
def test_an_unknown_target_is_one_line_and_no_crash(hip, target, words):
    lost = hip.stats()["lost_jobs"]
    for command, file in (("compile", "-"), ("link", "-")):
        log = hip.run(command, file, "--arch", target, stdin=b"//", status=2).stderr
        assert words in log and log.count("\n") == 1
    assert hip.stats()["lost_jobs"] == lost
    assert hip.compile(kernel(1, options=())).status != 0  # no target at all


def test_hiprtc_without_comgr_is_one_line(hip, hiprtc, tmp_path):
    """The copy asks for a release of comgr that does not exist, as the system may have comgr."""
    code = re.sub(rb"(libamd_comgr\.so\.)\d", rb"\g<1>9", hiprtc.read_bytes())
    (tmp_path / hiprtc.name).write_bytes(code)
    for needed in ("libnuma.so.1", "libstdc++.so.6", "libgcc_s.so.1"):
        (tmp_path / needed).symlink_to(hiprtc.with_name(needed))
    env = {"WARMJIT_HIPRTC": str(tmp_path), "LD_LIBRARY_PATH": ""}
    log = hip.run("compile", "-", "--arch", "gfx90a", stdin=b"//", status=3, env=env).stderr
    assert "cannot load hiprtc: libamd_comgr" in log and log.count("\n") == 1


def test_names_cannot_write_outside_the_job(hip, tmp_path):
    escape = "../" * 30 + str(tmp_path / "escaped.h").lstrip("/")
    headers = (
        (escape, "#define V 1\n"),
        (str(tmp_path / "absolute.h"), "//\n"),
        ("../../up.h", "//"),
    )
    request = kernel("V", f'#include "{escape}"', options=GFX90A, headers=headers)
    assert hip.compile(request).status == 0
    assert hip.compile(replace(request, name=escape + "ip", headers=(), source="//")).status == 0
    assert hip.compile(replace(request, name="../" * 99 + "k.hip")).status != 0
    assert not list(tmp_path.iterdir())
    until(lambda: not list(scratch(hip).glob("*/job-*")))
    assert not list(scratch(hip).glob("*/*.h"))


def jobs_of(hip):
    """Returns the pids of the running compiles that have written their source file."""
    try:
        return [int(path.parents[2].name[4:]) for path in scratch(hip).glob("*/job-*/*/input/*.cu")]
    except FileNotFoundError:
        return []


def test_two_compile_at_once_and_a_crash_leaves_no_files(hip, tmp_path):
    """Each compile blocks on a header that is a named pipe, until the test replaces the pipe."""
    pipes = [tmp_path / f"{i}.h" for i in range(2)]
    for pipe in pipes:
        os.mkfifo(pipe)
    requests = [
        kernel(1, f'#include "{pipe}"', options=(*GFX90A, f"-DP{pipe.stem}")) for pipe in pipes
    ]
    with hip.send(requests[0]) as first, hip.send(requests[1]) as second:
        pids = until(lambda: len(jobs := jobs_of(hip)) == 2 and jobs)
        for pipe in pipes:
            write(pipe.with_suffix(""), "").replace(pipe)
        for pid in pids:
            os.kill(pid, signal.SIGKILL)
            await_exit(pid)
        assert first.answer().status == second.answer().status == 0
    until(lambda: not list(scratch(hip).glob("*/job-*")))


def test_cuda_and_hip_share_a_daemon(warmjit, hiprtc, tmp_path):
    warmjit.set(HIPRTC=hiprtc)
    write(tmp_path / "k.cu", kernel(1).source)
    clients = [
        warmjit.spawn("compile", "k.cu", "--arch", a, "-o", a) for a in ("sm_90", "gfx90a") * 4
    ]
    assert [client.communicate()[1] for client in clients] == [b""] * 8
    assert sorted(w["compiler"].split()[0] for w in warmjit.status()["workers"]) == [
        b"NVRTC",
        b"hiprtc",
    ]
    assert warmjit.stats()["compiles"] == 2
    assert Elf.parse((tmp_path / "gfx90a").read_bytes()).machine == EM_AMDGPU
    assert "FAIL" not in warmjit.run("doctor").stdout


@pytest.fixture
def bitcode(hip, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "entry.hip", ENTRY)
    write(tmp_path / "f.hip", FUNCTION)

    def make(name, target):
        out = f"{name}-{target}.bc"
        hip.run(
            "compile", f"{name}.hip", "--arch", target, "--emit=bitcode", "-o", out, cwd=tmp_path
        )
        return out

    return make


@pytest.mark.parametrize("target", [*MACHINES, "gfx90a:xnack-"])
def test_bitcode_links_for_a_named_target(hip, bitcode, tmp_path, target):
    def link(*inputs, **options):
        report = hip.json("link", *inputs, "--arch", target, "-o", "out", cwd=tmp_path, **options)
        return report["cache"], Path("out").read_bytes()

    function = bitcode("f", target.partition(":")[0])
    cache, code = link(bitcode("entry", target), function)
    elf = Elf.parse(code)
    assert (cache, elf.machine) == ("miss", EM_AMDGPU)
    assert elf.flags & 0xFF == MACHINES[target.partition(":")[0]]
    assert (elf.flags & XNACK == XNACK_OFF) == ("xnack-" in target)
    assert {"apply", "apply.kd"} <= elf.defined and "f" not in elf.undefined and elf.holds(12345.0)
    assert link(bitcode("entry", target), function) == ("hit", code)
    assert link("entry.hip", function)[1] == code
    assert link("entry.hip", function, env={"WARMJIT_DISABLE": "1"}) == ("bypass", code)


def test_what_a_hip_link_refuses(hip, bitcode, tmp_path):
    def refusal(*inputs, status=2):
        return hip.run("link", *inputs, "--arch", "gfx90a", status=status, cwd=tmp_path).stderr

    entry = bitcode("entry", "gfx90a")
    assert "f-gfx942.bc is bitcode for gfx942, not gfx90a" in refusal(entry, bitcode("f", "gfx942"))
    assert "is bitcode for gfx90a:xnack+, not gfx90a" in refusal(
        entry, bitcode("f", "gfx90a:xnack+")
    )
    hip.run("compile", "f.hip", "--arch", "gfx90a", "-o", "f.hsaco", cwd=tmp_path)
    assert "f.hsaco is an AMD code object" in refusal(entry, "f.hsaco")
    assert "symbol: f" in refusal(entry, status=1)
    Path("cut.bc").write_bytes(Path(entry).read_bytes()[:3000])
    assert refusal("cut.bc", status=1)
