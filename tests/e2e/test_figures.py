"""The figures and labels that warmjit shows: time saved, snapshots, failures and new kernels."""

import json
import shlex
import sqlite3
import sys
import time
import uuid
from dataclasses import replace

import msgpack
import pytest
from harness import SUPPORT, kernel, sibling, until, write
from nvcc import NVCC
from nvrtc import OUTPUTS, Request
from shim import compile_one, shimmed
from wire import frame

pytestmark = pytest.mark.usefixtures("sanitizer_runtime")

HEAVY = "".join(f"__device__ inline int f{n}(int x) {{ return x * {n}; }}\n" for n in range(4000))
TEMPLATES = (
    "template <int N> __global__ void gemm() {}\ntemplate <int N> __global__ void mqa() {}\n"
)
OTHER_KERNELS = "new: what is cached under this name has other kernels or template arguments"
NOTHING_ALIKE = "new: nothing with this source or name is cached"


def reply_to(warmjit, request):
    """Asks for every output, as the shim does."""
    with warmjit.send(request, outputs=[*OUTPUTS, "hsaco", "bitcode", "text"]) as connection:
        return connection.reply()


def script_of(*commands):
    return " && ".join(shlex.join(map(str, command)) for command in commands)


def test_a_join_saves_only_the_part_that_it_did_not_wait_for(warmjit, gate):
    """The second request arrives when the compiler has all but finished."""
    request = gate.kernel(1)
    with warmjit.send(request) as leader:
        held = gate.next(">")
        sent = time.monotonic_ns()
        with warmjit.send(request) as follower:
            until(lambda: warmjit.status()["pending"] == 2)
            warmjit.stats()  # queues behind the request's look at the database
            gate.open()
            held.release()
            joined = follower.reply()
        longest_wait = time.monotonic_ns() - sent
        assert leader.reply()["saved_ns"] == 0
    cost, saved = joined["compile_ns"], joined["saved_ns"]
    assert joined["cache"] == "joined" and cost - longest_wait <= saved < cost
    assert warmjit.stats()["saved_ns"] == saved


@pytest.mark.parametrize(
    "fields",
    [
        {"options": ("-I/site-packages/cupy/_core/include",)},
        {"prefix": "#define CUDA_OR_ROCM_NUM_THREADS 128"},
    ],
    ids=["CuPy", "PyTorch"],
)
def test_a_hit_saves_nothing_if_the_frameworks_cache_would_have_answered(warmjit, fields):
    unnamed = kernel(1, name=None, **fields)
    named = replace(unnamed, name="missed_by_the_framework.cu")
    failing = kernel("undefined", name=None, **fields)
    saved = []
    for request in (unnamed, named, failing):
        assert reply_to(warmjit, request)["cache"] == "miss"
        saved.append(reply_to(warmjit, request)["saved_ns"])
    assert saved[0] == 0 and saved[1] > 0 and saved[2] > 0
    stats = warmjit.stats()
    assert (stats["hits"], stats["framework_hits"], stats["saved_ns"]) == (3, 1, sum(saved))
    assert "no time is counted for 1 of the hits" in warmjit.run("stats").stdout


def test_the_summary_and_the_report_agree_with_stats(warmjit):
    programs = [
        compile_one(warmjit.library, "-I/cupy/_core/include"),
        compile_one(warmjit.library, "-DN=1"),
    ]
    script = script_of(*programs, *programs)
    said = warmjit.run("run", "--summary", "--report", "report", "sh", "-c", script).stderr
    report, stats = warmjit.json("report", "report"), warmjit.stats()
    assert report["saved_ns"] == stats["saved_ns"] > 0
    assert report["framework_hits"] == stats["framework_hits"] == 1
    assert f"{stats['saved_ns'] / 1e9:.2f} compile seconds saved" in said
    assert "no time is counted for 1 of the hits" in said


@pytest.mark.parametrize(
    ("options", "inputs"),
    [([], ("entry.ptx", "physics.o")), (["-lto"], ("entry.ltoir", "physics-lto.o"))],
)
def test_a_link_saves_only_what_the_program_has_not_done(warmjit, linker, offline, options, inputs):
    script = f"""import sys
sys.path.insert(0, {str(SUPPORT)!r})
import nvjitlink, pathlib
inputs = [pathlib.Path("{offline}", name) for name in {inputs}]
nvjitlink.link("{linker}", ["-arch=sm_90", *{options}], inputs)
"""
    for outcome in ("compiles", "hits"):
        assert shimmed(warmjit, sys.executable, "-c", script)[1][outcome] == 1
    assert (warmjit.stats()["saved_ns"] > 0) == bool(options)


def test_a_resumed_compile_shows_what_it_took_and_what_it_was_spared(warmjit, node, tmp_path):
    write(tmp_path / "heavy.h", HEAVY)
    warmjit.await_self_test()
    command = ("k.cu", "--arch", "sm_80")
    for value in range(3):
        before = warmjit.stats()
        write(tmp_path / "k.cu", kernel(value, '#include "heavy.h"').source)
        miss = warmjit.json("compile", *command, env={"WARMJIT_REPORT": f"report{value}"})
    stats, entry = warmjit.stats(), warmjit.json("ls")[0]
    took, spared = entry["compile_ns"], entry["spared_ns"]
    times = pytest.approx((took / 1e9, spared / 1e9), rel=1e-4)
    assert spared > 0 and (miss["compile_seconds"], miss["spared_seconds"]) == times
    assert stats["snapshot_gains"] == before["snapshot_gains"] + 1
    assert stats["snapshot_spared_ns"] == before["snapshot_spared_ns"] + spared
    assert stats["saved_ns"] == miss["saved_seconds"] == 0
    assert took <= stats["compile_ns"] - before["compile_ns"]
    report = warmjit.json("report", "report2", "--trace", "trace.json")
    assert (report["resumed"], report["resumed_took_ns"], report["spared_ns"]) == (1, took, spared)
    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    assert events[-1]["args"] == {"cache": "miss", "spared_ns": spared}

    warmjit.run("export", "all.wjb")
    warmjit.stop()
    for instance in (warmjit, node(BUNDLES=tmp_path / "all.wjb")):
        hit = instance.json("compile", *command)
        assert hit["cache"] == "hit" and (hit["compile_seconds"], hit["spared_seconds"]) == times
        assert 0 < hit["saved_seconds"] <= (took + spared) / 1e9 * 1.001


def test_a_snapshot_that_gains_next_to_nothing_is_not_counted(warmjit):
    """The snapshot has read only the compiler's built-in header, and the work is all to come."""
    body = "".join(f"p[{n}] = sinf(p[{n + 1}]);" for n in range(150))
    warmjit.await_self_test()
    warmjit.warm_snapshot(kernel(1))
    before = warmjit.stats()
    warmjit.compile_resumed(sibling(Request(f"\n__global__ void k(float *p) {{ {body} }}\n"), 1))
    assert warmjit.stats()["snapshot_gains"] == before["snapshot_gains"]
    assert warmjit.json("ls")[0]["spared_ns"] == 0
    assert f"{before['snapshot_gains']} from a snapshot" in warmjit.run("stats").stdout


def test_ls_marks_a_failed_compile_even_of_an_earlier_release(warmjit):
    warmjit.compile(kernel(1, name="good.cu"))
    warmjit.compile(kernel(1, '#include "missing.h"', name="bad.cu"))

    def assert_marked():
        failed = {entry["name"]: entry["failed"] for entry in warmjit.json("ls")}
        assert failed == {"good.cu": False, "bad.cu": True}
        table = warmjit.run("ls").stdout
        assert "bad.cu (failed)" in table and table.count("(failed)") == 1

    assert_marked()
    warmjit.stop()
    database = sqlite3.connect(warmjit.cache / "cache.db")
    with database:
        for row, recipe in database.execute("SELECT id, recipe FROM entries").fetchall():
            summary = msgpack.unpackb(recipe)
            del summary["failed"]
            database.execute(
                "UPDATE entries SET recipe = ? WHERE id = ?", (msgpack.packb(summary), row)
            )
    database.close()
    assert_marked()


def test_the_summary_and_the_report_mark_failures_whether_compiled_or_cached(warmjit):
    bad, good = compile_one(warmjit.library, "-Dk=1"), compile_one(warmjit.library)
    script = script_of(bad, bad, good)
    said = warmjit.run("run", "--summary", "--report", "report", "sh", "-c", script).stderr
    assert "1 hits, 0 joins, 2 compiles" in said and "2 failed to compile" in said
    kernels = warmjit.json("report", "report")["kernels"]
    assert sorted(each["failed"] for each in kernels) == [0, 2]
    assert "k (2 failed)" in warmjit.run("report", "report").stdout
    assert "failed" not in shimmed(warmjit, *good)[0].stderr


def test_sources_in_scratch_directories_go_by_their_kernels(warmjit, tmp_path):
    """As DeepGEMM does, gives each instance of a template a kernel.cu in a new directory."""
    cases = [
        ("gemm<1>", "", "gemm", NOTHING_ALIKE),
        ("mqa<1>", "", "mqa", NOTHING_ALIKE),
        ("gemm<2>", "", "gemm", OTHER_KERNELS),
        ("gemm<2>", "// edited\n", "gemm", "the source changed"),
    ]
    write(tmp_path / "include/templates.h", TEMPLATES)
    for instance, edit, name, reason in cases:
        text = f"#include <templates.h>\nvoid *use() {{ return (void *)&{instance}; }}\n{edit}"
        source = write(tmp_path / f"tmp/{uuid.uuid4()}/kernel.cu", text)
        options = ("-cubin", "-o", source.with_suffix(".cubin"), f"-I{tmp_path}/include")
        warmjit.run("run", "--report", "report", NVCC, source, *options, cwd=tmp_path / "tmp")
        miss = warmjit.json("explain")[0]
        assert (miss["name"], miss["reason"]) == (name, reason)
    names = sorted(case[2] for case in cases)
    assert sorted(entry["name"] for entry in warmjit.json("ls")) == names
    kernels = warmjit.json("report", "tmp/report")["kernels"]
    assert sorted(each["name"] for each in kernels) == names


def test_programs_that_share_only_a_label_are_not_called_edits(warmjit):
    for source, reason in (
        ("__global__ void a() {}", NOTHING_ALIKE),
        ("__global__ void b() {}", OTHER_KERNELS),
        ("__global__ void b() {} __global__ void c() {}", "the source changed"),
    ):
        warmjit.compile(Request(source, name="kernel.cu"))
        assert warmjit.reason() == reason


def test_the_report_groups_kernels_by_reason(warmjit, tmp_path):
    reasons = {f"k{n}": NOTHING_ALIKE for n in range(6)} | {"edited": "header x.h changed"}
    log = b"".join(
        frame("request", 0, {"id": name, "name": name, "cache": "miss", "reason": reason})
        for name, reason in [*reasons.items(), ("k0", NOTHING_ALIKE)]
    )
    (tmp_path / "report").mkdir()
    (tmp_path / "report/a.wjl").write_bytes(log)
    assert warmjit.json("report", "report")["reasons"] == [
        {"reason": NOTHING_ALIKE, "requests": 7, "kernels": [f"k{n}" for n in range(6)]},
        {"reason": "header x.h changed", "requests": 1, "kernels": ["edited"]},
    ]
    table = warmjit.run("report", "report").stdout
    assert f"6  {NOTHING_ALIKE}\n" in table and table.count(NOTHING_ALIKE) == 1
    assert "for k0, k1, k2, k3 and 2 more" in table and "1x header x.h changed" in table
