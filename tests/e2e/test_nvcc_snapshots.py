"""A new kernel on known headers resumes nvcc's steps from a snapshot, and gets nvcc's answer."""

import os
import shutil
import signal
import tempfile
from pathlib import Path

import pytest
from harness import cc, until, write
from nvcc import NVCC, Nvcc, effects_of
from step_processes import name_of, paused_steps, proportional_size

STEPS = {"cc1plus", "cudafe++", "cicc"}
HEADER = "#define V 7001\nstatic __device__ int warns(int x) { int unused; return x; }\n"


def source_with(value, start="#include <header.h>\n"):
    return f'{start}extern "C" __global__ void k(int *p) {{ *p = warns(V) + {value}; }}\n'


class Kernels(Nvcc):
    """Compiles one file again and again, with another text each time."""

    def compile(self, source, *options):
        """Checks the answer against nvcc's. Returns the snapshot counters that have gone up."""
        write(self.place / "k.cu", source)
        before = self.warmjit.stats()
        assert self.check("k.cu", "-Iearly", "-Iinclude", *(options or ["-ptx"])) == "miss"
        after = self.warmjit.stats()
        names = ("builds", "gains", "redone")
        return {name for name in names if after[f"snapshot_{name}"] > before[f"snapshot_{name}"]}

    def log(self):
        return (self.warmjit.cache / "daemon.log").read_text()


@pytest.fixture
def kernels(warmjit, tmp_path):
    warmjit.set(JOBS=2, SNAPSHOT_CHECK=1000)
    instance = Kernels(warmjit, tmp_path / "work")
    write(instance.place / "include/header.h", HEADER)
    return instance


@pytest.mark.parametrize(
    "options",
    [
        ("-cubin", "-lineinfo"),
        ("-c", "-MD", "--no-compress"),
        pytest.param(
            (
                "-fatbin",
                "-gencode=arch=compute_80,code=sm_80",
                "-gencode=arch=compute_90,code=sm_90",
            ),
            marks=pytest.mark.slow,
        ),
    ],
)
def test_a_new_kernel_is_resumed(kernels, options):
    assert kernels.compile(source_with(1), *options) == {"builds"}
    assert {name_of(step) for step in paused_steps(kernels.warmjit)} >= {"cc1plus", "cicc"}
    assert kernels.compile(
        source_with("__LINE__; int idle", "#include <header.h>\n\n"), *options
    ) == {"gains"}
    assert kernels.compile(source_with("missing"), *options) == {"gains"}


def test_each_kernel_may_have_a_new_directory(kernels):
    for value in range(3):
        with tempfile.TemporaryDirectory() as directory:
            source = write(Path(directory, "k.cu"), source_with(value))
            assert kernels.check("-ptx", "-Iinclude", source) == "miss"
    assert kernels.warmjit.stats()["snapshot_gains"] == 2


def test_a_resumed_kernel_is_judged_by_its_own_text(kernels):
    """Only the second kernel sees its path, and so must be compiled again under its real name."""
    write(kernels.place / "include/header.h", HEADER + "#define SIZE sizeof(__BASE_FILE__)\n")
    for value, outcome in ((1, "miss"), ("SIZE", "miss, miss")):
        with tempfile.TemporaryDirectory() as directory:
            source = write(Path(directory, "k.cu"), source_with(value))
            assert kernels.check("-ptx", "-Iinclude", source) == outcome
    assert kernels.warmjit.stats()["snapshot_gains"] == 1


def edit_header(place):
    write(place / "include/header.h", HEADER.replace("7001", "7002"))


def shadow_header(place):
    write(place / "early/header.h", HEADER.replace("7001", "7003"))


def touch_twin(place):
    """Under #pragma once, GCC takes two files with equal contents and times for one."""
    os.utime(place / "include/two.h", (2000, 2000))


def redirect_link(place):
    """GCC names a system header by its real path, if that is shorter."""
    (place / "current_version").unlink()
    (place / "current_version").symlink_to("v22")


@pytest.mark.parametrize("change", [edit_header, shadow_header, touch_twin, redirect_link])
def test_a_snapshot_is_never_stale(kernels, change):
    place = kernels.place
    for twin in ("one.h", "two.h"):
        os.utime(write(place / "include" / twin, "#pragma once\n+1\n"), (1000, 1000))
    system = write(place / "v1/s.h", "enum { S = sizeof(__FILE__) };\n")
    write(place / "v22/other", "").with_name("s.h").hardlink_to(system)
    (place / "current_version").symlink_to("v1")
    start = "enum { T = 0\n#include <one.h>\n#include <two.h>\n};\n"
    start += "#include <s.h>\n#include <header.h>\n"
    options = ("-ptx", "-isystem", place / "current_version")
    assert kernels.compile(source_with("T * S", start), *options) == {"builds"}
    change(place)
    assert kernels.compile(source_with("S * T", start), *options) == {"builds"}


def test_a_resumed_result_has_the_snapshots_headers_in_its_manifest(kernels):
    kernels.compile(source_with(1))
    assert kernels.compile(source_with(2)) == {"gains"}
    edit_header(kernels.place)
    kernels.compile(source_with(2))


def test_a_macro_may_change_unless_it_affects_the_headers(kernels):
    write(
        kernels.place / "include/header.h",
        HEADER.replace("V 7001", "V W") + "enum { W = EARLY };\n",
    )
    text = source_with("LATE")
    assert kernels.compile(text, "-ptx", "-DEARLY=1", "-DLATE=1") == {"builds"}
    assert kernels.compile(text, "-ptx", "-DEARLY=1", "-DLATE=2") == {"gains"}
    assert kernels.compile(text, "-ptx", "-DEARLY=2", "-DLATE=1") == {"redone", "builds"}
    assert kernels.compile(text, "-ptx", "-DEARLY=2", "-DLATE=3") == {"gains"}


@pytest.mark.parametrize(
    "rest",
    [
        '#pragma once\n#ifndef AGAIN\n#define AGAIN\n#include "k.cu"\n#else\n#error 2\n#endif\n',
        "#define V 1\n",  # GCC quotes the source in its warning
        "\r",
        "",
    ],
)
def test_gcc_sees_the_rest_of_the_new_source(kernels, rest):
    kernels.compile(source_with(1))
    assert kernels.compile(source_with(2)[:-1] + "\n" * bool(rest) + rest) == {"gains"}


def test_a_source_that_gcc_has_quoted_before_the_cut_is_read_again(kernels):
    start = "#warning first\n#include <header.h>\n"
    kernels.compile(source_with(1, start) + "#warning one\n")
    assert kernels.compile(source_with(2, start) + "#warning another\n") == {"gains"}


@pytest.mark.slow
@pytest.mark.parametrize("jobs", [1, 2])
def test_steps_run_side_by_side_where_a_slot_is_free(kernels, jobs):
    """cudafe++ warns and fails by itself here, and cicc warns of something else."""
    kernels.warmjit.set(JOBS=jobs)
    sides = "#ifdef __CUDA_ARCH__\n__device__ void d() { int device; }\n"
    sides += "#else\nvoid h() { int host; %s }\n#endif\n"
    kernels.compile(source_with(1) + sides % "", "-c", "--no-compress")
    assert kernels.compile(source_with(2) + sides % "", "-c", "--no-compress") == {"gains"}
    assert "in turn" not in kernels.log()
    kernels.compile(source_with(3) + sides % "missing;", "-c", "--no-compress")
    assert ("run again in turn, since cudafe++ has failed" in kernels.log()) == (jobs == 2)


@pytest.mark.slow
def test_cicc_runs_again_if_it_has_guessed_the_module_id_wrongly(kernels):
    """The id follows from the first external definition, and is part of a private symbol's name."""
    source = "#include <header.h>\nnamespace {{ __device__ int own; }}\n"
    source += "__global__ void {}(int *p) {{ *p = own++ + {}; }}\n"
    assert kernels.compile(source.format("first", 1), "-c", "--no-compress") == {"builds"}
    for name, value in (("first", 2), ("second", 3)):
        assert kernels.compile(source.format(name, value), "-c", "--no-compress") == {"gains"}
    assert "in turn" not in kernels.log()


@pytest.mark.parametrize(
    "number", [signal.SIGKILL, pytest.param(signal.SIGSTOP, marks=pytest.mark.slow)]
)
def test_a_paused_step_that_is_lost_is_replaced(kernels, number):
    kernels.compile(source_with(1))
    until(lambda: len(paused_steps(kernels.warmjit)) == 4)  # each has a spare
    lost = [step for step in paused_steps(kernels.warmjit) if name_of(step) == "cicc"]
    for step in lost:
        step.signal(number)
    try:
        assert kernels.compile(source_with(2)) == {"builds"}
    finally:
        for step in lost:
            step.signal(signal.SIGKILL)
    assert kernels.compile(source_with(3)) == {"gains"}


@pytest.mark.parametrize("ending", ["clear", "stop", "kill"])
def test_paused_steps_end_with_their_snapshot(kernels, ending):
    kernels.compile(source_with(1))
    steps = paused_steps(kernels.warmjit)
    if ending == "kill":
        os.kill(kernels.warmjit.status()["pid"], signal.SIGKILL)
    else:
        kernels.warmjit.run(ending)
    assert steps and all(step.has_exited(within=60) for step in steps)


@pytest.mark.slow
@pytest.mark.parametrize("budget", [30, 90, 400])
def test_paused_steps_keep_within_the_budget(kernels, budget):
    """The budgets have room for the preprocessor alone, for both steps, and for spares too."""
    warmjit = kernels.warmjit
    warmjit.set(SNAPSHOT_SIZE=f"{budget}M")
    for flavour in range(2):
        for value in range(2):
            kernels.compile(source_with(value), "-ptx", f"-DFLAVOUR{flavour}")
            counted = warmjit.status()["snapshot_bytes"]
            assert 0 < counted <= budget << 20
    until(lambda: sum(map(proportional_size, paused_steps(warmjit))) <= counted)
    assert ("cicc" in map(name_of, paused_steps(warmjit))) == (budget > 30)


@pytest.mark.slow
def test_a_snapshot_that_would_just_exceed_the_budget_keeps_fewer_steps(kernels):
    targets = [f"-gencode=arch=compute_{number},code=sm_{number}" for number in (80, 86, 90)]
    kernels.warmjit.set(SNAPSHOT_SIZE="200M")
    assert kernels.compile(source_with(1), "-c", "--no-compress", *targets) == {"builds"}
    assert 100 << 20 < kernels.warmjit.status()["snapshot_bytes"] <= 200 << 20


def test_without_a_budget_no_step_is_paused(kernels):
    kernels.warmjit.set(SNAPSHOT_SIZE=0)
    assert kernels.compile(source_with(1)) == set()
    assert paused_steps(kernels.warmjit) == []


@pytest.mark.slow
def test_a_build_of_many_files_soon_stops_leaving_snapshots(kernels):
    for number in range(6):
        source = write(kernels.place / f"{number}.cu", source_with(number))
        assert kernels.served("-ptx", "-Iinclude", source)[1] == "miss"
    assert kernels.warmjit.stats()["snapshot_builds"] == 4
    assert [kernels.compile(source_with(value)) for value in range(3)] == [
        set(),
        {"builds"},
        {"gains"},
    ]


# ---- The self-test and spot checks. ----


def verdicts(warmjit):
    warmjit.await_tests()
    trusts = warmjit.status()["snapshot_trust"]
    return sorted(
        (t["compiler"].decode(), not t["untrusted"]) for t in trusts if b"nvcc" in t["compiler"]
    )


PASSED = [(f"nvcc's {name}", True) for name in sorted(STEPS)]


@pytest.mark.slow
@pytest.mark.first_use
def test_no_step_is_paused_before_it_has_passed(kernels):
    assert kernels.compile(source_with(1)) == set()
    assert verdicts(kernels.warmjit) == PASSED
    kernels.warmjit.stop()
    assert [kernels.compile(source_with(value)) for value in (2, 3)] == [{"builds"}, {"gains"}]


@pytest.mark.slow
def test_another_host_compiler_takes_the_test_too(kernels, tmp_path):
    real = Path(
        effects_of(["g++", "-print-prog-name=cc1plus"], tmp_path, {**os.environ})
        .printed.decode()
        .strip()
    )
    (tmp_path / "other").mkdir()
    with open(shutil.copy(real, tmp_path / "other"), "ab") as copy:
        copy.write(b"another build")
    kernels.warmjit.env["COMPILER_PATH"] = str(tmp_path / "other")
    assert kernels.compile(source_with(1)) == set()
    assert verdicts(kernels.warmjit) == [PASSED[0], *PASSED]
    assert [kernels.compile(source_with(value)) for value in (2, 3)] == [{"builds"}, {"gains"}]


@pytest.fixture
def prying_toolkit(kernels, tmp_path):
    """Returns a function that makes a toolkit with prying_cicc.c, and returns its nvcc."""

    def make(trigger):
        real, own = Path(NVCC).parents[1], tmp_path / "toolkit"
        for folder in ("bin", "nvvm", "."):
            (own / folder).mkdir(parents=True, exist_ok=True)
        (own / "nvvm/bin").mkdir()
        shutil.copy(real / "bin/nvcc", own / "bin")
        for folder in ("bin", "nvvm", "."):
            for path in (real / folder).iterdir():
                if not (own / folder / path.name).exists():
                    (own / folder / path.name).symlink_to(path)
        cicc = shutil.copy(real / "nvvm/bin/cicc", own / "nvvm/bin/real-cicc")
        cc(
            "prying_cicc.c",
            own / "nvvm/bin/cicc",
            f'-DREAL_CICC="{cicc}"',
            f'-DTRIGGER="{trigger}"',
        )
        return own / "bin/nvcc"

    return make


def is_right(kernels, nvcc, value, *options):
    write(kernels.place / "k.cu", source_with(value))
    command, warmjit = [nvcc, "-ptx", "-Iinclude", "k.cu", *options], kernels.warmjit
    served = effects_of([warmjit.program, *command], kernels.place, warmjit.env)
    warmjit.await_tests()
    assert served.status == 0 and b" bytes\n" in served.log
    return served == effects_of(command, kernels.place, warmjit.env)


@pytest.mark.slow
def test_a_step_that_fails_the_test_is_never_paused(kernels, prying_toolkit):
    nvcc = prying_toolkit("compute_")
    assert all(is_right(kernels, nvcc, value) for value in (1, 22, 333))
    assert verdicts(kernels.warmjit) == sorted([*PASSED, ("nvcc's cicc", False)])
    assert {name_of(step) for step in paused_steps(kernels.warmjit)} == {"cc1plus"}


@pytest.mark.slow
def test_a_spot_check_finds_what_the_test_has_missed(kernels, prying_toolkit):
    kernels.warmjit.set(SNAPSHOT_CHECK=1)
    nvcc = prying_toolkit("compute_86")
    answers = [is_right(kernels, nvcc, value, "-arch=sm_86") for value in (1, 22, 333, 333, 4444)]
    assert answers == [True, True, False, True, True]
    assert kernels.warmjit.stats()["snapshot_faults"] == 1


@pytest.mark.slow
def test_a_spot_check_is_not_misled_by_process_ids_or_times(kernels):
    """Without an external definition, the module id has a process id and the source's mtime."""
    warmjit = kernels.warmjit
    warmjit.set(SNAPSHOT_CHECK=1)
    hidden = "namespace { __global__ void k(int *p) { *p = %d; } }\n"
    hidden += "static void *volatile kept = (void *)k;\n"
    for value in range(3):
        source = write(kernels.place / "k.cu", hidden % value)
        assert kernels.served("-cubin", source)[1] == "miss"
        if value:
            os.utime(source, (value, value))
        warmjit.await_tests()
    stats = warmjit.stats()
    assert [stats[f"snapshot_{name}"] for name in ("gains", "checks", "faults")] == [2, 3, 0]
