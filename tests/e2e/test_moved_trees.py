"""Tests WARMJIT_BASE_DIRS, with which entries still hit after a source tree has moved.

Every answer is compared with the compiler's own answer at the new location.
"""

import os
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from harness import kernel, sibling, until, write
from nvrtc import Request

LIBRARY = {
    "include/lib.h": '#pragma once\n#include "detail/more.h"\n#define LIB (MORE + 1)\n',
    "include/detail/more.h": '#pragma once\n#include "../../version.h"\n#define MORE VERSION\n',
    "version.h": "#define VERSION 7000\n",
}
# Like libCEED's and many others, this header defines a macro with __FILE__, but never uses the
# macro.
APPLICATION = {
    "src/qf.h": """#include <lib.h>
#ifndef CHECK
#define CHECK(x) ((x) ? 0 : printf("%s", __FILE__))
#endif
__device__ int user() { return LIB + 20; }
"""
}


class Place:
    def __init__(self, library, application, files=()):
        self.library, self.application = library, application
        self.bases = [os.fsencode(library), os.fsencode(application)]
        for root, texts in ((library, LIBRARY), (application, APPLICATION | dict(files))):
            for name, text in texts.items():
                write(root / name, text)

    def request(self, body="user()", options=(), **fields):
        options = ("-arch=sm_80", f"-I{self.library}/include", *options)
        return kernel(body, f'#include "{self.application}/src/qf.h"', options=options, **fields)

    def ask(self, instance, nvrtc, request=None, **fields):
        request = request or self.request()
        answer = instance.compile(request, nvrtc.path, base_dirs=self.bases, **fields)
        assert answer == nvrtc.compile(request)
        return answer.cache


@pytest.fixture
def places(tmp_path):
    def make(files=(), second="a rather longer name"):
        return (
            Place(tmp_path / "one/ceed", tmp_path / "one/app", files),
            Place(tmp_path / second / "libCEED-0.12", tmp_path / "else" / second, files),
        )

    return make


@pytest.fixture(params=["11.8", "installed", "13.5"])
def nvrtc(request, releases):
    """The oldest NVRTC, and a release each from before and after NVRTC made paths absolute."""
    return releases(request.param)


SPELLINGS = {
    "as libCEED": lambda p: p.request(),
    "separate values": lambda p: kernel(
        "user()",
        "#include <qf.h>",
        options=("-I", f"{p.library}/include", f"--include-path={p.application}/src/"),
    ),
    "pre-include": lambda p: kernel(
        "user()", options=(f"-I{p.library}/include", f"--pre-include={p.application}/src/qf.h")
    ),
    "program name": lambda p: kernel(
        "user()",
        '#include "qf.h"\nnamespace { __device__ int hidden; } __global__ void j() { hidden++; }',
        options=(f"-I{p.library}/include",),
        name=f"{p.application}/src/k.cu",
    ),
    "working directory": lambda p: kernel(
        "user()", "#include <qf.h>", options=(f"-I{p.library}/include", "-Isrc"), cwd=p.application
    ),
    "only the working directory": lambda p: kernel(
        "LIB", "#include <lib.h>", options=("-Iinclude",), cwd=p.library
    ),
    "in-memory header": lambda p: kernel(
        "user()",
        "#include <m.h>",
        options=(f"-I{p.library}/include",),
        headers=(
            ("m.h", f'#if __has_include("{p.application}/src/qf.h")\n#include "n.h"\n#endif\n'),
            ("n.h", f"#  include <{p.application}/src/qf.h>\n"),
        ),
    ),
}


@pytest.mark.parametrize("make", SPELLINGS.values(), ids=SPELLINGS)
def test_a_moved_tree_hits_and_is_never_stale(warmjit, nvrtc, places, make):
    old, new = places()
    assert nvrtc.compile(make(old)).status == 0
    assert old.ask(warmjit, nvrtc, make(old)) == "miss"
    assert new.ask(warmjit, nvrtc, make(new)) == "hit"
    write(new.library / "version.h", "#define VERSION 7001\n")
    assert old.ask(warmjit, nvrtc, make(old)) == "hit"
    assert new.ask(warmjit, nvrtc, make(new)) == "miss"
    assert f"{new.library}/" in warmjit.reason() or "include/" in warmjit.reason()
    write(new.library / "version.h", LIBRARY["version.h"])
    shutil.rmtree(old.library.parent)
    assert new.ask(warmjit, nvrtc, make(new)) == "hit"


def test_a_header_that_shadows_at_the_new_place_is_seen(warmjit, nvrtc, places):
    old, new = places()
    write(new.application / "first/lib.h", "#define LIB 1\n")
    (old.application / "first").mkdir()
    for place in (old, new):
        request = place.request()
        request = replace(request, options=(f"-I{place.application}/first", *request.options))
        assert place.ask(warmjit, nvrtc, request) == "miss"


def test_it_hits_in_a_bundle_and_a_shared_directory(warmjit, node, installed, places, tmp_path):
    old, new = places()
    remote = f"file://{tmp_path}/shared"
    old.ask(warmjit, installed, remote=remote)
    warmjit.run("export", "app.wjb")
    warmjit.stop()
    shutil.rmtree(old.library.parent)
    assert new.ask(node(), installed, bundles=[str(tmp_path / "app.wjb")]) == "hit"
    assert new.ask(node(), installed, remote=remote) == "hit"


HOLDERS = {
    "a string": '__device__ int f() { return printf("%s", __FILE__); }',
    "its length": "__device__ int f() { return sizeof __FILE__; }",
    "one character": "__device__ int f() { return __FILE__[sizeof __FILE__ - 12] == 'p'; }",
    "a macro's macro": "#define A sizeof(B)\n#define B __FILE__\n__device__ int f() { return A; }",
    "an assert": "__device__ int f() { assert(threadIdx.x); return 1; }",
    "a splice": "__device__ int f() { return sizeof __FI\\\nLE__; }",
    "a pasted name": "#define P(a, b) a##b\n__device__ int f() { return printf(P(__FI, LE__)); }",
    "an option's macro": "__device__ int f() { return sizeof(HERE); }",
}


@pytest.mark.parametrize("text", HOLDERS.values(), ids=HOLDERS)
@pytest.mark.parametrize("arch", ["sm_80", "compute_80"])
def test_a_result_that_holds_a_path_is_for_that_place_alone(warmjit, installed, places, text, arch):
    old, new = places({"src/qf.h": f"{text}\n"})
    requests = {
        place: replace(place.request("f()"), options=(f"-arch={arch}", "-DHERE=__FILE__"))
        for place in (old, new)
    }
    assert installed.compile(requests[old]).status == 0
    assert [place.ask(warmjit, installed, requests[place]) for place in (old, new)] == ["miss"] * 2
    assert "for that alone" in warmjit.reason()
    assert [place.ask(warmjit, installed, requests[place]) for place in (old, new)] == ["hit"] * 2


def test_a_path_in_a_file_that_does_not_move_is_no_obstacle(warmjit, installed, places, toolkit):
    write(fixed := places()[0].library.parents[1] / "fixed/where.h", HOLDERS["a string"] + "\n")
    outcomes = []
    for place in places():
        request = place.request(
            "f() + user()", (f"-I{toolkit}/include", f"-I{toolkit}/include/cccl")
        )
        prefix = f'#include "{fixed}"\n#include <cub/block/block_reduce.cuh>\n'
        outcomes.append(
            place.ask(warmjit, installed, replace(request, source=prefix + request.source))
        )
    assert outcomes == ["miss", "hit"], warmjit.reason()


@pytest.mark.parametrize("option", ["-lineinfo", "-G", "-dlto"])
def test_a_result_whose_options_put_paths_in_it_does_not_move(warmjit, installed, places, option):
    for place in places():
        assert place.ask(warmjit, installed, place.request(options=(option,))) == "miss"


@pytest.mark.parametrize(
    "make",
    [
        lambda p: p.request("sizeof(ROOT)", (f'-DROOT="{p.application}"',)),
        lambda p: p.request(f'sizeof(R"(\n#include "{p.application}/src/qf.h"\n)")'),
        lambda p: p.request("sizeof(__FILE__)", name=f"{p.application}/k.cu"),
    ],
    ids=["a macro", "a raw string", "the program's name"],
)
def test_a_path_that_is_data_stays_data(warmjit, installed, places, make):
    for place in places():
        assert installed.compile(make(place)).status == 0
        assert place.ask(warmjit, installed, make(place)) == "miss"


def test_a_header_that_names_the_old_place_still_gets_the_old_place(warmjit, nvrtc, places):
    old, new = places()
    for place in (old, new):
        write(place.application / "src/qf.h", f'#include "{old.application}/src/value.h"\n')
        write(place.application / "src/value.h", "#define V 1\n")
    old.ask(warmjit, nvrtc, old.request("V"))
    write(old.application / "src/value.h", "#define V 2\n")
    assert new.ask(warmjit, nvrtc, new.request("V")) == "miss"


@pytest.mark.parametrize("way", ["dots", "link"])
def test_what_is_reached_by_leaving_the_tree_is_checked_where_it_is(warmjit, nvrtc, places, way):
    name = "../../beside.h" if way == "dots" else "link.h"
    for value, place in enumerate(places({"src/qf.h": f'#include "{name}"\n'})):
        beside = write(place.application.parent / "beside.h", f"#define V {value}\n")
        (place.application / "src/link.h").symlink_to(beside)
        assert place.ask(warmjit, nvrtc, place.request("V")) == "miss"


def test_one_base_directory_may_hold_another(warmjit, installed, places, tmp_path):
    nested = Place(tmp_path / "app/third_party/ceed", tmp_path / "app")
    assert nested.ask(warmjit, installed) == "miss"
    assert places()[1].ask(warmjit, installed) == "hit"


def test_the_log_has_the_askers_own_paths(warmjit, nvrtc, places):
    text = '#include "inner.h"\n__device__ int user() { int unused; return 1; }\n'
    old, new = places({"src/qf.h": text, "src/inner.h": "#warning mind\n"})
    assert os.fsencode(new.application) in nvrtc.compile(new.request()).log
    assert [place.ask(warmjit, nvrtc) for place in (old, new, old)] == ["miss", "hit", "hit"]


def test_the_log_of_a_failure_has_the_askers_own_paths(warmjit, nvrtc, places):
    old, new = places({"src/qf.h": '#include "absent.h"\n'})
    assert [place.ask(warmjit, nvrtc) for place in (old, new)] == ["miss", "hit"]
    for place in (old, new):
        (place.application / "src/qf.h").unlink()
        # NVRTC 11's log quotes the #include line.
        assert place.ask(warmjit, nvrtc) == "miss" or nvrtc.version < (12, 0)


def test_kernels_that_use_a_snapshot_move_too(warmjit, installed, places, toolkit):
    options = (f"-I{toolkit}/include",)
    files = {"src/qf.h": "#include <cuda_fp16.h>\n" + APPLICATION["src/qf.h"]}
    for place, outcome in zip(places(files), ("miss", "hit"), strict=True):
        requests = [sibling(place.request(options=options), tag) for tag in range(4)]
        assert [place.ask(warmjit, installed, each) for each in requests] == [outcome] * 4
    assert warmjit.stats()["snapshot_uses"]
    write(place.library / "version.h", "#define VERSION 1\n")
    assert place.ask(warmjit, installed, sibling(place.request(options=options), 9)) == "miss"


def test_requests_from_two_places_at_once_get_their_own_code(warmjit, gate, installed, places):
    old, new = places()
    write(new.library / "version.h", "#define VERSION 1\n")
    first, second = (place.request(options=(gate.option,)) for place in (old, new))
    with warmjit.send(gate.kernel(1)), warmjit.send(gate.kernel(2)):
        slots = [gate.next(), gate.next()]
        with (
            warmjit.send(first, base_dirs=old.bases) as a,
            warmjit.send(second, base_dirs=new.bases) as b,
        ):
            until(lambda: warmjit.status()["queued"] == 2)
            gate.open()
            for held in slots:
                held.release()
            assert (a.answer(), b.answer()) == (installed.compile(first), installed.compile(second))


def test_what_names_no_base_directory_hits_with_or_without_them(warmjit, installed, places):
    assert warmjit.compile(kernel(1)).cache == "miss"
    assert places()[0].ask(warmjit, installed, kernel(1)) == "hit"


def test_a_portable_absence_vouches_for_no_one_else(warmjit, releases, places):
    nvrtc, (old, new) = releases("13.5"), places()
    request = kernel("V", '#if __has_include("v.h")\n#define V 1\n#else\n#define V 2\n#endif')
    old.ask(warmjit, nvrtc, replace(request, cwd=old.application))
    write(new.application / "v.h", "")
    request = replace(request, cwd=new.application)
    assert warmjit.compile(request, nvrtc.path) == nvrtc.compile(request)


def test_a_path_that_looks_portable_is_taken_as_it_is(warmjit, installed, places):
    old, _ = places()
    old.ask(warmjit, installed)
    forged = replace(old.request(), options=("-arch=sm_80", "-I/warmjit-base/1/include"))
    assert old.ask(warmjit, installed, forged) == "miss"


@pytest.mark.parametrize("name", ["a b", "12:30", "a:", "50%", "é", "\udcff", 'q"', "b\\", "x,y=z"])
def test_a_base_directory_may_have_any_character(warmjit, installed, places, name):
    outcomes = []
    for place in places(second=name):
        request = place.request()
        (place.application / "k.cu").write_bytes(os.fsencode(request.source))
        # Only `warmjit run` makes relative base directories absolute, and so has to escape the name
        # in a list.
        relative = f"{os.path.relpath(place.library, place.application)}:."
        command = (warmjit.program, "compile", "k.cu", "--json", "--arch=sm_80", request.options[1])
        env = {"WARMJIT_BASE_DIRS": relative.replace(f"{name}/", name.replace(":", "\\:") + "/")}
        expected = installed.compile(request).status
        said = warmjit.run(
            "run",
            "--",
            *command,
            env=env | warmjit.shim_env,
            cwd=place.application,
            status=min(expected, 1),
        )
        outcomes.append('"hit"' in said.stdout)
    assert outcomes == [False, expected == 0]


@pytest.mark.parametrize("name", ["run-12:30:00", "a:", "b\\", "c\\:d"])
def test_a_bundles_path_may_have_any_character(warmjit, tmp_path, name):
    write(tmp_path / name / "k.cu", kernel(1).source)
    command = ("compile", "k.cu", "--arch", "sm_80", "--json")
    warmjit.run(*command, cwd=tmp_path / name)
    warmjit.run("export", "app.wjb", cwd=tmp_path / name)
    escaped = name.replace("\\:", "\\\\:").replace(":", "\\:")
    spellings = ["app.wjb:app.wjb", f"{tmp_path}/{escaped}/app.wjb"]
    if name.startswith("run"):
        spellings.append(f"{tmp_path}/{name}/app.wjb:app.wjb")
    for spelling in spellings:
        warmjit.run("clear")
        env = {"WARMJIT_BUNDLES": spelling} | warmjit.shim_env
        done = warmjit.run("run", "--", warmjit.program, *command, env=env, cwd=tmp_path / name)
        assert '"hit"' in done.stdout and not done.stderr


def test_an_empty_item_keeps_its_place_and_a_long_list_is_refused(warmjit, places):
    outcomes = []
    for place, first in zip(places(), ("/nowhere", ""), strict=True):
        write(source := place.application / "k.cu", kernel("LIB", "#include <lib.h>").source)
        command = ("compile", source, "--arch", "sm_80", f"-I{place.library}/include")
        env = {"WARMJIT_BASE_DIRS": f"{first}:{place.library}/:{place.application}//"}
        outcomes.append(warmjit.json(*command, env=env)["cache"])
    assert outcomes == ["miss", "hit"]
    said = warmjit.run(*command, env={"WARMJIT_BASE_DIRS": "/a:" * 65}, status=2).stderr
    assert "limit of 64" in said


def test_a_recording_keeps_its_base_directories(warmjit, node, places, tmp_path):
    def compile_at(instance, place, **env):
        write(place.application / "k.cu", place.request().source)
        env["WARMJIT_BASE_DIRS"] = f"{place.library}:{place.application}"
        command = ("compile", "k.cu", "--arch", "sm_80", f"-I{place.library}/include")
        return instance.json(*command, env=env, cwd=place.application)["cache"]

    old, new = places()
    compile_at(warmjit, old, WARMJIT_RECORD=str(tmp_path / "rec"))
    node().run("export", "app.wjb", "--for", "rec")
    assert compile_at(node(), new, WARMJIT_BUNDLES=str(tmp_path / "app.wjb")) == "hit"


@pytest.mark.parametrize("moved", ["library", "application"])
def test_explain_suggests_the_setting(warmjit, places, tmp_path, moved):
    old, new = places()
    setattr(
        new, *{"library": ("application", old.application)}.get(moved, ("library", old.library))
    )
    for place in (old, new):
        warmjit.compile(place.request(name=None))
    now, then = getattr(new, moved), getattr(old, moved)
    assert warmjit.reason().endswith(
        f"as {now} was {then}; if that tree has moved, name it in WARMJIT_BASE_DIRS"
    )
    assert "the source changed" not in warmjit.reason()
    warmjit.compile(new.request("user() + 1", name=None))
    assert "WARMJIT_BASE_DIRS" not in warmjit.reason()


def test_hip_moves_too(warmjit, hiprtc, places):
    def ask(place, instance):
        request = place.request()
        request = Request(
            request.source, ("--offload-arch=gfx90a", *request.options[1:]), cwd=Path("/")
        )
        return instance.compile(request, hiprtc, base_dirs=place.bases)

    warning = {"src/qf.h": APPLICATION["src/qf.h"] + "#warning mind\n"}
    old, new = places(warning)
    assert ask(old, warmjit).status == 0
    hit = ask(new, warmjit)
    warmjit.run("clear")
    fresh = ask(new, warmjit)
    assert (hit.cache, fresh.cache, hit) == ("hit", "miss", fresh)
    assert os.fsencode(new.application) in hit.log
