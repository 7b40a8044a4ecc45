"""Runs a command as a subreaper. The first argument says what this program does afterwards.

wait    blocks until every orphan has exited, as `nsys profile` does
signal  does the same, but sleeps until SIGCHLD and not in wait()
"""

import contextlib
import ctypes
import os
import signal
import subprocess
import sys

PR_SET_CHILD_SUBREAPER = 36

manner, *command = sys.argv[1:]
ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
subprocess.run(command, check=True)
signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGCHLD})
with contextlib.suppress(ChildProcessError):
    while True:
        if manner == "wait":
            os.wait()
        elif os.waitpid(-1, os.WNOHANG) == (0, 0):
            signal.sigwait({signal.SIGCHLD})
