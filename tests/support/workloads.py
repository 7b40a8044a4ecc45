"""The workloads of load.py. Each defines the requests, the daemons, and the right answers."""

import contextlib
import itertools
import os
import re
import shutil
import subprocess
import sys
from dataclasses import replace

from containers import within
from harness import PROGRAMS, ROOT, kernel, run, write
from nvcc import NVCC
from shim import plainly
from wire import PATIENCE

# Each version ("edition") of the header shows in the code as this base plus the edition's number.
EDITION_BASE = 70_000_000


def write_header(directory, edition):
    write(directory / "new.h", f"#define V {EDITION_BASE + edition}\n").replace(directory / "h.h")


class Kernels:
    """The base workload: small NVRTC kernels that include one header."""

    share = 0.5  # this workload's fraction of a soak's kills
    victims = ("requester", "job", "parent", "daemon")
    # A counter that must rise, to show that the load has reached the code that it is meant to test.
    evidence = "compiles"
    edit_seconds = 0.1
    job_timeout = "1s"
    preamble = '#include "h.h"'
    options = ("--minimal",)

    def __init__(self, warmjit, nvrtc):
        self.warmjit, self.nvrtc = warmjit, nvrtc
        self.instances = [warmjit]  # the clients are spread over these Warmjits

    @contextlib.contextmanager
    def staged(self):
        yield

    def request(self, number):
        return kernel(f"V; p[1] = {number}", self.preamble)

    def start(self, instance, number):
        arguments = ("compile", "-", "--name=k.cu", "--arch=compute_80", "-o-", "--", *self.options)
        return instance.spawn(*arguments, stdin=subprocess.PIPE)

    def finish(self, process, number):
        """Waits for the client `process`, and returns the code and the standard error."""
        return process.communicate(self.request(number).source.encode(), timeout=PATIENCE)

    def edition_in(self, code):
        return int(re.search(rb", (7\d{7});", code)[1]) - EDITION_BASE

    def directly(self, number, place):
        request = replace(self.request(number), options=("-arch=compute_80", *self.options))
        return self.nvrtc.compile(replace(request, cwd=place)).outputs["ptx"][:-1]

    def is_leak(self, path):
        return True


class Snapshots(Kernels):
    """Kernels whose edited header is in the part of the source that a snapshot has read."""

    share = 0.15
    evidence = "snapshot_uses"
    edit_seconds = 2
    job_timeout = "3s"
    preamble = '#include <cuda_fp16.h>\n#include "h.h"'
    options = (f"-I{os.path.dirname(os.path.dirname(NVCC))}/include",)

    @contextlib.contextmanager
    def staged(self):
        self.warmjit.set(MAX_SIZE="256K", SNAPSHOT_CHECK=4)
        yield


class Containers(Kernels):
    """Kernels from the host and from a container, which have a daemon each and share one cache."""

    share = 0.15

    @contextlib.contextmanager
    def staged(self):
        self.warmjit.set(REMOTE_LEASE="1s")
        command = ("unshare", "-m", "sh", "-c", "echo; exec cat")
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as container:
            container.stdout.readline()
            enter = ("nsenter", "-m", "-t", str(container.pid), "env", "-C", self.warmjit.directory)
            self.instances.append(within(self.warmjit, enter))
            yield


class SharedDirectory(Kernels):
    """Kernels from two nodes, which have a cache each and share a directory."""

    share = 0.15
    evidence = "remote_entries"

    @contextlib.contextmanager
    def staged(self):
        remote = self.warmjit.directory / "remote"
        remote.mkdir(mode=0o700)
        self.warmjit.set(REMOTE=f"file://{remote}", REMOTE_LEASE="1s")
        cache = shutil.copytree(self.warmjit.cache, self.warmjit.directory / "other")
        other = within(self.warmjit, WARMJIT_DIR=cache)
        other.cache = cache
        self.instances.append(other)
        try:
            yield
        finally:
            other.close()


class Nvcc(Kernels):
    share = 0.04
    edit_seconds = 5
    job_timeout = "10s"
    _runs = itertools.count()

    @contextlib.contextmanager
    def staged(self):
        self.warmjit.set(MAX_SIZE="1M")
        write(self.warmjit.directory / "k.cu", self.request("N").source)
        yield

    def _arguments(self, number, output):
        return (NVCC, "-ptx", "-arch=compute_80", f"-DN={number}", "k.cu", "-o", output)

    def start(self, instance, number):
        output = self.warmjit.directory / f"{next(self._runs)}.ptx"
        return instance.spawn(*self._arguments(number, output))

    def finish(self, process, number):
        report = process.communicate(timeout=PATIENCE)[1]
        return process.returncode == 0 and process.args[-1].read_bytes(), report

    def directly(self, number, place):
        shutil.copy(self.warmjit.directory / "k.cu", place)
        run(*self._arguments(number, "k.ptx"), cwd=place)
        return (place / "k.ptx").read_bytes()

    def is_leak(self, path):
        """Excuses nvcc's own files, which a caller leaves if it is killed while running nvcc."""
        return not (str(path.parent) == self.warmjit.env["TMPDIR"] and "tmpxft" in path.name)


class Triton(Kernels):
    """Triton kernels, which the clients compile themselves, and which have no header."""

    share = 0.01
    victims = ("requester", "daemon")
    job_timeout = "15s"
    _runs = itertools.count()

    @contextlib.contextmanager
    def staged(self):
        self.warmjit.set(MAX_SIZE="200K")
        yield

    def _command(self, number):
        return (sys.executable, PROGRAMS / "triton_kernels.py", str(1 << number % 11))

    def _variables(self):
        own = self.warmjit.directory / f"triton{next(self._runs)}"
        own.mkdir()
        places = {"PYTHONPATH": ROOT / ".deps/triton", "TRITON_CACHE_DIR": own, "TMPDIR": own}
        return {name: str(place) for name, place in places.items()} | {
            "TRITON_DEFAULT_FP_FUSION": "1"
        }

    def start(self, instance, number):
        return instance.spawn("run", *self._command(number), env=self._variables())

    def finish(self, process, number):
        return process.communicate(timeout=PATIENCE)

    def edition_in(self, code):
        return None

    def directly(self, number, place):
        return plainly(self.warmjit, *self._command(number), env=self._variables()).encode()


WORKLOADS = (Kernels, Snapshots, Containers, SharedDirectory, Nvcc, Triton)
