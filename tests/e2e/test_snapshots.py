"""A precompiled header changes how long a compile takes, and nothing else."""

import mmap
import subprocess
import time
from dataclasses import replace
from pathlib import Path

import pytest
from conftest import PCH_RELEASES
from harness import SETTLING_SECONDS, kernel, needs_mounts, sibling, until, write
from wire import socket_path

# Headers, and kernels on them, for which a PCH taken on trust gives another answer.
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
    "the program's own name": (
        '#if __has_include("k3.cu")\n#define M 1\n#else\n#define M 2\n#endif\n',
        "M",
    ),
}


@pytest.fixture(scope="module", params=PCH_RELEASES)
def nvrtc(request, releases):
    return releases(request.param)


@pytest.mark.parametrize("trap", TRAPS)
def test_traps(shared, nvrtc, tmp_path, trap):
    header, value = TRAPS[trap]
    write(tmp_path / "h.h", header)
    options = ("-arch=sm_80", "-rdc=true", f"-DTRAP={list(TRAPS).index(trap)}")
    for i in range(4):
        prefix = '#include "h.h"\n' + ('#pragma pop_macro("M")' if "push" in header else "")
        request = kernel(value, prefix, name=f"k{i}.cu", options=options, cwd=tmp_path)
        assert shared.compile(request) == nvrtc.compile(request)


def on_header(directory, text="#define V 1\n", tag=""):
    write(directory / f"h{tag}.h", text)
    return kernel(
        "V", f'#include "h{tag}.h"', options=("-arch=sm_80", f"-DTAG{tag}"), cwd=directory
    )


def test_clients_share_one_and_builds_are_not_compiles(warmjit, tmp_path):
    source = on_header(tmp_path).source
    for i in range(5):
        write(tmp_path / f"k{i}.cu", f"{source}// {i}\n")
        warmjit.run("compile", f"k{i}.cu", "--arch", "sm_80")
    stats = warmjit.stats()
    assert (stats["compiles"], stats["pch_builds"], stats["pch_uses"]) == (5, 1, 3)


def test_the_third_kernel_has_one_on_a_single_core_too(warmjit, tmp_path):
    warmjit.set(JOBS=1)
    warmjit.warm_pch(on_header(tmp_path))


def test_a_queue_of_kernels_waits_for_one(warmjit, tmp_path):
    warmjit.set(JOBS=2)
    request = on_header(tmp_path)
    connections = [warmjit.send(sibling(request, i)) for i in range(8)]
    for connection in connections:
        with connection:
            assert connection.answer().status == 0
    assert warmjit.stats()["pch_uses"] == 6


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
    warmjit.warm_pch(base)
    request = replace(base, source=f'{base.source}#include "alias.h"\n')
    assert warmjit.compile(request) == installed.compile(request)


def test_what_follows_the_shared_includes_may_differ(warmjit, installed, tmp_path):
    base = on_header(tmp_path)

    def variant(i):
        write(tmp_path / f"own{i}.h", f"#define OWN {i}\n")
        prefix = f'#include "h.h"\n#define N {i}\n#include "own{i}.h"'
        return replace(base, source=kernel("V + N + OWN", prefix).source)

    warmjit.compile(variant(1))
    warmjit.compile(variant(2))
    assert warmjit.compile_with_pch(variant(3)) == installed.compile(variant(3))


def test_a_touch_keeps_it_and_an_edit_earns_another(warmjit, installed, tmp_path):
    request = on_header(tmp_path)
    warmjit.warm_pch(request)
    (tmp_path / "h.h").touch()
    warmjit.compile_with_pch(sibling(request, "touched"))
    assert warmjit.stats()["pch_builds"] == 1
    on_header(tmp_path, "#define V 2\n")
    for i in range(4):
        assert warmjit.compile(sibling(request, i)) == installed.compile(request)
    assert warmjit.compile_with_pch(request) == installed.compile(request)


def scratch_files(warmjit):
    return list(Path(socket_path(warmjit.cache)).with_suffix(".tmp").glob("*/pch-*/pch"))


def test_a_removed_or_damaged_one_costs_only_time(warmjit, installed, tmp_path):
    for tag, damage in enumerate([Path.unlink, lambda path: path.write_bytes(b"junk" * 9999)]):
        request = on_header(tmp_path, tag=tag)
        warmjit.warm_pch(request)
        for path in scratch_files(warmjit):
            damage(path)
        assert warmjit.compile(request) == installed.compile(request)


def test_space_is_bounded_and_given_back(warmjit, tmp_path):
    warmjit.set(PCH_SIZE="20M")
    for tag in range(4):
        warmjit.warm_pch(on_header(tmp_path, tag=tag))
    assert 0 < warmjit.status()["pch_bytes"] <= 20 << 20
    until(lambda: len(scratch_files(warmjit)) == 2)
    warmjit.stop()
    assert not scratch_files(warmjit)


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
    shared.warm_pch(request)
    reworded = replace(request, source=request.source.replace("\n", "\n/* said */ ", 1))
    assert shared.compile_with_pch(reworded) == nvrtc.compile(reworded)
    moved = replace(request, source="//\n" * 6 + request.source)
    assert shared.compile(moved) == nvrtc.compile(moved)


def test_a_write_that_leaves_the_timestamps_is_seen(warmjit, installed, tmp_path):
    request = on_header(tmp_path)
    with (tmp_path / "h.h").open("r+b") as file, mmap.mmap(file.fileno(), 0) as mapping:
        mapping[:] = b"#define V 2\n"  # only the first write to a page updates the times
        time.sleep(SETTLING_SECONDS)
        warmjit.warm_pch(request)
        assert warmjit.compile(sibling(request, "third")).cache == "hit"
        mapping[:] = b"#define V 3\n"
    assert warmjit.compile(request) == installed.compile(request)


@needs_mounts
@pytest.mark.parametrize(("mebibytes", "used"), [(1, True), (32, True), (512, False)])
def test_huge_pages_have_the_kernels_size(warmjit, installed, tmp_path, mebibytes, used):
    """Arm kernels have 2, 32 or 512 MiB. The last would cost every job more than it saves."""
    settings = write(tmp_path / "huge/enabled", "always [madvise] never\n").parent
    write(settings / "hpage_pmd_size", f"{mebibytes << 20}\n")
    script = 'mount --bind "$0" /sys/kernel/mm/transparent_hugepage && exec "$@"'
    daemon = (warmjit.program.with_name("warmjitd"), "--detach")
    subprocess.run(["unshare", "-m", "sh", "-c", script, settings, *daemon], env=warmjit.env)
    request = on_header(tmp_path)
    warmjit.warm_pch(request)
    for tag in range(3):
        assert warmjit.compile_with_pch(sibling(request, tag)) == installed.compile(request)
    status = warmjit.status()
    environment = Path(f"/proc/{status['workers'][0]['pid']}/environ").read_bytes()
    assert (b"malloc.hugetlb" in environment) == used
