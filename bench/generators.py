"""Compiles kernels as a generator of kernels does, for the benchmark's group `generators`.

Usage: generators.py sweep|deepgemm|types

Prints a line for each compile: a label, the nanoseconds that the compile took, and a digest of the
code.
"""

import contextlib
import ctypes
import hashlib
import io
import itertools
import os
import runpy
import sys
import time
from pathlib import Path

from framework_kernels import deepgemm_directory, deepgemm_instantiation

ROOT = Path(__file__).parent.parent
TOOLKIT = Path(os.environ["CUDA_HOME"])
INCLUDES = [f"-I{TOOLKIT}/include", f"-I{TOOLKIT}/include/cccl"]


def report(label, started, code):
    elapsed = time.perf_counter_ns() - started
    print(label, elapsed, hashlib.sha256(code).hexdigest(), flush=True)


def compile_series(name, sources, options, expression=None):
    """Calls NVRTC for each source. The labels are `first`, `second` and `later`."""
    nvrtc = ctypes.CDLL(min(TOOLKIT.glob("lib*/libnvrtc.so.*")))
    words = (ctypes.c_char_p * len(options))(*(option.encode() for option in options))
    labels = itertools.chain(["first", "second"], itertools.repeat("later"))
    for source, label in zip(sources, labels, strict=False):
        program, size = ctypes.c_void_p(), ctypes.c_size_t()
        started = time.perf_counter_ns()
        nvrtc.nvrtcCreateProgram(ctypes.byref(program), source.encode(), name, 0, None, None)
        if expression:
            nvrtc.nvrtcAddNameExpression(program, expression)
        if nvrtc.nvrtcCompileProgram(program, len(options), words) != 0:
            sys.exit(f"NVRTC does not compile:\n{source}")
        nvrtc.nvrtcGetCUBINSize(program, ctypes.byref(size))
        cubin = ctypes.create_string_buffer(size.value)
        nvrtc.nvrtcGetCUBIN(program, cubin)
        nvrtc.nvrtcDestroyProgram(ctypes.byref(program))
        report(label, started, cubin.raw)


TUNED_KERNEL = """#include <cub/block/block_reduce.cuh>
__global__ void sum_squares(const float *values, float *norms) {
    using Reduce = cub::BlockReduce<float, block_size_x>;
    __shared__ typename Reduce::TempStorage storage;
    const float *own = values + blockIdx.x * block_size_x * tile_size + threadIdx.x;
    float squares = 0;
    for (int i = 0; i < tile_size; i++) squares += own[i * block_size_x] * own[i * block_size_x];
    squares = Reduce(storage).Sum(squares);
    if (threadIdx.x == 0) norms[blockIdx.x] = squares;
}
"""


def configuration(threads, tile):
    """Returns the source that Kernel Tuner 1.5 makes for one configuration."""
    macros = {"grid_size_x": 65536 // threads, "grid_size_y": 1, "grid_size_z": 1}
    macros |= {"block_size_x": threads, "block_size_y": 1, "block_size_z": 1}
    macros |= {"tile_size": tile, "kernel_tuner": 1}
    lines = [f"#define {name} {value}\n" for name, value in macros.items()]
    return "".join([*lines, "#line 1\n", TUNED_KERNEL])


def sweep():
    sources = itertools.starmap(configuration, itertools.product((64, 128, 256), (1, 4)))
    compile_series(
        b"CUDAProgram", sources, ["-std=c++17", "-arch=sm_90", *INCLUDES], b"sum_squares"
    )


DEEPGEMM_INCLUDES = """#ifdef __CUDACC_RTC__
#define NVRTC_JIT_COMPILATION
#include <deep_gemm/nvrtc_std.cuh>
#endif
#include <cuda_bf16.h>
#include <cuda_fp8.h>
#include <deep_gemm/nvrtc_cutlass.cuh>
#include <deep_gemm/fp8_gemm_impl.cuh>
"""


def deepgemm():
    options = [
        "-std=c++17",
        "--gpu-architecture=sm_90a",
        "--ptxas-options=--register-usage-level=10",
        "--diag-suppress=39,161,174,177,186,940",
        "-D__FORCE_INCLUDE_CUDA_FP16_HPP_FROM_FP16_H__=1",
        "-D__FORCE_INCLUDE_CUDA_BF16_HPP_FROM_BF16_H__=1",
        f"-I{deepgemm_directory()}",
        *INCLUDES,
        "-default-device",
        "--device-int128",
        "--pch",
    ]
    sources = (DEEPGEMM_INCLUDES + deepgemm_instantiation(number) for number in range(7))
    compile_series(b"kernel.cu", sources, options)


def types():
    """Compiles CuPy's kernels for float16 and for special functions, after the tests' CuPy program.

    The label `heavy` is for kernels that spend their time in a header that no other kernel can
    share, because CuPy puts the kernel's types before that header.
    """
    sys.argv[1:] = []
    with contextlib.redirect_stdout(io.StringIO()):
        stand_ins = runpy.run_path(str(ROOT / "tests/e2e/programs/cupy_kernels.py"))
    import cupy
    from cupyx.scipy import special

    def run(label, function, *dtypes):
        arrays = [cupy.empty((32, 256), dtype) for dtype in dtypes]
        started = time.perf_counter_ns()
        with contextlib.redirect_stdout(io.StringIO()) as digests:
            function(*arrays)
        report(label, started, digests.getvalue().encode())

    for function in (cupy.tanh, cupy.sqrt, lambda values: values.mean(axis=0)):
        run("float16", function, "float16")
    for function in (cupy.add, cupy.maximum):
        run("float16", function, "float16", "float16")
    for dtype in ("float32", "float64"):
        for function in (special.erf, special.gammaln, special.j0, special.i0e):
            run("special", function, dtype)
        run("heavy", special.digamma, dtype)
    run("special", special.gammainc, "float64", "float64")
    # An ordinary exit would free the stand-ins for the driver before CuPy's last calls to them.
    stand_ins["own_cache"].cleanup()
    os._exit(0)


{"sweep": sweep, "deepgemm": deepgemm, "types": types}[sys.argv[1]]()
