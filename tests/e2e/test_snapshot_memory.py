"""A node's daemons share one budget for snapshots, and let go of what is not being used."""

import contextlib
import json
import os
import re
import shutil
import subprocess
import uuid
from dataclasses import replace
from pathlib import Path

import pytest
from applications import BULK
from containers import private_tmp, within
from harness import is_running, kernel, needs_mounts, run, sibling, until, write

BUDGET = 100 << 20
SPARE = 20 << 20  # the least that a spare of NVRTC holds


def on_new_header(directory, tag):
    write(directory / f"h{tag}.h", BULK.replace("#", str(tag)))
    return kernel(1, f'#include "h{tag}.h"', cwd=directory)


def children_of(pid):
    return [int(child) for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]


class Container:
    """A shell with its own mounts, processes, sockets and host name, and so its own daemon."""

    def __init__(self, warmjit, name, setup=":"):
        self.warmjit, self.name, self.compiles = warmjit, name, 0
        launcher = private_tmp("--pid", "--fork", "--kill-child", "--mount-proc", "--uts")
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        self.shell = subprocess.Popen(
            [*launcher, "sh", "-e"], env=warmjit.env, cwd=warmjit.directory, **pipes
        )
        self.run(f"hostname {name}; {setup}")
        self.request = on_new_header(warmjit.directory, name)

    def run(self, command):
        print(f"{command}; echo END", file=self.shell.stdin, flush=True)
        output = ""
        while (line := self.shell.stdout.readline()) != "END\n":
            assert line, f"{command} has failed"
            output += line
        return output

    def status(self):
        return json.loads(self.run(f"{self.warmjit.program} status --json"))

    def held(self):
        return self.status()["snapshot_bytes"]

    def compile_until_resumed(self):
        """Compiles new kernels on the container's header, until a snapshot has served one."""

        def compile_next():
            self.compiles += 1
            source = sibling(self.request, self.compiles).source
            write(self.warmjit.directory / f"{self.name}.cu", source)
            self.run(f"{self.warmjit.program} compile {self.name}.cu --arch sm_80 -o /dev/null >&2")
            return any(one["lines"] and one["uses"] for one in self.status()["snapshots"])

        until(compile_next)

    def kill(self):
        self.shell.kill()
        self.shell.communicate()


@pytest.fixture
def container(warmjit):
    warmjit.set(SNAPSHOT_SIZE=BUDGET)
    with contextlib.ExitStack() as stack:

        def start(*arguments):
            started = Container(warmjit, *arguments)
            stack.callback(started.kill)
            return started

        yield start


@pytest.fixture
def network_directory(tmp_path):
    if not shutil.which("bindfs") or not os.path.exists("/dev/fuse"):
        pytest.skip("it takes FUSE and bindfs")
    exported, point = tmp_path / "exported", tmp_path / "network"
    exported.mkdir(mode=0o700)
    point.mkdir()
    with subprocess.Popen(["bindfs", "-f", exported, point]):
        until(point.is_mount)
        yield point
        run("umount", "--lazy", point)


def fill_one_after_another(containers):
    """Each later container must gain from a snapshot, at the expense of the first."""
    wanted = 0
    for each in containers:
        each.compile_until_resumed()
        wanted += until(lambda each=each: each.held() > SPARE and each.held())
        until(lambda: sum(one.held() for one in containers if one.compiles) <= BUDGET)
    assert wanted > BUDGET
    assert containers[-1].held() > containers[0].held()


@needs_mounts
def test_eight_containers_keep_to_one_budget(container):
    containers = [container(f"c{i}") for i in range(8)]
    fill_one_after_another(containers)
    containers[0].compile_until_resumed()


@needs_mounts
def test_on_a_network_each_node_has_a_budget_whatever_its_host_names(
    warmjit, network_directory, container, tmp_path
):
    warmjit.set(DIR=network_directory)
    abandoned = write(network_directory / f"snapshots.1-{uuid.uuid4()}", "")
    os.utime(abandoned, (1, 1))
    boot_id = write(tmp_path / "boot_id", f"{uuid.uuid4()}\n")
    other_node = container("far", f"mount --bind {boot_id} /proc/sys/kernel/random/boot_id")
    other_node.compile_until_resumed()
    held = other_node.held()
    fill_one_after_another([container(f"c{i}") for i in range(4)])
    assert other_node.held() == held
    assert not abandoned.exists()


def test_a_suspended_daemon_starves_no_other_and_gives_way_on_waking(warmjit, tmp_path):
    warmjit.set(SNAPSHOT_SIZE=BUDGET)
    for tag in range(4):
        warmjit.warm_snapshot(on_new_header(tmp_path, tag))
    before = warmjit.status()["snapshot_bytes"]
    later = within(warmjit, SLURM_JOB_ID=1)
    with warmjit.frozen():
        for i in range(3):
            write(tmp_path / "k.cu", sibling(on_new_header(tmp_path, "x"), i).source)
            later.run("compile", "k.cu", "--arch", "sm_80")
            until(lambda: not later.json("status")["testing"])
        status = later.json("status")
        assert any(one["lines"] and one["uses"] for one in status["snapshots"])
    assert before + status["snapshot_bytes"] > BUDGET
    until(lambda: warmjit.status()["snapshot_bytes"] + status["snapshot_bytes"] <= BUDGET)
    assert later.json("status")["snapshot_bytes"] == status["snapshot_bytes"]


def test_without_the_ledger_a_daemon_says_so_and_keeps_its_own_budget(warmjit, tmp_path):
    warmjit.set(SNAPSHOT_SIZE=BUDGET)
    (warmjit.cache / "snapshots.1").mkdir()
    warmjit.warm_snapshot(on_new_header(tmp_path, 0))
    log = warmjit.cache / "daemon.log"
    until(lambda: "snapshots.1: Is a directory; other daemons'" in log.read_text())
    assert 0 < warmjit.status()["snapshot_bytes"] <= BUDGET


def anonymous_memory(pid):
    """The process's share of the pages that are not mapped from files, or 0 once it has ended."""
    with contextlib.suppress(OSError):
        rollup = Path(f"/proc/{pid}/smaps_rollup").read_text()
        return sum(int(size) << 10 for size in re.findall(r"Pss_Anon: +(\d+)", rollup))
    return 0


def are_accounts_true(warmjit):
    status = warmjit.status()
    pids = [one["pid"] for one in status["snapshots"]]
    with contextlib.suppress(OSError):  # a snapshot has just been let go
        pids += [child for pid in pids for child in children_of(pid)]
        return 0.85 < sum(map(anonymous_memory, pids)) / status["snapshot_bytes"] < 1.15
    return False


@pytest.mark.first_use
def test_a_spare_is_counted_though_its_compile_preceded_the_self_test(warmjit, tmp_path):
    warmjit.set(JOBS=2)
    warmjit.warm_snapshot(on_new_header(tmp_path, 0))
    deepest = max(warmjit.status()["snapshots"], key=lambda one: one["lines"])
    until(lambda: children_of(deepest["pid"]))
    until(lambda: warmjit.status()["snapshot_bytes"] > anonymous_memory(deepest["pid"]) + SPARE)


def test_cold_spares_are_let_go_and_the_accounts_stay_true(
    warmjit, installed, tmp_path, sanitizers
):
    if sanitizers:
        pytest.skip("a sanitizer's own memory would be measured")
    warmjit.set(SNAPSHOT_SIZE="2G")
    first = on_new_header(tmp_path, 0)
    warmjit.warm_snapshot(first)
    snapshot = max(warmjit.status()["snapshots"], key=lambda one: one["lines"])["pid"]

    def live_spare():
        return next(filter(is_running, children_of(snapshot)), None)

    until(live_spare)
    for tag in range(1, 60):
        warmjit.compile(replace(first, options=(*first.options, f"-Ifamily{tag}")))
        if not live_spare():
            break
    assert not live_spare()
    until(lambda: are_accounts_true(warmjit))
    assert warmjit.compile_resumed(first) == installed.compile(first)
    until(live_spare)
