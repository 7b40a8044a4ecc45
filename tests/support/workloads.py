"""The workloads of load.py whose compilers are libraries, or run in the caller.

Each workload defines the requests, the daemons, and the right answers.
"""

import contextlib
import itertools
import re
import subprocess
import sys
from dataclasses import replace

import nvjitlink
from containers import within
from harness import PROGRAMS, ROOT, cc, kernel, run, write
from programs import ptx
from shim import plainly
from wire import PATIENCE

# Each version ("edition") of the header shows in the code as this base plus the edition's number.
EDITION_BASE = 70_000_000
RUNS = itertools.count()  # for names that must differ between runs


def write_header(directory, edition):
    value = EDITION_BASE + edition
    text = f'#define V {value}\n#define EDITION "edition, {value};"\n'
    write(directory / "new.h", text).replace(directory / "h.h")


class Kernels:
    """The base workload: small NVRTC kernels that include one header."""

    share = 0.3  # this workload's fraction of a soak's kills
    victims = ("requester", "job", "parent", "daemon")
    # A counter that must rise, to show that the load has reached the code that it is meant to test.
    evidence = "compiles"
    has_header = True
    edit_seconds = 0.1
    job_timeout = "1s"
    max_size = "64K"
    preamble = '#include "h.h"'
    options = ("--minimal",)

    def __init__(self, fixture):
        """`fixture` is a function that gives the test's fixture of a name."""
        self.fixture = fixture
        self.warmjit, self.nvrtc = fixture("warmjit"), fixture("installed")
        self.instances = [self.warmjit]  # the clients are spread over these Warmjits

    @contextlib.contextmanager
    def staged(self):
        yield

    def request(self, number):
        return kernel(f"V; p[1] = {number}", self.preamble)

    def ptx_file(self, number):
        """Returns the path of a kernel in PTX, which any client may be the first to write."""
        path = self.warmjit.directory / f"{number}.ptx"
        if not path.exists():
            write(path.with_suffix(f".{next(RUNS)}"), ptx(number)).replace(path)
        return path

    def start(self, instance, client, number):
        arguments = ("compile", "-", "--name=k.cu", "--arch=compute_80", "-o-", "--", *self.options)
        return instance.spawn(*arguments, stdin=subprocess.PIPE)

    def finish(self, process, number):
        """Waits for the client `process`. Returns the code of each kernel by the kernel's number,
        and the standard error."""
        code, report = process.communicate(self.request(number).source.encode(), timeout=PATIENCE)
        return {number: code}, report

    def edition_in(self, code):
        return int(re.search(rb", (7\d{7});", code)[1]) - EDITION_BASE

    def directly(self, number, place):
        """Returns the compiler's own code, with the header that is in the directory `place`."""
        request = replace(self.request(number), options=("-arch=compute_80", *self.options))
        return self.nvrtc.compile(replace(request, cwd=place)).outputs["ptx"][:-1]

    def is_leak(self, path):
        return True


class Snapshots(Kernels):
    """Kernels whose edited header is in the part of the source that a snapshot has read."""

    share = 0.08
    evidence = "snapshot_uses"
    edit_seconds = 2
    job_timeout = "3s"
    max_size = "256K"
    preamble = '#include <cuda_fp16.h>\n#include "h.h"'

    @contextlib.contextmanager
    def staged(self):
        self.options = (f"-I{self.fixture('toolkit')}/include",)
        self.warmjit.set(SNAPSHOT_CHECK=4)
        yield


class Predictions(Kernels):
    """An unmodified program with the same series of kernels in each run. After each edit of the
    header, the daemon compiles the series ahead."""

    share = 0.08
    evidence = "ahead_used"
    edit_seconds = 0.3
    max_size = "1M"
    series = range(5)

    @contextlib.contextmanager
    def staged(self):
        self.warmjit.set(AHEAD=1, JOBS=4)
        library = self.nvrtc.path
        options = (f"-I{self.fixture('toolkit')}/include", library, f"-Wl,-rpath,{library.parent}")
        self.program = cc("series.c", self.warmjit.directory / "series", *options)
        yield

    def start(self, instance, client, number):
        sources = [self.request(each).source for each in self.series]
        return instance.spawn("run", self.program, *sources, env=instance.shim_env)

    def finish(self, process, number):
        printed, report = process.communicate(timeout=PATIENCE)
        codes = printed.split(b"\0")[:-1]
        return dict(zip(self.series, codes, strict=process.returncode == 0)), report


class Containers(Kernels):
    """Kernels from the host and from a container, which have a daemon each and share one cache."""

    share = 0.08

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

    share = 0.08
    evidence = "remote_entries"

    def connect_store(self):
        remote = self.warmjit.directory / "remote"
        remote.mkdir(mode=0o700)
        self.warmjit.set(REMOTE=f"file://{remote}")

    @contextlib.contextmanager
    def staged(self):
        self.connect_store()
        self.warmjit.set(REMOTE_LEASE="1s")
        self.instances.append(self.fixture("node")())
        yield


class SharedRedis(SharedDirectory):
    share = 0.06

    def connect_store(self):
        self.warmjit.set(REMOTE=self.fixture("redis").url)


class SignedBucket(SharedDirectory):
    """Two nodes that share a bucket, sign their entries, and use only signed entries."""

    share = 0.1

    def connect_store(self):
        self.fixture("bucket")
        private, public = (self.warmjit.directory / name for name in ("key.pem", "key.pub"))
        run("openssl", "genpkey", "-algorithm", "ed25519", "-out", private)
        run("openssl", "pkey", "-in", private, "-pubout", "-out", public)
        self.warmjit.set(SIGNING_KEY=private, TRUSTED_KEYS=public)


class Links(Kernels):
    share = 0.06
    has_header = False

    def start(self, instance, client, number):
        return instance.spawn("link", self.ptx_file(number), "--arch=sm_80", "-o-")

    def finish(self, process, number):
        code, report = process.communicate(timeout=PATIENCE)
        return {number: code}, report

    def directly(self, number, place):
        return nvjitlink.link(self.fixture("linker"), ["-arch=sm_80"], [self.ptx_file(number)])[1]


class HipKernels(Kernels):
    share = 0.02
    evidence = "snapshot_uses"
    edit_seconds = 2
    job_timeout = "4s"
    max_size = "256K"
    preamble = '#include "h.h"\n__device__ char edition[] = EDITION;'
    options = ("-cuid=k",)

    @contextlib.contextmanager
    def staged(self):
        self.warmjit.set(HIPRTC=self.fixture("hiprtc"))
        self.hiprtc = self.fixture("direct_hiprtc")
        yield

    def start(self, instance, client, number):
        arguments = ("compile", "-", "--name=k.cu", "--arch=gfx90a", "-o-", "--", "-I.")
        return instance.spawn(*arguments, *self.options, stdin=subprocess.PIPE)

    def directly(self, number, place):
        options = ("--offload-arch=gfx90a", "-I.", *self.options)
        request = replace(self.request(number), options=options, cwd=place)
        return self.hiprtc.compile(request, "").outputs["hsaco"]


class Triton(Kernels):
    """Triton kernels, which the clients compile themselves, and which have no header."""

    share = 0.005
    victims = ("requester", "daemon")
    has_header = False
    job_timeout = "15s"
    max_size = "200K"

    def _command(self, number):
        return (sys.executable, PROGRAMS / "triton_kernels.py", str(1 << number % 11))

    def _variables(self):
        own = self.warmjit.directory / f"triton{next(RUNS)}"
        own.mkdir()
        places = {"PYTHONPATH": ROOT / ".deps/triton", "TRITON_CACHE_DIR": own, "TMPDIR": own}
        return {name: str(place) for name, place in places.items()} | {
            "TRITON_DEFAULT_FP_FUSION": "1"
        }

    def start(self, instance, client, number):
        return instance.spawn("run", *self._command(number), env=self._variables())

    def finish(self, process, number):
        printed, report = process.communicate(timeout=PATIENCE)
        return {number: printed}, report

    def directly(self, number, place):
        return plainly(self.warmjit, *self._command(number), env=self._variables()).encode()


LIBRARY_WORKLOADS = (
    Kernels,
    Snapshots,
    Predictions,
    Containers,
    SharedDirectory,
    SharedRedis,
    SignedBucket,
    Links,
    HipKernels,
    Triton,
)
