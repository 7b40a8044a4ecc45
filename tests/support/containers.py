"""Helpers that run warmjit in a container, in a batch job or as another user."""

import contextlib
import copy
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from wire import Connection


def unshared(script="", *options):
    """Returns a launcher that runs `script`, and then the command, in a new mount namespace."""
    return ("unshare", "-m", *options, "sh", "-ec", f'{script}\nexec "$@"', "-")


def private_tmp(*options):
    """Returns a launcher with a private socket directory, as under Slurm's job_container/tmpfs."""
    runtime = f"/tmp/warmjit-{os.geteuid()}"
    return unshared(
        f"mkdir -p -m 700 {runtime}; mount -t tmpfs -o mode=700 none {runtime}", *options
    )


def within(warmjit, launcher=(), **variables):
    """Returns a copy of `warmjit`, on the same cache, that runs with `launcher` and `variables`."""
    other = copy.copy(warmjit)
    other.launcher = launcher
    other.env = warmjit.env | {name: str(value) for name, value in variables.items()}
    return other


def copy_programs(warmjit, build, home):
    """Copies warmjit and NVRTC into `home`, where another user can reach them."""
    shutil.copytree(build / "bin", home / "bin")
    for library in warmjit.library.parent.glob("libnvrtc[.-]*so*"):
        if ".alt." not in library.name and not library.is_symlink():
            shutil.copy(library, home)


@contextlib.contextmanager
def as_another_user(warmjit, build, user, group):
    """Yields a Warmjit that runs as `user`, with its own cache, programs and NVRTC."""
    with tempfile.TemporaryDirectory() as name:
        home = Path(name)
        copy_programs(warmjit, build, home)
        os.chown(home, user, group)
        become = ("setpriv", f"--reuid={user}", f"--regid={group}", "--clear-groups")
        other = within(warmjit, become, WARMJIT_DIR=home / "cache", WARMJIT_NVRTC=home)
        other.program, other.directory = home / "bin/warmjit", home
        try:
            yield other
        finally:
            other.stop()


def start_with_mount(warmjit, source, target):
    script = f'mount --bind "$0" {target} && exec "$@"'
    daemon = (warmjit.program.with_name("warmjitd"), "--detach")
    command = ["unshare", "-m", "sh", "-c", script, source, *daemon]
    subprocess.run(command, env=warmjit.env, check=True)


def other_daemon(warmjit):
    """Starts a second daemon on the same cache, as in a batch job, and returns its Warmjit.

    The host's daemon is started first, so that the two daemons get different sockets.
    """
    warmjit.run("start")
    job = within(warmjit, SLURM_JOB_ID=7)
    job.run("start")
    socket = job.json("status")["socket"]
    job.connect = lambda: Connection(socket)
    assert job.status()["pid"] != warmjit.status()["pid"]
    return job
