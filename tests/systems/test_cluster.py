"""Tests warmjit under a real Slurm, with containers from bubblewrap. cluster.sh runs this file."""

import contextlib
import json
import os
import re
import shutil
from collections import Counter
from pathlib import Path

import pytest
from containers import within
from harness import ROOT, Gate, Warmjit, await_exit, kernel, nvrtc_wrapper, run, until, write
from network_home import NetworkHome
from nvrtc import Nvrtc
from shim import compile_one
from slurm import Slurm

TOOLKIT = (ROOT / ".deps/toolkits/cuda").resolve()
COMPILE = ("compile", "k.cu", "--arch", "compute_80")
BUBBLEWRAP = ("bwrap", "--dev-bind", "/", "/")


@pytest.fixture(scope="module")
def installation(tmp_path_factory):
    """Copies the programs and a gated NVRTC to where a job with a private /tmp can see them."""
    place = tmp_path_factory.mktemp("installed")
    build = Path(os.environ["BUILD"])
    for name in ("bin", "lib"):
        shutil.copytree(build / name, place / name)
    shutil.copy(build / "CMakeCache.txt", place)
    for pattern in ("libnvrtc.so.??", "libnvrtc-builtins.so.??.?"):
        shutil.copy(min(TOOLKIT.glob(f"lib*/{pattern}")), place / "lib")
    nvrtc_wrapper("gated_nvrtc.c", place / "libnvrtc.so", Nvrtc(place / "lib"))
    return place


@pytest.fixture(scope="module", params=[False, True], ids=["shared tmp", "private tmp"])
def slurm(request, tmp_path_factory):
    with contextlib.closing(Slurm(tmp_path_factory.mktemp("slurm"), request.param)) as cluster:
        cluster.has_private_tmp = request.param
        yield cluster


@pytest.fixture
def warmjit(installation, slurm, tmp_path):
    instance = Warmjit(installation, tmp_path, installation / "libnvrtc.so", JOBS=2, REMOTE="none")
    instance.env |= slurm.variables | {"PATH": f"{installation}/bin:{instance.env['PATH']}"}
    write(tmp_path / "k.cu", kernel("N").source)
    yield instance
    slurm.await_idle()
    instance.close()


@pytest.fixture
def gate(warmjit, tmp_path):
    warmjit.set(SNAPSHOT_SIZE=0)  # a compile resumed from a snapshot would skip the gate
    instance = Gate(tmp_path / "gate")
    yield instance
    instance.open()


def srun(warmjit, *words):
    return within(warmjit, ("srun", *words))


def outcomes_in(printed):
    return Counter(re.findall(r'"cache": "(\w+)"', printed))


@pytest.mark.parametrize(
    "container",
    [(), BUBBLEWRAP, (*BUBBLEWRAP, "--unshare-pid", "--proc", "/proc", "--tmpfs", "/tmp")],
    ids=["no container", "mounts", "mounts, pids and tmp"],
)
def test_eight_ranks_compile_once_and_then_all_hit(warmjit, container):
    ranks = srun(warmjit, "-n8", *container)
    first = outcomes_in(ranks.run(*COMPILE, "-DN=1", "--json").stdout)
    assert (first["miss"], first.total(), first["bypass"]) == (1, 8, 0)
    assert outcomes_in(ranks.run(*COMPILE, "-DN=1", "--json").stdout) == {"hit": 8}
    assert warmjit.json(*COMPILE, "-DN=1")["cache"] == "hit"
    assert warmjit.stats()["compiles"] == 1


def test_containers_with_their_own_headers_get_their_own_code(warmjit, tmp_path):
    write(tmp_path / "k.cu", kernel("V", '#include "h.h"').source)
    for rank, name in enumerate(["0", "1", "2", "3", "h"]):
        write(tmp_path / f"{name}.h", f"#define V 700{rank}\n")
    script = f'{" ".join(BUBBLEWRAP)} --bind $SLURM_PROCID.h "$PWD/h.h" "$@" -o $SLURM_PROCID.ptx'
    srun(warmjit, "-n4", "sh", "-c", script, "-").run(*COMPILE)
    assert all(f"700{rank}" in (tmp_path / f"{rank}.ptx").read_text() for rank in range(4))


def submit(warmjit, script):
    command = ("sbatch", "--parsable", "--output=%j.out", f"--wrap={script}")
    return run(*command, cwd=warmjit.directory, env=warmjit.env).strip()


def test_a_suspended_job_costs_another_one_lease_time(warmjit, slurm, gate, tmp_path):
    if not slurm.tracks_daemons:
        pytest.skip("not applicable: without the freezer of cgroup v1, no daemon is suspended")
    warmjit.set(REMOTE_LEASE="2s", PATIENCE="10m", REMOTE=f"file://{tmp_path}/shared")
    warmjit.run(*COMPILE, "-DN=0")
    command = f"warmjit {' '.join(COMPILE)} --json -DN=$n -- {gate.option}"
    first = submit(warmjit, f"for n in 1 2; do {command} & done; wait")
    held = [gate.next(), gate.next()]
    gate.open()
    slurm("scontrol", "suspend", first)
    until(lambda: re.search(r"\) [TD] ", Path(f"/proc/{held[0].pid}/stat").read_text()))

    second = srun(warmjit, "sh", "-c", f"for n in 1 2; do {command}; done")
    assert srun(warmjit).json(*COMPILE, "-DN=0")["cache"] == "hit"
    assert outcomes_in(second.run().stdout) == {"miss": 2}
    stats = warmjit.stats()
    assert stats["node_waits"] <= 1 and stats["remote_waits"] == 0

    slurm("scontrol", "resume", first)
    for each in held:
        each.release()
    slurm.await_idle()
    assert (tmp_path / f"{first}.out").read_text().count('"ok": true') == 2


def test_what_slurm_kills_is_reclaimed(warmjit, slurm):
    if slurm.has_private_tmp or not slurm.tracks_daemons:
        pytest.skip("not applicable: the files go with the job's /tmp, or no daemon is killed")
    script = f'"$0" {" ".join(COMPILE)} -DN=1; "$0" status --json'
    status = json.loads(srun(warmjit, "sh", "-ec", script).run().stdout)
    await_exit(status["pid"])
    socket = Path(status["socket"])
    assert status["job"] and socket.with_suffix(".tmp").exists()
    warmjit.run("start")
    until(lambda: not list(socket.parent.glob(f"{socket.stem}*")))


def test_the_scripts_for_slurm_and_a_report_on_their_job(warmjit, slurm, installation, tmp_path):
    work = tmp_path / "run 12:30 (100%)"
    scripts = shutil.copytree(ROOT / "deploy/slurm", work / "scripts")
    for path in scripts.iterdir():  # edit each script as its comment tells a site to
        text = re.sub(r"#SBATCH --(gpus|cpus)-per.*\n", "", path.read_text())
        path.write_text(text.replace("--nodes=16", "--nodes=1"))
    program = compile_one(min(installation.glob("lib/libnvrtc.so.*")), "-arch=sm_80")
    program = ("/usr/bin/python3", *program[1:])
    srun(warmjit, "-n2").run("run", "--record", "rec", "--", *program, cwd=work)

    # The compute node has an empty cache of its own, so only the bundle can give hits.
    node = ("env", f"WARMJIT_DIR={tmp_path}/node", f"WARMJIT_REPORT={work}/report")
    arguments = ("rec", work / "app.wjb", *node, *program)
    run(scripts / "submit.sh", *arguments, cwd=work, env=warmjit.env)
    slurm.await_idle()
    said = [path.read_text() for path in work.glob("slurm-*.out")]
    report = warmjit.json("report", work / "report")
    assert (report["requests"], report["hits"], report["processes"]) == (4, 4, 4), said
    warmjit.run("stop", "--all", env={"WARMJIT_DIR": str(tmp_path / "node")})


def test_a_shared_directory_serves_a_later_job_on_a_clean_node(warmjit, tmp_path):
    warmjit.set(REMOTE=f"file://{tmp_path}/shared")
    for node, expected in (("first", 1), ("second", 0)):
        ranks = within(warmjit, ("srun", "-n8"), WARMJIT_DIR=tmp_path / node)
        found = outcomes_in(ranks.run(*COMPILE, "-DN=1", "--json").stdout)
        assert (found["miss"], found.total()) == (expected, 8)
        within(ranks).run("stop", "--all")


@pytest.mark.parametrize("ending", ["exit 0", "kill -KILL $$"])
def test_with_no_setting_a_network_home_serves_a_clean_node(warmjit, slurm, tmp_path, ending):
    """Each step is a new node with an empty /tmp, and whose processes all die with the program."""
    node = (*BUBBLEWRAP, "--unshare-pid", "--as-pid-1", "--proc", "/proc", "--tmpfs", "/tmp")
    program = f"for n in 1 2 3; do warmjit {' '.join(COMPILE)} --json -DN=$n; done; {ending}"
    step = ("srun", "-n4", *node, "sh", "-c", 'sh -c "$0"; true', program)
    with contextlib.closing(NetworkHome(tmp_path)) as home:
        env = {k: v for k, v in warmjit.env.items() if k not in ("WARMJIT_DIR", "WARMJIT_JOBS")}
        env |= home.variables | {"WARMJIT_REMOTE_TIMEOUT": "30s"}  # for a busy test machine
        first = outcomes_in(run(*step, cwd=tmp_path, env=env))
        assert (first["miss"], first.total(), home.store.count()) == (3, 12, 3)
        assert outcomes_in(run(*step, cwd=tmp_path, env=env)) == {"hit": 12}
        slurm.await_idle()
