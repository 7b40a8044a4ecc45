"""Runs a real one-node Slurm, with its own munge, on loopback."""

import contextlib
import os
import subprocess
from pathlib import Path

from harness import run, until, write

# Slurm knows a job's processes by their cgroup, and so finds a daemon that has left its parent.
FREEZER = Path("/sys/fs/cgroup/freezer")

CONFIGURATION = """
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
AuthType=auth/munge
CredType=cred/munge
AuthInfo=socket={place}/munge.socket
StateSaveLocation={place}/state
SlurmdSpoolDir={place}/spool
SlurmctldPidFile={place}/slurmctld.pid
SlurmdPidFile={place}/slurmd.pid
SlurmctldLogFile={place}/slurmctld.log
SlurmdLogFile={place}/slurmd.log
ProctrackType=proctrack/{tracking}
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,sched_interval=1
SlurmdParameters=config_overrides
NodeName=localhost NodeAddr=127.0.0.1 CPUs=32
PartitionName=all Nodes=localhost Default=YES State=UP
"""
PRIVATE_TMP = "JobContainerType=job_container/tmpfs\nPrologFlags=Contain\n"


class Slurm:
    def __init__(self, place, private_tmp):
        self.tracks_daemons = FREEZER.is_dir()
        tracking = "cgroup" if self.tracks_daemons else "linuxproc"
        text = CONFIGURATION.format(place=place, tracking=tracking) + PRIVATE_TMP * private_tmp
        self.variables = {"SLURM_CONF": str(write(place / "slurm.conf", text))}
        write(place / "cgroup.conf", "CgroupPlugin=cgroup/v1\n" * self.tracks_daemons)
        write(place / "job_container.conf", f"AutoBasePath=true\nBasePath={place}/jobs\n")
        (key := place / "munge.key").write_bytes(os.urandom(128))
        key.chmod(0o600)
        files = [f"--{name}-file={place}/munge.{name}" for name in ("key", "pid", "seed", "log")]

        self._place, self._daemons = place, []
        self._start("munged", "--foreground", "--force", f"--socket={place}/munge.socket", *files)
        until((place / "munge.socket").exists)
        self._start("slurmctld", "-D")
        self._start("slurmd", "-D")
        until(lambda: self.try_command("sinfo", "-ho", "%T") == "idle")

    def _start(self, *command):
        with open(self._place / f"{command[0]}.out", "w") as out:
            options = {"env": os.environ | self.variables, "stdout": out, "stderr": out}
            self._daemons.append(subprocess.Popen(command, **options))

    def try_command(self, *command):
        for daemon in self._daemons:
            assert daemon.poll() is None, (self._place / f"{daemon.args[0]}.out").read_text()
        env = os.environ | self.variables
        return subprocess.run(command, env=env, capture_output=True, text=True).stdout.strip()

    def __call__(self, *command):
        return run(*command, env=os.environ | self.variables).strip()

    def await_idle(self):
        until(lambda: not self("squeue", "-h"))

    def close(self):
        self.try_command("scancel", "--user=root")
        self.await_idle()
        for daemon in reversed(self._daemons):
            daemon.terminate()
            daemon.wait()
        for top, _, _ in os.walk(FREEZER / "slurm", topdown=False):
            with contextlib.suppress(OSError):
                os.rmdir(top)
