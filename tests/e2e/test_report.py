"""`run --report`, `report` and `run --summary`, and how a program without a name is labelled."""

import json
import os
import re
import signal
import socket
import sys
from pathlib import Path

import pytest
from containers import private_tmp, within
from harness import kernel, needs_mounts, write
from nvrtc import Request
from shim import compile_one
from wire import frame

COMPILE = ("compile", "k.cu", "--arch", "sm_80")
HOST = socket.gethostname()
pytestmark = pytest.mark.usefixtures("sanitizer_runtime")


def on_node(instance, name, **variables):
    return within(
        instance, ("unshare", "-u", "sh", "-c", f'hostname {name}; exec "$@"', "-"), **variables
    )


def counts_of(figures):
    return tuple(figures[name] for name in ("requests", "hits", "joined", "compiles", "bypasses"))


def noted(**fields):
    """Returns a frame of a request log, for a hit unless `fields` say otherwise."""
    body = {"node": "n", "pid": 1, "id": "1", "cache": "hit", "began_ns": 10**18, "waited_ns": 1000}
    return frame("request", 0, body | fields)


@needs_mounts
def test_one_report_covers_every_node_and_says_which_differed(warmjit, node, tmp_path):
    write(tmp_path / "k.cu", kernel("V", '#include "v.h"').source)
    write(tmp_path / "v.h", "#define V 1\n")
    warmjit.run(*COMPILE)
    warmjit.run("export", "app.wjb")
    for rank, name in enumerate(["n1", "n1", "n2", "n10"]):
        write(tmp_path / "v.h", f"#define V {1 + (name == 'n2')}\n")
        instance = on_node(node(BUNDLES=tmp_path / "app.wjb"), name, SLURM_PROCID=rank)
        script = f'"$0" {" ".join(COMPILE)} && "$@"'
        program = compile_one(warmjit.library, "-DN=1")
        instance.run("run", "--report", "report", "sh", "-c", script, warmjit.program, *program)

    report = warmjit.json("report", "report")
    assert counts_of(report) == (8, 3, 0, 5, 0) and report["processes"] == 8
    kernels = {each["name"]: each for each in report["kernels"]}
    assert counts_of(kernels["k.cu"]) == (4, 3, 0, 1, 0) and kernels["k.cu"]["entry_names"] == "k"
    assert kernels["k.cu"]["reasons"] == {"header v.h changed": 1}
    assert kernels["k.cu"]["compiled_on"] == kernels["k.cu"]["differed_on"] == ["n2"]
    assert (kernels["k"]["compiled_on"], kernels["k"]["differed_on"]) == (["n1", "n2", "n10"], [])
    assert [(each["name"], each["differing_kernels"]) for each in report["nodes"]] == [
        ("n1", 0),
        ("n2", 1),
        ("n10", 0),
    ]
    assert report["waited_ns"] == sum(each["waited_ns"] for each in kernels.values()) > 0
    table = warmjit.run("report", "report").stdout
    assert table.startswith("8 requests for 2 kernels, from 8 processes on 3 nodes.")
    assert "1x header v.h changed" in table and "headers differed on n2\n" in table


def test_the_report_says_whether_the_job_started_warm(warmjit):
    for directory, words in (("first", "with kernels to compile"), ("second", "warm")):
        warmjit.run("run", "--report", directory, *compile_one(warmjit.library))
        assert f"The job started {words}." in warmjit.run("report", directory).stdout


def test_a_bypass_is_noted_with_its_reason_and_its_wait(warmjit):
    env = {"WARMJIT_DIR": "/dev/null/cache", "WARMJIT_STRICT": "0"}
    warmjit.run("run", "--report", "report", *compile_one(warmjit.library), env=env)
    (only,) = warmjit.json("report", "report")["kernels"]
    assert only["name"] == "k" and counts_of(only) == (1, 0, 0, 0, 1) and only["waited_ns"] > 0
    assert "cannot create the cache directory" in min(only["reasons"])


def test_the_timeline_has_a_track_for_each_request_at_once(warmjit, tmp_path):
    spans = [(0, 50), (10, 100), (60, 20), (200, 1)]
    name = 'a "kernel"\n\x1b[0m\udcff'
    requests = [
        noted(
            began_ns=10**18 + 1000 * start,
            waited_ns=1000 * length,
            rank="3",
            name=os.fsencode(name),
        )
        for start, length in sorted(spans, key=sum)
    ]
    (tmp_path / "report").mkdir()
    (tmp_path / "report/a.wjl").write_bytes(b"".join(requests))
    (tmp_path / "report/b.wjl").write_bytes(noted(node="m", cache="miss", id="2"))
    table = warmjit.run("report", "report", "--trace", "trace.json").stdout
    assert "\x1b" not in table and 'a "kernel"\\x0a' in table
    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    labels = [
        (each["pid"], each["tid"], each["args"]["name"]) for each in events if each["ph"] == "M"
    ]
    assert labels == [
        (1, 0, "n"),
        (2, 0, "m"),
        (1, 1, "rank 3, pid 1"),
        (1, 2, "rank 3, pid 1"),
        (2, 3, "pid 1"),
    ]
    slices = [(e["tid"], e["ts"], e["dur"], e["cat"]) for e in events if e["ph"] == "X"]
    assert sorted(slices) == [
        (1, 0, 50, "hit"),
        (1, 60, 20, "hit"),
        (1, 200, 1, "hit"),
        (2, 10, 100, "hit"),
        (3, 0, 1, "miss"),
    ]
    assert events[3]["name"] == name.replace("\udcff", "\ufffd")


def test_what_a_killed_process_left_is_counted_as_far_as_it_is_whole(warmjit, tmp_path):
    write(tmp_path / "report/notes.txt", "not ours")
    (tmp_path / "report/cut.wjl").write_bytes((noted() * 3)[:-5])
    (tmp_path / "report/junk.wjl").write_bytes(b"\xff" * 99)
    (tmp_path / "report/odd.wjl").write_bytes(
        noted(waited_ns=2**64 - 1, began_ns=-1, node=7, id=None)
    )
    done = warmjit.run("report", "report", "--json", "--trace", "/dev/null")
    assert json.loads(done.stdout)["requests"] == 3 and "2 of the files" in done.stderr


def test_an_error_names_what_is_wrong(warmjit, tmp_path):
    (tmp_path / "empty").mkdir()
    assert "no process has noted" in warmjit.run("report", "empty").stderr
    assert warmjit.json("report", "empty")["kernels"] == []
    assert "cannot read absent" in warmjit.run("report", "absent", status=2).stderr
    assert "one DIR" in warmjit.run("report", status=2).stderr
    assert "No space" in warmjit.run("report", "empty", "--trace", "/dev/full", status=2).stderr
    assert (
        "cannot report into"
        in warmjit.run("run", "--report", "/dev/null/x", "true", status=2).stderr
    )
    write(tmp_path / "k.cu", kernel(1).source)
    said = warmjit.run(*COMPILE, env={"WARMJIT_REPORT": "/dev/null/x"}).stderr
    assert "the report will be incomplete" in said


def test_a_summary_says_what_it_covers(warmjit):
    program = compile_one(warmjit.library)
    said = warmjit.run("run", "--summary", *program).stderr
    assert said.endswith(f"saved (this command, on {HOST} only)\n")
    said = warmjit.run("run", "--summary", *program, env={"SLURM_PROCID": "12"}).stderr
    assert said.endswith(f"saved (rank 12, on {HOST} only)\n")


@pytest.mark.parametrize(
    "launcher",
    [
        ("sh", "-c", 'rm -r "$WARMJIT_SUMMARY_DIR"; exec "$@"', "-"),
        ("sh", "-c", '"$@"; rm -r "$WARMJIT_SUMMARY_DIR"', "-"),
        pytest.param(private_tmp(), marks=needs_mounts),
    ],
    ids=["removed before", "removed after", "out of reach"],
)
def test_a_summary_whose_directory_was_lost_says_so(warmjit, launcher):
    warmjit.set(IDLE_TIMEOUT="2s")
    said = warmjit.run("run", "--summary", *launcher, *compile_one(warmjit.library)).stderr
    assert "the summary is incomplete" in said and "nothing was intercepted" not in said


def summary_counts(said):
    """Returns the hits, joins, compiles and bypasses of a complete summary."""
    assert "incomplete" not in said
    found = re.search(r"(\d+) hits, (\d+) joins, (\d+) compiles, (\d+) bypasses", said)
    return tuple(map(int, found.groups()))


def test_each_rank_that_shares_a_report_sums_up_only_its_own_processes(warmjit, tmp_path):
    program = compile_one(warmjit.library)
    warmjit.run("run", "--report", "report", *program)
    repeat = ("sh", "-c", 'for _ in $(seq "$0"); do "$@"; done')
    ranks = [
        warmjit.spawn("run", "--summary", "--report", "report", *repeat, n, *program, text=True)
        for n in "1234"
    ]
    for hits, rank in enumerate(ranks, 1):
        assert summary_counts(rank.communicate()[1]) == (hits, 0, 0, 0)
    assert counts_of(warmjit.json("report", "report")) == (11, 10, 0, 1, 0)
    assert [path.suffix for path in (tmp_path / "report").iterdir()] == [".wjl"] * 11


def test_a_summary_follows_a_child_that_chooses_its_own_report(warmjit):
    script = '"$@"; WARMJIT_REPORT=inner "$@"; WARMJIT_REPORT= "$@"'
    command = ("sh", "-c", script, "-", *compile_one(warmjit.library))
    said = warmjit.run("run", "--summary", *command, env={"WARMJIT_REPORT": "outer"}).stderr
    assert summary_counts(said) == (2, 0, 1, 0)
    assert [warmjit.json("report", name)["requests"] for name in ("outer", "inner")] == [1, 1]


@pytest.mark.parametrize("report", [(), ("--report", "report")])
def test_a_summary_counts_a_bypass_once_and_only_intercepted_calls(warmjit, tmp_path, report):
    write(tmp_path / "k.cu", kernel(1).source)
    script = f'"$0" {" ".join(COMPILE)}; "$@"; "$@"'
    command = ("sh", "-c", script, warmjit.program, *compile_one(warmjit.library, "--nonsense"))
    said = warmjit.run("run", "--summary", *report, *command).stderr
    assert summary_counts(said) == (0, 0, 0, 2)
    assert "  2 bypassed: the compiler refuses an option\n" in said
    if report:
        assert counts_of(warmjit.json("report", "report")) == (3, 0, 0, 1, 2)


def test_a_summary_counts_the_bypass_in_which_a_process_was_killed(warmjit, gate, gated_library):
    warmjit.set(DISABLE=1)
    program = compile_one(gated_library, gate.option)
    with warmjit.spawn("run", "--summary", *program, text=True) as run:
        os.kill(gate.next().pid, signal.SIGKILL)
        assert summary_counts(run.communicate()[1]) == (0, 0, 0, 1)
        assert run.returncode == -signal.SIGKILL


def test_a_summary_leaves_nothing_behind_even_after_a_kill(warmjit):
    def directory_of(script, *arguments, status=0):
        command = ("sh", "-c", f'echo "$WARMJIT_SUMMARY_DIR"; {script}', "-", *arguments)
        return Path(warmjit.run("run", "--summary", *command, status=status).stdout.split()[0])

    abandoned = directory_of("kill -KILL $PPID", status=-signal.SIGKILL)
    waiting = ("sh", "-c", 'echo "$WARMJIT_SUMMARY_DIR"; exec sleep 600')
    with warmjit.spawn("run", "--summary", *waiting, text=True) as other:
        in_use = Path(other.stdout.readline().strip())
        for old in (in_use, abandoned):
            os.utime(old, (1, 1))
        finished = directory_of('"$@"', *compile_one(warmjit.library))
        was_kept = in_use.exists()
        other.terminate()
    assert was_kept
    for gone in (abandoned, finished, in_use):
        assert not list(gone.parent.glob(f"{gone.name}*"))


SOURCES = {
    "Interp": 'extern "C" __global__ void Interp() {}',
    "Grad, scale": "namespace ns { template <class T> __global__ void "
    "__launch_bounds__(32) scale(T) {} }\n"
    "template __global__ void ns::scale(int);\n__global__ void Grad(float *) {}",
    "a, b, c and 2 more": "".join(f"__global__ void {name}() {{}}\n" for name in "edcba"),
    "(unnamed)": "__device__ int x;",
}


@pytest.mark.parametrize(
    "option", ["-arch=sm_80", "-arch=compute_80", "-dlto", "--offload-arch=gfx90a"]
)
def test_a_program_with_no_name_goes_by_its_kernels(request, warmjit, option):
    library = request.getfixturevalue("hiprtc") if "gfx" in option else warmjit.library
    for name, source in SOURCES.items():
        assert warmjit.compile(Request(source, (option,), None), library).status == 0
        assert warmjit.json("ls", "-n1")[0]["name"] == warmjit.json("explain")[0]["name"] == name
        assert warmjit.reason().startswith("new")
    warmjit.compile(Request("__device__ int y;", (option,), None), library)
    assert warmjit.reason().startswith("new")
    warmjit.compile(Request(SOURCES["Interp"] + "\n", (option,), None), library)
    assert warmjit.reason() == "the source changed"


def test_a_kernel_from_a_header_is_named_too(warmjit, tmp_path):
    header = write(tmp_path / "basis.h", SOURCES["Interp"] + "\n")
    warmjit.compile(Request(f'#include "{header}"\n', name=None))
    assert warmjit.json("ls")[0]["name"] == "Interp"


def test_a_link_is_one_request(warmjit, offline):
    command = (
        "link",
        offline / "entry.cu",
        offline / "physics.o",
        "-DSCALE=2",
        "--arch",
        "sm_90",
        "-o",
        "out",
    )
    for _ in range(2):
        warmjit.run(*command, env={"WARMJIT_REPORT": "report"})
    (only,) = warmjit.json("report", "report")["kernels"]
    assert counts_of(only) == (2, 1, 0, 1, 0) and only["entry_names"] == "apply"


def test_forked_children_and_threads_lose_no_request(warmjit):
    script = f"""
import os, sys, threading
def work():
    for _ in range(20):
        exec({compile_one(warmjit.library)[2]!r}, {{}})
children = []
for _ in range(2):
    if not (pid := os.fork()):
        threads = [threading.Thread(target=work) for _ in range(3)]
        [thread.start() for thread in threads]
        [thread.join() for thread in threads]
        os._exit(0)
    children.append(pid)
[os.waitpid(pid, 0) for pid in children]
"""
    warmjit.run("run", "--report", "report", sys.executable, "-c", script, warmjit.library, "")
    report = warmjit.json("report", "report")
    assert (report["requests"], report["compiles"], report["processes"]) == (120, 1, 2)


def test_the_summary_does_not_depend_on_the_report(warmjit, toolkit, tmp_path):
    write(tmp_path / "k.cu", "__global__ void k() {}\n")
    script = f"{toolkit}/bin/nvcc -cubin k.cu && mv report archived"
    said = warmjit.run("run", "--summary", "--report", "report", "--", "sh", "-c", script).stderr
    assert "0 hits, 0 joins, 1 compile" in said and "incomplete" not in said
