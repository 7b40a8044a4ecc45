"""A home directory on a network file system, for which a bindfs mount stands in."""

import os
import shutil
import signal
import subprocess

import pytest
from harness import run, until
from stores import SharedDirectory


class NetworkHome:
    """Nodes use `path`. Tests inspect `store`, which is the home store on the server's disk."""

    def __init__(self, place, *options):
        if os.geteuid() or not shutil.which("bindfs") or not os.path.exists("/dev/fuse"):
            pytest.skip("it takes root, FUSE and bindfs")
        self.exported, self.path = place / "exported", place / "home"
        self.exported.mkdir(exist_ok=True)
        self.path.mkdir()
        self.store = SharedDirectory(self.exported / ".cache/warmjit/shared")
        self.variables = {"HOME": str(self.path), "XDG_CACHE_HOME": "", "WARMJIT_REMOTE": ""}
        uncached = ("-o", "attr_timeout=0,entry_timeout=0")
        command = ["bindfs", "-f", *uncached, *options, self.exported, self.path]
        self._server = subprocess.Popen(command)
        until(self.path.is_mount)

    def hang(self):
        self._server.send_signal(signal.SIGSTOP)

    def resume(self):
        self._server.send_signal(signal.SIGCONT)

    def close(self):
        self.resume()
        run("umount", "--lazy", self.path)
        self._server.wait()
