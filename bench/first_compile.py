"""Imports a framework, compiles a single kernel with it, and prints the time and a digest.

    first_compile.py cupy|torch SOURCE

The time is in nanoseconds, and covers the framework's whole call but not its import.
No GPU is used.
"""

import hashlib
import os
import sys
import time

framework, source = sys.argv[1:]
include = f"{os.environ['CUDA_HOME']}/include"
directories = [include, f"{include}/cccl"]

if framework == "cupy":
    from cupy.cuda import compiler

    choose_target = compiler._get_arch_for_options_for_nvrtc
    compiler._get_arch_for_options_for_nvrtc = choose_target.__wrapped__  # the wrapper needs a GPU
    options = tuple(f"-I{directory}" for directory in directories)
    start = time.perf_counter_ns()
    # Otherwise CuPy names the program after a temporary directory, which changes CUB's symbols.
    cubin, _ = compiler.compile_using_nvrtc(source, options, arch="90", cache_in_memory=True)
else:
    import torch.utils.cpp_extension  # noqa: F401 (or the compile would import this)
    from torch.cuda._utils import _nvrtc_compile

    name = source.partition("__global__ void ")[2].partition("(")[0]
    start = time.perf_counter_ns()
    cubin, _ = _nvrtc_compile(source, name, "90", directories)
print(time.perf_counter_ns() - start, hashlib.sha256(cubin).hexdigest())
