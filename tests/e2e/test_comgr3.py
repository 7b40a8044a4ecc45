"""Tests hiprtc with comgr 3, which ROCm has from 6.4 on.

The fetched comgr 3 needs a newer libc than the system's. So the workers, and the programs that call
hiprtc directly, are started by the newer libc's loader.
"""

import os
import shutil
import sys
from pathlib import Path

import pytest
from changes import CHANGES
from elf import Elf
from harness import PROGRAMS, ROOT, Warmjit, kernel, sibling, write
from hiprtc import compile_directly
from nvrtc import Request
from shim import plainly, shimmed

GFX90A = ("--offload-arch=gfx90a",)


@pytest.fixture(scope="module")
def library():
    found = min(ROOT.glob(".deps/comgr3/usr/lib/*/libhiprtc.so.?"), default=None)
    return found.resolve().with_name(found.name) if found else pytest.skip("there is no comgr 3")


@pytest.fixture(scope="module")
def loader(library):
    return (min(library.parent.glob("ld-linux*")), "--library-path", library.parent)


@pytest.fixture(scope="module")
def hip(build, tmp_path_factory, library, loader):
    place = tmp_path_factory.mktemp("comgr3")
    command = " ".join(f"'{word}'" for word in (*loader, build / "bin/warmjit-worker"))
    write(place / "bin/warmjit-worker", f"#!/bin/sh\nexec {command}\n").chmod(0o755)
    shutil.copy(build / "bin/warmjitd", place / "bin")
    instance = Warmjit(build, place, library, BINDIR=place / "bin")
    instance.env |= {"HOME": str(place / "home"), "XDG_CACHE_HOME": str(place / "home/.cache")}
    (place / "home/.cache").mkdir(parents=True)
    yield instance
    instance.close()


def directly(library, loader, request):
    return compile_directly(library, request, loader, {"AMD_COMGR_CACHE": "0"})


@pytest.mark.parametrize("variables", [[], ["AMD_COMGR_CACHE=1"]], ids=str)
def test_the_first_compile_is_stored_and_comgr_keeps_nothing(hip, library, loader, variables):
    source = "template <class T> __global__ void k(T *p) { *p = 1; }\n"
    request = Request(source, (*GFX90A, "-cuid=first"), expressions=("k<int>",))
    expected = directly(library, loader, request)
    for cache in ("miss", "hit"):
        answer = hip.compile(request, environment=variables)
        assert (answer.cache, answer) == (cache, expected)
    assert expected.status == 0 and not os.listdir(hip.env["XDG_CACHE_HOME"])


def test_later_kernels_are_its_own_too(hip, library, loader):
    request = kernel(2, options=(*GFX90A, "-cuid=later"))
    assert hip.warm_snapshot(request) == directly(library, loader, sibling(request, "second"))


@pytest.mark.parametrize("name", list(CHANGES)[::3])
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


def test_a_plan_is_exported(hip):
    write(hip.directory / "k.hip", kernel(77).source)
    write(hip.directory / "plan", "k.hip --arch gfx90a\n")
    assert hip.json("export", "out.wjb", "--for", "plan")["entries"] == 1
    hip.ask("clear")
    bundled = {"WARMJIT_BUNDLES": "out.wjb"}
    assert hip.json("compile", "k.hip", "--arch", "gfx90a", env=bundled)["cache"] == "hit"


def test_under_the_shim_it_behaves_as_without(hip, library, loader, drivers, sanitizers):
    if sanitizers:
        pytest.skip("not applicable: the sanitizers' runtime is built for this system's libc")
    python = (*loader, Path(sys.executable).resolve(), "-u")
    command = (*python, PROGRAMS / "calls.py", "hiprtc", library, drivers / "libamdhip64.so")
    expected = plainly(hip, *command, env={"AMD_COMGR_CACHE": "0"})
    run, counts = shimmed(hip, *command, env={"AMD_COMGR_CACHE": "0"})
    assert run.stdout.splitlines() == expected.splitlines() and counts["compiles"] >= 6
