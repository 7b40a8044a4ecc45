"""A user's CUDA source in CuPy, through NVRTC and through nvcc. $GAIN goes into a header."""

import os
from pathlib import Path

import cupy
import numpy
from checks import check_and_show

SOURCE = """#include "gain.h"
template <class T> __device__ T amplified(T x) { return GAIN * x; }
template <class T> __global__ void amplify(T *x) { x[threadIdx.x] = amplified(x[threadIdx.x]); }
extern "C" __global__ void amplify_floats(float *x) { x[threadIdx.x] = amplified(x[threadIdx.x]); }
"""

gain = int(os.environ.get("GAIN", "3"))
Path("gain.h").write_text(f"#define GAIN {gain}\n")
options = (f"-I{Path.cwd()}",)
templates = cupy.RawModule(code=SOURCE, options=options, name_expressions=["amplify<float>"])
for kernel in (
    templates.get_function("amplify<float>"),
    cupy.RawKernel(SOURCE, "amplify_floats", options),
    cupy.RawKernel(SOURCE, "amplify_floats", options, backend="nvcc"),
):
    values = cupy.arange(64, dtype="float32")
    kernel((1,), (64,), (values,))
    check_and_show(values.get(), gain * numpy.arange(64))
