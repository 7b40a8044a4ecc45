"""Finds and signals a daemon's processes, through pidfds so that no signal reaches a reused pid."""

import contextlib
import os
import re
import select
import signal
import socket
import struct
from pathlib import Path

GONE = (FileNotFoundError, ProcessLookupError)


class Process:
    def __init__(self, pid):
        self.pid = pid
        self._descriptor = os.fdopen(os.pidfd_open(pid), "rb", buffering=0)

    def has_exited(self, within=0):
        return bool(select.select([self._descriptor], [], [], within)[0])

    def signal(self, number):
        """Sends the signal, and returns whether the process was still there."""
        with contextlib.suppress(ProcessLookupError):
            if not self.has_exited():
                signal.pidfd_send_signal(self._descriptor.fileno(), number)
                return True
        return False

    def number(self, field):
        status = Path(f"/proc/{self.pid}/status").read_text()
        return int(re.search(rf"^{field}:\s*(\d+)", status, re.MULTILINE)[1])

    def descriptors(self):
        return len(os.listdir(f"/proc/{self.pid}/fd"))

    def children(self):
        found = []
        with contextlib.suppress(*GONE):
            for pid in Path(f"/proc/{self.pid}/task/{self.pid}/children").read_text().split():
                child = Process(int(pid))
                if child.number("PPid") == self.pid and not self.has_exited():
                    found.append(child)
        return found


def daemon_at(path):
    """Returns the Process that listens on the socket `path`, even if it is stopped, or None."""

    def listener():
        with socket.socket(socket.AF_UNIX, socket.SOCK_STREAM | socket.SOCK_NONBLOCK) as probe:
            probe.connect(str(path))
            credentials = probe.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12)
            return struct.unpack("3i", credentials)[0]

    with contextlib.suppress(*GONE, ConnectionRefusedError, BlockingIOError):
        daemon = Process(listener())
        if listener() == daemon.pid:
            return daemon
    return None
