"""Tests that a change to any path that the compiler read, or failed to find, is seen at once."""

import itertools
import os
import re
import subprocess
import time
from dataclasses import replace
from pathlib import Path

import pytest
from changes import CHANGES, ONE, TWO, nested
from conftest import RELEASES
from harness import SETTLING_SECONDS, Warmjit, kernel, needs_mounts, sibling, until, write
from wire import RefusedError

# "unwatched" checks files without inotify, as on a network file system. That code is the same for
# every NVRTC release, so one release is enough.
MODES = [
    *itertools.product(RELEASES, ["watched", "stopped"]),
    *itertools.product(RELEASES, ["resumed"]),
    ("installed", "unwatched"),
]
PATHS = ("-arch=compute_80", "-Iearly", "-Ilate")


def using_top(root, *options):
    return kernel("7000 + V", "#include <top.h>", options=(*PATHS, *options), cwd=root)


def value_in(answer):
    return int(re.search(rb", 70(\d\d);", answer.outputs["ptx"])[1])


@pytest.fixture(scope="module")
def trees(tmp_path_factory):
    """Builds every test's tree at once and then waits, since only old timestamps are trusted."""
    made = {}
    for mode, name in itertools.product(MODES, CHANGES):
        root = tmp_path_factory.mktemp("tree")
        made[mode, name] = root, CHANGES[name](root)
        next(made[mode, name][1])
    time.sleep(SETTLING_SECONDS)
    return made


@pytest.fixture(scope="module", params=MODES, ids="-".join)
def setting(request, build, tmp_path_factory, releases):
    release, mode = request.param
    warmjit = Warmjit(build, tmp_path_factory.mktemp("stale"), releases(release).path)
    warmjit.set(WATCH=int(mode != "unwatched"), SNAPSHOT_SIZE="1G" if mode == "resumed" else 0)
    yield request.param, warmjit, releases(release)
    warmjit.close()


@pytest.mark.parametrize("name", CHANGES)
def test_change(setting, trees, name):
    (release, mode), warmjit, nvrtc = setting
    root, steps = trees[(release, mode), name]
    request = using_top(root, f"-D{name}")
    if mode == "resumed":
        assert value_in(warmjit.warm_snapshot(request)) == 1
        assert value_in(warmjit.compile_resumed(request)) == 1
    else:
        assert value_in(warmjit.compile(request)) == 1
    assert warmjit.compile(request).cache == "hit"

    if mode == "stopped":
        warmjit.stop()
    next(steps, None)
    if mode == "resumed":
        assert value_in(warmjit.compile(sibling(request, "new"))) == 2
    answer = warmjit.compile(request)
    assert (answer.cache, value_in(answer)) == ("miss", 2)
    assert answer == nvrtc.compile(request)
    assert warmjit.compile(request).cache == "hit"
    steps.close()


def test_an_in_memory_header_changes(shared):
    def with_header(text):
        return replace(using_top(Path("/")), headers=(("top.h", text),))

    assert value_in(shared.warm_snapshot(with_header(ONE))) == 1
    assert value_in(shared.compile(with_header(ONE))) == 1
    assert value_in(shared.compile(with_header(TWO))) == 2
    shared.stop()
    assert value_in(shared.compile(with_header("#define V 3\n"))) == 3
    assert shared.compile(with_header(ONE)).cache == "hit"


def test_a_header_appears_that_was_an_error_to_lack(shared, tmp_path):
    request = using_top(tmp_path, "-DLACKING")
    assert shared.compile(request).status != 0
    nested(tmp_path)
    assert value_in(shared.compile(request)) == 1


def test_a_header_appears_beside_the_program(shared, tmp_path):
    nested(tmp_path)
    request = kernel("7000 + V", '#include "top.h"', name="src/k.cu", options=PATHS, cwd=tmp_path)
    assert value_in(shared.warm_snapshot(request)) == 1
    write(tmp_path / "other/top.h", TWO)
    assert value_in(shared.compile(replace(request, name="other/k.cu"))) == 2
    assert value_in(shared.compile(request)) == 1
    write(tmp_path / "src/top.h", TWO)
    assert value_in(shared.compile(request)) == 2


def test_each_directory_gets_its_own_headers(shared, nvrtc, tmp_path):
    requests = [using_top(tmp_path / str(value), "-DPLACES") for value in range(4)]
    for value, request in enumerate(requests):
        write(request.cwd / "late/top.h", f"#define V {value}\n")
    shared.warm_snapshot(requests[0])
    for cache in ("miss", "hit"):
        for request in requests:
            answer = shared.compile(request)
            assert (answer.cache, answer) == (cache, nvrtc.compile(request))


def test_directories_share_a_kernel_until_one_shadows_its_header(shared, tmp_path):
    write(tmp_path / "common/top.h", ONE)
    (tmp_path / "a").mkdir()
    (tmp_path / "b").mkdir()
    options = ("-arch=compute_80", f"-I{tmp_path}/common")
    a, b = (kernel("7000 + V", '#include "top.h"', options=options, cwd=tmp_path / d) for d in "ab")
    shared.warm_snapshot(a)
    assert shared.compile(a).cache == "miss"
    assert shared.compile(b).cache == "hit"
    shared.compile_resumed(sibling(b, "from b"))
    write(tmp_path / "b/top.h", TWO)
    assert value_in(shared.compile(b)) == 2
    assert shared.compile(a).cache == "hit"


def test_only_what_uses_a_header_is_compiled_again(shared, tmp_path):
    headers = [write(tmp_path / f"h{i}.h", f"#define V {i}\n") for i in range(20)]
    requests = [kernel("V", f'#include "h{i}.h"', cwd=tmp_path) for i in range(20)]

    def hits():
        return [shared.compile(request).cache for request in requests].count("hit")

    assert hits() == 0
    headers[7].write_text("#define V 99\n")
    assert hits() == 19
    for header in headers:
        os.utime(header, (1, 1))
    assert hits() == 20
    headers[7].write_text("#define V 7\n")
    assert hits() == 20
    shared.stop()
    headers[7].write_text("#define V 99\n")
    assert hits() == 20


def test_line_information_follows_a_touch(shared, nvrtc, tmp_path):
    header = write(tmp_path / "h.h", "__device__ __noinline__ int f(int x) { return x * x; }\n")
    options = ("-arch=sm_80", "-lineinfo")
    request = kernel("f(p[1])", '#include "h.h"', options=options, cwd=tmp_path)
    shared.warm_snapshot(request)
    shared.compile(request)
    for touched in (header, write(tmp_path / "k.cu", "")):
        os.utime(touched, (10**9, 10**9))
        answer = shared.compile(request)
        assert (answer.cache, answer) == ("miss", nvrtc.compile(request))


@pytest.mark.parametrize("place", ["source", "header", "option"])
def test_the_date_and_time_are_never_stored(shared, tmp_path, place):
    definition = "#define V sizeof(__TIME__)\n"
    write(tmp_path / "late/top.h", definition if place == "header" else "")
    request = using_top(tmp_path, "-DV=sizeof(__DATE__)" if place == "option" else f"-D{place}")
    if place == "source":
        request = replace(request, source=definition + request.source)
    assert [shared.compile(request).cache for _ in range(4)] == ["miss"] * 4
    assert "date or time" in shared.reason()


def test_a_header_in_shared_memory_is_tracked(warmjit, tmp_path):
    header = Path(f"/dev/shm/warmjit-test-{os.getpid()}.h")
    request = kernel("7000 + V", f'#include "{header}"', options=PATHS)
    try:
        for value, text in ((1, ONE), (2, TWO)):
            header.write_text(text)
            assert value_in(warmjit.compile(request)) == value
    finally:
        header.unlink()


@needs_mounts
def test_a_mount_hides_a_header(warmjit, tmp_path):
    nested(tmp_path)
    write(tmp_path / "over/top.h", TWO)
    write(tmp_path / "k.cu", using_top(tmp_path).source)
    step = f"'{warmjit.program}' compile k.cu --arch compute_80 -I late -o - | grep -o '700[0-9]'"
    script = f"{step}; {step}; mount --bind over late; {step}; umount late; {step}"
    command = ["unshare", "-m", "sh", "-c", f"{script}; '{warmjit.program}' stop"]
    run = subprocess.run(command, cwd=tmp_path, env=warmjit.env, capture_output=True, text=True)
    assert run.stdout.split() == ["7001", "7001", "7002", "7001"], run.stderr


def test_a_lost_event_queue_loses_no_change(warmjit, tmp_path):
    header = nested(tmp_path)
    request = using_top(tmp_path)
    warmjit.compile(request)
    assert warmjit.compile(request).cache == "hit"
    limit = int(Path("/proc/sys/fs/inotify/max_queued_events").read_text())
    with warmjit.frozen():
        for i in range(limit // 2 + 1):
            write(header.with_name(str(i)), "").unlink()
        header.write_text(TWO)
    assert value_in(warmjit.compile(request)) == 2


def test_a_watched_hit_looks_at_no_file(warmjit, tmp_path):
    nested(tmp_path)
    request = using_top(tmp_path)
    warmjit.compile(request)

    def checks_for_a_hit():
        before = warmjit.stats()["path_checks"]
        assert warmjit.compile(request).cache == "hit"
        return warmjit.stats()["path_checks"] - before

    # Unrelated activity on the machine can cause a needless check, but not every time.
    until(lambda: checks_for_a_hit() == 0)
    warmjit.stop()
    warmjit.set(WATCH=0)
    assert min(checks_for_a_hit() for _ in range(3)) >= 3
    warmjit.stop()
    loaders_places = "/etc/ld.so.cache:/lib:/usr/lib"  # where NVRTC's built-ins may be sought
    warmjit.set(IMMUTABLE=f"{tmp_path}:{warmjit.library.parent}:{loaders_places}")
    assert [checks_for_a_hit() > 0 for _ in range(3)] == [True, False, False]


def test_a_header_that_changes_during_the_compile_is_not_stored(warmjit, gate, tmp_path):
    header = write(tmp_path / "h.h", ONE)
    request = gate.kernel("7000+V", '#include "h.h"', cwd=tmp_path)
    with warmjit.send(request) as early:
        held = gate.next(">")
        header.write_text(TWO)
        with warmjit.send(request) as late:
            until(lambda: warmjit.status()["pending"] == 2)
            gate.open()
            held.release()
            assert (value_in(early.answer()), value_in(late.answer())) == (1, 2)
    header.write_text(ONE)
    assert warmjit.compile(request).cache == "miss"
    reasons = [miss["reason"] for miss in warmjit.json("explain")]
    assert "h.h changed during the compile" in reasons[-1]


def test_a_replaced_compiler_is_a_miss(warmjit, installed, gated_library, tmp_path):
    """The gated wrapper stands in for NVRTC, so every copy reports the same version."""
    library, request = tmp_path / "libnvrtc.so", kernel(1)

    def install(suffix):
        (tmp_path / "new").write_bytes(gated_library.read_bytes() + suffix)
        (tmp_path / "new").replace(library)
        return warmjit.compile(request, library).cache

    assert [install(b""), install(b""), install(b"patched")] == ["miss", "hit", "miss"]
    assert "another compiler" in warmjit.reason()
    warmjit.stop()
    assert [install(b"again"), install(b"again")] == ["miss", "hit"]
    assert warmjit.compile(kernel(2), library) == installed.compile(kernel(2))
    assert warmjit.compile(request, gated_library).cache == "hit"


@pytest.mark.parametrize("process", ["self", str(os.getpid())], ids=["self", "pid"])
def test_a_header_behind_a_descriptor_is_handed_back(warmjit, process):
    with open(os.memfd_create("header"), "w") as header:
        request = kernel(1, f'#include "/proc/{process}/fd/{header.fileno()}"')
        with pytest.raises(RefusedError, match="means another file"):
            warmjit.compile(request)
