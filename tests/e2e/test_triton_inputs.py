"""Tests each input of a Triton compile: warmjit's kernel is what Triton would compile afresh."""

import functools
import hashlib
import itertools
import os
import shutil
import sys
from pathlib import Path

import pytest
from harness import Warmjit, write
from triton_driver import (
    GFX942,
    LIBDEVICE,
    NEWEST,
    RELEASES,
    SM_80,
    TritonProcess,
    ptxas_variables,
    ptxas_wrapper,
)
from wire import RefusedError

pytestmark = pytest.mark.slow

HIT, COMPILE, BYPASS = {"hits": 1}, {"compiles": 1}, {"bypasses": 1}
KERNEL = """import cfg, triton, triton.language as tl
GLOBAL = tl.constexpr({})
@triton.jit
def kernel(p, BLOCK: tl.constexpr):
    tl.static_print("the front end runs")
    tl.store(p, tl.erf(tl.load(p)) * GLOBAL * cfg.SCALE + 1234567)
"""


class Scene:
    """One test's files, and the processes that all tests of a release share."""

    def __init__(self, release, plain, served, directory):
        self.release, self.plain, self.served, self.directory = release, plain, served, directory
        self.warmjit = served.warmjit
        self.own = directory / "own"
        self.file = directory / "kernel.py"
        self._empty_directories = (directory / f"empty{number}" for number in itertools.count())
        self.write_kernel()

    def write_kernel(self, scale=3, global_value=1):
        write(
            self.file.with_name("cfg.py"),
            f"import triton\nSCALE = triton.language.constexpr({scale})",
        )
        write(self.file, KERNEL.format(global_value))

    def plainly(self, **fields):
        answer = self.plain.compile(
            self.file, next(self._empty_directories), **fields | {"fork": True}
        )
        assert "error" not in answer, self.plain.errors
        return answer

    def check(self, counted, **fields):
        """Compiles under warmjit, and returns the answer.

        Asserts that the answer is Triton's with an empty cache, and that the counters rose by
        `counted`.
        """
        answer, counters = self.served.compile_counted(self.file, self.own, **fields)
        assert (answer, counters) == (self.plainly(**fields), counted), self.served.errors
        return answer


@pytest.fixture(scope="module", params=RELEASES)
def processes(request, build, installed, tmp_path_factory):
    warmjit = Warmjit(build, tmp_path_factory.mktemp("triton"), installed.path)
    start = functools.partial(TritonProcess, warmjit, request.param)
    try:
        with start(served=False) as plain, start(served=True) as served:
            yield request.param, plain, served
    finally:
        warmjit.close()


@pytest.fixture
def scene(processes, tmp_path):
    return Scene(*processes, tmp_path)


newest_only = pytest.mark.parametrize("processes", [pytest.param(NEWEST, id="3.9")], indirect=True)


def test_a_constant_that_tritons_key_lacks_has_its_present_value(scene):
    first = scene.check(COMPILE)
    assert first["printed"] == "the front end runs\n"
    scene.write_kernel(scale=7)
    assert scene.check(COMPILE)["cubin"] != first["cubin"]
    scene.write_kernel(global_value=5)
    assert scene.check(COMPILE)["cubin"] != first["cubin"]
    scene.write_kernel()
    assert scene.check(HIT)["ptx"] == first["ptx"]


def test_line_information_has_the_path_and_the_time_of_the_callers_source(scene):
    first = scene.check(COMPILE, target=SM_80)
    os.utime(scene.file, (10**9, 10**9))
    assert scene.check(HIT, target=SM_80)["cubin"] != first["cubin"]
    scene.file = Path(shutil.copy2(scene.file, scene.directory / "copy.py"))
    scene.check(COMPILE, target=SM_80)


def test_another_ptxas_of_the_same_release_misses_and_a_copy_hits(scene):
    ptxas = scene.directory / "ptxas"
    cubins = set()
    for option in ("-O0", "-O3"):
        ptxas_wrapper(scene.release, ptxas, option)
        cubins.add(scene.check(COMPILE, variables=ptxas_variables(ptxas), fork=False)["cubin"])
    assert len(cubins) == 2
    scene.check(HIT, variables=ptxas_variables(shutil.copy(ptxas, scene.own)))


def test_a_ptxas_that_is_a_script_is_never_cached(scene):
    real = scene.release / "triton/backends/nvidia/bin/ptxas"
    for option in ("-O0", "-O3"):
        script = write(scene.directory / "ptxas", f'#!/bin/sh\nexec {real} "$@" {option}\n')
        script.chmod(0o755)
        scene.check(BYPASS, variables=ptxas_variables(script))
    assert "ptxas is a script" in scene.warmjit.reason()


def test_an_edited_library_misses(scene):
    library = scene.directory / "libdevice.ll"
    variables = {"TRITON_LIBDEVICE_PATH": str(library)}
    codes = set()
    for number in (2, 3):
        write(library, LIBDEVICE.format(number))
        codes.add(scene.check(COMPILE, variables=variables, fork=False)["ptx"])
    assert len(codes) == 2


def when_ptxas_starts(statement):
    """Returns a case's `setup` code, which runs `statement` just before Triton starts ptxas."""
    return (
        "import os, sys\n"
        "def hook(event, arguments):\n"
        "    if event == 'subprocess.Popen' and '--gpu-name' in str(arguments[1]):\n"
        f"        {statement}\n"
        "sys.addaudithook(hook)"
    )


def test_a_kernel_whose_tool_changed_during_the_compile_is_not_shared(scene):
    ptxas = ptxas_wrapper(scene.release, scene.directory / "ptxas", "-O3")
    other = ptxas_wrapper(scene.release, scene.directory / "other", "-O0")
    variables = ptxas_variables(ptxas)
    swap = when_ptxas_starts(f"os.replace('{other}', '{ptxas}')")
    swapped, counted = scene.served.compile_counted(scene.file, scene.own, variables, setup=swap)
    assert counted == BYPASS
    ptxas_wrapper(scene.release, ptxas, "-O3")
    assert scene.check(COMPILE, variables=variables)["cubin"] != swapped["cubin"]


@pytest.mark.parametrize("damage", ["emptied", "removed"])
def test_damage_in_tritons_directory_is_neither_served_nor_shared(scene, damage):
    scene.plain.compile(scene.file, scene.own)
    for counted in (COMPILE, HIT):
        for path in (*scene.own.rglob("*.cubin"), *scene.own.rglob("*.ptx")):
            path.unlink()
            if damage == "emptied":
                path.touch()
        right = scene.check(counted)
    (usual,) = scene.own.glob("*/kernel.cubin")
    assert hashlib.sha256(usual.read_bytes()).hexdigest() == right["cubin"]


def test_a_directory_that_cannot_be_written_is_left_to_triton(scene):
    expected = scene.plain.compile(scene.file, scene.own)
    (kernel_directory,) = scene.own.iterdir()
    (kernel_directory / "warmjit").touch()  # not even root can make a directory here
    answer, counted = scene.served.compile_counted(scene.file, scene.own)
    assert (answer, counted) == (expected | {"printed": ""}, BYPASS)


def test_another_kernel_of_the_same_key_may_overwrite_the_files_as_they_are_loaded(scene):
    overwrite = (
        "import pathlib\n"
        "real = triton.compiler.CompiledKernel.__init__\n"
        "def load(*arguments):\n"
        f"    for path in pathlib.Path('{scene.own}').glob('*/kernel.cubin'):\n"
        "        path.write_bytes(b'of another process')\n"
        "    real(*arguments)\n"
        "triton.compiler.CompiledKernel.__init__ = load"
    )
    scene.check(COMPILE, setup=overwrite)
    assert next(scene.own.glob("*/kernel.cubin")).read_bytes() == b"of another process"


def test_an_overridden_kernel_is_not_served_afterwards(scene):
    home = {"TRITON_HOME": str(scene.directory), "HOME": str(scene.directory)}
    scene.plainly(variables=home | {"TRITON_KERNEL_DUMP": "1"})
    (dumped,) = scene.directory.glob(".triton/dump/*/kernel.ttir")
    edited = dumped.read_text().replace("1234567", "7654321").replace("0x4996B438", "0x4996B440")
    write(Path(str(dumped).replace("/dump/", "/override/")), edited)
    overridden = scene.check(BYPASS, variables=home | {"TRITON_KERNEL_OVERRIDE": "1"})
    assert scene.check(COMPILE)["cubin"] != overridden["cubin"]


def test_the_dump_variables_dump_every_time(scene):
    scene.check(COMPILE)
    dumps = {}
    for process in (scene.plain, scene.served):
        home = scene.directory / f"home{len(dumps)}"
        variables = {"TRITON_KERNEL_DUMP": "1", "TRITON_HOME": str(home), "HOME": str(home)}
        process.compile(
            scene.file, home / "own" if process is scene.plain else scene.own, variables
        )
        dumps[process] = {path.name: path.read_bytes() for path in home.glob(".triton/dump/*/*")}
    assert dumps[scene.served] == dumps[scene.plain] and "kernel.cubin" in dumps[scene.plain]
    for _ in range(2):
        assert "NVPTX Dump" in scene.check(BYPASS, variables={"NVPTX_ENABLE_DUMP": "1"})["printed"]
        scene.check(BYPASS, variables={"MLIR_ENABLE_DUMP": "1"})
        assert scene.served.errors.count("IR Dump") == scene.plain.errors.count("IR Dump") > 0
    assert scene.warmjit.reason() == "bypassed: MLIR_ENABLE_DUMP is set"


def test_a_replaced_stage_is_left_to_tritons_own_cache(scene):
    replace = "backend.make_cubin = staticmethod(lambda *_: b'not from ptxas')"
    replaced = scene.check(BYPASS, setup=replace)
    assert scene.warmjit.reason() == "bypassed: the program has replaced Triton's make_cubin"
    again = scene.served.compile(scene.file, scene.own, setup=replace)
    assert again == replaced | {"printed": ""}
    assert scene.check(COMPILE)["cubin"] != replaced["cubin"]


EDITED_STAGE = """import inspect, textwrap
text = textwrap.dedent(inspect.getsource(backend.make_ptx))
text = text.replace("return ret", "return ret + ' '")
edited = {{}}
exec(compile(text, {}, "exec"), backend.add_stages.__globals__, edited)
backend.make_ptx = edited["make_ptx"]"""
PATCHES = (
    "import functools\nreal = inspect.getattr_static(backend, 'make_ptx')\n"
    "backend.make_ptx = functools.partialmethod(\n"
    "    lambda self, *given: real.__get__(self)(*given) + ' ')",
    EDITED_STAGE.format("'<string>'"),
    EDITED_STAGE.format("inspect.getfile(backend.add_stages)"),
    "llvm = triton._C.libtriton.llvm; llvm.OPTIMIZE_O3 = llvm.OPTIMIZE_O0",
    "passes = triton._C.libtriton.passes; passes.ttgpuir.add_coalesce = passes.common.add_cse",
    "import subprocess; real = subprocess.run\n"
    "subprocess.run = lambda *given, **named: real(*given, **named)",
    "manager = triton._C.libtriton.ir.pass_manager; real = manager.run\n"
    "manager.run = lambda *given: real(*given)",
)


def test_a_program_that_patches_triton_shares_nothing_with_one_that_does_not(scene):
    for number, patch in enumerate(PATCHES):
        setup = f"import inspect\n{patch}"
        own = scene.directory / f"patched{number}"
        answer, counted = scene.served.compile_counted(scene.file, own, setup=setup)
        assert "cubin" in answer and counted in (COMPILE, BYPASS), patch
    scene.check(COMPILE)


@pytest.mark.parametrize(
    "scope",
    [
        "mock.patch.dict(os.environ, DISABLE_PTXAS_OPT='1'): pass",
        "triton.knobs.nvidia.scope(): triton.knobs.nvidia.disable_ptxas_opt = True",
    ],
    ids=["variable", "knob"],
)
@newest_only
def test_a_setting_that_another_thread_changes_and_restores_is_noticed(scene, scope):
    setup = (
        "import threading\nfrom unittest import mock\ntriton.knobs.propagate_env = False\n"
        f"def change():\n    with {scope}\n"
    )
    setup += when_ptxas_starts(
        "other = threading.Thread(target=change); other.start(); other.join()"
    )
    scene.check(BYPASS, setup=setup)
    scene.check(COMPILE)


@newest_only
def test_a_stage_that_is_replaced_during_the_compile_is_noticed(scene):
    scene.check(BYPASS, setup=when_ptxas_starts("backend.make_ptx = lambda *_: ''"))


PASSES_A_FUNCTION = """import triton, triton.language as tl
@triton.jit(noinline={})
def apply(x, F: tl.constexpr):
    return x + 1
@triton.jit
def kernel(p, BLOCK: tl.constexpr):
    tl.store(p, apply(tl.load(p), tl.exp))
"""


@newest_only
@pytest.mark.parametrize(("noinline", "counted"), [(False, HIT), (True, COMPILE)])
def test_the_address_of_a_function_counts_only_if_it_reaches_the_code(scene, noinline, counted):
    write(scene.file, PASSES_A_FUNCTION.format(noinline))
    expected = scene.plainly()
    first, _ = scene.served.compile_counted(scene.file, scene.own)
    move = "import functools; real = triton.language.exp\n"
    move += "triton.language.exp = functools.wraps(real)(lambda *given: real(*given))"
    second, counters = scene.served.compile_counted(scene.file, scene.own, setup=move)
    assert counters == counted and second["source"] != first["source"]
    assert noinline or second["cubin"] == expected["cubin"]


@newest_only
@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        (
            {"setup": "triton.knobs.runtime.add_stages_inspection_hook = lambda *_: ('', '')"},
            "a hook changes",
        ),
        (
            {"setup": "triton._C.libtriton.passes.common.add_cse = lambda _: None"},
            "Triton's add_cse",
        ),
        (
            {"setup": "triton._instrumentation._callbacks['llvmir-to-llvm', 'nvidia'] = id"},
            "a profiler adds passes",
        ),
        ({"options": {"ptx_options": "--options-file /dev/null"}}, "ptx_options"),
        ({"options": {"schedule_hint": "a,attention"}, "target": GFX942}, "schedule_hint"),
        ({"options": {"ir_override": "absent.none"}}, "ir_override"),
        ({"variables": {"DISABLE_LLVM_OPT": "disable-lsr"}}, "DISABLE_LLVM_OPT has changed LLVM"),
    ],
)
def test_what_cannot_be_accounted_for_is_not_shared(scene, fields, reason):
    scene.check(BYPASS, **fields)
    assert reason in scene.warmjit.reason()


@newest_only
def test_a_knob_that_is_set_without_its_variable_misses(scene):
    first = scene.check(COMPILE)
    knob = "triton.knobs.propagate_env = False; triton.knobs.compilation.disable_line_info = True"
    assert scene.check(COMPILE, setup=knob)["ptx"] != first["ptx"]


@newest_only
def test_code_that_is_newer_than_the_process_is_not_trusted(scene):
    library = scene.release / "triton/backends/amd/lib/libtriton_amd_codegen.so"
    copy = shutil.copy(library, scene.directory)
    scene.check(BYPASS, target=GFX942, variables={"TRITON_AMD_CODEGEN_PATH": copy})
    assert "has changed since the program started" in scene.warmjit.reason()
    os.unlink(copy)


@newest_only
def test_a_new_hard_link_is_no_change_of_code(scene):
    library = scene.release / "triton/backends/amd/lib/libtriton_amd_codegen.so"
    (scene.directory / "lib").mkdir()
    copy = shutil.copy(library, scene.directory / "lib")
    fields = {"target": GFX942, "variables": {"TRITON_AMD_CODEGEN_PATH": copy}}
    with TritonProcess(scene.warmjit, scene.release, served=True) as scene.served:
        scene.check(COMPILE, **fields)
        os.link(copy, scene.directory / "link")
        scene.check(HIT, **fields)
        os.replace(shutil.copy2(copy, scene.directory / "old"), scene.directory / "link")
        os.unlink(copy)
        os.link(scene.directory / "link", copy)
        scene.check(BYPASS, **fields)
    os.unlink(copy)
    os.unlink(scene.directory / "link")


@newest_only
def test_amd_kernels_are_shared(scene):
    first = scene.check(COMPILE, target=GFX942)
    assert scene.check(HIT, target=GFX942) == first
    scene.write_kernel(scale=7)
    assert scene.check(COMPILE, target=GFX942)["hsaco"] != first["hsaco"]


def test_a_file_of_ir_is_shared(scene):
    scene.plain.compile(scene.file, scene.own)
    scene.file = Path(shutil.copy(next(scene.own.glob("*/kernel.ttir")), scene.directory))
    scene.check(COMPILE)
    scene.check(HIT)


def test_with_no_daemon_from_the_start_tritons_own_cache_answers(scene):
    variables = {"WARMJIT_DIR": "/dev/null/cache", "WARMJIT_STRICT": "0"}
    first = scene.check({}, variables=variables)
    assert "compiling without the daemon" in scene.served.errors
    again = scene.served.compile(scene.file, scene.own, variables)
    assert again == first | {"printed": ""} and not list(scene.own.rglob("warmjit"))


LOSE_THE_DAEMON = """import os, sys
if "warmjit_shim" in sys.modules:
    assert sys.modules["warmjit_shim"].serves("triton")
os.environ["WARMJIT_DIR"] = "/dev/null/cache"
"""


def test_with_the_daemon_lost_a_kernel_is_still_right_and_is_compiled_once(scene):
    lost = {"variables": {"WARMJIT_STRICT": "0"}, "setup": LOSE_THE_DAEMON}
    no_ptxas = {"setup": LOSE_THE_DAEMON + when_ptxas_starts("raise ValueError('ptxas has run')")}
    first = scene.check({}, **lost)
    assert "compiling without the daemon" in scene.served.errors
    assert scene.served.compile(scene.file, scene.own, **lost | no_ptxas) == first
    (archive,) = scene.own.rglob("*.zip")
    archive.write_bytes(archive.read_bytes().replace(b"\x7fELF", b"\x7fELG"))
    scene.check({}, **lost)
    scene.write_kernel(scale=7)
    assert scene.check({}, **lost)["cubin"] != first["cubin"]


def test_verify_finds_and_removes_a_wrong_entry(scene):
    verify = {"variables": {"WARMJIT_VERIFY": "1"}, "target": SM_80}
    miscompile = when_ptxas_starts(
        "[os.system(f'sed -i s/4996B438/4996B440/ {word}') "
        "for word in ' '.join(arguments[1]).split() if word.endswith('.ptx')]"
    )
    wrong = scene.served.compile(scene.file, scene.own, setup=miscompile, target=SM_80)
    assert scene.served.compile(scene.file, scene.own, target=SM_80) == wrong
    assert scene.check(HIT, **verify) != wrong
    assert "verification failed" in scene.served.errors
    scene.check(COMPILE, target=SM_80)
    scene.check(HIT, **verify)
    assert not scene.served.errors
    os.utime(scene.file, (10**9, 10**9))  # the cubin now differs, and rightly so
    scene.check(HIT, **verify)
    assert not scene.served.errors


def test_a_hit_reads_no_tool(scene):
    scene.check(COMPILE)
    no_hashing = "import warmjit_triton.files as files; files._hash_file = None"
    no_hashing += "; files._settled_digests.clear()"
    assert scene.served.compile_counted(scene.file, scene.own, setup=no_hashing)[1] == HIT


def test_the_daemon_gives_the_digests_of_files_as_they_are_now(warmjit, tmp_path):
    paths = [str(tmp_path / "tool"), str(tmp_path / "absent"), str(tmp_path), sys.executable]
    python = hashlib.sha256(Path(sys.executable).read_bytes()).digest()
    for text in ("one", "two"):
        write(tmp_path / "tool", text)
        expected = [hashlib.sha256(text.encode()).digest(), None, None, python]
        assert warmjit.ask("digests", {"paths": paths})["digests"] == expected
    for malformed in (["relative"], ["/a\0b"], [7], "/", ["/"] * 1025):
        with pytest.raises(RefusedError, match="absolute paths"):
            warmjit.ask("digests", {"paths": malformed})
