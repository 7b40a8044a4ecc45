"""A project that builds, links and runs with nvcc does the same through warmjit.

Each case changes a random project, compiles it both ways over the same earlier outputs, and
compares the status, both streams and every file. Some objects are also linked, alone or beside a
second compile of the same source, and run. In a series, each case is a new kernel after the same
includes, so that most cases are resumed from a snapshot.

`make soak` runs this at length. SOAK_NVCC_CASES is the number of cases for each release of nvcc,
and SEED picks others.
"""

import os
import random
import re
import shutil
import subprocess
from collections import Counter
from pathlib import Path

import pytest
from harness import ROOT, cc, run, shared_library, write
from nvcc import NVCC, Effects
from nvcc_projects import TOOLKIT_LINKS, Project
from nvcc_series import Series
from wire import PATIENCE

pytestmark = pytest.mark.slow

SEED = int(os.environ.get("SEED", "1"))
CASES = int(os.environ.get("SOAK_NVCC_CASES", "20"))
RELEASES = {"installed": NVCC, "12.4": ROOT / ".deps/nvcc-12.4/bin/nvcc"}
# Debug information names the temporary directory, so a direct run gets the daemon's name for it.
TEMPORARY_FD = 63
PID_IN_FILE_NAME = re.compile(rb"tmpxft_([0-9a-f]{8})")
PID_IN_MODULE_ID = re.compile(rb"(\d+)_(?:GLOBAL__N_|INTERNAL)_[0-9a-f]{8}_\w+?_cu_[0-9a-f]{8}_\d+")
# In a scratch directory, private names have a hash of the stand-in's path.
PATH_HASH = re.compile(rb"_[0-9a-f]{8}(?=_\d+_\w+_cu_)")
STAND_IN = "warmjit-scratch"
# A module id with a process id also hashes the mtime that the source had in the stored compile.
TIME_HASH = re.compile(rb"(?<=_cu_)[0-9a-f]{8}(?=_\d)")


def state_of(root):
    """Returns the state of each path below `root`, except directories."""
    state = {}
    for path in root.rglob("*"):
        if path.is_symlink():
            state[path] = os.readlink(path).encode()
        elif path.is_file():
            state[path] = path.read_bytes()
    return state


def plant_earlier_output(project, kind):
    output, other = project.output(), project.out / "other name"
    if kind == "nothing" or not output.parent.exists():
        return
    if kind == "a file":
        write(output, "old")
    elif kind == "a link":
        output.symlink_to(write(other, "old"))
    else:
        output.hardlink_to(write(other, "old"))


def find_pid(effects):
    """Returns the process id that nvcc put into names in the outputs, if there is any."""
    outputs = b"".join(effects.files.values()) + effects.log
    if found := PID_IN_MODULE_ID.search(outputs):
        # A mangled name starts with its length, and other digits may follow the name.
        length = int(found[1][-2:])
        return int(found[0][len(found[1]) :][:length].rpartition(b"_")[2])
    if found := re.search(rb"_cu_[0-9a-f]{8}_(\d+)", outputs):
        return int(found[1])
    if found := PID_IN_FILE_NAME.search(outputs):
        return int(found[1], 16)
    return 1


class Comparison:
    def __init__(self, warmjit, nvcc, place):
        self.warmjit, self.nvcc, self.place = warmjit, nvcc, place
        self.tools = place / "tools"
        for name in ("empty", "compiler", "library"):
            (self.tools / name).mkdir(parents=True)
        cc("host_compiler.c", self.tools / "compiler/gcc")
        shutil.copy(run("cc", "-print-file-name=libgcc_s.so.1").strip(), self.tools / "library")
        for name in TOOLKIT_LINKS:
            (self.tools / name).symlink_to(Path(nvcc).parent.parent)
        self.chosen_pid = shared_library("chosen_pid.c", place / "chosen_pid.so")
        self.main = place / "main.o"
        run("cc", "-c", write(place / "main.c", "int main(void) { return 0; }"), "-o", self.main)
        (place / "temporary").mkdir()

    def start(self, way, project):
        """Returns the first words of the command, for the way "served" or "direct"."""
        nvcc = self.tools / project.toolkit_link / "bin/nvcc" if project.toolkit_link else self.nvcc
        return [self.warmjit.program, nvcc] if way == "served" else [nvcc]

    def execute(self, command, project, **variables):
        env = self.warmjit.env | project.environment() | variables
        env |= {"PWD": str(project.cwd), "TMPDIR": f"/proc/self/fd/{TEMPORARY_FD}"}
        shell = ["bash", "-c", f'exec {TEMPORARY_FD}<"$0" "$@"', self.place / "temporary"]
        options = {"cwd": project.cwd, "env": env, "capture_output": True, "timeout": PATIENCE}
        return subprocess.run([*shell, *command], **options)

    def effects_of(self, way, project, earlier, **variables):
        before = state_of(project.root)
        plant_earlier_output(project, earlier)
        done = self.execute([*self.start(way, project), *project.arguments()], project, **variables)
        after = state_of(project.root)
        assert before.items() <= after.items()
        files = {path: after[path] for path in after.keys() - before.keys()}
        for path in files:
            path.unlink()
        return Effects(done.returncode, done.stdout, done.stderr, files)

    def effects_under_stand_in(self, project, earlier, **variables):
        """Compiles directly, with the file name that a scratch source has in private symbols."""
        source = project.source
        project.file_name = f"{STAND_IN}.cu"
        project.source = source.rename(source.with_name(project.file_name))
        effects = self.effects_of("direct", project, earlier, **variables)
        project.file_name, project.source = source.name, project.source.rename(source)

        def restore(data):
            return data.replace(STAND_IN.encode(), source.stem.encode())

        effects.log = restore(effects.log)
        effects.files = {
            Path(str(path).replace(STAND_IN, source.stem)): restore(data)
            for path, data in effects.files.items()
        }
        return effects

    def compare_compiles(self, project, earlier):
        served = self.effects_of("served", project, earlier)
        same_pid = {"LD_PRELOAD": str(self.chosen_pid), "CHOSEN_PID": str(find_pid(served))}
        if project.in_scratch and b"warmjit_scratch_cu" in b"".join(served.files.values()):
            direct = self.effects_under_stand_in(project, earlier, **same_pid)
        else:
            direct = self.effects_of("direct", project, earlier, **same_pid)
        for effects in (served, direct):
            effects.log = PID_IN_FILE_NAME.sub(b"", re.sub(rb"/cc\w{6}\.s", b"", effects.log))
            for path, data in effects.files.items():
                data = TIME_HASH.sub(b"", PID_IN_FILE_NAME.sub(b"tmpxft_", data))
                effects.files[path] = PATH_HASH.sub(b"", data) if project.in_scratch else data
        assert served == direct
        return served.status == 0

    def program_says(self, way, project, copies):
        """Links several objects of the source, and returns the program's output or the failure."""
        before = state_of(project.root)
        objects = []
        for number in range(copies):
            # Every object is compiled to the same name, so only nvcc can make two objects differ.
            made = project.out / "made.o"
            assert (
                self.execute(
                    [*self.start(way, project), *project.arguments(made)], project
                ).returncode
                == 0
            )
            objects.append(made.rename(project.out / f"{number}.o"))
        target = [word for word in project.options if word.startswith("-arch")]
        linker = ["c++"]
        if project.extension == ".cu":
            linker = [self.nvcc, *target, *["--no-device-link"] * (project.mode == "-c")]
        program = project.out / "program"
        linked = self.execute([*linker, *objects, self.main, "-o", program], project)
        said = run(program) if linked.returncode == 0 else "it does not link"
        for path in state_of(project.root).keys() - before.keys():
            path.unlink()
        return said


def compare_random_cases(warmjit, place, release, kind, cases, cases_for_each):
    """Compares projects of the class `kind`. Returns the daemon's counters."""
    if not os.path.exists(RELEASES[release]):
        pytest.skip(f"nvcc {release} has not been fetched")
    comparison = Comparison(warmjit, RELEASES[release], place)
    seen = Counter()
    for number in range(cases // cases_for_each):
        generator = random.Random(f"{SEED} {release} {number}")
        project = kind(place / "project", comparison.tools, generator)
        history = []
        for step in range(cases_for_each):
            history.append(project.change() if step else None)
            earlier = generator.choice(["nothing"] * 3 + ["a file", "a link", "a second name"])
            try:
                compiles = comparison.compare_compiles(project, earlier)
                seen["compiled" if compiles else "failed"] += 1
                warmjit.await_tests()  # no case is resumed while the self-test runs
                if compiles and project.makes_object and generator.random() < 0.2:
                    copies = generator.choice([1, 2])
                    said = comparison.program_says("served", project, copies)
                    assert said == comparison.program_says("direct", project, copies)
                    seen["unlinkable" if "link" in said else "run"] += 1
            except AssertionError as error:
                case = (number, earlier, history, project.arguments(), project.environment())
                case += (project.toolkit_link,)
                raise AssertionError(f"{case}\n{project.text}") from error
        shutil.rmtree(project.root)
    stats = warmjit.stats()
    names = ("hits", "misses", "bypasses", "errors", "snapshot_gains", "snapshot_checks")
    counts = {name: stats[name] for name in names}
    print(f"\nnvcc {release}: no difference in {dict(seen)}; the daemon counted {counts}")
    assert seen["compiled"] > seen["failed"] and not stats["snapshot_faults"]
    return stats


@pytest.mark.parametrize("release", RELEASES)
def test_random_projects(warmjit, sanitizer_runtime, tmp_path, release):
    stats = compare_random_cases(warmjit, tmp_path, release, Project, CASES, 5)
    assert stats["hits"] > CASES / 10


@pytest.mark.parametrize("release", RELEASES)
def test_random_kernels_from_snapshots(warmjit, sanitizer_runtime, tmp_path, release):
    warmjit.set(JOBS=2)
    stats = compare_random_cases(warmjit, tmp_path, release, Series, CASES, 20)
    assert stats["snapshot_gains"] > CASES / 3
