"""32 CuPy kernels of a solver that share a header. $GAIN goes into the header."""

import os
from pathlib import Path

import cupy
import numpy
from checks import check_and_show

SOURCE = """#include "gain.h"
extern "C" __global__ void series(double *x) {
    double sum = 0;
#pragma unroll
    for (int term = 1; term <= TERMS; term++)
        sum += GAIN * sin(term * x[threadIdx.x]) / term;
    x[threadIdx.x] = sum;
}
"""

gain = int(os.environ.get("GAIN", "3"))
Path("gain.h").write_text(f"#define GAIN {gain}\n")
host = numpy.linspace(0, 1, 64)
for terms in range(16, 48):
    values = cupy.asarray(host)
    kernel = cupy.RawKernel(SOURCE, "series", (f"-I{Path.cwd()}", f"-DTERMS={terms}"))
    kernel((1,), (64,), (values,))
    expected = sum(gain * numpy.sin(term * host) / term for term in range(1, terms + 1))
    check_and_show(values.get(), expected)
