"""Runs clients that compile without pause while their header is edited, and checks every answer."""

import contextlib
import itertools
import signal
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from harness import until
from workloads import write_header

CLIENTS = 4


class Load:
    def __init__(self, workload, askers):
        """Each kernel is requested `askers` times in a row, so that requests also join and hit."""
        self.warmjit, self.workload, self.askers = workload.warmjit, workload, askers
        self.requesters = {}  # each client's running process, oldest first
        self.rounds = [0] * CLIENTS
        self.outcomes = Counter()
        # The versions that the header may have now: two during an edit, and otherwise one.
        self.editions = range(1)
        self._tickets = itertools.count()
        self._over = threading.Event()
        self._checking = threading.Lock()
        self._expected = {}
        self._tasks = []
        write_header(self.warmjit.directory, 0)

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
        """Waits until each of `clients` has finished its current request, and one more."""
        goals = {client: self.rounds[client] + 2 for client in clients}
        self.until(lambda: all(self.rounds[client] >= goals[client] for client in clients))

    def _raise_failures(self):
        for task in self._tasks:
            if task.done():
                task.result()

    def _edit(self):
        while not self._over.wait(self.workload.edit_seconds):
            edition = self.editions.stop
            self.editions = range(edition - 1, edition + 1)
            write_header(self.warmjit.directory, edition)
            self.editions = range(edition, edition + 1)

    def _ask(self, client):
        while not self._over.is_set():
            number = next(self._tickets) // self.askers
            oldest = self.editions.start
            status, codes, report = self._compile(client, number)
            if status == -signal.SIGKILL:
                self.outcomes["killed"] += 1
            else:
                assert status == 0, report
                editions = range(oldest, self.editions.stop)
                assert codes
                for each, code in codes.items():
                    self._check(each, code, editions)
                self.outcomes["alone" if b"without the daemon" in report else "served"] += 1
            self.rounds[client] += 1

    def _compile(self, client, number):
        instances = self.workload.instances
        with self.workload.start(instances[client % len(instances)], client, number) as process:
            self.requesters[client] = process
            try:
                codes, report = self.workload.finish(process, number)
            finally:
                del self.requesters[client]
                process.kill()
        return process.returncode, codes, report

    def _check(self, number, code, editions):
        """Asserts that `code` is the compiler's own output for one of the header's `editions`."""
        edition = 0
        if self.workload.has_header:
            edition = self.workload.edition_in(code)
            assert edition in editions
        with self._checking:
            if (number, edition) not in self._expected:
                place = self.warmjit.directory / "reference"
                write_header(place, edition)
                self._expected[number, edition] = self.workload.directly(number, place)
            assert code == self._expected[number, edition]
