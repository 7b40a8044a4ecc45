"""Tests `warmjit warm`, with plans and with recordings."""

import json
import os
import pty
import re
import shutil
import signal
import sys

import pytest
from harness import ENTRY, PROGRAMS, kernel, until, write

SOURCE = kernel("N").source
shimmed = pytest.mark.usefixtures("sanitizer_runtime")


def compile_n(warmjit, n, *more, arch="sm_80", **options):
    return warmjit.json("compile", "k.cu", "--arch", arch, f"-DN={n}", *more, **options)["cache"]


def test_a_plan_multiplies_out_from_its_own_directory(warmjit, tmp_path):
    place = tmp_path / "the plän's"
    write(place / "k.cu", kernel("N + M", '#include "m.h"').source)
    write(place / "my inc/m.h", "#define M 1\n")
    write(place / "plan", "# six\n\nk.cu --arch sm_{80,90} -DN={1,2,4} -I 'my inc'  # kernels\n")
    report = warmjit.json("warm", place / "plan")
    assert (report["compiled"], report["cached"], report["failed"]) == (6, 0, 0)
    assert compile_n(warmjit, 4, "-I", "my inc", arch="sm_90", cwd=place) == "hit"
    assert warmjit.run("warm", place / "plan").stdout.startswith("0 compiled, 6 already cached")
    assert warmjit.stats()["compiles"] == 6


@pytest.mark.parametrize(
    "text",
    [
        b"\xef\xbb\xbfk.cu --arch sm_80 \\\r\n -DN=1\r\n# caf\xe9\r\nk.cu --arch sm_80 -DN=2",
        "# 内核\nwarmjit compile k.cu\t--arch=$TARGET -o x.cubin -DN={1..2}\n".encode(),
    ],
)
def test_a_plan_as_people_save_it(warmjit, tmp_path, text):
    write(tmp_path / "k.cu", SOURCE)
    assert warmjit.json("warm", "-", stdin=text, env={"TARGET": "sm_80"})["compiled"] == 2
    assert [compile_n(warmjit, n) for n in (1, 2)] == ["hit", "hit"]


def test_a_kernel_that_cannot_be_stored_is_named(warmjit, tmp_path):
    write(tmp_path / "dated.cu", kernel("sizeof __DATE__").source)
    write(tmp_path / "k.cu", SOURCE)
    said = warmjit.run("warm", "-", stdin=b"{k,dated}.cu --arch sm_80 -DN=1").stderr
    assert "dated.cu cannot be stored" in said and "k.cu" not in said


def test_failures_are_listed_by_line_and_stop_nothing(warmjit, tmp_path):
    write(tmp_path / "k.cu", SOURCE)
    lines = [
        "k.cu --arch sm_80 -DN={1,nope}",
        "gone.cu --arch sm_80",
        "k.cu --arch sm_80 --bogus",
        "k.cu '--arch sm_80",
        "k.cu -DN=1",
        "k.cu --arch sm_80 -DN={1..400}{1..400}",
        "k.cu --arch sm_80 -I$NO_SUCH_VARIABLE",
        "k.cu --arch sm_80 -DN=2",
    ]
    write(tmp_path / "plan", "\n".join(lines))
    run = warmjit.run("warm", "plan", status=1)
    causes = ['-DN=nope: k.cu(2): error: identifier "nope"', "cannot read gone.cu", "--bogus"]
    causes += ["' is not closed", "needs a target", "limit of 100000", "$NO_SUCH_VARIABLE is not"]
    for number, (line, cause) in enumerate(zip(run.stderr.splitlines(), causes, strict=True), 1):
        assert line.startswith(f"warmjit: plan:{number}: ") and cause in line
    assert run.stdout.startswith("2 compiled, 0 already cached, 0 skipped and 7 failed")
    assert "cannot read absent" in warmjit.run("warm", "absent", status=2).stderr


def test_a_range_may_have_a_step_or_leading_zeros_and_a_failure_names_its_target(warmjit, tmp_path):
    write(tmp_path / "plan", "k{08..10}.cu\nk{96..32..30}.cu\nk{1..2..}.cu")
    failures = warmjit.json("warm", "plan", "--arch", "sm_80,sm_90", status=1)["failures"]
    lines = ((1, ["08", "09", "10"]), (2, [36, 66, 96]), (3, ["{1..2..}"]))
    assert {failure["what"] for failure in failures} == {
        f"plan:{line}: k{n}.cu --arch {arch}"
        for line, numbers in lines
        for n in numbers
        for arch in ("sm_80", "sm_90")
    }


def test_a_plan_can_link_and_leave_the_target_open(warmjit, offline, tmp_path):
    write(tmp_path / "entry.cu", ENTRY)
    arguments = ("entry.cu", str(offline / "physics.o"), "-DSCALE=2")
    write(tmp_path / "plan", f"link {' '.join(arguments)}")
    assert warmjit.json("warm", "plan", "--arch", "sm_90")["compiled"] == 1
    assert warmjit.json("link", *arguments, "--arch", "sm_90")["cache"] == "hit"


def test_it_fills_every_slot_and_yields_to_a_live_request(warmjit, gate, tmp_path):
    write(tmp_path / "k.cu", SOURCE)
    write(tmp_path / "plan", f"k.cu --arch sm_80 {gate.option} -DN={{1..4}}")
    with warmjit.spawn("warm", "plan") as warming:
        held = [gate.next(), gate.next()]
        until(lambda: warmjit.status()["queued"] == 2)
        with warmjit.send(gate.kernel(99)) as live:
            first = gate.next()
            # The live request waited for neither the queue nor a slot.
            assert "-DN=99" in first.options
            held.pop().release()
            gate.next(">").release()
            until(lambda: warmjit.stats()["compiles"] == 1)
            # The slot that came free counts as the live request's, so the queue has not moved.
            assert warmjit.status()["queued"] == 2
            gate.open()
            first.release()
            held.pop().release()
            assert live.answer().cache == "miss"
        assert warming.communicate()[0].startswith(b"4 compiled")


def test_progress_shows_on_a_terminal(warmjit, gate, tmp_path):
    write(tmp_path / "k.cu", SOURCE)
    write(tmp_path / "plan", f"k.cu --arch sm_80 {{-DN=1,{gate.option}}} -DN=1")
    screen, terminal = pty.openpty()
    with warmjit.spawn("warm", "plan", stderr=terminal) as warming:
        held, shown = gate.next(), b""
        while not re.search(rb"1/2: 1 compiled, 0 cached, 0 failed; [\d.]+ \w+ left", shown):
            shown += os.read(screen, 4096)
        gate.open()
        held.release()
        assert warming.wait() == 0
    os.close(screen)
    os.close(terminal)
    assert warmjit.run("warm", "plan").stderr == ""


@shimmed
def test_ranks_on_several_nodes_record_each_request_once(warmjit, node, offline, tmp_path):
    write(tmp_path / "k.cu", SOURCE)
    compile_n(warmjit, 1)  # so that a hit is recorded too
    script = f"""for n in 1 2; do "$0" compile k.cu --arch sm_90 -DN=$n; done
        "$0" compile k.cu --arch sm_80 -DN=1 --name "$(mktemp -du)/scratch.cu"
        "$0" compile k.cu --arch sm_80 -DN=1
        "$0" link {offline}/entry.cu {offline}/physics.o --arch sm_90 -DSCALE=2"""
    command = ("run", "--record", "rec", "--", "sh", "-ec", script, warmjit.program)
    secret = {"WARMJIT_REMOTE": "redis://:hunter2@127.0.0.1:1", "WARMJIT_DISABLE": "1"}
    ranks = [each.spawn(*command) for each in (warmjit, node()) for _ in range(2)]
    ranks.append(warmjit.spawn(*command, env=secret))
    assert [rank.communicate() and rank.returncode for rank in ranks] == [0] * 5
    files = list((tmp_path / "rec").iterdir())
    assert len(files) == 5 and not any(b"hunter2" in file.read_bytes() for file in files)

    fresh = node()
    assert fresh.json("warm", "rec")["compiled"] == 5
    compiles = fresh.stats()["compiles"]
    fresh.run(*command)
    assert fresh.stats()["compiles"] == compiles == 6


@shimmed
def test_a_killed_job_leaves_a_usable_recording(warmjit, gate, node, tmp_path):
    write(tmp_path / "k.cu", SOURCE)
    arguments = ("compile", "k.cu", "--arch", "sm_80", gate.option, "-DN=1")
    with warmjit.spawn("run", "--record", "rec", "--", warmjit.program, *arguments) as job:
        held = gate.next()
        job.send_signal(signal.SIGKILL)
    gate.open()
    held.release()
    write(tmp_path / "rec/.warmjit.node.1.0", "warmjit request 1\nhalf a fi")
    assert node().json("warm", "rec")["compiled"] == 1


def record(warmjit, *arguments, **options):
    warmjit.run("run", "--record", warmjit.directory / "rec", "--", *arguments, **options)


@shimmed
def test_a_recording_is_retargeted(warmjit, offline, hiprtc, tmp_path):
    warmjit.set(HIPRTC=hiprtc)
    write(tmp_path / "k.cu", SOURCE)
    for arch in ("sm_80", "compute_80", "gfx90a"):
        record(warmjit, warmjit.program, "compile", "k.cu", "--arch", arch, "-DN=1")
    inputs = (offline / "entry.cubin", offline / "physics.o")
    record(warmjit, warmjit.program, "link", *inputs, "--arch", "sm_90")
    run = warmjit.run("warm", "rec", "--arch", "sm_86,gfx942", "--json")
    assert (json.loads(run.stdout)["compiled"], json.loads(run.stdout)["skipped"]) == (3, 5)
    assert "another vendor" in run.stderr and "compiled for the recorded target" in run.stderr
    for arch in ("sm_86", "compute_86", "gfx942"):
        assert compile_n(warmjit, 1, arch=arch) == "hit"


@shimmed
def test_a_recording_outlives_its_directory_and_its_compilers_path(
    warmjit, node, installed, tmp_path
):
    job = tmp_path / "job"
    write(job / "k.cu", SOURCE)
    for library in (installed.path, installed.builtins):
        (job / library.name).symlink_to(library)
    there = {"cwd": job, "env": {"WARMJIT_NVRTC": str(job)}}
    record(warmjit, warmjit.program, "compile", "k.cu", "--arch", "sm_80", "-DN=1", **there)
    shutil.rmtree(job)
    fresh = node()
    assert fresh.json("warm", "rec")["compiled"] == 1
    write(tmp_path / "k.cu", SOURCE)
    assert compile_n(fresh, 1) == "hit"


@shimmed
def test_damage_to_a_recording_is_named(warmjit, tmp_path):
    write(tmp_path / "k.cu", SOURCE)
    record(warmjit, warmjit.program, "compile", "k.cu", "--arch", "sm_80", "-DN=1")
    (good,) = (tmp_path / "rec").iterdir()
    data = good.read_bytes()
    (tmp_path / "rec/x1.wjr").write_bytes(data.replace(b"-DN=1", b"-DN=2"))
    (tmp_path / "rec/x2.wjr").write_bytes(data.replace(b"request 1", b"request 9"))
    (tmp_path / "rec/x3.wjr").write_bytes(data[:20])
    report = warmjit.json("warm", "rec", status=1)
    assert report["cached"] == 1
    for failure, cause in zip(report["failures"], ("checksum", "newer", "cut short"), strict=True):
        assert cause in failure["message"]
    (tmp_path / "empty").mkdir()
    assert "no recorded request" in warmjit.run("warm", "empty", status=2).stderr


def test_a_recording_that_cannot_be_written_holds_up_nothing(warmjit, tmp_path):
    write(tmp_path / "k.cu", SOURCE)
    assert "cannot record into" in warmjit.run("run", "--record", "k.cu", "true", status=2).stderr
    arguments = ("compile", "k.cu", "--arch", "sm_80", "-DN=1")
    run = warmjit.run(*arguments, env={"WARMJIT_RECORD": "k.cu/below"})
    assert "the recording will be incomplete" in run.stderr


@shimmed
def test_cupy_is_recorded_warmed_exported_and_served_from_the_bundle(
    warmjit, node, toolkit, tmp_path
):
    header = write(tmp_path / "user/tuning.h", "#define TUNING 1\n")
    warmjit.env["CUDA_PATH"] = str(toolkit)
    command = (sys.executable, PROGRAMS / "cupy_kernels.py", header.parent)
    expected = warmjit.run("run", "--record", "rec", "--", *command).stdout
    kernels = warmjit.stats()["compiles"]
    assert len(list((tmp_path / "rec").iterdir())) == kernels > 10

    login = node()
    assert login.json("warm", "rec")["compiled"] == kernels
    assert login.json("export", "job.wjb", "--for", "rec")["entries"] == kernels
    (tmp_path / "job.wjb").chmod(0o444)

    compute = node(BUNDLES="job.wjb")
    assert compute.run("run", "--", *command).stdout == expected
    assert compute.stats()["compiles"] == 0

    write(header, "#define TUNING 2\n")
    edited = node(BUNDLES="job.wjb")
    after = edited.run("run", "--", *command).stdout.splitlines()
    assert after[:-1] == expected.splitlines()[:-1] and after[-1] not in expected
    assert edited.stats()["compiles"] == 1 and "tuning.h changed" in edited.reason()
