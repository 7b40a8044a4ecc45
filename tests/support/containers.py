"""Commands that put another in a container, for Warmjit.launcher."""

import copy
import os
import subprocess


def unshared(script="", *options):
    """A mount namespace, in which `script` runs first."""
    return ("unshare", "-m", *options, "sh", "-ec", f'{script}\nexec "$@"', "-")


def private_tmp(*options):
    """As under Slurm's job_container/tmpfs, but only for the directory of sockets."""
    runtime = f"/tmp/warmjit-{os.geteuid()}"
    return unshared(
        f"mkdir -p -m 700 {runtime}; mount -t tmpfs -o mode=700 none {runtime}", *options
    )


def within(warmjit, launcher=(), **variables):
    """The same cache, as seen from a container or a job."""
    other = copy.copy(warmjit)
    other.launcher = launcher
    other.env = warmjit.env | {name: str(value) for name, value in variables.items()}
    return other


def start_with_mount(warmjit, source, target):
    script = f'mount --bind "$0" {target} && exec "$@"'
    daemon = (warmjit.program.with_name("warmjitd"), "--detach")
    command = ["unshare", "-m", "sh", "-c", script, source, *daemon]
    subprocess.run(command, env=warmjit.env, check=True)
