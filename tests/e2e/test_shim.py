"""Unmodified programs under `warmjit run`."""

import os
import re
import shutil
import signal
import subprocess
import sys
from collections import Counter

import pytest
from harness import PROGRAMS, ROOT, SUPPORT, await_exit, cc, kernel, shared_library, write
from shim import compile_one, plainly, shimmed

pytestmark = pytest.mark.usefixtures("sanitizer_runtime")


@pytest.fixture(scope="module")
def cuda_flags(toolkit, installed, linker):
    place = installed.path.parent
    return [
        f"-I{toolkit}/include",
        installed.path,
        linker,
        f"-Wl,--disable-new-dtags,-rpath,{place}",
    ]


def assert_no_difference(warmjit, *arguments, served):
    command = (sys.executable, "-u", PROGRAMS / "calls.py", *arguments)
    expected = plainly(warmjit, *command).splitlines()
    for round_ in range(2):
        run, counts = shimmed(warmjit, *command)
        assert run.stdout.splitlines() == expected
        assert counts["hits"] + counts["compiles"] >= served and counts["bypasses"]
        assert bool(counts["compiles"]) == (round_ == 0)


def test_nvrtc_behaves_as_without(warmjit, nvrtc):
    assert_no_difference(warmjit, "nvrtc", nvrtc.path, nvrtc.builtins, served=15)


def test_nvjitlink_behaves_as_without(warmjit, linker, offline, tmp_path):
    shutil.copytree(offline, tmp_path, dirs_exist_ok=True)
    assert_no_difference(warmjit, "nvjitlink", linker, served=6)


def test_a_link_to_ptx_is_served_though_its_cubin_is_asked_for(warmjit, linker, offline):
    """As cuda.compute does."""
    script = f"""import sys
sys.path.insert(0, {str(SUPPORT)!r})
import ctypes, nvjitlink, pathlib
def fetch_after_cubin(linker, getter, handle, fetch=nvjitlink.fetch):
    print(linker.nvJitLinkGetLinkedCubinSize(handle, ctypes.byref(ctypes.c_size_t())))
    return fetch(linker, getter, handle)
nvjitlink.fetch = fetch_after_cubin
inputs = [pathlib.Path("{offline}", name) for name in ("entry.ltoir", "physics-lto.o")]
print(nvjitlink.link("{linker}", ["-arch=sm_90", "-lto", "-ptx"], inputs))
"""
    expected = plainly(warmjit, sys.executable, "-c", script)
    for outcome in ("compiles", "hits"):
        run, counts = shimmed(warmjit, sys.executable, "-c", script)
        assert (run.stdout, counts[outcome], counts["bypasses"]) == (expected, 1, 0)


def test_what_the_linker_prints_is_printed_once(warmjit, linker, offline):
    script = f"""import sys
sys.path.insert(0, {str(SUPPORT)!r})
import nvjitlink, pathlib
inputs = [pathlib.Path("{offline}", name) for name in ("entry.cubin", "physics.o", "entry.ptx")]
nvjitlink.link("{linker}", ["-arch=sm_90"], inputs)
"""
    run, _ = shimmed(warmjit, sys.executable, "-c", script)
    assert run.stderr.count("Multiple definition") == 1


def test_hiprtc_behaves_as_without(warmjit, hiprtc, drivers):
    first = (drivers / "libamdhip64.so", hiprtc.with_name("libamd_comgr.so"))
    assert_no_difference(warmjit, "hiprtc", hiprtc, *first, served=12)
    assert "entry" in [entry["name"] for entry in warmjit.json("ls") if not entry["options"][1:]]


@pytest.mark.parametrize("words", ["-O0", "-mllvm  -amdgpu-early-inline-all", "--nonsense"])
def test_appended_link_options_go_where_hiprtc_puts_them(warmjit, hiprtc, drivers, words):
    warmjit.env["HIPRTC_LINK_OPTIONS_APPEND"] = words
    first = (drivers / "libamdhip64.so", hiprtc.with_name("libamd_comgr.so"))
    command = (sys.executable, "-u", PROGRAMS / "calls.py", "hiprtc link", hiprtc, *first)
    run, counts = shimmed(warmjit, *command)
    assert run.stdout == plainly(warmjit, *command) and counts["compiles"] == 3


def test_a_getter_of_a_later_release_finds_its_output(warmjit, cuda_flags, tmp_path):
    """The shim cannot export a function from a later release of the library."""
    later = shared_library("one_function.c", tmp_path / "later.so", "-DNAME=nvrtcGetLaterIR")
    uses = ("-Wl,--no-as-needed,-u,nvrtcGetLaterIR", later, f"-Wl,-rpath,{tmp_path}")
    program = cc("linked.c", tmp_path / "linked", *cuda_flags, "-pthread", *uses)
    run, counts = shimmed(warmjit, program)
    assert run.stdout == plainly(warmjit, program) and counts["bypasses"] == 5
    assert "is linked to nvrtcGetLaterIR" in run.stderr


@pytest.mark.parametrize("disable", ["0", "1"])
@pytest.mark.parametrize("order", ["layer first", "shim first"])
@pytest.mark.parametrize("handle", ["RTLD_NEXT", "RTLD_DEFAULT", 'dlopen("libdl.so.2", RTLD_NOW)'])
def test_another_hook_of_dlsym_works_beside_the_shim(
    warmjit, installed, tmp_path, handle, order, disable
):
    layer = shared_library(
        "gpu_sharing.c", tmp_path / "layer.so", "-O2", f"-DREAL_DLSYM_IN={handle}"
    )
    shim = warmjit.json("env")["LD_PRELOAD"].split(":")[-1]
    preloads = [layer, shim] if order == "layer first" else [shim, layer]
    before = f"ctypes.CDLL('{installed.builtins}'); print(library.cuMemAlloc())"
    listed = " ".join(map(str, [warmjit.env.get("LD_PRELOAD", ""), *preloads]))
    command = ("env", f"LD_PRELOAD={listed}", *compile_one(installed.path, before=before))
    run, counts = shimmed(warmjit, *command, env={"WARMJIT_DISABLE": disable})
    assert run.stdout == "4242\n0\n" and "the layer is asked for nvrtcCompileProgram" in run.stderr
    assert +counts == {"bypasses" if disable == "1" else "compiles": 1}


@pytest.mark.parametrize("backend", ["nvrtc", pytest.param("nvcc", marks=pytest.mark.slow)])
@pytest.mark.parametrize("release", ["14.0", "14.3"])
def test_cupys_own_cache_does_not_answer_first(warmjit, toolkit, tmp_path, backend, release):
    if release != "14.0":
        assert (ROOT / f".deps/cupy-{release}").exists()
        warmjit.env["PYTHONPATH"] = str(ROOT / f".deps/cupy-{release}")
    warmjit.env |= {"TUNED_BACKEND": backend, "NVCC": str(toolkit / "bin/nvcc")}
    warmjit.env |= {"CUDA_PATH": str(toolkit), "KEEP_CUPY_CACHE_IN": str(tmp_path / "cupy")}
    command = (sys.executable, PROGRAMS / "cupy_kernels.py", "--only-tuned", tmp_path)

    def codes(*flags):
        found = set()
        for value in (1, 2):
            write(tmp_path / "tuning.h", f"#define TUNING {value}\n")
            found.add(warmjit.run("run", *flags, "--", *command).stdout)
        return found

    assert len(codes()) == 2 and not list(tmp_path.glob("cupy/*"))
    assert len(codes("--keep-caches")) == 1

    warmjit.env["CUPY_CACHE_SAVE_CUDA_SOURCE"] = "1"
    assert len(codes()) == 2
    (saved,) = tmp_path.glob("cupy/*.cu")
    assert "*p = TUNING" in saved.read_text()


@pytest.mark.slow
def test_cupys_module_for_an_fft_callback_follows_its_headers(warmjit, toolkit, tmp_path):
    """CuPy keeps each module under a name. A stand-in for Cython prints that name, and fails."""
    if not (toolkit / "include/cufftXt.h").exists():
        pytest.skip("the toolkit has no cuFFT")
    write(tmp_path / "bin/cython", '#!/bin/sh\nbasename "$(ls *.pyx)"\nexit 1\n').chmod(0o755)
    warmjit.env |= {"TUNED_BACKEND": "nvcc", "NVCC": str(toolkit / "bin/nvcc")}
    warmjit.env |= {"CUDA_PATH": str(toolkit), "PATH": f"{tmp_path}/bin:{warmjit.env['PATH']}"}
    header = tmp_path / "scale factor.h"

    def module_name(value):
        write(header, f"#define SCALE {value}\n")
        command = (PROGRAMS / "cupy_kernels.py", "--fft-callback", f'#include "{header}"')
        name = warmjit.run("run", "--", sys.executable, *command, status=1).stdout
        assert name.startswith("cupy_callback_")
        return name

    assert module_name(1) == module_name(1) != module_name(2)


@pytest.mark.parametrize("own", ["print('mine'); VALUE = 7", "import absent_module", None])
def test_the_users_own_sitecustomize_runs_as_without_warmjit(warmjit, own):
    if own:
        write(warmjit.directory / "site/sitecustomize.py", own)
    env = {"PYTHONPATH": f"{warmjit.directory}/site::/elsewhere"}
    show = "import sys; print(getattr(sys.modules.get('sitecustomize'), 'VALUE', None))\n"
    show += "print([entry for entry in sys.path if not entry.endswith('warmjit/python')])"
    command = (sys.executable, "-c", show)
    options = {"env": warmjit.env | env, "cwd": warmjit.directory, "text": True}
    expected = subprocess.run(command, capture_output=True, **options)
    done = warmjit.run("run", *command, env=env)
    assert (done.stdout, done.stderr) == (expected.stdout, expected.stderr)


@pytest.mark.parametrize("in_memory", ["0", "1"])
def test_cupy(warmjit, toolkit, in_memory):
    """With the disk cache on, CuPy names each program after a new temporary directory."""
    warmjit.env["CUPY_CACHE_IN_MEMORY"] = in_memory
    command = (sys.executable, PROGRAMS / "cupy_kernels.py")
    warmjit.env["CUDA_PATH"] = str(toolkit)
    expected = plainly(warmjit, *command)
    assert len(expected.splitlines()) >= 11 and '"nope" is undefined' in expected

    ranks = [warmjit.spawn("run", "--", *command, text=True) for _ in range(4)]
    assert [rank.communicate()[0] for rank in ranks] == [expected] * 4
    stats = warmjit.stats()
    assert stats["compiles"] == stats["entries"] + 1 and not stats["bypasses"]  # +1: a failure
    assert stats["requests"] == 4 * stats["compiles"]

    run, counts = shimmed(warmjit, *command)
    assert run.stdout == expected and +counts == {"hits": stats["compiles"]}
    assert float(re.search(r"([\d.]+) compile seconds saved", run.stderr)[1]) > 0


def test_cuda_core(warmjit, toolkit, drivers):
    command = (sys.executable, PROGRAMS / "core_kernels.py")
    warmjit.env |= {"CUDA_PATH": str(toolkit), "LD_LIBRARY_PATH": str(drivers)}
    expected = plainly(warmjit, *command)
    ranks = [warmjit.spawn("run", "--", *command, text=True) for _ in range(4)]
    assert [rank.communicate()[0] for rank in ranks] == [expected] * 4
    assert warmjit.stats()["compiles"] == 6
    run, counts = shimmed(warmjit, *command)
    assert run.stdout == expected and +counts == {"hits": 6}


def test_16_mpi_ranks_in_the_manner_of_libceed(warmjit, cuda_flags, tmp_path):
    program = cc("ceed.c", tmp_path / "ceed", *cuda_flags, compiler="mpicc")
    mpirun = ["mpirun", "-n", "16", "--oversubscribe", "--allow-run-as-root"]
    loopback = ["--mca", "btl", "self,vader", "--mca", "oob_tcp_if_include", "lo"]
    for value, compiles in ((100, 3), (100, 3), (200, 6)):
        header = write(tmp_path / "user.h", f"inline int user() {{ return {value}; }}\n")
        printed = plainly(
            warmjit, *mpirun, *loopback, warmjit.program, "run", "--", program, header
        )
        assert Counter(printed.split()) == {str(7000000 + value + i): 16 for i in range(3)}
        assert warmjit.stats()["compiles"] == compiles


@pytest.mark.parametrize(
    "way", ["program", "local library", "child", "preload first", "preload last"]
)
def test_linked_code_with_threads_and_forks(warmjit, cuda_flags, tmp_path, way):
    command = [cc("linked.c", tmp_path / "linked", *cuda_flags, "-pthread")]
    expected = plainly(warmjit, *command)
    profiler = cc("profiler.c", tmp_path / "profiler.so", "-shared", "-fPIC", "-Wl,-Bsymbolic")
    if way == "local library":
        library = cc("linked.c", tmp_path / "linked.so", *cuda_flags, "-shared", "-fPIC")
        command = [sys.executable, "-c", f"import ctypes; exit(ctypes.CDLL('{library}').main())"]
    elif way == "child":
        command = ["sh", "-c", f"cd . && {command[0]} && true"]
    elif way == "preload first":
        warmjit.env["LD_PRELOAD"] = f"{warmjit.env.get('LD_PRELOAD', '')} {profiler}"
    elif way == "preload last":
        command = ["sh", "-c", f'LD_PRELOAD="$LD_PRELOAD:{profiler}" {command[0]}']
    run, counts = shimmed(warmjit, *command)
    assert run.stdout == expected and (counts["compiles"], counts.total()) == (2, 10)
    assert run.stderr.count("profiled") == (5 if way == "preload first" else 0)


def test_a_program_under_address_sanitizer_is_served(warmjit, cuda_flags, tmp_path):
    program = cc("linked.c", tmp_path / "linked", *cuda_flags, "-pthread", "-fsanitize=address")
    env = {"ASAN_OPTIONS": "detect_leaks=0:protect_shadow_gap=0"}  # the CUDA driver maps the gap
    run, counts = shimmed(warmjit, program, env=env)
    assert run.stdout == plainly(warmjit, program, env=env) and counts["compiles"] == 2


def test_thread_sanitizer_finds_no_race_in_the_shim(warmjit, cuda_flags, tmp_path):
    if warmjit.shim_env:
        pytest.skip("not applicable: this shim is built with another sanitizer")
    program = cc("linked.c", tmp_path / "linked", *cuda_flags, "-pthread", "-fsanitize=thread")
    of_the_driver = write(tmp_path / "suppressions", "called_from_lib:libcuda.so.1\n")
    for compiles in (2, 0):
        env = {"TSAN_OPTIONS": f"suppressions={of_the_driver}"}
        run, counts = shimmed(warmjit, program, env=env)
        assert "ThreadSanitizer" not in run.stderr
        assert (counts["compiles"], counts.total()) == (compiles, 10)


def test_two_releases_in_one_process_and_by_soname(warmjit, releases):
    old, new = releases("12.9"), releases("13.5")
    script = f"""
import ctypes, sys
sys.path.insert(0, {str(SUPPORT)!r})
from nvrtc import Nvrtc, Path, Request
for place in {[str(old.path.parent), str(new.path.parent)]}:
    nvrtc = Nvrtc(Path(place))
    nvrtc._library = ctypes.CDLL(nvrtc.path.name)
    print(nvrtc.compile(Request("")).outputs["ptx"])
"""
    run, counts = shimmed(warmjit, sys.executable, "-c", script)
    assert (
        re.findall(r"release ([\d.]+)", run.stdout) == ["12.9", "13.5"] and counts["compiles"] == 2
    )


def test_a_probe_finds_no_compiler_that_is_not_there(warmjit):
    names = ["nvrtcCreateProgram", "__nvJitLinkCreate_12_0", "nvJitLinkCreate", "hiprtcGetCode"]
    script = f"""import ctypes
scopes = [ctypes.CDLL(None), ctypes.CDLL(None, handle=0)]  # the program's, and RTLD_DEFAULT
print(any(hasattr(scope, name) for scope in scopes for name in {names}))
"""
    run, _ = shimmed(warmjit, sys.executable, "-c", script)
    assert run.stdout == "False\n" and "nothing was intercepted" in run.stderr
    assert "no process that has the shim loaded a compiler" in run.stderr
    warmjit.run("status", status=3)


@pytest.mark.parametrize(
    ("name", "skip", "note"),
    [
        ("libnvvm.so.4", "", "libNVVM, which is not served"),
        ("warp.so", "", "Warp's library with its compiler built in, which is not served"),
        ("libtriton.so", "", "Triton but compiled nothing with it"),
        ("libtriton.so", "triton", "Triton, which WARMJIT_SKIP leaves alone"),
    ],
)
def test_the_summary_names_the_compiler_that_it_saw(warmjit, tmp_path, name, skip, note):
    cc(write(tmp_path / "empty.c", "void compile(void) {}"), tmp_path / name, "-shared")
    script = f"import ctypes, os; ctypes.CDLL('./{name}').compile(); os._exit(0)"
    run, _ = shimmed(warmjit, sys.executable, "-c", script, env={"WARMJIT_SKIP": skip})
    headline, only_note = run.stderr.splitlines()
    assert "nothing was intercepted" in headline and f"loaded {note}" in only_note
    warmjit.run("status", status=3)


def test_an_unserved_compiler_is_named_beside_the_totals(warmjit, toolkit):
    nvvm = min([*toolkit.glob("lib64/libnvvm.so*"), *toolkit.glob("nvvm/lib64/libnvvm.so*")])
    before = f"ctypes.CDLL('{nvvm}').nvvmVersion"
    run, counts = shimmed(warmjit, *compile_one(warmjit.library, before=before))
    assert counts["compiles"] == 1
    assert re.findall("loaded .*", run.stderr) == ["loaded libNVVM, which is not served"]


def test_a_program_from_nvrtcs_private_function_counts_as_a_bypass(warmjit):
    before = """library.nvrtcCreateProgram = lambda *usual: library["__nvrtcCPEx"](
        *usual, 0, None, None)"""
    command = compile_one(warmjit.library, before=before)
    run, counts = shimmed(warmjit, *command)
    assert run.stdout == "0\n" and +counts == Counter(bypasses=1) and "__nvrtcCPEx" in run.stderr
    assert warmjit.stats()["bypasses"] == 1 and "__nvrtcCPEx" in warmjit.reason()
    assert not shimmed(warmjit, *command, env={"WARMJIT_SKIP": "nvrtc"})[1]


def test_a_library_replaced_under_the_program_is_bypassed(
    warmjit, gated_library, installed, tmp_path
):
    library = shutil.copy(installed.path, tmp_path / "libnvrtc.so.13")
    before = f"""import os, shutil
ctypes.CDLL("{installed.builtins}")
os.rename(shutil.copy("{gated_library}", "new"), "{library}")
"""
    run, counts = shimmed(warmjit, *compile_one(library, before=before))
    assert run.stdout == "0\n" and +counts == {"bypasses": 1} and "has been replaced" in run.stderr
    assert warmjit.stats()["bypasses"] == 1 and "has been replaced" in warmjit.reason()


def test_a_library_on_an_overlay_is_not_taken_for_replaced(warmjit, installed, tmp_path):
    overlay = cc("old_overlay.c", tmp_path / "overlay.so", "-shared", "-fPIC")
    preload = ("sh", "-c", f'LD_PRELOAD="$LD_PRELOAD:{overlay}" exec "$@"', "sh")
    run, counts = shimmed(warmjit, *preload, *compile_one(installed.path))
    assert run.stdout == "0\n" and +counts == {"compiles": 1}


# The daemon is started from a process in each state, and must not inherit the state.
AWKWARD_STATES = {
    "interrupted": "signal(SIGALRM, lambda *_: None); setitimer(ITIMER_REAL, 2e-4, 2e-4); "
    "atexit.register(setitimer, ITIMER_REAL, 0)",
    "children ignored": "signal(SIGCHLD, SIG_IGN)",
    "signals blocked": "pthread_sigmask(SIG_BLOCK, valid_signals())",
    "no standard streams": "sys.stdout = open(os.dup(1), 'w'); os.closerange(0, 3)",
}


@pytest.mark.parametrize("state", AWKWARD_STATES)
def test_a_program_in_an_awkward_state_is_served(warmjit, installed, state):
    before = f"import atexit, os; from signal import *; {AWKWARD_STATES[state]}"
    for outcome in ("compiles", "hits"):
        run, counts = shimmed(warmjit, *compile_one(installed.path, before=before))
        assert run.stdout == "0\n" and +counts == {outcome: 1}
        warmjit.run("stop")


def test_without_a_daemon_it_compiles_in_process_and_warns_once(warmjit, cuda_flags, tmp_path):
    program = cc("linked.c", tmp_path / "linked", *cuda_flags, "-pthread")
    expected = plainly(warmjit, program)

    def assert_on_its_own(**env):
        run, counts = shimmed(warmjit, program, env={"WARMJIT_STRICT": "0"} | env)
        assert run.stdout == expected and +counts == {"bypasses": 10}
        return run.stderr.count("compiling without the daemon")

    assert assert_on_its_own(WARMJIT_BINDIR="/nowhere") == 1
    assert assert_on_its_own(WARMJIT_DISABLE="1") == 0
    with warmjit.frozen():
        assert assert_on_its_own(WARMJIT_PATIENCE="1s") == 1
    warmjit.stop()
    strict = warmjit.run("run", "--", program, status=1, env={"WARMJIT_BINDIR": "/nowhere"})
    assert "WARMJIT_STRICT" in strict.stderr


def test_a_long_compile_is_awaited_and_a_killed_daemon_replaced(warmjit, gate, gated_library):
    warmjit.set(PATIENCE="2s")
    program = warmjit.spawn(
        "run", "--summary", "--", *compile_one(gated_library, gate.option), text=True
    )
    held = gate.next()
    with warmjit.send(gate.kernel(2)) as clock:
        assert [clock.read()[0] for _ in range(6)] == ["alive"] * 6  # three seconds
    gate.open()
    os.kill(warmjit.status()["pid"], signal.SIGKILL)
    await_exit(held.pid)
    out, err = program.communicate()
    assert out == "0\n" and "1 compiles, 0 bypasses" in err and "without" not in err


@pytest.mark.parametrize("summary", [[], ["--summary"]])
def test_the_status_and_signals_are_the_programs(warmjit, summary):
    warmjit.run("run", *summary, "sh", "-c", "exit 42", status=42)
    warmjit.run("run", *summary, "--", "sh", "-c", "kill -USR1 $$", status=-signal.SIGUSR1)
    assert "cannot run" in warmjit.run("run", *summary, "--", "no such program", status=127).stderr
    script = "trap 'exit 7' TERM; echo ready; while :; do sleep 0.01; done"
    with warmjit.spawn("run", *summary, "--", "sh", "-c", script) as process:
        process.stdout.readline()
        process.terminate()
        assert process.wait() == 7


def test_env_does_what_run_does_from_any_prefix(warmjit, build, installed, tmp_path):
    prefix = tmp_path / "it's a prefix"
    subprocess.run(
        ["cmake", "--install", build, "--prefix", tmp_path / "first"],
        check=True,
        capture_output=True,
    )
    warmjit.program = (tmp_path / "first").rename(prefix) / "bin/warmjit"
    command = compile_one(installed.path, before=f"ctypes.CDLL('{installed.builtins}')")
    script = 'eval "$("$0" env)"; eval "$("$0" env)"; echo "$LD_PRELOAD"; exec "$@"'
    preloads, status = plainly(warmjit, "sh", "-c", script, warmjit.program, *command).splitlines()
    assert status == "0" and warmjit.stats()["compiles"] == 1
    assert warmjit.json("env", "--keep-caches") == {"LD_PRELOAD": preloads}
    os.unlink(re.split("[: ]", preloads)[-1])


def test_verify(warmjit, installed, tmp_path):
    """NVRTC puts its process id in the name of an anonymous namespace, so the outputs differ."""
    warmjit.set(VERIFY=1)
    command = compile_one(installed.path, before=f"ctypes.CDLL('{installed.builtins}')")
    for outcome in ("compiles", "hits"):
        run, counts = shimmed(warmjit, *command)
        assert +counts == {outcome: 1} and "verif" not in run.stderr
    changing = [
        part.replace("__global__ void k() {}", "namespace { __global__ void k() {} } auto p = k;")
        if isinstance(part, str)
        else part
        for part in command
    ]
    shimmed(warmjit, *changing, "-default-device")
    assert "1 failed verification" in shimmed(warmjit, *changing, "-default-device")[0].stderr

    write(tmp_path / "k.cu", f"namespace {{ {kernel(1).source} }}")
    arguments = ("compile", "k.cu", "--arch", "sm_80", "--name-expr", "k", "--json")
    warmjit.run(*arguments)
    run = warmjit.run(*arguments)
    assert "the cached cubin differs" in run.stderr and '"bypass"' in run.stdout


def test_it_takes_no_room_from_the_programs_threads(build):
    """A preload's thread-local storage comes out of every thread's stack, however small."""
    command = ["readelf", "--segments", build / "lib/libwarmjit-shim.so"]
    assert " TLS " not in subprocess.check_output(command, text=True)
