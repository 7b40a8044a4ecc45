"""The core of the Python tests: the Warmjit class, which drives one cache, and small helpers."""

import contextlib
import json
import os
import random
import re
import select
import signal
import socket
import struct
import subprocess
import time
from dataclasses import dataclass, replace
from pathlib import Path

import pytest
from nvrtc import Request
from wire import AHEAD, PATIENCE, Connection, compile_body, compiler_of, socket_path

ROOT = Path(__file__).parents[2]
PROGRAMS = ROOT / "tests/e2e/programs"
SUPPORT = ROOT / "tests/support"
NOBODY = 65534
SETTLING_SECONDS = 2.2
ENTRY = """extern "C" __device__ float conductivity(float);
extern "C" __global__ void apply(float *x) { *x = conductivity(*x) * SCALE; }
"""
PHYSICS = ROOT / "examples/physics.cu"

needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="it takes root to act as another user")
needs_mounts = pytest.mark.skipif(
    subprocess.run(["unshare", "-m", "true"], capture_output=True).returncode != 0,
    reason="this user may not make a mount namespace",
)


def kernel(value, prefix="", **fields):
    return Request(f"{prefix}\n__global__ void k(int *p) {{ *p = {value}; }}\n", **fields)


def bulky(seed, count=2000):
    """Returns a kernel with about 20 KB of incompressible data for each 2,000 of `count`."""
    generator = random.Random(seed)
    numbers = ",".join(str(generator.getrandbits(31)) for _ in range(count))
    return kernel("data[p[1]]", f"__device__ int data[] = {{{numbers}}};", name=f"{seed}.cu")


def sibling(request, tag):
    """Returns `request` with a comment added: another key that can use the same snapshots."""
    return replace(request, source=f"{request.source}// {tag}\n")


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def size_on_disk(directory):
    total = 0
    for path in directory.iterdir():
        with contextlib.suppress(FileNotFoundError):
            total += path.stat().st_size
    return total


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def cc(source, output, *options, compiler="cc"):
    subprocess.run(
        [compiler, "-D_GNU_SOURCE", PROGRAMS / source, "-o", output, *options], check=True
    )
    return output


def shared_library(source, output, *options):
    output.parent.mkdir(parents=True, exist_ok=True)
    return cc(source, output, "-shared", "-fPIC", f"-Wl,-soname,{output.name}", *options)


def nvrtc_wrapper(source, output, nvrtc, *options):
    """Builds a library with some of NVRTC's functions from `source`, and the rest from `nvrtc`."""
    real = [f'-DREAL_LIBRARY="{nvrtc.path}"', nvrtc.path, nvrtc.builtins]
    link = ["-shared", "-fPIC", f"-Wl,--no-as-needed,-rpath,{nvrtc.path.parent}"]
    return cc(source, output, *link, *real, *options)


def write_entry(place, nvrtc):
    write(place / "entry.cu", ENTRY)
    for option in ("-rdc=true", "-dlto"):
        answer = nvrtc.compile(Request(ENTRY, ("-arch=sm_90", "-DSCALE=3", option)))
        for kind, code in answer.outputs.items():
            (place / f"entry.{kind}").write_bytes(code[:-1] if kind == "ptx" else code)


def until(condition):
    """Polls until `condition` gives a true value, and returns that value.

    This is for states with no event to wait for. The timeout only ends a test that has failed.
    """
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.005)
    return value


def await_exit(pid):
    try:
        process = os.pidfd_open(pid)
    except ProcessLookupError:
        return
    assert select.select([process], [], [], PATIENCE)[0]
    os.close(process)


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


def sanitizers_of(build):
    return re.search("WARMJIT_SANITIZE:STRING=(.*)", (build / "CMakeCache.txt").read_text())[1]


class Warmjit:
    def __init__(self, build, directory, library, **settings):
        self.program = build / "bin/warmjit"
        self.launcher = ()  # a command that runs the program, such as setpriv
        self.directory = directory
        self.cache = directory / "cache"
        self.library = library
        outside = ("WARMJIT", "NVRTC", "SLURM_JOB_ID", "PBS_JOBID", "LSB_JOBID", "FLUX_")
        inherited = {k: v for k, v in os.environ.items() if not k.startswith(outside)}
        reports = f"log_path={directory}/sanitizer:print_stacktrace=1"
        self.env = inherited | {
            "ASAN_OPTIONS": f"{reports}:handle_abort=0",
            "UBSAN_OPTIONS": reports,
        }
        # The shim is sanitized but the programs that load it are not, so preload ASan for them.
        if sanitizers_of(build):
            runtime = subprocess.check_output(["cc", "-print-file-name=libasan.so"], text=True)
            self.shim_env = {
                "LD_PRELOAD": runtime.strip(),
                "ASAN_OPTIONS": f"{reports}:detect_leaks=0",
            }
        else:
            self.shim_env = {}
        # Make spot checks rare, since only their own tests expect them.
        self.set(SNAPSHOT_CHECK=4096, AHEAD=int(AHEAD))
        self.set(REMOTE="none")  # or tests would fill, and clear, the store in a real home
        self.set(DIR=self.cache, STRICT=1, **{compiler_of(library).upper(): library}, **settings)

    def set(self, **settings):
        self.env |= {f"WARMJIT_{name}": str(value) for name, value in settings.items()}

    def spawn(self, *arguments, env=None, **options):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
        options.setdefault("cwd", self.directory)
        command = [*self.launcher, self.program, *arguments]
        return subprocess.Popen(command, env=self.env | (env or {}), **options)

    def run(self, *arguments, status=0, stdin=b"", **options):
        with self.spawn(*arguments, stdin=subprocess.PIPE, **options) as process:
            out, err = process.communicate(stdin, timeout=PATIENCE)
        assert process.returncode == status, err
        return subprocess.CompletedProcess(arguments, status, os.fsdecode(out), os.fsdecode(err))

    def json(self, command, *arguments, **options):
        return json.loads(self.run(command, "--json", *arguments, **options).stdout)

    def connect(self, greet=True):
        try:
            return Connection(socket_path(self.cache), greet)
        except (FileNotFoundError, ConnectionRefusedError):
            # The daemon may listen on another socket, if a container has taken the host's.
            self.run("start")
            return Connection(self.json("status")["socket"], greet)

    def ask(self, kind, body=None):
        with self.connect() as connection:
            return connection.ask(kind, body)

    def stats(self):
        return self.ask("stats")

    def status(self):
        return self.ask("status")

    def start_under(self, limit):
        """Starts the daemon with a hard resource limit, such as "nofile=64"."""
        subprocess.run(["prlimit", f"--{limit}", self.program, "start"], env=self.env, check=True)

    def stop(self):
        self.run("stop")

    @contextlib.contextmanager
    def frozen(self):
        pid = self.status()["pid"]
        os.kill(pid, signal.SIGSTOP)
        try:
            yield
        finally:
            os.kill(pid, signal.SIGCONT)

    def send(self, request, library=None, **fields):
        connection = self.connect()
        fields = {"no_ahead": self.env["WARMJIT_AHEAD"] == "0"} | fields
        connection.send("compile", compile_body(request, library or self.library) | fields)
        return connection

    def compile(self, request, library=None, **fields):
        with self.send(request, library, **fields) as connection:
            return connection.answer()

    def reason(self):
        return self.ask("explain", {"limit": 1})["misses"][0]["reason"].decode()

    def await_self_test(self):
        """Runs the compiler's snapshot self-test. Until it passes, no miss uses a snapshot."""
        target = "--offload-arch=gfx90a" if compiler_of(self.library) == "hiprtc" else "-arch=sm_80"
        self.compile(kernel(1, f"// {time.time_ns()}", options=(target,), name="self-test"))
        self.await_tests()

    def await_tests(self):
        until(lambda: not self.status()["testing"])

    def warm_snapshot(self, request):
        """Compiles two siblings of `request`, and returns the second answer.

        The first compile leaves a snapshot, and the second must use that snapshot.
        """
        self.compile(sibling(request, "first"))
        self.await_tests()
        return self.compile_resumed(sibling(request, "second"))

    def compile_resumed(self, request):
        before = self.stats()["snapshot_uses"]
        answer = self.compile(request)
        assert self.stats()["snapshot_uses"] == before + 1
        return answer

    def close(self):
        self.run("stop", "--all", env={"WARMJIT_DIR": str(self.cache), "WARMJIT_PATIENCE": ""})
        for report in self.directory.glob("sanitizer*"):
            raise AssertionError(report.read_text())
        for log in self.cache.glob("daemon.log"):
            text = log.read_text(errors="replace")
            assert "runtime error" not in text and "did not close" not in text, text


@dataclass
class Held:
    """A compile that is waiting at the gate."""

    connection: socket.socket
    options: list
    pid: int

    def release(self, order=b"c"):
        with self.connection:
            self.connection.sendall(order)


class Gate:
    """The test's side of gated_nvrtc.c: a socket at which compiles wait until they are released."""

    def __init__(self, path):
        self.option = f"-DGATE={path}"
        self._listener = socket.socket(socket.AF_UNIX)
        self._listener.settimeout(PATIENCE)
        self._listener.bind(str(path))
        self._listener.listen(64)

    def kernel(self, value, prefix="", **fields):
        return kernel("N", prefix, options=("-arch=sm_80", self.option, f"-DN={value}"), **fields)

    def next(self, side="<"):
        """Holds and returns the next compile that is about to start ("<") or is done (">").

        Compiles that reach the other side meanwhile are released.
        """
        while True:
            connection, _ = self._listener.accept()
            with connection.makefile() as stream:
                arrived, *options = stream.readline().split()
            credentials = connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12)
            held = Held(connection, options, struct.unpack("3i", credentials)[0])
            if arrived == side:
                return held
            held.release()

    def open(self):
        """From now on, no compile is held."""
        self._listener.close()


def setting_names():
    """Returns the names of all settings without WARMJIT_, including each compiler's setting."""
    settings = re.findall(r"X\((\w+), TYPE_", (ROOT / "common/settings.h").read_text())
    compilers = re.findall(r"^ +X\((\w+), ", (ROOT / "common/compiler_list.h").read_text(), re.M)
    return settings + compilers
