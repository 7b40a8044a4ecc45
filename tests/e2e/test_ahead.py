"""Tests compiling ahead: what is predicted, what a prediction may cost, and what users see of it.

test_histories.py covers where histories are kept, and test_ahead_differential.py the answers.
"""

import json
import shutil
import sys
from dataclasses import replace

import pytest
from driven_program import Program, run_program
from harness import ROOT, await_exit, kernel, until, write
from nvcc import NVCC

OLD_NVCC = str(ROOT / ".deps/nvcc-12.4/bin/nvcc")


@pytest.fixture(autouse=True)
def two_slots(warmjit):
    warmjit.set(AHEAD=1, JOBS=2)


def series(tree, count=4, arch="-arch=sm_80", **fields):
    """Returns kernels that find a header through an option, and another by its absolute path."""
    if not tree.exists():
        write(tree / "include/common.h", "#define COMMON 1\n")
        write(tree / "user/own.h", "#define OWN 2\n")
    prefix = f'#include <common.h>\n#include "{tree}/user/own.h"'
    options = (f"-I{tree}/include", "-default-device", *arch.split())
    return [kernel(f"COMMON + OWN + {i}", prefix, options=options, **fields) for i in range(count)]


def await_compiles_ahead(warmjit, count):
    """Predictions end in any order, so this also waits for those that are under way."""
    until(lambda: warmjit.stats()["ahead_compiles"] >= count)
    until(lambda: not any(map(warmjit.status().get, ("compiling", "queued"))))


def follow(warmjit, requests, **fields):
    """Runs a program that asks for each request but the first only once that has been predicted."""
    before = warmjit.stats()["ahead_compiles"]
    with Program(warmjit, **fields) as program:
        answers = [program.compile(requests[0])]
        for number, request in enumerate(requests[1:], 1):
            await_compiles_ahead(warmjit, before + number)
            answers.append(program.compile(request))
    return answers


def check_all_were_predicted(warmjit, requests, compiler):
    warmjit.run("stats", "--zero")
    answers = follow(warmjit, requests)
    assert [answer.cache for answer in answers] == ["miss"] + ["hit"] * (len(requests) - 1)
    assert answers == [compiler.compile(request) for request in requests]
    stats = warmjit.stats()
    assert stats["ahead_compiles"] == stats["ahead_used"] == len(requests) - 1
    assert stats["compiles"] == stats["requests"] == len(requests)


# ---- What is predicted.


def test_after_a_header_edit(warmjit, installed, tmp_path):
    requests = series(tmp_path / "tree")
    run_program(warmjit, requests)
    assert warmjit.stats()["ahead_compiles"] == 0
    write(tmp_path / "tree/include/common.h", "#define COMMON 100\n")
    check_all_were_predicted(warmjit, requests, installed)


def test_after_an_edit_that_the_first_kernels_do_not_see(warmjit, installed, tmp_path):
    requests = [kernel(7), kernel(8), *series(tmp_path / "tree", 3)]
    run_program(warmjit, requests)
    write(tmp_path / "tree/user/own.h", "#define OWN 100\n")
    with Program(warmjit) as program:
        assert [program.compile(each).cache for each in requests[:3]] == ["hit", "hit", "miss"]
        await_compiles_ahead(warmjit, 2)
        assert program.compile(requests[4]) == installed.compile(requests[4])


def test_after_an_edit_to_a_header_in_memory(warmjit, installed):
    def requests(value):
        shared = ("shared.h", f"#define SHARED {value}\n")
        return [
            kernel("SHARED + OWN", '#include "shared.h"\n#include "own.h"', headers=(own, shared))
            for own in (("own.h", f"#define OWN {i}\n") for i in range(3))
        ]

    run_program(warmjit, [replace(r, name=f"{i}.cu") for i, r in enumerate(requests(1))])
    edited = [replace(r, name=f"{i}.cu") for i, r in enumerate(requests(2))]
    check_all_were_predicted(warmjit, edited, installed)


@pytest.mark.parametrize(
    "arch", ["-arch=sm_90", "--gpu-architecture compute_86", "-I/x -arch=sm_75"]
)
def test_for_another_target_in_a_later_daemon(warmjit, installed, tmp_path, arch):
    run_program(warmjit, series(tmp_path / "tree", 3))
    warmjit.stop()
    check_all_were_predicted(warmjit, series(tmp_path / "tree", 3, arch), installed)


def test_with_another_compiler(warmjit, releases, tmp_path):
    requests = series(tmp_path / "tree", 3)
    run_program(warmjit, requests)
    warmjit.library = releases("13.5").path
    check_all_were_predicted(warmjit, requests, releases("13.5"))


def test_in_a_tree_that_has_moved(warmjit, installed, tmp_path):
    def requests(tree):
        write(tree / "late/late.h", "#define LATE 3\n")
        first, second = series(tree / "src", 2, cwd=tree)
        return [first, second, kernel("LATE", "#include <late.h>", options=(f"-I{tree}/late",))]

    run_program(warmjit, requests(tmp_path / "old"))
    check_all_were_predicted(warmjit, requests(tmp_path / "new/place"), installed)


def test_a_directory_with_and_without_a_final_slash(warmjit, installed, tmp_path):
    def requests(tree, arch):
        spellings = enumerate((f"-I{tmp_path}/", f"-I{tmp_path}"))
        return [kernel(i, options=(spelling, f"-I{tree}/", arch)) for i, spelling in spellings]

    run_program(warmjit, requests(tmp_path / "old", "-arch=sm_80"))
    check_all_were_predicted(warmjit, requests(tmp_path / "new", "-arch=sm_90"), installed)


def test_a_wrong_guess_is_corrected(warmjit, tmp_path):
    """The first request does not show how the later requests spell their target."""

    def requests(number):
        ptx = series(tmp_path / "tree", 4, f"-arch=compute_{number}")
        return [kernel(1, options=(f"-arch=sm_{number}",)), *ptx]

    run_program(warmjit, requests(80))
    with Program(warmjit) as program:
        assert [program.compile(each).cache for each in requests(90)[:2]] == ["miss", "miss"]
        await_compiles_ahead(warmjit, 2)
        assert program.compile(requests(90)[2]).cache == "hit"


def test_a_process_that_starts_over_follows_its_own_past(warmjit, tmp_path):
    requests = series(tmp_path / "tree", 3)
    with Program(warmjit) as notebook:
        for request in requests:
            notebook.compile(request)
        write(tmp_path / "tree/include/common.h", "#define COMMON 100\n")
        notebook.compile(requests[0])
        await_compiles_ahead(warmjit, 2)
        assert [notebook.compile(each).cache for each in requests[1:]] == ["hit", "hit"]


def test_hiprtc_for_another_target(warmjit, hiprtc):
    def requests(target):
        return [kernel(i, options=(f"--offload-arch={target}",)) for i in range(3)]

    warmjit.library = hiprtc
    warmjit.set(SNAPSHOT_SIZE=0)
    run_program(warmjit, requests("gfx90a"))
    answers = follow(warmjit, requests("gfx942"))
    assert [answer.cache for answer in answers] == ["miss", "hit", "hit"]
    assert all(b"gfx942" in answer.outputs["hsaco"] for answer in answers)


# Each command but the first waits for its prediction. PREDICTED counts those of each command.
SCRIPT = """
import json, os, subprocess, sys, tempfile, time
warmjit, predicted, commands = sys.argv[1], int(sys.argv[2]), json.loads(sys.argv[3])
def ask(command):
    return json.loads(subprocess.check_output([warmjit, command, "--json"]))
for number, (source, command) in enumerate(commands):
    due, deadline = predicted * number, time.monotonic() + 60
    while due and (ask("stats")["ahead_compiles"] < due or ask("status")["compiling"]):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    with tempfile.TemporaryDirectory(dir=".") as place:
        os.chmod(place, int(os.environ.get("MODE", "700"), 8))
        open(f"{place}/k.cu", "w").write(source)
        subprocess.run(command.format(os.path.abspath(place)), shell=True, check=True)
"""


def run_script(warmjit, commands, predicted=0, *flags, **options):
    arguments = (SCRIPT, warmjit.program, str(predicted), json.dumps(commands))
    return warmjit.run("run", *flags, "--", sys.executable, "-c", *arguments, **options)


@pytest.mark.parametrize("mode", ["700", "755"])
def test_nvcc_with_another_toolkit(warmjit, tmp_path, mode, sanitizer_runtime):
    """Each source is in a new directory, which has gone by the time of the predictions."""

    def commands(nvcc):
        command = f"{nvcc} -ptx -arch sm_80 {{}}/k.cu -o "
        return [(kernel(i).source, f"{command}{i}.ptx") for i in range(3)]

    warmjit.set(SNAPSHOT_SIZE=0)
    run_script(warmjit, commands(OLD_NVCC), env={"MODE": mode})
    warmjit.run("stats", "--zero")
    run_script(warmjit, commands(NVCC), 1, env={"MODE": mode})
    stats = warmjit.stats()
    assert (stats["compiles"], stats["ahead_compiles"], stats["ahead_used"]) == (3, 2, 2)
    assert "release 13" in (tmp_path / "2.ptx").read_text()
    assert {path.name for path in tmp_path.iterdir()} == {"cache", "0.ptx", "1.ptx", "2.ptx"}


def test_links_of_predicted_compiles(warmjit, tmp_path, sanitizer_runtime):
    def commands(output):
        link = f"cp {{}}/k.cu . && {warmjit.program} link k.cu --arch sm_80 -I {tmp_path} -o "
        sources = [kernel(f"VALUE + {i}", "#include <v.h>").source for i in range(2)]
        return [(source, f"{link}{output}{i}") for i, source in enumerate(sources)]

    write(tmp_path / "v.h", "#define VALUE 1\n")
    run_script(warmjit, commands("old"))
    write(tmp_path / "v.h", "#define VALUE 50\n")
    run_script(warmjit, commands("new"), 2)
    assert warmjit.stats()["ahead_used"] == 2
    run_script(warmjit, commands("plain")[1:], env={"WARMJIT_DISABLE": "1"})
    assert (tmp_path / "new1").read_bytes() == (tmp_path / "plain1").read_bytes()
    assert (tmp_path / "new1").read_bytes() != (tmp_path / "old1").read_bytes()


# ---- What is not predicted.


def test_a_warm_run_compiles_nothing(warmjit, tmp_path):
    requests = series(tmp_path / "tree", 3)
    run_program(warmjit, requests)
    assert {answer.cache for answer in run_program(warmjit, requests)} == {"hit"}
    warmjit.stop()
    assert warmjit.stats()["compiles"] == 3


def test_the_setting_turns_off_predictions_and_histories(warmjit, tmp_path, sanitizer_runtime):
    compile_it = f"{warmjit.program} compile {{}}/k.cu -o out --arch "
    off = {"WARMJIT_AHEAD": "0"}
    warmjit.run("start")
    run_script(warmjit, [(kernel(i).source, compile_it + "sm_80") for i in range(2)], env=off)
    warmjit.stop()
    assert not (warmjit.cache / "warmjit-history").exists()
    run_program(warmjit, series(tmp_path / "tree", 3))
    answers = run_program(warmjit, series(tmp_path / "tree", 3, "-arch=sm_90"), no_ahead=True)
    assert {answer.cache for answer in answers} == {"miss"}


def test_a_request_that_writes_a_file_is_never_predicted(warmjit, tmp_path):
    def requests(arch):
        timed = kernel(9, options=(arch, f"--time={tmp_path}/times.csv"))
        return [kernel(1, options=(arch,)), timed, kernel(2, options=(arch,))]

    run_program(warmjit, requests("-arch=sm_80"))
    (tmp_path / "times.csv").unlink()
    assert follow(warmjit, requests("-arch=sm_90")[::2])[1].cache == "hit"
    assert warmjit.stats()["ahead_compiles"] == 1 and not (tmp_path / "times.csv").exists()


def test_a_prediction_does_not_write_the_file_of_a_new_option(warmjit, installed, tmp_path):
    listing = tmp_path / "listing"
    options = ("-arch=sm_80", f"-Xcudafe=--list={listing}")
    run_program(warmjit, [kernel(1000 + i, options=options[:1]) for i in range(2)])
    with Program(warmjit) as program:
        program.compile(kernel(1000, options=options))
        until(lambda: any(map(warmjit.stats().get, ("lost_jobs", "ahead_compiles"))))
        assert warmjit.stats()["ahead_compiles"] == 0 and "1000" in listing.read_text()
        answer = program.compile(kernel(1001, options=options))
        assert "1001" in listing.read_text()
        assert answer == installed.compile(kernel(1001, options=options))


def test_a_header_that_changes_after_a_prediction_is_seen(warmjit, installed, tmp_path):
    requests = series(tmp_path / "tree", 2)
    run_program(warmjit, requests)
    write(tmp_path / "tree/include/common.h", "#define COMMON 100\n")
    with Program(warmjit) as program:
        program.compile(requests[0])
        await_compiles_ahead(warmjit, 1)
        write(tmp_path / "tree/include/common.h", "#define COMMON 200\n")
        assert program.compile(requests[1]) == installed.compile(requests[1])
    assert warmjit.stats()["ahead_used"] == 0


def test_right_keys_with_useless_results_count_as_waste(warmjit, tmp_path):
    """The program writes a header anew before each request."""
    header = tmp_path / "generated.h"
    for run in range(2):
        with Program(warmjit) as program:
            for number in range(15):
                write(header, f"#define V {run}{number}.0\n")
                program.compile(kernel(f"V + {number}", f'#include "{header}"'))
                await_compiles_ahead(warmjit, 0)
    stats = warmjit.stats()
    assert stats["ahead_used"] == 0 and 0 < stats["ahead_compiles"] <= 6 * 2


# ---- What a prediction may cost. Every compile of the second run is held at the gate.


@pytest.fixture
def gated(warmjit, gate, tmp_path):
    """Kernels with a history, after an edit to their header."""
    closed = tmp_path / "gate"  # the gate is out of reach until this link exists
    header = write(tmp_path / "v.h", "#define V 1\n")
    requests = [
        kernel("V + N", f'#include "{header}"', options=(f"-DGATE={closed}", f"-DN={i}"))
        for i in range(8)
    ]
    run_program(warmjit, requests)
    write(header, "#define V 2\n")
    closed.symlink_to(gate.option.partition("=")[2])
    warmjit.run("stats", "--zero")
    return requests


def hold(gate, count):
    """Returns the next `count` compiles by their numbers."""
    held = [gate.next() for _ in range(count)]
    return {int(option[4:]): h for h in held for option in h.options if option.startswith("-DN=")}


def hold_with_prediction(gate):
    """Holds the first kernel and a prediction, and also returns the prediction's number. The next
    two kernels are looked up side by side, so either may get the free slot."""
    held = hold(gate, 2)
    assert set(held) in ({0, 1}, {0, 2})
    return held, max(held)


def test_predictions_fill_the_free_slots_and_stop_with_the_program(warmjit, gate, gated):
    with Program(warmjit) as program:
        program.send(gated[0])
        held, predicted = hold_with_prediction(gate)
        until(lambda: warmjit.status()["queued"] == 1)
        assert warmjit.status()["compiling"] == 2
    await_exit(held[predicted].pid)
    until(lambda: warmjit.status()["queued"] == 0)
    stats = warmjit.stats()
    assert stats["ahead_compiles"] == stats["lost_jobs"] == 0


def test_a_request_joins_its_prediction(warmjit, gate, gated):
    with Program(warmjit) as program:
        program.send(gated[0])
        held, predicted = hold_with_prediction(gate)
        gate.open()
        held[0].release()
        program.answer()
        program.send(gated[predicted])
        until(lambda: warmjit.status()["pending"] == 1)
        held[predicted].release()
        assert program.answer().cache == "joined"
    assert warmjit.stats()["ahead_used"] == 1


def test_another_programs_request_takes_the_slot_of_a_prediction(warmjit, gate, gated):
    with Program(warmjit) as program:
        program.send(gated[0])
        held, predicted = hold_with_prediction(gate)
        assert warmjit.compile(kernel(77), no_ahead=True).cache == "miss"
        await_exit(held[predicted].pid)
        assert warmjit.stats()["lost_jobs"] == 0


def test_a_program_that_goes_its_own_way_wastes_little(warmjit, gate, gated):
    gate.open()
    with Program(warmjit) as program:
        program.compile(gated[0])
        await_compiles_ahead(warmjit, 2)
        for value in range(3):
            program.compile(kernel(100 + value))
    stats = warmjit.stats()
    assert (stats["ahead_compiles"], stats["ahead_used"]) == (2, 0)


def test_a_program_that_goes_its_own_way_late_wastes_a_window(warmjit):
    """The program has used enough predictions to open the window wide, and then pauses."""
    slots, kept = 2, 12

    def requests(number):
        return [kernel(i, options=(f"-arch=compute_{number}",)) for i in range(50)]

    run_program(warmjit, requests(80))
    with Program(warmjit) as program:
        for request in requests(90)[:kept]:
            program.compile(request)
        until(lambda: warmjit.stats()["compiles"] == 50 + kept + 8 * slots)
        for value in range(8):
            program.compile(kernel(100 + value))
    stats = warmjit.stats()
    assert stats["ahead_compiles"] - stats["ahead_used"] == 8 * slots


def test_going_another_way_stops_the_predictions_that_are_running(warmjit, gate, gated):
    with Program(warmjit) as program:
        program.send(gated[0])
        held, predicted = hold_with_prediction(gate)
        gate.open()
        held[0].release()
        program.answer()
        program.compile(kernel(100))
        await_exit(held[predicted].pid)


def test_a_prediction_that_crashes_costs_the_program_nothing(warmjit, gate, gated):
    with Program(warmjit) as program:
        program.send(gated[0])
        held, predicted = hold_with_prediction(gate)
        gate.open()
        held[predicted].release(b"a")
        until(lambda: warmjit.stats()["lost_jobs"] == 1)
        held[0].release()
        assert program.answer().status == 0
        assert program.compile(gated[predicted]).cache == "miss"


def test_ranks_share_their_predictions(warmjit, gate, gated):
    with Program(warmjit) as first, Program(warmjit) as second:
        gate.open()
        for request in gated:
            first.send(request)
            second.send(request)
            assert first.answer() == second.answer()
    stats = warmjit.stats()
    assert stats["compiles"] == len(gated) and stats["ahead_used"] == stats["ahead_compiles"] > 0


def test_nodes_divide_the_predictions(warmjit, gate, gated, node, tmp_path):
    store = tmp_path / "store"
    store.mkdir(mode=0o700)
    remote = {"remote": f"file://{store}"}
    link = (tmp_path / "gate").rename(tmp_path / "aside")
    run_program(warmjit, gated[:4], **remote)
    warmjit.stop()
    shutil.rmtree(store / "1")
    link.rename(tmp_path / "gate")
    nodes = [node(JOBS=1) for _ in range(3)]
    with (
        Program(nodes[0], **remote) as a,
        Program(nodes[1], **remote) as b,
        Program(nodes[2], **remote) as c,
    ):
        for program in (a, b, c):
            program.send(gated[0])
        held = hold(gate, 3)
        assert set(held) == {0, 1, 2}
        gate.open()
        for each in held.values():
            each.release()
        assert a.answer() == b.answer() == c.answer()
        for request in gated[1:4]:
            assert a.compile(request) == b.compile(request) == c.compile(request)
    assert sum(each.stats()["compiles"] for each in nodes) == 4


def test_the_ranks_of_warm_start_at_different_kernels(warmjit, gate, tmp_path):
    write(tmp_path / "k.cu", kernel("N").source)
    plan = write(tmp_path / "plan", f"k.cu --arch sm_80 {gate.option} -DN={{0..7}}\n")
    warmjit.set(JOBS=1)
    with warmjit.spawn("warm", plan, env={"SLURM_PROCID": "1"}) as warming:
        held = hold(gate, 1)
        gate.open()
        assert set(held) == {4}
        held[4].release()
        warming.communicate()
    assert warming.returncode == 0 and warmjit.stats()["compiles"] == 8


# ---- What users see.


def test_stats_explain_and_the_report_show_what_was_used(warmjit, tmp_path, sanitizer_runtime):
    def commands(arch):
        command = f"{warmjit.program} compile {{0}}.cu -o out --arch {arch}"
        return [("", command.format(name)) for name in ("first", "used", "unused")]

    for number, name in enumerate(("first", "used", "unused")):
        write(tmp_path / f"{name}.cu", kernel(number).source)
    run_script(warmjit, commands("sm_80"))
    run_script(warmjit, commands("sm_90")[:2], 2, "--report", "report")

    assert "2  of which 1 were then asked for" in warmjit.run("stats").stdout
    reasons = {miss["name"]: miss["reason"] for miss in warmjit.json("explain", "-n", "3")}
    assert reasons["used.cu"].endswith("(compiled ahead, and used)")
    assert reasons["unused.cu"].endswith("(compiled ahead, and not asked for so far)")
    assert "sm_90" in reasons["used.cu"] and "ahead" not in reasons["first.cu"]

    report = warmjit.json("report", "report", "--trace", "trace.json")
    assert (report["ahead_compiles"], report["ahead_used"]) == (2, 1)
    assert report["ahead_unused"] == ["unused.cu"]
    table = warmjit.run("report", "report").stdout
    assert "2 compiled ahead, and 1 used" in table and "used.cu (1 compiled ahead)" in table
    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    bars = {event["name"]: event["args"] for event in events if event.get("cat") == "ahead"}
    assert bars == {"used.cu": {"used": True}, "unused.cu": {"used": False}}
