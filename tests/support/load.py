"""Clients that compile without pause while their header is edited, with every answer checked."""

import contextlib
import itertools
import re
import signal
import subprocess
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from harness import kernel, until, write
from wire import PATIENCE

CLIENTS = 4
EDIT_SECONDS = 0.1
# The header's edition shows in the code as this plus its number.
EDITION_BASE = 70_000_000


def write_header(directory, edition):
    write(directory / "new.h", f"#define V {EDITION_BASE + edition}\n").replace(directory / "h.h")


class Load:
    def __init__(self, warmjit, nvrtc, askers):
        """Each kernel is asked for `askers` times in a row, so that some join and some hit."""
        self.warmjit, self.nvrtc, self.askers = warmjit, nvrtc, askers
        self.requesters = {}  # for each client, its process; the oldest first
        self.rounds = [0] * CLIENTS
        self.outcomes = Counter()
        self.editions = range(1)  # the header is one of these; two, in the middle of an edit
        self._tickets = itertools.count()
        self._over = threading.Event()
        self._checking = threading.Lock()
        self._expected = {}
        self._tasks = []
        write_header(warmjit.directory, 0)

    @contextlib.contextmanager
    def running(self):
        self._over.clear()
        with ThreadPoolExecutor(CLIENTS + 1) as pool:
            self._tasks = [pool.submit(self._ask, client) for client in range(CLIENTS)]
            self._tasks.append(pool.submit(self._edit))
            try:
                yield
            finally:
                self._over.set()
        self._raise_failures()

    def until(self, condition):
        return until(lambda: self._raise_failures() or condition())

    def await_answers(self, clients):
        """Each of them ends the request that it has begun, and another."""
        goals = {client: self.rounds[client] + 2 for client in clients}
        self.until(lambda: all(self.rounds[client] >= goals[client] for client in clients))

    def _raise_failures(self):
        for task in self._tasks:
            if task.done():
                task.result()

    def _edit(self):
        while not self._over.wait(EDIT_SECONDS):
            edition = self.editions.stop
            self.editions = range(edition - 1, edition + 1)
            write_header(self.warmjit.directory, edition)
            self.editions = range(edition, edition + 1)

    def _ask(self, client):
        while not self._over.is_set():
            number = next(self._tickets) // self.askers
            request = kernel(f"V; p[1] = {number}", '#include "h.h"')
            oldest = self.editions.start
            status, code, report = self._compile(client, request)
            if status == -signal.SIGKILL:
                self.outcomes["killed"] += 1
            else:
                assert status == 0, report
                self._check(request, code, range(oldest, self.editions.stop))
                self.outcomes["alone" if b"without the daemon" in report else "served"] += 1
            self.rounds[client] += 1

    def _compile(self, client, request):
        command = ("compile", "-", "--name=k.cu", "--arch=compute_80", "-o-", "--", "--minimal")
        with self.warmjit.spawn(*command, stdin=subprocess.PIPE) as process:
            self.requesters[client] = process
            try:
                code, report = process.communicate(request.source.encode(), timeout=PATIENCE)
            finally:
                del self.requesters[client]
                process.kill()
        return process.returncode, code, report

    def _check(self, request, code, editions):
        """It must be what NVRTC makes of an edition that the header had during the request."""
        edition = int(re.search(rb", (7\d{7});", code)[1]) - EDITION_BASE
        assert edition in editions
        with self._checking:
            if (request, edition) not in self._expected:
                place = self.warmjit.directory / "reference"
                write_header(place, edition)
                direct = replace(request, options=("-arch=compute_80", "--minimal"), cwd=place)
                self._expected[request, edition] = self.nvrtc.compile(direct).outputs["ptx"]
            assert code + b"\0" == self._expected[request, edition]
