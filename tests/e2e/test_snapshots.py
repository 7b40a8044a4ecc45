"""A snapshot changes how long a compile takes, and nothing else."""

import mmap
import os
import signal
import subprocess
import time
from dataclasses import replace
from pathlib import Path

import pytest
from applications import BULK, NAMES, SELF_INCLUSIONS, including_itself
from containers import start_with_mount
from harness import (
    SETTLING_SECONDS,
    await_exit,
    is_running,
    kernel,
    needs_mounts,
    sibling,
    until,
    write,
)
from nvrtc import Request
from wire import socket_path

# Headers, and kernels on them, for which saved state taken on trust could give another answer.
TRAPS = {
    "a warning in the header": ("#warning from the header\n", "1"),
    "an unused variable in the header": ("__device__ void f() { int unused; }\n", "1"),
    "a warning in the kernel": ("", "1; int unused"),
    "a warning from a template": (
        "template <class T> __device__ T f() { T unused; return 1; }\n",
        "f<int>()",
    ),
    "an error in the kernel": ("", "undefined"),
    "the base file": ("__device__ const char name[] = __BASE_FILE__;\n", "name[p[1]]"),
    "the base file by pasting": (
        "#define CAT(a, b) a##b\n__device__ const char name[] = CAT(__BASE_, FILE__);\n",
        "name[p[1]]",
    ),
    "a warning made an error": ("#pragma nv_diag_error 177\n", "1; int unused"),
    "a remark made a warning": ("#pragma nv_diag_warning 826\n", "([](int q) { return 1; })(2)"),
    "a warning suppressed": ("#pragma nv_diag_suppress 177\n", "1; int unused"),
    "packing left in force": (
        "#pragma pack(1)\n",
        "0; struct S { char c; int i; }; *p = sizeof(S)",
    ),
    "packing pushed": (
        "#pragma pack(push, 2)\n",
        "0; struct S { char c; int i; }; *p = sizeof(S)",
    ),
    "packing that only wide types feel": (
        '_Pragma("pack(16)")\nstruct alignas(64) Wide { char c; };\n',
        "0; struct S { char c; Wide w; }; *p = sizeof(S)",
    ),
    "a macro pushed": ('#define M 1\n#pragma push_macro("M")\n#undef M\n#define M 2\n', "M"),
    "an internal variable": ("static __device__ int hidden = 4;\n", "hidden++"),
    "the file's name in the header": ("#define F __FILE__\n", "sizeof F + F[p[1]]"),
    "a header that includes the program": (
        '#ifndef ONCE\n#define ONCE\n#define k again\n#include "k2.cu"\n#undef k\n#endif\n',
        "1",
    ),
    "the program's own name": (
        '#if __has_include("k3.cu")\n#define M 1\n#else\n#define M 2\n#endif\n',
        "M",
    ),
}


def bulk(tag=""):
    """The header is slow to parse, so that a snapshot after the header is worth keeping."""
    return f"#ifndef BULK{tag}\n#define BULK{tag}\n{BULK.replace('#', str(tag))}#endif\n"


@pytest.mark.parametrize("trap", TRAPS)
def test_traps(shared, nvrtc, tmp_path, trap):
    header, value = TRAPS[trap]
    write(tmp_path / "h.h", bulk() + header)
    shared.await_self_test()
    options = ("-arch=sm_80", "-std=c++17", "-rdc=true", f"-DTRAP={list(TRAPS).index(trap)}")
    for i in range(4):
        prefix = '#include "h.h"\n' + ('#pragma pop_macro("M")' if "push" in header else "")
        request = kernel(value, prefix, name=f"k{i}.cu", options=options, cwd=tmp_path)
        assert shared.compile(request) == nvrtc.compile(request)


@pytest.mark.parametrize(
    ("declaration", "value"),
    [
        ("enum { E };", "name_of(E)"),
        ("namespace { struct S {}; }", "name_of<S>()"),
        ("constexpr unsigned folded = fold(__builtin_FILE());", "folded"),
        ("struct S { const char *file = __builtin_FILE(); };", "fold(S().file)"),
    ],
)
def test_a_declaration_before_one_has_the_programs_name(
    warmjit, installed, tmp_path, declaration, value
):
    write(tmp_path / "h.h", bulk())
    for name in ("./k.cu", "./another.cu"):
        request = kernel(value, f'{NAMES}{declaration}\n#include "h.h"', name=name, cwd=tmp_path)
        expected = installed.compile(request)
        assert expected.status == 0 and warmjit.compile(request) == expected
    assert warmjit.stats()["snapshot_uses"] >= 1


@pytest.mark.parametrize("inclusion", SELF_INCLUSIONS.values(), ids=SELF_INCLUSIONS)
def test_a_source_that_includes_itself_gets_a_macro_once(warmjit, installed, tmp_path, inclusion):
    write(tmp_path / "base.h", "#include __BASE_FILE__\n")
    warmjit.await_self_test()
    for tile in range(2):
        options = ("-arch=compute_80", f"-I{tmp_path}", f"-DTILE_Z={tile}", "-w")
        request = Request(including_itself(inclusion), options, "k.cu", cwd=tmp_path)
        expected = installed.compile(request)
        assert expected.status == 0 and warmjit.compile(request) == expected


def on_header(directory, text="#define V 1\n", tag=""):
    write(directory / f"h{tag}.h", text + bulk(tag))
    return kernel("V", f'#include "h{tag}.h"', cwd=directory)


def uses_after(warmjit, lines):
    """Counts the uses of the snapshots that have read this many lines of source."""
    return sum(one["uses"] for one in warmjit.status()["snapshots"] if one["lines"] == lines)


def deepest(warmjit):
    """Waits until the snapshot has reported its pid."""

    def find():
        snapshot = max(warmjit.status()["snapshots"], key=lambda one: one["lines"])
        return snapshot["pid"] and snapshot

    return until(find)


def test_the_second_kernel_gains_whoever_asks(warmjit, tmp_path):
    source = on_header(tmp_path).source
    for i in range(5):
        write(tmp_path / f"{'k' * (i + 1)}.cu", f"{source}// {i}\n")
        warmjit.run("compile", f"{'k' * (i + 1)}.cu", "--arch", "sm_80")
    stats = warmjit.stats()
    assert (stats["compiles"], stats["snapshot_uses"], uses_after(warmjit, 1)) == (5, 4, 4)


@pytest.mark.first_use
@pytest.mark.parametrize("jobs", [1, 2])
def test_it_does_in_a_new_cache_too_where_the_first_is_plain(warmjit, tmp_path, jobs):
    warmjit.set(JOBS=jobs)
    warmjit.warm_snapshot(on_header(tmp_path))
    assert uses_after(warmjit, 1) == 1


def test_a_queue_of_kernels_waits_for_the_first(warmjit, tmp_path):
    warmjit.set(JOBS=2)
    request = on_header(tmp_path)
    connections = [warmjit.send(sibling(request, i)) for i in range(8)]
    for connection in connections:
        with connection:
            assert connection.answer().status == 0
    assert uses_after(warmjit, 1) == 7


def test_an_inline_preamble_counts(shared, nvrtc, tmp_path):
    preamble = bulk("inline")
    shared.await_self_test()
    for value in range(3):
        request = kernel(value, preamble, name=f"{value}.cu", options=("-arch=sm_80", "-std=c++17"))
        assert shared.compile(request) == nvrtc.compile(request)
    assert uses_after(shared, preamble.count("\n")) == 2


def test_a_preamble_that_runs_into_each_kernels_own_functions_counts(warmjit):
    for value in range(4):
        warmjit.compile(kernel("f()", f"{bulk()}__device__ int f() {{ return {value}; }}"))
    assert uses_after(warmjit, bulk().count("\n")) == 2


def test_new_headers_get_one_after_many_kernels_that_shared_nothing(warmjit, tmp_path):
    for tag in range(8):
        warmjit.compile(kernel(1, bulk(tag), cwd=tmp_path))
    assert len(warmjit.status()["snapshots"]) == 5
    warmjit.warm_snapshot(on_header(tmp_path))
    assert uses_after(warmjit, 1) == 1


def test_one_serves_other_names_expressions_and_macros(shared, nvrtc, tmp_path):
    write(tmp_path / "other.h", "namespace { __device__ int own; }\n" + bulk())
    source = """//\n//\n#include "other.h"
    template <int n> __global__ void k(int *p, const char **s) {
        int unused; *p = n * TILE + own++; *s = __FILE__;
    }
    __global__ void first() {}"""
    shared.await_self_test()
    for i, name in enumerate(["a.cu", "a_longer-name.v2.cu", f"{'x' * 128}.cu", "b.cu"]):
        options = ("-arch=sm_80", "-std=c++17", "-lineinfo", f"-DTILE={i}", *["-DMORE"] * (i == 3))
        expressions = tuple(f"k<{n}>" for n in range(4 * i, 0, -1))
        request = Request(source, options, name, (), expressions, tmp_path)
        assert shared.compile(request) == nvrtc.compile(request)
    assert uses_after(shared, 3) == 3


@pytest.mark.parametrize(
    "use", ["#if M > 1", "#ifdef M", "#if JOIN(,M) > 1", "#undef M\n#if 1"], ids=repr
)
def test_a_macro_that_a_header_names_is_given_before_it(warmjit, installed, tmp_path, use):
    header = f"#define JOIN(a, b) a##b\n{use}\n#define V 2\n#else\n#define V 1\n#endif\n"
    source = on_header(tmp_path, header).source + "#ifdef M\n__device__ int m = M;\n#endif\n"
    for options in (["-DM=1"], ["-DM=2"], [], ["-DM=3"], ["-DM=4"]):
        request = Request(source, ("-arch=sm_80", *options), cwd=tmp_path)
        assert warmjit.compile(request) == installed.compile(request)
    assert warmjit.stats()["snapshot_redone"] == 1


def test_a_macro_that_only_a_later_header_names_is_seen_to_vary(warmjit, installed, tmp_path):
    write(tmp_path / "tuned.h", "const int V = TILE;\n")
    prefix = on_header(tmp_path, "").source.splitlines()[0] + '\n#include "tuned.h"'
    for value in range(5):
        request = kernel("V", prefix, options=("-arch=sm_80", f"-DTILE={value}"), cwd=tmp_path)
        assert warmjit.compile(request) == installed.compile(request)
    assert uses_after(warmjit, 1) >= 3


def swept(directory, value, after="#line 1\n", **fields):
    """Returns a kernel as an autotuner writes it, with a warning whose line number matters."""
    opening = f"#define GRID {100 - value}\n#define TILE {value}\n#define TUNED 1\n{after}"
    return kernel(
        "TILE + __LINE__; int unused", f'{opening}#include "h.h"', cwd=directory, **fields
    )


@pytest.mark.parametrize("more", [(), ("-lineinfo",)])
def test_an_autotuners_leading_defines_come_late(shared, nvrtc, tmp_path, more):
    options = ("-arch=sm_86", "-std=c++17", *more)
    write(tmp_path / "h.h", bulk())
    shared.await_self_test()
    before = uses_after(shared, 5)
    for value in range(3):
        request = swept(tmp_path, value, name=f"{value}.cu", options=options)
        expected = nvrtc.compile(request)
        assert expected.status == 0 and shared.compile(request) == expected
    assert uses_after(shared, 5) == before + 2


def test_other_leading_defines_come_late_once_they_vary(warmjit, installed, tmp_path):
    write(tmp_path / "h.h", bulk())
    for value in range(4):
        request = swept(tmp_path, value, after="")
        assert warmjit.compile(request) == installed.compile(request)
    assert uses_after(warmjit, 4) == 2


@pytest.mark.parametrize("use", ["TILE", "JOIN(TI, LE)", "1\n#define TILE 9"], ids=repr)
def test_a_leading_define_that_a_header_names_keeps_its_line(warmjit, installed, tmp_path, use):
    header = f"#define JOIN(a, b) a##b\n{bulk()}__device__ int x =\n{use}\n;\n"
    write(tmp_path / "h.h", header)
    requests = [sibling(swept(tmp_path, value), i) for i, value in enumerate([1, 2, 1, 1])]
    moved = requests[0].source.replace("GRID 99\n#define TILE 1", "TILE 1\n#define GRID 99")
    for request in [*requests, replace(requests[0], source=moved)]:
        assert warmjit.compile(request) == installed.compile(request)
    assert (warmjit.stats()["snapshot_redone"], uses_after(warmjit, 5)) == (1, 2)


def test_a_macro_that_the_log_names_costs_one_compile(warmjit, installed, tmp_path):
    """The first compile leaves a snapshot in which the macro has been defined late."""
    write(tmp_path / "h.h", bulk())
    write(tmp_path / "other.h", bulk("other"))
    prefix = '#define TILE 1\n#line 1\n#include "h.h"\nconst int tile = TILE;\n#include "other.h"'
    for value in range(3):
        request = kernel(value, f"{prefix}\n#define TILE 2", cwd=tmp_path)
        assert warmjit.compile(request) == installed.compile(request)
    assert (warmjit.stats()["snapshot_redone"], uses_after(warmjit, 5)) == (1, 2)


def test_a_used_descendant_shows_that_guessing_pays(warmjit, tmp_path):
    """CuPy's typedefs come before two includes, and only the second's snapshot is ever used."""
    write(tmp_path / "first.h", bulk("first"))
    write(tmp_path / "second.h", bulk("second"))
    for size in range(1, 7):
        prefix = f'typedef char X[{size}];\n#include "first.h"\n#include "second.h"'
        for value in range(2):
            warmjit.compile(kernel(value, prefix, cwd=tmp_path))
    assert uses_after(warmjit, 3) == 6


INCLUDE = '#include "h.h"'
# For each hindrance: the text before a kernel, the options, and what `explain` says of the second
# such kernel. The kernel's number replaces each @.
HINDRANCES = {
    "none": (INCLUDE, (), None),
    "typedef": (
        f"//\ntypedef char X[@];\n{INCLUDE}",
        (),
        "line 2 differs from an earlier request's",
    ),
    "macro in a header": (INCLUDE, ("-DBULK=@",), "names a macro: BULK (by line 1)"),
    "macro in the source": (f"int a[M];\n{INCLUDE}", ("-DM=@",), "M varies, and line 1 names it"),
    "option": (INCLUDE, ("-G", "-DM=@"), "differs in the option -DM=2"),
    "front end's option": (INCLUDE, ("-Xcudafe=--display_error_number",), "the option -Xcudafe"),
    "#line": (f'#line 1 "a.cu"\n{INCLUDE}', (), "cannot be cut between line 0 and the #include"),
    "kernel": (f"__global__ void a@() {{}}\n{INCLUDE}", (), "at line 2 follows a kernel"),
    "time": (f"{INCLUDE}\n// __TIME__", (), "mentions the date or time"),
}


@pytest.mark.parametrize("hindrance", HINDRANCES)
def test_explain_says_what_stood_in_the_way(warmjit, tmp_path, hindrance):
    prefix, options, expected = HINDRANCES[hindrance]
    write(tmp_path / "h.h", bulk())
    for number in "12":
        numbered = ("-arch=sm_80", *(option.replace("@", number) for option in options))
        text = prefix.replace("@", number)
        warmjit.compile(kernel(number, text, options=numbered, cwd=tmp_path))
    miss = warmjit.json("explain")[0]
    lines = warmjit.run("explain", "-n1").stdout.splitlines()
    assert lines[0].endswith(miss["reason"])
    if expected:
        assert expected in miss["snapshot"] and lines[1].endswith(miss["snapshot"])
    else:
        assert "snapshot" not in miss and len(lines) == 1


def test_explain_compares_with_a_snapshot_that_is_not_the_last_requests(warmjit, tmp_path):
    write(tmp_path / "h.h", bulk())
    for prefix in (f"typedef float X;\n{INCLUDE}", "", f"typedef double X;\n{INCLUDE}"):
        warmjit.compile(kernel(1, prefix, cwd=tmp_path))
    assert warmjit.json("explain")[0]["snapshot"].startswith("line 1 differs")


def test_one_that_saves_little_is_not_kept(warmjit, tmp_path):
    write(tmp_path / "small.h", "#define W 2\n")
    request = on_header(tmp_path)
    small = '#include "small.h"\n' * 12
    warmjit.compile(replace(request, source=request.source.replace("\n", f"\n{small}", 1)))
    kept = sorted(one["lines"] for one in warmjit.status()["snapshots"])
    assert kept[:2] == [0, 1] and len(kept) < 8


def test_the_time_is_that_of_the_compile(warmjit, tmp_path):
    write(tmp_path / "time.h", "__device__ char when[] = __TIME__;\n")
    request = on_header(tmp_path)
    request = replace(request, source=f'{request.source}#include "time.h"\n')
    first = warmjit.compile(request)
    time.sleep(1.1)
    assert warmjit.compile(request).outputs != first.outputs


@pytest.mark.parametrize("link", [Path.symlink_to, Path.hardlink_to])
@pytest.mark.parametrize("leading", ["", '#include "h.h"\n#include "alias.h"\n'])
def test_pragma_once_holds_for_another_name_of_a_header_in_one(
    warmjit, installed, tmp_path, link, leading
):
    base = on_header(
        tmp_path, "#pragma once\n#ifdef V\n__device__ int twice;\n#endif\n#define V 1\n"
    )
    link(tmp_path / "alias.h", tmp_path / "h.h")
    base = replace(base, source=leading + base.source)
    warmjit.warm_snapshot(base)
    request = replace(base, source=f'{base.source}#include "alias.h"\n')
    assert warmjit.compile(request) == installed.compile(request)


def test_what_follows_the_shared_includes_may_differ(warmjit, installed, tmp_path):
    base = on_header(tmp_path)

    def variant(i):
        write(tmp_path / f"own{i}.h", f"#define OWN {i}\n")
        prefix = f'#include "h.h"\n#define N {i}\n#include "own{i}.h"'
        return replace(base, source=kernel("V + N + OWN", prefix).source)

    warmjit.compile(variant(1))
    assert warmjit.compile(variant(2)) == installed.compile(variant(2))
    assert uses_after(warmjit, 1) == 1


def test_a_touch_keeps_it_and_an_edit_earns_another(warmjit, installed, tmp_path):
    request = on_header(tmp_path)
    warmjit.warm_snapshot(request)
    (tmp_path / "h.h").touch()
    warmjit.compile(sibling(request, "touched"))
    assert uses_after(warmjit, 1) == 2
    on_header(tmp_path, "#define V 2\n")
    for i in range(3):
        assert warmjit.compile(sibling(request, i)) == installed.compile(request)
    assert uses_after(warmjit, 1) == 2


def test_a_result_inherits_its_manifest(warmjit, installed, tmp_path):
    request = on_header(tmp_path)
    warmjit.compile(sibling(request, "first"))
    warmjit.compile_resumed(request)
    on_header(tmp_path, "#define V 2\n")
    answer = warmjit.compile(request)
    assert (answer.cache, answer) == ("miss", installed.compile(request))


def test_another_directory_has_its_own_headers_after_the_cut(shared, nvrtc, tmp_path):
    write(tmp_path / "common/far.h", bulk())
    shared.await_self_test()
    for value in range(3):
        here = write(tmp_path / f"{value}/near.h", f"#define V {value}\n").parent
        source = kernel(1, '#include "far.h"').source + '#include "near.h"\n__device__ int v = V;\n'
        request = Request(source, ("-arch=sm_80", "-std=c++17", f"-I{tmp_path}/common"), cwd=here)
        assert shared.compile(request) == nvrtc.compile(request)


def scratch_directories(warmjit):
    return list(Path(socket_path(warmjit.cache)).with_suffix(".tmp").glob("*/snapshot-*"))


def test_one_that_is_killed_is_made_again(warmjit, installed, tmp_path):
    request = on_header(tmp_path)
    warmjit.warm_snapshot(request)
    os.kill(pid := deepest(warmjit)["pid"], signal.SIGKILL)
    for i in range(3):
        assert warmjit.compile(sibling(request, i)) == installed.compile(request)
    assert (uses_after(warmjit, 1), warmjit.stats()["lost_jobs"]) == (2, 0)
    until(lambda: not Path(f"/proc/{pid}").exists())  # not even as a zombie


def test_one_that_has_lost_its_files_costs_only_time(warmjit, installed, tmp_path):
    request = on_header(tmp_path)
    warmjit.warm_snapshot(request)
    subprocess.run(["rm", "-r", *scratch_directories(warmjit)], check=True)
    assert warmjit.compile(request) == installed.compile(request)
    assert warmjit.warm_snapshot(sibling(request, "again")) == installed.compile(request)


@pytest.mark.parametrize("victim", ["daemon", "worker"])
def test_none_outlives_those_above_it(warmjit, tmp_path, victim):
    warmjit.warm_snapshot(on_header(tmp_path))
    deepest(warmjit)
    status = warmjit.status()
    os.kill(status["pid"] if victim == "daemon" else status["workers"][0]["pid"], signal.SIGKILL)
    for snapshot in status["snapshots"]:
        await_exit(snapshot["pid"])


def test_none_outlives_a_stop(warmjit, tmp_path):
    warmjit.warm_snapshot(on_header(tmp_path))
    deepest(warmjit)
    pids = [snapshot["pid"] for snapshot in warmjit.status()["snapshots"]]
    warmjit.stop()
    assert not any(map(is_running, pids))


def test_memory_is_bounded_and_given_back(warmjit, tmp_path):
    warmjit.set(SNAPSHOT_SIZE="120M")
    pids = set()
    for tag in range(8):
        warmjit.warm_snapshot(on_header(tmp_path, tag=tag))
        status = warmjit.status()
        assert 0 < status["snapshot_bytes"] <= 120 << 20
        pids |= {one["pid"] for one in status["snapshots"]} - {0}
    kept = {one["pid"] for one in status["snapshots"]}
    assert len(kept) < len(pids)
    until(lambda: set(filter(is_running, pids)) == kept)
    until(lambda: len(scratch_directories(warmjit)) == len(kept))
    warmjit.run("clear")
    until(lambda: not any(map(is_running, pids)))


@pytest.mark.parametrize("size", ["0", "1M"])
def test_with_no_room_there_are_none(warmjit, installed, tmp_path, size):
    warmjit.set(SNAPSHOT_SIZE=size)
    request = on_header(tmp_path)
    for i in range(2):
        assert warmjit.compile(sibling(request, i)) == installed.compile(request)
    assert warmjit.stats()["snapshot_builds"] == 0


@needs_mounts
def test_they_give_way_when_the_cgroup_is_short_of_memory(warmjit, installed, tmp_path):
    def use(amount):
        for name in ("memory.current", "memory/memory.usage_in_bytes"):
            write(tmp_path / "cgroup" / name, f"{amount}\n")

    for name in ("memory.max", "memory/memory.limit_in_bytes"):
        write(tmp_path / "cgroup" / name, f"{8 << 30}\n")
    use(1 << 30)
    start_with_mount(warmjit, tmp_path / "cgroup", "/sys/fs/cgroup")
    request = on_header(tmp_path)
    warmjit.warm_snapshot(request)
    use((8 << 30) - (100 << 20))
    until(lambda: not warmjit.status()["snapshots"])
    assert warmjit.compile(request) == installed.compile(request)
    assert not warmjit.status()["snapshots"]


def test_includes_on_other_lines_get_another(shared, nvrtc, tmp_path):
    header = """template <class F> __device__ __noinline__ int call(F f) { return f(); }
    static __device__ inline int f() { return call([] { return (int)threadIdx.x; }); }
    #define HERE __LINE__
    """
    write(tmp_path / "h.h", header)
    write(tmp_path / "empty.h", "")
    prefix = (
        '#include "h.h"\n#if HERE > 5\n#define V 2\n#else\n#define V 1\n#endif\n#include "empty.h"'
    )
    request = kernel("V + f()", prefix, options=("-arch=sm_80", "-dlto"), cwd=tmp_path)
    shared.warm_snapshot(request)
    assert shared.compile_resumed(request) == nvrtc.compile(request)
    moved = replace(request, source="//\n" * 6 + request.source)
    assert shared.compile(moved) == nvrtc.compile(moved)


def test_a_write_that_leaves_the_timestamps_is_seen(warmjit, installed, tmp_path):
    request = on_header(tmp_path)
    with (tmp_path / "h.h").open("r+b") as file, mmap.mmap(file.fileno(), 0) as mapping:
        mapping[:12] = b"#define V 2\n"  # only the first write to a page updates the times
        time.sleep(SETTLING_SECONDS)
        warmjit.warm_snapshot(request)
        assert warmjit.compile(sibling(request, "second")).cache == "hit"
        mapping[:12] = b"#define V 3\n"
    assert warmjit.compile(request) == installed.compile(request)


@needs_mounts
@pytest.mark.parametrize(("mebibytes", "used"), [(1, True), (32, True), (512, False)])
def test_huge_pages_have_the_kernels_size(warmjit, installed, tmp_path, mebibytes, used):
    """Arm kernels have 2, 32 or 512 MiB. The last would cost every job more than it saves."""
    settings = write(tmp_path / "huge/enabled", "always [madvise] never\n").parent
    write(settings / "hpage_pmd_size", f"{mebibytes << 20}\n")
    start_with_mount(warmjit, settings, "/sys/kernel/mm/transparent_hugepage")
    request = on_header(tmp_path)
    warmjit.warm_snapshot(request)
    for tag in range(3):
        assert warmjit.compile_resumed(sibling(request, tag)) == installed.compile(request)
    mappings = Path(f"/proc/{warmjit.status()['workers'][0]['pid']}/smaps").read_text()
    assert (" hg " in mappings) == used


def test_saved_time_is_cpu_time_that_a_caller_was_spared(warmjit, gate):
    request = gate.kernel(1)
    with warmjit.send(request) as connection:
        held = gate.next()
        time.sleep(1.5)
        gate.open()
        held.release()
        cost = connection.reply()["compile_ns"]
    assert 0 < cost < 1.5e9 < warmjit.stats()["compile_ns"]
    for fields in ({"background": True}, {"verifies": True}):
        with warmjit.send(request, **fields) as connection:
            assert connection.reply()["cache"] == "hit"
    assert warmjit.stats()["saved_ns"] == 0
    warmjit.compile(request)
    assert warmjit.stats()["saved_ns"] == cost


@needs_mounts
@pytest.mark.first_use
def test_a_lack_of_memory_is_not_held_against_the_compiler(warmjit, tmp_path):
    for name in ("memory.max", "memory/memory.limit_in_bytes"):
        write(tmp_path / "cgroup" / name, f"{8 << 30}\n")
    for name in ("memory.current", "memory/memory.usage_in_bytes"):
        write(tmp_path / "cgroup" / name, f"{8 << 30}\n")
    start_with_mount(warmjit, tmp_path / "cgroup", "/sys/fs/cgroup")
    for _ in range(5):
        warmjit.await_self_test()
    assert warmjit.status()["snapshot_trust"] == []
    assert (warmjit.cache / "daemon.log").read_text().count("it has no snapshot") == 3


# A header that a snapshot has read, the kernel's value, and whether the result survives a move.
PATHS_IN_SNAPSHOTS = {
    "no use": ("#define WHERE __FILE__\n", "1", True),
    "its macro, used by a later header": ("#define WHERE __FILE__\n", "later()", False),
    "its own use": ("__device__ int f() { return sizeof(__FILE__); }\n", "f()", False),
    "its own use of an option's macro": ("__device__ int f() { return SIZE; }\n", "f()", False),
}


@pytest.mark.parametrize("case", PATHS_IN_SNAPSHOTS)
def test_a_resumed_result_moves_only_if_no_header_uses_its_path(warmjit, installed, tmp_path, case):
    header, value, moves = PATHS_IN_SNAPSHOTS[case]
    later = '#include "later.h"' * ("later" in value)

    def ask(root, text):
        write(root / "h.h", bulk() + header)
        write(root / "later.h", "__device__ int later() { return sizeof(WHERE); }\n")
        options = ("-arch=sm_80", f"-I{root}", "-DSIZE=sizeof(__FILE__)")
        request = Request(f'#include "h.h"\n{text}', options)
        answer = warmjit.compile(request, base_dirs=[os.fsencode(root)])
        assert answer == installed.compile(request)
        return answer.cache

    text = kernel(value, later).source
    ask(tmp_path / "one", "__global__ void first() {}\n")
    ask(tmp_path / "one", text)
    assert uses_after(warmjit, 1) == 1
    assert (ask(tmp_path / "a longer name", text) == "hit") == moves
