"""Compiles two kernels with PyCUDA, which runs nvcc."""

import os

os.environ["PYCUDA_CACHE_DIR"] = os.getcwd()
from digests import show
from pycuda import compiler

for kind in ("float", "pycuda::complex<float>"):
    source = f"""#include <pycuda-complex.hpp>
extern "C" __global__ void square({kind} *p) {{ p[threadIdx.x] *= p[threadIdx.x]; }}"""
    show(compiler.compile(source, no_extern_c=True, arch="sm_90"))
