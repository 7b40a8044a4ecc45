"""The workloads of load.py whose compilers are programs."""

import contextlib
import shutil
from pathlib import Path

from harness import run, write
from hip_kernels import HIPCC, RUNTIME, WITHOUT_ROCM
from nvcc import NVCC
from programs import PTXAS, TILEIRAS
from wire import PATIENCE
from workloads import Kernels


class Nvcc(Kernels):
    """The base of these workloads. Each client has its own output file."""

    share = 0.02
    victims = (*Kernels.victims, "step")
    evidence = "snapshot_uses"
    edit_seconds = 5
    job_timeout = "10s"
    max_size = "1M"
    source = '#include "h.h"\n__global__ void k(int *p) { *p = V; p[1] = N; }\n'
    # The prefix of the program's own temporary files, which a killed caller leaves behind.
    own_files = "tmpxft"

    def command(self, number, output):
        return (NVCC, "-ptx", "-arch=compute_80", f"-DN={number}", "k.cu", "-o", output)

    @contextlib.contextmanager
    def staged(self):
        for place in (self.warmjit.directory, self.warmjit.directory / "reference"):
            write(place / "k.cu", self.source)
        # Kills would keep the self-test of snapshots from ever finishing.
        self.warmjit.run(*self.command(0, "first.out"))
        self.warmjit.await_tests()
        yield

    def start(self, instance, client, number):
        output = self.warmjit.directory / f"{client}.out"
        output.unlink(missing_ok=True)
        return instance.spawn(*self.command(number, output))

    def finish(self, process, number):
        report = process.communicate(timeout=PATIENCE)[1]
        if process.returncode != 0:
            return {}, report
        return {number: process.args[-1].read_bytes()}, report

    def directly(self, number, place):
        run(*self.command(number, "direct.out"), cwd=place, env=self.warmjit.env)
        return (place / "direct.out").read_bytes()

    def is_leak(self, path):
        return not str(path).startswith(f"{self.warmjit.env['TMPDIR']}/{self.own_files}")


class Gcc(Nvcc):
    share = 0.06
    evidence = "hits"
    edit_seconds = 0.2
    job_timeout = "2s"
    source = '#include "h.h"\nchar edition[] = EDITION;\nint number = N;\n'
    own_files = "cc"

    def command(self, number, output):
        return (shutil.which("g++"), "-c", f"-DN={number}", "-xc++", "k.cu", "-o", output)


class Hipcc(Nvcc):
    """Each client rewrites a source of its own. The names of files are in hipcc's key, so there are
    only a few kernels, to make some hits."""

    share = 0.01
    edit_seconds = 10
    own_files = "source"

    def command(self, number, output):
        text = f"""#include <runtime.h>\n#include <h.h>\n__device__ char edition[] = EDITION;
            __global__ void k(int *p) {{ *p = {number % 5}; }}\n"""
        source = write(self.sources / f"source{Path(output).stem}.hip", text)
        options = (*WITHOUT_ROCM, "--genco", "-fuse-cuid=none", "-I.", f"-I{self.sources}")
        return (shutil.which("hipcc"), *HIPCC[1:], *options, source, "-o", output)

    @contextlib.contextmanager
    def staged(self):
        self.sources = write(self.warmjit.directory / "sources/runtime.h", RUNTIME).parent
        with super().staged():
            yield


class Ptxas(Nvcc):
    share = 0.04
    victims = Kernels.victims
    evidence = "hits"
    has_header = False
    job_timeout = "2s"

    def command(self, number, output):
        return (PTXAS, "-arch=sm_80", self.ptx_file(number), "-o", output)


class Tileiras(Nvcc):
    """The cache is too small for the 24 kernels, so the misses go on."""

    share = 0.01
    evidence = "hits"
    has_header = False
    max_size = "64K"
    own_files = "tileir"

    def command(self, number, output):
        source = self.fixture("bytecode") / f"{16 << number % 3}.bytecode"
        target = ("sm_100", "sm_120")[number // 3 % 2]
        return (TILEIRAS, source, f"--gpu-name={target}", f"-O{number // 6 % 4}", "-o", output)

    @contextlib.contextmanager
    def staged(self):
        self.fixture("bytecode")
        for name in ("CUDA_HOME", "CUDA_PATH", "CUDA_ROOT"):  # or tileiras uses that toolkit
            self.warmjit.env.pop(name, None)
        yield


PROGRAM_WORKLOADS = (Nvcc, Gcc, Hipcc, Ptxas, Tileiras)
