"""The CPU time of triton.compile(), for a compile and for a hit, with warmjit and without.

    PYTHONPATH=.deps/triton .deps/venv/bin/python bench/triton_hits.py build/bin/warmjit

Each figure is the median of five processes, in milliseconds. The daemon's time is not counted.
"""

import json
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time

import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget

RUNS = 5


@triton.jit
def scale(a, b, SIZE: tl.constexpr):
    at = tl.program_id(0) * SIZE + tl.arange(0, SIZE)
    tl.store(b + at, 3 * tl.load(a + at))


@triton.jit
def matmul(a, b, SIZE: tl.constexpr):
    tile = tl.arange(0, SIZE)[:, None] * SIZE + tl.arange(0, SIZE)[None, :]
    total = tl.zeros((SIZE, SIZE), tl.float32)
    for step in range(tl.program_id(0)):
        total += tl.dot(tl.load(a + step + tile), tl.load(b + step + tile))
    tl.store(b + tile, total.to(tl.float16))


KERNELS = {"first kernel": (scale, 128), "elementwise": (scale, 1024), "matmul": (matmul, 128)}


def cpu_seconds() -> float:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def time_kernels() -> dict[str, float]:
    times = {}
    for name, (kernel, size) in KERNELS.items():
        signature = {"a": "*fp16", "b": "*fp16", "SIZE": "constexpr"}
        source = triton.compiler.ASTSource(kernel, signature, {"SIZE": size})
        began = cpu_seconds()
        triton.compile(source, target=GPUTarget("cuda", 90, 32))
        times[name] = 1000 * (cpu_seconds() - began)
    return times


def print_row(title: str, launcher: list[str], place: str, keeps_directory: bool) -> None:
    runs = []
    for _ in range(1 + RUNS):  # the first run fills the caches
        own = f"{place}/kept"
        if not keeps_directory:
            own = tempfile.mkdtemp(dir=place)
        command = [*launcher, sys.executable, __file__]
        printed = subprocess.check_output(command, env=os.environ | {"TRITON_CACHE_DIR": own})
        runs.append(json.loads(printed))
    medians = (f"{statistics.median(run[name] for run in runs[1:]):.1f}" for name in KERNELS)
    print("|", " | ".join([title, *medians]), "|")


def print_table(warmjit: str) -> None:
    with tempfile.TemporaryDirectory() as place:
        os.environ.update(WARMJIT_DIR=f"{place}/cache", TRITON_DEFAULT_FP_FUSION="1")
        print("| |", " | ".join(KERNELS), "|")
        try:
            print_row("A compile, without warmjit", [], place, False)
            print_row("A hit in Triton's own cache, without warmjit", [], place, True)
            print_row("A hit, with Triton's directory empty", [warmjit, "run"], place, False)
            print_row("A hit, with Triton's directory kept", [warmjit, "run"], place, True)
        finally:
            subprocess.run([warmjit, "stop"], stdout=subprocess.DEVNULL, check=False)


if len(sys.argv) > 1:
    print_table(sys.argv[1])
else:
    print(json.dumps(time_kernels()))
