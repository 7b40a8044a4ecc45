"""Tests that the worker loads the same compiler files as the calling program.

A compiler's companions are the libraries that are loaded with it, such as comgr, LLVM and NVRTC's
built-ins.
"""

import shutil
import sys
from pathlib import Path

import pytest
from changes import ONE, TWO
from elf import Elf
from harness import SUPPORT, shared_library, write
from hiprtc import compile_directly
from nvrtc import Request
from shim import plainly, shimmed

pytestmark = pytest.mark.usefixtures("sanitizer_runtime")

HIP_PROGRAM = f"""import ctypes, hashlib, os, sys
sys.path.insert(0, {str(SUPPORT)!r})
from hiprtc import answer
from nvrtc import Request
*first, library, before = sys.argv[1:]
for file in first:
    ctypes.CDLL(file)
exec(before)
request = Request("__global__ void k(int *p) {{ *p = 1; }}", ("--offload-arch=gfx90a", "-cuid=x"))
print(hashlib.sha256(answer(library, request).outputs["hsaco"]).hexdigest())
"""
NVRTC_PROGRAM = f"""import ctypes, sys
sys.path.insert(0, {str(SUPPORT)!r})
from nvrtc import c_strings, fetch
*first, library = map(ctypes.CDLL, sys.argv[1:])
program = ctypes.c_void_p()
source = b"__global__ void k(int *p) {{ *p = cudaDeviceScheduleMask; }}"
library.nvrtcCreateProgram(ctypes.byref(program), source, None, 0, None, None)
library.nvrtcCompileProgram(program, 1, c_strings(["-arch=compute_80"]))
print(fetch(library, "nvrtcGetPTX", program))
"""


def patched(source, target, old, new):
    data = source.read_bytes()
    assert old in data and len(old) == len(new)
    target.parent.mkdir(parents=True, exist_ok=True)
    target.write_bytes(data.replace(old, new))
    return target


def link_the_rest(hiprtc, place):
    """Links into `place` each of ROCm's libraries that is not there yet, except comgr."""
    for path in hiprtc.parent.glob("*.so.*"):
        if not (place / path.name).exists() and "comgr" not in path.name:
            (place / path.name).symlink_to(path)


def files_of_worker(warmjit):
    pid = warmjit.status()["workers"][-1]["pid"]
    return {line.split()[-1] for line in Path(f"/proc/{pid}/maps").read_text().splitlines()}


@pytest.fixture(scope="module")
def wheel(tmp_path_factory, hiprtc):
    """ROCm's libraries as in PyTorch's wheel, with no versions in the file names.

    This comgr is patched to write another linker version into the code, so that its output stands
    out.
    """
    place = tmp_path_factory.mktemp("wheel")
    shutil.copy(hiprtc, place / "libhiprtc.so")
    patched(hiprtc.with_name("libamd_comgr.so"), place / "libamd_comgr.so", b"LLD 1", b"LLD 7")
    link_the_rest(hiprtc, place)
    return place


def test_the_programs_own_comgr_answers(warmjit, hiprtc, wheel):
    warmjit.env["LD_LIBRARY_PATH"] = str(hiprtc.parent)
    codes = set()
    for first in ([], [wheel / "libamd_comgr.so"]):
        command = (sys.executable, "-c", HIP_PROGRAM, *first, wheel / "libhiprtc.so", "")
        codes.add(expected := plainly(warmjit, *command))
        for outcome in ("compiles", "hits"):
            run, counts = shimmed(warmjit, *command)
            assert run.stdout == expected and +counts == {outcome: 1}
    assert len(codes) == 2


def test_the_programs_own_llvm_answers_and_a_copy_shares_entries(warmjit, hiprtc, tmp_path):
    warmjit.set(HIPRTC=hiprtc)
    (original,) = hiprtc.parent.glob("libLLVM.so.*")
    llvm = shutil.copy(original, tmp_path)
    for needed in hiprtc.parent.glob("*.so.*"):
        if needed != original:
            (tmp_path / needed.name).symlink_to(needed)
    _, counts = shimmed(warmjit, sys.executable, "-c", HIP_PROGRAM, llvm, hiprtc, "")
    assert +counts == {"compiles": 1}
    assert llvm in files_of_worker(warmjit) and str(original) not in files_of_worker(warmjit)
    options = ("--offload-arch=gfx90a", "-cuid=x")
    request = Request("__global__ void k(int *p) { *p = 1; }", options, cwd=tmp_path)
    assert warmjit.compile(request, hiprtc).cache == "hit"


def test_a_companion_replaced_under_the_program_is_bypassed(warmjit, hiprtc, wheel, tmp_path):
    link_the_rest(hiprtc, tmp_path)
    comgr = shutil.copy(wheel / "libamd_comgr.so", tmp_path)
    command = (sys.executable, "-c", HIP_PROGRAM, comgr, wheel / "libhiprtc.so")
    expected = plainly(warmjit, *command, "")
    run, counts = shimmed(warmjit, *command, f"os.unlink('{comgr}'); open('{comgr}', 'w')")
    assert run.stdout == expected and +counts == {"bypasses": 1}
    assert "a companion of the compiler has been replaced" in run.stderr


@pytest.mark.parametrize("way", ["loaded first", "LD_LIBRARY_PATH"])
def test_the_built_ins_that_nvrtc_would_use_answer(warmjit, releases, tmp_path, way):
    nvrtc = releases("12.9")
    old, new = b"cudaDeviceScheduleMask 0x07", b"cudaDeviceScheduleMask 0x77"
    other = patched(nvrtc.builtins, tmp_path / "other" / nvrtc.builtins.name, old, new)
    command = [sys.executable, "-c", NVRTC_PROGRAM, nvrtc.path]
    usual = shimmed(warmjit, *command)[0].stdout
    if way == "loaded first":
        command.insert(-1, other)
    else:
        warmjit.env[way] = str(other.parent)
    run, counts = shimmed(warmjit, *command)
    assert run.stdout == plainly(warmjit, *command) != usual and +counts == {"compiles": 1}


def test_a_recording_is_warmed_where_its_companions_are_not(warmjit, releases, tmp_path):
    nvrtc = releases("12.9")
    builtins = shutil.copy(nvrtc.builtins, tmp_path)
    warmjit.run("run", "--record=rec", sys.executable, "-c", NVRTC_PROGRAM, builtins, nvrtc.path)
    warmjit.run("clear")
    Path(builtins).unlink()
    assert warmjit.json("warm", "rec")["compiled"] == 1


@pytest.fixture(scope="module")
def behind_loader(tmp_path_factory, hiprtc):
    """A hiprtc that is linked to libamd_comgr_loader.so.1, and loads comgr through that library."""
    place = tmp_path_factory.mktemp("loader")
    origin = "-Wl,-rpath,$ORIGIN"
    loader = shared_library("comgr_loader.c", place / "inner/libamd_comgr_loader.so.1", origin)
    for comgr in hiprtc.parent.glob("libamd_comgr.so.?"):
        (loader.parent / comgr.name).symlink_to(comgr)
    link_the_rest(hiprtc, loader.parent)
    needs = ("-Wl,--no-as-needed", loader, hiprtc.with_name("libnuma.so.1"), f"{origin}/inner")
    shared_library("stubbed_hiprtc.c", place / "libstub.so.1", *needs)
    library = patched(hiprtc, place / "libhiprtc.so", b"\0dlopen\0", b"\0stubbd\0")
    patched(library, library, b"\0libnuma.so.1\0", b"\0libstub.so.1\0")
    link_the_rest(hiprtc, place)
    return library


@pytest.mark.parametrize("variables", [[], ["AMD_COMGR_NAMESPACE=1"]], ids=str)
def test_a_hiprtc_that_is_linked_to_comgrs_loader(
    warmjit, hiprtc, behind_loader, tmp_path, variables
):
    source = "#include <h.h>\n__global__ void k(float *x) { *x *= 7000.0f + V; }\n"
    request = Request(source, ("--offload-arch=gfx90a", "-cuid=x", "-I."), cwd=tmp_path)
    for text, value in ((ONE, 7001.0), (TWO, 7002.0)):
        write(tmp_path / "h.h", text)
        for cache in ("miss", "hit"):
            answer = warmjit.compile(request, behind_loader, environment=variables)
            assert answer.cache == cache and Elf.parse(answer.outputs["hsaco"]).holds(value)
    assert answer == compile_directly(behind_loader, request)
    command = (sys.executable, "-c", HIP_PROGRAM, behind_loader, "")
    run, counts = shimmed(warmjit, *command)
    assert run.stdout == plainly(warmjit, *command) and +counts == {"compiles": 1}
