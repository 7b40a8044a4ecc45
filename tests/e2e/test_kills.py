"""Tests that clients get the right kernel while random processes are killed or stopped.

`make soak` runs these tests at length, and with every workload. SEED seeds the choice of victims
and moments.
"""

import itertools
import math
import os
import random
import re
import signal
import time
from collections import Counter
from pathlib import Path

import pytest
from harness import kernel, shared_library, until, write
from load import CLIENTS, Load
from processes import daemon_at
from program_workloads import PROGRAM_WORKLOADS, Gcc
from wire import PATIENCE, socket_path
from workloads import LIBRARY_WORKLOADS, Kernels, Predictions, SignedBucket

SEED = int(os.environ.get("SEED", "1"))
KILLS = int(os.environ.get("SOAK_KILLS", "12"))
COMPILES = int(os.environ.get("SOAK_COMPILES", "40"))
SOAKING = "SOAK_KILLS" in os.environ
# The growth that does not count as a leak. The allocator and SQLite take time to settle, the last
# clients and jobs take a moment to exit, and snapshots come and go. A soak still detects a leak of
# 256 bytes in each compile.
SLACK = {"KiB": 1250, "descriptors": 2 * CLIENTS, "files": 12}


@pytest.fixture(autouse=True)
def settings(warmjit, tmp_path):
    (tmp_path / "tmp").mkdir()
    warmjit.env["TMPDIR"] = str(tmp_path / "tmp")
    warmjit.set(JOBS=2)


def runtime_files(workload, ending):
    """Returns the runtime files with `ending` of all the workload's daemons, in any container."""
    sockets = {Path(socket_path(instance.cache)) for instance in workload.instances}
    return sorted(path for one in sockets for path in one.parent.glob(f"{one.stem}*{ending}"))


def descendants(process):
    return [each for child in process.children() for each in (child, *descendants(child))]


def family_of(workload):
    """A job is any child of a worker, so also a snapshot. A step is any process below a job."""
    daemons = list(filter(None, map(daemon_at, runtime_files(workload, ".sock"))))
    parents = [parent for daemon in daemons for parent in daemon.children()]
    jobs = [job for parent in parents for job in parent.children()]
    steps = [step for job in jobs for step in descendants(job)]
    return {"daemon": daemons, "parent": parents, "job": jobs, "step": steps}


def temporary_files(workload):
    places = (*runtime_files(workload, ".tmp"), workload.warmjit.env["TMPDIR"])
    return [
        Path(top, name)
        for p in places
        for top, *names in os.walk(p)
        for name in itertools.chain(*names)
        if workload.is_leak(Path(top, name))
    ]


def files_left_in_caches(workload):
    """Returns the leases, and the files that were to be renamed, in the cache directories."""
    caches = {instance.cache for instance in workload.instances}
    patterns = ("lease-*", ".warmjit.*")
    return [path for cache in caches for pattern in patterns for path in cache.rglob(pattern)]


class Storm:
    def __init__(self, load):
        self.load = load
        self.random = random.Random(SEED)
        self.blows = Counter()
        self.processes = {}  # by pid: each process of the family that may be alive

    def _signal_requester(self, number):
        """Signals the client with the oldest request, which is the request that others join."""
        for client, process in list(self.load.requesters.items())[:1]:
            was_running = process.returncode is None
            process.send_signal(number)
            # The client's own thread may already have collected the client that this signal killed.
            if was_running and process.returncode in (None, -number):
                return process.send_signal, set(range(CLIENTS)) - {client}
        return None

    def _signal_server(self, victim, number):
        family = family_of(self.load.workload)
        self.processes = {pid: one for pid, one in self.processes.items() if not one.has_exited()}
        self.processes |= {one.pid: one for one in itertools.chain(*family.values())}
        if family[victim] and (process := self.random.choice(family[victim])).signal(number):
            return process.signal, range(CLIENTS)
        return None

    def strike(self, victim, number):
        time.sleep(self.random.uniform(0, 0.05))
        send, bystanders = self.load.until(
            lambda: self._signal_requester(number)
            if victim == "requester"
            else self._signal_server(victim, number)
        )
        self.blows[f"{number.name} {victim}"] += 1
        try:
            # After half of the kills, do not wait, so that the next signal comes during recovery.
            if number == signal.SIGSTOP or self.random.random() < 0.5:
                self.load.await_answers(bystanders)
        finally:
            send(signal.SIGCONT)

    def rage(self, kills):
        """Runs rounds until `kills` kills have been sent.

        Each round kills each victim three times and stops it once, in a random order.
        """
        signals = [signal.SIGKILL] * 3 + [signal.SIGSTOP]
        victims = self.load.workload.victims
        blows = list(itertools.product(victims, signals))
        for _ in range(math.ceil(kills / (3 * len(victims)))):
            for victim, number in self.random.sample(blows, len(blows)):
                self.strike(victim, number)


@pytest.mark.parametrize("kind", LIBRARY_WORKLOADS + PROGRAM_WORKLOADS if SOAKING else [Kernels])
def test_kills_and_stops_under_load(request, warmjit, kind):
    warmjit.set(STRICT=0, PATIENCE="1s", JOB_TIMEOUT=kind.job_timeout, MAX_SIZE=kind.max_size)
    workload = kind(request.getfixturevalue)
    load = Load(workload, askers=3)
    storm = Storm(load)
    patient = {"WARMJIT_PATIENCE": ""}

    def total(counter):
        return sum(each.json("stats", env=patient)[counter] for each in workload.instances)

    with workload.staged():
        with load.running():
            storm.rage(KILLS * kind.share if SOAKING else KILLS)
            # Wait for the daemon to recover, and for the clients to meet an edited header.
            load.await_answers(range(CLIENTS))
            served = total("hits") + total("compiles")
            load.until(lambda: total("hits") + total("compiles") > served + CLIENTS)
            load.until(lambda: load.editions.start or not kind.has_header)
            load.await_answers(range(CLIENTS))
        print(f"\n{kind.__name__}, seed {SEED}: {storm.blows.total()} signals")
        print(dict(sorted(storm.blows.items())))
        print(f"requests: {dict(load.outcomes)}; header edits: {load.editions.start}")
        assert load.outcomes["killed"] <= storm.blows["SIGKILL requester"]
        assert total(kind.evidence) and not total("snapshot_faults")
        for instance in workload.instances:
            instance.run("start", env=patient)
            instance.run("stop", env=patient)
    assert all(process.has_exited(within=PATIENCE) for process in storm.processes.values())
    until(lambda: not temporary_files(workload))
    assert not files_left_in_caches(workload)
    for log in (log for each in workload.instances for log in each.cache.glob("daemon.log*")):
        assert not re.search(rb"Assertion|Aborted|Segmentation fault|Bus error", log.read_bytes())


def test_a_client_that_is_killed_as_it_ends_its_own_worker_leaves_nothing(warmjit, tmp_path):
    library = shared_library("dies_after_kill.c", tmp_path / "dies.so")
    env = warmjit.shim_env | {"WARMJIT_DISABLE": "1"}
    env["LD_PRELOAD"] = f"{env.get('LD_PRELOAD', '')} {library}"
    source = write(tmp_path / "k.cu", kernel(1).source)
    warmjit.run("compile", source, "--arch=sm_80", env=env, status=-signal.SIGKILL)
    assert not list((tmp_path / "tmp").iterdir())


def footprint(workload):
    family = family_of(workload)
    found = {("temporary", "files"): len(temporary_files(workload))}
    for role in ("daemon", "parent"):
        assert len(family[role]) == len(workload.instances)
        found[role, "KiB"] = max(process.number("RssAnon") for process in family[role])
        found[role, "descriptors"] = max(process.descriptors() for process in family[role])
    return found


@pytest.mark.parametrize(
    "kind", [Kernels, Predictions, SignedBucket, Gcc] if SOAKING else [Kernels]
)
def test_nothing_grows_with_use(request, warmjit, sanitizers, kind):
    # All these clients count as a single program, whose history would grow up to its limit.
    warmjit.set(AHEAD=0, MAX_SIZE="64K")
    workload = kind(request.getfixturevalue)
    load = Load(workload, askers=1)

    def footprint_after(compiles):
        goal = warmjit.stats()["compiles"] + compiles
        with load.running():
            while warmjit.stats()["compiles"] < goal:
                load.await_answers(range(CLIENTS))
        found = footprint(workload)
        figures = ", ".join(f"{role} {count} {unit}" for (role, unit), count in found.items())
        print(f"\nafter {warmjit.stats()['compiles']} compiles: {figures}", end=" ")
        return found

    with workload.staged():
        pid = warmjit.status()["pid"]
        before = footprint_after(COMPILES // 5)
        for (role, unit), count in footprint_after(COMPILES).items():
            if not (sanitizers and unit == "KiB"):  # the sanitizers keep freed memory
                assert count <= before[role, unit] + SLACK[unit], (role, unit)
        assert warmjit.status()["pid"] == pid and set(load.outcomes) == {"served"}
