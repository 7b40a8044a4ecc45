"""`warmjit export`, `warmjit import` and WARMJIT_BUNDLES."""

import os
import re
import shutil
import struct
from pathlib import Path

import pytest
from elf import Elf
from harness import ROOT, Warmjit, kernel, needs_mounts, run, write

KERNELS = [kernel(value) for value in range(4)]


@pytest.fixture(scope="module")
def bundle(build, tmp_path_factory, installed):
    maker = Warmjit(build, tmp_path_factory.mktemp("bundle"), installed.path)
    for request in KERNELS:
        maker.compile(request)
    maker.compile(kernel("nope"))
    totals = maker.json("export", "all.wjb")
    maker.close()
    path = maker.directory / "all.wjb"
    assert totals["entries"] == len(KERNELS)
    assert totals["bytes"] == path.stat().st_size < totals["raw_bytes"] / 4
    return path


def test_import_merges(warmjit, bundle, installed):
    warmjit.compile(KERNELS[0])
    warmjit.compile(kernel(99))
    assert warmjit.json("import", bundle) == {"added": 3, "present": 1, "evicted": 0}
    for request in KERNELS:
        answer = warmjit.compile(request)
        assert (answer.cache, answer) == ("hit", installed.compile(request))
    assert (warmjit.stats()["compiles"], warmjit.stats()["entries"]) == (2, 5)


def test_import_reaches_a_key_that_has_missed_before(warmjit, node, tmp_path):
    request, other = kernel("V", '#include "v.h"', cwd=tmp_path), node()
    write(tmp_path / "v.h", "#define V 1\n")
    other.compile(request)
    other.run("export", "v1.wjb")
    write(tmp_path / "v.h", "#define V 2\n")
    warmjit.compile(request)
    warmjit.run("import", "v1.wjb")
    write(tmp_path / "v.h", "#define V 1\n")
    assert warmjit.compile(request).cache == "hit"


def test_import_keeps_to_the_size_limit(warmjit, bundle):
    warmjit.set(MAX_SIZE="4K")
    assert "WARMJIT_MAX_SIZE" in warmjit.run("import", bundle).stdout
    assert 0 < warmjit.stats()["bytes"] <= 4096


def test_a_bundle_is_read_in_place(warmjit, bundle, installed, tmp_path):
    warmjit.run("export", "empty.wjb")
    before = bundle.stat(), os.listdir(bundle.parent)
    paths = [bytes(tmp_path / "empty.wjb"), bytes(bundle)]
    ranks = [warmjit.send(KERNELS[1], bundles=paths) for _ in range(8)]
    for rank in ranks:
        with rank:
            assert rank.answer() == installed.compile(KERNELS[1])
    assert (warmjit.stats()["hits"], warmjit.stats()["bundle_entries"]) == (8, 1)
    assert (bundle.stat().st_ctime_ns, os.listdir(bundle.parent)) == (
        before[0].st_ctime_ns,
        before[1],
    )
    with open("/proc/locks") as locks:
        assert f":{bundle.stat().st_ino} " not in locks.read()
    assert warmjit.compile(KERNELS[2]).cache == "miss"  # a request must name the bundle


def test_a_bundle_that_is_replaced_is_read_again(warmjit, node, tmp_path):
    maker, paths = node(), [bytes(tmp_path / "job.wjb")]
    for request in KERNELS[:2]:
        maker.compile(request)
        maker.run("export", "job.wjb")
        assert warmjit.compile(request, bundles=paths).cache == "hit"


def test_another_compiler_gets_nothing_from_it(warmjit, bundle, releases):
    other = releases("12.9")
    answer = warmjit.compile(KERNELS[0], other.path, bundles=[bytes(bundle)])
    assert (answer.cache, answer) == ("miss", other.compile(KERNELS[0]))


def test_hip_kernels_travel(warmjit, node, hiprtc, tmp_path):
    warmjit.set(HIPRTC=hiprtc)
    write(tmp_path / "k.cu", KERNELS[0].source)
    write(tmp_path / "plan", "k.cu --arch gfx90a")
    warmjit.run("export", "hip.wjb", "--for", "plan")
    assert node(BUNDLES="hip.wjb").json("compile", "k.cu", "--arch", "gfx90a")["cache"] == "hit"


PROBE = "#if __has_include(<newer.h>)\n#define GAIN 900.0f\n#else\n#define GAIN 700.0f\n#endif\n"


@needs_mounts
def test_hip_kernels_reach_another_image_unless_its_gcc_matters(warmjit, node, hiprtc, tmp_path):
    warmjit.set(HIPRTC=hiprtc)
    write(tmp_path / "k.hip", "__global__ void k(float *x) { *x *= GAIN; }\n")
    write(tmp_path / "probe.h", f"#ifndef GAIN\n{PROBE}#endif\n")
    write(tmp_path / "probing.hip", PROBE + (tmp_path / "k.hip").read_text())
    (tmp_path / "library").symlink_to(max(Path("/usr/include/c++").iterdir()))
    # Of three kernels with the same options, the last is resumed from a snapshot.
    named = "compile k.hip --arch gfx90a --name {}.hip -- {}".format
    plain = [named(n, "-DGAIN=5.0f") for n in range(3)] + ["link k.hip --arch gfx90a -DGAIN=5.0f"]
    probing = [named(n, "-include probe.h") for n in range(3)]
    probing += ["compile probing.hip --arch gfx90a"]
    telling = [named(0, f"-DGAIN=5.0f {option}") for option in ("-v", "-Ilibrary")]
    for line in plain + probing + telling:
        warmjit.run(*line.split())
        warmjit.await_tests()
    assert warmjit.stats()["snapshot_uses"] >= 2
    warmjit.run("export", "hip.wjb")

    def outcomes(mounts, lines):
        script = f"""{mounts}; trap '"$0" stop' EXIT\n"""
        for n, line in enumerate(lines):
            script += '"$0" ' + line.replace(" ", f" --json -o {n}.out ", 1) + "\n"
        env = node(BUNDLES="hip.wjb").env
        said = run("unshare", "-m", "sh", "-ec", script, warmjit.program, cwd=tmp_path, env=env)
        return re.findall(r'"cache": "(\w+)"', said)

    # The first image has a newer GCC beside this machine's. The second has no GCC and no /opt.
    newer = Path(run("cc", "-dumpmachine").strip(), "99")
    same = [
        path.relative_to("/usr/lib/gcc") for path in Path("/usr/lib/gcc").glob("*/*/crtbegin.o")
    ]
    for path in (*same, newer / "crtbegin.o", newer / "include/g++-v99/newer.h"):
        write(tmp_path / "gcc" / path, "")
    found = outcomes("mount --bind gcc /usr/lib/gcc", probing[2:] + telling + plain)
    assert found == ["miss"] * 4 + ["hit"] * 4
    assert all(Elf.parse((tmp_path / f"{n}.out").read_bytes()).holds(900.0) for n in (0, 1))
    bare = "mount -t tmpfs none /usr/lib/gcc"
    if Path("/opt").is_dir() and not any(path.is_relative_to("/opt") for path in (hiprtc, ROOT)):
        bare += "; mount -t tmpfs none /opt"
    assert outcomes(bare, plain) == ["hit"] * 4


def test_export_for_a_plan_takes_only_what_it_needs(warmjit, offline, node, tmp_path):
    warmjit.compile(kernel(99))
    link = f"link {offline}/entry.cu {offline}/physics.o --arch sm_90 -DSCALE"
    write(tmp_path / "plan", f"{link}=2\n{link}=2\n{link}=nope\n")
    done = warmjit.run("export", "job.wjb", "--for", "plan", status=1, umask=0o027)
    assert "plan:3" in done.stderr and "Wrote 2 entries" in done.stdout
    assert (tmp_path / "job.wjb").stat().st_mode & 0o777 == 0o640
    assert node(BUNDLES="job.wjb").json(*f"{link}=2".split())["cache"] == "hit"


def flipped(data, offset):
    return data[:offset] + bytes([data[offset] ^ 1]) + data[offset + 1 :]


DAMAGE = {
    "is not a warmjit bundle": lambda data: b"#!/bin/sh\n" + data,
    "newer format 2": lambda data: data[:16] + struct.pack("<I", 2) + data[20:],
    "cut short": lambda data: data[:-1],
    "bytes follow": lambda data: data + b"\0",
    "index does not match": lambda data: flipped(data, len(data) - 1),
    "a block does not match": lambda data: flipped(data, 400),
}


@pytest.mark.parametrize("reason", DAMAGE)
def test_a_bad_bundle_is_refused_with_the_reason(warmjit, bundle, tmp_path, reason):
    (tmp_path / "bad.wjb").write_bytes(DAMAGE[reason](bundle.read_bytes()))
    assert reason in warmjit.run("import", "bad.wjb", status=2).stderr
    assert warmjit.stats()["entries"] == 0
    with warmjit.send(KERNELS[0], bundles=[bytes(tmp_path / "bad.wjb")]) as connection:
        reply = connection.reply()
    assert (reply["cache"], reply["verdict"]) == ("miss", "ok") and reason in reply[
        "warning"
    ].decode()


def test_every_byte_of_a_bundle_is_checked(warmjit, bundle, tmp_path):
    data, path = bundle.read_bytes(), tmp_path / "bad.wjb"
    with warmjit.connect() as connection:
        for offset in range(len(data)):
            path.write_bytes(flipped(data, offset))
            connection.send("import", {"path": bytes(path)})
            while (message := connection.read())[0] == "alive":
                pass
            assert message[0] == "error", offset
    assert warmjit.stats()["entries"] == 0


def test_the_command_says_why_it_passed_over_a_bundle(warmjit, tmp_path):
    write(tmp_path / "k.cu", KERNELS[0].source)
    done = warmjit.run("compile", "k.cu", "--arch", "sm_80", env={"WARMJIT_BUNDLES": ":gone.wjb:"})
    assert (
        done.stderr
        == f"warmjit: cannot read the bundle {tmp_path}/gone.wjb: No such file or directory\n"
    )


def test_export_replaces_nothing_but_a_bundle(warmjit, tmp_path):
    plan = write(tmp_path / "plan", "precious")
    assert "is not a bundle" in warmjit.run("export", plan, status=2).stderr
    assert plan.read_text() == "precious"
    assert "No such file" in warmjit.run("export", "nowhere/x.wjb", status=2).stderr


def test_an_export_of_nothing_leaves_the_old_bundle(warmjit, bundle, tmp_path):
    old = Path(shutil.copy(bundle, tmp_path / "job.wjb"))
    write(tmp_path / "k.cu", kernel("nope").source)
    write(tmp_path / "plan", "k.cu --arch sm_80")
    assert "cache is empty" in warmjit.run("export", old, status=2).stderr
    assert "no kernel to export" in warmjit.run("export", old, "--for", "plan", status=2).stderr
    lacking = {"env": {"WARMJIT_NVRTC": "gone"}, "status": 3}
    assert "cannot load NVRTC" in warmjit.run("export", old, "--for", "plan", **lacking).stderr
    assert old.read_bytes() == bundle.read_bytes()
    assert not list(tmp_path.glob(".warmjit*"))


def test_export_looks_at_the_destination_before_it_compiles(warmjit, tmp_path):
    write(tmp_path / "k.cu", KERNELS[0].source)
    write(tmp_path / "plan", "k.cu --arch sm_80")
    done = warmjit.run("export", "nowhere/x.wjb", "--for", "plan", status=2)
    assert "No such file" in done.stderr and warmjit.stats()["compiles"] == 0


@needs_mounts
def test_an_export_that_fails_leaves_the_old_bundle(warmjit, bundle, tmp_path):
    (tmp_path / "small").mkdir()
    script = f"""mount -t tmpfs -o size=4k none small
        trap '"$0" stop' EXIT
        "$0" export small/x.wjb; cp small/x.wjb before; "$0" import {bundle}
        if "$0" export small/x.wjb 2>&1; then exit 1; fi
        cmp before small/x.wjb; ls -A small"""
    said = run("unshare", "-m", "sh", "-ec", script, warmjit.program, cwd=tmp_path, env=warmjit.env)
    assert "No space left" in said and said.endswith("\nx.wjb\n")
